"""Object-centric logs in OCEL 2.0, flattened to a log by the type of object."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

import polars as pl

import workbench as wb
from workbench.toolkit import listing, suggestion
from workbench_pm4py.library import quiet_pm4py

_FORMATS = {
    "sqlite": rb"SQLite format 3\0",
    "json": rb'(?s)(\xef\xbb\xbf)?\s*\{.*"(objectTypes|eventTypes|relationships)"\s*:',
    "xml": rb"(?s).*<log\b.*<(object-types|event-types)\b",
}
SAMPLES, SAMPLE_BYTES = 100, 500
_TIME_WITH_OFFSET = re.compile(rb"[12](?!970)\d{3}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)")
"""All three formats hold their times as such text. 1970 marks an attribute's first value, not a moment."""


@wb.stored("workbench_pm4py.ObjectLog")
@dataclass(frozen=True, eq=False)
class ObjectLog(wb.Result):
    """Events, objects, and which event concerns which object."""

    noun: ClassVar[str] = "an object-centric log"

    events: pl.DataFrame
    objects: pl.DataFrame
    relations: pl.DataFrame

    def view(self) -> list[wb.Block]:
        types = self.objects.group_by(type="ocel:type").len("objects").sort("type")
        return [wb.Table("Objects", types, id="object_types", roles={"type": "text", "objects": "count"})]


def _format(head: bytes) -> str | None:
    return next((name for name, start in _FORMATS.items() if re.match(start, head)), None)


@wb.reader(".jsonocel", ".xmlocel", ".sqlite", ".json", ".xml", recognises=_format)
@wb.needs("pm4py", "pm4py")
def read_ocel(file: wb.File) -> ObjectLog:
    if not (format := _format(file.head())):
        raise wb.InputError(f"{file.name} is no OCEL 2.0 file, nor in any other format that can be read.")
    with quiet_pm4py() as pm4py, TemporaryDirectory() as folder:
        path = Path(folder, f"log.{format}")
        path.write_bytes(content := file.read().removeprefix(b"\xef\xbb\xbf"))
        try:
            log = getattr(pm4py, f"read_ocel2_{format}")(str(path))
        except Exception as error:  # pm4py has no error of its own for a bad file.
            raise wb.InputError(
                f"{file.name} is a damaged OCEL 2.0 file: pm4py says {type(error).__name__}: {error}."
            ) from None
    if log.relations.empty:
        raise wb.InputError(f"{file.name} relates no event to an object.")
    events, relations = _table(log.events), _table(log.relations[["ocel:eid", "ocel:oid"]])
    return ObjectLog(_in_own_zone(events, content), _table(log.objects), relations)


def _in_own_zone(events: pl.DataFrame, content: bytes) -> pl.DataFrame:
    """Return the events in the zone of the file's offsets, or in none if it has none. pm4py gives all times in UTC."""
    in_utc = pl.col("ocel:timestamp").dt.replace_time_zone("UTC")
    starts = range(0, len(content), max(SAMPLE_BYTES, len(content) // SAMPLES))
    sample = b"\n".join(content[start : start + SAMPLE_BYTES] for start in starts)
    written = list(map(bytes.decode, _TIME_WITH_OFFSET.findall(sample) or _TIME_WITH_OFFSET.findall(content)))
    if not written:
        return events.with_columns(in_utc.dt.replace_time_zone(None))
    if all(time.endswith(("Z", "+00:00")) for time in written):
        return events.with_columns(in_utc)
    times = pl.DataFrame({"case": "all", "activity": "any", "timestamp": written})
    return events.with_columns(in_utc.dt.convert_time_zone(wb.read_log(times, bad_rows="skip").timezone))


def _table(frame: Any) -> pl.DataFrame:
    ids = pl.selectors.by_name("ocel:eid", "ocel:oid", require_all=False)
    return wb.read_table(frame).with_columns(ids.cast(pl.String))


@wb.conversion
def log_of_objects(
    log: ObjectLog,
    *,
    object_type: str | None = None,
    timezone: str | None = None,
    ends: tuple[wb.Activity, ...] = (),
    now: str | datetime | date | None = None,
) -> wb.EventLog:
    """Return the log in which each object of one type is a case, with every event that concerns it.

    Args:
        object_type: In an OCEL file, the type of the objects that are the cases.
        timezone: The log's zone, such as Europe/Berlin. By default it is that of the file's offsets.
        ends: A case is open until it has one of these activities. By default open cases are recognised.
        now: The date or time as of which open cases have their age; later events are left out. By default the last.
    """
    types = log.objects["ocel:type"].unique().sort().to_list()
    if object_type is None and len(types) > 1:
        raise wb.InputError(f"The cases could be the objects of {listing(types)}.", options=["object_type"])
    if (chosen := object_type or types[0]) not in types:
        raise wb.InputError(
            f"There is no object type '{chosen}'. {suggestion(chosen, types)}", options=["object_type"]
        )
    objects = log.objects.filter(pl.col("ocel:type") == chosen).drop("ocel:type")
    objects = objects.unique("ocel:oid", maintain_order=True)
    objects = objects.rename(lambda name: name if name == "ocel:oid" else f"case:{name}")
    related = log.events.join(log.relations.unique(maintain_order=True), "ocel:eid", maintain_order="left")
    rows = related.join(objects, "ocel:oid", maintain_order="left")
    if rows.is_empty():
        raise wb.InputError(f"No event concerns an object of '{chosen}'.", options=["object_type"])
    rows = rows.select(column.name for column in rows if column.count())
    flat = wb.read_log(
        rows,
        case="ocel:oid",
        activity="ocel:activity",
        timestamp="ocel:timestamp",
        start="",
        transition="",
        timezone=timezone,
        ends=ends,
        now=now,
    )
    kept = rows["ocel:eid"].n_unique()
    note = (
        f"Each '{chosen}' is a case, but for {objects.height - rows['ocel:oid'].n_unique():,} without events. "
        f"{log.events.height - kept:,} events concern none and are left out; "
        f"{rows.height - kept:,} are copies of one that concerns several."
    )
    return replace(flat, notes=(note,))


@wb.analyser
@wb.needs("pm4py", "pm4py")
def flatten(log: ObjectLog, *, object_type: str | None = None) -> wb.EventLog:
    """Turn an OCEL 2.0 file into an event log whose cases are the objects of one type.

    Args:
        log: An OCEL 2.0 file: JSON, XML or SQLite. Reading it needs the extra pm4py.
        object_type: The type of the objects that are the cases.
    """
    return log_of_objects(log, object_type=object_type)
