from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from pytest import approx

import workbench as wb
from sample_logs import MONDAY, timed_log

DAY = timedelta(days=1)


def orders():
    """Twenty daily orders, of which the first ten were delivered after ten days."""
    rows = [(str(day), "Order", MONDAY + day * DAY) for day in range(20)]
    rows += [(str(day), "Deliver", MONDAY + (day + 10) * DAY) for day in range(10)]
    return pl.DataFrame(rows, ["case", "activity", "time"], orient="row")


def open_ids(log):
    return log.cases["case"].filter(log.is_open).to_list()


def ids(first, end):
    return [str(number) for number in range(first, end)]


def cut_log(trace_of, scatter, days, cases=1500):
    """Return a log of cases that begin evenly over some days and are cut there, and which of them are open."""
    chance, rows, is_open = np.random.default_rng(0), [], []
    for case in range(cases):
        trace = trace_of(chance)
        times = chance.uniform(0, days) + np.cumsum([0, *chance.lognormal(0, scatter, len(trace) - 1)])
        rows += [
            (str(case), step, MONDAY + time * DAY)
            for step, time in zip(trace, times, strict=True)
            if time < days
        ]
        is_open.append(times[-1] >= days)
    return wb.read_log(pl.DataFrame(rows, ["case", "activity", "time"], orient="row")), np.array(is_open)


@pytest.mark.parametrize("scatter", [0.2, 1.2])
@pytest.mark.parametrize(
    "trace_of",
    [
        lambda chance: "ab",
        lambda chance: ["a", *chance.permutation(list("bcd"))],
        lambda chance: "ab" + "rb" * (chance.geometric(0.7) - 1) + chance.choice(["cd", "x"]),
    ],
    ids=["two steps", "parallel to the end", "a loop and two ends"],
)
def test_the_cases_that_a_cut_left_open_are_recognised(trace_of, scatter):
    log, is_open = cut_log(trace_of, scatter, days=12)
    assert is_open.mean() > 0.05
    assert (log.is_open.to_numpy() != is_open).mean() < 0.005


def test_cases_that_stopped_long_ago_are_finished():
    log, is_open = cut_log(lambda chance: "ab" if chance.random() < 0.2 else "abc", 0.2, days=300)
    ages = wb.Timing.of(log).cases()["age"]
    assert log.is_open.sum() == approx(is_open.sum(), abs=3)
    assert ages.max() < 4 * 86_400


def test_a_jam_is_open_though_no_case_has_ever_waited_so_long():
    lines = [f"{day}: a {day} {day} Ann, b {day + 1 + day % 5} {day + 1 + day % 5} Ann" for day in range(30)]
    lines += [f"{day}: a {day} {day} Ann" for day in range(30, 38)]
    assert open_ids(timed_log("\n".join(lines), DAY)) == ids(30, 38)


def test_an_end_stays_one_though_its_oldest_cases_happened_to_go_on():
    goes_on = {0, 1, 9, 17, 25, 33}
    lines = [
        f"{n}: a {n} {n} Ann" + (f", b {n + 5 + n % 7} {n + 5 + n % 7} Ann" if n in goes_on else "")
        for n in range(45)
    ]
    assert open_ids(timed_log("\n".join(lines), DAY)) == []


def test_work_that_has_begun_and_not_ended_keeps_a_case_open():
    rows = timed_log(
        "\n".join(f"{n}: a {n} {n + 1} Ann, b {n + 1} {n + 5} Bob" for n in range(9))
    ).to_polars()
    cut = rows.with_columns(pl.when(pl.col("timestamp") < MONDAY + timedelta(hours=11)).then("timestamp"))
    assert open_ids(wb.read_log(cut)) == open_ids(wb.read_log(cut, ends="b")) == ids(6, 9)


def test_the_open_cases_are_stated():
    log = wb.read_log(orders())
    assert (open_ids(log), log.now) == (ids(10, 20), MONDAY + 19 * DAY)
    assert "10 case(s) are open as of 2024-01-20 00:00" in log.open_notes[0]
    assert log.open_notes[0] in wb.variants(log).notes
    assert dict(log.variants.finished().items()) == {("Order", "Deliver"): 10}


def test_without_times_only_ends_opens_a_case():
    assert not wb.read_log("[<a,b>^9, <a>^3]").is_open.any()
    assert wb.read_log("[<a,b>^9, <a,b,c>, <a>^3]", ends="b").variants.open.tolist() == [0, 3, 0]
    with pytest.raises(wb.InputError, match=r"no activity 'Delivery'\. Did you mean 'Deliver'"):
        wb.read_log(orders(), ends="Delivery")


def test_a_later_now_ages_the_open_cases_and_an_earlier_one_gives_the_log_as_it_stood():
    later = wb.read_log(orders(), now=date(2024, 2, 1))
    assert (open_ids(later), later.now) == (ids(10, 20), datetime(2024, 2, 1, tzinfo=UTC))
    assert wb.Timing.of(later).cases()["age"].max() == 21 * 86_400
    earlier = wb.read_log(orders(), now="2024-01-12")
    assert (open_ids(earlier), earlier.size) == (ids(2, 12), (12, 14))
    assert "16 event(s) after 2024-01-12 are left out." in earlier.notes
    with pytest.raises(wb.InputError, match="no event until 2020"):
        wb.read_log(orders(), now="2020")


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "xes", "parquet"])
@pytest.mark.parametrize("options", [{"where": "open"}, {"hide": "Deliver"}, {"until": "2024-01-13"}])
def test_filters_and_files_keep_the_open_cases_and_now(options, suffix, tmp_path):
    part = wb.filter(orders(), **options)
    for log in (part, wb.read_log(part.save(tmp_path / f"part.{suffix}"))):
        assert open_ids(log) == [case for case in log.cases["case"] if int(case) >= 10]
        assert (log.now, log.cases.columns) == (MONDAY + 19 * DAY, ["case"])


def test_a_saved_status_lapses_once_later_events_are_added(tmp_path):
    saved = pl.read_parquet(wb.filter(orders(), where="open").save(tmp_path / "open.parquet"))
    delivered = saved.with_columns(activity=pl.lit("Deliver"), timestamp=pl.col("timestamp") + 10 * DAY)
    assert not wb.read_log(pl.concat([saved, delivered])).is_open.any()


@pytest.mark.parametrize(
    ("frame", "cases"),
    [("started", ids(11, 14)), ("ended", ids(1, 4)), ("contained", []), ("intersecting", ids(1, 14))],
)
def test_an_open_case_has_not_ended_in_any_frame(frame, cases):
    assert (
        wb.filter(orders(), since="2024-01-12", until="2024-01-14", frame=frame).cases["case"].to_list()
        == cases
    )


def test_trimming_leaves_the_cut_cases_open():
    trimmed = wb.filter(orders(), until="2024-01-12", frame="trim")
    assert (open_ids(trimmed), trimmed.now.date()) == (ids(2, 12), date(2024, 1, 12))


def test_kaplan_meier_gives_the_figures_of_the_leukaemia_trial():
    """Freireich's 6-MP arm, as in Kleinbaum and Klein's Survival Analysis."""
    relapsed, censored = [6, 6, 6, 7, 10, 13, 16, 22, 23], [6, 9, 10, 11, 17, 19, 20, 25, 32, 32, 34, 35]
    curve = wb.Survival.of(relapsed + censored, [False] * 9 + [True] * 12)
    assert curve.remaining[curve.finished > 0] == approx(
        [0.857, 0.807, 0.753, 0.690, 0.627, 0.538, 0.448], abs=1e-3
    )
    assert (curve.median, curve.restricted_mean) == (23, approx(23.29, abs=0.01))
    assert (curve.mean, curve.within(0.9)) == (None, None)


@pytest.mark.parametrize("size", [1, 2, 7, 10, 1000])
def test_without_open_cases_the_figures_are_the_plain_ones(size):
    lengths = np.random.default_rng(size).integers(0, 50, size)
    curve = wb.Survival.of(lengths, False)
    assert (curve.median, curve.mean) == (np.median(lengths), approx(lengths.mean()))
    assert curve.within(0.9) == np.quantile(lengths, 0.9, method="higher")
