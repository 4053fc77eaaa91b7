"""A result's table as a CSV file that is safe to open in a spreadsheet."""

import polars as pl

from workbench import Result, Table, writer
from workbench_formats.sheet import distinct_names


def _tables(result: Result) -> list[Table]:
    return [block for block in result.view() if isinstance(block, Table) and not block.excerpt]


def _inert(text: pl.Series) -> pl.Series:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    return text.str.replace(r"^(\s*[-=+@])", "'$1")


@writer(".csv", "text/csv; charset=utf-8", when=_tables)
def write_csv(result: Result) -> bytes:
    rows = _tables(result)[0].rows
    rows = rows.with_columns(
        _inert(column.cast(pl.String))
        for column in rows
        if column.dtype in (pl.String, pl.Enum, pl.Categorical)
    )
    rows.columns = distinct_names(_inert(pl.Series(rows.columns)).to_list())
    # Excel needs the mark to read the file as UTF-8.
    return rows.write_csv().encode("utf-8-sig")
