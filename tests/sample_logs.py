"""Logs that many tests share."""

from collections import Counter

import polars as pl
from hypothesis import strategies as st

import workbench as wb

TEXTBOOK = "[<a,b,c,d>^3, <a,c,b,d>^2, <a,e,d>]"
LOG_ANALYSERS = ["alpha", "dfg", "footprint", "summary", "variants"]
AWKWARD_NAMES = ["start", "end", 'a"b', "<x>", "D:\\", "원료 입고", "R&amp;D \\N", "source", "t1"]

random_logs = st.lists(
    st.lists(st.sampled_from("abcdef"), max_size=7).map(tuple), min_size=1, max_size=8
).filter(any)


def variants_of(traces):
    return wb.Variants.from_counts(Counter(traces))


def one_case(activities):
    return pl.DataFrame({"case": "1", "activity": activities})


def traces_of(log):
    """Return each case's id with its activities."""
    traces = [(name, []) for name in log.cases["case"]]
    for case, activity in log.events.select("case", "activity").iter_rows():
        traces[case][1].append(activity)
    return traces
