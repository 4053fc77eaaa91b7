import polars as pl
from pytest import approx

import workbench as wb


def test_the_plugin_keeps_the_contract(check_plugin):
    check_plugin("lean")


def test_a_case_that_repeats_an_activity_is_not_right_first_time():
    assert wb.first_pass("[<a,b>^3, <a,b,b>]").share == 0.75
    assert wb.first_pass("[<a,b>^3, <a,b,b>]", repeatable="b").share == 1


def test_a_screen_shows_percent_and_a_file_the_exact_share(tmp_path):
    result = wb.first_pass("[<a,b>^2, <a,b,b>]")
    facts, chart, _ = result.blocks_json()
    assert facts["items"][0]["text"] == "66.7%"
    assert [tuple(bar.values()) for bar in chart["spec"]["data"]["values"]] == [(2 / 3, "b"), (1, "a")]
    assert pl.read_csv(result.save(tmp_path / "a.csv")).to_dict(as_series=False) == {
        "activity": ["b", "a"],
        "share": [2 / 3, 1],
    }


def test_a_log_comes_back_from_json_lines(tmp_path):
    log = wb.read_log(wb.sample("machine_shop"))
    assert wb.read_log(log.save(tmp_path / "log.jsonl")).to_polars().equals(log.to_polars())


def test_the_solver_is_compared_with_the_others():
    assert "interior" in str(wb.compare_solvers("max 3x + 2y; x + y <= 80; 2x + y <= 100"))
    assert wb.solve("max 3x + 2y; x + y <= 80; 2x + y <= 100", solver="interior").objective == approx(180)


def test_the_sampler_evens_out_the_classes():
    resampled = wb.resample(wb.sample("machine_shop"), target="Product", sampler="near-miss")
    assert resampled.counts["after"].n_unique() == 1


def test_the_detector_works_on_logs_and_on_signals():
    alarms = wb.anomalous_cases("[<a,b,c>^50, <a,c,b>]", detector="hbos").scores["alarm"]
    assert alarms.to_list() == [False] * 50 + [True]
    signal = pl.DataFrame({"level": [0.0, 1.0] * 100 + [9.0] * 20})
    assert wb.anomalous_signals(signal, detector="hbos").intervals["start"].to_list() == [201]
