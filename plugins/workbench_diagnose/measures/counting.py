"""Counts of cases in groups, added up over partitions. Where no text can select their cases, their ids do."""

from collections.abc import Sequence

import polars as pl

from workbench import conditions

MAX_IDS = 200_000
"""How many cases a condition may list."""


def count_cases(rows: pl.DataFrame, by: Sequence[str], flags: Sequence[str], with_ids: bool) -> pl.DataFrame:
    """Return for each group how many rows have each flag set. `with_ids` adds their `id`s as FLAG_ids."""
    ids = [pl.col("id").filter(flag).head(MAX_IDS + 1).alias(f"{flag}_ids") for flag in flags if with_ids]
    return rows.group_by(by).agg(pl.col(flags).sum().cast(pl.Int64), *ids)


def added_up(parts: Sequence[pl.DataFrame], by: Sequence[str]) -> pl.DataFrame:
    """Return the counts of a whole log from those of its partitions."""
    rows = pl.concat(parts, how="vertical_relaxed")
    ids = [name for name in rows.columns if name.endswith("_ids")]
    lists = (pl.col(name).explode().drop_nulls() for name in ids)
    return rows.group_by(by).agg(pl.exclude(*by, *ids).sum(), *lists)


def listed(ids: Sequence[str]) -> str | None:
    """Return the condition that lists some cases, or None if they are too many."""
    return conditions.equals("case", sorted(ids)) if len(ids) <= MAX_IDS else None
