"""What an item holds and what can be done with it, as its pages need to know. This runs in a worker."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import polars as pl

from workbench.errors import InputError
from workbench.model.log import EventLog
from workbench.plugin import stored_results
from workbench.plugin.analyser import analysers, data_types
from workbench.plugin.conversion import readers_of, route
from workbench.plugin.signature import Parameter
from workbench.server.inputs import Stored, source_of
from workbench.storage.file import File
from workbench.view import html
from workbench.view.blocks import Table

KINDS = {"log": "summary", "plan": "plan", "program": "solve", "net": "soundness"}
"""Each kind of data that has pages of its own, with an analyser that takes it."""
PREVIEW_ROWS = 8
MAX_CHOICES = 2_000


@dataclass
class Description:
    kind: str = "other"
    takers: dict[str, str] = field(default_factory=dict)
    """The analysers that take it, each with the parameter that does."""
    columns: list[str] = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)
    activities: list[str] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    questions: dict[str, InputError] = field(default_factory=dict)
    """Why it cannot be read as a kind of data that its format could hold."""
    options: list[str] = field(default_factory=list)
    """Those that reading it can take."""
    cells: str = ""
    events: str = ""
    """The first rows of the file and of the log, as HTML."""


def held_by(stored: Stored) -> list[type]:
    if stored.kind == "file":
        return [each.signature.returns for each in readers_of(File(stored.name, stored.path))]
    return [stored_results.class_of(stored.path)]


def takes(parameter: Parameter, held: Iterable[type]) -> bool:
    return any(route(each, wanted) is not None for each in held for wanted in data_types(parameter))


def takers_of(held: Sequence[type]) -> dict[str, str]:
    found = {
        name: [each.name for each in own.signature.data if takes(each, held)]
        for name, own in analysers.installed.items()
    }
    return {name: parameters[0] for name, parameters in found.items() if parameters}


def analysers_of(stored: Stored) -> list[str]:
    """Return the analysers whose first data a file can be."""
    return [
        name
        for name, taker in takers_of(held_by(stored)).items()
        if taker == analysers[name].signature.data[0].name
    ]


def suiting(name: str, items: Sequence[Stored]) -> dict[str, list[str]]:
    """Return, for each data parameter of an analyser, the ids of the items that it takes."""
    ids: dict[str, list[str]] = {each.name: [] for each in analysers[name].signature.data}
    for item in items:
        try:
            held = held_by(item)
        except (InputError, OSError):
            continue
        for parameter in analysers[name].signature.data:
            ids[parameter.name] += [item.path.name] * takes(parameter, held)
    return ids


def describe(stored: Stored) -> Description:
    held, found = held_by(stored), Description()
    failed: list[type] = []
    for kind, name in KINDS.items():
        wanted = (
            data_types(analysers[name].signature.data[0])[0] if name in analysers.installed else type(None)
        )
        steps = next((each for each in (route(own, wanted) for own in held) if each is not None), None)
        if steps is None or (steps and stored.kind == "result" and kind != "net"):
            continue
        if found.kind != "other":
            failed.append(wanted)
            continue
        try:
            data: object = source_of(stored).to(wanted)
        except InputError as error:
            found.questions[kind] = error
            failed.append(wanted)
            continue
        found.kind, found.questions, found.notes = kind, {}, list(getattr(data, "notes", ()))
        if isinstance(data, EventLog):
            _describe_log(data, found)
    found.takers = {
        name: taker
        for name, taker in takers_of(held).items()
        for parameter in analysers[name].signature.data
        if parameter.name == taker and not _only_through(parameter, failed, held)
    }
    if stored.kind == "file":
        _describe_cells(stored, held[0], found)
    return found


def _only_through(parameter: Parameter, failed: Sequence[type], held: Sequence[type]) -> bool:
    """Tell whether every way from the item to a parameter leads through a type that it cannot be."""
    routes = (route(each, wanted) for each in held for wanted in data_types(parameter))
    return all(any(step.returns in failed for step in steps) for steps in routes if steps is not None)


def _describe_log(log: EventLog, found: Description) -> None:
    found.activities, found.roles = list(log.activities[:MAX_CHOICES]), dict(log.roles)
    found.attributes = [
        name for name in (*log.events.columns, *log.cases.columns) if name not in ("case", "activity")
    ]
    first = log.local(EventLog(log.cases, log.events.head(PREVIEW_ROWS)).to_polars())
    found.events = html.bare([Table("As a log", first, excerpt=True)])


def _describe_cells(stored: Stored, held: type, found: Description) -> None:
    """A reader of tables gives a frame, or an object whose first frame is the cells."""
    first = readers_of(File(stored.name, stored.path))[0].signature
    found.options = [each.name for step in (first, *(route(held, EventLog) or ())) for each in step.options]
    try:
        read: object = source_of(stored).to(held)
    except InputError as error:
        found.questions.setdefault("log", error)
        return
    cells = next(
        (each for each in (read, *getattr(read, "__dict__", {}).values()) if isinstance(each, pl.DataFrame)),
        None,
    )
    if cells is not None and found.kind in ("log", "other"):
        found.columns = cells.columns[:MAX_CHOICES]
        found.cells = html.bare([Table("In the file", cells.head(PREVIEW_ROWS), excerpt=True)])
