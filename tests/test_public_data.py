"""Real logs, and small files as people save them, against their reference values."""

import json
import os
import time
from datetime import datetime
from pathlib import Path

import pytest

import workbench as wb


def references(name):
    folder = os.environ.get("WORKBENCH_DATA")
    return json.loads((Path(folder) / name).read_text("utf-8")) if folder else None


LOGS = references("logs/reference.json") or {"none": None}
EVERYDAY = {each["file"]: each["expect"] for each in references("everyday/expected.json") or []} or {
    "none": None
}


@pytest.mark.parametrize("name", LOGS)
def test_a_real_log_gives_its_reference_counts(data, name):
    log = wb.read_log(data / "logs" / name, lifecycle="keep")
    expected, summary = dict(LOGS[name]), wb.summary(log).to_dict()
    assert len(wb.dfg(log).edges) == expected.pop("dfg_edges")
    if places := expected.pop("alpha_places"):
        assert len(wb.alpha(log).places) == places
    assert {key: summary[key] for key in expected} == expected


def test_a_log_that_explodes_is_refused_in_time_and_its_default_map_is_drawn(data, tmp_path):
    log = wb.read_log(data / "logs/bpic2015_1.xes.gz")
    began = time.perf_counter()
    with pytest.raises(wb.InputError, match=r"limit.*dfg"):
        wb.alpha(log)
    with pytest.raises(wb.InputError, match=r"limit.*'paths'"):
        wb.dfg(log, activities=1, paths=1).save(tmp_path / "map.svg")
    assert "25 of 398 activities" in wb.dfg(log).save(tmp_path / "map.svg").read_text()
    assert time.perf_counter() - began < 10


@pytest.mark.parametrize(
    ("table", "twin"), [("sepsis_disco.csv", "sepsis.xes.gz"), ("receipt.csv", "receipt.xes.gz")]
)
def test_a_table_has_the_variants_of_its_xes_twin(data, table, twin):
    assert wb.variants(data / "logs" / table) == wb.variants(data / "logs" / twin)


def observed(path):
    if path.suffix == ".pnml":
        net = wb.read_net(path)
        silent = sum(each.label is None for each in net.transitions)
        return {
            "places": len(net.places),
            "transitions": len(net.transitions),
            "arcs": len(net.arcs),
            "silent": silent,
        }
    log = wb.read_log(path)
    variants = [[list(trace), cases] for trace, cases in log.variants.items()]
    return vars(wb.summary(log)) | {"variants": variants, "case_ids": log.cases["case"].to_list()}


@pytest.mark.parametrize("name", [name for name in EVERYDAY if not name.endswith(".xlsx")])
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
