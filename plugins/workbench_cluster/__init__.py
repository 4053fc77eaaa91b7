"""Logs that are too large for one process, on Dask."""

from dataclasses import replace

from workbench import PartitionedLog, read_log
from workbench_cluster.folders import read_large_folder, write_collected


def _one_partition() -> PartitionedLog:
    log = read_log("[<a,b>]")
    return PartitionedLog(replace(log, cases=log.cases.with_row_index(PartitionedLog.FIRST_ROW)))


EXAMPLES = {"write_collected": {"log": _one_partition}}
