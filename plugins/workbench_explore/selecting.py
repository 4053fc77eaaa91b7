"""The conditions that select the cases behind a count, where the language has no words for them."""

from collections.abc import Iterable

import polars as pl

import workbench as wb
from workbench import conditions


def listed(log: wb.EventLog, groups: pl.Series) -> pl.Series:
    """Return for each list of row numbers the condition that selects those cases."""

    def condition(rows: pl.Series) -> str:
        return conditions.list_cases(log, lambda _: rows)

    return pl.Series("condition", list(map(condition, groups)), pl.String)


def phrased(template: str, *names: Iterable[str]) -> pl.Series:
    """Return a condition for each row, with the quoted names in place of the template's `{}`."""
    columns = [list(column) for column in names]
    quoted = {name: conditions.quote(name) for name in set().union(*columns)}
    texts = [template.format(*(quoted[name] for name in row)) for row in zip(*columns, strict=True)]
    return pl.Series("condition", texts, pl.String)


def corrected(
    log: wb.EventLog, table: pl.DataFrame, meant: pl.DataFrame, selected: pl.DataFrame
) -> pl.DataFrame:
    """Return a table that lists its cases in each row whose `condition` would select other cases than are meant.

    `meant` and `selected` have a `case` and the columns that tell the table's rows apart.
    """
    keys = meant.drop("case").columns
    meant, selected = (rows.cast(dict.fromkeys(keys, pl.String)).unique() for rows in (meant, selected))
    differing = pl.concat([meant, selected]).unique(keep="none").select(keys)
    wrong = meant.join(differing, keys, "semi").group_by(keys).agg("case")
    lists = wrong.select(*keys, listed=listed(log, wrong["case"]))
    table = table.join(lists, keys, "left", maintain_order="left")
    return table.with_columns(condition=pl.coalesce("listed", "condition")).drop("listed")
