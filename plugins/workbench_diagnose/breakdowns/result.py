"""A breakdown as people see it: findings, a chart and a table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

import workbench as wb
from workbench_diagnose.breakdowns.chart import chart_of
from workbench_diagnose.breakdowns.findings import findings_of
from workbench_diagnose.breakdowns.groups import CASE_COUNTS, Statistic

_WORDS = {"p90": "90th percentile", "rate": "share", "count": "cases"}
_ROLES: dict[str, wb.Role] = {"group": "text", "subgroup": "text", "differs": "text", "activities": "trace"}
_ROLES |= dict.fromkeys(("cases", "events", *CASE_COUNTS), "count")
_ROLES |= {"share": "share", "too_recent": "text"}
_CONDITIONS = ("condition", *(f"{name}_condition" for name in CASE_COUNTS))
_HEADINGS = {"low": "Likely from", "high": "To", "share": "Of all", "activities": "Trace", "met": "Yes"}


@wb.stored("workbench_diagnose.Breakdown")
@dataclass(frozen=True, eq=False)
class Breakdown(wb.Result):
    measure: str
    by: tuple[str, ...]
    statistic: Statistic
    role: wb.Role
    """What the values mean."""
    groups: pl.DataFrame
    overall: pl.DataFrame
    """The one row of the whole log."""
    over_time: str = ""
    """The column whose groups are periods, if there is one."""
    is_ordered: bool = False
    """Whether the groups have an order of their own, as bands of numbers do."""

    @property
    def value(self) -> float | None:
        """The figure of the whole log."""
        value: float | None = self.overall["value"][0]
        return value

    @property
    def findings(self) -> tuple[str, ...]:
        return tuple(findings_of(self))

    @property
    def unit(self) -> str:
        """What has the values: each 'case' or each 'event'."""
        return "event" if self.overall["events"].count() else "case"

    @property
    def statistic_in_words(self) -> str:
        return _WORDS.get(self.statistic, self.statistic)

    @property
    def title(self) -> str:
        """What its values are, in lower case."""
        if self.statistic == "count":
            return "cases"
        if self.role in ("share", "count"):
            return (
                f"{'share' if self.role == 'share' else 'number'} of {self.unit}s that meet '{self.measure}'"
            )
        return f"{self.statistic_in_words} {self.measure}"

    def content(self) -> Mapping[str, Any]:
        asked = {"measure": self.measure, "by": self.by, "statistic": self.statistic}
        figures = {"value": self.value, "overall": self.overall.row(0, named=True), "groups": self.groups}
        return {"findings": self.findings, **asked, **figures}

    def view(self) -> list[wb.Block]:
        overall, title = self.overall.row(0, named=True), self.title[0].upper() + self.title[1:]
        facts = {
            title: wb.Figure(self.value, self.role),
            "Cases": overall["cases"],
            "Events": overall["events"],
        }
        blocks: list[wb.Block] = [*map(wb.Note, self.findings), wb.Facts(facts)]
        if self.by and self.groups["value"].count():
            blocks.append(wb.Chart(f"{title}, by {' and '.join(self.by)}", chart_of(self), id="breakdown"))
        return [*blocks, self._table()]

    def _table(self) -> wb.Table:
        roles = _ROLES | dict.fromkeys(("value", "low", "high", "median", "mean", "total"), self.role)
        roles |= dict.fromkeys(_CONDITIONS, "condition")
        headings = _HEADINGS | dict(zip(("group", "subgroup"), self.by, strict=False))
        headings["value"] = self.statistic_in_words.capitalize()
        if self.role == "share":
            roles["total"], headings["total"] = "count", "Yes"
        roles = {name: role for name, role in roles.items() if name in self.groups}
        hidden = tuple(column.name for column in self.groups if self._adds_nothing(column))
        return wb.Table("Groups", self.groups, id="groups", roles=roles, headings=headings, hidden=hidden)

    def _adds_nothing(self, column: pl.Series) -> bool:
        """Tell whether a column is empty, repeats another or is only for programs."""
        if column.name in (*_CONDITIONS, self.statistic) or (column.name != "value" and not column.count()):
            return True
        match column.name:
            case "group" | "subgroup":
                return "activities" in self.groups and column.str.starts_with("#").all()
            case "measured":
                return column.equals(self.groups["cases"])
            case "pending" | "too_recent":
                return not column.sum()
            case "total" if self.groups["met"].count():
                return True
        return column.name in ("value", "total") and self.statistic == "count"
