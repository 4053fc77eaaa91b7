"""Which columns of a table are measurements, and the check that new data has them."""

import re
from collections.abc import Collection, Iterable

import polars as pl

from workbench.errors import InputError, listing, suggestion

MAX_COLUMNS = 2_000
LARGEST = 1e60
"""Some devices write the largest float for a failed reading, and its square would overflow."""
LABELS = re.compile(r"(?i)(is[ _]?)?(anomal(y|ous)([ _]?point)?|outlier|label|change[ _]?point)")
_IDS = re.compile(r"(?i:(.*[ _.-])?(id|no|nr|uid|udi|index|row))\.?|.*[a-z]I[dD]")


def measurements(table: pl.DataFrame, ignore: Collection[str], notes: list[str]) -> pl.DataFrame:
    """Return the table without the ignored columns and those that tell nothing, and note why."""
    if table.width > MAX_COLUMNS:
        raise InputError(f"The table has {table.width:,} columns; the limit is {MAX_COLUMNS:,}.")
    if patterns := [
        name for name in table.columns if name == "*" or (name.startswith("^") and name.endswith("$"))
    ]:
        raise InputError(f"No column can be named {listing(patterns)}, which stands for many. Rename it.")
    kept, reasons = [], dict[str, list[str]]()
    for column in table.drop(ignore, strict=False):
        if reason := _why_not(column):
            reasons.setdefault(reason, []).append(column.name)
        else:
            kept.append(column.name)
    notes += [f"Set aside as {reason}: {listing(names)}." for reason, names in reasons.items()]
    return table.select(kept)


def _why_not(column: pl.Series) -> str:
    if column.null_count() == len(column):
        return "empty"
    if column.dtype.is_nested() or column.dtype in (pl.Date, pl.Datetime, pl.Time, pl.Binary, pl.Object):
        return "neither numbers nor categories"
    if LABELS.fullmatch(column.name) and column.drop_nulls().n_unique() <= 2:
        return "labels"
    if mostly_numbers(column):
        numbers(column.to_frame(), [column.name])
    if is_number(column):
        counts_rows = column.dtype.is_integer() and column.diff().n_unique() == 2 and column[0] < column[-1]
        named_so = column.dtype.is_integer() and _IDS.fullmatch(column.name) and column.is_unique().all()
        return "ids" if counts_rows or named_so else ""
    return "ids or free text" if column.n_unique() > max(5, column.count() / 2) else ""


def is_number(column: pl.Series) -> bool:
    return column.dtype.is_numeric() or column.dtype == pl.Duration


def require_known(table: pl.DataFrame, names: Iterable[str | None]) -> None:
    for name in names:
        if name is not None and name not in table.columns:
            raise InputError(f"There is no column '{name}'. {suggestion(name, table.columns)}")


def require_fitted(present: Collection[str], fitted: Iterable[str]) -> None:
    if missing := [name for name in fitted if name not in present]:
        raise InputError(
            f"The model was fitted with {listing(missing)}, which this data lacks. It has {listing(present)}. "
            "Rename its columns, or fit again and `ignore` those."
        )


def numbers(table: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """Return these columns as floats, with null for what is not finite. Text among them is refused."""
    columns = [table[name] for name in names]
    for column in columns:
        if column.dtype == pl.String and (wrong := _words(column)).len():
            raise InputError(
                f"Column '{column.name}' should hold numbers, but row {wrong[0] + 1} has '{column[wrong[0]][:80]}'. "
                "Correct or empty such cells, or `ignore` the column."
            )
    floats = pl.DataFrame([column.cast(pl.Float64) for column in columns])
    return floats.select(pl.when(pl.all().is_finite()).then(pl.all().clip(-LARGEST, LARGEST)))


def rounded(number: float) -> str:
    """Write a number with four digits, or whole.

    >>> rounded(1234567.8), rounded(0.0123456)
    ('1,234,568', '0.01235')
    """
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.4g}"


def mostly_numbers(column: pl.Series) -> bool:
    """A sensor's column with a few cells such as 'ERR' is read as text. It must not pass for ids or categories."""
    return (
        column.dtype == pl.String
        and 0 < 10 * _words(column).len() < column.count()
        and column.n_unique() > 20
    )


def _words(column: pl.Series) -> pl.Series:
    return (column.is_not_null() & column.cast(pl.Float64, strict=False).is_null()).arg_true()
