"""Importing a plugin in another process, since no `except` catches a crash or a hang."""

import subprocess
import sys

from workbench.plugin.loading import REMEDY, Candidate, OffError, candidates
from workbench.plugin.registry import is_disabled, turned_off

MAX_IMPORT_SECONDS = 30

_PROGRAM = """
import sys
sys.path[:] = sys.argv[3:]
from workbench.plugin import loading, registry
registry.turned_off.update({other.name: "" for other in loading.candidates() if not other.is_ours})
before = set(sys.modules)
loading.Candidate("", sys.argv[1], "", "", sys.argv[2]).imported()
print(*{name.partition(".")[0] for name in set(sys.modules) - before})
"""


def imports_of(candidate: Candidate) -> set[str]:
    """Return the packages that importing a plugin brings in. Raise `OffError` if it ends the process or hangs."""
    command = [
        sys.executable,
        "-P",
        "-c",
        _PROGRAM,
        candidate.module,
        candidate.path,
        *filter(None, sys.path),
    ]
    try:
        done = subprocess.run(command, input=b"", capture_output=True, timeout=MAX_IMPORT_SECONDS)
    except subprocess.TimeoutExpired:
        raise OffError(f"Importing it took over {MAX_IMPORT_SECONDS} s. {REMEDY}") from None
    finished = done.returncode == 0 and done.stdout.endswith(b"\n")
    raised = done.returncode == 1 and b"Traceback (most recent call last)" in done.stderr
    if not (finished or raised):
        raise OffError(f"It exits on import, with the status {done.returncode}. {REMEDY}")
    return set(done.stdout.decode(errors="replace").split())


def turn_off_fatal_plugins() -> None:
    """Try each third party's plugin before any is loaded, and turn off those that would end this process."""
    for candidate in candidates():
        if not (candidate.is_ours or is_disabled(candidate) or candidate.module in sys.modules):
            try:
                imports_of(candidate)
            except OffError as reason:
                turned_off[candidate.name] = str(reason)
