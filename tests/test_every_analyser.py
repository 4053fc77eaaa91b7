"""The rules that hold for all our analysers alike."""

import gzip
import re
from datetime import date
from pathlib import Path
from typing import get_args

import polars as pl
import pytest
from pydantic import TypeAdapter, ValidationError

import workbench as wb
from workbench.plugin.analyser import analysers
from workbench.plugin.conversion import reader_options
from workbench.plugin.stored_results import decode
from workbench.toolkit import saved_tables

STORED = sorted((Path(__file__).parent / "kernel" / "storage" / "results-1").iterdir())
USERS_COLUMNS = {"last_tableau", "made", "table"}
"""The tables that have columns which the user named."""


@pytest.fixture(scope="module", params=STORED, ids=lambda path: path.stem)
def result(request):
    return decode(gzip.decompress(request.param.read_bytes()))


def test_a_repr_is_a_line_or_two(result):
    assert len(repr(result)) <= 200
    assert "\n" not in repr(result)


def test_tables_and_pictures_have_ids_and_our_columns_have_roles(result):
    if isinstance(result, wb.Report):
        result = wb.report(
            wb.sample("machine_shop")
        )  # A stored report keeps the blocks that it was made with.
    ids = [
        block.id for block in result.view() if isinstance(block, wb.Table | wb.Graph | wb.Chart | wb.Image)
    ]
    assert all(ids)
    assert len(set(ids)) == len(ids)
    if isinstance(result, wb.ProductionPlan):
        return  # Its tables are its file format, with the headings that users type.
    for table in saved_tables(result.view()):
        assert set(table.roles.values()) <= set(get_args(wb.Role))
        assert table.id in USERS_COLUMNS or set(table.rows.columns) <= table.roles.keys()


def test_no_option_has_the_name_of_a_readers_option_with_another_meaning():
    options = {
        option.name for analyser in analysers.installed.values() for option in analyser.signature.options
    }
    assert options & {option.name for option in reader_options(wb.EventLog)} == {"object_type", "ends"}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("durations", {}),
        ("bottlenecks", {}),
        ("resources", {}),
        ("dfg", {"by": "total"}),
        ("anomalous_cases", {}),
    ],
)
def test_working_time_is_never_shown_in_days(name, options):
    slow = wb.read_log(wb.sample("machine_shop")).to_polars()
    first = slow["start"].min()
    slow = slow.with_columns((pl.col(column) - first) * 20 + first for column in ("start", "timestamp"))
    in_days, in_hours = (
        analysers[name].run(slow, hours=hours, **options) for hours in (None, "Mon-Fri 6-22")
    )
    assert name == "resources" or re.search(r"\bdays\b", in_days._repr_html_())
    assert not re.search(r"\bdays\b", in_hours._repr_html_())


def test_every_option_is_judged_as_pydantic_judges_it():
    values = [
        "",
        "median",
        "keep",
        "1",
        0,
        1,
        0.5,
        1.0,
        -1.0,
        float("nan"),
        True,
        None,
        ("a",),
        date(2024, 1, 1),
    ]
    of_analysers = (
        option for analyser in analysers.installed.values() for option in analyser.signature.options
    )
    for option in (*of_analysers, *reader_options(wb.EventLog)):
        validator = TypeAdapter(option.accepted)
        for value in values:
            try:
                expected = validator.validate_python(value)
            except ValidationError:
                with pytest.raises(wb.InputError):
                    option.validated(value)
            else:
                assert repr(option.validated(value)) == repr(expected)
