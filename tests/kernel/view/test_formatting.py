from datetime import UTC, date, datetime

import polars as pl
import pytest

import seen
import workbench as wb
from workbench.plugin.stored_results import StoredView
from workbench.view import charts, theme
from workbench.view.formatting import as_text, shown

ROWS = pl.DataFrame(
    {"part_no": ["a", "b"], "median_wait": [5400.0, 9000.0], "busy": [0.4567, 1.0], "n": [1200, 3]}
)
ROLES = {"median_wait": "duration", "busy": "share", "n": "count"}


def showing(*blocks):
    return StoredView(list(blocks), {})


@pytest.mark.parametrize(
    ("value", "role", "text"),
    [
        (59, "duration", "59 s"),
        (150, "duration", "2.5 min"),
        (7200, "duration", "2 h"),
        (864_000, "duration", "10 days"),
        (-7200, "duration", "-2 h"),
        (864_000, "working_time", "240 h"),
        (0.4567, "share", "45.7%"),
        (0.99999, "share", "99.99%"),
        (0.00012, "share", "0.012%"),
        (1, "share", "100%"),
        (1234567.891, "amount", "1,234,567.89"),
        (1234.567, "amount", "1,234.57"),
        (-0.0, "amount", "0"),
        (0.87654, "estimate", "0.877"),
        (0.87654, "score", "0.8765"),
        (0.99999, "score", "0.99999"),
        (123456.7, "estimate", "123,457"),
        (999.9, "estimate", "1,000"),
        (1234.56789012, "exact", "1,234.56789"),
        (float("inf"), "amount", "∞"),
        (float("inf"), "exact", "∞"),
        (12345, "case", "12345"),
        (None, "share", ""),
    ],
)
def test_a_figure_is_rounded_by_its_role(value, role, text):
    assert as_text(wb.Figure(value, role)) == text


def test_a_screen_rounds_a_table_and_keeps_the_names_of_the_users_columns():
    result = showing(wb.Table("Parts", ROWS, id="parts", roles=ROLES, headings={"n": "Pieces"}))
    assert seen.table(result, "parts") == {
        "part_no": ["a", "b"],
        "Median wait, hours": ["1.5", "2.5"],
        "Busy, %": ["45.7", "100"],
        "Pieces": ["1,200", "3"],
    }
    assert '<td class="number">45.7</td>' in result._repr_html_()
    assert ["a", "1.5", "45.7", "1,200"] in [line.split() for line in str(result).splitlines()]


def test_a_file_holds_the_exact_main_table_even_when_that_is_empty_or_not_the_first():
    other = wb.Table("Other", pl.DataFrame({"x": [1]}))
    assert seen.csv(showing(other, wb.Table("Parts", ROWS, roles=ROLES, hidden=("n",), main=True))).equals(
        ROWS
    )
    empty = showing(wb.Table("Parts", ROWS.clear(), roles=ROLES), other)
    assert seen.csv(empty).columns == ROWS.columns
    assert "Parts" not in str(empty)


def test_blocks_as_json_have_ids_roles_and_exact_values():
    result = showing(
        wb.Facts({"Wait": wb.Figure(5400, "duration")}), wb.Table("Parts", ROWS, id="parts", roles=ROLES)
    )
    facts, table = result.blocks_json()
    wait = {"label": "Wait", "value": 5400, "role": "duration", "text": "1.5 h"}
    assert facts == {"type": "facts", "id": "facts-1", "items": [wait]}
    assert (table["id"], table["main"], table["rows"]) == ("parts", True, ROWS.to_dicts())
    assert table["columns"][2] == {"name": "busy", "heading": "Busy", "role": "share", "hidden": False}


def drawn(rows, x, y, **more):
    result = showing(wb.Chart("Chart", charts.panel(charts.marks("bar", rows, x, y, **more)), id="chart"))
    return result, seen.layers(result, "chart")[0]


def test_an_axis_of_durations_names_the_unit_that_it_draws():
    _, layer = drawn(ROWS, charts.Axis("median_wait", "Wait", "duration"), charts.Axis("part_no"))
    assert (layer["x"], layer["titles"]["x"], layer["y"]) == ([90, 150], "Wait, minutes", ["a", "b"])


def test_times_are_drawn_as_their_zone_shows_them():
    noon = pl.Series([datetime(1970, 1, 1, 3, tzinfo=UTC)]).dt.convert_time_zone("Asia/Seoul")
    _, layer = drawn(
        pl.DataFrame({"at": noon, "day": [date(1970, 1, 2)]}), charts.Axis("at"), charts.Axis("day")
    )
    assert (layer["x"], layer["y"]) == ([12 * 3_600_000], [24 * 3_600_000])


def test_a_column_is_drawn_whatever_its_name(tmp_path):
    rows = pl.DataFrame({"a.b['c']": ["Saw"], 'x"y': [0.5]})
    spec = charts.panel(charts.marks("bar", rows, charts.Axis('x"y', role="share"), charts.Axis("a.b['c']")))
    svg = showing(wb.Chart("Chart", spec)).save(tmp_path / "chart.svg").read_text()
    assert all(text in svg for text in (">Saw<", ">50%<", theme.BLUE))


def test_durations_share_a_unit_unless_a_column_would_count_thousands():
    rows = pl.DataFrame({"median": [600.0], "mean": [7200.0], "total": [864_000.0]})
    result = showing(wb.Table("Steps", rows, id="steps", roles=dict.fromkeys(rows.columns, "duration")))
    assert seen.table(result, "steps") == {
        "Median, minutes": ["10"],
        "Mean, minutes": ["120"],
        "Total, days": ["10"],
    }


def test_a_caption_counts_the_rows_and_columns_that_a_screen_leaves_out():
    table = wb.Table("Parts", ROWS, hidden=("n",))
    assert shown(table).caption == ""
    assert shown(table, 1, 2).caption == "The first 1 of 2 rows and 2 of 3 columns. A saved file has all."
    assert shown(wb.Table("Parts", ROWS, excerpt=True), 1).caption == "The first 1 of 2 rows."
