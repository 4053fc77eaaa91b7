import gzip
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest

import workbench as wb
from sample_logs import traces_of

CLEAN = """\
Case ID,Activity,Timestamp,Note
0042,Prüfung der Qualität,2024-03-14 10:00:00,
NA,NA,2024-03-13 09:00:00,x
0042,Öffnen,2024-03-13 08:00:00,
7310.10,Schließen,2024-03-15 17:30:00,
"""
TRACES = [("0042", ["Öffnen", "Prüfung der Qualität"]), ("NA", ["NA"]), ("7310.10", ["Schließen"])]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        gzip.compress(CLEAN.encode()),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace(",", separator).encode() for separator in (";", "\t", "|", ", ")),
        *(CLEAN.replace("\n", end).encode() for end in ("\r\n", "\r", "\n\n", ",,\n", "\n,,,\n")),
        f"sep=;\n{CLEAN.replace(',', ';')}".encode(),
        f"Export of March\nPrinted,today\n\n{CLEAN}".encode(),
        f",,When,\n{CLEAN}".encode(),
        CLEAN.replace("Case ID,Activity", " CASE_ID ,activity").encode(),
        CLEAN.replace(",x", ',3" pipe').encode(),
        CLEAN.replace(",x", ',"two\nlines, quoted"').encode(),
    ],
    ids=lambda _: "",
)
def test_a_table_gives_the_same_log_however_it_was_saved(write, content):
    log = wb.read_log(write("log.csv", content))
    assert traces_of(log) == TRACES
    assert log.to_polars().columns == ["case", "activity", "timestamp", "Note"]


def test_parquet_polars_and_pandas_give_the_same_log(write, tmp_path):
    log = wb.read_log(write("log.csv", CLEAN))
    log.to_polars().write_parquet(tmp_path / "log.parquet")
    for source in (
        tmp_path / "log.parquet",
        log.to_polars(),
        log.to_pandas(),
        log.to_pandas().set_index("case"),
    ):
        assert wb.read_log(source).to_polars().equals(log.to_polars())


def test_numbers_and_mixed_objects_in_a_frame_become_text():
    frame = pd.DataFrame({"case": [1.0, 1.0, 2.0], "activity": ["a", 7, "b"]})
    assert traces_of(wb.read_log(frame)) == [("1", ["a", "7"]), ("2", ["b"])]


def test_events_go_by_start_then_by_the_sorting_column_then_by_row(write):
    rows = """case,activity,start,end,sorting
1,fourth,2024-01-02,2024-01-02,10
1,fifth,2024-01-02,2024-01-02,10
1,third,2024-01-02,2024-01-08,9
1,second,,2024-01-01 12:00,0
1,first,2024-01-01,2024-01-09,0
"""
    assert traces_of(wb.read_log(write("log.csv", rows))) == [
        ("1", ["first", "second", "third", "fourth", "fifth"])
    ]


def test_columns_can_be_named_and_the_notes_say_which_were_used(write):
    path = write("log.csv", "Patient,Did,When,case\n1,b,2024-01-02,x\n1,a,2024-01-01,y\n")
    log = wb.read_log(path, case="patient", activity="Did")
    assert traces_of(log) == [("1", ["a", "b"])]
    assert "case is 'Patient', activity is 'Did', timestamp is 'When'" in wb.dfg(log).notes[0]
    assert log.events["case (attribute)"].to_list() == ["y", "x"]
    assert traces_of(wb.read_log(path, case="Patient", activity="Did", timestamp="")) == [("1", ["b", "a"])]


def test_a_date_of_the_whole_case_is_not_taken_for_the_events_time(write):
    rows = "case,activity,Start date,End date,Date\n1,b,2024-01-01,2024-02-01,2024-01-09\n"
    rows += "1,a,2024-01-01,2024-02-01,2024-01-05\n"
    assert traces_of(wb.read_log(write("log.csv", rows))) == [("1", ["a", "b"])]


def test_step_numbers_are_no_times_but_can_give_the_order():
    frame = pl.DataFrame({"case": "1", "activity": ["b", "a"], "time": [10, 9]})
    with pytest.raises(wb.InputError, match="option order="):
        wb.read_log(frame)
    assert traces_of(wb.read_log(frame, order="time")) == [("1", ["a", "b"])]


def test_a_sorting_column_only_breaks_ties_even_if_the_times_have_an_unusual_name(write):
    rows = "case,activity,booked,sorting\n1,b,2024-01-02,1\n1,a,2024-01-01,2\n"
    assert traces_of(wb.read_log(write("log.csv", rows))) == [("1", ["a", "b"])]


def test_attributes_of_cases_move_to_the_table_of_cases(write):
    log = wb.read_log(write("log.csv", "case,activity,case:size,case:step\n1,a,5,1\n1,b,5,2\n"))
    assert log.cases.to_dicts() == [{"case": "1", "size": 5}]
    assert log.to_polars().columns == ["case", "activity", "case:step", "case:size"]


def times(write, *values, **options):
    path = write(
        "log.csv", "case;activity;time\n" + "".join(f"{n};a;{value}\n" for n, value in enumerate(values))
    )
    return wb.read_log(path, **options).events["timestamp"].to_list()


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-14T13:30:00Z",
        "2024-03-14 14:30:00.000+01:00",
        "2024-03-14T08:00:00-0530",
        "2024/3/14 13:30",
        "20240314133000",
        "14.03.2024 13:30",
        "14/03/24 13:30:00",
        "3/14/2024 1:30 PM",
        "14-Mar-2024 13:30:00 UTC",
        "Thursday, March 14th, 2024 at 1:30 p.m.",
        "14. März 2024 13:30 Uhr",
        "2024. 3. 14. 오후 1:30:00",
        "2024년 3월 14일 13:30",
        "1710423000",
        "1710423000000",
        "45365,5625",
    ],
)
def test_a_time_is_read_in_any_usual_spelling(write, spelling):
    assert times(write, spelling) == [datetime(2024, 3, 14, 13, 30, tzinfo=UTC)]


def test_one_date_decides_day_and_month_for_the_whole_column(write):
    assert times(write, "01/02/2024", "13/02/2024")[0].month == 2
    assert times(write, "01/02/2024", "01/13/2024")[0].month == 1
    assert times(write, "01/02/2024", day_first=False)[0].month == 1
    with pytest.raises(wb.InputError, match=r"day-first or month-first \(01/02/2024, line 3\).*day_first"):
        times(write, "01/01/2024", "01/02/2024")


def test_only_times_without_an_offset_take_the_time_zone(write):
    read = times(write, "2024-07-01 12:00", "2024-07-01 12:00Z", timezone="Asia/Seoul")
    assert [time.hour for time in read] == [3, 12]
    with pytest.raises(wb.InputError, match="never happened in Europe/Berlin"):
        times(write, "2024-03-31 02:30", timezone="Europe/Berlin")


@pytest.mark.parametrize(
    ("rows", "options", "said"),
    [
        ("\n\n", {}, "is empty"),
        ("case,activity\n", {}, "no rows"),
        ("case,activity\n1,a\ncase,activity\n2,b\n", {}, "line 3: the header is repeated"),
        ("id,what\n1,a\n", {}, "no case column among 'id', 'what'"),
        ("case,activity\n1,a\n", {"activity": "Activty"}, "no column 'Activty'. Did you mean 'activity'"),
        ("case,activity\n1,a\n", {"timezone": "Mars"}, "'Mars' is no time zone"),
        ("case,activity\n1,a\n\n,b\n", {}, "line 4: the case id in 'case' is empty"),
        ('case,activity\n1,"a\nb"\n1,\n', {}, "line 4: the event has no activity"),
        ("case,activity,time\n1,a,2024-01-01\n1,b,\n", {}, "line 3: the event has no time"),
        (
            "case,activity,time\n1,a,2024-01-01\n1,b,2024-02-30\n",
            {},
            "line 3: '2024-02-30' in column 'time' is not",
        ),
        ("case,activity,time\n1,a,9999-12-31\n", {}, "'9999-12-31' in column 'time' stands for no real"),
        ("case,activity,^a$\n1,a,x\n", {}, "[Nn]o column can be named"),
        ("case,activity,who\n1,a,x\n1,b\n", {}, "line 3: there are 2 fields"),
        ("case,activity\n1,a\n1,b,c\n", {}, "line 3: there are 3 fields"),
        ('case,activity\n1,"a\n1,b\n', {}, "line 2: a quote opens"),
        (
            "case,activity,made,paid\n1,a,2024-01-01,2024-01-02\n",
            {},
            "timestamp could be any of 'made', 'paid'",
        ),
    ],
)
def test_a_bad_table_is_refused_with_place_and_cause(write, rows, options, said):
    with pytest.raises(wb.InputError, match=said):
        wb.read_log(write("bad.csv", rows), **options)


def test_a_cut_off_parquet_file_is_refused(write):
    with pytest.raises(wb.InputError, match="cut off or is no Parquet"):
        wb.read_log(write("bad.parquet", b"PAR1 and no more"))


def test_a_column_is_typed_only_if_all_of_it_fits(write):
    rows = "n;x;zip;yes;money;either;day\n1;2.5;0042;true;1.250,5;1.250;2024-01-02\n-2;3;1000;FALSE;;2;\n"
    with pytest.raises(
        wb.InputError, match=r"'either' could have a decimal point or .* \(1.250, line 2\).*decimal="
    ):
        wb.read_table(write("table.csv", rows))
    table = wb.read_table(write("table.csv", rows), decimal=",")
    assert table.row(0) == (1, 2.5, "0042", True, 1250.5, 1250, datetime(2024, 1, 2, tzinfo=UTC))
    assert table.row(1) == (-2, 3.0, "1000", False, None, 2, None)


def test_an_activity_that_looks_like_a_pattern_stays_text(tmp_path):
    footprint = wb.footprint(pl.DataFrame({"case": "1", "activity": ["*", "^$"]}))
    assert (
        footprint.save(tmp_path / "table.csv").read_text("utf-8-sig")
        == "source,target,relation\n*,*,#\n*,^$,→\n^$,*,←\n^$,^$,#\n"
    )


def test_saved_text_never_becomes_a_formula(tmp_path):
    graph = wb.dfg(pl.DataFrame({"case": "1", "activity": ["=1+1", "@x"]}))
    row = graph.save(tmp_path / "paths.csv").read_text("utf-8-sig").splitlines()[1]
    assert row == '''\'=1+1,'@x,1,1,"""=1+1"" directly followed by ""@x"""'''
