"""Whole XES traces as a sequence of tags, and from there as tables, with no Python code run per tag.

A log says the same few things again and again, so its tags are held as the distinct ones and a code for each
occurrence. Checking and typing then cost what the distinct tags cost; the rest is arithmetic on the codes.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench import InputError
from workbench_formats.times import UTC, WITH_OFFSET

MAX_ATTRIBUTES = 2_000

SIMPLE_TYPES = ("string", "id", "date", "int", "float", "boolean")
# For each tag that gives structure: how it changes the depth, and the depth that must result.
STRUCTURE = {"trace": (1, 1), "event": (1, 2), "/event": (-1, 1), "/trace": (-1, 0)}

_TAG_A_LINE: dict[str, Any] = {
    "has_header": False,
    "eol_char": "<",
    "separator": "\0",
    "quote_char": None,
    "schema": {"tag": pl.String},
}
_OPENING = re.compile(rb"[ \t\r\n]*<trace>")
_TEXT = r'[^"<&\x00-\x1f\x{fffe}\x{ffff}]*'
# The usual spelling of a tag, before and after `" value="`.
_HEAD = rf'^(?:(?:{"|".join(SIMPLE_TYPES)}) key="{_TEXT}|/?(?:event|trace)>[ \t\r\n]*)$'
_REST = rf'^{_TEXT}" ?/>[ \t\r\n]*$'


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
    """Some traces. The columns are keyed by type and key, since one key can come in several types."""

    lengths: NDArray[np.int64]
    cases: dict[tuple[str, str], pl.Series]
    events: dict[tuple[str, str], pl.Series]
    repeated_keys: int


def scan(piece: bytes) -> Tags | None:
    """Split XML into tags, if it is flat attributes, events and traces and each tag is well-formed."""
    if not (_OPENING.match(piece) and piece.endswith(b"</trace>")):
        return None
    try:
        # To polars' CSV engine, which also checks the UTF-8, each tag is a line.
        tags = pl.read_csv(piece, **_TAG_A_LINE).to_series()[1:].rechunk()
    except pl.exceptions.PolarsError:
        return None
    if tags.has_nulls():
        return None
    codes, distinct = _factorise(tags)
    heads, rests = distinct.str.splitn('" value="', 2).struct.unnest()
    values = rests.str.splitn('"', 2).struct[0]
    name, spellings = _factorise(heads)
    has_key, has_value = spellings.str.contains('"').to_numpy().take(name), rests.is_not_null().to_numpy()
    usual = spellings.str.contains(_HEAD).to_numpy().take(name) & (has_key == has_value)
    others = np.flatnonzero(~(usual & rests.str.contains(_REST).fill_null(True).to_numpy()))
    if len(others):
        if (elements := _parse(distinct.gather(others))) is None:
            return None
        values.scatter(others, [each.attrib["value"] for each in elements])
        name, spellings = _factorise(
            heads.scatter(others, [f'{each.tag} key="{each.attrib["key"]}' for each in elements])
        )
    names = [(tag.partition(">")[0], key) for tag, _, key in (each.partition(' key="') for each in spellings)]
    return Tags(codes, name, names, values)


def _parse(tags: pl.Series) -> list[ElementTree.Element] | None:
    """Have the XML parser read the tags that are spelled otherwise, if each is an attribute on its own."""
    try:
        elements = list(ElementTree.fromstring(f"<tags><{tags.str.join('<').item()}</tags>"))
    except ElementTree.ParseError:
        return None
    simple = all(each.tag in SIMPLE_TYPES and each.attrib.keys() >= {"key", "value"} for each in elements)
    return elements if simple and len(elements) == len(tags) else None


def _factorise(text: pl.Series, seed: int = 0) -> tuple[NDArray[Any], pl.Series]:
    """Return a code for each text, and the text of each code. This takes a quarter of a categorical's time."""
    twins = _twins(text.hash(seed).to_numpy())
    if not text[pl.Series(twins)].equals(text):  # Two texts share all 64 bits of their hash.
        return _factorise(text, seed + 1)
    own = np.flatnonzero(twins == np.arange(len(text), dtype=np.uint32))
    codes = np.empty(len(text), np.uint32)
    codes[own] = np.arange(len(own))
    return codes.take(twins), text[pl.Series(own.astype(np.uint32))]


def _twins(hashes: NDArray[Any]) -> NDArray[np.uint32]:
    """Return for each hash the position of one that equals it, the same one for all that are equal.

    All write their position into a table at once. Those whose slot another won try again with other bits.
    """
    bits = len(hashes).bit_length()
    slots = hashes.view(np.int64) & (2**bits - 1)
    table = np.empty(2**bits, np.uint32)
    table.put(slots, np.arange(len(hashes), dtype=np.uint32))
    twins: NDArray[np.uint32] = table.take(slots)
    losers = np.flatnonzero(hashes.take(twins) != hashes)
    if len(losers):
        twins[losers] = losers[_twins(hashes[losers] >> bits | hashes[losers] << 64 - bits)]
    return twins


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

    def table(part: NDArray[np.uint32]) -> dict[tuple[str, str], pl.Series]:
        return {
            (kind, key): values[kind][pl.Series(codes)]
            for (kind, key), codes in zip(columns, part, strict=False)
            if codes.min(initial=empty) < empty
        }

    repeated_keys = len(tags.codes) - len(structure) - int(np.count_nonzero(cells[:-1] != empty))
    lengths = np.bincount(trace[depth == 2], minlength=traces)
    return Part(lengths, table(cells[:, events:]), table(cells[:, :events]), repeated_keys)


def check_attributes(count: int) -> None:
    if count > MAX_ATTRIBUTES:
        raise InputError(f"The log has more than the limit of {MAX_ATTRIBUTES:,} different attributes.")


def _typed(tags: Tags) -> tuple[pl.DataFrame, list[tuple[str, str]], NDArray[np.int64]]:
    """Return the values as each type, the columns, and each distinct tag's column.

    A value that is not plainly of its declared type goes to a column of the type 'untyped', as text.
    """
    names = [("string" if tag == "id" or key == "concept:name" else tag, key) for tag, key in tags.names]
    kinds = {kind for kind, _ in names} & _PARSERS.keys()
    declared = {kind: np.array([each == kind for each, _ in names]).take(tags.name) for kind in kinds}
    values = pl.DataFrame({"string": tags.values, "untyped": tags.values} | declared).with_columns(
        _PARSERS[kind](pl.when(kind).then("string")).alias(kind) for kind in kinds
    )
    name = tags.name.astype(np.int64)
    for kind in kinds:
        if values[kind].count() < np.count_nonzero(declared[kind]):
            name[declared[kind] & values[kind].is_null().to_numpy()] += len(names)
    names += [("untyped", key) for _, key in names]

    used = [names[each] for each in np.flatnonzero(np.bincount(name))]
    columns = {
        each: number for number, each in enumerate(dict.fromkeys(each for each in used if each[0] in values))
    }
    values = values.vstack(values.clear(1)).rechunk()  # The last row is what an empty cell points at.
    return values, list(columns), np.array([columns.get(each, len(columns)) for each in names]).take(name)


_PARSERS: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    "date": lambda text: text.str.to_datetime(WITH_OFFSET, time_unit="us", strict=False, cache=False).cast(
        UTC
    ),
    "int": lambda text: text.cast(pl.Int64, strict=False),
    "float": lambda text: text.cast(pl.Float64, strict=False),
    "boolean": lambda text: text.str.to_lowercase().replace_strict(
        {"true": True, "1": True, "false": False, "0": False}, default=None
    ),
}


def typed_value(kind: str, value: str) -> pl.Series:
    """Return one value in its declared type or, failing that, as text."""
    text = pl.Series([value])
    parsed = pl.select(_PARSERS[kind](pl.lit(text))).to_series() if kind in _PARSERS else text
    return text if parsed.has_nulls() else parsed
