"""What a plugin's function says about itself, and the one validation of its options."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from functools import cache, cached_property
from os import PathLike
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from annotated_types import Gt, Interval

from workbench.errors import InputError, suggestion
from workbench.plugin.registry import Point
from workbench.storage.confinement import is_confined, refusal

if TYPE_CHECKING:
    from pydantic import BaseModel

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
        from docstring_parser import parse

        lines = {
            each.arg_name: each.description for each in parse(inspect.getdoc(self.function) or "").params
        }
        return " ".join((lines.get(self.name) or "").split())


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
        for name, each in parameters.items():
            kind = options if each.kind is each.KEYWORD_ONLY else data
            kind.append(Parameter(name, hints[name], each.default, function))
        returns = hints["return"]  # Of several, the first is the usual one.
        return cls(
            function,
            tuple(data),
            tuple(options),
            get_args(returns)[0] if isinstance(returns, UnionType) else returns,
        )

    @property
    def description(self) -> str:
        """The docstring's prose: what stands before its arguments and examples."""
        prose = (inspect.getdoc(self.function) or "").split("\nArgs:")[0].split("\n>>>")[0]
        return "\n\n".join(" ".join(paragraph.split()) for paragraph in prose.strip().split("\n\n"))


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
        source = annotation.source
        return (
            [*sorted(source.reserved & {"auto"}), *source.installed]
            if isinstance(source, Point)
            else annotation
        )
    return next(filter(None, map(choices_of, get_args(annotation))), [])


def fields(options: Iterable[Parameter]) -> dict[str, Any]:
    """Describe options as pydantic fields. Where a `tuple[X, ...]` is asked for, one X will do."""
    from pydantic import BeforeValidator, Field

    def lenient(annotation: Any) -> Any:
        one_for_many = BeforeValidator(
            lambda given: given if isinstance(given, list | tuple | Set) else [given]
        )
        return Annotated[annotation, one_for_many] if get_args(annotation)[1:] == (...,) else annotation

    return {
        each.name: (
            lenient(each.annotation),
            Field(... if each.required else each.default, description=each.help),
        )
        for each in options
    }


def validate(options: tuple[Parameter, ...], given: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """Return the given options as their annotations ask for them, or say what is wrong with them."""
    known = {each.name: each for each in options}
    for name in given:
        if name not in known:
            raise InputError(f"{owner} has no option '{name}'. {suggestion(name, known)}")
        if is_confined() and known[name].names_a_place:
            raise refusal()
    if all(
        _is_exactly(given[name], each.annotation) if name in given else not each.required
        for name, each in known.items()
    ):
        return dict(given)  # Importing pydantic would take longer than most analyses.

    from pydantic import ValidationError

    try:
        checked = _model(options).model_validate(given)
    except ValidationError as error:
        raise InputError(explain(error.errors())) from None
    return {name: getattr(checked, name) for name in given}


def explain(problems: Iterable[Mapping[str, Any]]) -> str:
    """Put pydantic's findings into sentences."""

    def sentence(problem: Mapping[str, Any]) -> str:
        name = ".".join(map(str, problem["loc"]))
        if problem["type"] == "missing":
            return f"'{name}' is required."
        if problem["type"] == "extra_forbidden":
            return f"There is no option '{name}'."
        return f"'{name}' cannot be {problem['input']!r:.80}. {problem['msg']}."

    return " ".join(map(sentence, problems))


def _is_exactly(value: object, annotation: Any) -> bool:
    """Tell whether a value plainly is what an annotation asks for."""
    origin, members = get_origin(annotation), get_args(annotation)
    if annotation in (Share, Seconds):
        return type(value) is float and (0 <= value <= 1 if annotation == Share else value > 0)
    if annotation == Address:
        return True
    if origin is Annotated and isinstance(members[1], Among):
        return type(value) is str
    if origin in (Union, UnionType):
        return any(_is_exactly(value, member) for member in members)
    return isinstance(value, str) and value in members if origin is Literal else type(value) is annotation


@cache
def _model(options: tuple[Parameter, ...]) -> type["BaseModel"]:
    from pydantic import create_model

    return create_model("Options", **fields(options))
