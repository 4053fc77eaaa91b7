"""A sample of rows that stands for a whole table, and reading a partition with it.

How a column is read depends on all of its values: one 13/02 makes every date day-first, and one 'A7' makes 7310.10
a code. So each partition is parsed with a sample appended that shows every kind of value that any file has. It then
decides as a reader of the whole table would, by the same code, and drops the sample before it forms its cases.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

import workbench_formats as formats
from workbench import EventLog, Notes, PartitionedLog, columns
from workbench_formats import LogOptions, Offsets, ParsedRows, Sheet

FIRST_WORDS = 20
MAX_SHAPES = 1_000
MAX_DAYS = 20_000


@dataclass(frozen=True, kw_only=True)
class Partition(Sheet):
    """The rows of some cases, followed by the sample."""

    origins: pl.Series
    own_rows: int
    """The number of rows before the sample."""

    def taking(self, rows: pl.Series) -> Self:
        own_rows = int((rows < self.own_rows).sum())
        return replace(super().taking(rows), origins=self.origins[rows], own_rows=own_rows)

    def notes_on_skipping(self, rows: pl.Series, problem: Callable[[int], str]) -> Notes:
        return super().notes_on_skipping(rows.filter(rows < self.own_rows), problem)


def read_partition(partition: Partition, offsets: Offsets, options: LogOptions) -> EventLog:
    """Return the log of a partition's own rows. A column that was empty in the first file may have a role yet."""
    roles, role_notes = formats.find_roles(partition, options.columns, options.times)
    log = formats.log_of_rows(partition, roles, offsets, options, _without_sample)
    return replace(log, notes=(*partition.notes, *role_notes, *log.notes))


def _without_sample(parsed: ParsedRows, partition: Partition) -> ParsedRows:
    """Return a partition's own rows and their cases, which come first, each with the origin of its first row."""
    count, times = partition.own_rows, parsed.times
    events = parsed.events[:count]
    first_rows = partition.origins[:count].filter(events["case"].is_first_distinct())
    cases = parsed.cases[: len(first_rows)].with_columns(first_rows.alias(PartitionedLog.FIRST_ROW))
    first, last, placeholders = times.first[:count], times.last[:count], times.placeholders[:count]
    times = replace(times, first=first, last=last, placeholders=placeholders)
    return replace(parsed, cases=cases, events=events, times=times, tie_breakers=parsed.tie_breakers[:count])


def sample_rows(sheet: Sheet, roles: dict[str, str], mixed: bool) -> pl.Series:
    """Return the numbers of the rows that show every kind of value, in order.

    With `mixed`, other files have other types, so that any column may yet be typed as text is.
    """
    names = {roles[role] for role in ("case", "activity", "resource") if role in roles}
    parsed = sheet.untyped | set(roles.values())
    rows = []
    for column in sheet.cells:
        rows.append(column.is_not_null().arg_true().head(1))
        if column.dtype == pl.Datetime and column.count():
            rows.append(pl.Series([column.arg_min(), column.arg_max()], dtype=pl.UInt32))
        elif columns.is_opaque(column):
            continue
        elif column.name in names:
            rows.append(formats.has_decimals(sheet.text(column.name)).arg_true().head(1))
        elif mixed or column.name in parsed or _may_be_lifecycle(column):
            rows += _rows_by_shape(sheet.text(column.name))
    return pl.concat(numbers.cast(pl.UInt32) for numbers in rows).unique().sort()


def _may_be_lifecycle(column: pl.Series) -> bool:
    first = column.drop_nulls().head(FIRST_WORDS)
    return column.dtype == pl.String and None not in formats.meanings_of(first).values()


def _rows_by_shape(text: pl.Series) -> list[pl.Series]:
    """Return a row for each shape of a value and, where a column holds times, for each date."""
    rows = text.arg_unique()
    distinct = text[rows]
    shape = pl.struct(digits=distinct.str.replace_all("[0-9]", "9"), zero=distinct.str.contains(r"^\W*0"))
    chosen = [rows.filter(pl.select(shape.is_first_distinct()).to_series()).head(MAX_SHAPES)]
    if formats.holds_times(distinct, least=0.5) and formats.iso_times(distinct) is None:
        chosen.append(rows.filter(distinct.str.head(10).is_first_distinct()).head(MAX_DAYS))
    return chosen
