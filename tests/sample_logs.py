"""Logs that many tests share."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import polars as pl
from hypothesis import strategies as st

import workbench as wb

TEXTBOOK = "[<a,b,c,d>^3, <a,c,b,d>^2, <a,e,d>]"
LOG_ANALYSERS = ["alpha", "dfg", "footprint", "summary", "variants"]
AWKWARD_NAMES = ["start", "end", 'a"b', "<x>", "D:\\", "원료 입고", "R&amp;D \\N", "source", "t1"]
ORDERS = """
    c1: a 0 1 Ann, b 2 4 Bob, c 5 6 Ann
    c2: a 1 3 Ann, b 5 8 Bob, c 11 12 Cy
    c3: a 2 8 Ann, b 17 24 Cy, b 28 32 Bob, c 43 47 Ann
    c4: a 20 21 Cy, c 26 29 Bob
"""
"""For `timed_log`. Cases wait 1, 2 and 9 hours from a to b, and 1, 3 and 11 from b to c."""
MONDAY = datetime(2024, 1, 1, tzinfo=UTC)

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


def timed_log(text, unit=timedelta(hours=1)):
    """Return a log from a line a case. An event is its activity, its start and end after MONDAY, and its resource."""
    rows = []
    for line in text.strip().splitlines():
        case, events = line.strip().split(":")
        for activity, start, end, resource in map(str.split, events.split(",")):
            rows.append((case, activity, MONDAY + int(start) * unit, MONDAY + int(end) * unit, resource))
    return wb.read_log(pl.DataFrame(rows, ["case", "activity", "start", "end", "resource"], orient="row"))


def random_timed_log(seed, cases=25):
    """Whole hours around Easter 2024, when Europe's clocks went forward. Activities overlap."""
    chance, rows = random.Random(seed), []
    for case in range(cases):
        start, size = datetime(2024, 3, 22) + timedelta(hours=chance.randrange(280)), chance.randrange(10)
        for _ in range(chance.randint(1, 7)):
            start += timedelta(hours=chance.randrange(20))
            end = start + timedelta(hours=chance.randrange(15))
            activity, resource = chance.choice("abcd"), chance.choice(["Ann", "Bob", "Cy", "Di"])
            rows.append((f"c{case}", activity, start, end, resource, size))
    columns = ["case", "activity", "start", "end", "resource", "case:size"]
    return wb.read_log(pl.DataFrame(rows, columns, orient="row"))
