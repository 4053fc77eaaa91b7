"""What a plugin's function says about itself, and the one validation of its options."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, cached_property
from os import PathLike
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import polars as pl
from annotated_types import Gt, Interval

from workbench.errors import InputError, suggestion
from workbench.plugin.registry import Point
from workbench.storage.confinement import is_confined, refusal

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Share = Annotated[float, Interval(ge=0, le=1)]
"""An option from 0 to 1."""
Seconds = Annotated[float, Gt(0)]
"""A time limit."""
Seed = Annotated[int, Interval(ge=0, lt=2**32)]
"""The start of a run's random numbers."""


@dataclass(frozen=True)
class Among:
    """Says where an option's choices are found: among the data's columns or activities, or on an extension point."""

    source: Literal["columns", "activities"] | Point[Any]


@dataclass(frozen=True)
class TextOr:
    """Says that an option is text in every interface, for which Python may also pass a value of this type."""

    kind: type

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        def validated(value: object, as_text: Callable[[object], str]) -> object:
            return value if isinstance(value, self.kind) else as_text(value)

        return core_schema.no_info_wrap_validator_function(validated, core_schema.str_schema())


Formula = Annotated[str | pl.Expr, TextOr(pl.Expr)]
"""A condition or a measure, as `conditions` reads them."""
Length = Annotated[str | timedelta, TextOr(timedelta)]
"""A length of time, such as 12h."""
Address = Annotated[Any, "address"]
"""Where something is on the network. Python and the command line have such an option; HTTP does not."""
Column = Annotated[str, Among("columns")]
"""The name of a table's column, or of a log's attribute."""
Activity = Annotated[str, Among("activities")]
"""The name of a log's activity."""


@dataclass(frozen=True, eq=False)
class Parameter:
    """A parameter of a plugin's function."""

    name: str
    annotation: Any
    default: Any
    function: Callable[..., Any]

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @cached_property
    def names_a_place(self) -> bool:
        """Whether it takes a path or an address, which the server offers to nobody."""
        return _names_a_place(self.annotation)

    @cached_property
    def help(self) -> str:
        """The parameter's line under `Args:` in the docstring."""
        return _documented(self.function).get(self.name, "")

    @cached_property
    def accepted(self) -> Any:
        """The annotation by which it is validated. Where a `tuple[X, ...]` is asked for, one X will do."""
        from pydantic import BeforeValidator

        if get_args(self.annotation)[1:] != (...,):
            return self.annotation
        return Annotated[self.annotation, BeforeValidator(_as_many)]

    @cached_property
    def _validator(self) -> "TypeAdapter[Any]":
        from pydantic import TypeAdapter

        return TypeAdapter(self.accepted)

    def validated(self, value: object) -> Any:
        """Return a value as the annotation asks for it, or say what is wrong with it."""
        if value is self.default or _leaves_nothing_to_judge(value, self.annotation):
            return value  # Importing pydantic takes longer than reading most logs.
        from pydantic import ValidationError

        try:
            return self._validator.validate_python(value)
        except ValidationError as error:
            problems = ({**problem, "loc": (self.name, *problem["loc"])} for problem in error.errors())
            raise InputError(in_sentences(problems)) from None


@dataclass(frozen=True)
class Signature:
    """A function whose positional parameters are data and whose keyword-only ones are options."""

    function: Callable[..., Any]
    data: tuple[Parameter, ...]
    options: tuple[Parameter, ...]
    returns: Any

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Signature":
        hints = get_type_hints(function, include_extras=True)
        parameters = inspect.signature(function).parameters
        if missing := [name for name in (*parameters, "return") if name not in hints]:
            raise TypeError(f"{function.__name__} needs a type annotation for: {', '.join(missing)}")
        data: list[Parameter] = []
        options: list[Parameter] = []
        for name, parameter in parameters.items():
            group = options if parameter.kind is parameter.KEYWORD_ONLY else data
            group.append(Parameter(name, hints[name], parameter.default, function))
        returns = hints["return"]
        if isinstance(returns, UnionType):
            returns = get_args(returns)[0]  # Of several, the first is the usual one.
        return cls(function, tuple(data), tuple(options), returns)

    @property
    def description(self) -> str:
        """The docstring's prose: what stands before its arguments and examples."""
        prose = (inspect.getdoc(self.function) or "").split("\nArgs:")[0].split("\n>>>")[0]
        return "\n\n".join(" ".join(paragraph.split()) for paragraph in prose.strip().split("\n\n"))


@cache
def _documented(function: Callable[..., Any]) -> dict[str, str]:
    from docstring_parser import parse

    lines = parse(inspect.getdoc(function) or "").params
    return {line.arg_name: " ".join((line.description or "").split()) for line in lines}


def _leaves_nothing_to_judge(value: object, annotation: Any) -> bool:
    """Tell whether a value is one of the choices, or of a type without constraints. All else is for pydantic."""
    origin, members = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return any(_leaves_nothing_to_judge(value, member) for member in members)
    if origin is Literal:
        return type(value) is str and value in members
    return type(value) is (str if annotation in (Column, Activity, Formula, Length) else annotation)


def _as_many(given: object) -> object:
    return given if isinstance(given, list | tuple | Set) else [given]


def _names_a_place(annotation: Any) -> bool:
    kind = get_origin(annotation) or annotation
    if annotation == Address or (isinstance(kind, type) and issubclass(kind, PathLike)):
        return True
    return any(map(_names_a_place, get_args(annotation)))


def choices_of(annotation: Any) -> Among | list[Any]:
    """Return an option's choices or, if they are the data's, where to find them."""
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    if isinstance(annotation, Among):
        if isinstance(point := annotation.source, Point):
            return [*sorted(point.reserved & {"auto"}), *sorted(point.installed)]
        return annotation
    return next(filter(None, map(choices_of, get_args(annotation))), [])


def fields(options: Iterable[Parameter]) -> dict[str, Any]:
    """Return options as the fields of a pydantic model, which validates them as `validate` does."""
    from pydantic import Field

    return {
        option.name: (
            option.accepted,
            Field(... if option.required else option.default, description=option.help),
        )
        for option in options
    }


def validate(options: tuple[Parameter, ...], given: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """Return the given options as their annotations ask for them, or say what is wrong with them."""
    known = {option.name: option for option in options}
    for name in given:
        if name not in known:
            raise InputError(f"{owner} has no option '{name}'. {suggestion(name, known)}")
        if is_confined() and known[name].names_a_place:
            raise refusal()
    if missing := [option.name for option in options if option.required and option.name not in given]:
        raise InputError(" ".join(f"'{name}' is required." for name in missing))
    return {name: known[name].validated(value) for name, value in given.items()}


def in_sentences(problems: Iterable[Mapping[str, Any]]) -> str:
    """Return pydantic's findings as sentences."""

    def sentence(problem: Mapping[str, Any]) -> str:
        name = ".".join(map(str, problem["loc"]))
        if problem["type"] == "missing":
            return f"'{name}' is required."
        if problem["type"] == "extra_forbidden":
            return f"There is no option '{name}'."
        return f"'{name}' cannot be {problem['input']!r:.80}. {problem['msg']}."

    return " ".join(map(sentence, problems))
