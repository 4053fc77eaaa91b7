"""10 and 100 million events on a scheduler and two workers of 4 GB each, from Parquet files to a map and a model."""

import tempfile
import time
from pathlib import Path

import polars as pl
from distributed import Client, LocalCluster
from measure import heading, public_log, row

import workbench as wb

FILES = 40


def write(folder, events, log):
    """Copies of a log under new ids. Each file has every 40th event, so that no case lies in one."""
    copies = pl.DataFrame({"copy": pl.int_range(round(events / log.height), eager=True).cast(pl.String)})
    for at in range(FILES):
        rows = copies.join(log.gather_every(FILES, at), how="cross")
        rows.with_columns(case=pl.col("copy") + "-" + pl.col("case")).drop("copy").write_parquet(
            folder / f"{at:02}.parquet"
        )


def main():
    log = wb.read_log(public_log("bpic2012.xes.gz"), lifecycle="keep").to_polars()[
        "case", "activity", "timestamp", "resource"
    ]
    addresses = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    heading(
        "On a cluster",
        "Events",
        "Reading, s",
        "Map, s",
        "Model, s",
        "In all, s",
        "Map by time, s",
        "Peak MB of a worker",
    )
    for events in (10_000_000, 100_000_000):
        with (
            tempfile.TemporaryDirectory() as folder,
            LocalCluster(2, threads_per_worker=1, memory_limit="4GB", **addresses) as cluster,
            Client(cluster) as client,
        ):
            write(Path(folder), events, log)
            marks = [time.perf_counter()]
            parted = wb.read_log(folder, scheduler=client)
            for analyser, options in (
                (None, {}),
                (wb.dfg, {}),
                (wb.inductive, {}),
                (wb.dfg, {"by": "median"}),
            ):
                if analyser:
                    analyser(parted, **options)
                marks.append(time.perf_counter())
            read, mapped, mined, timed = pl.Series(marks).diff()[1:]
            peak = max(client.run(peak_megabytes).values())
            row(f"{parted.size[1]:,}", read, mapped, mined, read + mapped + mined, timed, peak)


def peak_megabytes():
    return (
        int(
            next(
                line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line
            ).split()[1]
        )
        // 1024
    )


if __name__ == "__main__":
    main()
