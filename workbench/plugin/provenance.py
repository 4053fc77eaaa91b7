"""What made a result: the analyser, its options, the hashes of its data, and the versions."""

import dataclasses
import json
import platform
from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from typing import Any, TypeVar

import numpy as np
import polars as pl

from workbench.plugin.registry import plugins

R = TypeVar("R")

_ORIGIN = "_origin"


@dataclass(frozen=True)
class Origin:
    """One of an analyser's data."""

    sha256: str
    """Of a file's bytes, of an earlier result's provenance, or else of the values in memory."""
    options: Mapping[str, Any]
    """Those that it was read with."""


@dataclass(frozen=True)
class Provenance:
    analyser: str
    options: Mapping[str, Any]
    """All of them, the defaults included."""
    inputs: Mapping[str, Origin]
    versions: Mapping[str, str]


@cache
def versions() -> Mapping[str, str]:
    """Any plugin may have lent a reader or a solver, so all that are on count."""
    libraries = {"python": platform.python_version(), "numpy": np.__version__, "polars": pl.__version__}
    return {each.distribution: each.version for each in plugins() if each.adds} | libraries


def as_json(options: Mapping[str, Any]) -> Any:
    return json.loads(json.dumps(options, default=str), parse_constant=str)


def remember(data: Any, origin: Origin) -> None:
    """Let a frozen dataclass keep its origin. That is no field, so a changed copy does not inherit it."""
    if dataclasses.is_dataclass(data) and hasattr(data, "__dict__"):
        vars(data)[_ORIGIN] = origin


def known_by_its_making(result: R) -> R:
    """Let a result that is data for the next analyser be known by its provenance, which is quicker to hash."""
    if made := getattr(result, "provenance", None):
        remember(
            result,
            Origin(sha256(json.dumps(dataclasses.asdict(made), sort_keys=True).encode()).hexdigest(), {}),
        )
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
            for each in (len(value), *value):
                _feed(digest, each)
        case Mapping():
            _feed(digest, list(value.items()))
        case Set():
            _feed(digest, sorted(map(repr, value)))
        case _ if dataclasses.is_dataclass(value):
            _feed(digest, [getattr(value, each.name) for each in dataclasses.fields(value) if each.compare])
        case _:
            digest.update(ascii(value).encode())
