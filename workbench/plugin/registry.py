"""Extension points, and the plugins that fill them.

A decorator only marks its function. The registry then collects the marked functions from each plugin's
module, so a plugin that fails halfway through its import leaves nothing behind.
"""

import os
import platform
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, wraps
from threading import Event, RLock
from types import ModuleType
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np
import polars as pl

from workbench.errors import InputError, lacking, require, suggestion
from workbench.plugin.loading import Candidate, OffError, candidates

_MARK, _NEEDS = "__workbench_extension__", "__workbench_needs__"

P = ParamSpec("P")
T = TypeVar("T")
Marked = TypeVar("Marked")


class Point(Generic[T]):
    """A place that plugins can add to by name: analysers, readers, or one that a plugin opens itself.

    `rules` tries one of them and yields a sentence for each rule that it breaks; `check-plugin` calls it.
    """

    def __init__(
        self,
        kind: str,
        *,
        reserved: frozenset[str] = frozenset(),
        rules: Callable[[T], Iterator[str]] | None = None,
    ) -> None:
        self.kind, self.reserved, self.rules = kind, reserved, rules
        self._installed: dict[str, T] = {}

    def register(self, function: Marked, name: str, value: T) -> Marked:
        """Mark a function, so that the plugin which exports it adds `value` here under `name`."""
        setattr(function, _MARK, Extension(self, name, value, function))
        return function

    @property
    def installed(self) -> Mapping[str, T]:
        """What the installed plugins have added, by name."""
        plugins()
        return self._installed

    def __getitem__(self, name: str) -> T:
        if name not in self.installed:
            off = [plugin.name for plugin in plugins() if plugin.problems and not plugin.adds]
            hint = f" Off, and `workbench plugins` says why: {', '.join(off)}." if off else ""
            raise InputError(f"There is no {self.kind} '{name}'. {suggestion(name, self.installed)}{hint}")
        return self.installed[name]


def needs(extra: str, *modules: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Say, below a point's decorator, that a function needs an extra. Without it, it is listed with the remedy."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def guarded(*positional: P.args, **named: P.kwargs) -> T:
            require(extra, *modules)
            return function(*positional, **named)

        setattr(guarded, _NEEDS, (extra, *modules))
        return guarded

    return decorate


def unmet_need(function: object) -> str:
    """Return what to do about an extra that a function needs and that is not installed, or ''."""
    return lacking(*getattr(function, _NEEDS, ("",)))


@dataclass(frozen=True)
class Extension:
    """One thing that a plugin adds."""

    point: Point[Any]
    name: str
    value: Any
    function: Any


@dataclass(frozen=True)
class Plugin:
    """An installed plugin: what it adds, and what keeps it or a part of it from working."""

    name: str
    module: str
    distribution: str
    version: str
    adds: tuple[Extension, ...]
    problems: tuple[str, ...]


_lock = RLock()
_loaded: list[Plugin] = []
_begun = Event()
turned_off: dict[str, str] = {}
"""By name, why a plugin is not to be loaded."""


def plugins() -> tuple[Plugin, ...]:
    """Load every plugin once. Ours come first, so that no other can take their names.

    A plugin that uses an analyser while it is being imported finds those that were loaded before it.
    """
    with _lock:
        if not _begun.is_set():
            waiting = candidates()
            _begun.set()
            _loaded.extend(map(_load, waiting))
        return tuple(_loaded)


@cache
def versions() -> Mapping[str, str]:
    """Return the versions that a result may depend on. Any plugin may lend a reader or a solver, so all count."""
    libraries = {"python": platform.python_version(), "numpy": np.__version__, "polars": pl.__version__}
    return {plugin.distribution: plugin.version for plugin in plugins() if plugin.adds} | libraries


def is_disabled(candidate: Candidate) -> bool:
    return candidate.name in os.environ.get("WORKBENCH_DISABLE", "").replace(",", " ").split()


def _load(candidate: Candidate) -> Plugin:
    """Import a plugin, and add what it exports to the points."""
    adds, problems = [], []
    try:
        extensions = list(_extensions(_module_of(candidate)))
    except OffError as reason:
        extensions, problems = [], [str(reason)]
    for extension in extensions:
        point, name = extension.point, extension.name
        if name in point.reserved or name in point._installed:
            problems.append(
                f"Its {point.kind} '{name}' is off: {_owner(point, name)} has that name. Rename it."
            )
        else:
            point._installed[name] = extension.value
            adds.append(extension)
    about = candidate.name, candidate.module, candidate.distribution, candidate.version
    return Plugin(*about, tuple(adds), tuple(problems))


def _module_of(candidate: Candidate) -> ModuleType:
    if is_disabled(candidate):
        raise OffError("It is disabled, by --disable or WORKBENCH_DISABLE.")
    if candidate.name in turned_off:
        raise OffError(turned_off[candidate.name])
    if any(plugin.name == candidate.name for plugin in _loaded):
        raise OffError("Another plugin has the same name. Rename it.")
    return candidate.load()


def _owner(point: Point[Any], name: str) -> str:
    for plugin in _loaded:
        if any(extension.point is point and extension.name == name for extension in plugin.adds):
            return f"the plugin '{plugin.name}'"
    return "the kernel" if name in point.reserved else "another of its own"


def _extensions(module: ModuleType) -> Iterator[Extension]:
    """Yield what a module exports, without what it has only imported from another plugin."""
    package = module.__name__.partition(".")[0]
    for member in {id(member): member for member in vars(module).values()}.values():
        extension = getattr(member, _MARK, None) if callable(member) else None
        if isinstance(extension, Extension) and member.__module__.partition(".")[0] == package:
            yield extension
