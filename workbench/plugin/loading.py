"""Finding plugins, in entry points and in the folders that the user names, and importing one without risk."""

import os
import re
import subprocess
import sys
from contextlib import redirect_stdout, suppress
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
MAX_IMPORT_SECONDS = 30

_TRIAL = """
import sys
sys.path[:] = sys.argv[3:]
import workbench.plugin.loading as loading
before = set(sys.modules)
loading.Candidate("", sys.argv[1], "", "", sys.argv[2]).imported()
print(*{name.partition(".")[0] for name in set(sys.modules) - before})
"""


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

    def load(self) -> ModuleType:
        try:
            if self.distribution != OURS and self.module not in sys.modules:
                self._vet()
            return self.imported()
        except OffError:
            raise
        except ModuleNotFoundError as error:
            raise OffError(f"It needs '{error.name}'. Install that with pip.") from None
        except (Exception, SystemExit) as error:
            raise OffError(
                f"Importing it raised {type(error).__name__}: {error}. Correct, update or remove it."
            ) from None

    def imported(self) -> ModuleType:
        with redirect_stdout(sys.stderr):  # What a plugin prints must not spoil --json.
            if self.module in sys.modules or not self.path:
                return import_module(self.module)
            spec = spec_from_file_location(self.module, self.path)
            assert spec is not None
            module = sys.modules[self.module] = module_from_spec(spec)
            exec(compile(Path(self.path).read_bytes(), self.path, "exec"), vars(module))
            return module

    def trial(self) -> subprocess.CompletedProcess[str]:
        """Import it in another process, which prints the packages that this brought in."""
        command = [sys.executable, "-P", "-c", _TRIAL, self.module, self.path, *filter(None, sys.path)]
        alone = {**os.environ, "WORKBENCH_TRIAL": "1"}
        try:
            return subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                env=alone,
                timeout=MAX_IMPORT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise OffError(
                f"Importing it took over {MAX_IMPORT_SECONDS} s. Correct, update or remove it."
            ) from None

    def _vet(self) -> None:
        """No `except` catches a crash or a hang, so each new version of a stranger's plugin has a trial first."""
        spec = None if self.path else find_spec(self.module.partition(".")[0])
        origin = Path(self.path or (spec and spec.origin) or "")
        source = origin.read_bytes() if origin.is_file() else b""
        stated = re.search(rb"(?m)^WORKBENCH_CONTRACT\b[^=\n]*=\s*(\d+)", source)
        if stated and (contract := int(stated[1])) != CONTRACT:
            older = "Workbench" if contract > CONTRACT else "the plugin"
            raise OffError(
                f"It is written for contract {contract}, and this Workbench has contract {CONTRACT}. Update {older}."
            )
        caches = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111 (needs no home)
        passed = caches / "workbench" / sha256(f"{sys.prefix} {self}".encode() + source).hexdigest()[:32]
        if os.path.exists(passed):
            return
        done = self.trial()
        if done.stdout.endswith("\n") and not done.returncode:
            with suppress(OSError):
                passed.parent.mkdir(parents=True, exist_ok=True)
                passed.touch()
        elif done.returncode != 1 or "Traceback (most recent call last)" not in done.stderr:
            raise OffError(
                f"It exits on import, with the status {done.returncode}. Correct, update or remove it."
            )


def candidates() -> list[Candidate]:
    about = cache(lambda distribution: itemgetter("Name", "Version")(distribution.metadata))
    installed = [
        Candidate(entry.name, entry.module, *about(entry.dist))
        for entry in entry_points(group=GROUP)
        if entry.dist and not _is_only_here(entry)
    ]
    installed.sort(key=lambda each: (each.distribution != OURS, each.name))
    if os.environ.get("WORKBENCH_TRIAL"):
        return [each for each in installed if each.distribution == OURS]
    folders = filter(None, os.environ.get("WORKBENCH_PLUGINS", "").split(os.pathsep))
    return installed + [each for folder in folders for each in _in_folder(Path(folder).expanduser())]


def _is_only_here(entry: EntryPoint) -> bool:
    """Python itself puts the current directory on the path of a notebook or `python -c`; the user did not ask."""
    assert entry.dist is not None
    home = Path(str(entry.dist.locate_file(""))).resolve()
    return home == Path.cwd() and home not in (
        Path(each).resolve() for each in sys.path[not sys.flags.safe_path :] if each
    )


def _in_folder(folder: Path) -> list[Candidate]:
    """A file's version is the beginning of its hash."""
    if not folder.is_dir():
        raise InputError(
            f"The plugin folder {folder} does not exist. Correct --plugins or WORKBENCH_PLUGINS."
        )
    files = (
        each
        for each in sorted(folder.resolve().glob("*.py"))
        if not re.match(r"[._]|test_|conftest", each.name)
    )
    return [
        Candidate(
            each.stem,
            "workbench_file_" + re.sub(r"\W", "_", each.stem),
            each.name,
            _fingerprint(each),
            str(each),
        )
        for each in files
    ]


def _fingerprint(path: Path) -> str:
    try:
        return sha256(path.read_bytes()).hexdigest()[:8]
    except OSError:
        return "unreadable"
