"""The cases that a check treats alike: those of one variant that are all open or all finished."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

import workbench as wb

Mask = NDArray[np.bool_]

ROLES: dict[str, wb.Role] = {"open": "text", "outcome": "text", "condition": "condition"}
ROLES |= {"variant": "count", "cases": "count"}
NO_CONDITION = pl.lit(None, pl.String).alias("condition")
"""What a result has that was stored without conditions."""


@dataclass(frozen=True, eq=False)
class Groups:
    """In the order of the `log`'s variants. One that has both sorts of cases has the finished ones first."""

    log: wb.Variants
    variant: NDArray[np.intp]
    is_open: Mask
    cases: NDArray[np.int64]

    @classmethod
    def of(cls, log: wb.Variants) -> "Groups":
        cases = np.column_stack([log.cases - log.open, log.open])
        is_filled = cases > 0
        is_filled[:, 0] |= log.open == 0
        variant, is_open = np.nonzero(is_filled)
        return cls(log, variant, is_open == 1, cases[is_filled])

    def __len__(self) -> int:
        return len(self.cases)

    @cached_property
    def traces(self) -> wb.Variants:
        """The trace of each group, so that a variant may be there twice."""
        log = self.log
        if len(self) == len(log):
            return log
        lengths = log.lengths[self.variant]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        steps = np.arange(offsets[-1]) + np.repeat(log.offsets[self.variant] - offsets[:-1], lengths)
        return wb.Variants(log.activities, log.steps[steps], offsets, self.cases, self.cases * self.is_open)

    def of_cases(self, log: wb.EventLog) -> NDArray[np.intp]:
        """Return the group of each case."""
        first = np.searchsorted(self.variant, np.arange(len(self.log)))[log.variant_of_cases.to_numpy()]
        return np.asarray(first + (log.is_open.to_numpy() & self._is_halved[first]))

    def having(self, activity: str) -> Mask:
        """Tell for each group whether its trace has an activity."""
        return self.mask(self._holders.get(activity, []))

    def mask(self, members: NDArray[np.intp] | list[int]) -> Mask:
        """Tell for each group whether it is one of these."""
        is_member = np.zeros(len(self), bool)
        is_member[members] = True
        return is_member

    def conditions(self) -> pl.Series:
        """Return the condition that selects each group's cases."""
        endings = pl.Series(["", " and finished", " and open"])[self._is_halved * (1 + self.is_open)]
        return "variant = " + self.log.codes[self.variant] + endings

    def condition(self, chosen: Mask, likely: Mapping[str, Mask] | None = None) -> str:
        """Return the condition that selects the cases of the chosen groups.

        It begins with the `likely` condition that comes nearest, and lists only the variants on which that is wrong.
        """
        guesses = {**(likely or {}), "none": np.zeros(len(self), bool), "all": np.ones(len(self), bool)}
        text = min(guesses, key=lambda text: np.count_nonzero(guesses[text] ^ chosen))
        too_many, too_few = guesses[text] & ~chosen, chosen & ~guesses[text]
        if too_many.any():
            text = f"{text} and not ({self._listed(too_many)})".removeprefix("all and ")
        if too_few.any():
            text = f"{text} or {self._listed(too_few)}".removeprefix("none or ")
        return text

    def _listed(self, chosen: Mask) -> str:
        groups = np.flatnonzero(chosen)
        variants, is_open = self.variant[groups], self.is_open[groups]
        is_half = self._is_halved[groups] & (np.bincount(variants)[variants] == 1)
        parts = {"": ~is_half, " and open": is_half & is_open, " and finished": is_half & ~is_open}
        return " or ".join(
            self.log.condition(np.unique(variants[part])) + ending
            for ending, part in parts.items()
            if part.any()
        )

    @cached_property
    def _is_halved(self) -> Mask:
        """Whether each group shares its variant with another."""
        return np.asarray(np.bincount(self.variant)[self.variant] > 1)

    @cached_property
    def _holders(self) -> dict[str, NDArray[np.intp]]:
        """The group of each event of an activity."""
        names, steps = self.log.activities, self.traces.steps
        order = np.argsort(steps.astype(np.min_scalar_type(len(names))), kind="stable")
        groups = np.repeat(np.arange(len(self)), self.traces.lengths)[order]
        return dict(zip(names, np.split(groups, np.cumsum(np.bincount(steps))), strict=False))


def outcome_table(outcomes: Mapping[str, tuple[int, str | None]]) -> wb.Table:
    """Return the table from which files have the cases and the condition of each outcome, such as 'fitting'."""
    schema = {"outcome": pl.String, "cases": pl.Int64, "condition": pl.String}
    rows = pl.DataFrame([(name, *counted) for name, counted in outcomes.items()], schema, orient="row")
    return wb.Table("Outcomes", rows, folded=True, id="outcomes", roles=ROLES, hidden=("condition",))
