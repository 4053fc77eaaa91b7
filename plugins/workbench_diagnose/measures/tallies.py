"""A log reduced to what a breakdown needs: each group's counts, and how often it has each value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import polars as pl

import workbench as wb
from workbench_diagnose.measures.case_values import Log
from workbench_diagnose.measures.counting import added_up, count_cases
from workbench_diagnose.measures.estimates import Sample
from workbench_diagnose.measures.keys import Key
from workbench_diagnose.measures.quantities import Quantity

MAX_GROUPS = 50_000
MAX_EXACT_VALUES = 20_000
"""A partition with more different values sends them in three digits."""
_BY = ["group", "subgroup"]


@dataclass(frozen=True, eq=False)
class Tally:
    counts: pl.DataFrame
    """By `group` and `subgroup`: the `cases`, the `total`, and the `events` or the cases of each standing."""
    values: pl.DataFrame
    """By group, `value` and `is_open`: their `count`."""
    is_rounded: bool = False

    @classmethod
    def merged(cls, parts: Sequence["Tally"]) -> "Tally":
        values = pl.concat((part.values for part in parts), how="vertical_relaxed")
        counts = added_up([part.counts for part in parts], _BY)
        _require_few(counts.height)
        return cls(counts, values, any(part.is_rounded for part in parts))

    def groups(self) -> Iterator[tuple[dict[str, Any], Sample | None]]:
        """Yield each group's counts with its values, if it has any."""
        numbered = self.counts.select(_BY).with_row_index("number")
        rows = self.values.join(numbered, _BY, nulls_equal=True).sort("number")
        bounds = rows["number"].to_numpy().searchsorted(range(self.counts.height + 1))
        values, is_open, counts = (rows[name].to_numpy() for name in ("value", "is_open", "count"))
        for row, (first, end) in zip(self.counts.iter_rows(named=True), pairwise(bounds), strict=True):
            if first == end:
                yield row, None
                continue
            own = slice(first, end)
            size = int(counts[own].sum())
            # Kish's effective size: a case's events count as one observation at worst.
            independence = size / row["squares"] if "squares" in row else 1.0
            left_out = row.get("pending", 0) - int(counts[own] @ is_open[own])
            yield (
                row,
                Sample(values[own], is_open[own], counts[own], independence, left_out / (size + left_out)),
            )


def tally(log: Log, quantity: Quantity, keys: Sequence[Key], with_ids: bool) -> tuple[Tally, Tally]:
    """Return the tally of the groups, and that of the whole log as one group."""
    may_round = isinstance(log, wb.PartitionedLog)

    def of_part(part: wb.EventLog) -> list[Tally]:
        rows = quantity.rows(part)
        tallies = [
            _tally(part, quantity, rows, chosen, with_ids) for chosen in ([keys, ()] if keys else [()])
        ]
        return [
            _rounded(one) if may_round and one.values.height > MAX_EXACT_VALUES else one for one in tallies
        ]

    merged = [Tally.merged(parts) for parts in zip(*log.map(of_part), strict=True)]
    return merged[0], merged[-1]


def _tally(
    log: wb.EventLog, quantity: Quantity, rows: pl.DataFrame, keys: Sequence[Key], with_ids: bool
) -> Tally:
    case = log.events["case"]
    cases = pl.int_range(log.cases.height, dtype=pl.UInt32, eager=True).to_frame("case")
    of_events: dict[str, pl.Series] = {}
    for name, key in zip(_BY, keys, strict=False):
        if key.per_event:
            of_events[name] = key.values(log)
        else:
            cases = cases.with_columns(key.values(log).alias(name))
    cases = cases.with_columns(pl.lit(0, pl.UInt8).alias(name) for name in _BY[len(keys) :])
    members = _members(cases, case, of_events, quantity.per_event).with_columns(cases=True)
    if with_ids:
        members = members.with_columns(id=log.cases["case"].gather(members["case"]))

    if quantity.per_event:
        rows = cases[case].with_columns(**of_events).hstack(rows).drop_nulls("value")
        by_case = rows.group_by(*_BY, "case").agg(pl.sum("total"), events=pl.len().cast(pl.Int64))
        sums = by_case.group_by(_BY).agg(pl.sum("total", "events"), squares=(pl.col("events") ** 2).sum())
        counts = count_cases(members, _BY, ["cases"], with_ids).join(sums, _BY, "left", nulls_equal=True)
    else:
        rows = members.hstack(rows[members["case"]] if of_events else rows)
        sums = rows.group_by(_BY).agg(pl.sum("total"))
        counts = count_cases(rows, _BY, ["cases", *quantity.selections], with_ids)
        counts = counts.join(sums, _BY, nulls_equal=True)
    _require_few(counts.height)
    values = rows.drop_nulls("value").group_by(*_BY, "value", "is_open").agg(count=pl.len().cast(pl.Int64))
    return Tally(counts, values)


def _members(
    cases: pl.DataFrame, case: pl.Series, of_events: dict[str, pl.Series], groups_events: bool
) -> pl.DataFrame:
    """Return each case once for each group that it is in. Its value is missing only if all its events lack one."""
    if not of_events:
        return cases
    pairs = pl.DataFrame({"case": case, **of_events})
    if not groups_events:
        pairs = pairs.filter(pl.any_horizontal(pl.col(list(of_events)).is_not_null()))
    return cases.join(pairs.unique(), "case", "inner" if groups_events else "left")


def _rounded(exact: Tally) -> Tally:
    """Return a tally in which the values that agree in three digits are one: their mean."""
    alike = exact.values.group_by(*_BY, "is_open", about=pl.col("value").round_sig_figs(3))
    values = alike.agg(pl.sum("count"), value=pl.col("value").dot("count") / pl.sum("count"))
    return Tally(exact.counts, values.select(exact.values.columns), is_rounded=True)


def _require_few(groups: int) -> None:
    if groups > MAX_GROUPS:
        raise wb.InputError(
            f"That makes {groups:,} groups; the limit is {MAX_GROUPS:,}. Filter the log, or use case_table."
        )
