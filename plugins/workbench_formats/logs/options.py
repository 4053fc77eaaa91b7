"""What the user said about reading a log."""

from dataclasses import dataclass
from typing import Literal

from workbench_formats.inference.numbers import Decimal
from workbench_formats.inference.times import TimeRules
from workbench_formats.sheet import BadRows


@dataclass(frozen=True)
class LogOptions:
    """The options of `log_of_sheet`."""

    columns: dict[str, str | None]
    """The column of each role: '' for none, None if it is still to be recognised."""
    classifier: str | None
    lifecycle: Literal["pair", "keep"]
    timezone: str | None
    times: TimeRules
    decimal: Decimal | None
    bad_rows: BadRows
    repeated_rows: Literal["merge", "keep"]
