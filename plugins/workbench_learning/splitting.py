"""Which rows are learned from and which are held out."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import Interval

from workbench_learning.features import Floats, Integers, Mask

Method = Literal["stratified", "random", "group", "time"]
HeldOut = Annotated[float, Interval(ge=0.05, le=0.5)]
Folds = Annotated[int, Interval(ge=2, le=20)]
Part = tuple[Mask, Mask]
"""The rows to learn from, and those to judge by."""

VALIDATION = 0.2
INNER_FOLDS = 4
ENOUGH_ROWS = 20_000
"""With so many, one validation part is as good as several."""


@dataclass(frozen=True, eq=False)
class Splitter:
    """Splits rows so that each group stays on one side."""

    groups: Integers
    strata: Integers
    """Each gets its share of every part."""
    times: Floats | None
    seed: int

    def of(self, rows: Mask) -> "Splitter":
        return Splitter(
            self.groups[rows], self.strata[rows], None if self.times is None else self.times[rows], self.seed
        )

    def hold_out(self, share: float) -> Part:
        held = self._places() > 1 - share
        return ~held, held

    def folds(self, count: int) -> list[Part]:
        """By time, each fold is judged by a model of all earlier rows, and one more stretch comes first."""
        if self.times is None:
            fold = (self._places() * count).astype(int)
            return [(fold != each, fold == each) for each in range(count)]
        fold = (self._places() * (count + 1)).astype(int)
        return [(fold < each, fold == each) for each in range(1, count + 1)]

    def for_validation(self) -> list[Part]:
        rarest = np.unique(self.strata, return_counts=True)[1].min()
        if len(self.groups) >= ENOUGH_ROWS and rarest >= ENOUGH_ROWS / 20:
            return [self.hold_out(VALIDATION)]
        return self.folds(INNER_FOLDS)[self.times is not None :]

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
            size = pl.min_horizontal(
                "size", pl.sum("size") / 10
            )  # One huge group must not leave a fold empty.
            place = ((size.cum_sum() - size / 2) / size.sum()).over("stratum")
        return groups.with_columns(place=place).sort("group")["place"].to_numpy()[group]


def joined(*keys: pl.Series) -> Integers:
    """Return groups in which any two rows that share one of these keys are together.

    >>> joined(pl.Series([1, 1, 2, 3]), pl.Series(["a", "b", "b", "c"])).tolist()
    [0, 0, 0, 1]
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = len(keys[0])
    firsts = (
        pl.DataFrame({f"{n}": key for n, key in enumerate(keys)})
        .with_row_index()
        .select(pl.first("index").over(f"{n}").alias(f"{n}") for n in range(len(keys)))
    )
    ends = np.tile(np.arange(rows), len(keys)), firsts.to_numpy().T.ravel()
    groups: Integers = connected_components(
        coo_array((np.ones(len(ends[0])), ends), (rows, rows)), directed=False
    )[1]
    return groups
