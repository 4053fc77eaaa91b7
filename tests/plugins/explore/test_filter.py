import json
import re
from collections import Counter
from datetime import UTC, date, datetime

import polars as pl
import pytest

import workbench as wb
from sample_logs import TEXTBOOK, random_timed_log, traces_of

FIRST, AFTER = datetime(2024, 3, 26, tzinfo=UTC), datetime(2024, 4, 1, tzinfo=UTC)
FRAME = {"since": "2024-03-26", "until": date(2024, 3, 31)}


def word(case):
    return "".join(case["activity"])


@pytest.mark.parametrize(
    ("options", "holds"),
    [
        (
            FRAME | {"frame": "contained"},
            lambda case: case["start"].min() >= FIRST and case["timestamp"].max() < AFTER,
        ),
        (
            FRAME | {"frame": "intersecting"},
            lambda case: case["timestamp"].max() >= FIRST and case["start"].min() < AFTER,
        ),
        (FRAME, lambda case: FIRST <= case["start"].min() < AFTER),
        (FRAME | {"frame": "ended"}, lambda case: FIRST <= case["timestamp"].max() < AFTER),
        ({"where": "resource = Ann | Bob"}, lambda case: {"Ann", "Bob"} & set(case["resource"])),
        ({"where": "Resource != Ann"}, lambda case: "Ann" not in case["resource"]),
        ({"where": ["size >= 3", "case:size < 8"]}, lambda case: 3 <= case["case:size"][0] < 8),
        ({"where": "timestamp > 2024-03-31"}, lambda case: case["timestamp"].max() >= AFTER),
        ({"having": ["a", "b"], "without": "c"}, lambda case: set(word(case)) & set("abc") == set("ab")),
        ({"starts_with": ["a", "b"], "ends_with": "c"}, lambda case: re.fullmatch("[ab].*c", word(case))),
        ({"sequence": ["a", "b"]}, lambda case: re.search("a.*b", word(case))),
        ({"sequence": ["a", "a", "b"]}, lambda case: re.search("a.*a.*b", word(case))),
        ({"sequence": ["a", "b"], "directly": True}, lambda case: "ab" in word(case)),
        (
            {"min_duration": "1d", "max_duration": "2d 12h"},
            lambda case: 24 <= (case["timestamp"].max() - case["start"].min()).total_seconds() / 3600 <= 60,
        ),
    ],
)
def test_a_filter_keeps_the_cases_that_meet_it_and_its_inverse_the_rest(options, holds):
    log = random_timed_log(1, cases=150).ended_by(list("abcd"))
    table = log.to_polars()
    meeting = [name for (name,), case in table.group_by("case") if holds(case)]
    assert 0 < len(meeting) < 150
    assert wb.filter(log, **options).to_polars().equals(table.filter(pl.col("case").is_in(meeting)))
    assert (
        wb.filter(log, **options, invert=True)
        .to_polars()
        .equals(table.filter(~pl.col("case").is_in(meeting)))
    )


def test_coverage_keeps_the_commonest_variants():
    assert [wb.filter(TEXTBOOK, coverage=share).cases.height for share in (0, 0.5, 0.51, 1)] == [0, 3, 5, 6]
    assert dict(wb.variants(wb.filter("[<a>, <>^2]", coverage=0.5)).items()) == {(): 2}


def test_dropping_events_drops_emptied_cases_and_unused_activities():
    log = wb.filter(TEXTBOOK, keep=["b", "c"], hide="c")
    assert (log.activities, Counter(map(str, (trace for _, trace in traces_of(log))))) == (
        ("b",),
        {"['b']": 5},
    )
    whole = random_timed_log(1)
    inside = whole.to_polars().filter(pl.col("timestamp") >= FIRST, pl.col("start") < AFTER)
    assert wb.filter(whole, **FRAME, frame="trim").to_polars().equals(inside)


def test_dates_are_those_of_the_logs_time_zone():
    log = wb.read_log(
        pl.DataFrame({"case": ["1"], "activity": "a", "time": "2024-03-01 01:00"}), timezone="Asia/Seoul"
    )
    assert wb.filter(log, since="2024-03-01").cases.height == 1


def test_filters_stack_through_files_and_say_what_they_kept(run, tmp_path):
    assert run("filter", TEXTBOOK, "--having", "b", "-o", tmp_path / "b.xes").returncode == 0
    second = json.loads(run("filter", tmp_path / "b.xes", "--sequence", "c", "b", "--json").stdout)
    assert (second["cases"], second["notes"]) == (2, ["A filter kept 2 of 5 cases and 8 of 20 events."])


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"having": "aa"}, "no activity 'aa'. Did you mean 'a'"),
        ({"where": "sise > 1"}, "no attribute 'sise'. Did you mean 'size'"),
        ({"where": "resource > 1"}, "holds text"),
        ({"where": "size = big"}, "holds numbers"),
        ({"where": "resource"}, "no condition"),
        ({"since": "03/04/2024"}, "no date or time"),
        ({"min_duration": "3d or open"}, "no length of time"),
        ({"min_duration": "3m"}, "no length of time"),
        ({"since": "2024-02-01", "until": "2024-01-01"}, "ends before it begins"),
    ],
)
def test_a_mistaken_filter_is_refused(options, said):
    with pytest.raises(wb.InputError, match=said):
        wb.filter(random_timed_log(0), **options)
