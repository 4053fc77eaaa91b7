"""Times against a minute-by-minute count, on random logs whose activities overlap."""

import random
import statistics
from collections import Counter, defaultdict
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from pytest import approx

import workbench as wb
from sample_logs import random_timed_log

SEEDS = range(8)
HOUR = timedelta(hours=1)


def finished_log(seed):
    log = random_timed_log(seed)
    return log.ended_by(log.activities)


def rows_by_case(log):
    return {case: rows.to_dicts() for (case,), rows in log.to_polars().group_by("case", maintain_order=True)}


def hours_in(*spans):
    return {start + HOUR * step for start, end in spans for step in range((end - start) // HOUR)}


def span_of(rows):
    return min(row["start"] for row in rows), max(row["timestamp"] for row in rows)


def is_worked(hour):
    """Mon-Fri 8-12 13-17 and Saturday nights in Berlin, but not on Good Friday."""
    local = hour.astimezone(ZoneInfo("Europe/Berlin"))
    by_day = (
        local.weekday() < 5
        and local.hour in (8, 9, 10, 11, 13, 14, 15, 16)
        and local.date() != date(2024, 3, 29)
    )
    return (
        by_day
        or (local.weekday(), local.hour >= 22) == (5, True)
        or (local.weekday(), local.hour < 6) == (6, True)
    )


CALENDAR = {"hours": "Mon-Fri 8-12, 13:00-5pm; Sat 22-6 Europe/Berlin", "holidays": "2024-03-29"}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("options", "counts"), [({}, bool), (CALENDAR, is_worked)])
def test_the_map_has_each_wait_and_each_work(seed, options, counts):
    log, spans = random_timed_log(seed), defaultdict(list)
    for rows in rows_by_case(log).values():
        for one, other in pairwise(rows):
            spans[one["activity"], other["activity"]].append((one["timestamp"], other["start"]))
        for row in rows:
            spans[row["activity"]].append((row["start"], row["timestamp"]))
    graph = wb.dfg(log, by="mean", **options).to_dict()
    measured = {(edge["source"], edge["target"]): edge for edge in graph["edges"]}
    measured |= {work["activity"]: work for work in graph["working"]}
    assert measured.keys() == spans.keys()
    for key, row in measured.items():
        seconds = [3600 * sum(map(counts, hours_in(span))) for span in spans[key]]
        expected = len(seconds), statistics.median(seconds), statistics.mean(seconds), sum(seconds)
        assert (row["count"], row["median"], row["mean"], row["total"]) == approx(expected)


def test_a_dashed_arrow_has_the_time_through_the_hidden_activities():
    times = [datetime(2024, 1, day) for day in (1, 2, 4, 5, 6)]
    log = pl.DataFrame({"case": "1", "activity": list("axbba"), "time": times})
    [dashed] = [path for path in wb.dfg(log, by="total", activities=0.6).shown_paths if path.indirect]
    assert (dashed.source, dashed.target, dashed.seconds) == ("a", "b", 3 * 86_400)


@pytest.mark.parametrize("seed", SEEDS)
def test_bottlenecks_count_the_hours_in_which_nothing_runs_and_each_repeat(seed):
    log = finished_log(seed)
    idle, repeats = 0, Counter()
    for rows in rows_by_case(log).values():
        idle += len(hours_in(span_of(rows)) - hours_in(*((row["start"], row["timestamp"]) for row in rows)))
        repeats += Counter(row["activity"] for row in rows) - Counter({row["activity"] for row in rows})
    result = wb.bottlenecks(log)
    assert result.waiting == 3600 * idle
    assert result.steps["share"].sum() == approx(1)
    assert result.steps["total"].is_sorted(descending=True)
    assert result.rework.is_empty()  # Activities in random order have no stages.
    assert dict(result.repeats["activity", "repeats"].iter_rows()) == repeats


@pytest.mark.parametrize("seed", SEEDS)
def test_cases_have_their_durations_and_are_in_progress_for_those(seed):
    log = finished_log(seed)
    spans = {case: span_of(rows) for case, rows in rows_by_case(log).items()}
    seconds = {case: (end - start).total_seconds() for case, (start, end) in spans.items()}
    durations = wb.durations(log)
    assert dict(durations.cases["case", "duration"].iter_rows()) == seconds
    assert (durations.median, wb.timeline(log).duration) == (
        statistics.median(seconds.values()),
        max(seconds.values()),
    )

    open_cases, progress = (
        Counter(hour for span in spans.values() for hour in hours_in(span)),
        wb.in_progress(log),
    )
    assert progress.peak == open_cases[progress.peak_at] == max(open_cases.values())
    length = {"hour": HOUR, "day": 24 * HOUR}[progress.period]
    for period in progress.periods.iter_rows(named=True):
        assert period["most"] == max(
            open_cases[hour] for hour in hours_in((period["from"], period["from"] + length))
        )
        assert period["in_progress"] == open_cases[period["from"] + length - HOUR]


@pytest.mark.parametrize("seed", SEEDS)
def test_resources_are_busy_once_however_many_jobs_they_have(seed):
    log = random_timed_log(seed)
    for row in wb.resources(log).resources.iter_rows(named=True):
        jobs = log.events.filter(resource=row["resource"])["start", "timestamp"].rows()
        assert (row["busy"], row["work"]) == (
            3600 * len(hours_in(*jobs)),
            sum((b - a).total_seconds() for a, b in jobs),
        )
    pairs = (
        pair for rows in rows_by_case(log).values() for pair in pairwise(row["resource"] for row in rows)
    )
    assert {row[:2]: row[2] for row in wb.handovers(log).handovers.rows()} == Counter(
        pair for pair in pairs if len(set(pair)) > 1
    )


def test_a_large_dotted_chart_keeps_every_event_in_few_dots():
    chance = random.Random(0)
    times = [datetime(2024, 1, 1, tzinfo=UTC) + HOUR * chance.randrange(9_000) for _ in range(60_000)]
    log = pl.DataFrame(
        {"case": [number // 6 for number in range(60_000)], "activity": list("abc") * 20_000, "time": times}
    )
    dots = wb.dotted_chart(log).dots
    assert 5_000 < dots.height <= 10_000
    assert dots["events"].sum() == 60_000


@pytest.mark.parametrize("hours", ["Mon-Fri 9-5", "weekdays", "Mon 8-25", "9-17 Mars/Base"])
def test_unclear_working_hours_are_refused(hours):
    with pytest.raises(wb.InputError, match=r"ends before it begins|no part of working hours"):
        wb.durations(random_timed_log(0), hours=hours)


def test_a_report_is_one_inert_file(tmp_path):
    log = random_timed_log(0).to_polars().with_columns(pl.col("activity", "resource") + "<script>")
    page = wb.report(log, title="<b>May</b>").save(tmp_path / "report.html").read_text()
    assert page.count("<svg") == 9
    assert "<title>&lt;b&gt;May" in page
    assert not any(live in page for live in ("<script", "<b>", "src=", "href="))


@pytest.mark.parametrize(
    "name",
    [
        "bottlenecks",
        "durations",
        "timeline",
        "in_progress",
        "dotted_chart",
        "resources",
        "handovers",
        "report",
    ],
)
def test_thin_logs_get_a_result_or_a_reason(name):
    shop = wb.read_log(wb.sample("machine_shop"))
    single = pl.DataFrame({"case": ["1"], "activity": "a", "time": datetime(2024, 1, 1), "resource": "r"})
    assert "<" in getattr(wb, name)(single)._repr_html_()
    for log in ("[<a,b>]", wb.filter(shop, min_duration="99w")):
        try:
            assert "<" in getattr(wb, name)(log)._repr_html_()
        except wb.InputError as error:
            assert "no" in str(error)  # noqa: PT017
