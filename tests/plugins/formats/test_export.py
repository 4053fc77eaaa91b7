"""What the files of a result hold."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import inf

import openpyxl
import polars as pl

import seen
import workbench as wb
from workbench.plugin.stored_results import StoredView

STEPS = pl.DataFrame(
    {
        "activity": ["=Cut", "Drill"],
        "cases": [1234, 5],
        "share": [1 / 3, 0.25],
        "median": [90_000.5, 0.0],
        "cost": [12.345, inf],
        "Own column": [0.1 + 0.2, None],
    }
)
ROLES = {"activity": "activity", "cases": "count", "share": "share", "median": "duration", "cost": "amount"}


@dataclass(frozen=True)
class Findings(wb.Result):
    def view(self):
        return [
            wb.Table("A few rows", STEPS.head(1), excerpt=True, id="examples"),
            wb.Table("Nothing was late", STEPS["activity", "cases"].clear(), id="late_cases", roles=ROLES),
            wb.Table(
                "The steps",
                STEPS,
                id="steps",
                roles=ROLES,
                headings={"cost": "€"},
                hidden=("cases",),
                main=True,
            ),
            wb.Table("Paths [a/b]", pl.DataFrame({"path": [["a", "b"]]})),
        ]


def test_csv_and_parquet_hold_the_main_table_exactly_with_its_hidden_columns(tmp_path):
    assert pl.read_parquet(Findings().save(tmp_path / "steps.parquet")).equals(STEPS)
    assert seen.csv(Findings()).equals(STEPS.with_columns(activity=pl.Series(["'=Cut", "Drill"])))


def test_a_workbook_has_a_sheet_of_exact_values_for_each_table_and_the_main_one_first():
    assert list(seen.sheets(Findings()).items()) == [
        (
            "Steps",
            [
                STEPS.columns,
                ["=Cut", 1234, 1 / 3, 90_000.5, 12.345, 0.1 + 0.2],
                ["Drill", 5, 0.25, 0, "inf", ""],
            ],
        ),
        ("Late cases", [["activity", "cases"]]),
        ("Paths  a b", [["path"], ['["a", "b"]']]),
    ]


def test_a_workbook_formats_numbers_by_their_role(tmp_path):
    sheet = openpyxl.load_workbook(Findings().save(tmp_path / "findings.xlsx")).active
    formats = [cell.number_format for cell in sheet[2]]
    assert formats == ["General", "#,##0", "0.0%", '#,##0.0 "s"', "#,##0.00", "General"]


def test_a_workbook_labels_working_time_as_the_seconds_that_it_is(tmp_path):
    result = wb.durations(wb.sample("machine_shop"), hours="Mon-Fri 6-22")
    sheet = openpyxl.load_workbook(result.save(tmp_path / "cases.xlsx")).active
    (slowest,) = (
        cell for heading, cell in zip(sheet[1], sheet[2], strict=True) if heading.value == "duration"
    )
    assert (slowest.value, slowest.number_format) == (result.longest, '#,##0.0 "s"')


def test_a_column_of_durations_is_saved_in_seconds():
    rows = pl.DataFrame({"wait": [timedelta(seconds=90.5)]})
    result = StoredView([wb.Table("Waits", rows, id="waits")], {"rows": rows})
    assert seen.csv(result).rows() == [(90.5,)]
    assert seen.sheets(result)["Waits"] == [["wait"], [90.5]]
    assert result.to_dict()["rows"] == [{"wait": 90.5}]


def test_files_have_times_as_their_zone_shows_them_and_every_digit_of_a_long_number(tmp_path):
    noon = datetime(2024, 1, 2, 12, 30)
    rows = pl.DataFrame({"naive": [noon], "late": [True], "serial": [10**16 + 1]})
    rows = rows.with_columns(zoned=pl.col("naive").dt.replace_time_zone("Asia/Seoul"))
    result = StoredView([wb.Table("Times", rows, id="times")], {})
    assert seen.sheets(result)["Times"][1] == [noon, True, "10000000000000001", noon]
    line = result.save(tmp_path / "times.csv").read_text("utf-8").splitlines()[1]
    assert line == "2024-01-02T12:30:00,true,10000000000000001,2024-01-02T12:30:00+09:00"
