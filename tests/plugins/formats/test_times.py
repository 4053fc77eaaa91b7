"""A log's zone, and times that are easy to misread."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import openpyxl
import polars as pl
import pytest

import seen
import workbench as wb
from sample_logs import traces_of


@pytest.fixture
def read(write):
    """Read rows of 'case,activity,time'."""

    def read(*rows, heading="timestamp", **options):
        return wb.read_log(write("log.csv", "\n".join([f"case,activity,{heading}", *rows])), **options)

    return read


def xes(*times):
    events = (
        f'<event><string key="concept:name" value="a"/><date key="time:timestamp" value="{at}"/></event>'
        for at in times
    )
    return f"<log><trace>{''.join(events)}</trace></log>"


def test_working_hours_and_dates_go_by_the_logs_own_offset():
    log = wb.read_log(xes("2024-03-05T08:00:00+09:00", "2024-03-05T16:00:00+09:00"))
    assert wb.durations(log, hours="Mon-Fri 9-17").longest == 7 * 3600
    assert wb.filter(log, since="2024-03-05").cases.height == 1
    assert log.events["timestamp"][0] == datetime(2024, 3, 4, 23, tzinfo=UTC)
    assert wb.read_log(xes("2024-03-05T08:00:00+09:00"), timezone="Europe/Rome").timezone == "Europe/Rome"


@pytest.mark.parametrize(
    "zone",
    [
        "Europe/Rome",
        "Europe/Lisbon",
        "America/Toronto",
        "America/Santiago",
        "Asia/Kolkata",
        "Australia/Adelaide",
    ],
)
@pytest.mark.parametrize("spelling", ["%FT%T%:z", "%d/%m/%Y %H:%M %z", "%Y%m%dT%H%M%S%z", "xes", "frame"])
def test_each_time_is_shown_as_it_was_written(read, zone, spelling):
    times = pl.datetime_range(datetime(2023, 1, 1), datetime(2024, 1, 1), "29h", time_zone=zone, eager=True)
    if spelling == "frame":
        log = wb.read_log(pl.DataFrame({"case": "1", "activity": "a", "time": times}))
    elif spelling == "xes":
        log = wb.read_log(xes(*times.dt.to_string("%+")))
    else:
        log = read(*("1,a," + times.dt.to_string(spelling)))
    assert (
        wb.timeline(log).events["end"].dt.to_string("%F %R").to_list()
        == times.dt.to_string("%F %R").to_list()
    )


FINES = "1,Fine,2006-07-24T00:00:00+02:00", "1,Send,2006-12-05T00:00:00+01:00"


def test_a_fine_of_24_july_shows_as_24_july_everywhere(read, tmp_path):
    log = read(*FINES)
    for result in (log, wb.summary(log), wb.durations(log), wb.timeline(log), wb.in_progress(log)):
        assert "2006-07-24 00:00" in str(result)
        assert "2006-07-23" not in str(result) + str(result.to_dict())
    drawn = seen.layers(wb.dotted_chart(log), "dots")[0]["x"][0]
    assert drawn == datetime(2006, 7, 24, tzinfo=UTC).timestamp() * 1000
    assert openpyxl.load_workbook(log.save(tmp_path / "log.xlsx")).active["C2"].value == datetime(2006, 7, 24)


@pytest.mark.parametrize("suffix", ["xes", "csv", "xlsx", "parquet"])
@pytest.mark.parametrize("more", [(), ("1,Pay,2007-10-28T02:30:00+01:00",)])
def test_a_saved_log_keeps_its_zone_and_its_instants(read, suffix, more, tmp_path):
    log = read(*FINES, *more)
    again = wb.read_log(log.save(tmp_path / f"saved.{suffix}"))
    assert (again.timezone, again.events.rows()) == ("Europe/Berlin", log.events.rows())


def test_a_limit_in_days_counts_calendar_days(read):
    log = read("1,a,2024-10-01T00:00:00+02:00", "1,b,2024-10-31T00:00:00+01:00")
    assert [wb.filter(log, max_duration=most).cases.height for most in ("30d", "720h")] == [1, 0]


def test_days_begin_at_the_zones_midnight_even_where_the_clocks_skip_it(read):
    log = read(*(f"{day},a,2018-11-{day:02} 12:00" for day in range(1, 30)), timezone="America/Sao_Paulo")
    for periods, count in ((wb.summary(log).timeline, "events"), (wb.in_progress(log).periods, "started")):
        assert periods["from"].dt.date().to_list() == [date(2018, 11, day) for day in range(1, 30)]
        assert set(periods[count]) == {1}


def test_of_several_zones_the_commonest_counts_and_the_notes_say_so(read):
    log = read("1,a,2024-01-01T08:00+09:00", "2,a,2024-01-01T08:00+09:00", "3,a,2024-01-01T08:00-05:00")
    assert datetime(2024, 1, 1, tzinfo=ZoneInfo(log.timezone)).utcoffset() == timedelta(hours=9)
    assert "UTC+9, as 67% of them do" in " ".join(log.notes)


@pytest.mark.parametrize("newest_first", [False, True])
def test_the_order_of_the_rows_tells_the_two_hours_apart_as_the_clocks_go_back(read, newest_first):
    rows = [
        f"1,{name},2024-10-27 {at}"
        for name, at in (("Load", "01:50"), ("Heat", "02:40"), ("Cool", "02:10"), ("Unload", "03:10"))
    ]
    log = read(*(rows[::-1] if newest_first else rows), timezone="Europe/Berlin")
    assert traces_of(log) == [("1", ["Load", "Heat", "Cool", "Unload"])]
    assert log.events["timestamp"].diff().dt.total_minutes().to_list() == [None, 50, 30, 60]


def test_work_does_not_end_before_it_starts_as_the_clocks_go_back(read):
    log = read("1,a,2024-10-27 02:40,2024-10-27 02:10", heading="start,end", timezone="Europe/Berlin")
    assert wb.durations(log).longest == 1800


@pytest.mark.parametrize(
    "spelling", ["2025-02-03 10:00:00.123456{}", "03.02.2025 10:00:00.12345600{}", "173857680012345600{}"]
)
def test_digits_below_a_microsecond_still_give_the_order(read, spelling):
    log = read(f"1,Commit,{spelling.format(4)}", f"1,Lock,{spelling.format(1)}")
    assert traces_of(log) == [("1", ["Lock", "Commit"])]


@pytest.mark.parametrize(
    "placeholder", ["1970-01-01 00:00:00", "1970-01-01 01:00", "1900-01-01", "1899-12-30", "2999-12-31"]
)
def test_a_placeholder_is_named_and_counts_in_no_duration(read, placeholder):
    log = read("1,Pick,2025-05-13 10:00", "1,Pack,2025-05-13 11:00", f"1,Post,{placeholder}")
    assert placeholder in " ".join(log.notes)
    assert traces_of(log) == [("1", ["Pick", "Pack", "Post"])]
    assert wb.durations(log).longest == wb.bottlenecks(log).waiting == 3600


def test_a_unix_time_of_zero_is_a_placeholder_but_a_simulation_may_begin_in_1970(read):
    assert wb.durations(read("1,a,1747130400", "1,b,1747134000", "1,c,0")).longest == 3600
    assert wb.durations(read("1,a,1970-01-01", "1,b,1970-01-11")).longest == 864_000


def test_a_placeholder_in_a_shuffled_case_has_no_place(read):
    with pytest.raises(wb.InputError, match=r"line 3.*placeholder"):
        read("1,b,2025-05-13", "1,c,1970-01-01", "1,a,2025-05-12")


def test_one_bad_cell_does_not_hide_the_column_of_times(read):
    rows = "A,Close,2025-01-23", "A,Open,2025-01-22", "C,Close,pending"
    with pytest.raises(wb.InputError, match="line 4: 'pending' in column 'booked'"):
        read(*rows, heading="booked")
    assert traces_of(read(*rows, heading="booked", bad_rows="skip")) == [("A", ["Open", "Close"])]


@pytest.mark.parametrize(
    "option", [{"day_first": False}, {"time_format": "%y.%m.%d %H:%M"}, {"time_format": "yy.MM.dd HH:mm"}]
)
def test_each_option_that_the_refusal_names_reads_a_year_that_comes_first(read, option):
    rows = "1,a,24.03.05 09:00", "1,b,24.03.28 15:00", "2,a,24.04.19 11:00"
    with pytest.raises(wb.InputError, match="year-first") as refusal:
        read(*rows)
    assert option.keys() <= set(refusal.value.options)
    assert wb.summary(read(*rows, **option)).last == datetime(2024, 4, 19, 11, tzinfo=UTC)


@pytest.mark.parametrize(
    ("written", "pattern"),
    [
        ("20250314T0905", None),
        ("202503140905", None),
        ("2025年3月14日 9時05分", None),
        ("2025/3/14 上午9:05:00", None),
        ("14 de marzo de 2025 9:05", None),
        ("vendredi 14 mars 2025 à 09h05", None),
        ("14/Mar/25 9:05 AM", None),
        ("2025-073 0905", "%Y-%j %H%M"),
        ("14/3/2025 9:05 AM", "d/m/yyyy h:mm AM/PM"),
        ("14-Mar-25 09:05:00.000", "dd-mmm-yy hh:mm:ss.000"),
        ("250314090500", "yyMMddHHmmss"),
        ("10h05 le 14/03/25 +0100", "%Hh%M le %d/%m/%y %z"),
    ],
)
def test_a_spelling_is_recognised_or_can_be_given(read, written, pattern):
    assert read(f"1,a,{written}", time_format=pattern).events["timestamp"][0] == datetime(
        2025, 3, 14, 9, 5, tzinfo=UTC
    )


def test_a_pattern_also_types_a_table_and_names_a_time_that_does_not_fit(read, write):
    table = wb.read_table(write("table.csv", "at,n\n25|073,1\n"), time_format="%y|%j", separator=",")
    assert table.row(0) == (datetime(2025, 3, 14, tzinfo=UTC), 1)
    with pytest.raises(wb.InputError, match=r"line 2: '2025' .* does not fit the pattern"):
        read("1,a,2025", time_format="%y|%j")


def test_a_simulations_clock_needs_its_unit(read):
    rows = "1,Leave,42.5", "1,Arrive,0", "2,Arrive,7", "2,Leave,130"
    with pytest.raises(wb.InputError, match="time_unit="):
        read(*rows)
    log = read(*rows, time_unit="minutes")
    assert dict(log.variants.items()) == {("Arrive", "Leave"): 2}
    assert wb.durations(log).longest == 123 * 60


@pytest.mark.parametrize("missing", ["NA", "NULL", r"\N", "NaT", "-"])
@pytest.mark.parametrize("day", ["2025-07-01", "01.07.2025"])
def test_an_end_that_says_there_is_none_is_empty(read, missing, day):
    log = read(f"1,Scan,{day} 08:00,{day} 08:30", f"1,Read,{day} 09:00,{missing}", heading="start,complete")
    assert log.events["timestamp"].to_list() == [datetime(2025, 7, 1, 8, 30, tzinfo=UTC), None]


@pytest.mark.parametrize("open_end", ["", "1900-01-01", "9999-12-31", "31.12.9999", "0000-00-00 00:00:00"])
def test_work_that_has_not_ended_is_no_work_of_no_length(read, open_end):
    ends = "2024-03-01 15:00", open_end, open_end
    log = read(
        *(f"{case},B,2024-03-01 11:00,{end},Ann" for case, end in enumerate(ends)), heading="start,end,user"
    )
    assert wb.dfg(log, by="median").working["count", "median"].rows() == [(1, 14_400)]
    assert wb.plan_from_log(log).usage["hours"].to_list() == [4]


def test_an_option_for_the_times_holds_for_the_start_and_the_end(read):
    log = read("1,A,0,5", "1,B,6,10", heading="start,end", time_unit="minutes")
    assert wb.timeline(log).events["worked"].to_list() == [300, 240]


def test_numbers_beside_a_date_are_hours_or_no_times_at_all(read):
    assert (
        wb.durations(read("1,A,2024-03-13,9", "1,B,2024-03-13,17", heading="Fecha,Hora")).longest == 8 * 3600
    )
    assert read("1,A,2024-03-13,130", "1,B,2024-03-13,45", heading="Date,Time").events["Time"].to_list() == [
        130,
        45,
    ]


def test_a_due_date_does_not_order_the_events(read):
    assert traces_of(read("1,a,2024-03-09", "1,b,2024-03-02", heading="Due")) == [("1", ["a", "b"])]


def test_a_date_alone_is_its_first_moment_where_the_clocks_skip_midnight(read):
    assert (
        wb.summary(read("1,a,2024-09-08", timezone="America/Santiago")).first.isoformat()
        == "2024-09-08T01:00:00-03:00"
    )


def test_afternoon_hours_are_not_taken_for_the_night(read):
    log = read("1,a,2024-03-04 08:00", "1,b,2024-03-04 18:00")
    assert [wb.durations(log, hours=hours).longest / 3600 for hours in ("8-12 1-5pm", "1-5pm", "9-5pm")] == [
        8,
        4,
        8,
    ]
    with pytest.raises(wb.InputError, match="Write the afternoon"):
        wb.durations(log, hours="Mon-Fri 8-12 1-5")
