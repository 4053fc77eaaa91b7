"""The families of models, and the arrays that a fitted one is kept as."""
