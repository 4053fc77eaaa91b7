"""Values and blocks as JSON."""

import dataclasses
import math
from base64 import b64encode
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from workbench.view.blocks import Block, Chart, Facts, Figure, Image, Table, saved_tables
from workbench.view.charts import CONFIG
from workbench.view.formatting import as_text, heading_of


def blocks_as_json(blocks: Sequence[Block]) -> list[dict[str, Any]]:
    """Return each block with its `type` and an `id`, such as 'facts-1' where it has none of its own."""
    main = saved_tables(blocks)[:1]
    described = []
    counts = Counter[str]()
    for block in blocks:
        kind = type(block).__name__.lower()
        counts[kind] += 1
        fields = _table(block, block in main) if isinstance(block, Table) else _fields(block)
        described.append({"type": kind, **fields, "id": block.id or f"{kind}-{counts[kind]}"})
    return described


def _table(table: Table, is_main: bool) -> dict[str, Any]:
    columns = [
        {
            "name": name,
            "heading": heading_of(table, name),
            "role": table.roles.get(name),
            "hidden": name in table.hidden,
        }
        for name in table.rows.columns
    ]
    flags = {"main": is_main, "excerpt": table.excerpt, "folded": table.folded}
    return {"title": table.title, **flags, "columns": columns, "rows": _rows(table.rows)}


def _fields(block: Block) -> Any:
    match block:
        case Facts():
            return {"items": [_fact(label, value) for label, value in block.items.items()]}
        case Chart():
            return {"title": block.title, "spec": as_json({"config": CONFIG, **block.spec})}
        case Image():
            return {"title": block.title, "png": b64encode(block.png).decode()}
        case _:
            return as_json(block)


def _fact(label: str, value: object) -> dict[str, Any]:
    exact = as_json(value) if isinstance(value, Figure) else {"value": as_json(value), "role": None}
    return {"label": label, **exact, "text": as_text(value)}


def as_json(value: Any) -> Any:
    """Return a value as plain JSON values. Durations are seconds, times ISO 8601, and tables lists of rows."""
    match value:
        case None | str() | int():
            return value
        case float():
            return float(value) if math.isfinite(value) else None
        case list() | tuple():
            return [item if type(item) is str else as_json(item) for item in value]
        case Mapping():
            return {str(key): as_json(item) for key, item in value.items()}
        case Set():
            return as_json(sorted(value))
        case bytes():
            return value.hex()
        case Decimal():
            return float(value)
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case pl.DataFrame():
            return _rows(value)
        case np.ndarray() | np.generic():
            return as_json(value.tolist())
        case _ if hasattr(value, "blocks_json"):  # A result within a result.
            return value.to_dict()
        case _ if dataclasses.is_dataclass(value):
            return as_json({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
    raise TypeError(f"A result cannot hold a {type(value).__name__}.")


def _rows(table: pl.DataFrame) -> Any:
    if any(dtype.is_nested() or dtype in (pl.Binary, pl.Decimal, pl.Object) for dtype in table.dtypes):
        return as_json(table.to_dicts())
    floats, times = pl.selectors.float(), pl.selectors.datetime()
    return table.with_columns(  # What `as_json` does, for a whole column at once.
        pl.when(floats.is_finite()).then(floats),
        times.dt.to_string("iso:strict").str.replace(".000000", "", literal=True),
        pl.selectors.duration().dt.total_microseconds() / 1e6,
        pl.col(pl.Date, pl.Time).cast(pl.String),
    ).to_dicts()
