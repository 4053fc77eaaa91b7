"""Logs that many tests share."""

import random
from collections import Counter
from datetime import datetime, timedelta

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


def random_timed_log(seed, cases=25):
    """Whole hours around Easter 2024, when Europe's clocks went forward. Activities overlap."""
    chance, rows = random.Random(seed), []
    for case in range(cases):
        start, size = datetime(2024, 3, 22) + timedelta(hours=chance.randrange(280)), chance.randrange(10)
        for _ in range(chance.randint(1, 7)):
            start += timedelta(hours=chance.randrange(20))
            end = start + timedelta(hours=chance.randrange(15))
            rows.append(
                (
                    f"c{case}",
                    chance.choice("abcd"),
                    start,
                    end,
                    chance.choice(["Ann", "Bob", "Cy", "Di"]),
                    size,
                )
            )
    return wb.read_log(
        pl.DataFrame(rows, ["case", "activity", "start", "end", "resource", "case:size"], orient="row")
    )
