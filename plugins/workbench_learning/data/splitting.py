"""Which rows are learned from and which are held out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple, cast

import numpy as np
import polars as pl
from annotated_types import Interval

from workbench_learning.data.features import Floats, Integers, Mask

SplitMethod = Literal["stratified", "random", "group", "time"]
HeldOut = Annotated[float, Interval(ge=0.05, le=0.5)]
Folds = Annotated[int, Interval(ge=2, le=20)]

VALIDATION_SHARE = 0.2
INNER_FOLDS = 4
ENOUGH_ROWS = 20_000
"""With so many, one validation split is as good as several."""


class Split(NamedTuple):
    train: Mask
    test: Mask


@dataclass(frozen=True, eq=False)
class Splitter:
    """Splits rows so that each group stays on one side."""

    groups: Integers
    strata: Integers
    """Each gets its share of every part."""
    times: Floats | None
    seed: int

    def subset(self, rows: Mask) -> "Splitter":
        times = None if self.times is None else self.times[rows]
        return Splitter(self.groups[rows], self.strata[rows], times, self.seed)

    def hold_out(self, share: float) -> Split:
        test = self._places() > 1 - share
        return Split(~test, test)

    def folds(self, count: int) -> list[Split]:
        """Return k folds. By time, each is trained on all earlier rows, so one more stretch comes first."""
        if self.times is None:
            folds = (self._places() * count).astype(int)
            return [Split(folds != fold, folds == fold) for fold in range(count)]
        folds = (self._places() * (count + 1)).astype(int)
        return [Split(folds < fold, folds == fold) for fold in range(1, count + 1)]

    def for_validation(self) -> list[Split]:
        rarest = np.unique(self.strata, return_counts=True)[1].min()
        if len(self.groups) >= ENOUGH_ROWS and rarest >= ENOUGH_ROWS / 20:
            return [self.hold_out(VALIDATION_SHARE)]
        folds = self.folds(INNER_FOLDS)
        return folds if self.times is None else folds[1:]  # By time, the first has little to learn from.

    def _places(self) -> Floats:
        """Line the groups up, and give each row its group's place from 0 to 1: in time, or within its stratum."""
        _, group = np.unique(self.groups, return_inverse=True)
        rows = pl.DataFrame({"group": group, "stratum": self.strata, "time": self.times})
        # The classes are numbered from the commonest, so a mixed group counts for its rarest.
        size = (pl.col("stratum") == pl.max("stratum")).sum()
        groups = rows.group_by("group").agg(pl.max("stratum"), pl.min("time"), size=size).sort("group")
        if self.times is not None:
            place = (pl.col("time").rank("min") + pl.col("time").rank("max") - 1) / 2 / pl.len()
        else:
            groups = groups[np.random.default_rng(self.seed).permutation(groups.height)]
            size = pl.min_horizontal("size", pl.sum("size") / 10)  # A huge group must not empty a fold.
            place = ((size.cum_sum() - size / 2) / size.sum()).over("stratum")
        return groups.with_columns(place=place).sort("group")["place"].to_numpy()[group]


def linked_groups(keys: Sequence[pl.Series], rows: int) -> Integers:
    """Return groups in which any two rows that share one of these keys are together.

    >>> linked_groups([pl.Series([1, 1, 2, 3]), pl.Series(["a", "b", "b", "c"])], 4).tolist()
    [0, 0, 0, 1]
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if not keys:
        return np.arange(rows)
    tables = [key.to_frame("key").with_row_index() for key in keys]
    firsts = np.concatenate([table.select(pl.first("index").over("key"))["index"] for table in tables])
    links = coo_array((np.ones(len(firsts)), (np.tile(np.arange(rows), len(keys)), firsts)), (rows, rows))
    return cast(Integers, connected_components(links, directed=False)[1])
