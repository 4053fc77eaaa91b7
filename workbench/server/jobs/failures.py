"""How each kind of failure is answered."""

import errno
import logging
import sqlite3

from pydantic import BaseModel, Field

from workbench.errors import InputError
from workbench.server.jobs.workers import BusyError, WorkerDiedError

_DISK_FULL = errno.ENOSPC, errno.EDQUOT, errno.EFBIG, "SQLITE_FULL", "SQLITE_IOERR_WRITE"


class NotFoundError(Exception):
    """Nothing has this id."""


class Failure(BaseModel):
    """What is wrong with a request or its data."""

    detail: str
    options: list[str] = Field(default=[], description="The options that would settle it, such as log.case.")


EXPECTED = InputError, NotFoundError, BusyError, WorkerDiedError, OSError, sqlite3.Error, RuntimeError


def answer_to(error: BaseException) -> tuple[int, Failure]:
    """Return a status and its reason. The details of an error that is not the user's go to the log only."""
    match error:
        case InputError():

            def qualified(option: str) -> str:
                return f"{error.parameter}.{option}".lstrip(".")

            return 422, Failure(detail=error.advice(qualified), options=list(map(qualified, error.options)))
        case NotFoundError():
            return 404, Failure(detail=str(error))
        case FileNotFoundError():
            return 404, Failure(detail="The file or result has been deleted.")
        case BusyError():
            return 429, Failure(detail=str(error))
    logging.getLogger("uvicorn.error").error("A request failed", exc_info=error)
    if getattr(error, "errno", None) in _DISK_FULL or getattr(error, "sqlite_errorname", "") in _DISK_FULL:
        detail = "The server's disk is full, so this was not stored. Delete some files or results."
        return 507, Failure(detail=detail)
    if isinstance(error, WorkerDiedError):
        return 500, Failure(detail=str(error))
    return 500, Failure(detail="This failed inside the server; its log says why.")
