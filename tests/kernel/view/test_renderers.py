"""The figures of blocks as a page, a terminal, DOT, JSON and a chart give them."""

import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from math import inf

import polars as pl
import pytest

import seen
import workbench as wb
from workbench.plugin.stored_results import StoredView
from workbench.view import charts, html, theme
from workbench.view.dot import graph_to_dot, table_to_dot
from workbench.view.json import as_json

HOUR, DAY = 3600, 86_400
STEPS = wb.Table(
    "Steps",
    pl.DataFrame({"secret": [77], "busy": [0.25], "work": [10.0 * DAY], "n": [1200]}),
    id="steps",
    roles={"busy": "share", "work": "working_time", "n": "count"},
    headings={"n": "Pieces"},
    hidden=("secret",),
)
STEPS_AS_TEXT = ["Busy, %", "Work, hours", "Pieces", "25", "240", "1,200"]


def showing(*blocks):
    return StoredView(list(blocks), {})


def lines_of(*blocks):
    return [" ".join(line.split()) for line in str(showing(*blocks)).splitlines()]


def test_every_screen_has_a_tables_units_and_leaves_out_its_hidden_columns():
    for markup in (html.bare([STEPS]), table_to_dot(STEPS)):
        assert re.findall(r">([^<>]+)</t[hd]>", markup) == STEPS_AS_TEXT
    assert {"Busy, % Work, hours Pieces", "25 240 1,200"} <= set(lines_of(STEPS))


def test_a_folded_table_is_whole_on_a_page_and_only_named_in_a_terminal():
    folded = wb.Table("Steps", pl.DataFrame({"n": [1200]}), folded=True)
    assert re.search(r"<details>.*>1,200</td>.*</details>", html.bare([folded]))
    assert "1,200" not in lines_of(folded)


def test_every_screen_puts_a_fact_beside_its_label_and_keeps_a_zero():
    facts = wb.Facts({"Work": wb.Figure(10 * DAY, "working_time"), "Unknown": None, "Late": 0})
    assert re.findall(r"<dt>(.*?)</dt><dd>(.*?)</dd>", html.bare([facts])) == [
        ("Work", "240 h"),
        ("Late", "0"),
    ]
    assert lines_of(facts) == ["Work 240 h", "Late 0"]


def test_every_screen_counts_the_rows_that_it_shows():
    table = wb.Table("Long", pl.DataFrame({"n": range(1, 1201)}))
    page = html.bare([table])
    assert page.count("</td>") == 200
    assert "The first 200 of 1,200 rows. A saved file has all." in page
    assert lines_of(table)[-2:] == ["30", "The first 30 of 1,200 rows. A saved file has all."]


def test_every_screen_has_a_graphs_caption():
    graph = wb.Graph("Map", [wb.Node("a")], [], caption="3 of 5 activities.")
    assert '<p class="caption">3 of 5 activities.</p>' in html.bare([graph])
    assert "3 of 5 activities." in lines_of(graph)
    assert 'label="3 of 5 activities."' in graph_to_dot(graph)


def drawn(graph):
    """Return the attributes of each node and arrow in a graph's DOT."""
    lines = re.findall(r"^  (n\d[^[]*) \[(.*)\]$", graph_to_dot(graph), re.MULTILINE)
    return {name: dict(re.findall(r'(\w+)="(.*?)"', attributes)) for name, attributes in lines}


def test_a_place_has_a_dot_for_each_token_or_else_their_number():
    places = [wb.Node("p", "place", tokens=tokens) for tokens in (0, 1, 2, 3, 14)]
    looks = drawn(wb.Graph("Net", [*places, wb.Node("o", "final", "-3 +5", tokens=1)], [])).values()
    assert [look["label"] for look in looks] == ["", "●", "●●", "3", "14", "●"]
    assert [look["xlabel"] for look in looks] == [*"ppppp", "-3 +5"]


def test_an_arrow_has_its_direction_its_figure_and_a_width_by_its_weight():
    nodes = [wb.Node("a", detail="1,200"), wb.Node("b")]
    looks = drawn(wb.Graph("Map", nodes, [wb.Edge(0, 1, "7", 1), wb.Edge(1, 0, "2 h", 0.5, dashed=True)]))
    assert looks["n0"]["label"] == r"a\n1,200"
    arrows = [looks["n0 -> n1"], looks["n1 -> n0"]]
    assert [(look["label"].strip(), look["penwidth"], look["style"]) for look in arrows] == [
        ("7", "5.0", "solid"),
        ("2 h", "2.9", "dashed"),
    ]


def test_a_nodes_shade_follows_its_weight_or_its_alert():
    nodes = [wb.Node("a", weight=0), wb.Node("b", weight=1), wb.Node("c", alert=0), wb.Node("d", alert=1)]
    fills = [look["fillcolor"].lower() for look in drawn(wb.Graph("Map", nodes, [])).values()]
    assert fills == [
        shade.lower() for shade in (theme.PALE_BLUE, theme.BLUE, theme.PALE_RED, theme.LIGHT_RED)
    ]


@pytest.mark.parametrize("nested", [{}, {"path": [["a", "b"]]}], ids=["flat", "nested"])
def test_json_has_seconds_for_durations_and_iso_for_times(nested):
    rows = pl.DataFrame(
        {
            "wait": [timedelta(days=1, seconds=0.5)],
            "at": pl.Series([datetime(2024, 1, 2, 3, tzinfo=UTC)]).dt.convert_time_zone("Asia/Seoul"),
            "day": [date(2024, 3, 4)],
            "clock": [time(5, 6, 7)],
            "limit": [inf],
            "third": [1 / 3],
            **nested,
        }
    )
    times = {"at": "2024-01-02T12:00:00+09:00", "day": "2024-03-04", "clock": "05:06:07"}
    lists = {name: cells[0] for name, cells in nested.items()}
    assert as_json(rows) == [{"wait": 86_400.5, **times, "limit": None, "third": 1 / 3, **lists}]


def test_json_has_a_decimal_as_a_number():
    assert as_json(pl.DataFrame({"price": [Decimal("12.75")]})) == [{"price": 12.75}]


def test_json_has_hidden_columns_and_a_plain_facts_exact_value():
    facts, table = showing(wb.Facts({"Cases": 1200}), STEPS).blocks_json()
    assert facts["items"] == [{"label": "Cases", "value": 1200, "role": None, "text": "1,200"}]
    assert [(column["heading"], column["hidden"]) for column in table["columns"]] == [
        ("secret", True),
        ("Busy", False),
        ("Work", False),
        ("Pieces", False),
    ]
    assert table["rows"] == [{"secret": 77, "busy": 0.25, "work": 10 * DAY, "n": 1200}]


@pytest.mark.parametrize(("role", "unit", "factor"), [("duration", "days", 1), ("working_time", "hours", 24)])
def test_the_ends_and_the_limits_of_an_axis_are_in_the_unit_of_its_title(role, unit, factor):
    rows = pl.DataFrame({"from": [1.0 * DAY], "to": [10.0 * DAY]})
    layer = charts.marks("rule", rows, charts.Axis("from", "Time", role, until="to", limits=(DAY, 20 * DAY)))
    assert layer["data"]["values"] == [{"x": factor, "x2": 10 * factor}]
    axis = layer["encoding"]["x"]
    assert (axis["title"], axis["scale"]["domain"]) == (f"Time, {unit}", [factor, 20 * factor])


def test_zeros_do_not_choose_a_columns_unit():
    rows = pl.DataFrame({"idle": [0.0] * 3, "wait": [0.0, 0.0, 5.0 * HOUR]})
    table = wb.Table("Steps", rows, id="steps", roles=dict.fromkeys(rows.columns, "duration"))
    assert seen.table(showing(table), "steps") == {"Idle, seconds": list("000"), "Wait, hours": list("005")}
