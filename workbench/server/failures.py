"""How each kind of failure is answered."""

import errno
import logging
import sqlite3

from workbench.errors import InputError
from workbench.server.schema import Problem
from workbench.server.workers import BusyError, WorkerDiedError

_FULL = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


class UnknownError(Exception):
    """Nothing has this id."""


EXPECTED = InputError, UnknownError, BusyError, WorkerDiedError, OSError, sqlite3.Error, RuntimeError


def answer_to(error: BaseException) -> tuple[int, Problem]:
    """Return a status and its reason. Of an error that is not the user's, they are told only what is theirs to know."""
    match error:
        case InputError():

            def spell(option: str) -> str:
                return f"{error.parameter}.{option}".lstrip(".")

            return 422, Problem(detail=error.advice(spell), options=list(map(spell, error.options)))
        case UnknownError():
            return 404, Problem(detail=str(error))
        case FileNotFoundError():
            return 404, Problem(detail="The file or result has been deleted.")
        case BusyError():
            return 429, Problem(detail=str(error))
    logging.getLogger("uvicorn.error").error("A request failed", exc_info=error)
    if getattr(error, "errno", None) in _FULL or getattr(error, "sqlite_errorname", "") in (
        "SQLITE_FULL",
        "SQLITE_IOERR_WRITE",
    ):
        return 507, Problem(
            detail="The server's disk is full, so this was not stored. Delete some files or results."
        )
    return 500, Problem(
        detail=str(error)
        if isinstance(error, WorkerDiedError)
        else "This failed inside the server; its log says why."
    )
