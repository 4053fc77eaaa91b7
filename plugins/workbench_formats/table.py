"""Types for columns that a file gave as text. A column changes type only if all of it can."""

import polars as pl

from workbench import conversion
from workbench_formats.sheet import Sheet
from workbench_formats.times import iso_times

# A leading zero or a sixteenth digit marks a code, which must not be rounded or shortened.
_WHOLE = r"^[-+]?(0|[1-9][0-9]{0,17})$"
_DECIMAL = r"^[-+]?((0|[1-9][0-9]{0,14})(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?$"
_DECIMAL_COMMA = r"^[-+]?(0|[1-9][0-9]{0,14}|[1-9][0-9]{0,2}(\.[0-9]{3})+)(,[0-9]+)?$"
_TRUTH = r"^(?i:true|false)$"


@conversion
def table_of_sheet(sheet: Sheet) -> pl.DataFrame:
    return typed(sheet, sheet.cells, "UTC")


def typed(sheet: Sheet, cells: pl.DataFrame, timezone: str) -> pl.DataFrame:
    """Return some of a sheet's cells with a type for each column that lacked one."""
    return cells.with_columns(
        _typed(column, timezone, sheet.decimal_comma_likely)
        for column in cells
        if column.name in sheet.untyped and column.dtype == pl.String
    )


def _typed(column: pl.Series, timezone: str, decimal_comma_likely: bool) -> pl.Series:
    def stripped(text: pl.Series) -> pl.Series:
        return text.str.strip_chars().replace("", None)

    def all_are(pattern: str) -> bool:
        return first.str.contains(pattern).all() and stripped(column).str.contains(pattern).all()

    first = stripped(column.drop_nulls().head(20)).drop_nulls()
    if first.is_empty():
        return column
    if all_are(_WHOLE):
        return stripped(column).cast(pl.Int64)
    if all_are(_TRUTH):
        return stripped(column).str.to_lowercase() == "true"
    with_point = all_are(_DECIMAL)
    with_comma = decimal_comma_likely and all_are(_DECIMAL_COMMA)
    if with_point and not with_comma:  # Where both fit, 1.250 could be either and stays text.
        return stripped(column).cast(pl.Float64)
    if with_comma and not with_point:
        return stripped(column).str.replace_many([".", ","], ["", "."]).cast(pl.Float64)
    if iso_times(first) is not None and (times := iso_times(stripped(column))) is not None:
        if times.dtype == pl.Datetime("us"):
            times = times.dt.replace_time_zone(timezone, ambiguous="null", non_existent="null")
        if times.null_count() == stripped(column).null_count():
            return times.dt.convert_time_zone("UTC")
    return column
