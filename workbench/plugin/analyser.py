"""Analysers: one annotated function becomes a Python call, a command and a route."""

import dataclasses
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from types import NoneType
from typing import Any, ParamSpec, Protocol, TypeVar, get_args, overload

from workbench.errors import InputError
from workbench.plugin.conversion import Source, readers
from workbench.plugin.registry import Point, versions
from workbench.plugin.result import Result
from workbench.plugin.signature import Parameter, Signature, validate
from workbench.storage.provenance import Provenance, identified_by_provenance, recorded

R = TypeVar("R", bound=Result, covariant=True)
All = ParamSpec("All")
Rest = ParamSpec("Rest")

_COMMANDS = "check_plugin new_plugin plugins reference samples serve"
_MODULES = """authoring builtin cli errors model notes plugin progress_reports reading server storage testing toolkit
view calendars charts child_process columns conditions theme"""
_FUNCTIONS = """analyser conversion decode_file encode nearest needs progress read_log read_net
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


class AnalyserFunction(Protocol[All, Rest, R]):
    """For type checkers: an analyser keeps its signature, but its first parameter takes data in any form."""

    @overload
    def __call__(self, *positional: All.args, **named: All.kwargs) -> R: ...
    @overload
    def __call__(self, data: Any, /, *positional: Rest.args, **named: Rest.kwargs) -> R: ...


@overload
def analyser(function: AnalyserFunction[All, Rest, R]) -> AnalyserFunction[All, Rest, R]: ...
@overload
def analyser(function: Callable[All, R]) -> Callable[All, R]: ...
def analyser(function: Callable[..., Result]) -> Any:
    """Offer a function in every interface.

    Its positional parameters are data and are converted to their annotations. Its keyword-only parameters
    are options and are validated against theirs. The notes of the data pass on to the result.
    """
    signature = Signature.of(function)
    if not (isinstance(signature.returns, type) and issubclass(signature.returns, Result)):
        raise TypeError(f"{function.__name__} must return a subclass of workbench.Result")

    @wraps(function)
    def run(*positional: object, **named: Any) -> Result:
        sources, options = _bind(signature, positional, named)
        return _analyse(signature, sources, options)

    return analysers.register(run, function.__name__, Analyser(signature, run))


def _bind(
    signature: Signature, positional: tuple[object, ...], named: dict[str, Any]
) -> tuple[dict[str, Source], dict[str, Any]]:
    """Return a call's data and its validated options."""
    analyser_name, names = signature.function.__name__, [parameter.name for parameter in signature.data]
    given = dict(zip(names, positional, strict=False))
    if len(positional) > len(given) or given.keys() & named.keys():
        raise InputError(f"{analyser_name} takes {', '.join(names)}, and its options by name.")
    given |= {name: named.pop(name) for name in names if name in named}
    sources = {
        name: data if isinstance(data, Source) else Source(data)
        for name, data in given.items()
        if data is not None
    }
    return sources, validate(signature.options, named, analyser_name)


def _analyse(signature: Signature, sources: dict[str, Source], options: dict[str, Any]) -> Result:
    """Convert the data, call the function, and return its result with the notes and the provenance."""
    name = signature.function.__name__
    data = {parameter.name: _convert(sources.get(parameter.name), parameter) for parameter in signature.data}
    is_outermost = not _running.get()
    token = _running.set(True)
    try:
        result = signature.function(*data.values(), **options)
    finally:
        _running.reset(token)
    if not isinstance(result, Result):
        raise TypeError(f"{name} returned a {type(result).__name__}, not a workbench.Result")

    noted = (value for value in (result, *data.values()) if isinstance(value, Result))
    notes = tuple(dict.fromkeys(str(note) for value in noted for note in value.notes))
    provenance = None
    if is_outermost:
        settings = {option.name: options.get(option.name, option.default) for option in signature.options}
        inputs = {key: source.origin(data[key]) for key, source in sources.items()}
        provenance = Provenance(name, recorded(settings), inputs, versions())
    return identified_by_provenance(dataclasses.replace(result, notes=notes, provenance=provenance))


def result_classes() -> dict[str, type[Result]]:
    """Return by name the classes of the results that the installed analysers and readers give."""
    classes: dict[str, type[Result]] = {}
    for made in (
        maker.signature.returns for point in (analysers, readers) for maker in point.installed.values()
    ):
        if isinstance(made, type) and issubclass(made, Result):
            classes.setdefault(made.__name__, made)
    return classes


def installed_member(name: str) -> object:
    """Return the analyser or the result class that `wb.NAME` stands for."""
    # Python probes for private names and submodules, and those must not set off loading the plugins.
    if name.startswith("_") or name in RESERVED:
        raise AttributeError(f"module 'workbench' has no attribute '{name}'")
    if name[:1].isupper() and name in (classes := result_classes()):
        return classes[name]
    try:
        return analysers[name].run
    except InputError as error:
        raise AttributeError(str(error)) from None


def data_types(parameter: Parameter) -> tuple[type, ...]:
    """Return the types that a data parameter takes, the preferred one first."""
    alternatives = tuple(kind for kind in get_args(parameter.annotation) if kind is not NoneType)
    return alternatives or (parameter.annotation,)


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
