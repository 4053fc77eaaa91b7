"""Polars expressions as conditions and measures. They see the rows of `to_polars`, one case at a time."""

from dataclasses import replace

import polars as pl

from workbench.errors import InputError, suggestion
from workbench.model.log import EventLog
from workbench.toolkit.conditions import measures
from workbench.toolkit.conditions.formulas import Measure, Values
from workbench.toolkit.conditions.scope import Scope
from workbench.toolkit.conditions.vocabulary import Vocabulary

_ROW = "(case row)"


def measure_of(expression: pl.Expr, vocabulary: Vocabulary) -> Measure:
    """Return a measure of each case for an aggregation such as `sum`, and else one of each event."""
    for name in expression.meta.root_names():
        if name not in vocabulary.columns:
            raise InputError(f"The log has no attribute '{name}'. {suggestion(name, vocabulary.columns)}")
    columns = {name: vocabulary.columns[name] for name in expression.meta.root_names()}

    def by_case(log: EventLog) -> pl.LazyFrame:
        rows = {_ROW: log.events["case"]}
        for name, column in columns.items():
            values = measures.column_of(log, column)
            is_of_events = column != "case" and column in log.events.columns
            rows[name] = values if is_of_events else values.gather(log.events["case"])
        table = log.local(pl.DataFrame(rows)).with_columns(pl.selectors.enum().cast(pl.String))
        return table.lazy().group_by(_ROW, maintain_order=True).agg(value=expression)

    def collected(rows: pl.LazyFrame) -> pl.DataFrame:
        try:
            return rows.collect()
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"The expression does not work on this log: {str(error).splitlines()[0]}"
            ) from None

    dtype = collected(by_case(_without_events(vocabulary.blank))).schema["value"]
    inner = dtype.inner if isinstance(dtype, pl.List) else None

    def evaluate(scope: Scope) -> Values:
        rows, log = collected(by_case(scope.log)), scope.log
        if inner is None:
            return Values(measures.plain(scope.spread(rows[_ROW], rows["value"]), log.timezone), ~log.is_open)
        if (rows["value"].list.len() != pl.Series(log.lengths).gather(rows[_ROW])).any():
            raise InputError("The expression must give one value for each event, or one for each case.")
        return Values(measures.plain(rows["value"].explode().head(log.events.height), log.timezone))

    kind = measures.kind_of(pl.Series(dtype=inner or dtype).dtype)
    return Measure(kind, evaluate, per_event=inner is not None, attributes=frozenset(columns.values()))


def _without_events(log: EventLog) -> EventLog:
    return replace(log, events=log.events.clear())
