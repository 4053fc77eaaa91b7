"""Real logs, and small files as people save them, against their reference values."""

import json
import os
from datetime import datetime
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

import workbench as wb
from workbench.plugin import stored_results


def references(name):
    folder = os.environ.get("WORKBENCH_DATA")
    return json.loads((Path(folder) / name).read_text("utf-8")) if folder else None


LOGS = references("logs/reference.json") or {"none": None}
EVERYDAY = {case["file"]: case["expect"] for case in references("everyday/expected.json") or []}


@pytest.mark.parametrize("name", LOGS)
def test_a_real_log_gives_its_reference_counts(data, name):
    log = wb.read_log(data / "logs" / name, lifecycle="keep")
    expected, summary = dict(LOGS[name]), wb.summary(log).to_dict()
    assert len(wb.dfg(log).edges) == expected.pop("dfg_edges")
    if places := expected.pop("alpha_places"):
        assert len(wb.alpha(log.ended_by(log.activities)).places) == places
    assert {key: summary[key] for key in expected} == expected


def test_a_log_that_explodes_is_refused_and_its_default_map_is_drawn(data, tmp_path):
    log = wb.read_log(data / "logs/bpic2015_1.xes.gz")
    with pytest.raises(wb.InputError, match=r"limit.*dfg"):
        wb.alpha(log)
    with pytest.raises(wb.InputError, match=r"limit.*'paths'"):
        wb.dfg(log, activities=1, paths=1).save(tmp_path / "map.svg")
    assert "25 of 398 activities" in wb.dfg(log).save(tmp_path / "map.svg").read_text()


@pytest.mark.parametrize(
    ("table", "twin"), [("sepsis_disco.csv", "sepsis.xes.gz"), ("receipt.csv", "receipt.xes.gz")]
)
def test_a_table_has_the_variants_of_its_xes_twin(data, table, twin):
    assert wb.variants(data / "logs" / table) == wb.variants(data / "logs" / twin)


def observed(path):
    if path.suffix == ".pnml":
        net = wb.read_net(path)
        silent = sum(transition.label is None for transition in net.transitions)
        return {
            "places": len(net.places),
            "transitions": len(net.transitions),
            "arcs": len(net.arcs),
            "silent": silent,
        }
    log = wb.read_log(path)
    variants = [[list(trace), cases] for trace, cases in log.variants.items()]
    return vars(wb.summary(log)) | {"variants": variants, "case_ids": log.cases["case"].to_list()}


@pytest.mark.parametrize("name", EVERYDAY or ["none"])
def test_an_everyday_file_is_read_or_refused_as_expected(data, name):
    path, expected = data / "everyday" / name, EVERYDAY[name]
    if "refuse" in expected:
        with pytest.raises(wb.InputError) as refusal:
            observed(path)
        assert expected["refuse"] in str(refusal.value)
        return
    found = observed(path)
    for key, value in expected.items():
        if isinstance(value, list):
            assert sorted(found[key]) == sorted(value)
        else:
            assert found[key] == (datetime.fromisoformat(value) if key in ("first", "last") else value)


@pytest.mark.parametrize(
    ("name", "events", "cases"), [("production.xlsx", 4543, 225), ("purchasing.csv.gz", 9119, 608)]
)
def test_a_real_table_needs_no_options(data, name, events, cases):
    log = wb.read_log(data / "logs" / name)
    assert (log.events.height, log.cases.height) == (events, cases)
    assert log.events["start"].count() == log.events["resource"].count() == events


@pytest.mark.parametrize("name", ["sepsis", "receipt"])
def test_the_times_of_edges_are_pm4pys(data, name):
    import pm4py

    path = data / "logs" / f"{name}.xes.gz"
    theirs = pm4py.discover_performance_dfg(pm4py.read_xes(str(path)))[0]
    ours = wb.dfg(wb.read_log(path, lifecycle="keep"), by="mean").to_dict()["edges"]
    assert len(ours) == len(theirs)
    for edge in ours:
        peer = theirs[edge["source"], edge["target"]]
        assert [edge["median"], edge["mean"], edge["total"]] == pytest.approx(
            [peer["median"], peer["mean"], peer["sum"]]
        )


@pytest.mark.parametrize("suffix", ["xes", "parquet", "csv", "xlsx"])
@pytest.mark.parametrize(
    "name", ["sepsis.xes.gz", "production.xlsx", "receipt.csv", "running-example.csv", "reviewing.xes.gz"]
)
def test_a_real_log_is_saved_and_read_back_whole(data, name, suffix, tmp_path):
    log = wb.read_log(data / "logs" / name)
    again = wb.read_log(log.save(tmp_path / f"log.{suffix}"))
    assert_frame_equal(again.to_polars(), log.to_polars(), check_exact=True, check_column_order=False)


@pytest.mark.parametrize(
    "expected", references("models/alignments.json") or [None], ids=lambda case: case and case["net"]
)
def test_a_real_log_has_its_reference_alignments(data, expected):
    log = wb.read_log(data / "logs" / expected["log"], lifecycle="keep")
    log = log.ended_by(log.activities)  # As the peer takes them.
    result = wb.align(log, data / "models" / expected["net"])
    assert (result.deviations, result.fitting_cases) == (expected["deviations"], expected["fitting_cases"])
    assert wb.replay(log, data / "models" / expected["net"]).fitting_cases == expected["fitting_cases"]


@pytest.mark.parametrize("name", ["a12", "a22", "a42"])
def test_a_generated_log_fits_the_net_that_made_it(data, name):
    assert wb.align(data / f"logs/{name}f0n00.xes.gz", data / f"models/{name}.pnml").deviations == 0


def test_every_public_model_is_read_and_judged(data):
    paths = [path for path in sorted((data / "models").glob("*.[pb]*")) if path.stem != "Subprocess1"]
    assert [path.stem for path in paths if not wb.soundness(path).sound] == [
        "SampleNet",
        "woped_MailboxUnbounded",
    ]
    with pytest.raises(wb.InputError, match="subProcess"):
        wb.read_net(data / "models/Subprocess1.bpmn")


def test_the_deepest_tree_can_be_stored_and_saved(data, tmp_path):
    tree = wb.inductive(data / "logs/bpic2015_1.xes.gz", noise=0)
    assert repr(stored_results.decode(stored_results.encode(tree, b"{}"))) == repr(tree)
    assert all(tree.save(tmp_path / f"tree.{suffix}").stat().st_size for suffix in ("json", "bpmn", "dot"))
    assert wb.soundness(tree).sound


def test_a_fine_is_dated_as_in_rome(data):
    log = wb.read_log(data / "logs/roadtraffic.xes.gz")
    days = ("2007-07-14", "2007-07-15")
    assert [wb.filter(log, since=day, until=day, frame="started").cases.height for day in days] == [95, 171]
