"""A user's file as readers see it: a name for messages, and bytes, unpacked within limits."""

import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from glob import glob, has_magic
from hashlib import file_digest, sha256
from itertools import takewhile
from pathlib import Path, PurePath
from typing import IO, cast
from zipfile import BadZipFile, ZipFile, ZipInfo

from isal import igzip, isal_zlib

from workbench.errors import InputError, listing
from workbench.notes import Notes
from workbench.progress_reports import progress
from workbench.storage.confinement import check_path

MAX_UNPACKED_BYTES = 8 * 2**30
MAX_PACKING_RATIO = 250
"""Real logs shrink to a hundredth at best. The ratio only counts past `ALWAYS_UNPACKED_BYTES`."""
ALWAYS_UNPACKED_BYTES = 256 * 2**20

# An umlaut or two are valid Chinese as well, so a file needs a few different ones before all encodings compete.
_TELLING_BYTES = 4
_WESTERN = ("cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_PACKAGING = re.compile(r"(?i)/$|(^|/)(\.|~\$|__MACOSX/|(readme|licen[cs]e|thumbs)(\.\w+)?$)")


@dataclass(frozen=True)
class File:
    """A path or bytes, under the name that its user knows it by."""

    name: str
    content: Path | bytes

    def __post_init__(self) -> None:
        if isinstance(self.content, Path):
            check_path(self.content)

    @property
    def suffix(self) -> str:
        """The suffix that tells the format: `.xes` for `Log.XES.gz`, and for a `.zip` that holds `log.xes`."""
        if self.name.lower().endswith(".zip"):
            with self._opened() as (_, stream):
                return PurePath(stream.name.lower()).suffix
        return PurePath(self.name.lower().removesuffix(".gz")).suffix

    @property
    def is_folder(self) -> bool:
        """Whether it is a folder or a glob."""
        path = self.content
        return isinstance(path, Path) and (
            os.path.isdir(path) or (has_magic(str(path)) and not os.path.exists(path))
        )

    @property
    def size(self) -> int:
        """The number of its own bytes, before any unpacking; 0 for a folder."""
        if isinstance(self.content, bytes):
            return len(self.content)
        return self.content.stat().st_size if self.content.is_file() else 0

    def members(self) -> list["File"]:
        """Return the files in a folder or a zip file, named by their paths in it. Any other holds itself.

        They are in natural order: `part-2` comes before `part-10`.
        """
        if isinstance(self.content, Path) and self.is_folder:
            return _files_in(self.content)
        if not self.name.lower().endswith(".zip"):
            return [self]
        with self._raw() as raw:
            archive = ZipFile(raw)
            entries = self._entries(archive)
            self._check_unpacked(sum(entry.file_size for entry in entries), raw.seek(0, io.SEEK_END))
            return [File(entry.filename, archive.read(entry)) for entry in entries]

    def suffixes_within(self) -> list[str]:
        """Return the suffixes of the files in a folder or a zip file, without reading them."""
        if self.is_folder or not self.name.lower().endswith(".zip"):
            return [member.suffix for member in self.members() if member is not self]
        with self._raw() as raw:
            return [PurePath(entry.filename.lower()).suffix for entry in self._entries(ZipFile(raw))]

    def sha256(self) -> str:
        """Return the hash of the file's own bytes; for a folder, that of its files' names and hashes."""
        if self.is_folder:
            return sha256(
                ascii([(member.name, member.sha256()) for member in self.members()]).encode()
            ).hexdigest()
        with self._raw() as raw:
            return file_digest(cast(io.BytesIO, raw), "sha256").hexdigest()

    def head(self) -> bytes:
        """Return the first few kilobytes."""
        return next(self.blocks(8192), b"")

    def read(self) -> bytes:
        """Return the whole content."""
        return b"".join(self.blocks(MAX_UNPACKED_BYTES))

    def text(self, encoding: str | None = None) -> str:
        """Return the content as text with plain line ends. Its encoding is recognised unless it is given."""
        return self.utf8(encoding)[0].decode()

    def utf8(self, encoding: str | None = None) -> tuple[bytes, Notes]:
        """Return that text in UTF-8, and a note if its encoding had to be guessed."""
        from chardet import EncodingEra, detect

        content = self.read()
        distinct = _distinct_non_ascii(content)
        rivals = _WESTERN if 0 < distinct < _TELLING_BYTES else None
        telling = len(content) if distinct else 2**16
        era = EncodingEra.MODERN_WEB
        found = (
            encoding
            or detect(content, encoding_era=era, include_encodings=rivals, max_bytes=telling)["encoding"]
        )
        if found is None:
            raise InputError(f"{self.name} is not a text file.")
        if distinct or found != "ascii":
            try:
                content = content.decode(found).removeprefix("\ufeff").encode()
            except (LookupError, ValueError) as error:
                raise InputError(
                    f"{self.name} cannot be read as {found}: {error}.", options=["encoding"]
                ) from None
        guessed = not (encoding or found.lower().startswith("utf") or content.isascii())
        if b"\r" in content:
            content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return content, (f"The text was read as {found}.",) if guessed else ()

    def blocks(self, size: int = 4 * 2**20) -> Iterator[bytes]:
        """Yield the content piece by piece, unpacking gzip or zip and reporting progress."""
        with self._opened() as (raw, stream):
            start, total, done = raw.tell(), raw.seek(0, io.SEEK_END), 0
            raw.seek(start)
            size = min(size, total if stream is raw else ALWAYS_UNPACKED_BYTES // 8)
            while block := stream.read(size):
                done += len(block)
                if stream is not raw:
                    self._check_unpacked(done, raw.tell())
                progress(f"Reading {self.name}", raw.tell(), total)
                yield block

    @contextmanager
    def _opened(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Yield the file's own bytes and those that it holds."""
        with self._raw() as raw:
            gzipped = raw.read(2) == b"\x1f\x8b"
            raw.seek(0)
            if self.name.lower().endswith(".zip"):
                yield raw, self._member(ZipFile(raw))
            else:
                yield raw, igzip.IGzipFile(fileobj=raw) if gzipped else raw

    @contextmanager
    def _raw(self) -> Iterator[IO[bytes]]:
        """Yield the file's own bytes, and put into words whatever goes wrong in unpacking them."""
        try:
            with (
                self.content.open("rb") if isinstance(self.content, Path) else io.BytesIO(self.content) as raw
            ):
                yield raw
        except (BadZipFile, zlib.error, NotImplementedError) as error:
            raise InputError(
                f"{self.name} is a damaged or unusual zip file ({error}). Unpack it yourself."
            ) from None
        except EOFError:
            raise InputError(f"{self.name} is cut off: its gzip data ends early. Fetch it again.") from None
        except (igzip.BadGzipFile, isal_zlib.error) as error:
            raise InputError(f"{self.name} is a damaged gzip file ({error}). Fetch it again.") from None
        except OSError as error:
            raise InputError(f"{self.name} cannot be opened: {error.strerror}.") from None

    def _entries(self, archive: ZipFile) -> list[ZipInfo]:
        entries = [entry for entry in archive.infolist() if not _PACKAGING.search(entry.filename)]
        if any(entry.flag_bits & 1 for entry in entries):
            raise InputError(f"{self.name} is locked by a password. Unpack it yourself.")
        return sorted(entries, key=lambda entry: _natural_order(entry.filename))

    def _member(self, archive: ZipFile) -> IO[bytes]:
        members = self._entries(archive)
        if len(members) != 1:
            held = listing(entry.filename for entry in members) or "no data"
            raise InputError(
                f"{self.name} must hold one file, but holds {held}. Unpack the one that you want."
            )
        return archive.open(members[0])

    def _check_unpacked(self, unpacked: int, packed: int) -> None:
        if unpacked > MAX_UNPACKED_BYTES:
            limit = f"{MAX_UNPACKED_BYTES >> 30} GiB"
        elif unpacked > max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * packed):
            limit = f"{MAX_PACKING_RATIO} times its own size"
        else:
            return
        raise InputError(
            f"{self.name} unpacks to more than the limit of {limit}. If you trust it, unpack it yourself."
        )


def _files_in(path: Path) -> list[File]:
    """Return the files in a folder, or those that a glob matches, named from its last fixed folder on."""
    fixed = (
        path.parts if os.path.isdir(path) else list(takewhile(lambda part: not has_magic(part), path.parts))
    )
    root, pattern = Path(*fixed), "/".join(path.parts[len(fixed) :]) or "**"
    names = (Path(name).as_posix() for name in glob(pattern, root_dir=root, recursive=True))
    kept = {name for name in names if not _PACKAGING.search(name) and (root / name).is_file()}
    return [File(name, root / name) for name in sorted(kept, key=_natural_order)]


def _natural_order(name: str) -> tuple[list[str | int], str]:
    pieces = re.split("([0-9]+)", name.casefold())
    return [int(piece) if position % 2 else piece for position, piece in enumerate(pieces)], name


def _distinct_non_ascii(content: bytes) -> int:
    return 0 if content.isascii() else len(set(content.translate(None, bytes(range(128)))[:10_000]))
