"""What every analyser returns."""

import dataclasses
import os
import reprlib
import textwrap
from collections.abc import Mapping, Sized
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
from isal import igzip

from workbench.errors import InputError
from workbench.notes import Notes
from workbench.plugin.writer import writer_of, writers_of
from workbench.storage.provenance import Provenance
from workbench.storage.saving import save_bytes
from workbench.view import html
from workbench.view.blocks import Block, Facts, Note, Table
from workbench.view.formatting import in_words
from workbench.view.json import as_json, blocks_as_json

MAX_REPR = 160


@dataclass(frozen=True, eq=False)
class Result:
    """Subclass this as a frozen dataclass. Its fields are its JSON, its storage and its default view."""

    notes: Notes = field(default=(), kw_only=True, repr=False, compare=False)
    """What was recognised, assumed or set aside on the way here. Every interface shows them."""
    provenance: Provenance | None = field(default=None, kw_only=True, repr=False, compare=False)
    """The analyser, options, data and versions that made it."""

    def view(self) -> list[Block]:
        """Describe how the result looks. By default its simple fields are facts and its frames tables."""
        fields = self._own_fields().items()
        facts = {
            in_words(name): value for name, value in fields if isinstance(value, str | int | float | date)
        }
        tables = [
            Table(in_words(name), rows, id=name) for name, rows in fields if isinstance(rows, pl.DataFrame)
        ]
        return [Facts(facts), *tables] if facts else [*tables]

    def content(self) -> Mapping[str, Any]:
        """Return what `to_dict` holds besides the notes. By default that is every field."""
        return self._own_fields()

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain JSON values: what `--json` prints and the server answers."""
        made = {"provenance": as_json(self.provenance)} if self.provenance else {}
        return {**as_json(self.content()), "notes": list(self.notes), **made}

    def blocks(self) -> list[Block]:
        """Return the view with the notes below it."""
        return [*self.cached_view, *map(Note, self.notes)]

    @cached_property
    def cached_view(self) -> list[Block]:
        """What `view` returns. Each writer asks for it, to tell whether it applies."""
        return self.view()

    def blocks_json(self) -> list[dict[str, Any]]:
        """Return the blocks as plain JSON values, with exact figures and the role of each."""
        return blocks_as_json(self.blocks())

    def formats(self) -> list[str]:
        """Return the formats that the result can be saved in."""
        return sorted(writers_of(self))

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the result in the format that the suffix names, gzipped if `.gz` follows, and return the path.

        If that fails, an earlier file of this name stays as it was.
        """
        path = Path(path).expanduser()
        content = writer_of(self, Path(path.name.lower().removesuffix(".gz")).suffix.lstrip(".")).write(self)
        try:
            save_bytes(path, igzip.compress(content) if path.suffix.lower() == ".gz" else content)
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None
        return path

    def __init_subclass__(cls) -> None:
        # `@dataclass` writes a `repr` with every field in full unless the class has its own.
        if "__repr__" not in vars(cls):
            cls.__repr__ = lambda self: super(cls, self).__repr__()  # type: ignore[method-assign]

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={_brief(value)}" for name, value in self._own_fields().items())
        return f"<{type(self).__name__}: {textwrap.shorten(fields, MAX_REPR, placeholder=' …')}>"

    def __str__(self) -> str:
        from rich.console import Console

        from workbench.view.terminal import show

        console = Console(width=120, color_system=None, force_jupyter=False)
        with console.capture() as captured:
            show(self.blocks(), console)
        return "\n".join(line.rstrip() for line in captured.get().splitlines())

    def _repr_html_(self) -> str:
        return html.fragment(self.blocks())

    def _own_fields(self) -> dict[str, Any]:
        names = (field.name for field in dataclasses.fields(self))
        return {name: getattr(self, name) for name in names if name not in ("notes", "provenance")}


def _brief(value: object) -> str:
    match value:
        case float():
            return f"{value:.6g}" if abs(value) < 1e6 else f"{value:.0f}"
        case None | int() | str():
            return reprlib.repr(value)
        case date():
            return value.isoformat()
        case pl.DataFrame():
            return f"[{value.height:,} rows]"
        case Sized():
            return f"[{len(value):,}]"
        case _:
            return type(value).__name__
