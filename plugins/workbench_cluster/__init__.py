"""Logs that are too large for one process, on Dask."""

from workbench_cluster.folders import read_large_folder, write_collected

__all__ = ["read_large_folder", "write_collected"]
