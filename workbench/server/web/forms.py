"""Forms and their fields, from a function's parameters."""

import json
from asyncio import to_thread
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args, get_origin

import polars as pl
from annotated_types import Interval

from workbench.model.log import EventLog
from workbench.plugin.analyser import analysers, data_types
from workbench.plugin.conversion import noun, reader_options
from workbench.plugin.pages import Panel
from workbench.plugin.registry import unmet_need
from workbench.plugin.signature import Among, Parameter, choices_of
from workbench.server.http.schema import offered
from workbench.server.jobs.service import Service
from workbench.server.workspace.describing import Description, parameters_taking

MAX_OFFERED_ITEMS = 200
MAX_SHOWN_FIELDS = 6
NEEDED_ROLES = "case", "activity"

Control = Literal["select", "several", "checkbox", "number", "share", "lines", "text"]


@dataclass(frozen=True)
class Field:
    name: str
    help: str
    control: Control
    required: bool
    default: str
    """As text, for when the field is left alone."""
    choices: Sequence[tuple[str, str]] = ()
    """The JSON and the label of each."""


@dataclass(frozen=True)
class Form:
    """A panel, ready to be drawn."""

    panel: Panel
    takes: str
    """The parameter that gets the page's item."""
    description: str
    lacks: str
    shown: list[Field]
    folded: list[Field]


async def form_of(panel: Panel, description: Description, service: Service, show_first: bool = False) -> Form:
    """Return a panel's form. In plain view are the required fields, and those that it names or else the first."""
    analyser, taker = analysers[panel.analyser], description.takers.get(panel.analyser, "")
    data = {parameter.name: parameter for parameter in analyser.signature.data}
    takes_table = taker in data and pl.DataFrame in data_types(data[taker])
    columns = description.columns if takes_table else description.attributes
    other_data = [
        parameter for name, parameter in data.items() if name != taker and name not in panel.inputs_from
    ]
    fields = await _data_fields(panel.analyser, other_data, service) if other_data else {}
    for option in offered(analyser.signature.options):
        fields[option.name] = field_of(option, columns, description.activities)
    required = [name for name, field in fields.items() if field.required]
    plain = list(fields)[:MAX_SHOWN_FIELDS] if show_first else panel.shown
    shown = [fields.pop(name) for name in (*required, *plain) if name in fields]
    folded = list(fields.values())
    return Form(panel, taker, analyser.signature.description, unmet_need(analyser.run), shown, folded)


async def _data_fields(analyser: str, parameters: list[Parameter], service: Service) -> dict[str, Field]:
    """Return, for each parameter, a choice among the items that it takes."""
    files = await to_thread(service.workspace.items, "file")
    results = await to_thread(service.workspace.items, "result")
    items = files[:MAX_OFFERED_ITEMS] + results[:MAX_OFFERED_ITEMS]
    taking = await service.workers.run(parameters_taking, analyser, list(map(service.input_of, items)))
    fields = {}
    for parameter in parameters:
        suiting = [item for item in items if parameter.name in taking.get(item.id, ())]
        choices = [(json.dumps(item.id), f"{item.name} {item.about.get('of', '')}") for item in suiting]
        help = parameter.help or noun(data_types(parameter)[0])
        fields[parameter.name] = Field(parameter.name, help, "select", parameter.required, "", choices)
    return fields


def reading_fields(description: Description) -> list[Field]:
    """Return the reader's options. A column shows what was recognised and, unless a log needs it, may be none."""
    fields = []
    for option in offered(reader_options(EventLog)):
        if option.name not in description.options:
            continue
        field = field_of(option, description.columns, description.activities)
        is_column = choices_of(option.annotation) == Among("columns")
        if is_column and field.choices and option.name not in NEEDED_ROLES:
            field = replace(field, choices=[*field.choices, ('""', "(none)")])
        fields.append(replace(field, default=description.roles.get(option.name, field.default)))
    return fields


def field_of(option: Parameter, columns: Sequence[str] = (), activities: Sequence[str] = ()) -> Field:
    parts, values = list(_parts(option.annotation)), choices_of(option.annotation)
    if isinstance(values, Among):
        values = list(columns if values.source == "columns" else activities)
    if bool in parts and option.default is None:
        values = [True, False]
    default = "" if option.required or option.default in (None, ()) else _label(option.default)
    choices = [(json.dumps(value, default=str), _label(value)) for value in values]
    return Field(option.name, option.help, _control(parts, bool(choices)), option.required, default, choices)


def _control(parts: list[Any], has_choices: bool) -> Control:
    if any(get_origin(part) in (tuple, list, set, frozenset) for part in parts):
        return "several" if has_choices else "lines"
    if has_choices:
        return "select"
    if bool in parts:
        return "checkbox"
    if Interval(ge=0, le=1) in parts:
        return "share"
    return "number" if str not in parts and (int in parts or float in parts) else "text"


def _label(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from _parts(argument)
