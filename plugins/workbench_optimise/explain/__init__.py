"""Why a program has no optimum, and how far an optimum holds."""
