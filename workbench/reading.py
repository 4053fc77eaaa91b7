"""The Python API's readers, and the sample logs."""

import inspect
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

    def __init__(self, name: str, description: str, wanted: type[T], *others: Any) -> None:
        self.__name__, self.description, self.wanted, self.others = name, description, wanted, others

    def __call__(self, source: object, **options: Any) -> T:
        given = Source(source, {name: value for name, value in options.items() if value is not None})
        made = given.to(self.wanted, *self.others)
        if made is not source and not isinstance(made, pl.DataFrame):
            remember(made, given.origin(made))
        return made

    def __get__(self, instance: object, owner: type) -> Self:
        """This is what makes `help` take it for a function."""
        return self

    def __reduce__(self) -> str:
        """Like a function, it goes to another process by its name."""
        return self.__name__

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
        return f"{self.description}\n\nArgs:{lines}" if lines else self.description


read_log = Reading(
    "read_log",
    "Return the event log in a file, a polars or pandas frame, or textbook notation.\n\n"
    "A folder or a glob that is large is left on a cluster as a `PartitionedLog`.",
    EventLog,
    PartitionedLog,
)
read_net = Reading("read_net", "Return the Petri net in a file.", PetriNet)
read_program = Reading(
    "read_program", "Return the linear program in a file, a text or a PuLP model.", LinearProgram
)
read_table = Reading(
    "read_table", "Return the table in a file or a frame, with each column typed.", pl.DataFrame
)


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
