"""Every figure that a screen or a file shows, on logs small enough to work out by hand."""

import statistics
from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest
from pytest import approx

import seen
import workbench as wb
from sample_logs import MONDAY, ORDERS, TEXTBOOK, timed_log
from sample_models import arrows_of
from workbench import theme

HOUR = 3600
DAY = timedelta(days=1)
LOG = timed_log(ORDERS)
WITHOUT_STARTS = LOG.to_polars().drop("start")


def drawn_times(*hours):
    return [1000 * (MONDAY.timestamp() + HOUR * hour) for hour in hours]


def shown_times(*hours):
    return [f"{MONDAY + timedelta(hours=hour):%Y-%m-%d %H:%M:%S} UTC" for hour in hours]


def lasting(hours):
    return timed_log("\n".join(f"c{case}: a 0 {end} Ann" for case, end in enumerate(hours)))


def test_summary_shows_its_counts_its_span_and_the_events_of_each_period():
    result = wb.summary(
        timed_log(ORDERS + "c5: a 0 1 Ann, c 1 2 Ann, c 2 3 Ann\nc6: a 1 2 Ann, c 2 3 Ann\nc7: c 2 2 Cy")
    )
    first, last = shown_times(0, 47)
    counts = {"Events": "18", "Cases": "7", "Activities": "3", "Variants": "5"}
    assert seen.facts(result) == counts | {"First": first, "Last": last}
    assert seen.table(result, "activities") == {
        "Activity": ["c", "a", "b"],
        "Events": ["8", "6", "4"],
        "Cases": ["7", "6", "3"],
    }
    assert seen.csv(result).to_dicts()[0] == {"activity": "c", "events": 8, "cases": 7, "condition": "has c"}
    [bars] = seen.layers(result, "timeline")
    hours = [1, 2, 3, 4, 6, 8, 12, 21, 24, 29, 32, 47]
    assert (bars["x"], bars["x2"]) == (drawn_times(*hours), drawn_times(*(hour + 1 for hour in hours)))
    assert (bars["y"], bars["titles"]["y"]) == ([2, 3, 3, 1, 1, 2, 1, 1, 1, 1, 1, 1], "Events")
    assert seen.block(result, "timeline").title == "Events by hour"
    assert seen.facts(wb.summary(TEXTBOOK)) == {
        "Events": "23",
        "Cases": "6",
        "Activities": "5",
        "Variants": "3",
    }


def test_bottlenecks_show_each_wait_and_each_work_with_its_share():
    result = wb.bottlenecks(LOG)
    steps, kinds = (
        ["b", "b → c", "a → b", "a", "c", "a → c", "b → b"],
        ["work", "wait", "wait", "work", "work", "wait", "wait"],
    )
    totals = [16, 15, 12, 10, 9, 5, 4]
    assert seen.facts(result) == {"Waiting": "1.5 days", "Working": "35 h"}
    assert seen.table(result, "steps") == {
        "Step": steps,
        "Kind": kinds,
        "Count": ["4", "3", "3", "4", "4", "1", "1"],
        "Median, hours": ["3.5", "3", "2", "1.5", "2", "5", "4"],
        "Total, hours": list(map(str, totals)),
        "Share, %": ["22.5", "21.1", "16.9", "14.1", "12.7", "7", "5.6"],
        "Cases": ["3", "3", "3", "4", "4", "1", "1"],
    }
    [bars] = seen.layers(result, "shares")
    assert (bars["x"], bars["y"], bars["color"]) == (approx([total / 71 for total in totals]), steps, kinds)
    assert bars["titles"]["x"] == "Share of all time"
    encoding = seen.block(result, "shares").spec["encoding"]
    assert encoding["x"]["axis"] == {"format": "%"}
    assert encoding["color"]["scale"] == {"domain": ["wait", "work"], "range": [theme.AMBER, theme.BLUE]}
    names = {"step": '["b", "c"]', "kind": "wait", "source": "b", "activity": "c", "count": 3}
    times = {"median": 3 * HOUR, "mean": 5 * HOUR, "total": 15 * HOUR, "share": approx(15 / 71)}
    assert seen.csv(result).row(1, named=True) == names | times | {
        "cases": 3,
        "condition": "b directly followed by c",
    }
    assert [block.text for block in result.view() if isinstance(block, wb.Note)] == [
        "Work on 'b' takes 4 h on average (median 3.5 h, 4 times): 23% of all time.",
        "Between 'b' and 'c', cases wait 5 h on average (median 3 h, 3 times): 21% of all time.",
        "Between 'a' and 'b', cases wait 4 h on average (median 2 h, 3 times): 17% of all time.",
    ]
    assert seen.table(result, "repeats") == {
        "Activity": ["b"],
        "Kind": ["continued"],
        "Cases": ["1"],
        "Repeats": ["1"],
    }


def test_bottlenecks_without_starts_have_no_work_and_the_same_columns():
    result = wb.bottlenecks(WITHOUT_STARTS)
    assert seen.facts(result) == {"Waiting": "2.5 days"}
    assert seen.csv(result).columns == seen.csv(wb.bottlenecks(LOG)).columns


def test_rework_shows_its_cases_its_repeats_and_the_times_of_its_loops():
    log = """1: Cut 0 0 A, Check 1 1 A, Cut 2 2 A, Check 3 3 A, Cut 6 6 A
        2: Cut 0 0 A, Wash 14 14 A, Cut 15 15 A
        3: Cut 0 0 A\n4: Cut 0 0 A\n5: Cut 0 0 A"""
    result = wb.bottlenecks(timed_log(log))
    assert seen.table(result, "rework") == {
        "Activity": ["Cut"],
        "After": ["Check"],
        "Cases": ["2"],
        "Repeats": ["3"],
        "Median, hours": ["4"],
        "Total, hours": ["21"],
        "Share, %": ["100"],
    }
    assert (
        result.findings[0]
        == "Between 'Cut' and 'Wash', cases wait 14 h on average (median 14 h, once): 67% of all time."
    )
    assert result.findings[3] == (
        "Rework: 2 of 5 cases go back to 'Cut', most often after 'Check'. "
        "A loop usually takes 4 h, and all of them 21 h: 100% of all time."
    )


def test_working_time_is_never_shown_in_days():
    log, morning = timed_log(ORDERS, DAY), "0-12"
    slow, lengths = wb.bottlenecks(log, hours=morning), wb.durations(log, hours=morning)
    assert seen.facts(slow) == {"Waiting": "432 h", "Working": "420 h"}
    assert seen.table(slow, "steps")["Total, hours"][0] == "192"
    assert slow.findings[0].startswith("Work on 'b' takes 48 h on average (median 42 h")
    assert seen.facts(lengths)["Longest"] == "540 h"
    assert seen.table(lengths, "cases")["Duration, hours"] == ["540", "132", "108", "72"]
    assert seen.layers(lengths, "histogram")[0]["titles"]["x"] == "Duration, hours"
    assert seen.table(wb.durations(log), "cases")["Duration, days"] == ["45", "11", "9", "6"]


def test_durations_list_the_slowest_cases_first():
    result = wb.durations(LOG)
    assert seen.table(result, "cases") == {
        "Case": ["c3", "c2", "c4", "c1"],
        "Start": shown_times(2, 1, 20, 0),
        "End": shown_times(47, 12, 29, 6),
        "Duration, hours": ["45", "11", "9", "6"],
        "Events": ["4", "3", "2", "3"],
    }
    assert seen.csv(result).columns == ["case", "start", "end", "duration", "events", "open", "age"]
    assert seen.csv(result)["duration"].to_list() == [45 * HOUR, 11 * HOUR, 9 * HOUR, 6 * HOUR]
    assert seen.block(result, "cases").roles["case"] == "case"


def test_durations_show_their_quantiles_and_a_bar_for_each_fortieth_of_their_range():
    hours = [*[2] * 5, *[3] * 6, *[8] * 5, 12, 17, 21, 26, 30, 34]
    result = wb.durations(lasting(hours))
    quantiles = {"Shortest": "2 h", "Median": "5.5 h", "9 in 10 within": "26 h", "Longest": "34 h"}
    assert seen.facts(result) == {"Cases": "22", "Mean": "9.5 h", **quantiles}
    figures = [result.to_dict()[name] / HOUR for name in ("shortest", "median", "mean", "p90", "longest")]
    assert figures == approx([2, 5.5, statistics.mean(hours), 26, 34])
    [bars] = seen.layers(result, "histogram")
    assert (bars["titles"]["x"], bars["titles"]["y"]) == ("Duration, hours", "Cases")
    edges = [34 * step / 40 for step in range(41)]
    assert (bars["x"], bars["x2"]) == (approx(edges[:-1]), approx(edges[1:]))
    assert bars["y"] == [sum(min(40 * hour // 34, 39) == bar for hour in hours) for bar in range(40)]


def test_p90_is_no_other_quantile_and_the_last_bar_holds_the_outliers():
    result = wb.durations(lasting([*range(100), 900]))
    assert result.p90 == 90 * HOUR
    [bars] = seen.layers(result, "histogram")
    assert bars["titles"]["x"] == "Duration (the last bar holds all longer cases), days"
    assert (bars["x2"][-1], bars["y"][-1], sum(bars["y"])) == (approx(1.25 * 99 / 24), 1, 101)


def test_a_case_without_times_is_counted_in_a_note():
    untimed = pl.when(pl.col("case") == 0).then(pl.col("start", "timestamp"))
    result = wb.durations(replace(LOG, events=LOG.events.with_columns(untimed)))
    assert seen.facts(result)["Cases"] == "1"
    assert "3 case(s) have no times and are left out." in result.notes
    assert "9 event(s) have no time, and count in no waiting or working time." in result.notes


def test_a_timeline_shows_the_slowest_case_or_the_one_asked_for():
    result = wb.timeline(LOG)
    assert seen.facts(result) == {"Case": "c3", "Events": "4", "Duration": "1.9 days"}
    assert seen.table(result, "events") == {
        "Activity": list("abbc"),
        "Resource": ["Ann", "Cy", "Bob", "Ann"],
        "Start": shown_times(2, 17, 28, 43),
        "End": shown_times(8, 24, 32, 47),
        "Waited, hours": ["", "9", "4", "11"],
        "Worked, hours": ["6", "7", "4", "4"],
    }
    assert seen.csv(result)["waited", "worked"].row(1) == (9 * HOUR, 7 * HOUR)
    [bars] = seen.layers(result, "timeline")
    assert (bars["x"], bars["x2"]) == (drawn_times(2, 17, 28, 43), drawn_times(8, 24, 32, 47))
    assert bars["y"] == list("abbc")
    assert seen.facts(wb.timeline(LOG, case_id="c4")) == {"Case": "c4", "Events": "2", "Duration": "9 h"}


def test_a_timeline_without_starts_or_resources_hides_their_columns_and_saves_them():
    result = wb.timeline(WITHOUT_STARTS.drop("resource"))
    assert list(seen.table(result, "events")) == ["Activity", "End", "Waited, hours"]
    assert seen.csv(result).columns == seen.csv(wb.timeline(LOG)).columns


def test_a_case_waits_only_while_nothing_runs():
    result = wb.timeline(timed_log("1: a 0 9 Ann, b 1 2 Ann, c 12 13 Ann"))
    assert seen.table(result, "events")["Waited, hours"] == ["", "0", "3"]


def test_in_progress_shows_each_period():
    spans = [(0, 30), (1, 5), (2, 6), (3, 80), (26, 27), (28, 29), (75, 410)]
    log = timed_log("\n".join(f"{start}: a {start} {end} Ann" for start, end in spans))
    result, days = wb.in_progress(log), range(0, 410, 24)
    assert seen.facts(result) == {"Most at once": "4", "On": shown_times(3)[0], "Mean": "1.1"}
    assert result.mean == approx(452 / 410)
    columns = {
        "started": [4, 2, 0, 1, *[0] * 14],
        "finished": [2, 3, 0, 1, *[0] * 13, 1],
        "most": [4, 3, 1, 2, *[1] * 14],
        "in_progress": [2, *[1] * 16, 0],
    }
    headings = ["Started", "Finished", "Most", "In progress"]
    cells = {
        heading: list(map(str, counts)) for heading, counts in zip(headings, columns.values(), strict=True)
    }
    assert seen.table(result, "periods") == {"From": shown_times(*days), **cells}
    assert seen.csv(result).select(*columns).to_dict(as_series=False) == columns
    [area] = seen.layers(result, "most")
    assert (area["x"], area["y"], area["titles"]["y"]) == (drawn_times(*days), columns["most"], "Cases")
    assert seen.block(result, "most").title == "Most cases in progress, by day"


def test_a_dotted_chart_has_a_dot_at_the_end_of_each_event():
    result = wb.dotted_chart(LOG)
    assert seen.facts(result) == {"Events": "12", "Dots": "12"}
    [dots] = seen.layers(result, "dots")
    assert dots["x"] == drawn_times(1, 4, 6, 3, 8, 12, 8, 24, 32, 47, 21, 29)
    assert (dots["y"], dots["color"]) == ([1, 1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4], list("abcabcabbcac"))
    assert dots["titles"]["y"] == "Cases by start"

    [dots] = seen.layers(wb.dotted_chart(LOG, sort_by="duration", relative=True), "dots")
    assert dots["x"] == approx([1, 4, 6, 1, 9, 2, 7, 11, 6, 22, 30, 45])
    assert dots["y"] == [1, 1, 1, 2, 2, 3, 3, 3, 4, 4, 4, 4]
    assert (dots["titles"]["x"], dots["titles"]["y"]) == (
        "Time since the case began, hours",
        "Cases by duration",
    )


def test_only_the_commonest_activities_have_a_colour_and_merged_dots_count_their_events():
    log = pl.DataFrame({"case": "1", "activity": list("abcdefghijkk"), "time": MONDAY})
    assert seen.layers(wb.dotted_chart(log), "dots")[0]["color"] == [
        *"abcdefgh",
        "(others)",
        "(others)",
        "k",
        "k",
    ]
    many = pl.DataFrame({"case": "1", "activity": ["a"] * 10_001, "time": MONDAY})
    assert seen.facts(wb.dotted_chart(many)) == {"Events": "10,001", "Dots": "1"}


def test_resources_show_how_busy_each_was():
    """Nobody works from 12 to 17. Cy is there from the first midnight until the next, the others until 47 o'clock."""
    result, calendar = wb.resources(LOG), "Mon-Tue 0-12 17-24"
    assert seen.facts(result) == {"Resources": "3"}
    assert seen.table(result, "resources") == {
        "Resource": ["Ann", "Bob", "Cy"],
        "Events": ["5", "4", "3"],
        "Cases": ["3", "4", "3"],
        "Activities": ["2", "2", "3"],
        "Work, hours": ["14", "12", "9"],
        "Busy, hours": ["12", "11", "8"],
        "Utilisation, %": ["32.4", "29.7", "42.1"],
        "Available, hours": ["37", "37", "19"],
    }
    assert seen.table(result, "calendars") == {"Resource": ["Ann", "Bob", "Cy"], "Calendar": [calendar] * 3}
    assert result.findings == (
        f"Of 3 resources, 'Ann' works the most: 12 h, or 32% of the time that it is available ({calendar}). "
        "Together they are busy for 33% of theirs.",
        "'Cy' has the least time to spare: it is busy for 42% of its time.",
    )
    times = (14 * HOUR, 12 * HOUR, approx(12 / 37), 37 * HOUR, 0)
    assert seen.csv(result).row(0) == ("Ann", 5, 3, 2, *times, calendar, "resource = Ann")
    [bars] = seen.layers(result, "load")
    assert (bars["x"], bars["y"]) == (approx([12 / 37, 11 / 37, 8 / 19]), ["Ann", "Bob", "Cy"])
    assert bars["titles"]["x"] == "Busy, share of the time available"
    assert seen.block(result, "load").spec["encoding"]["x"]["axis"] == {"format": "%"}
    assert seen.table(wb.resources(timed_log(ORDERS, DAY)), "resources")["Busy, hours"] == [
        "288",
        "264",
        "192",
    ]


def test_utilisation_in_working_hours_is_a_share_of_those():
    [bars] = seen.layers(wb.resources(LOG, hours="0-10"), "load")
    assert (bars["y"], bars["x"]) == (["Bob", "Ann", "Cy"], approx([11 / 20, 8 / 20, 0]))
    assert bars["titles"]["x"] == "Busy, share of working time"


def test_resources_without_starts_are_ranked_by_their_events():
    nameless = pl.when(pl.col("case") != "c4").then("resource")
    result = wb.resources(WITHOUT_STARTS.with_columns(resource=nameless))
    assert list(seen.table(result, "resources")) == ["Resource", "Events", "Cases", "Activities"]
    assert seen.csv(result).columns == seen.csv(wb.resources(LOG)).columns
    [bars] = seen.layers(result, "load")
    assert (bars["x"], bars["y"], bars["titles"]["x"]) == ([5, 3, 2], ["Ann", "Bob", "Cy"], "Events")
    assert "2 event(s) have no resource and are left out." in result.notes


def test_handovers_are_arrows_with_their_counts():
    result = wb.handovers(LOG)
    rows = [("Ann", "Bob", 2), ("Bob", "Ann", 2), ("Cy", "Bob", 2), ("Ann", "Cy", 1), ("Bob", "Cy", 1)]
    network = seen.block(result, "network")
    assert arrows_of(network) == {(source, target): (str(count), count / 2) for source, target, count in rows}
    assert (network.caption, seen.csv(result)["source", "target", "count"].rows()) == ("", rows)
    assert seen.table(result, "handovers") == {
        "Source": ["Ann", "Bob", "Cy", "Ann", "Bob"],
        "Target": ["Bob", "Ann", "Bob", "Cy", "Cy"],
        "Count": list("22211"),
        "Cases": list("22211"),
    }
    chain = pl.DataFrame({"case": "1", "activity": "a", "resource": [f"r{number}" for number in range(41)]})
    network = seen.block(wb.handovers(chain), "network")
    assert (len(network.edges), network.caption) == (30, "The 30 commonest of 40 handovers.")


def test_a_filter_shows_what_it_kept():
    result = wb.filter(LOG, having="b", hide="a")
    assert seen.facts(result) == {"Events": "7", "Cases": "3", "Activities": "2"}
    assert result.notes[-1] == "A filter kept 3 of 4 cases and 7 of 12 events."


def test_without_starts_working_hours_are_checked_and_count_for_nothing_in_the_load():
    assert not wb.resources(WITHOUT_STARTS, hours="9-17").in_working_hours
    with pytest.raises(wb.InputError, match="no part of working hours"):
        wb.resources(WITHOUT_STARTS, hours="nonsense")


def test_a_timeline_says_that_events_have_no_time():
    log = wb.read_log(WITHOUT_STARTS)
    log = replace(log, events=log.events.with_columns(log.events["timestamp"].scatter(1, None)))
    assert "1 event(s) have no time, and count in no waiting or working time." in wb.timeline(log).notes


def test_a_suspended_event_counts_once_in_a_timeline():
    steps = ["start", "suspend", "resume", "complete"]
    times = [MONDAY + timedelta(hours=hour) for hour in (0, 1, 3, 6)]
    result = wb.timeline(pl.DataFrame({"case": "1", "activity": "a", "lifecycle": steps, "timestamp": times}))
    assert (seen.facts(result)["Events"], seen.facts(result)["Duration"]) == ("1", "6 h")
    assert seen.csv(result)["resumed", "waited", "worked"].rows() == [
        (False, None, HOUR),
        (True, 2 * HOUR, 3 * HOUR),
    ]


def test_every_quantile_and_every_loop_in_working_hours_is_shown_in_hours():
    log = timed_log(ORDERS, DAY)
    assert seen.facts(wb.durations(log, hours="0-12")) == {
        "Cases": "4",
        "Shortest": "72 h",
        "Median": "120 h",
        "Mean": "213 h",
        "9 in 10 within": "540 h",
        "Longest": "540 h",
    }
    slow = wb.bottlenecks(timed_log("1: a 0 1 Ann, b 2 3 Bob, a 8 9 Ann", DAY), hours="0-12")
    assert "A loop usually takes 96 h, and all of them 96 h:" in slow.findings[-1]
    assert seen.table(slow, "rework")["Median, hours"] == ["96"]


def test_the_table_of_resources_counts_only_working_hours():
    rows = seen.table(wb.resources(LOG, hours="0-10"), "resources")
    assert (rows["Work, hours"], rows["Busy, hours"]) == (["12", "10", "0"], ["11", "8", "0"])
    assert (rows["Utilisation, %"], rows["Events"]) == (["55", "40", "0"], ["4", "5", "3"])


def test_a_suspension_is_no_work_and_no_second_event():
    steps = ["start", "suspend", "resume", "complete"]
    times = [MONDAY + timedelta(hours=hour) for hour in (0, 2, 5, 10)]
    log = pl.DataFrame(
        {"case": "1", "activity": "a", "resource": "Ann", "lifecycle": steps, "timestamp": times}
    )
    assert seen.csv(wb.resources(log)).row(0)[:7] == ("Ann", 1, 1, 1, 7 * HOUR, 7 * HOUR, approx(0.7))
    assert seen.facts(wb.bottlenecks(log))["Working"] == "7 h"
    assert seen.csv(wb.durations(log))["duration", "events"].rows() == [(10 * HOUR, 1)]
    timeline = wb.timeline(log)
    [bars] = seen.layers(timeline, "timeline")
    assert (bars["x"], bars["x2"]) == (drawn_times(0, 5), drawn_times(2, 10))
    assert seen.table(timeline, "events")["Resumed"] == ["no", "yes"]


def test_without_starts_a_wait_in_a_timeline_runs_from_end_to_end():
    result = wb.timeline(WITHOUT_STARTS)
    assert seen.table(result, "events")["Waited, hours"] == ["", "16", "8", "15"]
    assert seen.facts(result) == {"Case": "c3", "Events": "4", "Duration": "1.6 days"}


def test_the_facts_count_the_resources_that_have_no_bar():
    log = pl.DataFrame({"case": "1", "activity": "a", "resource": [f"r{number}" for number in range(150)]})
    result = wb.resources(log)
    assert (seen.facts(result), seen.csv(result).height) == ({"Resources": "150"}, 150)
