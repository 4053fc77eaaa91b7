"""A column's type and its gaps change no score."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from pytest import approx

import seen
import workbench as wb

SHOP = wb.read_log(wb.sample("machine_shop")).to_polars()
READINGS = pl.DataFrame({"flow": np.random.default_rng(0).normal(size=120)})


@pytest.mark.parametrize("analyser", ["anomalous_rows", "anomalous_signals"])
@pytest.mark.parametrize("cells", [[None, *[3] * 119], [*range(119), None], [5, None] * 59 + [9, 9]])
def test_whole_numbers_with_gaps_score_as_floats_do(analyser, cells):
    whole, floats = (
        getattr(wb, analyser)(READINGS.with_columns(pieces=pl.Series(cells, dtype=dtype)))
        for dtype in (pl.Int64, pl.Float64)
    )
    assert whole.scores.equals(floats.scores)
    assert whole.notes == floats.notes


def test_an_attribute_is_the_same_as_whole_numbers_and_as_floats():
    row = pl.int_range(pl.len())
    level = pl.when(row == 30).then(7).when(pl.col("activity") != "Ship").then(1)
    whole, floats = (SHOP.with_columns(level=level.cast(dtype)) for dtype in (pl.Int64, pl.Float64))
    result = wb.anomalous_cases(whole)
    assert result.scores.equals(wb.anomalous_cases(floats).scores)
    assert result.scores["why"].str.contains("level '7'").any()
    assert wb.anomalous_cases(floats, result).scores.equals(wb.anomalous_cases(whole, result).scores)


def test_truth_values_are_known_again_as_zero_and_one():
    table = READINGS.with_columns(open=pl.col("flow") > 0)
    fitted = wb.anomalous_rows(table)
    assert wb.anomalous_rows(table.cast({"open": pl.Int8}), fitted).scores.equals(
        wb.anomalous_rows(table, fitted).scores
    )


@pytest.mark.parametrize("analyser", ["anomalous_rows", "anomalous_signals"])
def test_durations_score_alike_in_any_unit(analyser):
    detect = getattr(wb, analyser)
    table = READINGS.select(
        cycle_time=pl.duration(seconds=(600 + 60 * pl.col("flow")).round(), time_unit="ms")
    )
    fitted = detect(table)
    first, second = (detect(table.cast(pl.Duration(unit)), fitted).scores["score"] for unit in ("ms", "ns"))
    assert first.to_list() == approx(second.to_list())


def test_an_empty_column_of_dates_is_not_the_time():
    table = READINGS.with_columns(serviced=pl.lit(None, pl.Date))
    assert wb.anomalous_signals(table).scores.equals(wb.anomalous_signals(READINGS).scores)


def test_the_chart_of_a_signal_shows_the_times_of_its_zone():
    times = pl.Series([datetime(2024, 7, 24) + timedelta(minutes=row) for row in range(120)])
    zoned, plain = (
        seen.layers(wb.anomalous_signals(READINGS.with_columns(time=column)), "curves")
        for column in (times.dt.replace_time_zone("Asia/Tokyo"), times)
    )
    assert zoned == plain


def test_the_nearest_vector_is_found_however_far_the_query():
    bank = np.array([[0.0], [1.0], [2.0]], np.float32)
    _, rows = wb.nearest(bank, np.array([[-1e18]]), k=3)
    assert sorted(rows[0]) == [0, 1, 2]
    assert wb.nearest(np.array([[0.0], [1e20]]), np.array([[-1e18]]), k=2)[1].tolist() == [[0, 1]]
