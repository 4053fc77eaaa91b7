"""An item of the workspace as an analyser's data, in a worker. Items never change, so each is parsed only once."""

import json
import secrets
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from threading import Thread
from typing import Any

from workbench.plugin import stored_results
from workbench.plugin.analyser import analysers
from workbench.plugin.conversion import Source
from workbench.plugin.registry import versions
from workbench.plugin.result import Result
from workbench.plugin.signature import Signature
from workbench.server.workspace import Kind
from workbench.storage.file import File

MIN_CACHED_BYTES = 200_000


@dataclass(frozen=True)
class Stored:
    """Options are JSON, so that this can be a key."""

    kind: Kind
    name: str
    path: Path
    options: str = "{}"
    saved: str = "{}"
    """The options that were saved with it. Each counts wherever it applies."""
    through: tuple[tuple[str, str], ...] = ()
    """The analysers, such as filters, that it passes first, each with its options."""


def fingerprint(*parts: Any) -> str:
    """Return a key for what these parts give with the plugins that are installed now."""
    return sha256(json.dumps([parts, versions()], sort_keys=True, default=str).encode()).hexdigest()[:32]


def source_of(stored: Stored) -> Source:
    return _passed(stored) if stored.through else _read(stored)


@lru_cache(maxsize=3)
def _passed(stored: Stored) -> Source:
    name, options = stored.through[-1]
    return Source(
        analysers[name].run(source_of(replace(stored, through=stored.through[:-1])), **json.loads(options))
    )


@lru_cache(maxsize=2)
def _read(stored: Stored) -> Source:
    options, saved = json.loads(stored.options), json.loads(stored.saved)
    if stored.kind == "result":
        return Source(stored_results.decode(stored.path.read_bytes()), options)
    large = stored.path.stat().st_size >= MIN_CACHED_BYTES
    return Source(File(stored.name, stored.path), options, saved, _Parsed(stored) if large else {})


class _Parsed(dict[Signature, object]):
    """What a file was turned into. Results among that also go to disk, for other workers and later runs."""

    def __init__(self, stored: Stored) -> None:
        self.stored = stored

    def _path(self, step: Signature) -> Path:
        key = fingerprint(
            self.stored.options, self.stored.saved, step.function.__module__, step.function.__name__
        )
        return self.stored.path.parent.with_name("cache") / f"{self.stored.path.name}.{key}"

    def __contains__(self, step: object) -> bool:
        if isinstance(step, Signature) and not super().__contains__(step):
            with suppress(Exception):  # A cache that cannot be read is only a slower start.
                super().__setitem__(step, stored_results.decode(self._path(step).read_bytes()))
        return super().__contains__(step)

    def __setitem__(self, step: Signature, made: object) -> None:
        if isinstance(made, Result) and not any(isinstance(each, Result) for each in self.values()):
            Thread(target=lambda: cache(self._path(step), stored_results.encode(made)), daemon=True).start()
        super().__setitem__(step, made)


def cache(path: Path, content: bytes) -> None:
    """Write a whole file, or none: a full disk is no reason to fail what has been computed."""
    draft = path.parent.with_name("drafts") / secrets.token_hex(12)
    with suppress(OSError):
        try:
            draft.write_bytes(content)
            if path.parent.with_name("items").joinpath(path.stem).exists():
                draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
