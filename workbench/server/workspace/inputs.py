"""An item as an analyser's input, in a worker. Items never change, so each is parsed only once."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from threading import Thread

from workbench.plugin import stored_results
from workbench.plugin.analyser import analysers
from workbench.plugin.conversion import Source, readers_of
from workbench.plugin.result import Result
from workbench.plugin.signature import Signature
from workbench.server.workspace.cache import cache_path, write_cache
from workbench.server.workspace.catalogue import Kind
from workbench.storage.file import File

MIN_CACHED_BYTES = 200_000


@dataclass(frozen=True)
class Input:
    """Where an item lies and how to read it. Options are JSON, so that this can be a key."""

    kind: Kind
    file_name: str
    path: Path
    options: str = "{}"
    saved: str = "{}"
    """The options that were saved with it. Each counts wherever it applies."""
    through: tuple[tuple[str, str], ...] = ()
    """The analysers that it passes first, each with its options."""

    def readers(self) -> list[Signature]:
        return [reader.signature for reader in readers_of(File(self.file_name, self.path))]

    def types(self) -> list[type]:
        """Return the types that it may hold, without reading all of it."""
        if self.kind == "file":
            return [reader.returns for reader in self.readers()]
        return [stored_results.class_of(self.path)]

    def open(self) -> Source:
        return _passed(self) if self.through else _read(self)


@lru_cache(maxsize=3)
def _passed(given: Input) -> Source:
    name, options = given.through[-1]
    before = replace(given, through=given.through[:-1])
    return Source(analysers[name].run(before.open(), **json.loads(options)))


@lru_cache(maxsize=2)
def _read(given: Input) -> Source:
    options, saved = json.loads(given.options), json.loads(given.saved)
    if given.kind == "result":
        return Source(stored_results.decode(given.path.read_bytes()), options)
    large = given.path.stat().st_size >= MIN_CACHED_BYTES
    return Source(File(given.file_name, given.path), options, saved, _Parsed(given) if large else {})


class _Parsed(dict[Signature, object]):
    """What a file was turned into. The first result among that also goes to disk, for other workers and runs."""

    def __init__(self, given: Input) -> None:
        self.given = given

    def _path(self, step: Signature) -> Path:
        given, function = self.given, step.function
        return cache_path(given.path, given.options, given.saved, function.__module__, function.__name__)

    def __contains__(self, step: object) -> bool:
        if isinstance(step, Signature) and not super().__contains__(step):
            with suppress(Exception):  # A cache that cannot be read is only a slower start.
                super().__setitem__(step, stored_results.decode(self._path(step).read_bytes()))
        return super().__contains__(step)

    def __setitem__(self, step: Signature, made: object) -> None:
        if isinstance(made, Result) and not any(isinstance(earlier, Result) for earlier in self.values()):
            path = self._path(step)
            Thread(target=lambda: write_cache(path, stored_results.encode(made)), daemon=True).start()
        super().__setitem__(step, made)
