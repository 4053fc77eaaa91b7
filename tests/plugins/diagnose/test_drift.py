"""`drift` on generated logs whose changes are known, and on logs that only seem to change."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import seen
import workbench as wb
from sample_logs import AWKWARD_NAMES

HOUR, DAY = 3600.0, 86_400.0
MONDAY = datetime(2024, 1, 1, tzinfo=UTC)


def orders(count, *, gap=HOUR, pace=5 * HOUR, wait=None, rejected=0.3, seed=0, names=None):
    """Return the events of Order, Check, Decide, Ship or Reject, and Close. `wait` makes the wait for Decide."""
    chance = np.random.default_rng(seed)
    starts = np.arange(count) * gap
    waits = chance.lognormal(0, 0.5, (4, count)) * pace
    if wait:
        waits[1] = wait(starts, waits[1], chance)
    is_rejected = chance.random(count) < rejected
    waits[2] *= np.where(is_rejected, 3, 1)
    order, check, decide, ship, reject, close = names or [
        "Order",
        "Check",
        "Decide",
        "Ship",
        "Reject",
        "Close",
    ]
    steps = [
        [order] * count,
        [check] * count,
        [decide] * count,
        np.where(is_rejected, reject, ship),
        [close] * count,
    ]
    seconds = starts + np.vstack([np.zeros(count), waits.cumsum(axis=0)])
    events = pl.DataFrame(
        {
            "case": np.tile(np.arange(count), 5),
            "activity": np.ravel(steps),
            "seconds": seconds.ravel().round(),
        }
    )
    time = pl.lit(MONDAY) + pl.duration(seconds=pl.col("seconds").cast(pl.Int64))
    return events.sort("case", maintain_order=True).select("case", "activity", timestamp=time)


def levels(count, cuts, values):
    return np.array(values)[np.searchsorted(cuts, np.arange(count), "right")]


def slower(cuts, factors):
    return lambda starts, waits, chance: waits * levels(len(waits), cuts, factors)


def queue(load):
    def wait(starts, waits, chance):
        waiting, times = 0.0, []
        for work in chance.exponential(HOUR, len(starts)) * load:
            waiting = max(waiting - HOUR, 0) + work
            times.append(waiting)
        return np.array(times)

    return wait


def weekend(starts, waits, chance):
    return waits + 2 * DAY * (starts // DAY % 7 >= 4)


def positions(log, **options):
    return wb.drift(log, **options).changes["position"].to_list()


def test_a_doubled_wait_is_dated_and_told():
    result = wb.drift(orders(2000, wait=lambda *_: levels(2000, [1200], [4 * HOUR, 8 * HOUR])))
    what = "From 20 February 2024, the average wait from 'Check' to 'Decide' rose from 4 h to 8 h."
    assert result.to_dict()["findings"] == [what]
    (change,) = result.to_dict()["changes"]
    assert (change["position"], change["what"], change["gradual"]) == (1200, what, False)
    assert datetime.fromisoformat(change["time"]) == MONDAY + timedelta(hours=1200)
    assert (change["before_condition"], change["after_condition"]) == (
        "started < 2024-02-20",
        "started >= 2024-02-20",
    )
    assert seen.facts(result) == {"Changes": "1", "Cases": "2,000"}
    assert seen.table(result, "changes")["Cases after"] == ["800"]
    details = seen.table(result, "details")
    assert details["Figure"][0] == "Average wait from 'Check' to 'Decide'"
    assert (details["Time before, hours"][0], details["Time after, hours"][0]) == ("4", "8")
    assert seen.csv(result)["what"].to_list() == [what]
    *_, line, rule, _ = seen.layers(result, "courses")
    assert (line["y"][0], line["y"][-1], line["titles"]["y"]) == (4, 8, "Time, hours")
    assert rule["x"] == [(MONDAY + timedelta(hours=1200)).timestamp() * 1000]


@pytest.mark.parametrize("count", [200, 5003])
def test_a_replaced_activity_is_found_to_the_case_without_times(count):
    cut = count * 4 // 7
    result = wb.drift(orders(count, rejected=levels(count, [cut], [0, 1])).drop("timestamp"))
    assert result.findings == (
        f"After the first {cut:,} cases, the share of cases with 'Reject' rose from 0% to 100%.",
    )
    assert result.changes.select("position", "time").rows() == [(cut, None)]
    assert seen.table(result, "details")["Share after, %"][:2] == ["100", "0"]


def test_changes_that_recur_are_each_found():
    cuts = list(range(500, 4000, 500))
    assert positions(orders(4000, rejected=levels(4000, cuts, [0.3, 0.7] * 4))) == pytest.approx(cuts, abs=40)


def test_changes_of_different_figures_are_kept_apart_and_ranked():
    result = wb.drift(orders(3000, rejected=levels(3000, [1000], [0.3, 0.5]), wait=slower([2000], [1, 4])))
    assert result.changes["position"].to_list() == pytest.approx([1000, 2000], abs=80)
    assert result.findings[0] == "The process changed 2 times in 3,000 cases. Change 2 matters most."
    assert "'Reject' rose" in result.findings[1]
    assert "'Check' to 'Decide' rose" in result.findings[2]


def test_steps_in_one_direction_stay_steps():
    cuts = [1000, 2000, 3000]
    assert positions(orders(4000, wait=slower(cuts, [1, 1.6, 2.5, 4]))) == pytest.approx(cuts, abs=60)


@pytest.mark.parametrize("count", [1000, 20_000])
def test_a_trend_is_one_gradual_change(count):
    result = wb.drift(orders(count, wait=lambda starts, waits, chance: waits * np.linspace(1, 4, count)))
    assert result.changes["gradual"].to_list() == [True]
    assert result.findings[0].startswith("Gradually, between ")


def test_a_change_too_small_to_matter_is_left_out_however_certain():
    assert positions(orders(60_000, rejected=levels(60_000, [30_000], [0.30, 0.34]))) == []


def test_a_change_shows_through_a_weekly_rhythm():
    def wait(starts, waits, chance):
        return weekend(starts, waits * levels(5000, [2300], [1, 2]), chance)

    assert positions(orders(5000, gap=1000, wait=wait)) == pytest.approx([2300], abs=100)


END, MIDDLE = MONDAY + timedelta(hours=3000), MONDAY + timedelta(hours=1000)
LAST = pl.max("timestamp").over("case")


@pytest.mark.parametrize(
    "kept",
    [pl.col("timestamp") <= END, LAST <= END, pl.col("timestamp") >= MIDDLE, LAST.is_between(MIDDLE, END)],
    ids=["cut while open", "finished only", "cut at the beginning", "by closing date"],
)
def test_the_way_of_exporting_is_no_change(kept):
    for seed in range(3):
        assert positions(orders(3000, pace=80 * HOUR, seed=seed).filter(kept)) == []


def test_unfinished_traces_at_the_end_of_a_file_without_times_are_no_change():
    assert positions(orders(3000, pace=80 * HOUR).filter(pl.col("timestamp") <= END).drop("timestamp")) == []


def test_an_early_choice_in_cases_that_stay_open_for_long_is_no_change():
    is_closing = pl.col("activity") == "Close"
    events = orders(3000, pace=15 * HOUR).with_columns(
        pl.col("timestamp") + pl.duration(days=40 * is_closing)
    )
    assert positions(wb.read_log(events.filter(pl.col("timestamp") <= END), ends="Close")) == []


@pytest.mark.parametrize("measure", ["has Reject", "count(Reject)"])
def test_an_outcome_that_is_decided_first_is_no_change(measure):
    is_paid_late = (pl.col("activity") == "Close") & (pl.col("activity") == "Ship").any().over("case")
    events = orders(3000).with_columns(pl.col("timestamp") + pl.duration(days=20 * is_paid_late))
    log = wb.read_log(events.filter(pl.col("timestamp") <= END), ends="Close")
    assert positions(log, measure=measure) == []


def test_cases_that_are_stuck_for_good_are_no_change():
    is_stuck = (pl.col("case") % 20 == 0) & (pl.col("activity") == "Close")
    events = orders(3000, pace=40 * HOUR).filter(~is_stuck, pl.col("timestamp") <= END)
    assert positions(wb.read_log(events, ends="Close")) == []


def test_a_change_near_the_end_is_found_among_open_cases():
    events = orders(3000, wait=slower([2600], [1, 3])).filter(pl.col("timestamp") <= END)
    assert positions(events) == pytest.approx([2600], abs=20)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"wait": queue(0.9), "pace": 600},
        {"wait": queue(0.98), "pace": 600},
        {"wait": weekend, "gap": 600},
        {
            "wait": lambda starts, waits, chance: waits + DAY * (starts % DAY > 15 * HOUR),
            "gap": 100,
            "pace": 300,
        },
        {"wait": lambda starts, waits, chance: waits * chance.lognormal(0, 0.7, 50).repeat(60)},
        {"wait": lambda starts, waits, chance: chance.pareto(1, 3000) * HOUR * (chance.random(3000) < 0.3)},
    ],
    ids=["steady", "queue", "full queue", "weekends", "nights", "batches", "heavy tail"],
)
def test_ups_and_downs_are_no_change(options):
    for seed in range(4):
        assert wb.drift(orders(3000, seed=seed, **options)).findings == (
            "The process shows no lasting change beyond its usual ups and downs in 3,000 cases.",
        )


def test_working_hours_can_be_all_that_counts():
    events = orders(2000, wait=lambda *_: levels(2000, [1000], [7 * DAY, 14 * DAY]))
    result = wb.drift(events, hours="Mon-Fri 9-17", holidays=(date(2023, 1, 2),))
    assert result.findings[0].endswith("wait from 'Check' to 'Decide' rose from 40 h to 80 h.")


@pytest.mark.parametrize("seed", range(8))
def test_conditions_select_exactly_the_cases_on_each_side(seed):
    """Starts are tied, cases are open, names are awkward, and attributes take the names of the language's words."""
    names = np.random.default_rng(seed).permutation(AWKWARD_NAMES)[:6].tolist()
    events = orders(1500, rejected=levels(1500, [490, 1010], [0.1, 0.9, 0.1]), seed=seed, names=names)
    events = events.filter(pl.col("timestamp") <= MONDAY + timedelta(hours=1500)).with_columns(
        pl.col("timestamp").dt.truncate(["1d", "5h", "1s", "1w"][seed % 4])
        + timedelta(microseconds=seed % 2),
        **{"case:started": pl.lit("x"), "case:position": pl.lit(3)},
    )
    log = wb.read_log(events.drop("timestamp")) if seed > 5 else wb.read_log(events, timezone="Asia/Seoul")
    changes = wb.drift(log).to_dict()["changes"]
    assert len(changes) == 2 or seed % 4 == 3
    for change in changes:
        for side in ("before", "after"):
            assert wb.filter(log, where=change[f"{side}_condition"]).cases.height == change[f"cases_{side}"]
    assert [change["position"] for change in changes] == np.cumsum(
        [c["cases_before"] for c in changes]
    ).tolist()


@pytest.mark.parametrize(
    ("measure", "words"),
    [
        ("time from Check to Decide", "the median of 'time from Check to Decide' rose from"),
        ("Decide within 10h of Check", "the share of cases that meet 'Decide within 10h of Check' fell from"),
        ("wait of Decide", "the median of 'wait of Decide' rose from"),
        ("price", "the average of 'price' rose from 10 to 12."),
        ("region", "the share of cases whose 'region' is 'South' rose from 0% to 100%."),
        (pl.col("case:price").first(), "the average of the measure rose from 10 to 12."),
    ],
)
def test_a_measure_is_watched_instead(measure, words):
    is_later = pl.col("case") >= 1200
    events = orders(2000, wait=slower([1200], [1, 3]), rejected=levels(2000, [500], [0, 1])).with_columns(
        **{
            "case:price": 10 + 2 * is_later,
            "case:region": pl.when(is_later).then(pl.lit("South")).otherwise(pl.lit("North")),
        }
    )
    result = wb.drift(events, measure=measure)
    assert result.changes["position"].to_list() == pytest.approx([1200], abs=15)
    assert words in result.findings[0]


def test_a_moment_is_no_measure_to_watch():
    with pytest.raises(wb.InputError, match="A point in time cannot be watched"):
        wb.drift(orders(100), measure="ended")


def test_few_cases_give_empty_tables_and_say_why():
    for log in (wb.read_log(orders(1)), wb.filter(orders(50), where="none")):
        result = wb.drift(log)
        assert result.findings[0].startswith("There are too few cases to tell a change from chance")
        assert {"position", "time", "what"} <= set(seen.csv(result).columns)


def test_cases_without_a_time_are_left_out_and_counted():
    events = orders(1000, rejected=levels(1000, [600], [0, 1]))
    log = wb.read_log(events)
    result = wb.drift(log.subset(pl.repeat(True, 1000, eager=True), log.events["case"] >= 10))
    assert result.changes["position"].to_list() == [590]
    assert "10 case(s) have no time, and are left out." in result.notes


def test_cases_that_all_start_together_go_by_the_file():
    assert positions(orders(1000, gap=0, rejected=levels(1000, [600], [0, 1]))) == [600]


@pytest.mark.slow
def test_the_public_logs_changes_are_found(data):
    truths = {"bose": [1200, 2400, 3600, 4800], "ceravolo": [500], "ostovar": [1000, 2000]}
    paths = sorted((data / "drift").glob("*.parquet"))
    wrong = [
        path.stem
        for path in paths
        if positions(path) != pytest.approx(truths[path.stem.split("_")[0]], abs=200)
    ]
    # In these, the traces after the change are those before it, in the same shares.
    assert wrong == ["ceravolo_cd_noise0", "ceravolo_cd_noise10", "ceravolo_cd_noise20"]


@pytest.mark.slow
def test_the_rise_and_the_fall_of_the_fines_delays_are_dated(data):
    changes = wb.drift(data / "logs/roadtraffic.xes.gz").changes
    delays = changes.filter(pl.col("what").str.contains("wait from 'Create Fine' to 'Send Fine'"))
    rise, *_, fall = delays.iter_rows(named=True)
    assert "'Send Fine' rose" in rise["what"]
    assert rise["time"].year in (2003, 2004)
    assert "'Send Fine' fell" in fall["what"]
    assert fall["time"].year in (2009, 2010)
    assert changes.height <= 8
    assert max(rise["rank"], fall["rank"]) <= 3
