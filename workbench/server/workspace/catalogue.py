"""Uploads, results and jobs on disk: a SQLite catalogue, and a file for each item.

A file is complete and flushed before its row is committed, so whatever the catalogue lists can be opened. Until then
it has a mark among the drafts, by which it is cleared away after a crash. Deleting goes the other way: an item is gone
once its file is, because on a full disk the catalogue cannot be written to.

The SQL keeps to SQLite 3.7.15, the oldest that Python 3.11 runs on.
"""

import json
import os
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock
from typing import Annotated, Any, Literal

from pydantic import Field

from workbench.errors import InputError

Kind = Literal["file", "result"]

MAX_CACHED_RESULTS = 500
MAX_CACHED_BYTES = 2 * 2**30
"""For the results that nobody asked to keep, and again for parsed files and drawings."""
MAX_JOBS = 1_000

_MIGRATIONS = (
    """CREATE TABLE items (
        id TEXT PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL, bytes INTEGER NOT NULL, created TEXT NOT NULL
    );""",
    """ALTER TABLE items ADD source TEXT NOT NULL DEFAULT '';
    UPDATE items SET source = name;
    ALTER TABLE items ADD about TEXT NOT NULL DEFAULT '{}';
    ALTER TABLE items ADD key TEXT;
    ALTER TABLE items ADD kept INTEGER NOT NULL DEFAULT 1;
    CREATE INDEX items_by_key ON items (key);
    CREATE TABLE jobs (id TEXT PRIMARY KEY, job TEXT NOT NULL);""",
)
VERSION = len(_MIGRATIONS)
_NOT_SENT = Field(exclude=True)
"""Marks the fields that the API leaves out of its answers."""


@dataclass(frozen=True)
class Item:
    """An upload or a result, under the name that its user sees."""

    id: str
    kind: Kind
    name: str
    bytes: int
    created: str
    original_name: Annotated[str, _NOT_SENT]
    """The name of the file as it was uploaded, which tells its format, or of the analyser."""
    about: Annotated[dict[str, Any], _NOT_SENT] = field(default_factory=dict)
    """A file's `reading` options; a result's `formats`, and the `call` that made it."""
    key: Annotated[str | None, _NOT_SENT] = None
    """The same for the same request."""
    kept: Annotated[bool, _NOT_SENT] = True


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.item_folder = self.folder / "items"
        self.drafts = self.folder / "drafts"
        self.cache = self.folder / "cache"
        self.scratch = self.folder / "scratch"
        """For the workers' temporary files, which one that is killed leaves behind."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock = Lock()
            self._connection = sqlite3.connect(self.folder / "workspace.sqlite", check_same_thread=False)
            self._migrate()
            for subfolder in (self.item_folder, self.drafts, self.cache, self.scratch):
                subfolder.mkdir(mode=0o700, exist_ok=True)
            _empty(self.scratch)
            for mark in self.drafts.glob("[0-9a-f]" * 24):
                self._settle(mark)
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise InputError(
                    f"Another server uses {self.folder}. Stop it, or choose another --workspace."
                ) from None
            raise InputError(f"{folder} cannot be used as the workspace: {error}.") from None

    def _migrate(self) -> None:
        with self._catalogue() as catalogue:
            # This keeps a second server out until the process ends, however it does. It also keeps the index of
            # the write-ahead log in memory, so that opening needs no room on the disk.
            catalogue.execute("PRAGMA locking_mode = EXCLUSIVE")
            (version,) = catalogue.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise InputError(
                    f"The workspace {self.folder} has format {version}, from a newer Workbench. Upgrade to open it."
                )
            catalogue.execute("PRAGMA journal_mode = WAL")
            for reached, script in list(enumerate(_MIGRATIONS, 1))[version:]:
                catalogue.executescript(f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {reached}; COMMIT;")

    @contextmanager
    def drafting(self) -> Iterator[Path]:
        """Yield the path of a new item. Unless it is added, nothing of it remains, even after a crash."""
        mark = self.drafts / secrets.token_hex(12)
        mark.touch()
        try:
            yield self.item_folder / mark.name
        finally:
            self._settle(mark)

    def _settle(self, mark: Path) -> None:
        if self.find(mark.name) or self._unlink(mark.name):
            mark.unlink()

    def add(self, draft: Path, kind: Kind, name: str, original_name: str, **more: Any) -> Item:
        """Make a finished draft a lasting item."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        item = Item(draft.name, kind, name, draft.stat().st_size, now, original_name, **more)
        _flush(draft)
        if os.name == "posix":
            _flush(self.item_folder)
        with self._catalogue() as catalogue:
            row = {**vars(item), "about": json.dumps(item.about)}
            catalogue.execute(f"INSERT INTO items VALUES ({', '.join(f':{column}' for column in row)})", row)
        self._trim_cache()
        return item

    def update(self, item: Item) -> None:
        with self._catalogue() as catalogue:
            values = item.name, json.dumps(item.about), item.kept, item.id
            catalogue.execute("UPDATE items SET name = ?, about = ?, kept = ? WHERE id = ?", values)

    def delete(self, item: Item) -> None:
        """What was cached of an item goes with it; the results that were kept stay."""
        cached = self._rows("SELECT id FROM items WHERE NOT kept AND instr(about, ?)", item.id)
        listed = {id for (id,) in self._rows("SELECT id FROM items")}
        deleted_earlier = listed - {path.name for path in self.item_folder.iterdir()}
        self._remove([item.id, *(id for (id,) in cached), *deleted_earlier])

    def _trim_cache(self) -> None:
        with suppress(OSError, sqlite3.Error):
            cached = self._rows("SELECT id, bytes FROM items WHERE NOT kept ORDER BY rowid DESC")
            surplus, newer_bytes = [], 0
            for newer, (id, size) in enumerate(cached):
                if newer >= MAX_CACHED_RESULTS or newer_bytes > MAX_CACHED_BYTES:
                    surplus.append(id)
                newer_bytes += size
            self._remove(surplus)
            total = 0
            for file in sorted(os.scandir(self.cache), key=lambda file: -file.stat().st_mtime):
                if (total := total + file.stat().st_size) > MAX_CACHED_BYTES:
                    Path(file).unlink()

    def _remove(self, ids: list[str]) -> None:
        """On a full disk the rows stay, unseen, until a later deletion. A file in use stays until the next start."""
        in_use = [id for id in ids if not self._unlink(id)]
        for id in in_use:
            (self.drafts / id).touch()
        try:
            with self._catalogue() as catalogue:
                catalogue.executemany("DELETE FROM items WHERE id = ?", [[id] for id in ids])
        except sqlite3.OperationalError:
            if in_use:
                raise

    def _unlink(self, id: str) -> bool:
        """Delete an item's files, and tell whether all are gone. Windows refuses while one is being read."""
        try:
            for path in (self.item_folder / id, *self.cache.glob(f"{id}.*")):
                path.unlink(missing_ok=True)
        except PermissionError:
            return False
        return True

    def path(self, item: Item) -> Path:
        return self.item_folder / item.id

    def find(self, id: str) -> Item | None:
        return next(iter(self._items_where("id = ?", id if id.isascii() else "")), None)

    def answering(self, key: str) -> Item | None:
        return next(iter(self._items_where("key = ?", key)), None)

    def items(self, kind: Kind) -> list[Item]:
        """Return the kept items of a kind, the newest first."""
        return self._items_where("kept AND kind = ?", kind)

    def _items_where(self, condition: str, value: str) -> list[Item]:
        rows = self._rows(f"SELECT * FROM items WHERE {condition} ORDER BY rowid DESC", value)
        return [
            Item(id, kind, name, size, created, original_name, json.loads(about), key, bool(kept))
            for id, kind, name, size, created, original_name, about, key, kept in rows
            if (self.item_folder / id).exists()
        ]

    def record_job(self, id: str, job: str) -> None:
        with self._catalogue() as catalogue:
            catalogue.execute("INSERT OR REPLACE INTO jobs VALUES (?, ?)", [id, job])
            catalogue.execute(
                "DELETE FROM jobs WHERE rowid <= (SELECT max(rowid) FROM jobs) - ?", [2 * MAX_JOBS]
            )

    def recorded_jobs(self) -> list[str]:
        return [job for (job,) in self._rows("SELECT job FROM jobs ORDER BY rowid")]

    def _rows(self, query: str, *values: str) -> list[Any]:
        with self._catalogue() as catalogue:
            return catalogue.execute(query, values).fetchall()

    @contextmanager
    def _catalogue(self) -> Iterator[sqlite3.Connection]:
        """Yield the one connection, for one transaction."""
        with self._lock, self._connection:
            yield self._connection


def _empty(folder: Path) -> None:
    """Delete what a folder holds. The folder itself stays, since a full disk would have no room for a new one."""
    for path in folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            with suppress(OSError):
                path.unlink()


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
