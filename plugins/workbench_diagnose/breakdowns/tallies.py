"""A log reduced to what a breakdown needs: each group's counts, and how often it has each value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import polars as pl

import workbench as wb
from workbench_diagnose.breakdowns.estimates import Distribution
from workbench_diagnose.breakdowns.keys import Key
from workbench_diagnose.breakdowns.quantities import Quantity
from workbench_diagnose.shared.case_values import spread
from workbench_diagnose.shared.counting import added_up, count_cases, identifiers
from workbench_diagnose.shared.logs import Log
from workbench_diagnose.shared.recency import first_too_recent, sampled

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
    too_recent_from: str | None = None
    """The first period of start whose figure the lack of unfinished cases distorts."""

    @classmethod
    def merged(cls, parts: Sequence["Tally"]) -> "Tally":
        values = pl.concat((part.values for part in parts), how="vertical_relaxed")
        counts = added_up([part.counts for part in parts], _BY)
        _require_few(counts.height)
        return cls(counts, values, any(part.is_rounded for part in parts))

    def groups(self) -> Iterator[tuple[dict[str, Any], Distribution | None]]:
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
            left_out = row["left_out"]
            yield (
                row,
                Distribution(
                    values[own], is_open[own], counts[own], independence, left_out / (size + left_out)
                ),
            )


def tally(log: Log, quantity: Quantity, keys: Sequence[Key], with_ids: bool) -> tuple[Tally, Tally]:
    """Return the tally of the groups, and that of the whole log as one group."""
    may_round = isinstance(log, wb.PartitionedLog)
    period = next((key for key in keys if key.is_period_of_start and not key.per_event), None)

    def of_part(part: wb.EventLog) -> tuple[list[Tally], pl.DataFrame]:
        rows = quantity.rows(part)
        tallies = [
            _tally(part, quantity, rows, chosen, with_ids) for chosen in ([keys, ()] if keys else [()])
        ]
        tallies = [
            _rounded(one) if may_round and one.values.height > MAX_EXACT_VALUES else one for one in tallies
        ]
        if not period:
            return tallies, pl.DataFrame()
        values = rows["value"]
        if quantity.per_event:
            means = rows.group_by(part.events["case"]).agg(pl.mean("value"))
            values = spread(part, means["case"], means["value"])
        return tallies, sampled(part, values, period.values(part))

    of_parts, samples = zip(*log.map(of_part), strict=True)
    merged = [Tally.merged(parts) for parts in zip(*of_parts, strict=True)]
    return replace(merged[0], too_recent_from=first_too_recent(samples) if period else None), merged[-1]


def _tally(
    log: wb.EventLog, quantity: Quantity, rows: pl.DataFrame, keys: Sequence[Key], with_ids: bool
) -> Tally:
    of_cases = pl.int_range(log.cases.height, dtype=pl.UInt32, eager=True).to_frame("case")
    of_cases = of_cases.with_columns(pl.lit(0, pl.UInt8).alias(name) for name in _BY[len(keys) :])
    of_events = log.events.select("case")
    for name, key in zip(_BY, keys, strict=False):
        if key.per_event:
            of_events = of_events.with_columns(key.values(log).alias(name))
        else:
            of_cases = of_cases.with_columns(key.values(log).alias(name))

    if quantity.per_event:
        groups, members, rows = _events_in_groups(of_cases, of_events, rows)
        by_case = _pairs(rows).group_by("number")
        sums = by_case.agg(pl.sum("events"), squares=pl.col("events").dot("events"))
        groups = groups.join(sums, "number", "left")
    else:
        groups, members = _numbered(_cases_in_groups(of_cases, of_events))
        members = rows = members.hstack(rows[members["case"]])
    members = members.with_columns(cases=True)
    ids = identifiers(log).gather(members["case"]) if with_ids else None
    counts = count_cases(members, ["number"], ["cases", *quantity.selections], ids)
    totals = rows.group_by("number").agg(pl.sum("total", "left_out"))
    values = (
        rows.drop_nulls("value").group_by("number", "value", "is_open").agg(count=pl.len().cast(pl.Int64))
    )
    return Tally(
        groups.join(counts, "number").join(totals, "number", "left").drop("number"),
        groups.select("number", *_BY).join(values, "number").drop("number"),
    )


def _numbered(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the distinct groups of some rows, each with a `number`, and each row's `case` with that number."""
    groups = rows.select(_BY).unique().with_row_index("number")
    _require_few(groups.height)
    return groups, rows.join(groups, _BY, "left", nulls_equal=True, maintain_order="left").select(
        "case", "number"
    )


def _cases_in_groups(of_cases: pl.DataFrame, of_events: pl.DataFrame) -> pl.DataFrame:
    """Return each case once for each group that it is in. Its value is missing only if all its events lack one."""
    if of_events.width == 1:
        return of_cases
    has_value = pl.any_horizontal(pl.exclude("case").is_not_null())
    return of_cases.join(of_events.filter(has_value).unique(), "case", "left")


def _events_in_groups(
    of_cases: pl.DataFrame, of_events: pl.DataFrame, rows: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Return the numbered groups, the cases in each, and the rows that have a value, with their groups."""
    if of_events.width == 1:
        groups, members = _numbered(of_cases)
        events = members[of_events["case"]]
    else:
        groups, events = _numbered(of_events.hstack(of_cases.drop("case")[of_events["case"]]))
        members = _pairs(events)
    return groups, members, events.hstack(rows).drop_nulls("value")


def _pairs(events: pl.DataFrame) -> pl.DataFrame:
    """Return how many `events` each case has in each group. They are nearly sorted, so sorting beats hashing."""
    runs = (events["case"].cast(pl.Int64) * MAX_GROUPS + events["number"]).sort().rle().struct.unnest()
    pairs = runs.select(case=pl.col("value") // MAX_GROUPS, number=pl.col("value") % MAX_GROUPS)
    return pairs.cast(pl.UInt32).with_columns(events=runs["len"].cast(pl.Int64))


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
