"""A log as XES. An event with a duration has its start in `start_timestamp`, as pm4py expects."""

import json
from collections.abc import Mapping
from datetime import datetime

import polars as pl

from workbench import EventLog, InputError, writer
from workbench_formats.inference.roles import ROLE_COLUMNS, XES_NAMES
from workbench_formats.logs.status import with_status_columns
from workbench_formats.logs.writing import standard_types
from workbench_formats.xes.reading import PLAIN, ZONE

BATCH = 100_000

_EXTENSIONS = {"Concept": "concept", "Time": "time", "Organizational": "org", "Lifecycle": "lifecycle"}
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
_TAGS = {str: "string", int: "int", float: "float", bool: "boolean", datetime: "date"}


@writer(".xes", "application/xml")
def write_xes(log: EventLog) -> bytes:
    if not log.cases.height:
        raise InputError("The log has no cases, and an XES file without any could not be read again.")
    events = log.local(_keyed(log.events.drop("case"), {role: XES_NAMES[role] for role in ROLE_COLUMNS[1:]}))
    keys = zip(events.columns, log.events.columns[1:], strict=True)
    parts = [_head(log, plain=[key for key, name in keys if name not in ROLE_COLUMNS]).encode()]
    cases = log.local(_keyed(with_status_columns(log).cases, {"case": "concept:name"}))
    for first in range(0, cases.height, BATCH):
        start, end = log.events["case"].search_sorted(pl.Series([first, first + BATCH]))
        openings = "\t<trace>\n" + _attributes(cases[first : first + BATCH], "\t\t")
        of_events = "\t\t<event>\n" + _attributes(events[start:end], "\t\t\t") + "\t\t</event>\n"
        closings = pl.repeat("\t</trace>\n", len(openings), eager=True)
        numbers = pl.int_range(first, first + len(openings), dtype=pl.UInt32, eager=True)
        case = pl.concat([numbers, log.events["case"][start:end], numbers])
        pieces = pl.DataFrame({"case": case, "text": pl.concat([openings, of_events, closings])})
        parts.append(pieces.sort("case", maintain_order=True)["text"].str.join().cast(pl.Binary).item())
    return b"".join([*parts, b"</log>\n"])


def _head(log: EventLog, plain: list[str]) -> str:
    """Return all that stands before the first trace. `plain` are the keys of the events' attributes."""
    attributes = {**log.attributes, PLAIN: json.dumps(plain), ZONE: log.timezone}
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>\n<log xes.version="1849-2016" xmlns="http://www.xes-standard.org/">\n',
        *(
            f'\t<extension name="{name}" prefix="{prefix}" uri="http://www.xes-standard.org/{prefix}.xesext"/>\n'
            for name, prefix in _EXTENSIONS.items()
        ),
        '\t<global scope="event">\n\t\t<string key="concept:name" value="UNKNOWN"/>\n\t</global>\n',
        '\t<classifier name="Activity" keys="concept:name"/>\n',
        _attributes(pl.DataFrame({key: [value] for key, value in attributes.items()}), "\t")[0],
    ]
    return "".join(lines)


def _keyed(rows: pl.DataFrame, keys: Mapping[str, str]) -> pl.DataFrame:
    """Return rows with the standard keys for their roles. An attribute that has one of those makes way."""
    roles = {name: keys[name] for name in rows.columns if name in keys}
    displaced = {name: f"{name} (attribute)" for name in rows.columns if name in roles.values()}
    return standard_types(rows, "XES").rename(displaced | roles)


def _attributes(rows: pl.DataFrame, indent: str) -> pl.Series:
    """Return each row's values as XML elements."""

    def element(column: pl.Series) -> pl.Series:
        if column.dtype == pl.String:
            value = _escaped(column)
        elif column.dtype == pl.Datetime:
            value = column.dt.to_string("%+")
        else:
            value = column.cast(pl.String).replace({"inf": "INF", "-inf": "-INF"})
        key = _escaped(pl.Series(column.name, [column.name]))[0]
        return f'{indent}<{_TAGS[column.dtype.to_python()]} key="{key}" value="' + value + '"/>\n'

    return pl.select(pl.concat_str(map(element, rows), ignore_nulls=True)).to_series()


def _escaped(text: pl.Series) -> pl.Series:
    if len(illegal := text.filter(text.str.contains(r"[\x00-\x08\x0b\x0c\x0e-\x1f\uFFFE\uFFFF]"))):
        raise InputError(
            f"XML cannot hold the control character in {illegal[0]!r:.80} of '{text.name}'. Save as .parquet."
        )
    return text.str.replace_many(_ESCAPES)
