"""Analysers: one annotated function becomes a Python call, a command and a route."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from types import NoneType
from typing import Any, TypeVar, get_args

from workbench.errors import InputError
from workbench.plugin.conversion import Source
from workbench.plugin.registry import Point
from workbench.plugin.result import Result
from workbench.plugin.signature import Parameter, Signature, validate

R = TypeVar("R", bound=Result)

RESERVED = frozenset(
    {"plugins", "samples", "serve"}  # Commands.
    | {"builtin", "cli", "errors", "model", "plugin", "reading", "server", "view"}  # Modules.
    | {"analyser", "conversion", "listing", "progress", "reader", "reduced", "suggestion", "writer"}
    | {"read_log", "read_net", "read_program", "read_table", "sample"}
    | {"decode_file", "encode", "in_unit", "require", "spell", "unit_of"}
    | {"columns", "conditions", "nearest", "seeded_torch"}
)


@dataclass(frozen=True)
class Analyser:
    """An analyser's signature, and the function that converts and validates before it calls."""

    signature: Signature
    run: Callable[..., Result]


analysers: Point[Analyser] = Point("analyser", reserved=RESERVED)


def analyser(function: Callable[..., R]) -> Callable[..., R]:
    """Offer a function in every interface.

    Its positional parameters are data and are converted to their annotations. Its keyword-only parameters
    are options and are validated against theirs. The notes of the data pass on to the result.
    """
    signature = Signature.of(function)
    name = function.__name__
    if not (isinstance(signature.returns, type) and issubclass(signature.returns, Result)):
        raise TypeError(f"{name} must return a subclass of workbench.Result")

    @wraps(function)
    def run(*positional: object, **named: Any) -> R:
        given = dict(zip((each.name for each in signature.data), positional, strict=False))
        if len(positional) > len(given) or given.keys() & named.keys():
            expected = ", ".join(each.name for each in signature.data)
            raise InputError(f"{name} takes {expected}, and its options by name.")
        given |= {each.name: named.pop(each.name) for each in signature.data if each.name in named}
        options = validate(signature.options, named, name)
        data = [_convert(given.get(each.name), each) for each in signature.data]
        result = function(*data, **options)
        notes = (note for each in (result, *data) if isinstance(each, Result) for note in each.notes)
        return dataclasses.replace(result, notes=tuple(dict.fromkeys(notes)))

    return analysers.register(run, name, Analyser(signature, run))


def data_types(parameter: Parameter) -> tuple[type, ...]:
    """Return the types that a data parameter takes, the preferred one first."""
    return tuple(each for each in get_args(parameter.annotation) if each is not NoneType) or (
        parameter.annotation,
    )


def _convert(given: object, parameter: Parameter) -> Any:
    if given is None:
        if parameter.required:
            raise InputError(f"'{parameter.name}' is required.")
        return parameter.default
    try:
        return (given if isinstance(given, Source) else Source(given)).to(*data_types(parameter))
    except InputError as error:
        error.parameter = parameter.name
        raise
