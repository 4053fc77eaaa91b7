"""An analyst's questions on the loaded Road Traffic log and on ten copies, beside pm4py's nearest functions."""

from functools import partial

import pm4py
import polars as pl
from measure import afresh, heading, median_seconds, public_log, row
from pm4py.algo.filtering.pandas.ltl import ltl_checker

import workbench as wb

XES_NAMES = {"case": "case:concept:name", "activity": "concept:name", "timestamp": "time:timestamp"}
XES_NAMES |= {"resource": "org:resource"}
CREATE, SEND, APPEAL = "Create Fine", "Send Fine", "Appeal to Judge"


def deadline(frame):
    limits = {"timestamp_diff_boundaries": [(0, 90 * 86_400)], "enable_timestamp": True}
    return ltl_checker.eventually_follows(frame, [CREATE, SEND], limits)


def two_maps(frame):
    for retain in (True, False):
        cohort = pm4py.filter_event_attribute_values(
            frame, "vehicleClass", ["C"], level="case", retain=retain
        )
        pm4py.discover_dfg(cohort), pm4py.discover_performance_dfg(cohort)


QUESTIONS = {
    "A deadline": (partial(wb.check_rules, rules=f"{SEND} within 90d of {CREATE}"), deadline),
    "An order": (
        partial(wb.check_rules, rules=f"{SEND} followed by Payment"),
        lambda frame: pm4py.filter_eventually_follows_relation(frame, [(SEND, "Payment")]),
    ),
    "Four eyes": (
        partial(wb.check_rules, rules=f"{CREATE} and {APPEAL} by different resources"),
        lambda frame: pm4py.filter_four_eyes_principle(frame, CREATE, APPEAL),
    ),
    "Duration by month": (partial(wb.breakdown, by="month"), None),
    "Waiting by activity": (partial(wb.breakdown, measure="wait", by="activity"), None),
    "The case table": (wb.case_table, None),
    "compare_cases": (partial(wb.compare_cases, where="vehicleClass = C"), two_maps),
    "explain": (partial(wb.explain, outcome="has Send for Credit Collection"), None),
    "drift": (wb.drift, None),
}

if __name__ == "__main__":
    log = wb.read_log(public_log("roadtraffic.xes.gz"))
    rows = log.to_polars()
    large = wb.read_log(pl.concat(rows.with_columns(pl.col("case") + f"-{copy}") for copy in range(10)))
    frame = rows.rename(XES_NAMES).to_pandas()
    columns = "First call, s", "Later calls, s", "pm4py, s", "Ours is faster by", "Ten times the events take"
    heading("Rules, causes and changes", "Question", *columns)
    for name, (ours, peer) in QUESTIONS.items():
        first, later = median_seconds(lambda: ours(afresh(log))), median_seconds(partial(ours, log))  # noqa: B023
        theirs = median_seconds(partial(peer, frame), 3) if peer else ""
        grown = median_seconds(lambda: ours(afresh(large)), 3) / first  # noqa: B023
        row(
            name,
            first,
            later,
            theirs,
            f"{theirs / first:.1f}x, {theirs / later:.1f}x" if peer else "",
            f"{grown:.1f}x",
        )
