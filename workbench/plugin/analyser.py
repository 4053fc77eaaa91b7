"""Analysers: one annotated function becomes a Python call, a command and a route."""

import dataclasses
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from types import NoneType
from typing import Any, TypeVar, get_args

from workbench.errors import InputError
from workbench.plugin.conversion import Source
from workbench.plugin.registry import Point, versions
from workbench.plugin.result import Result
from workbench.plugin.signature import Parameter, Signature, validate
from workbench.storage.provenance import Provenance, identified_by_provenance, recorded

R = TypeVar("R", bound=Result)

_COMMANDS = "check_plugin new_plugin plugins reference samples serve"
_MODULES = """authoring builtin cli errors model notes plugin progress_reports reading server storage testing toolkit
view calendars charts child_process columns conditions theme"""
_FUNCTIONS = """analyser conversion decode_file encode in_unit merged_notes nearest needs progress read_log read_net
read_program pages read_table reader renamed sample stored writer"""
RESERVED = frozenset(f"{_COMMANDS} {_MODULES} {_FUNCTIONS}".split())
"""The names that no analyser can have."""

_running = ContextVar("running", default=False)
"""Only what a user asked for has its provenance recorded, not the analyses that it is made of."""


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
        sources = {
            key: each if isinstance(each, Source) else Source(each)
            for key, each in given.items()
            if each is not None
        }
        data = {each.name: _convert(sources.get(each.name), each) for each in signature.data}
        outermost = not _running.get()
        token = _running.set(True)
        try:
            result = function(*data.values(), **options)
        finally:
            _running.reset(token)
        if not isinstance(result, Result):
            raise TypeError(f"{name} returned a {type(result).__name__}, not a workbench.Result")
        notes = (note for each in (result, *data.values()) if isinstance(each, Result) for note in each.notes)
        provenance = None
        if outermost:
            settings = {each.name: options.get(each.name, each.default) for each in signature.options}
            inputs = {key: source.origin(data[key]) for key, source in sources.items()}
            provenance = Provenance(name, recorded(settings), inputs, versions())
        return identified_by_provenance(
            dataclasses.replace(result, notes=tuple(dict.fromkeys(notes)), provenance=provenance)
        )

    return analysers.register(run, name, Analyser(signature, run))


def data_types(parameter: Parameter) -> tuple[type, ...]:
    """Return the types that a data parameter takes, the preferred one first."""
    return tuple(each for each in get_args(parameter.annotation) if each is not NoneType) or (
        parameter.annotation,
    )


def _convert(given: Source | None, parameter: Parameter) -> Any:
    if given is None:
        if parameter.required:
            raise InputError(f"'{parameter.name}' is required.")
        return parameter.default
    try:
        return given.to(*data_types(parameter))
    except InputError as error:
        error.parameter = parameter.name
        raise
