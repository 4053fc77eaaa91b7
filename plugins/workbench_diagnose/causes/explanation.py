"""The result of `explain`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from textwrap import shorten
from typing import Any

import polars as pl

import workbench as wb
from workbench import charts, theme
from workbench.toolkit import listing
from workbench_diagnose.causes.candidates import DATE, OWN
from workbench_diagnose.causes.steps import NEEDED
from workbench_diagnose.shared.naming import percent

CAUSES = {"condition": pl.String(), "cases": pl.Int64(), "rate": pl.Float64(), "other_rate": pl.Float64()}
CAUSES |= {
    "coverage": pl.Float64(),
    "decided": pl.Int64(),
    "decided_condition": pl.String(),
    "next": pl.String(),
}
CHOICES = {"next": pl.String(), "cases": pl.Int64(), "rate": pl.Float64(), "condition": pl.String()}
SET_ASIDE = {"name": pl.String(), "kind": pl.String(), "reason": pl.String()}
END = "(end)"
"""Stands for the next activity of the cases that have none. An activity of that name stands in double quotes."""

_ROLES: dict[str, wb.Role] = {"condition": "condition", "decided_condition": "condition", "next": "activity"}
_ROLES |= {"cases": "count", "decided": "count", "rate": "share", "other_rate": "share", "coverage": "share"}
_ROLES |= {"name": "text", "kind": "text", "reason": "text"}
_HEADINGS = {"other_rate": "Rate of the others", "coverage": "Share of all with the outcome"}


@wb.stored("workbench_diagnose.Explanation")
@dataclass(frozen=True, eq=False)
class Explanation(wb.Result):
    """The conditions under which an outcome, or each way after an activity, is more common."""

    outcome: str | None
    """Its condition. None where a choice is explained."""
    after: str | None
    cases: int
    """Those on which the rates rest."""
    condition: str
    rate: float | None
    """The share of them with the outcome."""
    causes: pl.DataFrame
    """Strongest first. Of the `cases` of a `condition`, so many are `decided`, and their `rate` has the outcome."""
    choices: pl.DataFrame
    """Each `next` activity, where a choice is explained."""
    set_aside: pl.DataFrame

    @property
    def findings(self) -> tuple[str, ...]:
        return tuple(self._on_outcome() if self.outcome else self._on_choices())

    def content(self) -> Mapping[str, Any]:
        return {"findings": self.findings, **super().content()}

    def view(self) -> list[wb.Block]:
        facts = {"Cases": wb.Figure(self.cases, "count"), "With the outcome": wb.Figure(self.rate, "share")}
        hidden = ["decided_condition", *(["next"] if self.outcome else [])]
        if self.causes["cases"].equals(self.causes["decided"], check_names=False):
            hidden.append("decided")
        reasons = self.set_aside.group_by("reason", maintain_order=True).agg("name")
        return [
            *map(wb.Note, self.findings),
            wb.Facts(facts),
            *([self._chart()] if self.causes.height else []),
            wb.Table(
                "Causes", self.causes, id="causes", roles=_ROLES, headings=_HEADINGS, hidden=tuple(hidden)
            ),
            wb.Table("Next activity", self.choices, id="choices", roles=_ROLES, hidden=("condition",)),
            wb.Table("Set aside", self.set_aside, folded=True, id="set_aside", roles=_ROLES),
            *(wb.Note(f"Set aside: {listing(names, 6)}. {reason}.") for reason, names in reasons.iter_rows()),
        ]

    def _on_outcome(self) -> Iterator[str]:
        outcome = shorten(self.outcome or "", 90, placeholder=" …")
        if self.rate is None:
            yield f"No case is decided yet on '{outcome}'."
            return
        among = f" that had '{self.after}'" if self.after else ""
        yield f"Of {self.cases:,} cases{among}, {percent(self.rate)} have the outcome '{outcome}'."
        for cause in self.causes.iter_rows(named=True):
            yield (
                f"{_of(cause)} have it, against {percent(cause['other_rate'])} of the others. "
                f"They are {percent(cause['coverage'])} of all that have it."
            )
        if self.rate in (0, 1):
            yield "So there are no cases to compare them with."
        elif self.causes.is_empty():
            yield self._no_cause(
                "Nothing that was known beforehand sets these cases apart by more than chance would."
            )

    def _on_choices(self) -> Iterator[str]:
        if not self.cases:
            yield f"No case has gone on from '{self.after}' yet."
            return
        ways = (
            f"{percent(rate)} {_go(way)}" for way, rate in self.choices["next", "rate"].head(4).iter_rows()
        )
        yield f"After their first '{self.after}', of {self.cases:,} cases {', '.join(ways)}."
        for cause in self.causes.unique("next", keep="first", maintain_order=True).iter_rows(named=True):
            yield f"{_of(cause)} {_go(cause['next'])}, against {percent(cause['other_rate'])} of the others."
        if self.causes.is_empty() and self.choices.height > 1:
            yield self._no_cause("Nothing that was known by then tells the way better than chance would.")

    def _no_cause(self, flatly: str) -> str:
        """Return that nothing was found or, if something that may matter was set aside, what."""
        doubtful = self.set_aside.filter(~pl.col("reason").is_in([OWN, DATE]))
        if doubtful.is_empty():
            return flatly
        names = doubtful.sort(pl.col("reason") != NEEDED, maintain_order=True)["name"].to_list()
        return (
            "No cause was found. What may go with the outcome without causing it was set aside, "
            f"and is worth a look: {listing(names, 4)}."
        )

    def _chart(self) -> wb.Chart:
        name = pl.col("condition") if self.outcome else pl.format("{}: {}", "next", "condition")
        rows = self.causes.with_columns(name=name)
        bars = rows.with_columns(group=pl.lit("These cases"))
        dots = rows.with_columns(rate="other_rate", group=pl.lit("The others"))
        x = charts.Axis(
            "rate", "With the outcome" if self.outcome else "Going that way", "share", limits=(0, 1)
        )
        y = charts.Axis("name")
        colours = charts.Colours("group", {"These cases": theme.MID_BLUE, "The others": theme.INK})
        layers = (
            charts.marks("bar", bars, x, y, colour=colours),
            charts.marks("dots", dots, x, y, colour=colours, size=60, opacity=1),
        )
        return wb.Chart("Rates", charts.panel(*layers, width=380), id="rates")


def _of(cause: Mapping[str, Any]) -> str:
    return f"Of the {cause['decided']:,} cases that meet '{cause['condition']}', {percent(cause['rate'])}"


def _go(way: str) -> str:
    return "end there" if way == END else f"go on to '{way}'"
