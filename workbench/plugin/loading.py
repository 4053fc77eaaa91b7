"""Finding plugins, in entry points and in the folders that the user names, and importing one."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from operator import itemgetter
from pathlib import Path
from types import ModuleType

from workbench.errors import InputError

GROUP = "workbench.plugins"
OURS = "process-workbench"
CONTRACT = 1
"""Rises when a plugin that was written for the one before would no longer work."""
REMEDY = "Correct, update or remove it."


class OffError(Exception):
    """Why a plugin is off, and what to do."""


@dataclass(frozen=True)
class Candidate:
    name: str
    module: str
    distribution: str
    version: str
    path: str = ""
    """The file of a plugin that is not installed."""

    @property
    def is_ours(self) -> bool:
        return self.distribution == OURS

    def load(self) -> ModuleType:
        """Return its module, or raise `OffError`."""
        try:
            if not self.is_ours:
                self._check_contract()
            return self.imported()
        except OffError:
            raise
        except ModuleNotFoundError as error:
            raise OffError(f"It needs '{error.name}'. Install that with pip.") from None
        except (Exception, SystemExit) as error:
            raise OffError(f"Importing it raised {type(error).__name__}: {error}. {REMEDY}") from None

    def imported(self) -> ModuleType:
        with redirect_stdout(sys.stderr):  # What a plugin prints must not spoil --json.
            if self.module in sys.modules or not self.path:
                return import_module(self.module)
            spec = spec_from_file_location(self.module, self.path)
            assert spec is not None
            module = sys.modules[self.module] = module_from_spec(spec)
            exec(compile(Path(self.path).read_bytes(), self.path, "exec"), vars(module))
            return module

    def _check_contract(self) -> None:
        """Read the contract from its source, since a plugin for another one may not even import."""
        spec = None if self.path else find_spec(self.module.partition(".")[0])
        origin = Path(self.path or (spec and spec.origin) or "")
        source = origin.read_bytes() if origin.is_file() else b""
        stated = re.search(rb"(?m)^WORKBENCH_CONTRACT\b[^=\n]*=\s*(\d+)", source)
        if stated and (contract := int(stated[1])) != CONTRACT:
            older = "Workbench" if contract > CONTRACT else "the plugin"
            raise OffError(
                f"It is written for contract {contract}, and this Workbench has contract {CONTRACT}. Update {older}."
            )


def candidates() -> list[Candidate]:
    """Return the plugins in the order of their loading: ours, other installed ones, and those in folders."""
    about = cache(lambda distribution: itemgetter("Name", "Version")(distribution.metadata))
    installed = [
        Candidate(entry.name, entry.module, *about(entry.dist))
        for entry in entry_points(group=GROUP)
        if entry.dist and not _is_only_here(entry)
    ]
    installed.sort(key=lambda candidate: (not candidate.is_ours, candidate.name))
    folders = filter(None, os.environ.get("WORKBENCH_PLUGINS", "").split(os.pathsep))
    return installed + [
        candidate for folder in folders for candidate in _in_folder(Path(folder).expanduser())
    ]


def _is_only_here(entry: EntryPoint) -> bool:
    """Python itself puts the current directory on the path of a notebook or `python -c`; the user did not ask."""
    assert entry.dist is not None
    home = Path(str(entry.dist.locate_file(""))).resolve()
    asked_for = sys.path if sys.flags.safe_path else sys.path[1:]
    return home == Path.cwd() and home not in (Path(folder).resolve() for folder in asked_for if folder)


def _in_folder(folder: Path) -> Iterator[Candidate]:
    """Yield the plugins that are single files. A file's version is the beginning of its hash."""
    if not folder.is_dir():
        raise InputError(
            f"The plugin folder {folder} does not exist. Correct --plugins or WORKBENCH_PLUGINS."
        )
    for path in sorted(folder.resolve().glob("*.py")):
        if not re.match(r"[._]|test_|conftest", path.name):
            module = "workbench_file_" + re.sub(r"\W", "_", path.stem)
            yield Candidate(path.stem, module, path.name, _fingerprint(path), str(path))


def _fingerprint(path: Path) -> str:
    try:
        return sha256(path.read_bytes()).hexdigest()[:8]
    except OSError:
        return "unreadable"
