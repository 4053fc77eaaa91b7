"""Names as they are meant: without stray spaces around them, and without the '.0' that a float gives an id."""

from dataclasses import replace

import polars as pl

from workbench_formats.inference.time_columns import begins_with_a_date
from workbench_formats.sheet import TEXT_TYPES, Sheet


def trimmed(sheet: Sheet) -> Sheet:
    """Return a table whose text has no outer spaces. A cell of nothing else is empty. Times bear spaces anyway."""
    if sheet.is_saved_log:
        return sheet
    texts = [
        pl.col(column.name).cast(pl.String)
        for column in sheet.cells
        if column.dtype in TEXT_TYPES and column.name not in sheet.declared and not begins_with_a_date(column)
    ]
    is_padded = sheet.cells.select(_is_padded(text).any() for text in texts)
    bare = [text.str.strip_chars() for text, flag in zip(texts, is_padded, strict=True) if flag.item()]
    return replace(sheet, cells=sheet.cells.with_columns(text.replace("", None) for text in bare))


def _is_padded(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars().str.len_bytes() < text.str.len_bytes()


def without_invisibles(names: pl.Series) -> pl.Series:
    """Return names without what pasting and fixed-width exports leave unseen: non-breaking spaces, NULs."""
    plain = names.str.replace_all("[\u00a0\u202f]", " ").str.replace_all("[\0\u200b\ufeff]", "")
    return plain.str.normalize("NFC").str.strip_chars()


def without_lookalikes(distinct: pl.Series) -> pl.Series:
    """Return names trimmed where they differ from another only in their outer spaces."""
    bare = distinct.str.strip_chars()
    return bare.zip_with(bare.is_duplicated(), distinct)


def as_ids(text: pl.Series) -> pl.Series:
    """Return whole numbers without '.0', unless other ids have decimals that belong to them, as 7310.10 has.

    >>> as_ids(pl.Series(["7.0", "7", "A"])).to_list(), as_ids(pl.Series(["7.0", "7.1"])).to_list()
    (['7', '7', 'A'], ['7.0', '7.1'])
    """
    if not text.str.ends_with(".0").any() or has_decimals(text).any():
        return text
    return text.str.replace(r"^([0-9]+)\.0$", "$1")


def has_decimals(text: pl.Series) -> pl.Series:
    """Tell which ids have decimals other than '.0'."""
    if not (dotted := text.str.contains(".", literal=True)).any():
        return dotted
    return text.str.contains(r"^[0-9]+\.([1-9]|[0-9]{2,})$")
