"""A process that works for strangers opens no path and no address that they could have named.

The server confines each of its workers. Every way in which the kernel opens something asks here first, so the rule
holds whichever plugin hands an upload's text or a request's option on to a reader.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from workbench.errors import InputError

_open_folders: list[Path] = []


def confine(folders: Iterable[Path]) -> None:
    """Let this process read files from these folders only, for the rest of its life."""
    _open_folders.extend(path for folder in folders for path in (folder.absolute(), folder.resolve()))


def is_confined() -> bool:
    return bool(_open_folders)


def check_path(path: Path) -> None:
    """Refuse a path outside the open folders, in words that do not tell whether it exists."""
    if not is_confined():
        return
    # Resolving links would touch the path, and on Windows a path can be another machine's.
    absolute = Path(os.path.normpath(path.absolute()))
    if not any(absolute.is_relative_to(folder) for folder in _open_folders):
        raise refusal()


def refusal() -> InputError:
    return InputError("The server opens no path and no address. Upload the data itself.")
