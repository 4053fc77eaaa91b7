"""From an XES file to its directly-follows graph, beside both of r4pm's readers.

Each measurement is a fresh process, and the contenders take turns. A call is timed after the imports, and
once more with them.
"""

import json
import resource
import statistics
import subprocess
import sys
import time

from measure import ROUNDS, heading, public_log, row, seconds

LOGS = ["bpic2012", "roadtraffic", "bpic2013_incidents", "bpic2015_1", "bpic2020_domestic", "sepsis"]


def workbench(path):
    import pyarrow.compute  # noqa: F401 (the reader would import it on first use)

    import workbench as wb

    wb.plugins()
    return lambda: wb.dfg(wb.read_log(path, lifecycle="keep")), lambda: None


def r4pm_native(path):
    """The log stays inside r4pm, where Python cannot see its attributes."""
    import r4pm

    def forget():
        for item in r4pm.list_items():
            r4pm.remove_item(item["id"])

    return lambda: r4pm.bindings.discover_dfg(r4pm.import_item("EventLog", path)), forget


def r4pm_frame(path):
    """The log becomes a polars frame, as ours does."""
    import polars as pl
    import r4pm

    def work():
        events, _ = r4pm.df.import_xes(path)
        same_case = pl.col("case:concept:name") == pl.col("case:concept:name").shift(-1)
        events.select(
            "concept:name", next=pl.when(same_case).then(pl.col("concept:name").shift(-1))
        ).group_by(pl.all()).len()

    return work, lambda: None


CONTENDERS = {each.__name__: each for each in (workbench, r4pm_native, r4pm_frame)}


def measure_here(contender, path):
    began = time.perf_counter()
    work, forget = CONTENDERS[contender](path)
    importing = time.perf_counter() - began
    first, peak = seconds(work), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    later = []
    for _ in range(3):
        forget()
        later.append(seconds(work))
    print(json.dumps([first, statistics.median(later), importing + first, peak]))


def compare():
    heading(
        "XES file to graph", "Log", "Reader", "First call, s", "Later calls, s", "With imports, s", "Peak MB"
    )
    for log in LOGS:
        runs = {name: [] for name in CONTENDERS}
        for _ in range(ROUNDS):
            for name in CONTENDERS:
                command = [sys.executable, __file__, name, public_log(f"{log}.xes.gz")]
                runs[name].append(json.loads(subprocess.check_output(command).splitlines()[-1]))
        medians = {name: list(map(statistics.median, zip(*each, strict=True))) for name, each in runs.items()}
        ours = medians["workbench"]
        for name, (*times, peak) in medians.items():
            ratios = [
                "" if name == "workbench" else f" ({theirs / own:.1f}x)"
                for theirs, own in zip(times, ours, strict=False)
            ]
            row(log, name, *(f"{each:.3f}{ratio}" for each, ratio in zip(times, ratios, strict=True)), peak)


if __name__ == "__main__":
    measure_here(*sys.argv[1:]) if sys.argv[1:] else compare()
