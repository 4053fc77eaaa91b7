"""For results that were stored before their tables had all of today's columns."""

from collections.abc import Callable
from typing import Any

import polars as pl

Fields = dict[str, Any]


def with_columns(**tables: dict[str, pl.Expr]) -> Callable[[Fields], Fields]:
    """Return the upgrade that adds columns to the tables in these fields."""
    return lambda fields: (
        fields | {name: fields[name].with_columns(**added) for name, added in tables.items()}
    )


NO_TEXT, NO_COUNT, NO_NUMBER = (pl.lit(None, dtype) for dtype in (pl.String, pl.UInt32, pl.Float64))
