"""The figures that users see and export, against answers worked out by hand or by brute force."""

from datetime import UTC, timedelta
from itertools import groupby

import numpy as np
import polars as pl
import pytest
from pytest import approx

import seen
import workbench as wb
from sample_anomalies import START, parts, sensors

NORMAL = pl.DataFrame({"heat": np.arange(101.0) ** 2 / 100})
"""Its 5th, 50th and 95th percentile are 0.25, 25 and 90.25."""
NEW = pl.DataFrame({"heat": [30.0, 500, 70, 200, 4, 95, 10, 50]})


def brute_force_scores(values):
    """The mean distance to the five nearest normal values, standardised and with a soft knee at 3."""
    normal = NORMAL["heat"].to_numpy()
    deviation = normal.clip(*np.quantile(normal, [0.005, 0.995])).std()
    new, bank = (3 * np.arcsinh((heat - 25) / deviation / 3) for heat in (values.to_numpy(), normal))
    return np.sort(np.abs(new[:, None] - bank))[:, :5].mean(1).tolist()


def test_the_facts_tables_and_csv_of_rows():
    result, scores = wb.anomalous_rows(NEW, NORMAL), brute_force_scores(NEW["heat"])
    threshold = result.detector.threshold
    assert threshold == approx(np.sort(result.detector.usual)[-2], rel=1e-4)  # 1% of 101 may exceed it.
    assert seen.facts(result) == {
        "Rows": "8",
        "Alarms": "2",
        "Share in alarm": "25%",
        "Detector": "knn",
        "Threshold": f"{threshold:.3g}",
    }
    assert seen.facts(result.detector) == {"Detector": "knn", "Kind": "rows", "Threshold": f"{threshold:.3g}"}
    expected = {
        "row": [1, 2, 3, 4, 5, 6, 7, 8],
        "score": approx(scores, rel=1e-4),
        "alarm": [False, True, False, True, False, False, False, False],
        "why": [f"heat is {heat:g}, usually 0.25 to 90.25" for heat in NEW["heat"]],
    }
    assert seen.csv(result).to_dict(as_series=False) == expected
    assert seen.csv(result).columns == list(expected)
    strangest = np.argsort(scores)[::-1]
    assert seen.table(result, "strangest") == {
        "Row": [str(row + 1) for row in strangest],
        "Score": [f"{scores[row]:.3g}" for row in strangest],
        "Alarm": ["yes"] * 2 + ["no"] * 6,
        "Why": [expected["why"][row] for row in strangest],
    }
    assert seen.table(result, "scores")["Score"] == [f"{score:.3g}" for score in scores]
    content = result.to_dict()
    assert (content["alarms"], content["threshold"]) == (2, approx(threshold, rel=1e-4))
    assert [row["score"] for row in content["scores"]] == expected["score"]


def test_the_histogram_counts_the_scores_in_fifty_bins():
    scores = brute_force_scores(NEW["heat"])
    low, width = min(scores), (max(scores) - min(scores)) / 50
    (bars,) = seen.layers(wb.anomalous_rows(NEW, NORMAL), "histogram")
    bins = [0, int((scores[3] - low) / width), 49]
    assert bars["x"] == approx([low + width * bin for bin in bins], rel=1e-4)
    assert bars["x2"] == approx([low + width * (bin + 1) for bin in bins], rel=1e-4)
    assert (bars["y"], bars["color"]) == ([6, 1, 1], ["no alarm", "alarm", "alarm"])
    assert (bars["titles"]["x"], bars["titles"]["y"]) == ("Score", "Rows")


def test_a_rows_reason_counts_a_category_and_gives_a_duration_its_unit():
    normal = pl.DataFrame({"material": ["steel"] * 37 + ["brass"] * 3 + [None]})
    assert wb.anomalous_rows(normal.tail(2), normal).scores["why"].to_list() == [
        "material is 'brass', as in 3 of 41 rows",
        "material is empty, as in 1 of 41 rows",
    ]
    new, normal = (table.select(cycle=pl.duration(minutes=4 * pl.col("heat"))) for table in (NEW, NORMAL))
    assert wb.anomalous_rows(new, normal).scores["why"][1] == "cycle is 33 h, usually 60 s to 6 h"


def test_the_facts_tables_and_csv_of_cases():
    result = wb.anomalous_cases("[<a,b,c,d>^120, <a,b,c>^2, <b,c,d>]")
    assert seen.facts(result) == {
        "Cases": "123",
        "Alarms": "3",
        "Share in alarm": "2.4%",
        "Detector": "padim",
        "Threshold": "1e-06",  # The usual cases are all alike, and score 0.
    }
    table, rows = seen.table(result, "strangest"), seen.csv(result)
    assert rows.columns == ["case", "score", "alarm", "event", "activity", "why"]
    assert (rows.height, len(table["Case"])) == (123, 25)
    assert rows["score"].to_list() == approx(result.scores["score"].to_list())
    assert {heading: cells[:3] for heading, cells in table.items()} == {
        "Case": ["123", "121", "122"],
        "Score": [f"{rows['score'][case]:.3g}" for case in (122, 120, 121)],
        "Alarm": ["yes"] * 3,
        "Event": ["1", "3", "3"],
        "Activity": ["b", "c", "c"],
        "Why": ["Starts with b: 1 of 123 cases", *["Ends with c: 2 of 123 cases"] * 2],
    }
    (bars,) = seen.layers(result, "histogram")
    assert (bars["y"], bars["titles"]["y"]) == ([120, 2, 1], "Cases")


def test_the_scores_of_a_log_without_working_hours_are_stable():
    strangest = wb.anomalous_cases(wb.sample("machine_shop"))
    assert seen.table(strangest, "strangest")["Score"][:5] == ["19", "15.8", "13.4", "11.7", "9.68"]
    assert seen.facts(strangest)["Threshold"] == "2.84"


@pytest.mark.parametrize(
    ("log", "why"),
    [
        ("[<s,a,x,b>^300, <s,c,x,d>^200, <s,a,x,d>^2]", "d after a → x: 2 of 302 times"),
        (
            "[<a,x,y,z,b>^300, <c,x,y,z,d>^200, <a,x,y,z,d>^2]",
            "d after x → y → z, with the same activities done: 2 of 302 times",
        ),
    ],
)
def test_a_reason_counts_how_often_an_order_occurs_in_its_context(log, why):
    assert wb.anomalous_cases(log).ranking["why"][0] == why


def test_a_reason_counts_how_often_a_value_follows_another():
    staff = [["Ann"] * 3] * 300 + [["Ben"] * 3] * 200 + [["Ann", "Ben", "Ann"]]
    log = pl.DataFrame({"case": range(501), "activity": [list("abc")] * 501, "resource": staff})
    why = wb.anomalous_cases(log.explode("activity", "resource")).ranking["why"][0]
    assert why == "b with resource 'Ben', after 'Ann': 1 of 301 times"


@pytest.mark.parametrize(
    ("amounts", "usual"),
    [([100 + n**2 / 100 for n in range(100)], "125"), ([1.1**n for n in range(100)], "up to 5,313")],
)
def test_a_reason_gives_the_median_amount_or_else_the_ninetieth_percentile(amounts, usual):
    events = pl.DataFrame({"case": range(101), "activity": "Order", "amount": [*amounts, 5e12]})
    log = pl.concat(
        [events, events.with_columns(activity=pl.lit("Pay"), amount=None)], how="vertical_relaxed"
    )
    why = wb.anomalous_cases(log).ranking["why"][0]
    assert why == f"Order with amount of 5,000,000,000,000, usually {usual}"


@pytest.fixture(scope="module")
def signal():
    return wb.anomalous_signals(sensors())


def test_a_signals_threshold_is_twice_as_far_from_the_median_as_the_top_percent(signal):
    usual = np.sort(signal.scores["score"].head(400))
    assert signal.detector.threshold == approx(2 * usual[-5] - np.median(usual), rel=1e-4)
    assert signal.notes == ("The time is 'time'.", "The first 400 rows were taken to be normal.")


def test_the_facts_tables_and_csv_of_a_signal(signal):
    rows = seen.csv(signal)
    assert rows.columns == ["row", "time", "score", "alarm"]
    assert rows["row"].to_list() == list(range(1, 1501))
    assert rows["score"].to_list() == approx(signal.scores["score"].to_list())
    assert rows["alarm"].arg_true().to_list() == [*range(902, 1009), *range(1200, 1309)]
    assert seen.facts(signal) == {
        "Rows": "1,500",
        "Alarms": "2",
        "Rows in alarm": "216",
        "Share in alarm": "14.4%",
        "Detector": "padim",
        "Threshold": f"{signal.detector.threshold:.3g}",
    }
    peaks = [rows["score"][902:1009].max(), rows["score"][1200:1309].max()]
    assert peaks == approx([9.47, 19.2], rel=0.01)
    assert seen.table(signal, "alarms") == {
        "Start": ["2025-01-01 00:15:02", "2025-01-01 00:20:00"],
        "End": ["2025-01-01 00:16:48", "2025-01-01 00:21:48"],
        "Rows": ["107", "109"],
        "Peak": [f"{peak:.3g}" for peak in peaks],
        "Channels": ["flow", "shaft"],
    }
    assert seen.block(signal, "alarms").rows["peak"].to_list() == approx(peaks)
    events = wb.read_log(signal).to_polars()
    start = START.replace(tzinfo=UTC)
    assert events.select("start", "timestamp").row(0) == (
        start + timedelta(0, 902),
        start + timedelta(0, 1008),
    )
    assert events["peak"].to_list() == approx(peaks)


def test_without_times_a_signals_alarms_count_rows_from_one():
    table = seen.table(wb.anomalous_signals(sensors().drop("time")), "alarms")
    assert (table["Start"], table["End"]) == (["903", "1,201"], ["1,009", "1,309"])


def test_a_quiet_signal_has_the_same_tables(signal):
    quiet = wb.anomalous_signals(sensors(planted=False))
    assert seen.table(quiet, "alarms") == {heading: [] for heading in seen.table(signal, "alarms")}
    assert seen.csv(quiet).columns == seen.csv(signal).columns
    assert seen.facts(quiet)["Share in alarm"] == "0%"


def test_a_signals_chart_draws_each_pixels_range_the_threshold_and_the_alarms(signal):
    table = sensors().with_columns(Score=signal.scores["score"])
    pixels = [list(rows) for _, rows in groupby(range(1500), lambda row: row * 640 // 1500)]
    times = table["time"].dt.epoch("ms")
    titles = [panel["title"] for panel in seen.block(signal, "curves").spec["vconcat"]]
    assert titles == ["Score", "shaft", "flow", "cycle", "warmth"]

    layers = seen.layers(signal, "curves")
    assert layers.pop(2)["y"] == [signal.detector.threshold]
    for name, shade, band in zip(titles, layers[::2], layers[1::2], strict=True):
        values = table[name].to_numpy()
        assert band["x"] == [times[rows[0]] for rows in pixels]
        assert band["y"] == approx([values[rows].min() for rows in pixels])
        assert band["y2"] == approx([values[rows].max() for rows in pixels])
        assert shade["x"] == [times[900], times[1200]]
        assert shade["x2"] == [times[1011], times[1311]]


def test_the_figures_of_a_comparison(monkeypatch):
    """By score the rows go 500, 200, 95, 70, 50 and on. Two raise an alarm, and 500, 95 and 70 are anomalies."""
    ticks = iter([100.0, 102.5])
    monkeypatch.setattr("workbench_anomaly.analysers.compare.perf_counter", lambda: next(ticks))
    labelled = NEW.with_columns(anomaly=pl.col("heat").is_in([500.0, 95.0, 70.0]))
    result = wb.compare_detectors(labelled, normal=NORMAL, only="knn")
    assert seen.facts(result) == {
        "Kind": "rows",
        "Scored": "8",
        "Anomalies": "3",
        "Average precision of chance": "0.375",
        "F1 of always alarming": "0.545",
    }
    assert seen.table(result, "detectors") == {
        "Detector": ["knn"],
        "AUROC": ["0.867"],
        "Average precision": ["0.806"],
        "F1": ["0.4"],
        "False alarms, %": ["20"],
        "Time, seconds": ["2.5"],
    }
    assert seen.csv(result).row(0, named=True) == {
        "detector": "knn",
        "auroc": approx(13 / 15),
        "average_precision": approx((1 + 2 / 3 + 3 / 4) / 3),
        "f1": approx(2 / 5),
        "false_alarms": approx(1 / 5),
        "seconds": 2.5,
    }


def test_a_comparison_has_the_best_average_precision_first():
    table = parts(200).with_columns(anomaly=pl.int_range(200).is_in([10, 20, 30]))
    detectors = wb.compare_detectors(table, only=("kmeans", "pca", "knn")).detectors
    assert detectors["average_precision"].is_sorted(descending=True)
    assert detectors["detector"][-1] == "kmeans"


def test_of_several_series_the_chart_draws_and_names_the_strangest():
    calm, odd = sensors(seed=1, planted=False), sensors()
    table = pl.concat([calm.with_columns(machine=pl.lit("Saw")), odd.with_columns(machine=pl.lit("Mill"))])
    result = wb.anomalous_signals(table, series="machine")
    score, shaft, *_ = seen.block(result, "curves").spec["vconcat"]
    assert (score["title"], shaft["title"]) == ("Score of Mill", "shaft")
    assert max(seen.layers(result, "curves")[4]["y2"]) == approx(odd["shaft"].max())
    assert seen.facts(result)["Rows"] == "3,000"


def test_a_reason_counts_how_often_a_value_is_missing():
    staff = [["Ann", "Ben"]] * 300 + [["Ann", None]] * 2
    log = pl.DataFrame({"case": range(302), "activity": [list("ab")] * 302, "resource": staff})
    why = wb.anomalous_cases(log.explode("activity", "resource")).ranking["why"][0]
    assert why == "b with no resource: 2 of 302 times"
