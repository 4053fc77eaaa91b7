"""What made a result: the analyser, its options, the hashes of its data, and the versions."""

import dataclasses
import json
from collections.abc import Mapping, Set
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, TypeVar

import numpy as np
import polars as pl

from workbench.storage.stored_types import stored

R = TypeVar("R")

_ORIGIN = "_origin"


@stored("workbench.Origin")
@dataclass(frozen=True)
class Origin:
    """One of an analyser's data."""

    sha256: str
    """Of a file's bytes, of an earlier result's provenance, or else of the values in memory."""
    options: Mapping[str, Any]
    """Those that it was read with."""


@stored("workbench.Provenance")
@dataclass(frozen=True)
class Provenance:
    analyser: str
    options: Mapping[str, Any]
    """All of them, the defaults included."""
    inputs: Mapping[str, Origin]
    versions: Mapping[str, str]


def recorded(options: Mapping[str, Any]) -> Any:
    """Return options as a provenance records them: JSON values, with whatever JSON lacks as text."""
    return json.loads(json.dumps(options, default=str), parse_constant=str)


def remember(data: Any, origin: Origin) -> None:
    """Let a frozen dataclass keep its origin. That is no field, so a changed copy does not inherit it."""
    if dataclasses.is_dataclass(data) and hasattr(data, "__dict__"):
        vars(data)[_ORIGIN] = origin


def identified_by_provenance(result: R) -> R:
    """Let a result's provenance stand for its values when it is the next analyser's data: that is quicker to hash."""
    if provenance := getattr(result, "provenance", None):
        text = json.dumps(dataclasses.asdict(provenance), sort_keys=True)
        remember(result, Origin(sha256(text.encode()).hexdigest(), {}))
    return result


def remembered(data: object) -> Origin | None:
    return getattr(data, "__dict__", {}).get(_ORIGIN)


def origin_of(data: object) -> Origin:
    if (origin := remembered(data)) is None:
        digest = sha256()
        _feed(digest, data)
        remember(data, origin := Origin(digest.hexdigest(), {}))
    return origin


def _feed(digest: Any, value: Any) -> None:
    match value:
        case pl.DataFrame():
            _feed(digest, value.columns)
            hashable = value.select(pl.exclude(pl.Object))
            _feed(digest, hashable.hash_rows().to_numpy() if hashable.width else None)
        case np.ndarray():
            digest.update(repr(value.shape).encode())
            digest.update(np.ascontiguousarray(value))
        case bytes():
            digest.update(value)
        case list() | tuple() if not set(map(type, value)) <= {str, int, float}:
            for item in (len(value), *value):
                _feed(digest, item)
        case Mapping():
            _feed(digest, list(value.items()))
        case Set():
            _feed(digest, sorted(map(repr, value)))
        case _ if dataclasses.is_dataclass(value):
            _feed(
                digest, [getattr(value, field.name) for field in dataclasses.fields(value) if field.compare]
            )
        case _:
            digest.update(ascii(value).encode())
