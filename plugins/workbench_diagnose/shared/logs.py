"""What holds for a whole log, in memory or on a cluster."""

from datetime import date

import workbench as wb
from workbench.toolkit import merged_notes

Log = wb.EventLog | wb.PartitionedLog


def has_times(log: Log) -> bool:
    return log.last_moment is not None


def working_hours_notes(log: Log, hours: str | None, holidays: tuple[date, ...]) -> wb.Notes:
    """Return the notes on measuring a log's times in working hours, if any are given."""
    if not (hours or holidays):
        return ()
    return merged_notes(log.map(lambda part: wb.Timing.of(part, hours, holidays).notes))
