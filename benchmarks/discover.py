"""Discovery from a loaded log of 1.5 million events or more, beside each peer's every way to do it."""

from functools import partial

import pm4py
import polars as pl
import r4pm
from measure import afresh, heading, median_seconds, public_log, row

import workbench as wb

COPIES = {"roadtraffic": 3, "bpic2012": 6, "sepsis": 100}
XES_NAMES = {"case": "case:concept:name", "activity": "concept:name", "timestamp": "time:timestamp"}


def enlarged(name, copies):
    events = wb.read_log(public_log(f"{name}.xes.gz"), lifecycle="keep").to_polars().select(*XES_NAMES)
    parts = [events.with_columns(pl.col("case") + f"-{copy}") for copy in range(copies)]
    return pl.concat(parts, rechunk=True).rename(XES_NAMES)


def peers(events):
    frame, native, rust = events.to_pandas(), r4pm.import_item_from_df("EventLog", events), r4pm.bindings
    return {
        "variants": {
            "pm4py, pandas": lambda: pm4py.get_variants(frame),
            "pm4py, polars": lambda: pm4py.get_variants(events.lazy()),
            "r4pm": lambda: rust.get_variants(rust.log_to_activity_projection(native)),
        },
        "dfg": {
            "pm4py, pandas": lambda: pm4py.discover_dfg(frame),
            "pm4py, polars": lambda: pm4py.discover_dfg(events.lazy()),
            "r4pm": lambda: rust.discover_dfg(native),
        },
        "dfg by time": {
            "pm4py, pandas": lambda: pm4py.discover_performance_dfg(frame),
            "pm4py, polars": lambda: pm4py.discover_performance_dfg(events.lazy()),
        },
        "footprint": {
            "pm4py, pandas": lambda: pm4py.discover_footprints(frame),
            "pm4py, polars": lambda: pm4py.discover_footprints(events.lazy()),
        },
        "alpha": {"pm4py, pandas": lambda: pm4py.discover_petri_net_alpha(frame)},
    }


def run(analyser, log):
    name, _, by_time = analyser.partition(" ")
    getattr(wb, name)(afresh(log), **({"by": "median"} if by_time else {}))


if __name__ == "__main__":
    heading(
        "From a loaded log", "Log", "Analyser", "Ours, s", "Best peer", "Its time, s", "Ours is faster by"
    )
    for name, copies in COPIES.items():
        events = enlarged(name, copies)
        log = wb.read_log(events)
        for analyser, ways in peers(events).items():
            ours = median_seconds(partial(run, analyser, log))
            theirs, best = min((median_seconds(work, 3), way) for way, work in ways.items())
            row(f"{name} x {copies}", analyser, ours, best, theirs, f"{theirs / ours:.1f}x")

    choice = "[" + ", ".join(f"<in, x{number}, out>" for number in range(40)) + "]"
    print(f"\nAlpha on one choice among 40 activities: {median_seconds(lambda: wb.alpha(choice)):.3g} s")
