"""Event logs in XES (IEEE 1849).

The file is cut into pieces of whole traces. Threads check and tabulate the pieces that hold nothing but flat
attributes, which is nearly all of a real log. Everything else goes through the XML parser, in file order.
A piece that passed its checks is balanced, well-formed XML, so the parser loses nothing by not seeing it.
"""

import json
import os
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import polars as pl

from workbench import File, InputError, reader
from workbench_formats.markup import Document, has_root, local, utf8_blocks
from workbench_formats.sheet import Sheet, Traces
from workbench_formats.xes_elements import Attribute, Header, classifier_keys, tags_of
from workbench_formats.xes_scan import scan
from workbench_formats.xes_tags import Part, check_attributes, tabulate, typed_value

BLOCK_BYTES = 3 * 2**20
MAX_TRACE_BYTES = 512 * 2**20
MAX_CELLS = 500_000_000

PLAIN = "workbench:attributes"
"""The log attribute in which we list the event attributes that have no role, in their order."""

_PLACEHOLDERS = ("", "unknown", "__invalid__", "string")
_PROBE = "workbench.probe"


@reader(".xes", recognises=has_root("log"))
def read_xes(file: File) -> Traces:
    header = Header()
    parts = list(_parts(file, header))
    if not parts:
        raise InputError(f"{file.name} has no traces.")
    lengths = np.concatenate([part.lengths for part in parts])
    notes = [
        f"{count:,} <{tag}> element(s) stood where none can be read and were set aside."
        for tag, count in header.set_aside.items()
    ]
    if repeats := sum(part.repeated_keys for part in parts):
        notes.append(
            f"{repeats:,} attribute(s) repeat a key of their event or trace; the last value was kept."
        )

    cases, untyped_in_cases = _join([part.cases for part in parts], [len(part.lengths) for part in parts])
    events, untyped = _join([part.events for part in parts], [int(part.lengths.sum()) for part in parts])
    cases = _with_defaults(cases, header.defaults.get("trace", []), "trace", notes)
    events = _with_defaults(events, header.defaults.get("event", []), "event", notes)
    if plain := _declared(header.attributes.pop(PLAIN, "[]")):
        events = events.with_columns(
            pl.lit(None, pl.String).alias(key) for key in plain if key not in events.columns
        )
        events = events[[*(key for key in events.columns if key not in plain), *plain]]
    trace = pl.Series(np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths))
    return Traces(
        name=file.name,
        cells=events,
        place=lambda row: f"trace {trace[row] + 1:,}, event {row - lengths[: trace[row]].sum() + 1:,}",
        untyped=untyped,
        plain=plain,
        notes=tuple(notes),
        trace=trace,
        cases=Sheet(name=file.name, cells=cases, untyped=untyped_in_cases),
        classifiers={
            name: classifier_keys(keys, events.columns) for name, keys in header.classifiers.items()
        },
        attributes=header.attributes,
    )


def _declared(text: str) -> tuple[str, ...]:
    try:
        return tuple(dict.fromkeys(map(str, json.loads(text))))
    except (ValueError, TypeError):
        raise InputError(f"The log's attribute '{PLAIN}' is damaged. Delete it.") from None


def _parts(file: File, header: Header) -> Iterator[Part]:
    """Yield the file's traces in order, and add all else to the header."""
    document = Document(file.name, "log", "an XES log", text=False)

    def parsed(*, but_last: bool) -> Iterator[Part]:
        finished = document.take(but_last=but_last)
        for element in finished:
            if local(element) not in ("trace", _PROBE):
                header.add(element)
        traces = [each for each in finished if local(each) == "trace"]
        if traces and (part := tabulate(tags_of(traces, header))):
            yield part

    for piece, part, lines in _scanned(_pieces(file)):
        if part and _is_between_traces(document):
            yield from parsed(but_last=False)
            document.skipped_lines += lines
            yield part
        else:
            for start in range(0, len(piece), BLOCK_BYTES):
                document.feed(piece[start : start + BLOCK_BYTES])
                yield from parsed(but_last=True)
    document.close()
    yield from parsed(but_last=False)


def _is_between_traces(document: Document) -> bool:
    """Ask the parser where it is, since text that looks like traces could stand inside a comment."""
    if document.root is None:
        return False
    before = len(document.root)
    document.feed(f"<{_PROBE}/>".encode())
    return len(document.root) > before and document.root[-1].tag == _PROBE


def _pieces(file: File) -> Iterator[bytes]:
    """Cut a document before its first trace, and then after the last trace that ends in each block."""
    waiting: list[bytes | memoryview] = []
    in_header = True
    for block in utf8_blocks(file, BLOCK_BYTES):
        start = 0
        if in_header and b"<trace>" in block:
            start, in_header = block.find(b"<trace>"), False
            yield block[:start]
        end = block.rfind(b"</trace>", start) + len(b"</trace>")
        if end >= len(b"</trace>"):
            yield b"".join([*waiting, memoryview(block)[start:end]])
            waiting, start = [], end
        waiting.append(block[start:])
        if in_header or len(waiting) * BLOCK_BYTES > MAX_TRACE_BYTES:  # Let the parser judge what this is.
            yield b"".join(waiting)
            waiting = []
    yield b"".join(waiting)


def _scanned(pieces: Iterator[bytes]) -> Iterator[tuple[bytes, Part | None, int]]:
    """Yield each piece with its traces, if it is flat, and its number of lines. Few are in hand at a time."""

    def work(piece: bytes) -> tuple[bytes, Part | None, int]:
        tags = scan(piece)
        return (
            piece,
            tabulate(tags) if tags else None,
            int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n"))),
        )

    threads = min(os.cpu_count() or 1, 6)
    pending: deque[Future[tuple[bytes, Part | None, int]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for piece in pieces:
            pending.append(pool.submit(work, piece))
            if len(pending) > threads + 1:
                yield pending.popleft().result()
        yield from (each.result() for each in pending)


def _join(
    parts: Sequence[Mapping[tuple[str, str], pl.Series]], heights: list[int]
) -> tuple[pl.DataFrame, frozenset[str]]:
    """Return one column for each key, and the keys whose values did not all have their declared type."""
    dtypes = {name: column.dtype for part in parts for name, column in part.items()}
    check_attributes(len(dtypes))
    if len(dtypes) * sum(heights) > MAX_CELLS:
        raise InputError(
            f"The log has {len(dtypes):,} attributes on {sum(heights):,} rows; the limit is {MAX_CELLS:,} cells."
        )
    by_key: dict[str, list[pl.Series]] = {}
    for name, dtype in dtypes.items():
        empty = pl.Series(dtype=dtype)
        pieces = [
            part[name] if name in part else empty.clear(height)
            for part, height in zip(parts, heights, strict=True)
        ]
        by_key.setdefault(name[1], []).append(pl.concat(pieces, rechunk=False))
    columns = {key: _merge(each) for key, each in by_key.items()}
    untyped = frozenset(key for kind, key in dtypes if kind == "untyped")
    return pl.DataFrame(columns or None, height=sum(heights)), untyped


def _merge(columns: list[pl.Series]) -> pl.Series:
    """Lay the columns of one key over each other. Whole and decimal numbers mix; other types become text."""
    if len({column.dtype for column in columns}) > 1:
        common = pl.Float64 if all(column.dtype.is_numeric() for column in columns) else pl.String
        columns = [column.cast(common) for column in columns]
    return columns[0] if len(columns) == 1 else pl.select(pl.coalesce(columns)).to_series()


def _with_defaults(
    table: pl.DataFrame, defaults: list[Attribute], scope: str, notes: list[str]
) -> pl.DataFrame:
    """Give global attributes to those that lack them, unless the declared value is only a placeholder."""
    for kind, key, value in defaults:
        present = [table[key]] if key in table.columns else []
        lacking = present[0].null_count() if present else table.height
        if key == "concept:name":  # An event needs some name, but a default would make all of them alike.
            meant = scope == "event" and bool(present)
        else:
            meant = kind != "date" and value.lower() not in (*_PLACEHOLDERS, key.lower().rpartition(":")[2])
        if lacking and meant:
            default = typed_value(kind, value).new_from_index(0, table.height)
            table = table.with_columns(_merge([*present, default]).alias(key))
            notes.append(f"{lacking:,} {scope}(s) lack '{key}' and took the log's default, '{value}'.")
    return table
