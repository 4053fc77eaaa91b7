"""Logs that are too large for one process, on Dask."""
