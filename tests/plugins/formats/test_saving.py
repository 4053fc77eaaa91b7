import csv
from datetime import UTC, datetime

import openpyxl
import pm4py
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import workbench as wb
from sample_logs import AWKWARD_NAMES, traces_of

FORMATS = ["xes", "xes.gz", "parquet", "csv", "xlsx"]
NAMES = [*AWKWARD_NAMES, "=1+1", "'=2", "-", "@x", " padded ", "two\nlines", "007", "NA", "TRUE", "_x0041_"]
SIZE = len(NAMES)


def assert_same(one, other):
    assert_frame_equal(one.cases, other.cases, check_exact=True)
    assert_frame_equal(one.events, other.events, check_exact=True)


def repeated(*values):
    return (list(values) * SIZE)[:SIZE]


@pytest.fixture(scope="module")
def awkward():
    times = [datetime(2024, 1, 1 + day, 0, 0, 0, 123_456, UTC) for day in range(SIZE)]
    frame = {
        "id": sorted(repeated("0042", "=A1", "7310.10", "Total")),
        "what": NAMES,
        "from": repeated(datetime(2024, 1, 1, tzinfo=UTC)),
        "to": times,
        "sparse": repeated(None, None, "x"),
        "text of digits": repeated("12", "1.50"),
        "whole floats": repeated(1.0, 2.0, None),
        "exact": repeated(0.1 + 0.2, 1e-300, -1e20, float("inf")),
        "digits": repeated(0.1 + 0.2, 1 / 3),
        "long": repeated(2**62 + 1, -5),
        "flag": repeated(True, False, None),
        "due": repeated(datetime(2030, 1, 2, 3, 4, 5, tzinfo=UTC), None),
        "nothing": pl.Series(repeated(None), dtype=pl.String),
        "Activity": repeated("rival"),
        "Machine": repeated("not the resource"),
        "=SUM(A1)": repeated("+1", "x"),
        "case:size": repeated(5),
    }
    roles = {"case": "id", "activity": "what", "start": "from", "timestamp": "to", "resource": ""}
    return wb.read_log(pl.DataFrame(frame), **roles)


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_saved_log_is_read_back_as_it_was(awkward, suffix, tmp_path):
    for log in (awkward, wb.read_log(wb.sample("machine_shop")), wb.read_log("[<a,b>^2, <c>]")):
        assert_same(wb.read_log(log.save(tmp_path / f"log.{suffix}")), log)


@pytest.mark.parametrize("suffix", FORMATS)
def test_rows_that_were_kept_apart_are_not_paired_on_the_way_back(suffix, tmp_path):
    rows = pl.DataFrame({"case": "1", "activity": "a", "lifecycle:transition": ["start", "complete"]})
    log = wb.read_log(rows, lifecycle="keep")
    assert_same(wb.read_log(log.save(tmp_path / f"log.{suffix}")), log)


def xes(*traces):
    def event(day):
        time = f'<date key="time:timestamp" value="2024-01-0{day}T00:00:00Z"/>' if day else ""
        return f'<event><string key="concept:name" value="a{day}"/>{time}</event>'

    body = (
        f'<trace><string key="concept:name" value="{name}"/>{"".join(map(event, days))}</trace>'
        for name, days in traces
    )
    return f'<log><string key="source" value="ERP"/>{"".join(body)}</log>'


@pytest.mark.parametrize(
    ("traces", "cause"),
    [
        ([("x", []), ("y", [1])], "'x' has no events"),
        ([("x", [1]), ("x", [2])], "'x' shares its id"),
        ([("x", [2, 1])], "not in the order of its times"),
        ([("x", [1, 0])], "an event without a time"),
    ],
)
def test_what_a_spreadsheet_cannot_hold_is_refused_and_the_other_formats_keep_it(
    traces, cause, write, tmp_path
):
    log = wb.read_log(write("in.xes", xes(*traces)))
    for suffix in ("csv", "xlsx"):
        with pytest.raises(wb.InputError, match=f"{cause}.*Save it as .xes or .parquet"):
            log.save(tmp_path / f"log.{suffix}")
    for suffix in ("xes", "parquet"):
        again = wb.read_log(log.save(tmp_path / f"log.{suffix}"))
        assert_same(again, log)
        assert again.attributes == {"source": "ERP"}


def test_text_never_becomes_a_formula(awkward, tmp_path):
    with awkward.save(tmp_path / "log.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not [
            cell for row in csv.reader(file) for cell in row if cell[:1] in tuple("=+@") or cell == "-"
        ]
    for result in (awkward, wb.dfg(awkward)):
        cells = [
            cell
            for row in openpyxl.load_workbook(result.save(tmp_path / "saved.xlsx")).active
            for cell in row
        ]
        assert {cell.data_type for cell in cells if str(cell.value).startswith("=")} == {"s"}


def test_pm4py_reads_our_xes(tmp_path):
    log = wb.read_log(wb.sample("machine_shop"))
    theirs = pm4py.read_xes(str(log.save(tmp_path / "log.xes")), variant="iterparse", show_progress_bar=False)
    assert list(theirs.groupby("case:concept:name")["concept:name"].agg(list).items()) == traces_of(log)
    assert theirs["start_timestamp"].tolist() == log.events["start"].to_list()
    assert theirs["time:timestamp"].tolist() == log.events["timestamp"].to_list()
