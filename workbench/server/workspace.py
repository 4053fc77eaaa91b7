"""Uploads and results on disk: a SQLite catalogue, and a file for each.

A file is complete and flushed before its row is committed, so whatever the catalogue lists can be opened.
"""

import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from workbench.errors import InputError

VERSION = 1

Kind = Literal["file", "result"]

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS items (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    created TEXT NOT NULL
);
PRAGMA user_version = {VERSION};
COMMIT;
"""


@dataclass(frozen=True)
class Item:
    """An upload under its file's name, or a result under its analyser's."""

    id: str
    kind: Kind
    name: str
    bytes: int
    created: str


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self._items = self.folder / "items"
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._catalogue() as catalogue:
                (version,) = catalogue.execute("PRAGMA user_version").fetchone()
                if version > VERSION:
                    raise InputError(
                        f"The workspace {folder} has format {version}, from a newer Workbench. Upgrade to open it."
                    )
                if version == 0:
                    catalogue.execute("PRAGMA journal_mode = WAL")
                    catalogue.executescript(_SCHEMA)
            self._items.mkdir(mode=0o700, exist_ok=True)
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"{folder} cannot be used as the workspace: {error}.") from None

    @contextmanager
    def drafting(self) -> Iterator[Path]:
        """Yield the path of a new item. If the work on it fails, nothing of it remains."""
        path = self._items / secrets.token_hex(12)
        try:
            yield path
        except BaseException:
            path.unlink(missing_ok=True)
            raise

    def keep(self, draft: Path, kind: Kind, name: str) -> Item:
        """Make a finished draft a lasting item."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        item = Item(draft.name, kind, name, draft.stat().st_size, now)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        with self._catalogue() as catalogue:
            catalogue.execute("INSERT INTO items VALUES (:id, :kind, :name, :bytes, :created)", vars(item))
        return item

    def path(self, item: Item) -> Path:
        return self._items / item.id

    def find(self, id: str) -> Item | None:
        with self._catalogue() as catalogue:
            row = catalogue.execute("SELECT * FROM items WHERE id = ?", [id]).fetchone()
        return Item(*row) if row else None

    def items(self, kind: Kind) -> list[Item]:
        """Return the items of a kind, the newest first."""
        with self._catalogue() as catalogue:
            return [
                Item(*row)
                for row in catalogue.execute("SELECT * FROM items WHERE kind = ? ORDER BY rowid DESC", [kind])
            ]

    @contextmanager
    def _catalogue(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.folder / "workspace.sqlite", timeout=30)) as connection, connection:
            yield connection
