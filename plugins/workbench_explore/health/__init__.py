"""The health of a log's data."""
