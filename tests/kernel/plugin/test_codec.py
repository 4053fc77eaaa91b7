import io
import json
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from zipfile import ZipFile

import numpy as np
import pytest

import workbench as wb
from sample_logs import LOG_ANALYSERS
from workbench.plugin import codec


@dataclass(frozen=True)
class Anything(wb.Result):
    value: object


def stored(result):
    return codec.encode(result, json.dumps(result.to_dict()).encode())


@pytest.mark.parametrize("name", ["read_log", *LOG_ANALYSERS])
def test_every_result_survives_storage(name):
    result = getattr(wb, name)(wb.sample("machine_shop"))
    again = codec.decode(stored(result))
    assert (type(again), again.to_dict(), str(again)) == (type(result), result.to_dict(), str(result))


def test_values_that_json_lacks_keep_their_types():
    value = {
        ("a", 1): [frozenset("ab"), date(2024, 1, 2), datetime(2024, 1, 2, tzinfo=UTC), timedelta(1, 2, 3)]
    }
    assert codec.decode(stored(Anything(value))).value == value
    matrix = np.arange(6, dtype=np.int16).reshape(2, 3)
    np.testing.assert_array_equal(codec.decode(stored(Anything(matrix))).value, matrix, strict=True)


def test_a_result_outlives_its_plugin():
    @dataclass(frozen=True)
    class Gone(wb.Result):
        count: int

    result = Gone(3, notes=("A note.",))
    again = codec.decode(stored(result))
    assert (again.to_dict(), again.blocks()) == (result.to_dict(), result.blocks())


def test_a_newer_format_is_refused():
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.writestr("version", str(codec.VERSION + 1))
    with pytest.raises(wb.InputError, match="newer Workbench"):
        codec.decode(buffer.getvalue())
