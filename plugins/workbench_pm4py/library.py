"""pm4py itself, kept quiet."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from workbench import needs


@contextmanager
@needs("pm4py", "pm4py")
def quiet_pm4py() -> Iterator[Any]:
    """Yield pm4py. Its banner, progress bars and warnings go nowhere."""
    with (
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        import pm4py

        yield pm4py
