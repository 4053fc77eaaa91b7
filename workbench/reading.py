"""The Python API's readers, and the sample logs."""

from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from workbench.errors import InputError, suggestion
from workbench.model.log import EventLog
from workbench.model.net import PetriNet
from workbench.model.partitions import PartitionedLog
from workbench.model.program import LinearProgram
from workbench.plugin.conversion import Source
from workbench.storage.provenance import remember

T = TypeVar("T")


def read_log(source: object, **options: Any) -> EventLog:
    """Return the event log in a file, a polars or pandas frame, or textbook notation.

    Every option is optional. `case`, `activity`, `timestamp`, `start` and `resource` name columns;
    `lifecycle="keep"` makes every row an event; `timezone` is the log's zone, by default that of its offsets.
    `workbench summary --help` lists them all. A folder or a glob that is large, or is given a `scheduler`, is left on
    a cluster as a `PartitionedLog`.

    >>> read_log("[<a,b,c>^3, <a,c>]")
    <EventLog: 11 events in 4 cases>
    """
    return _read(source, options, EventLog, PartitionedLog)


def read_net(source: object, **options: Any) -> PetriNet:
    """Return the Petri net in a file."""
    return _read(source, options, PetriNet)


def read_program(source: object, **options: Any) -> LinearProgram:
    """Return the linear program in an LP or MPS file, in typed text, or in a `pulp.LpProblem`.

    >>> read_program("max 3x + 2y; x + y <= 80; 2x + y <= 100")
    <LinearProgram: 2 variables, 2 constraints>
    """
    return _read(source, options, LinearProgram)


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
    paths = sorted(Path(str(each)) for each in files("workbench_samples").iterdir())
    return {path.stem: path for path in paths}


def sample(name: str) -> Path:
    """Return the path of a sample log: `textbook` or `machine_shop`."""
    known = samples()
    if name not in known:
        raise InputError(f"There is no sample '{name}'. {suggestion(name, known)}")
    return known[name]
