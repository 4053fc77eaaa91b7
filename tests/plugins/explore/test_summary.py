import polars as pl

import workbench as wb
from sample_logs import TEXTBOOK


def test_a_log_without_times_has_counts_and_no_span():
    summary = wb.summary(TEXTBOOK).to_dict()
    keys = ("events", "cases", "activities", "variants", "first", "last")
    assert [summary[key] for key in keys] == [23, 6, 5, 3, None, None]
    assert {"activity": "b", "events": 5, "cases": 5, "condition": "has b"} in summary["frequencies"]


def test_the_span_runs_from_the_first_start_to_the_last_end():
    frame = {
        "case": "1",
        "activity": ["a", "b"],
        "start": ["2024-01-01", "2024-01-02"],
        "end": ["2024-01-09", "2024-01-03"],
    }
    summary = wb.summary(pl.DataFrame(frame)).to_dict()
    assert (summary["first"], summary["last"]) == ("2024-01-01T00:00:00+00:00", "2024-01-09T00:00:00+00:00")
    assert [bar["events"] for bar in summary["timeline"]] == [1, 1]


def test_variants_come_most_frequent_first():
    variants = wb.variants("[<a>, <b,a>^2, <>^3, <a>^3]").to_dict()["variants"]
    assert [(row["activities"], row["cases"]) for row in variants] == [(["a"], 4), ([], 3), (["b", "a"], 2)]
