"""The files in saved-1 stand for the models and detectors that users have saved, so they are never written again."""

import json
from pathlib import Path

import pytest

import workbench as wb

SAVED = Path(__file__).with_name("saved-1")


@pytest.mark.parametrize(("name", "then"), json.loads((SAVED / "expected.json").read_text()).items())
def test_a_saved_file_gives_what_it_gave_when_it_was_saved(name, then):
    if ".model" in name:
        now = wb.predict(SAVED / name, SAVED / "castings.csv").table[:, -1]
    elif name.startswith("cases"):
        now = wb.anomalous_cases(SAVED / "orders.csv", SAVED / name).scores["score"]
    else:
        now = wb.anomalous_rows(SAVED / "parts.csv", SAVED / name).scores["score"]
    assert now.to_list() == pytest.approx(then, rel=1e-4, abs=1e-5)
