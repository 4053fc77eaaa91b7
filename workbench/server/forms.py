"""The fields of a form, from a function's parameters."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from annotated_types import Interval

from workbench.plugin.signature import Among, Parameter, choices_of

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

    @property
    def label(self) -> str:
        return self.name.replace("_", " ").capitalize()


def field_of(parameter: Parameter, columns: Sequence[str], activities: Sequence[str]) -> Field:
    parts, choices = list(_parts(parameter.annotation)), choices_of(parameter.annotation)
    if isinstance(choices, Among):
        choices = list(columns if choices.source == "columns" else activities)
    if bool in parts and parameter.default is None:
        choices = [True, False]
    many = any(get_origin(each) in (tuple, list, set, frozenset) for each in parts)
    control: Control = "text"
    if many:
        control = "several" if choices else "lines"
    elif choices:
        control = "select"
    elif bool in parts:
        control = "checkbox"
    elif Interval(ge=0, le=1) in parts:
        control = "share"
    elif str not in parts and (int in parts or float in parts):
        control = "number"
    default = "" if parameter.required or parameter.default in (None, ()) else _label(parameter.default)
    return Field(parameter.name, parameter.help, control, parameter.required, default, choices_for(choices))


def choices_for(values: Sequence[Any]) -> list[tuple[str, str]]:
    return [(json.dumps(each, default=str), _label(each)) for each in values]


def _label(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for each in get_args(annotation):
        yield from _parts(each)
