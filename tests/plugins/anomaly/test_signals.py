from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import workbench as wb
from sample_anomalies import START, sensors

ROW = pl.int_range(pl.len())


def spans(result):
    seconds = ((pl.col(name) - START.replace(tzinfo=None)).dt.total_seconds() for name in ("start", "end"))
    return (
        result.intervals.with_columns(pl.col("start", "end").dt.replace_time_zone(None))
        .select(*seconds, "channels")
        .rows()
    )


def assert_both_faults(result):
    (start, end, low), (start_too, end_too, shaking) = spans(result)
    assert (low, shaking) == (["flow"], ["shaft"])
    assert 900 <= start <= 910 < 995 <= end <= 1030
    assert 1200 <= start_too <= 1210 < 1295 <= end_too <= 1330


def test_each_fault_is_one_interval_with_its_channel():
    assert_both_faults(wb.anomalous_signals(sensors()))


def test_noise_cycles_and_drift_seldom_raise_an_alarm():
    runs = (wb.anomalous_signals(sensors(seed=seed, planted=False)) for seed in range(30))
    assert np.mean([run.scores["alarm"].mean() for run in runs]) < 0.003


def test_later_rows_never_change_an_earlier_score():
    whole, part = (wb.anomalous_signals(sensors().head(rows)).scores for rows in (1500, 950))
    assert whole.head(950).equals(part)


def test_gaps_missing_values_and_shuffled_rows_change_no_finding():
    holed = sensors().with_columns(
        flow=pl.when(ROW % 7 > 0).then("flow"),
        cycle=pl.when(ROW.is_between(450, 500)).then(np.nan).otherwise("cycle"),
    )
    table = holed.filter(~ROW.is_between(600, 700)).sample(fraction=1, shuffle=True, seed=0)
    result = wb.anomalous_signals(table)
    assert_both_faults(result)
    assert result.scores["time"].equals(table["time"])


@pytest.mark.parametrize(("channel", "change"), [("valve", 0.001), ("cycle", 12), ("flow", 1e12)])
def test_a_change_in_any_sort_of_channel_raises_an_alarm_that_ends(channel, change):
    table = sensors(planted=False).with_columns(pl.col(channel) + change * ROW.is_between(800, 850))
    ((start, end, channels),) = spans(wb.anomalous_signals(table))
    assert (channels[0], 800 <= start <= 810, 850 <= end <= 890) == (channel, True, True)


def test_machines_in_one_table_are_told_apart():
    healthy = sensors(seed=1, planted=False).with_columns(pl.col("flow") * 10, machine=pl.lit("B"))
    result = wb.anomalous_signals(
        pl.concat([sensors().with_columns(machine=pl.lit("A")), healthy]).sort("time")
    )
    serious = result.intervals.filter(pl.col("rows") > 50)
    assert serious.select("series", "channels").rows() == [("A", ["flow"]), ("A", ["shaft"])]


def test_counters_labels_and_text_are_no_channels():
    table = sensors().drop("time").with_columns(t=ROW / 2, sample_no=ROW, anomaly=ROW > 600, site=pl.lit("x"))
    result = wb.anomalous_signals(table)
    assert result.detector.encoder.channels == ["flow", "shaft", "cycle", "warmth", "valve"]
    assert result.intervals["start"].to_list() == pytest.approx([452, 602], abs=3)


def test_a_saved_detector_scores_later_data(tmp_path):
    normal, later = sensors().head(800), sensors().slice(800)
    result = wb.anomalous_signals(later, normal)
    assert_both_faults(result)
    assert wb.anomalous_signals(later, result.save(tmp_path / "pump.detector")).scores.equals(result.scores)


def test_alarms_are_events(tmp_path):
    result = wb.anomalous_signals(sensors())
    events = wb.read_log(result.save(tmp_path / "alarms.xes")).to_polars()
    assert events["activity"].to_list() == ["Alarm: flow", "Alarm: shaft"]
    assert (events["timestamp"] - events["start"]).min() > timedelta(seconds=85)
    assert wb.read_table(result.save(tmp_path / "scores.csv")).height == 1500


def test_the_chart_names_the_blamed_channels_as_text(tmp_path):
    svg = (
        wb.anomalous_signals(sensors().rename({"flow": "<b>flow.1[a]"}))
        .save(tmp_path / "chart.svg")
        .read_text()
    )
    assert "&lt;b&gt;flow.1[a]" in svg


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (sensors(30), {}, "from 15 rows. Give at least 30"),
        (sensors().select("time"), {}, "no channel of numbers"),
        (sensors().drop("flow"), {"normal": sensors()}, "fitted with 'flow'"),
        (
            sensors().with_columns(flow=pl.when(ROW == 4).then(pl.lit("ERR")).otherwise("flow")),
            {},
            "row 5 has 'ERR'",
        ),
        (sensors().with_columns(time=pl.when(ROW != 4).then("time")), {}, "no time in row 5"),
        (sensors(), {"time": "tmie"}, "Did you mean 'time'"),
    ],
)
def test_bad_input_is_refused_with_a_remedy(table, options, message):
    with pytest.raises(wb.InputError, match=message):
        wb.anomalous_signals(table, **options)
