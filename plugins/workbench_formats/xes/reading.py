"""Event logs in XES (IEEE 1849).

The file is cut into pieces of whole traces. Threads check and tabulate the pieces that hold nothing but flat
attributes, which is nearly all of a real log. Everything else goes through the XML parser, in file order.
A piece that passed its checks is balanced, well-formed XML, so the parser loses nothing by not seeing it.
"""

import json
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from xml.etree.ElementTree import Element

import numpy as np
import polars as pl

from workbench import File, InputError, Notes, reader
from workbench.toolkit import listing
from workbench_formats.inference.zones import offsets_of
from workbench_formats.sheet import Sheet, Traces
from workbench_formats.xes.elements import Header, classifier_keys, tags_of
from workbench_formats.xes.scanner import scan
from workbench_formats.xes.tags import Columns, Part, check_attributes, tabulate, typed_value
from workbench_formats.xml_documents import Document, has_root, local, utf8_blocks

BLOCK_BYTES = 3 * 2**20
MAX_TRACE_BYTES = 512 * 2**20
MAX_CELLS = 500_000_000

PLAIN = "workbench:attributes"
"""The log attribute in which we list the event attributes that have no role, in their order."""
ZONE = "workbench:timezone"

_PLACEHOLDERS = ("", "unknown", "__invalid__", "string")
_PROBE = "workbench.probe"


@reader(".xes", recognises=has_root("log"))
def read_xes(file: File) -> Traces:
    header, parts, loose = _read_parts(file)
    case_keys = _case_keys(loose, header)
    if not parts and not case_keys:
        cause = ", and no classifier of traces tells the cases of its events" if loose else ""
        raise InputError(f"{file.name} has no traces{cause}.")
    if loose and not case_keys:
        header.set_aside["event"] += sum(int(part.lengths.sum()) for part in loose)
        loose = []
    lengths = np.concatenate([np.zeros(0, np.int64), *(part.lengths for part in parts)])
    trace = pl.Series(np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths))
    cases, untyped_in_cases = _join([(part.cases, len(part.lengths)) for part in parts])
    events, untyped = _join([(part.events, int(part.lengths.sum())) for part in parts + loose])
    if loose:
        cases, events, trace = _with_loose_events(file.name, cases, events, trace, case_keys)
    cases, case_notes = _with_defaults(cases, header, "trace")
    events, event_notes = _with_defaults(events, header, "event")
    is_saved_log = PLAIN in header.attributes
    if plain := _declared(header.attributes.pop(PLAIN, "[]")):
        lacking = [key for key in plain if key not in events.columns]
        events = events.with_columns(pl.lit(None, pl.String).alias(key) for key in lacking)
        events = events[[*(key for key in events.columns if key not in plain), *plain]]
    timezone = header.attributes.pop(ZONE, None)
    classifiers = {name: classifier_keys(keys, events.columns) for name, keys in header.classifiers.items()}

    def place(row: int) -> str:
        return f"trace {trace[row] + 1:,}, event {row - trace.search_sorted(trace[row], side='left') + 1:,}"

    return Traces(
        name=file.name,
        cells=events,
        place=place,
        untyped=untyped,
        declared=plain,
        timezone=timezone,
        offsets=offsets_of(_sampled_times(parts + loose)),
        is_saved_log=is_saved_log,
        notes=(*_notes_on_losses(header, parts), *case_notes, *event_notes),
        trace=trace,
        cases=Sheet(name=file.name, cells=cases, untyped=untyped_in_cases),
        classifiers=classifiers,
        attributes=header.attributes,
    )


def _notes_on_losses(header: Header, parts: Sequence[Part]) -> Iterator[str]:
    for tag, count in header.set_aside.items():
        yield f"{count:,} <{tag}> element(s) stood where none can be read and were set aside."
    if repeats := sum(part.repeated_keys for part in parts):
        yield f"{repeats:,} attribute(s) repeat a key of their event or trace; the last value was kept."


def _sampled_times(parts: Sequence[Part]) -> pl.Series:
    """Return each part's earliest and latest time, and a few hundred others in all."""
    step = 1 + len(parts) // 8
    times = [time for part in parts for time in (*part.times[:2], *part.times[2::step])]
    return pl.Series(times, dtype=pl.String)


def _case_keys(loose: Sequence[Part], header: Header) -> list[str]:
    """Return the attributes that tell the case of an event outside any trace, if those events have them."""
    known = {key for part in loose for _, key in part.events}
    keys = classifier_keys(header.trace_keys, known) or ["case:concept:name"]
    return keys if set(keys) <= known else []


def _with_loose_events(
    name: str, cases: pl.DataFrame, events: pl.DataFrame, trace: pl.Series, keys: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame, pl.Series]:
    """Give each event after those of the traces to the trace that its keys name, or to a new one."""
    ids = events[len(trace) :].select(pl.concat_str(keys, separator="+")).to_series()
    if ids.has_nulls():
        count = ids.null_count()
        raise InputError(f"{name}: {count:,} event(s) outside any trace lack {listing(keys)}, their case.")
    named = cases.get_column("concept:name", default=pl.Series(dtype=pl.String).clear(cases.height))
    new = ids.filter(~ids.is_in(named.implode())).unique(maintain_order=True)
    numbers = {id: number for number, id in reversed(list(enumerate([*named, *new])))}
    trace = pl.concat([trace, pl.Series([numbers[id] for id in ids], dtype=pl.UInt32)])
    order = np.argsort(trace.to_numpy(), kind="stable")
    all_cases = [cases.with_columns(named.alias("concept:name")), new.to_frame("concept:name")]
    return pl.concat(all_cases, how="diagonal"), events[order], trace[order]


def _declared(text: str) -> tuple[str, ...]:
    try:
        return tuple(dict.fromkeys(map(str, json.loads(text))))
    except (ValueError, TypeError):
        raise InputError(f"The log's attribute '{PLAIN}' is damaged. Delete it.") from None


def _read_parts(file: File) -> tuple[Header, list[Part], list[Part]]:
    """Return what a file declares, its traces in order, and the events outside any trace."""
    document = Document(file.name, "log", "an XES log", text=False)
    header = Header()
    parts: list[Part] = []
    loose: list[Part] = []

    def take_parsed(*, but_last: bool) -> None:
        traces, outside = [], Element("trace")
        for element in document.take(document.root, but_last=but_last):
            if local(element) == "trace":
                traces.append(element)
            elif local(element) == "event":
                outside.append(element)
            elif local(element) != _PROBE:
                header.add(element)
        if len(outside) and (part := tabulate(tags_of([outside], header))):
            loose.append(part)
        if traces and (part := tabulate(tags_of(traces, header))):
            parts.append(part)

    for piece, part, lines in _scanned(_pieces(file)):
        if part and _is_between_traces(document):
            take_parsed(but_last=False)
            document.skipped_lines += lines
            parts.append(part)
        else:
            for start in range(0, len(piece), BLOCK_BYTES):
                document.feed(piece[start : start + BLOCK_BYTES])
                take_parsed(but_last=True)
    document.close()
    take_parsed(but_last=False)
    return header, parts, loose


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
        lines = int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
        return piece, tabulate(tags) if tags else None, lines

    threads = min(os.cpu_count() or 1, 6)
    pending: deque[Future[tuple[bytes, Part | None, int]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for piece in pieces:
            pending.append(pool.submit(work, piece))
            if len(pending) > threads + 1:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _join(parts: Sequence[tuple[Columns, int]]) -> tuple[pl.DataFrame, frozenset[str]]:
    """Return one table of the parts' columns and heights, and the keys whose values lacked their declared type."""
    dtypes = {name: column.dtype for part, _ in parts for name, column in part.items()}
    check_attributes(len(dtypes))
    rows = sum(height for _, height in parts)
    if len(dtypes) * rows > MAX_CELLS:
        limit = f"the limit is {MAX_CELLS:,} cells"
        raise InputError(f"The log has {len(dtypes):,} attributes on {rows:,} rows; {limit}.")
    by_key: dict[str, list[pl.Series]] = {}
    for (kind, key), dtype in dtypes.items():
        empty = pl.Series(dtype=dtype)
        pieces = [part[kind, key] if (kind, key) in part else empty.clear(height) for part, height in parts]
        by_key.setdefault(key, []).append(pl.concat(pieces, rechunk=False))
    columns = {key: _merge(of_types) for key, of_types in by_key.items()}
    untyped = frozenset(key for kind, key in dtypes if kind == "untyped")
    return pl.DataFrame(columns or None, height=rows), untyped


def _merge(columns: list[pl.Series]) -> pl.Series:
    """Lay the columns of one key over each other. Whole and decimal numbers mix; other types become text."""
    if len({column.dtype for column in columns}) > 1:
        common = pl.Float64 if all(column.dtype.is_numeric() for column in columns) else pl.String
        columns = [column.cast(common) for column in columns]
    return columns[0] if len(columns) == 1 else pl.select(pl.coalesce(columns)).to_series()


def _with_defaults(table: pl.DataFrame, header: Header, scope: str) -> tuple[pl.DataFrame, Notes]:
    """Return traces or events with the global attributes that they lack, unless those are only placeholders."""
    notes = []
    for kind, key, value in header.defaults.get(scope, []):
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
    return table, tuple(notes)
