"""From a CSV file to a log and to its map by time, beside pandas with pm4py, and at ten times the size."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
from measure import heading, public_log, row

import workbench as wb

TIMED = """
import json, re, sys, time
{imports}
began = time.perf_counter()
log = {read}
read = time.perf_counter()
{map}
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1024
print(json.dumps([read - began, time.perf_counter() - read, peak]))
"""
OURS = TIMED.format(
    imports="import workbench as wb", read="wb.read_log(sys.argv[1])", map="wb.dfg(log, by='median')"
)
THEIRS = TIMED.format(
    imports="import pandas, pm4py",
    read="pm4py.format_dataframe(pandas.read_csv(sys.argv[1], keep_default_na=False))",
    map="pm4py.discover_performance_dfg(log)",
)


def write_copies(name, events, path):
    """Repeat a log under new case ids and later times."""
    rows = wb.read_log(public_log(name), lifecycle="keep").to_polars()
    copies = (
        rows.select(
            (pl.col("case") + f"-{copy}").alias("case:concept:name"),
            pl.col("activity").alias("concept:name"),
            (pl.col("timestamp") + pl.duration(seconds=copy)).dt.to_string("%F %T").alias("time:timestamp"),
            pl.col("resource" if "resource" in rows.columns else "org:group").alias("org:resource"),
        )
        for copy in range(-(-events // rows.height))
    )
    pl.concat(copies).head(events).write_csv(path)


def medians(script, path):
    def once():
        done = subprocess.run(
            [sys.executable, "-c", script, path], capture_output=True, text=True, check=True
        )
        return json.loads(done.stdout.splitlines()[-1])

    return [statistics.median(each) for each in zip(*(once() for _ in range(3)), strict=True)]


if __name__ == "__main__":
    heading("CSV to map by time", "Log", "Events", "To a log, s", "Its map, s", "Both, s", "Peak MB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        for name, events in [
            ("sepsis", 1_500_000),
            ("bpic2012", 1_500_000),
            *(("roadtraffic", 150_000 * 10**n) for n in range(3)),
        ]:
            write_copies(f"{name}.xes.gz", events, path)
            *ours, peak = medians(OURS, path)
            cells = [*ours, sum(ours)]
            if events == 1_500_000:
                *theirs, their_peak = medians(THEIRS, path)
                cells = [
                    f"{own:.3f} ({other / own:.1f}x)"
                    for own, other in zip(cells, [*theirs, sum(theirs)], strict=True)
                ]
                peak = f"{peak} (theirs {their_peak})"
            row(name, f"{events:,}", *cells, peak)
