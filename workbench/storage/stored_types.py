"""The tags and versions under which dataclasses are stored, so that their names in the code are free to change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")

Fields = dict[str, Any]
Upgrade = Callable[[Fields], Fields]
"""A step from the fields of one version to those of the next."""


@dataclass(frozen=True)
class StoredType:
    cls: type
    tag: str
    upgrades: tuple[Upgrade, ...] = ()

    @property
    def version(self) -> int:
        return len(self.upgrades) + 1

    def build(self, version: int, fields: Fields) -> Any:
        """Return the value that these fields stood for in an earlier or the present version."""
        for upgrade in self.upgrades[version - 1 :]:
            fields = upgrade(fields)
        return self.cls(**fields)


by_tag: dict[str, StoredType] = {}
_by_class: dict[type, StoredType] = {}


def stored(tag: str, *, upgrades: Sequence[Upgrade] = ()) -> Callable[[type[T]], type[T]]:
    """Give a dataclass the tag that it is stored under for good, whatever it is later called.

    A class without one is stored as `package.Class`, so choose that. When its fields change, append an upgrade; a new
    field with a default needs none.
    """

    def decorate(cls: type[T]) -> type[T]:
        if tag in by_tag and by_tag[tag].cls.__module__ != cls.__module__:
            raise TypeError(f"{by_tag[tag].cls.__name__} already has the tag '{tag}'")
        by_tag[tag] = _by_class[cls] = StoredType(cls, tag, tuple(upgrades))
        return cls

    return decorate


def renamed(**new_names: str) -> Upgrade:
    """Return the upgrade that renames fields.

    >>> renamed(count="cases")({"count": 3, "share": 0.5})
    {'cases': 3, 'share': 0.5}
    """
    return lambda fields: {new_names.get(name, name): value for name, value in fields.items()}


def stored_type(cls: type) -> StoredType:
    """Return how a dataclass is stored."""
    return _by_class.get(cls) or StoredType(cls, f"{cls.__module__.partition('.')[0]}.{cls.__name__}")
