from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import workbench as wb
from sample_logs import random_timed_log
from workbench.model.working_hours import read_shifts
from workbench.toolkit import merged_tallies


def test_the_tallies_of_partitions_merge_into_the_times_of_the_whole_log():
    log = random_timed_log(0, cases=60)
    whole = wb.Timing.of(log)
    parts = [wb.Timing.of(wb.filter(log, where="size < 4", invert=invert)) for invert in (False, True)]
    waiting = merged_tallies([part.waiting(as_tally=True) for part in parts])
    working = merged_tallies([part.working(as_tally=True) for part in parts])
    assert_frame_equal(waiting, whole.waiting(), check_dtypes=False)
    assert_frame_equal(working, whole.working(), check_dtypes=False)


@pytest.mark.parametrize(
    ("hours", "shifts"),
    [
        ("Mon 8-12, 1-5pm", [(1, 8, 12), (1, 13, 17)]),
        ("Sun-Mon 9:30am-12pm", [(7, 9.5, 12), (1, 9.5, 12)]),
        ("Di, Do: 22-6; Sa", [(2, 22, 30), (4, 22, 30), (6, 0, 24)]),
        ("Mon 8-12 01-05", [(1, 8, 12), (1, 1, 5)]),
        ("", [(day, 0, 24) for day in range(1, 8)]),
    ],
)
def test_working_hours_are_read_as_shifts(hours, shifts):
    assert [(day, begin / 60, end / 60) for day, begin, end in read_shifts(hours)] == shifts


def test_an_afternoon_that_is_written_like_a_morning_is_refused():
    with pytest.raises(wb.InputError, match="'1-5' begins before the hours before it end"):
        read_shifts("Mon 8-12 1-5")


@pytest.mark.parametrize("hours", [None, "9-17"])
def test_no_time_lies_a_negative_span_after_another(hours):
    timing = wb.Timing.of(random_timed_log(0), hours)
    times = timing.events["end"].drop_nulls().head(1)
    assert timing.after(times, pl.Series([-3600.0])).to_list() == times.to_list()


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe"])
@pytest.mark.parametrize("year", [1969, 2018])
def test_wall_times_are_what_the_zone_says_of_each(zone, year):
    moments = pl.datetime_range(date(year, 1, 1), date(year + 1, 3, 1), "50m", eager=True, time_zone="UTC")
    times = moments.dt.convert_time_zone(zone).scatter(5, None)
    assert wb.calendars.wall_times(times).to_list() == times.dt.replace_time_zone(None).to_list()
