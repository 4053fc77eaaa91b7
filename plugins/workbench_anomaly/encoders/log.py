"""An event as one patch: how surprising it is after what came before, before what came next, and in its attributes."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from workbench import EventLog, InputError, columns, conditions, stored
from workbench.toolkit import listing
from workbench_anomaly.encoders.steps import EMPTY, WAIT, WORK, Steps
from workbench_anomaly.encoders.surprise import Tails, Tally
from workbench_anomaly.patches import Floats, Integers, Patches

BEFORE, AFTER, CATEGORY, AMOUNT = range(4)
"""The features."""
ORDER = 3
MIN_DISTINCT_AMOUNTS = 20
FREAK = 6.0
"""A feature that chance gives to under one case in a hundred, however many orders the process allows."""


@stored("workbench_anomaly.Category")
@dataclass(frozen=True, eq=False)
class Category:
    """An attribute's values, counted by activity and by the value at the step before or after."""

    values: list[str]
    tallies: tuple[Tally, Tally]


@dataclass(frozen=True, eq=False)
class Encoded:
    """Patches, and for each the attribute or span behind its last two features."""

    steps: Steps
    patches: Patches
    culprits: Integers


@stored("workbench_anomaly.LogEncoder")
@dataclass(frozen=True, eq=False)
class LogEncoder:
    kind: ClassVar[str] = "cases"
    auto: ClassVar[str] = "padim"

    activities: list[str]
    cases: int
    orders: tuple[Tally, Tally]
    ordinary: Floats
    """The mean surprise of what follows each activity, and of what precedes it."""
    pairs: pl.DataFrame
    """How many `cases` have one activity directly before another."""
    categories: Mapping[str, Category]
    amounts: Mapping[str, Tails]

    @classmethod
    def of(cls, log: EventLog, ignore: Collection[str], notes: list[str]) -> "LogEncoder":
        steps = Steps(log, log.activities)
        categories, amounts = {}, {}
        for name, is_amount in _attributes(log, ignore, notes):
            if is_amount:
                amounts[name] = Tails.of(amount_rows(steps, name))
            else:
                values = columns.texts(steps.column(name).unique()).drop_nulls().unique().sort().to_list()
                before, after = map(Tally.of, category_rows(steps, name, values))
                categories[name] = Category(values, (before, after))
        before, after = map(Tally.of, order_rows(steps))
        pairs = pl.DataFrame(
            {"case": steps.case, "first": steps.shifted(steps.activity, 1), "then": steps.activity}
        )
        return cls(
            list(log.activities),
            log.cases.height,
            (before, after),
            np.array([_ordinary(each, len(log.activities)) for each in (before, after)]),
            pairs.unique().group_by("first", "then").len("cases").sort("first", "then"),
            categories,
            amounts,
        )

    def encode(self, log: EventLog, counted: bool) -> Encoded:
        """Each feature is what its surprise has above the level that chance reaches in a case of that length."""
        columns.require_fitted([*map(plainly, _names(log))], map(plainly, (*self.categories, *self.amounts)))
        steps = Steps(log, self.activities)
        chances = np.log(steps.lengths)[steps.case]
        features, culprits = np.zeros((4, len(chances)), np.float32), np.zeros((4, len(chances)), np.int32)

        def keep_highest(feature: int, culprit: int, excess: Floats) -> None:
            culprits[feature, excess > features[feature]] = culprit
            np.maximum(features[feature], excess, out=features[feature])

        for side, rows in enumerate(order_rows(steps)):
            surprise = self.orders[side].surprise(rows, counted) - self.ordinary[side, rows["1"].to_numpy()]
            keep_highest(side, 0, surprise - 0.75 * chances)
        for culprit, (name, category) in enumerate(self.categories.items()):
            # Either neighbour may explain a value, and among many values each is rare.
            sides = zip(category.tallies, category_rows(steps, name, category.values), strict=True)
            surprise = np.minimum(*(tally.surprise(rows, counted) for tally, rows in sides))
            keep_highest(
                CATEGORY, culprit, surprise - np.log((len(category.values) + 1) / np.e) - 0.75 * chances
            )
        for culprit, (name, tails) in enumerate(self.amounts.items()):
            # It is FREAK where one case in 400 would get there by chance, and grows ever more slowly.
            excess = tails.surprise(amount_rows(steps, name)) - chances - 4
            keep_highest(AMOUNT, culprit, FREAK * np.arcsinh(excess / 2 * np.sinh(1)))
        patches = Patches(np.ascontiguousarray(features.T), steps.activity, steps.case, resolution=1.0)
        return Encoded(steps, patches, culprits.T)


def order_rows(steps: Steps) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return each activity with the three before it and the set of all before it, and with the three after it."""
    before, after = (
        pl.DataFrame(
            {"value": steps.activity}
            | {f"{k}": steps.shifted(steps.activity, way * k) for k in range(1, ORDER + 1)}
        )
        for way in (1, -1)
    )
    return before.with_columns(done=steps.done()), after


def category_rows(steps: Steps, name: str, values: list[str]) -> list[pl.DataFrame]:
    codes = steps.codes(name, values)
    return [
        pl.DataFrame({"value": codes, "activity": steps.activity, "near": steps.shifted(codes, way)})
        for way in (1, -1)
    ]


def amount_rows(steps: Steps, name: str) -> pl.DataFrame:
    """A wait is compared with those between the same two activities, any other amount with those of its activity."""
    column = steps.column(name)
    if not column.dtype.is_numeric() and column.count():
        raise InputError(
            f"The attribute '{name}' held numbers in the normal log, but not here. Correct or `ignore` it."
        )
    size = columns.numbers(column.to_frame("amount"), ["amount"]).to_series().abs()
    rows = pl.DataFrame({"value": size, "activity": steps.activity})
    return rows.with_columns(previous=steps.shifted(steps.activity, 1)) if name == WAIT else rows


def plainly(name: str) -> str:
    return {WAIT: "timestamp", WORK: "start"}.get(name, name)


def _ordinary(tally: Tally, activities: int) -> Floats:
    """The negative codes count from the end."""
    surprise = tally.surprise(tally.seen.drop("len"), counted=True)
    size, counts = activities - EMPTY, tally.seen["len"].to_numpy()
    neighbour = tally.seen["1"].to_numpy() % size
    means: Floats = np.bincount(neighbour, surprise * counts, size) / np.bincount(
        neighbour, counts, size
    ).clip(1)
    return means


def _names(log: EventLog) -> dict[str, pl.Series]:
    spans = {"timestamp": WAIT, "start": WORK}
    events = {spans.get(each.name, each.name): each for each in log.events.drop("case", "activity")}
    return {f"case:{each.name}": each for each in log.cases.drop("case")} | events


def _attributes(log: EventLog, ignore: Collection[str], notes: list[str]) -> Iterator[tuple[str, bool]]:
    """Yield the attributes and spans that are looked at, and whether each is an amount."""
    attributes, unused = _names(log), []
    conditions.require_named("attribute", ignore, [plainly(name) for name in attributes])
    for name, cells in attributes.items():
        column = columns.nan_as_null(cells)
        bare = plainly(name).removeprefix("case:")
        if plainly(name) in ignore or bare in ignore:
            continue
        if name in (WAIT, WORK):
            yield name, True
        elif column.dtype.is_temporal() or columns.is_opaque(column) or not (distinct := column.n_unique()):
            unused.append(name)
        elif column.dtype.is_numeric() and distinct >= MIN_DISTINCT_AMOUNTS:
            yield name, True
        elif distinct > max(5, column.count() / 2) or (columns.LABELS.fullmatch(bare) and distinct <= 3):
            unused.append(name)
        else:
            yield name, False
    if unused:
        notes.append(f"Set aside as ids, free text, dates or labels: {listing(unused)}.")
