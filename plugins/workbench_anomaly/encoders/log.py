"""An event as one patch: how surprising it is after what came before, before what came next, and in its attributes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import ClassVar, cast

import numpy as np
import polars as pl

from workbench import EventLog, InputError, Notes, columns, conditions, stored
from workbench.toolkit import note_on, same_hours
from workbench_anomaly.encoders.steps import NOT_YET, WAIT, WORK, Steps
from workbench_anomaly.encoders.surprise import ContextCounts, ContextQuantiles
from workbench_anomaly.patches import Floats, Integers, Patches

BEFORE, AFTER, CATEGORY, AMOUNT = range(4)
"""The features."""
MIN_DISTINCT_AMOUNTS = 20
OUTLIER_SURPRISE = 6.0
"""A feature that chance gives to under one case in a hundred, however many orders the process allows."""


@stored("workbench_anomaly.Category")
@dataclass(frozen=True, eq=False)
class Category:
    """An attribute's values, counted by activity and by the value at the step before or after."""

    values: list[str]
    tallies: tuple[ContextCounts, ContextCounts]


@dataclass(frozen=True, eq=False)
class EncodedLog:
    steps: Steps
    patches: Patches
    attributes: Integers
    """For each patch and feature, which of the encoder's categories or amounts is behind it."""
    leave_one_out: bool
    """Whether the encoder has learned from this very log."""


@stored("workbench_anomaly.LogEncoder")
@dataclass(frozen=True, eq=False)
class LogEncoder:
    kind: ClassVar[str] = "cases"
    auto: ClassVar[str] = "padim"

    activities: list[str]
    cases: int
    orders: tuple[ContextCounts, ContextCounts]
    ordinary: Floats
    """The mean surprise of what follows each activity, and of what precedes it."""
    pairs: pl.DataFrame
    """How many `cases` have one activity directly before another."""
    categories: Mapping[str, Category]
    amounts: Mapping[str, ContextQuantiles]
    hours: str | None = None
    holidays: tuple[date, ...] = ()

    @classmethod
    def of(
        cls, log: EventLog, ignore: Collection[str], hours: str | None, holidays: tuple[date, ...]
    ) -> tuple["LogEncoder", Notes]:
        """Return the encoder that has learned from a log, and notes on the attributes that it leaves out."""
        steps = Steps(log, log.activities, hours, holidays)
        category_names, amount_names, notes = _classified_attributes(log, ignore)
        categories = {}
        for name in category_names:
            values = columns.texts(steps.column(name).unique()).drop_nulls().unique().sort().to_list()
            before, after = map(_counted, steps.category_rows(name, values))
            categories[name] = Category(values, (before, after))
        amounts = {name: ContextQuantiles.of(steps.amount_rows(name)) for name in amount_names}
        before, after = map(_counted, steps.order_rows())
        ordinary = np.array([_mean_surprises(counts, len(log.activities)) for counts in (before, after)])
        previous = steps.shifted(steps.activity, 1)
        pairs = pl.DataFrame({"case": steps.case, "first": previous, "then": steps.activity}).unique()
        pairs = pairs.group_by("first", "then").len("cases").sort("first", "then")
        learned = (before, after), ordinary, pairs, categories, amounts
        return cls(list(log.activities), log.cases.height, *learned, hours, holidays), notes

    def reused(self, hours: str | None, holidays: tuple[date, ...]) -> "LogEncoder":
        """Return the encoder with further holidays. Other hours are refused, as its usual times would not hold."""
        if hours and not same_hours(hours, self.hours or ""):
            raise InputError(
                f"The fitted detector counts {self.hours or 'all hours'}. For '{hours}', give the normal log instead."
            )
        return replace(self, holidays=tuple(sorted({*self.holidays, *holidays})))

    def encode(self, log: EventLog, leave_one_out: bool) -> EncodedLog:
        """Return a patch for each step: what its surprises have above the level of chance in a case of that length."""
        fitted = map(_column_name, (*self.categories, *self.amounts))
        columns.require_fitted([_column_name(name) for name in _attributes(log)], fitted)
        steps = Steps(log, self.activities, self.hours, self.holidays)
        chance = np.log(steps.lengths)[steps.case]
        features, attributes = np.zeros((4, len(chance)), np.float32), np.zeros((4, len(chance)), np.int32)

        def keep_highest(feature: int, excess: Floats, attribute: int = 0) -> None:
            attributes[feature, excess > features[feature]] = attribute
            np.maximum(features[feature], excess, out=features[feature])

        for side, rows in enumerate(steps.order_rows()):
            ordinary = self.ordinary[side, rows["1"].to_numpy()]
            excess = self.orders[side].surprise(rows, leave_one_out) - ordinary - 0.75 * chance
            keep_highest(side, np.where(_is_known(rows["value"]) & _is_known(rows["1"]), excess, 0))
        for attribute, (name, category) in enumerate(self.categories.items()):
            # Either neighbour may explain a value, and among many values each is rare.
            before, after = steps.category_rows(name, category.values)
            sides = zip(category.tallies, (before, after), strict=True)
            surprise = np.minimum(*(counts.surprise(rows, leave_one_out) for counts, rows in sides))
            rarity = np.log((len(category.values) + 1) / np.e)
            excess = np.where(_is_known(before["value"]), surprise - rarity - 0.75 * chance, 0)
            keep_highest(CATEGORY, excess, attribute)
        for attribute, (name, quantiles) in enumerate(self.amounts.items()):
            # It is an outlier where one case in 400 would get there by chance, and grows ever more slowly.
            excess = quantiles.surprise(steps.amount_rows(name)) - chance - 4
            keep_highest(AMOUNT, OUTLIER_SURPRISE * np.arcsinh(excess / 2 * np.sinh(1)), attribute)
        patches = Patches(np.ascontiguousarray(features.T), steps.activity, steps.case, resolution=1.0)
        return EncodedLog(steps, patches, attributes.T, leave_one_out)


def _is_known(codes: pl.Series) -> np.ndarray:
    """What an open case has yet to bring is no surprise, and nothing to learn from."""
    return (codes != NOT_YET).to_numpy()


def _counted(rows: pl.DataFrame) -> ContextCounts:
    return ContextCounts.of(rows.filter(_is_known(rows["value"])))


def _mean_surprises(counts: ContextCounts, activities: int) -> Floats:
    """Return the mean surprise beside each activity, by its code. The negative codes index from the end."""
    surprise = counts.surprise(counts.seen.drop("len"), leave_one_out=True)
    size, weights = activities - NOT_YET, counts.seen["len"].to_numpy()
    neighbour = counts.seen["1"].to_numpy() % size
    totals = np.bincount(neighbour, surprise * weights, size)
    return cast(Floats, totals / np.bincount(neighbour, weights, size).clip(1))


def _attributes(log: EventLog) -> dict[str, pl.Series]:
    """Return the columns of the cases and of the events, by the names that `Steps.column` takes."""
    spans = {"timestamp": WAIT, "start": WORK}
    events = {spans.get(column.name, column.name): column for column in log.events.drop("case", "activity")}
    return {f"case:{column.name}": column for column in log.cases.drop("case")} | events


def _column_name(attribute: str) -> str:
    return {WAIT: "timestamp", WORK: "start"}.get(attribute, attribute)


def _classified_attributes(log: EventLog, ignore: Collection[str]) -> tuple[list[str], list[str], Notes]:
    """Return the attributes that are categories, those that are amounts, and a note on the others."""
    attributes = _attributes(log)
    conditions.require_named("attribute", ignore, [_column_name(name) for name in attributes])
    categories, amounts, unused = [], [], []
    for name, cells in attributes.items():
        column, bare = columns.nan_as_null(cells), _column_name(name).removeprefix("case:")
        if name in ignore or bare in ignore:
            continue
        if name in (WAIT, WORK):
            amounts.append(name)
        elif column.dtype.is_temporal() or columns.is_opaque(column) or not (distinct := column.n_unique()):
            unused.append(name)
        elif column.dtype.is_numeric() and distinct >= MIN_DISTINCT_AMOUNTS:
            amounts.append(name)
        elif distinct > max(5, column.count() / 2) or (columns.LABELS.fullmatch(bare) and distinct <= 3):
            unused.append(name)
        else:
            categories.append(name)
    return categories, amounts, note_on(unused, "Set aside as ids, free text, dates or labels")
