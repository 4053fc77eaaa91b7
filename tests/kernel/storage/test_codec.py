import gzip
import io
import json
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

import workbench as wb
from sample_logs import LOG_ANALYSERS
from workbench.plugin import stored_results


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
    matrix = np.arange(6, dtype=np.int16).reshape(2, 3)
    np.testing.assert_array_equal(stored_results.decode(stored(Anything(matrix))).value, matrix, strict=True)


def test_a_result_outlives_its_plugin():
    @dataclass(frozen=True)
    class Gone(wb.Result):
        count: int

    result = Gone(3, notes=("A note.",))
    again = stored_results.decode(stored(result))
    assert (again.to_dict(), again.blocks()) == (result.to_dict(), result.blocks())


def test_a_newer_format_is_refused():
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.writestr("version", str(stored_results.VERSION + 1))
    with pytest.raises(wb.InputError, match="newer Workbench"):
        stored_results.decode(buffer.getvalue())


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("results-1").iterdir()), ids=lambda path: path.stem
)
def test_a_result_stored_in_format_1_opens_whole(path):
    """These files stand for what users have stored, so they are never written again."""
    stored = gzip.decompress(path.read_bytes())
    result, then = stored_results.decode(stored), json.loads(ZipFile(io.BytesIO(stored)).read("dict.json"))
    assert not isinstance(result, stored_results.StoredView)
    assert {key: result.to_dict()[key] for key in then} == then
    assert str(result)
