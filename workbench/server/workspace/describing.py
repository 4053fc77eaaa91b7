"""What an item holds and what can be done with it, as its page needs to know. This runs in a worker."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import polars as pl

from workbench.errors import InputError
from workbench.model.log import EventLog
from workbench.plugin.analyser import analysers, data_types
from workbench.plugin.conversion import Route, noun, route
from workbench.plugin.pages import installed_pages
from workbench.plugin.signature import Parameter
from workbench.server.workspace.inputs import Input
from workbench.view import html
from workbench.view.blocks import Table

PREVIEW_ROWS = 8
MAX_CHOICES = 2_000


@dataclass
class Description:
    page_type: type | None = None
    """The type whose page it gets."""
    takers: dict[str, str] = field(default_factory=dict)
    """The analysers that take it, each with the parameter that does."""
    columns: list[str] = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)
    activities: list[str] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    on_open_cases: str = ""
    """How many of a log's cases are open, and why."""
    questions: dict[str, InputError] = field(default_factory=dict)
    """Why it cannot be read as a type that its format could hold, by that type's noun."""
    options: list[str] = field(default_factory=list)
    """Those that reading it can take."""
    preview: str = ""
    """The first rows of the log and of the file, as HTML."""

    @property
    def may_be_log(self) -> bool:
        return self.page_type in (EventLog, None)


def describe(given: Input) -> Description:
    """Return what an item holds. It gets the page of the first type that it can be read as."""
    held, description = given.types(), Description()
    page_types = _page_types(given, held)
    for page_type in page_types:
        try:
            data: object = given.open().to(page_type)
        except InputError as error:
            description.questions[noun(page_type)] = error
            continue
        description = _of_log(data) if isinstance(data, EventLog) else Description()
        description.page_type = page_type
        break
    ruled_out = [page_type for page_type in page_types if page_type is not description.page_type]
    for name, analyser in analysers.installed.items():
        taker = next((parameter for parameter in analyser.signature.data if takes(parameter, held)), None)
        if taker and takes(taker, held, ruled_out):
            description.takers[name] = taker.name
    if given.kind == "file":
        _add_cells(given, description)
    return description


def takes(parameter: Parameter, held: Sequence[type], avoiding: Sequence[type] = ()) -> bool:
    """Tell whether one of the held types converts to a parameter's, without becoming one of those to avoid."""
    routes = (steps for wanted in data_types(parameter) for steps in _routes(held, wanted))
    return any(all(step.returns not in avoiding for step in steps) for steps in routes)


def analysers_of(given: Input) -> list[str]:
    """Return the analysers whose first data a file can be."""
    held = given.types()
    data = {name: analyser.signature.data for name, analyser in analysers.installed.items()}
    return [name for name, parameters in data.items() if parameters and takes(parameters[0], held)]


def parameters_taking(name: str, inputs: Sequence[Input]) -> dict[str, list[str]]:
    """Return, for the id of each item that can be read, the parameters of an analyser that take it."""
    parameters, taking = analysers[name].signature.data, {}
    for given in inputs:
        with suppress(InputError, OSError):
            held = given.types()
            taking[given.path.name] = [parameter.name for parameter in parameters if takes(parameter, held)]
    return taking


def _routes(held: Sequence[type], wanted: type) -> Iterator[Route]:
    return (steps for held_type in held if (steps := route(held_type, wanted)) is not None)


def _page_types(given: Input, held: Sequence[type]) -> list[type]:
    """Return the types with a page that an item may be: the fewest conversions first, and of equals a log."""
    ranks = {}
    for page in installed_pages():
        steps = next(_routes(held, page.data_type), None)
        if steps is not None and (not steps or given.kind == "file" or page.converts_results):
            ranks[page.data_type] = len(steps), page.data_type is not EventLog
    return sorted(ranks, key=lambda page_type: ranks[page_type])


def _of_log(log: EventLog) -> Description:
    columns = *log.events.columns, *log.cases.columns
    first_events = log.local(EventLog(log.cases, log.events.head(PREVIEW_ROWS)).to_polars())
    return Description(
        attributes=[name for name in columns if name not in ("case", "activity")],
        activities=list(log.activities[:MAX_CHOICES]),
        roles=dict(log.roles),
        notes=list(map(str, log.notes)),
        on_open_cases=" ".join(log.open_notes) or "No case is open.",
        preview=html.bare([Table("As a log", first_events, excerpt=True, id="events")]),
    )


def _add_cells(given: Input, description: Description) -> None:
    """A reader of tables gives a frame, or an object whose first frame is the cells."""
    reader = given.readers()[0]
    steps = reader, *(route(reader.returns, EventLog) or ())
    description.options = [option.name for step in steps for option in step.options]
    try:
        content: object = given.open().to(reader.returns)
    except InputError as error:
        description.questions.setdefault(noun(EventLog), error)
        return
    parts = content, *getattr(content, "__dict__", {}).values()
    cells = next((part for part in parts if isinstance(part, pl.DataFrame)), None)
    if cells is not None and description.may_be_log:
        description.columns = cells.columns[:MAX_CHOICES]
        first_rows = cells.head(PREVIEW_ROWS)
        description.preview += html.bare([Table("In the file", first_rows, excerpt=True, id="cells")])
