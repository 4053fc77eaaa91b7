"""The Python API's readers, and the sample logs."""

import inspect
from collections.abc import Callable
from functools import update_wrapper
from importlib.resources import files
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import polars as pl

from workbench.errors import InputError, suggestion
from workbench.model.log import EventLog
from workbench.model.net import PetriNet
from workbench.model.partitions import PartitionedLog
from workbench.model.program import LinearProgram
from workbench.plugin.conversion import Source, reader_options
from workbench.plugin.signature import Parameter
from workbench.storage.provenance import remember

T = TypeVar("T")


class Reading(Generic[T]):
    """A function that reads data. Its options are those of the installed readers, and `help` lists them."""

    def __init__(self, function: Callable[..., T]) -> None:
        update_wrapper(self, function, assigned=("__module__", "__name__", "__qualname__"))
        self.function = function
        self.wanted = function.__annotations__["return"]

    def __call__(self, source: object, **options: Any) -> T:
        return self.function(source, **options)

    def __get__(self, instance: object, owner: type) -> Self:
        """This is what makes `help` take it for a function."""
        return self

    def __reduce__(self) -> str:
        """Like a function, it goes to another process by its name."""
        return self.function.__name__

    @property
    def options(self) -> tuple[Parameter, ...]:
        return reader_options(self.wanted)

    @property
    def __signature__(self) -> inspect.Signature:
        source = inspect.Parameter("source", inspect.Parameter.POSITIONAL_OR_KEYWORD)
        options = (
            inspect.Parameter(option.name, source.KEYWORD_ONLY, default=option.default)
            for option in self.options
        )
        return inspect.Signature([source, *options], return_annotation=self.wanted)

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        lines = "".join(f"\n    {option.name}: {option.help}" for option in self.options)
        return (
            f"{inspect.getdoc(self.function)}\n\nArgs:{lines}"
            if lines
            else f"{inspect.getdoc(self.function)}"
        )


@Reading
def read_log(source: object, **options: Any) -> EventLog:
    """Return the event log in a file, a polars or pandas frame, or textbook notation.

    A folder or a glob that is large is left on a cluster as a `PartitionedLog`.
    """
    return _read(source, options, EventLog, PartitionedLog)


@Reading
def read_net(source: object, **options: Any) -> PetriNet:
    """Return the Petri net in a file."""
    return _read(source, options, PetriNet)


@Reading
def read_program(source: object, **options: Any) -> LinearProgram:
    """Return the linear program in an LP or MPS file, in a `pulp.LpProblem`, or in text such as "max 3x; x <= 8"."""
    return _read(source, options, LinearProgram)


@Reading
def read_table(source: object, **options: Any) -> pl.DataFrame:
    """Return the table in a file or a pandas frame, with each column typed as a whole."""
    return _read(source, options, pl.DataFrame)


def _read(given: object, options: dict[str, Any], wanted: type[T], *others: Any) -> T:
    source = Source(given, {name: value for name, value in options.items() if value is not None})
    made = source.to(wanted, *others)
    if made is not given and not isinstance(made, pl.DataFrame):
        remember(made, source.origin(made))
    return made


def samples() -> dict[str, Path]:
    """Return the paths of the sample logs by name."""
    paths = sorted(Path(str(path)) for path in files("workbench_samples").iterdir())
    return {path.stem: path for path in paths}


def sample(name: str) -> Path:
    """Return the path of a sample log: `textbook` or `machine_shop`."""
    known = samples()
    if name not in known:
        raise InputError(f"There is no sample '{name}'. {suggestion(name, known)}")
    return known[name]
