"""One log, saved in all the ways that people save them."""

import csv
import gzip
import io
import random
import zipfile
from datetime import UTC, datetime, time, timedelta, timezone

import openpyxl
import polars as pl
import pytest

import workbench as wb
from sample_logs import traces_of

ROWS = [
    ("0042", "Prüfung der Qualität", datetime(2024, 2, 27, 0, 5), "Büro Süd", 1250.5),
    ("0042", 'Öffnen, "grün"; später', datetime(2024, 3, 1, 12, 30), "Jürgen Müller", 7.25),
    ("NA", "Schließen", datetime(2024, 3, 2, 9, 0), "Büro Süd", None),
    ("NA", "NA", datetime(2024, 12, 13, 23, 59), "Jürgen Müller", 1_000_000.0),
]
HEADINGS = [
    ("Case ID", "Activity", "Complete Timestamp", "Resource"),
    ("case:concept:name", "concept:name", "time:timestamp", "org:resource"),
    ("_CASE_KEY", "ACTIVITY_EN", "EVENTTIME", "USER_NAME"),
    ("Auftrag", "Vorgang", "Zeitstempel (UTC)", "Sachbearbeiter"),
    ("Ticket #", "Status", "Changed on", "Assignee"),
    ("주문 번호", "공정", "완료일시", "담당자"),
]
SPELLINGS = [
    *(
        lambda at, format=format: at.strftime(format)
        for format in (
            "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y/%m/%d %H:%M", "%d.%m.%Y %H:%M", "%d/%m/%y %H:%M:%S",
            "%m/%d/%Y %I:%M %p", "%d %b %Y, %H:%M", "%B %d, %Y %I:%M:%S %p", "%a %b %d %H:%M:%S UTC %Y",
            "%d%b%Y:%H:%M:%S", "%d-%b-%y %I.%M.%S.%f %p", "%Y-%m-%d-%H.%M.%S", "%H:%M %d.%m.%Y", "%Y%m%d%H%M%S",
        )
    ),
    lambda at: at.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=-5.5))).isoformat(),
    lambda at: f"{at + timedelta(hours=1):%d.%m.%Y %H:%M} MEZ",
    lambda at: f"{at.replace(tzinfo=UTC).timestamp():.0f}",
    lambda at: f"{at.replace(tzinfo=UTC).timestamp() * 1000:.0f}",
    lambda at: f"{(at - datetime(1899, 12, 30)) / timedelta(1):.5f}",
    lambda at: f"{at.year}년 {at.month}월 {at.day}일 (화) {'오전' if at.hour < 12 else '오후'} {at:%I}시 {at.minute}분",
]  # fmt: skip


def respelled(seed):
    """Return a file's name and bytes."""
    chance = random.Random(seed)
    pick, perhaps = chance.choice, lambda: chance.random() < 0.3
    header = [pick([str, str.upper, str.lower, " {} ".format])(name) for name in (*pick(HEADINGS), "Amount")]
    is_workbook, marks = perhaps(), pick([",.", ".,", " ,", "'."])
    spell = pick(SPELLINGS)

    def amount(number):
        if number is None:
            return pick(["", "NA", "#N/A", "-"])
        return f"{number:,}".translate(str.maketrans(",.", marks))

    rows = [[case, name, spell(at), who, amount(number)] for case, name, at, who, number in ROWS]
    if is_workbook and perhaps():
        rows = [list(row) for row in ROWS]
    if perhaps():
        header[2:3] = pick([("Date", "Time"), ("Datum", "Uhrzeit"), ("ERDAT", "ERZET")])
        halves = pick([("%d.%m.%Y", "%H:%M"), ("%Y%m%d", "%H%M%S"), ("%Y-%m-%d", "%I:%M %p")])
        for row, (_, _, at, _, _) in zip(rows, ROWS, strict=True):
            row[2:3] = [at.date(), at.time()] if is_workbook else map(at.strftime, halves)
    chance.shuffle(rows)
    blank = [""] * (len(header) - 1)
    table = [header, *[[*blank, "EUR"]] * perhaps(), *rows[:2], *[[*blank, ""]] * perhaps(), *rows[2:]]
    table += [["Total", *blank[1:], "1001257"]] * perhaps() + [[], ["Printed by Ann"]] * perhaps()
    order = [0, *chance.sample(range(1, len(header)), len(header) - 1)]
    table = [[row[at] for at in order] if len(row) > 1 else row for row in table]
    table = [["Monthly report"], ["Printed:", "2024-12-31"], []] * perhaps() + table
    table = [["", *row] for row in table] if perhaps() else table

    if is_workbook:
        name, content = (
            "log.xlsx",
            workbook({"Cover": [["Author", "Ann"], ["Year", 2024]]} if perhaps() else {}, Data=table),
        )
    else:
        separator, text = pick(",;\t|"), io.StringIO()
        text.write(f"sep={separator}\n" * perhaps())
        quoting = pick([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        csv.writer(
            text, delimiter=separator, lineterminator=pick(["\n", "\r\n", "\r"]), quoting=quoting
        ).writerows(table)
        name, content = pick(["log.csv", "LOG.TXT", "log.tsv"]), text.getvalue()
        try:
            content = content.encode(pick(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
        except UnicodeEncodeError:
            content = content.encode()
    return pick(
        [(name, content), (f"{name}.gz", gzip.compress(content)), ("log.zip", archive({name: content}))]
    )


def workbook(sheets=None, *, merged=(), **more):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in ((sheets or {}) | more).items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(buffer)
    return buffer.getvalue()


def archive(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in {"__MACOSX/._log.csv": b"", "README.txt": b"Hello", **files}.items():
            packed.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "first_seed",
    [0, 50, 100, 150, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (200, 250, 300, 350))],
)
def test_a_log_that_is_respelled_at_random_stays_the_same_log(write, first_seed):
    expected = [(case, name, at.replace(tzinfo=UTC), who, amount) for case, name, at, who, amount in ROWS]
    for seed in range(first_seed, first_seed + 50):
        rows = wb.read_log(write(*respelled(seed))).to_polars().sort("case", maintain_order=True).rows()
        assert (seed, rows) == (seed, expected)


@pytest.mark.parametrize("spell", SPELLINGS)
def test_a_long_column_of_times_is_read_as_a_short_one_is(spell):
    times = [datetime(2024, 1, 1) + timedelta(minutes=37 * step) for step in range(6_000)]
    frame = pl.DataFrame({"case": "1", "activity": "a", "time": list(map(spell, times))})
    assert wb.read_log(frame).events["timestamp"].dt.replace_time_zone(None).to_list() == times


LOG = [["Case", "Activity"], [1, "a"], [1, "b"]]


def test_the_sheet_is_the_only_log_or_is_asked_for(write):
    lookup = [["Machine", "Hall", "Rate"], ["Saw", 1, 2]]
    assert (
        "The sheet 'Log' was read" in wb.read_log(write("a.xlsx", workbook(Rates=lookup, Log=LOG))).notes[0]
    )
    path = write("b.xlsx", workbook(May=LOG, June=LOG[:2]))
    with pytest.raises(wb.InputError, match=r"'May', 'June'.*sheet="):
        wb.read_log(path)
    assert traces_of(wb.read_log(path, sheet="june")) == [("1", ["a"])]


def test_merged_cells_belong_to_all_their_rows_and_columns(write):
    rows = [["Case", "Activity", "Time", ""], ["", "", "Start", "End"]]
    rows += [
        [7, "b", datetime(2024, 1, 3), datetime(2024, 1, 4)],
        ["", "a", datetime(2024, 1, 1), datetime(2024, 1, 2)],
    ]
    log = wb.read_log(write("log.xlsx", workbook(Log=rows, merged=["A1:A2", "B1:B2", "C1:D1", "A3:A4"])))
    assert traces_of(log) == [("7", ["a", "b"])]
    assert log.events["start"].dt.day().to_list() == [1, 3]


def test_a_shift_with_one_date_and_two_clocks_may_pass_midnight(write):
    rows = [
        ["Order", "Step", "Date", "Start time", "End time"],
        [1, "a", datetime(2024, 1, 3), time(22), time(6)],
    ]
    start, end = wb.read_log(write("log.xlsx", workbook(Log=rows))).events["start", "timestamp"].row(0)
    assert (start.day, start.hour, end - start) == (3, 22, timedelta(hours=8))


SWAPPED = [datetime(2024, 11, 3), datetime(2024, 1, 3), "13/03/2024", "14/03/2024"]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.xlsx", workbook(Log=[*LOG, ["", "c"], [2, "a"]]), "sheet 'Log', row 4: the case id"),
        ("a.xlsx", workbook(Log=[*LOG, [4.10024e15, "c"]]), "row 4: a spreadsheet rounded the id"),
        (
            "a.xlsx",
            workbook(Log=[["case", "activity", "date"], *([1, "a", at] for at in SWAPPED)]),
            "swapped",
        ),
        ("a.xlsx", workbook(Log=[*LOG, *[[]] * 9_000, [*[""] * 16_383, 1]]), "column XFD"),
        ("a.xlsx", workbook(Log=LOG)[:900], "damaged"),
        ("a.xlsx", workbook(Log=[]), "no table"),
        ("a.zip", archive({"a.csv": "x", "b.csv": "y"}), "holds 'a.csv', 'b.csv'"),
        ("a.zip", archive({"a.csv": "x"})[:-30], "damaged"),
    ],
    ids=lambda _: "",
)
def test_a_damaged_workbook_or_archive_is_refused_with_the_cause(write, name, content, said):
    with pytest.raises(wb.InputError, match=said):
        wb.read_log(write(name, content))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ID,Activity,Start,Time,Logged\n1,b,Hall 2,5,2024-01-02\n1,a,Hall 1,9,2024-01-01", ["a", "b"]),
        ("Case,Activity,Activity Name\n1,10,a\n1,20,b", ["a", "b"]),
        ("Patient ID,Task,Event Type\n1,a,START\n1,a,COMPLETE\n1,b,complete", ["a", "b"]),
        ("case,activity,Created\n1,b,2024-01-01\n1,a,2024-01-01", ["b", "a"]),
        ("```csv\ncase,activity,n\n---,---,---\n1,a,1\n1,b,2\n\n(2 rows affected)\n```\n", ["a", "b"]),
        ('case,activity,note\n1,a,\n1,b,"x\n\nTotal"', ["a", "b"]),
        ("case,activity,time\nTotal,a,2024-01-01\nTotal,b,2024-01-02", ["a", "b"]),
    ],
)
def test_contents_correct_what_names_and_places_suggest(write, text, expected):
    assert [trace for _, trace in traces_of(wb.read_log(write("log.csv", text)))] == [expected]


def test_a_tables_numbers_and_dates_are_typed_and_its_codes_are_not(write):
    text = "Price;Stock;Due;Part;Debit\n1.250,50 €;1.250;13.01.2024;10-12-30;7,5-\n3 €;１２;01.02.2024;11-01-24;n/a\n"
    assert wb.read_table(write("table.csv", text)).rows() == [
        (1250.5, 1250, datetime(2024, 1, 13, tzinfo=UTC), "10-12-30", -7.5),
        (3, 12, datetime(2024, 2, 1, tzinfo=UTC), "11-01-24", None),
    ]


@pytest.mark.parametrize(
    "text", ["a,b,c\n1,2,3\n\n4,,\n", "a,b,c\nX,Y,\n1,2,3\n", "a,b,c\n1,2,3\n\nword,,\n"]
)
def test_a_row_that_could_be_data_is_kept(write, text):
    assert wb.read_table(write("table.csv", text)).height == 2


def test_a_doubtful_column_stops_a_table_but_stays_text_in_a_log(write):
    path = write("log.csv", "case;activity;weight\n1;a;1,250\n")
    with pytest.raises(wb.InputError, match="decimal="):
        wb.read_table(path)
    assert wb.read_log(path).events["weight"][0] == "1,250"
    assert "It stays text" in " ".join(wb.read_log(path).notes)
    assert wb.read_log(path, decimal=",").events["weight"][0] == 1.25
    with pytest.raises(wb.InputError, match="day_first="):
        wb.read_table(write("table.csv", "due,n\n01/02/2024,1\n"))


@pytest.mark.parametrize("spelling", ["%F %T", "%FT%T%.3f+00:00", "%Y/%m/%d %T"])
def test_a_very_long_column_of_iso_times_is_read_alike(spelling):
    times = pl.datetime_range(datetime(2024, 1, 1), datetime(2024, 4, 1), "1m", time_zone="UTC", eager=True)
    frame = pl.DataFrame({"case": "1", "activity": "a", "time": times.dt.to_string(spelling)})
    assert (wb.read_log(frame).events["timestamp"] == times).all()
