"""Readers and conversions, and the shortest way through them from what was given to what was asked for."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from threading import Thread
from typing import Any, Literal, TypeVar, cast

from workbench.errors import InputError, listing
from workbench.plugin.registry import Point
from workbench.plugin.signature import Parameter, Signature, validate
from workbench.storage.confinement import is_confined, refusal
from workbench.storage.file import File
from workbench.storage.provenance import Origin, origin_of, recorded, remembered

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])
Many = Literal["folder", "either"] | None
Route = tuple[Signature, ...]

HASHED_MEANWHILE_BYTES = 2**20


@dataclass(frozen=True)
class Reader:
    """A function from a `File` to an object, and the files that it is for."""

    signature: Signature
    suffixes: tuple[str, ...]
    recognises: Callable[[bytes], object] | None
    many: Many


readers: Point[Reader] = Point("reader")
conversions: Point[Signature] = Point("conversion")


def reader(
    *suffixes: str, recognises: Callable[[bytes], object] | None = None, many: Many = None
) -> Callable[[Function], Function]:
    """Offer a function from a `File` as the reader of these suffixes.

    `recognises` looks at a file's first bytes. It decides where the suffix does not, and for typed-in text.
    With `many`, it gets a folder or a glob in which most files have these suffixes. With 'either', it also gets such
    a zip file, and a single file.
    """
    return lambda function: readers.register(
        function, function.__name__, Reader(Signature.of(function), suffixes, recognises, many)
    )


def conversion(function: Function) -> Function:
    """Offer a function as the way from its parameter's type to its return type."""
    return conversions.register(function, function.__name__, Signature.of(function))


@dataclass(eq=False)
class Source:
    """Data in any form with its reader's options. It remembers what it was turned into."""

    data: object
    options: Mapping[str, Any] = field(default_factory=dict)
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Options that count only where a step takes them."""
    made: dict[Signature, object] = field(default_factory=dict, repr=False)
    _hashing: Future[str] | None = field(default=None, init=False, repr=False)

    def to(self, wanted: type[T], *others: type[T]) -> T:
        """Return the data as the first of these types that it can be, reading and converting it as needed."""
        data = self._given
        steps = _route_for(data, (wanted, *others))
        options = self._options_for(steps)
        if isinstance(data, File) and self._hashing is None and data.size >= HASHED_MEANWHILE_BYTES:
            self._hashing = _in_background(data.sha256)  # For the provenance, while the file is read.
        for position, step in reversed(list(enumerate(steps))):
            if step in self.made:
                data, steps = self.made[step], steps[position + 1 :]
                break
        for step in steps:
            if not isinstance(data, step.data[0].annotation):
                break
            taken = {option.name: options[option.name] for option in step.options if option.name in options}
            data = self.made[step] = step.function(data, **taken)
        # A step may give another of the types that it names, as a large log is left on a cluster.
        return cast(T, data) if isinstance(data, (wanted, *others)) else Source(data).to(wanted, *others)

    def _options_for(self, steps: Route) -> dict[str, Any]:
        data, accepted = self._given, _options_of([steps])
        owner = f"The reader of {data.name}" if isinstance(data, File) else f"A loaded {type(data).__name__}"
        defaults = {
            option.name: self.defaults[option.name] for option in accepted if option.name in self.defaults
        }
        return validate(accepted, defaults | dict(self.options), owner)

    def origin(self, made: object) -> Origin:
        """Return the hash of the file that the data is or was read from, or else of what it was `made` into."""
        if isinstance(self._given, File):
            return Origin(self._sha256, recorded({**self.defaults, **self.options}))
        return (None if self.options else remembered(self.data)) or origin_of(made)

    @cached_property
    def _given(self) -> object:
        return _as_file(self.data) if isinstance(self.data, str | os.PathLike) else self.data

    @cached_property
    def _sha256(self) -> str:
        return self._hashing.result() if self._hashing else cast(File, self._given).sha256()


def _in_background(work: Callable[[], T]) -> Future[T]:
    """Start some work in a thread for which the end of the process does not wait."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def readers_of(file: File) -> list[Reader]:
    """Choose a file's readers: by its suffix and, where that is unknown or shared, by its first bytes."""
    installed = [reader for reader in readers.installed.values() if file.is_folder or reader.many != "folder"]
    of_many = [reader for reader in installed if reader.many]
    within = file.suffixes_within()
    for reader in of_many:
        if 0 < len(within) <= 2 * sum(suffix in reader.suffixes for suffix in within):
            return [reader]
    if file.is_folder and not within:
        raise InputError(f"{file.name} is an empty folder, or a name or a glob that matches no file.")
    if file.is_folder:
        kinds = ", ".join(suffix for reader in of_many for suffix in reader.suffixes)
        held = listing(sorted(set(within)))
        raise InputError(f"{file.name} must hold files of one sort out of {kinds}, but has {held}.")

    head = file.head()
    if not head.strip() and len(head) < 1024:
        raise InputError(f"{file.name} is empty.")
    named = [reader for reader in installed if file.suffix in reader.suffixes]
    recognised = [reader for reader in installed if reader.recognises and reader.recognises(head)]
    both = [reader for reader in named if reader in recognised]
    by_suffix_alone = [reader for reader in named if not reader.recognises]
    if chosen := both or by_suffix_alone or recognised or named:
        return chosen
    suffixes = ", ".join(sorted({suffix for reader in installed for suffix in reader.suffixes}))
    raise InputError(
        f"{file.name} is in no format that can be read. Known formats: {suffixes}, also in .gz or .zip."
    )


def reader_options(*wanted: type) -> tuple[Parameter, ...]:
    """Return every option that reading some file as one of these types can take."""
    return _options_of(
        (reader.signature, *converting)
        for kind in wanted
        for reader in readers.installed.values()
        if (converting := route(reader.signature.returns, kind)) is not None
    )


def route(given: type, wanted: type) -> Route | None:
    """Return the fewest conversions that lead from one type to another, if any do."""
    queue: deque[tuple[type, Route]] = deque([(given, ())])
    seen = {given}
    while queue:
        reached, steps = queue.popleft()
        if issubclass(reached, wanted):
            return steps
        for step in conversions.installed.values():
            if step.returns not in seen and issubclass(reached, step.data[0].annotation):
                seen.add(step.returns)
                queue.append((step.returns, (*steps, step)))
    return None


def _route_for(data: object, wanted: tuple[type, ...]) -> Route:
    """Return the steps from the data to one of the wanted types, which for a file begin with a reader."""
    if isinstance(data, wanted):
        return ()
    starts: list[tuple[Route, type]] = [((), type(data))]
    if isinstance(data, File):
        starts = [((reader.signature,), reader.signature.returns) for reader in readers_of(data)]
    for reading, given in starts:
        for kind in sorted(
            wanted, key=lambda kind: noun(kind) != noun(given)
        ):  # What it is by name comes first.
            if (converting := route(given, kind)) is not None:
                return reading + converting
    given = starts[0][1]
    what = f"{data.name} holds" if isinstance(data, File) else "The data is"
    remedy = getattr(given, "remedy", "")
    raise InputError(f"{what} {noun(given)}, but {noun(wanted[0])} is needed here. {remedy}".strip())


def noun(kind: type) -> str:
    """Return what users call a type: its `noun` where it has one."""
    return getattr(kind, "noun", f"a {kind.__name__}")


def _options_of(routes: Iterable[Route]) -> tuple[Parameter, ...]:
    return tuple(
        {option.name: option for steps in routes for step in steps for option in step.options}.values()
    )


def _as_file(source: str | os.PathLike[str]) -> File:
    """Take text as the content itself if it is no file's path and a reader recognises it."""
    if isinstance(source, str) and (is_confined() or not os.path.exists(source)):
        typed = source.encode(errors="replace")
        if any(reader.recognises and reader.recognises(typed) for reader in readers.installed.values()):
            return File("The typed text", typed)
        if is_confined():
            raise refusal()
    return File(os.fspath(source), Path(os.path.expanduser(source)))  # noqa: PTH111 (lenient on '~name')
