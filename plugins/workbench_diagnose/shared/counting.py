"""Counts of cases in groups, added up over partitions. Where no text can select their cases, their ids do."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

import workbench as wb
from workbench import conditions
from workbench_diagnose.shared.arrays import Mask
from workbench_diagnose.shared.logs import Log

MAX_IDS = 200_000
"""How many cases a condition may list."""


def identifiers(log: wb.EventLog) -> pl.Series:
    """Return what `listing_condition` knows each case by: its id, or its row number where ids repeat."""
    return pl.int_range(log.cases.height, eager=True) if _goes_by_rows(log) else log.cases["case"]


def count_cases(
    rows: pl.DataFrame, by: Sequence[str], flags: Sequence[str], ids: pl.Series | None
) -> pl.DataFrame:
    """Return for each group how many rows have each flag set and, given the rows' `ids`, those as FLAG_ids."""
    lists = []
    if ids is not None:
        rows = rows.with_columns(id=ids)
        lists = [pl.col("id").filter(flag).head(MAX_IDS + 1).alias(f"{flag}_ids") for flag in flags]
    return rows.group_by(by).agg(pl.col(flags).sum().cast(pl.Int64), *lists)


def added_up(parts: Sequence[pl.DataFrame], by: Sequence[str]) -> pl.DataFrame:
    """Return the counts of a whole log from those of its partitions."""
    rows = pl.concat(parts, how="vertical_relaxed")
    ids = [name for name in rows.columns if name.endswith("_ids")]
    lists = (pl.col(name).explode().drop_nulls() for name in ids)
    return rows.group_by(by).agg(pl.exclude(*by, *ids).sum(), *lists)


def listing_condition(log: Log, ids: Sequence[Any]) -> str | None:
    """Return the condition that lists the cases with some `identifiers`, or None if they are too many."""
    if len(ids) > MAX_IDS:
        return None
    if _goes_by_rows(log):
        return conditions.list_cases(log, lambda _: ids)
    return conditions.equals("case", sorted(ids))


def selecting_condition(log: wb.EventLog, condition: conditions.Condition, cases: Mask) -> str:
    """Return a condition's text or, for a polars expression, the list of the cases that it gave."""
    return condition.text or conditions.list_cases(log, lambda _: np.flatnonzero(cases))


def _goes_by_rows(log: Log) -> bool:
    if isinstance(log, wb.PartitionedLog) or wb.PartitionedLog.FIRST_ROW in log.cases.columns:
        return False  # On a cluster, cases have no position.
    return log.has_shared_ids
