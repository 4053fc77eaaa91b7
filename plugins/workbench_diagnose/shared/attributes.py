"""The attributes by which cases can be told apart."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

import workbench as wb
from workbench import conditions
from workbench_diagnose.shared.arrays import Numbers
from workbench_diagnose.shared.case_values import (
    CORE_COLUMNS,
    amounts_as_numbers,
    first_rows,
    is_constant,
    values_at,
)
from workbench_diagnose.shared.features import Feature, feature_of

NO_ATTRIBUTES = (*CORE_COLUMNS, wb.EventLog.QUEUED, wb.EventLog.STRETCHES)


@dataclass(frozen=True, eq=False)
class Attribute:
    """A column of the cases or of the events that holds text, numbers, or yes and no."""

    name: str
    column: str
    """As `to_polars` spells it."""
    written: str
    """As a condition spells it."""
    values: pl.Series
    first_rows: Numbers | None
    """For one of the events, the row in which each case first has it."""
    varies: bool
    """Whether some case has several values."""

    def first(self) -> Feature | None:
        """Return each case's first value."""
        measure = f"first({self.written})" if self.varies else self.written
        values = self.values if self.first_rows is None else values_at(self.values, self.first_rows)
        return feature_of(self.name, measure, values)


def attributes(log: wb.EventLog) -> Iterator[Attribute]:
    """Yield the attributes of a log, with its resources."""
    own = [(column, False) for column in log.cases if column.name != "case"]
    own += [(column, True) for column in log.events if column.name not in NO_ATTRIBUTES]
    for values, of_events in own:
        name = values.name
        if values.dtype.is_temporal() or wb.columns.is_opaque(values) or not values.count():
            continue
        column = name if of_events else f"case:{name}"
        written = conditions.quote(column if name in log.events.columns else name)
        values = _typed(values.rechunk())
        rows = first_rows(log, values) if of_events else None
        yield Attribute(name, column, written, values, rows, of_events and not is_constant(log, values))


def _typed(values: pl.Series) -> pl.Series:
    """Return a column as conditions compare it. Files often hold their numbers as text."""
    if values.dtype == pl.Boolean or values.dtype.is_integer():
        return values
    if values.dtype.is_numeric():
        exact = values.cast(pl.String) if values.dtype == pl.Float32 else values
        return exact.cast(pl.Float64).fill_nan(None)
    texts = values.cast(pl.String)
    return texts if values.name == "resource" else wb.columns.nan_as_null(amounts_as_numbers(texts))
