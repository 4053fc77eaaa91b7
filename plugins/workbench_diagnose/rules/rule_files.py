"""Rules as they are written down: a line each in a text file, or a row each in a table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

import workbench as wb
from workbench.toolkit import listing

MAX_FILE_BYTES = 2**24
_TABLES = (".csv", ".tsv", ".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_RULES, _NAMES = re.compile(r"(?i)\s*(rules?|conditions?)\s*"), re.compile(r"(?i)\s*(names?|title|id)\s*")
_COMMENT = re.compile(r'("[^"]*")|(?:^\s*#|\s#\s).*')
"""A '#' within a line needs a space after it, since a variant's code begins with one too."""


@dataclass(frozen=True, eq=False)
class WrittenRule:
    formula: wb.Formula
    place: str
    """Where its author finds it."""
    name: str = ""


def rules_in(data: pl.DataFrame | wb.File) -> list[WrittenRule]:
    """Return the rules of a table or a file."""
    if isinstance(data, pl.DataFrame):
        source, rules = "The table", list(_in_table(data, "the table", first_row=1))
    else:
        source, rules = data.name, list(_in_file(data))
    if not rules:
        raise wb.InputError(f"{source} holds no rule.")
    return rules


def _in_file(file: wb.File) -> Iterator[WrittenRule]:
    if file.size > MAX_FILE_BYTES:
        raise wb.InputError(f"{file.name} is too large to be a list of rules. Is it the log?")
    if file.suffix in (*_TABLES, *_WORKBOOKS):
        # In a single column, the '|' of the rules could pass for the separator.
        is_one_column = file.suffix == ".csv" and _RULES.fullmatch(file.text().partition("\n")[0])
        table = wb.read_table(file, separator=",", header=True) if is_one_column else wb.read_table(file)
        yield from _in_table(table, file.name, first_row=2)
        return
    for number, line in enumerate(file.text().split("\n"), 1):
        if text := _COMMENT.sub(lambda match: match[1] or "", line).strip():
            yield WrittenRule(text, f"Line {number:,} of {file.name}")


def _in_table(table: pl.DataFrame, source: str, first_row: int) -> Iterator[WrittenRule]:
    rules, names = (
        next((column for column in table if heading.fullmatch(column.name)), None)
        for heading in (_RULES, _NAMES)
    )
    if rules is None:
        raise wb.InputError(
            f"{source} needs a column with the heading 'Rule', and has {listing(table.columns)}."
        )
    for row, cell in enumerate(rules):
        if (text := str(cell or "").strip()) and not text.startswith("#"):
            name = "" if names is None or names[row] is None else str(names[row]).strip()
            yield WrittenRule(text, f"Row {first_row + row:,} of {source}", name)
