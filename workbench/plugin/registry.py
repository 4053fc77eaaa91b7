"""Extension points, and the plugins that fill them.

A decorator only marks its function. The registry then collects the marked functions from each plugin's
module, so a plugin that fails halfway through its import leaves nothing behind.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Generic, TypeVar

from workbench.errors import InputError, suggestion

GROUP = "workbench.plugins"
_MARK = "__workbench_extension__"

T = TypeVar("T")
Marked = TypeVar("Marked")


class Point(Generic[T]):
    """A place that plugins can add to by name: analysers, readers, or one that a plugin opens itself."""

    def __init__(self, kind: str, *, reserved: frozenset[str] = frozenset()) -> None:
        self.kind = kind
        self.reserved = reserved

    def register(self, function: Marked, name: str, value: T) -> Marked:
        """Mark a function, so that the plugin which exports it adds `value` here under `name`."""
        setattr(function, _MARK, Extension(self, name, value))
        return function

    @cached_property
    def installed(self) -> Mapping[str, T]:
        """What the installed plugins have added, by name."""
        return {each.name: each.value for plugin in plugins() for each in plugin.adds if each.point is self}

    def __getitem__(self, name: str) -> T:
        if name not in self.installed:
            raise InputError(f"There is no {self.kind} '{name}'. {suggestion(name, self.installed)}")
        return self.installed[name]


@dataclass(frozen=True)
class Extension:
    """One thing that a plugin adds."""

    point: Point[Any]
    name: str
    value: Any


@dataclass(frozen=True)
class Plugin:
    """An installed plugin: what it adds, and what keeps it or a part of it from working."""

    name: str
    package: str
    version: str
    adds: tuple[Extension, ...]
    problems: tuple[str, ...]


@cache
def plugins() -> tuple[Plugin, ...]:
    """Load every installed plugin once. Ours come first, so that no other can take their names."""

    def order(entry: EntryPoint) -> tuple[bool, str]:
        return not (entry.dist and entry.dist.name == "process-workbench"), entry.name

    owners: dict[tuple[Point[Any], str], str] = {}
    return tuple(_load(entry, owners) for entry in sorted(entry_points(group=GROUP), key=order))


def _load(entry: EntryPoint, owners: dict[tuple[Point[Any], str], str]) -> Plugin:
    about = entry.name, entry.module.partition(".")[0], entry.dist.version if entry.dist else ""
    try:
        extensions = list(_extensions(entry.module))
    except ModuleNotFoundError as error:
        return Plugin(*about, (), (f"It needs '{error.name}'. Install that with pip.",))
    except (Exception, SystemExit) as error:
        problem = f"Importing {entry.module} raised {error!r}. Update the plugin or uninstall it."
        return Plugin(*about, (), (problem,))

    adds, problems = [], []
    for extension in extensions:
        point, name = extension.point, extension.name
        if owner := "the kernel" if name in point.reserved else owners.get((point, name)):
            problems.append(f"Its {point.kind} '{name}' is off: {owner} has that name. Rename it.")
        else:
            owners[point, name] = f"the plugin '{entry.name}'"
            adds.append(extension)
    return Plugin(*about, tuple(adds), tuple(problems))


def _extensions(module: str) -> Iterator[Extension]:
    """Yield what a module exports, without what it has only imported from another plugin."""
    package = module.partition(".")[0]
    for member in {id(each): each for each in vars(import_module(module)).values()}.values():
        extension = getattr(member, _MARK, None) if callable(member) else None
        if isinstance(extension, Extension) and member.__module__.partition(".")[0] == package:
            yield extension
