"""Writing a user's file so that a failure, such as a full disk, leaves the earlier one as it was."""

import errno
import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path

_STANDARD_OUTPUT, _STANDARD_ERROR = 1, 2
_CANNOT_BE_REPLACED = errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY, errno.EINVAL, errno.ENOTSUP
"""A file's folder is closed to us, its owner or permissions cannot be copied, or it is mounted by itself."""


def save_bytes(path: Path, content: bytes) -> None:
    """Write a whole file or nothing. Its links, owner and permissions stay, and a pipe or device is written to."""
    try:
        earlier = path.stat()
    except FileNotFoundError:
        _replace(path.resolve(), content, None)
        return
    if _is_stream(earlier):
        path.write_bytes(content)
    elif earlier.st_nlink > 1:
        _overwrite(path, content)
    else:
        path.open("ab").close()  # Renaming would not heed that a file is read-only.
        try:
            _replace(path.resolve(), content, earlier)
        except OSError as error:
            if error.errno not in _CANNOT_BE_REPLACED:
                raise
            _overwrite(path, content)


def _is_stream(target: os.stat_result) -> bool:
    """Tell whether it is a pipe, a device, or the file that /dev/stdout or /dev/stderr leads to."""
    for descriptor in (_STANDARD_OUTPUT, _STANDARD_ERROR):
        with suppress(OSError):
            if target.st_ino and os.path.samestat(target, os.fstat(descriptor)):
                return True
    return not stat.S_ISREG(target.st_mode)


def _replace(path: Path, content: bytes, earlier: os.stat_result | None) -> None:
    """Write a draft beside the file, and rename it once it is complete."""
    draft = path.with_name(f".workbench-{os.urandom(8).hex()}.tmp")
    file = draft.open("xb")
    try:
        with file:
            if earlier:
                shutil.copystat(path, draft)
                if sys.platform != "win32":
                    os.chown(draft, earlier.st_uid, earlier.st_gid)
            file.write(content)
            if earlier:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _overwrite(path: Path, content: bytes) -> None:
    """Write in place. The end goes first, so that a lack of room shows before an earlier byte has changed."""
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(content[size:])
    except BaseException:
        os.truncate(path, size)
        raise
    with path.open("r+b") as file:
        file.write(content[:size])
        file.truncate(len(content))
