"""Findings say on which cases they rest, and name what they speak of."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

import workbench as wb

START = datetime(2025, 1, 1, tzinfo=UTC)


def log_of(traces, **attributes):
    """Return the log of cases that start an hour apart. A trace gives the day of each activity."""
    rows = [
        {"case": case, "activity": name, "timestamp": START + timedelta(case / 24 + day)}
        | {f"case:{key}": values[case] for key, values in attributes.items()}
        for case, trace in enumerate(traces)
        for name, day in trace.items()
    ]
    return wb.read_log(pl.DataFrame(rows), ends="z")


def test_shares_at_the_same_age_say_so():
    log = log_of([{"a": 0, "b": 1, "z": 3}] * 300).as_of(START + timedelta(hours=300))
    log = log.subset(pl.repeat(True, 300, eager=True), (log.events["case"] % 3 > 0) | log.is_among(["a"]))
    sentences = wb.compare_cases(log.ended_by(["z"]), where="open").differences.filter(measure="share")[
        "sentence"
    ]
    assert sentences.len()
    assert sentences.str.starts_with("Taken at the same age (typically ").all()


def test_an_hour_in_sixty_days_is_no_difference():
    log = log_of([{"a": 0, "z": 60 + case % 2 / 24} for case in range(200)], Site=["X", "Y"] * 100)
    assert wb.compare_cases(log, where="Site = X").differences.is_empty()


def test_a_group_that_differs_only_a_little_is_named():
    days = np.random.default_rng(0).normal(30, 1, 900) + np.tile([1, 0, 0], 300)
    result = wb.breakdown(log_of([{"a": 0, "z": day} for day in days], Site=["X", "Y", "Z"] * 300), by="Site")
    assert result.findings[1].startswith("For Site 'X' it is longer than for the others")


def test_open_cases_are_not_said_to_wait_for_what_is_optional():
    log = log_of([{"a": 0, "cancel": 1, "z": 2}, *[{"a": 0, "b": 1, "z": 2}] * 3, {"a": 0, "b": 1}] * 10)
    assert (
        wb.breakdown(log, measure="time from a to cancel")
        .findings[0]
        .endswith("Another 10 are still open, and count only if that time is running for them.")
    )


def test_rules_and_rates_say_how_many_cases_they_do_not_concern():
    log, rule = wb.read_log("[<a,b>^3, <b>, <a>^6]"), "a before b"
    for result in (wb.check_rules(log, rules=rule), wb.breakdown(log, measure=rule)):
        assert result.findings[0].endswith("It does not concern 6 of the 10 cases.")
    (row,) = wb.check_rules(log, rules=rule).to_dict()["rules"]
    assert wb.filter(log, where=row["not_concerned_condition"]).cases.height == row["not_concerned"] == 6
    assert "The question does not concern 6 of the log's 10 cases." in wb.explain(log, outcome=rule).notes
