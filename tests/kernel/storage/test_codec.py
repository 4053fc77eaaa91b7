import gzip
import io
import json
from dataclasses import dataclass, make_dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zipfile import ZipFile
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

import workbench as wb
from sample_logs import LOG_ANALYSERS
from workbench.plugin import stored_results
from workbench.storage.provenance import Provenance


@dataclass(frozen=True)
class Anything(wb.Result):
    value: object


def stored(result):
    return stored_results.encode(result, json.dumps(result.to_dict()).encode())


@pytest.mark.parametrize("name", ["read_log", *LOG_ANALYSERS])
def test_every_result_survives_storage(name):
    result = getattr(wb, name)(wb.sample("machine_shop"))
    again = stored_results.decode(stored(result))
    assert (type(again), again.to_dict(), str(again)) == (type(result), result.to_dict(), str(result))


def test_values_that_json_lacks_keep_their_types():
    value = {
        ("a", 1): [frozenset("ab"), date(2024, 1, 2), datetime(2024, 1, 2, tzinfo=UTC), timedelta(1, 2, 3)]
    }
    assert stored_results.decode(stored(Anything(value))).value == value
    summer = datetime(2024, 7, 1, tzinfo=ZoneInfo("Europe/Berlin"))
    assert stored_results.decode(stored(Anything(summer))).value.tzname() == "CEST"
    matrix = np.arange(6, dtype=np.int16).reshape(2, 3)
    np.testing.assert_array_equal(stored_results.decode(stored(Anything(matrix))).value, matrix, strict=True)


def test_a_result_outlives_its_plugin():
    @dataclass(frozen=True)
    class Gone(wb.Result):
        count: int

    result = Gone(3, notes=("A note.",))
    again = stored_results.decode(stored(result))
    assert (again.to_dict(), again.blocks()) == (result.to_dict(), result.blocks())


def plugin_class(name, fields, **how):
    """Return another version of a plugin's result, as an update would bring it."""
    return wb.stored("a_plugin.Tally", **how)(make_dataclass(name, fields, bases=(wb.Result,), frozen=True))


def test_a_renamed_class_with_changed_fields_opens_through_its_upgrades():
    first = stored(plugin_class("Tally", ["count", "minutes"])(3, 2))
    upgrades = [wb.renamed(count="cases")]
    second = stored(plugin_class("Tally", ["cases", "minutes"], upgrades=upgrades)(4, 1))

    def in_seconds(fields):
        return {"seconds": 60 * fields.pop("minutes"), **fields}

    third = plugin_class("Totals", ["cases", "seconds"], upgrades=[*upgrades, in_seconds])
    assert (stored_results.decode(first), stored_results.decode(second)) == (third(3, 120), third(4, 60))


@pytest.mark.parametrize(
    ("fields", "upgrades", "said"),
    [
        (["cases"], [dict], "does not fit the installed version"),
        (["count", "more"], [dict], "does not fit the installed version"),
        (["count"], [dict, lambda fields: 1 / 0], "does not fit the installed version"),
        (["count"], [], "newer version"),
    ],
)
def test_a_result_that_the_plugin_no_longer_fits_opens_as_its_view_and_is_not_called_damaged(
    fields, upgrades, said
):
    result = plugin_class("Tally", ["count"], upgrades=[dict])(3, notes=("A note.",))
    content = stored(result)
    changed = plugin_class("Tally", fields, upgrades=upgrades)
    again = stored_results.decode(content)
    assert (type(again), again.to_dict(), str(again)) == (
        stored_results.StoredView,
        result.to_dict(),
        str(result),
    )
    with pytest.raises(wb.InputError, match=said):
        wb.decode_file(wb.File("saved.tally", content), changed)


def test_a_result_whose_table_another_version_cannot_show_opens_as_its_view():
    made = Provenance("tally", {}, {}, {"a-plugin": "0.1"})
    result = plugin_class("Tally", ["rows"])(pl.DataFrame({"old": [1]}), provenance=made)
    content = stored(result)
    plugin_class("Tally", ["rows"]).view = lambda self: [wb.Table("Rows", self.rows.select("new"))]
    assert str(stored_results.decode(content)) == str(result)


def test_a_newer_format_is_refused():
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.writestr("version", str(stored_results.VERSION + 1))
    with pytest.raises(wb.InputError, match="newer Workbench"):
        stored_results.decode(buffer.getvalue())


def without_new_keys(now, then):
    if isinstance(then, dict):
        return {key: without_new_keys(now[key], then[key]) for key in then}
    if isinstance(then, list):
        return [without_new_keys(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize(
    "path",
    sorted(Path(__file__).parent.glob("results-*/*.gz")),
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_a_result_stored_in_any_format_opens_whole(path):
    """These files stand for what users have stored, so they are never written again."""
    stored = gzip.decompress(path.read_bytes())
    result, then = stored_results.decode(stored), json.loads(ZipFile(io.BytesIO(stored)).read("dict.json"))
    assert not isinstance(result, stored_results.StoredView)
    assert without_new_keys(result.to_dict(), then) == then
    assert str(result)
