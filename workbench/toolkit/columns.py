"""Which columns of a table are measurements, and how a column of any type is read as numbers or as categories."""

import re
from collections.abc import Collection, Iterable
from decimal import Decimal
from math import isnan
from typing import cast

import polars as pl

from workbench.errors import InputError, listing, suggestion
from workbench.notes import Notes

MAX_COLUMNS = 2_000
LARGEST = 1e60
"""Some devices write the largest float for a failed reading, and its square would overflow."""
MAX_EXACT = 2**53
"""Up to here a float holds every whole number."""
LABELS = re.compile(r"(?i)(is[ _]?)?(anomal(y|ous)([ _]?point)?|outlier|label|change[ _]?point)")
_IDS = re.compile(r"(?i:(.*[ _.-])?(id|no|nr|uid|udi|index|row))\.?|.*[a-z]I[dD]")


class WithHindsight(pl.DataFrame):
    """A table that names its columns that are known only afterwards. A model may have one as its target only."""

    hindsight: tuple[str, ...] = ()


def measurements(table: pl.DataFrame, ignore: Collection[str]) -> tuple[pl.DataFrame, Notes]:
    """Return the table without the ignored columns and those that tell nothing, and notes on why."""
    if table.width > MAX_COLUMNS:
        raise InputError(f"The table has {table.width:,} columns; the limit is {MAX_COLUMNS:,}.")
    require_plain_names(table.columns)
    kept, reasons = [], dict[str, list[str]]()
    for column in table.drop(ignore, strict=False):
        if reason := _why_not(column):
            reasons.setdefault(reason, []).append(column.name)
        else:
            kept.append(column.name)
    notes = tuple(f"Set aside as {reason}: {listing(names)}." for reason, names in reasons.items())
    return table.select(kept), notes


def _why_not(column: pl.Series) -> str:
    if _is_empty(column):
        return "empty"
    if is_opaque(column) or column.dtype in (pl.Date, pl.Datetime, pl.Time):
        return "neither numbers nor categories"
    if LABELS.fullmatch(column.name) and nan_as_null(column).drop_nulls().n_unique() <= 2:
        return "labels"
    refuse_stray_words(column)
    if is_number(column):
        return "ids" if _counts_rows(column) or _is_named_id(column) else ""
    return "ids or free text" if column.n_unique() > max(5, column.count() / 2) else ""


def _is_empty(column: pl.Series) -> bool:
    if column.null_count() == len(column):
        return True
    return column.dtype.is_float() and isnan(cast(float, column.max()))  # The maximum skips NaN if it can.


def _counts_rows(column: pl.Series) -> bool:
    """Tell whether whole numbers rise by the same step from the first row to the last."""
    if not column.dtype.is_integer() or column.has_nulls() or not column.is_sorted():
        return False
    steps = column.cast(pl.Int128).diff().drop_nulls()
    return steps.n_unique() == 1 and bool(steps[0] > 0)


def _is_named_id(column: pl.Series) -> bool:
    if not _IDS.fullmatch(column.name) or not is_whole(column):
        return False
    return nan_as_null(column).drop_nulls().is_unique().all()


def is_number(column: pl.Series) -> bool:
    return column.dtype.is_numeric() or column.dtype == pl.Duration


def is_whole(column: pl.Series) -> bool:
    """Tell whether a column holds whole numbers. One gap is enough for pandas to make floats of them."""
    if column.dtype.is_float():
        return ((column % 1 == 0) & (column.abs() <= MAX_EXACT)).filter(column.is_not_nan()).all()
    return column.dtype.is_integer()


def is_opaque(column: pl.Series) -> bool:
    """Tell whether a column holds lists, records, bytes or Python objects."""
    return column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object)


def nan_as_null(column: pl.Series) -> pl.Series:
    return column.fill_nan(None) if column.dtype.is_float() else column


def require_plain_names(names: Iterable[str]) -> None:
    """Refuse the names that polars takes for patterns."""
    if patterns := [name for name in names if name == "*" or (name.startswith("^") and name.endswith("$"))]:
        raise InputError(f"No column can be named {listing(patterns)}, which stands for many. Rename it.")


def require_known(table: pl.DataFrame, names: Iterable[str | None]) -> None:
    require_plain_names(table.columns)
    for name in names:
        if name is not None and name not in table.columns:
            raise InputError(f"There is no column '{name}'. {suggestion(name, table.columns)}")


def require_fitted(present: Collection[str], fitted: Iterable[str]) -> None:
    if missing := [name for name in fitted if name not in present]:
        raise InputError(
            f"The model was fitted with {listing(missing)}, which this data lacks. It has {listing(present)}. "
            "Rename its columns, or fit again and `ignore` those."
        )


def numbers(table: pl.DataFrame, names: Iterable[str], in_seconds: bool = True) -> pl.DataFrame:
    """Return these columns as floats, with null for what is not finite. Any other cell but a number is refused.

    A duration is in seconds or, without `in_seconds`, in the unit that its column happens to have.
    """
    cells = pl.DataFrame({name: floats(table[name], in_seconds) for name in names})
    return cells.select(pl.when(pl.all().is_finite()).then(pl.all().clip(-LARGEST, LARGEST)))


def floats(column: pl.Series, in_seconds: bool = True) -> pl.Series:
    """Return one column as `numbers` does, but with its infinite and huge values as they are."""
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column.cast(pl.Float64)
    if column.dtype == pl.Duration:
        return column.dt.total_seconds(fractional=True) if in_seconds else column.cast(pl.Float64)
    cells = texts(column).str.strip_chars().replace("", None)
    if (wrong := _words(cells)).len():
        raise InputError(
            f"Column '{column.name}' should hold numbers, but row {wrong[0] + 1} has '{cells[wrong[0]][:80]}'. "
            "Correct or empty such cells, or `ignore` the column."
        )
    return cells.cast(pl.Float64)


def texts(column: pl.Series, known: Collection[str] = ()) -> pl.Series:
    """Return a column of any type as the names of categories, with null for a gap.

    A number or a truth value is spelled as it is among the `known` names, so its type in new data does not matter.

    >>> texts(pl.Series([1.0, 2.5, float("nan")])).to_list()
    ['1', '2.5', None]
    >>> texts(pl.Series([1, 0]), known=["true", "false"]).to_list()
    ['true', 'false']
    """
    if is_opaque(column):
        cells = [None if cell is None else str(cell) for cell in column.to_list()]
        return pl.Series(column.name, cells, pl.String)
    if column.dtype == pl.Duration:
        return column.dt.to_string("polars")
    cells_as_text = nan_as_null(column).cast(pl.String)
    if column.dtype.is_float():
        cells_as_text = cells_as_text.str.strip_suffix(".0").replace("-0", "0")
    if not known or not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        return cells_as_text
    names = set(known)
    unknown = [name for name in cells_as_text.drop_nulls().unique() if name not in names]
    spellings = {value: name for name in known if (value := _value(name)) is not None} if unknown else {}
    respelled = {name: spellings[value] for name in unknown if (value := _value(name)) in spellings}
    return cells_as_text.replace(respelled) if respelled else cells_as_text


def _value(name: str) -> Decimal | None:
    """Return the number that a category's name stands for, if any."""
    spelled = {"true": "1", "false": "0"}.get(name.lower(), name)
    return Decimal(spelled) if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", spelled) else None


def refuse_stray_words(column: pl.Series) -> None:
    """Refuse a column of numbers that a few words have made text, naming the first."""
    if mostly_numbers(column):
        floats(column)


def mostly_numbers(column: pl.Series) -> bool:
    """A sensor's column with a few cells such as 'ERR' is read as text. It must not pass for ids or categories."""
    return (
        column.dtype == pl.String
        and 0 < 10 * _words(column).len() < column.count()
        and column.n_unique() > 20
    )


def _words(column: pl.Series) -> pl.Series:
    return (column.is_not_null() & column.cast(pl.Float64, strict=False).is_null()).arg_true()
