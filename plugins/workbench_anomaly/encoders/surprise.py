"""How surprising a value is in its context, in nats: the negative logarithm of its probability."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from workbench import columns, stored
from workbench_anomaly.patches import Floats

CAUTION = 3
"""Witten and Bell's weight for the wider context is multiplied by this, as logs are full of rare combinations."""

MIN_AMOUNTS = 10
MIN_RATIO = 1.5
"""An amount that hardly varies is treated as if its 90th percentile were this many times its median."""
_Z25, _Z90 = -0.6745, 1.2816


class Evidence(NamedTuple):
    """How often a value was seen in one context, how often the context was, and the probability that this leads to."""

    hits: Floats
    total: Floats
    probability: Floats


@stored("workbench_anomaly.Tally")
@dataclass(frozen=True, eq=False)
class ContextCounts:
    """Counts of a category in ever narrower contexts: a column `value`, one for each context, and `len`."""

    seen: pl.DataFrame

    @classmethod
    def of(cls, rows: pl.DataFrame) -> "ContextCounts":
        return cls(rows.group_by(rows.columns).len().sort(rows.columns))

    def surprise(self, rows: pl.DataFrame, leave_one_out: bool) -> Floats:
        """Return each row's surprise. Leave one out if the rows were counted here, so that none vouches for itself."""
        distinct = self.seen.drop("len") if leave_one_out else rows.unique()
        *_, narrowest = self.evidence(distinct, leave_one_out)
        answers = distinct.with_columns(surprise=-np.log(narrowest.probability))
        return rows.join(answers, rows.columns, "left", maintain_order="left")["surprise"].to_numpy()

    def evidence(self, rows: pl.DataFrame, leave_one_out: bool) -> Iterator[Evidence]:
        """Yield the evidence with no context, then with the first, with the first two, and so on.

        Each estimate leans on the one before, the more so the more kinds of value its context has had.
        """
        seen, rows = self.seen.with_columns(anywhere=0), rows.with_columns(anywhere=0)
        probability = np.full(rows.height, 1 / (seen["value"].n_unique() + 1))
        context, left_out = [], int(leave_one_out)
        for name in ("anywhere", *self.seen.columns[1:-1]):
            context.append(name)
            values = seen.group_by(*context, "value").agg(hits=pl.sum("len"))
            contexts = values.group_by(context).agg(total=pl.sum("hits"), kinds=pl.len())
            counts = rows.join(values, [*context, "value"], "left", maintain_order="left")
            counts = counts.join(contexts, context, "left", maintain_order="left")
            hits, total, kinds = counts["hits", "total", "kinds"].fill_null(0).to_numpy().astype(float).T
            weight = CAUTION * np.maximum(1, kinds - left_out * (hits == 1))
            probability = (hits - left_out + weight * probability) / (total - left_out + weight)
            yield Evidence(hits, total, probability)


@stored("workbench_anomaly.Tails")
@dataclass(frozen=True, eq=False)
class ContextQuantiles:
    """The usual size of an amount in each context: the context's columns, then `count`, `low`, `median` and `high`."""

    usual: pl.DataFrame
    floor: float
    """Amounts below this are all as good as zero."""

    @classmethod
    def of(cls, rows: pl.DataFrame) -> "ContextQuantiles":
        value, shares = pl.col("value"), {"low": 0.25, "median": 0.5, "high": 0.9}
        known = rows.drop_nulls("value")
        usual = known.group_by(rows.columns[1:]).agg(
            count=pl.len(), **{name: value.quantile(share, "lower") for name, share in shares.items()}
        )
        typical = known.select(value.filter(value > 0).median()).item() or 1.0
        usual = usual.filter(pl.col("count") >= MIN_AMOUNTS).sort(rows.columns[1:])
        return cls(usual, floor=max(typical / 20, 1 / columns.LARGEST))

    def usual_of(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.join(self.usual, rows.columns[1:], "left", maintain_order="left")

    def surprise(self, rows: pl.DataFrame) -> Floats:
        """Return each amount's surprise, which is zero up to the 90th percentile.

        Its tail is that of a normal distribution after a Box-Cox transformation, whose power is the one that fits
        the three quantiles best: from 0 for log-normal amounts to 0.3 for exponential ones.
        """
        from scipy.special import boxcox, log_ndtr

        large = self.usual_of(rows).with_row_index().filter(pl.col("value") > pl.col("high"))
        value, low, median, high = large["value", "low", "median", "high"].to_numpy().clip(self.floor).T
        spread = np.maximum(high / median, MIN_RATIO)
        powers = np.linspace(0, 0.3, 4)[:, None]
        misfits = np.abs(boxcox(low / median, powers) / boxcox(spread, powers) - _Z25 / _Z90)
        power = powers[misfits.argmin(0), 0]
        doubt = 1 + 2 / np.sqrt(large["count"].to_numpy())
        z_score = _Z90 * boxcox(value / median, power) / boxcox(spread, power) / doubt
        surprise = np.zeros(rows.height)
        surprise[large["index"]] = -log_ndtr(-z_score)
        return surprise
