"""Whole XES traces, from a sequence of tags to typed columns, by arithmetic on the tags' codes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench import InputError
from workbench_formats.inference.time_spellings import UTC

MAX_ATTRIBUTES = 2_000
SAMPLED_TIMES = 64

SIMPLE_TYPES = ("string", "id", "date", "int", "float", "boolean")
# For each tag that gives structure: how it changes the depth, and the depth that must result.
STRUCTURE = {"trace": (1, 1), "event": (1, 2), "/event": (-1, 1), "/trace": (-1, 0)}

Columns = dict[tuple[str, str], pl.Series]
"""By type and key, since one key can come in several types."""


@dataclass(frozen=True)
class Tags:
    """Tag number `i` is the distinct tag `codes[i]`; distinct tag `d` is `names[name[d]]` with `values[d]`."""

    codes: NDArray[Any]
    name: NDArray[Any]
    names: list[tuple[str, str]]
    """Pairs of an element's name and its key."""
    values: pl.Series


@dataclass(frozen=True)
class Part:
    """Some traces, with the number of events in each."""

    lengths: NDArray[np.int64]
    cases: Columns
    events: Columns
    repeated_keys: int
    times: list[str]
    """Some of its times as they were written, for their offsets."""


def tabulate(tags: Tags) -> Part | None:
    """Return the traces that the tags spell, if they nest as they must."""
    steps, depths = np.array([STRUCTURE.get(tag, (0, 0)) for tag, _ in tags.names], np.int8).T
    structure = np.flatnonzero(steps[tags.name].take(tags.codes) != 0)
    name = tags.name.take(tags.codes.take(structure))
    step, depth = steps.take(name), depths.take(name)
    spans = np.diff(structure, append=len(tags.codes))
    nested = len(structure) and structure[0] == 0 and depth[-1] == 0 and (np.cumsum(step) == depth).all()
    if not nested or (spans[depth == 0] > 1).any():
        return None

    # Every tag gets a row: that of the event it stands in or, after all events, that of its trace.
    event, trace = np.cumsum(depth == 2) - 1, np.cumsum((depth == 1) & (step == 1)) - 1
    events, traces = event[-1] + 1, trace[-1] + 1
    rows = np.repeat(np.where(depth == 2, event, events + trace), spans)

    values, columns, column_of = _typed(tags)
    check_attributes(len(columns))
    # Each cell holds the code of its tag. The last line takes the tags that are no attributes.
    empty = len(tags.values)
    cells = np.full((len(columns) + 1, events + traces), empty, np.uint32)
    cells.put((column_of * (events + traces)).take(tags.codes) + rows, tags.codes)

    def table(part: NDArray[np.uint32]) -> Columns:
        return {
            (kind, key): values[kind][pl.Series(codes)]
            for (kind, key), codes in zip(columns, part, strict=False)
            if codes.min(initial=empty) < empty
        }

    repeated_keys = len(tags.codes) - len(structure) - int(np.count_nonzero(cells[:-1] != empty))
    lengths = np.bincount(trace[depth == 2], minlength=traces)
    times = _some_times(tags, values)
    return Part(lengths, table(cells[:, events:]), table(cells[:, :events]), repeated_keys, times)


def _some_times(tags: Tags, values: dict[str, pl.Series]) -> list[str]:
    """Return the earliest and the latest timestamp, and then a spread of the others."""
    dates = [name for name in tags.names if name[0] == "date"]
    if not dates:
        return []
    name = ("date", "time:timestamp") if ("date", "time:timestamp") in dates else dates[0]
    rows = np.flatnonzero(tags.name == tags.names.index(name))
    instants = values["date"].gather(rows)
    ends = [instants.arg_min() or 0, instants.arg_max() or 0]
    return tags.values.gather(np.concatenate([rows[ends], rows[:: 1 + len(rows) // SAMPLED_TIMES]])).to_list()


def check_attributes(count: int) -> None:
    if count > MAX_ATTRIBUTES:
        raise InputError(f"The log has more than the limit of {MAX_ATTRIBUTES:,} different attributes.")


def _typed(tags: Tags) -> tuple[dict[str, pl.Series], list[tuple[str, str]], NDArray[np.int64]]:
    """Return the values as each type, the columns, and each distinct tag's column.

    A value that is not plainly of its declared type goes to a column of the type 'untyped', as text.
    """
    text = tags.values.clone().append(tags.values.clear(1)).rechunk()  # An empty cell points at the last.
    values = {"string": text, "untyped": text}
    names = [("string" if tag == "id" or key == "concept:name" else tag, key) for tag, key in tags.names]
    name = tags.name.astype(np.int64)
    for kind in {kind for kind, _ in names} & _PARSERS.keys():
        declared = np.array([tag == kind for tag, _ in names]).take(tags.name)
        values[kind] = _PARSERS[kind](text.zip_with(pl.Series(np.append(declared, False)), text[-1:]))
        if len(text) - values[kind].null_count() < np.count_nonzero(declared):
            name[declared & values[kind].is_null().to_numpy()[:-1]] += len(names)
    names += [("untyped", key) for _, key in names]

    used = [names[number] for number in np.flatnonzero(np.bincount(name))]
    columns = list(dict.fromkeys((kind, key) for kind, key in used if kind in values))
    positions = {column: position for position, column in enumerate(columns)}
    return values, columns, np.array([positions.get(pair, len(columns)) for pair in names]).take(name)


def _instants(text: pl.Series) -> pl.Series:
    """Read ISO times with an offset, which Arrow does fastest. Any others must wait for the reader's options."""
    import pyarrow as pa

    try:
        return pl.Series(text.to_arrow().cast(pa.timestamp("ns", "UTC"))).cast(UTC)
    except ValueError:
        return pl.Series(dtype=UTC).clear(len(text))


_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_PARSERS: dict[str, Callable[[pl.Series], pl.Series]] = {
    "date": _instants,
    "int": lambda text: text.cast(pl.Int64, strict=False),
    "float": lambda text: text.cast(pl.Float64, strict=False),
    "boolean": lambda text: text.str.to_lowercase().replace_strict(_TRUTHS, default=None),
}


def typed_value(kind: str, value: str) -> pl.Series:
    """Return one value in its declared type or, failing that, as text."""
    text = pl.Series([value])
    parsed = _PARSERS[kind](text) if kind in _PARSERS else text
    return text if parsed.has_nulls() else parsed
