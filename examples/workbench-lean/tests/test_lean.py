from pytest import approx

import workbench as wb


def test_the_plugin_keeps_the_contract(check_plugin):
    check_plugin("lean")


def test_a_case_that_repeats_an_activity_is_not_right_first_time():
    assert wb.first_pass("[<a,b>^3, <a,b,b>]").share == 0.75
    assert wb.first_pass("[<a,b>^3, <a,b,b>]", repeatable="b").share == 1


def test_a_log_comes_back_from_json_lines(tmp_path):
    log = wb.read_log(wb.sample("machine_shop"))
    assert wb.read_log(log.save(tmp_path / "log.jsonl")).to_polars().equals(log.to_polars())


def test_the_solver_is_compared_with_the_others():
    assert "interior" in str(wb.compare_solvers("max 3x + 2y; x + y <= 80; 2x + y <= 100"))
    assert wb.solve("max 3x + 2y; x + y <= 80; 2x + y <= 100", solver="interior").objective == approx(180)


def test_the_sampler_evens_out_the_classes():
    assert (
        wb.resample(wb.sample("machine_shop"), target="Product", sampler="near-miss")
        .counts["after"]
        .n_unique()
        == 1
    )


def test_the_detector_works_on_logs_and_on_signals():
    import polars as pl

    assert wb.anomalous_cases("[<a,b,c>^50, <a,c,b>]", detector="hbos").scores["alarm"].to_list() == [
        False
    ] * 50 + [True]
    signal = pl.DataFrame({"level": [0.0, 1.0] * 100 + [9.0] * 20})
    assert wb.anomalous_signals(signal, detector="hbos").intervals["start"].to_list() == [201]
