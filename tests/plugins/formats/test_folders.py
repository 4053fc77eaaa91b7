"""A folder of files is one log."""

import json
from datetime import UTC, datetime

import polars as pl
import pytest

import workbench as wb
from sample_logs import traces_of


@pytest.fixture
def folder(tmp_path):
    def folder(files, header="case,activity,time"):
        for name, rows in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text("\n".join([header, *rows]))
        return tmp_path

    return folder


def test_files_go_in_natural_order(folder):
    path = folder({f"part-{number}.csv": [f"1,a{number}"] for number in (1, 2, 10)}, "case,activity")
    assert traces_of(wb.read_log(path)) == [("1", ["a1", "a2", "a10"])]


def test_exports_that_overlap_make_no_rework(folder):
    twice = ["1,Call,2024-01-31"] * 2
    path = folder(
        {
            "01.csv": ["1,Open,2024-01-30", *twice],
            "02.csv": [*twice, "1,Mail,2024-01-31", "1,Close,2024-02-01"],
        }
    )
    log = wb.read_log(path)
    assert traces_of(log) == [("1", ["Open", "Call", "Call", "Mail", "Close"])]
    assert "2 row(s) repeat one of another file" in " ".join(log.notes)
    assert wb.read_log(path, repeated_rows="keep").events.height == 7


def test_work_that_ran_during_one_export_and_ended_before_the_next_counts_once(folder):
    files = {"1.csv": ["1,B,2024-03-02 09:00,"], "2.csv": ["1,B,2024-03-02 09:00,2024-03-02 10:00"]}
    assert wb.timeline(folder(files, "case,activity,start,end")).events["worked"].to_list() == [3600]


def test_rows_without_a_time_or_with_other_attributes_are_no_repeats(folder):
    assert wb.read_log(folder({"1.csv": ["1,a"], "2.csv": ["1,a"]}, "case,activity")).events.height == 2
    paid = {"1.csv": ["1,Pay,2024-01-01,5"], "2.csv": ["1,Pay,2024-01-01,6"]}
    assert wb.read_log(folder(paid, "case,activity,time,amount")).events.height == 2


def test_hives_folders_are_columns_and_sparks_temporary_ones_no_data(folder):
    files = {
        "plant=A%2F1/year=2024/0.csv": ["1,Cut"],
        "plant=B/year=2025/0.csv": ["2,Cut"],
        "_temporary/0/0.csv": ["1,Cut"],
    }
    log = wb.read_log(folder(files, "case,activity"))
    assert log.to_polars().rows() == [("1", "Cut", "A/1", 2024), ("2", "Cut", "B", 2025)]


def test_files_may_differ_in_the_order_and_the_types_of_their_columns(tmp_path):
    pl.DataFrame({"case": [7], "activity": "b", "time": datetime(2024, 1, 2, tzinfo=UTC)}).write_parquet(
        tmp_path / "1.parquet"
    )
    (tmp_path / "2.csv").write_text("time;activity;case;cost\n2024-01-01 00:00;a;7;5\n")
    (tmp_path / "3.csv").write_text("time;activity;case\n")
    assert wb.read_log(tmp_path).to_polars()["case", "activity", "cost"].rows() == [
        ("7", "a", 5),
        ("7", "b", None),
    ]


def test_a_bad_row_is_named_with_its_own_file_and_line(folder):
    files = {"1.csv": ["1,a,2024-01-01", "1,b,2024-01-02"], "2.csv": [], "3.csv": [",c,2024-01-03"]}
    with pytest.raises(wb.InputError, match=r"3\.csv, line 2: the case id"):
        wb.read_log(folder(files))


def test_a_folder_is_read_without_the_cluster_plugin(folder, run):
    path = folder({"1.csv": ["1,a,2024-01-01"], "2.csv": ["1,b,2024-01-02", "2,a,2024-01-03"]})
    summary = json.loads(run("--disable", "cluster", "summary", path, "--json").stdout)
    assert (summary["events"], summary["cases"]) == (3, 2)
