"""Checked rules as people see them: findings, the counts, the trend and the cases."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

import workbench as wb
from workbench import charts, theme
from workbench.toolkit import duration_role
from workbench_diagnose.rules.standings import STANDINGS
from workbench_diagnose.shared.naming import percent
from workbench_diagnose.shared.periods import first_day
from workbench_diagnose.shared.recency import GREY_DOTS, too_recent
from workbench_diagnose.shared.shares import unconcerned

MAX_NAMED_RULES, MAX_LINES, MAX_IN_JSON = 8, 8, 100
_ROLES: dict[str, wb.Role] = dict.fromkeys(("rule", "name", "period", "status", "open", "differs"), "text")
_ROLES |= dict.fromkeys((*STANDINGS, "not_concerned"), "count")
_ROLES["too_recent"] = "text"
_ROLES |= dict.fromkeys(("share", "low", "high"), "share")
_ROLES |= {f"{name}_condition": "condition" for name in (*STANDINGS, "not_concerned")}
_ROLES |= {"case": "case", "start": "time", "due": "time"}
_HEADINGS = {"name": "Rule", "rule": "As written", "share": "Broken", "low": "Likely from", "high": "To"}


@wb.stored("workbench_diagnose.RuleCheck")
@dataclass(frozen=True, eq=False)
class RuleCheck(wb.Result):
    rules: pl.DataFrame
    trend: pl.DataFrame
    """Each rule's counts by the period in which the cases started."""
    cases: pl.DataFrame
    """The cases that broke a rule or are pending."""
    period: str
    in_working_hours: bool

    @property
    def findings(self) -> tuple[str, ...]:
        return tuple(self._findings())

    def content(self) -> Mapping[str, Any]:
        first = self.cases.filter(pl.int_range(pl.len()).over("name") < MAX_IN_JSON)
        tables = {"rules": self.rules, "period": self.period, "trend": self.trend, "first_cases": first}
        return {"findings": self.findings, **tables}

    def view(self) -> list[wb.Block]:
        blocks: list[wb.Block] = [*map(wb.Note, self.findings), self._table("Rules", self.rules, "rules")]
        if self.trend.drop_nulls("share")["period"].n_unique() > 1:
            blocks.append(
                wb.Chart(f"Broken, by the {self.period} in which cases started", self._chart(), id="broken")
            )
        trend = self._table("Trend", self.trend, "trend", folded=True)
        return [*blocks, trend, self._table("Broken and pending cases", self.cases, "cases")]

    def _table(self, title: str, rows: pl.DataFrame, id: str, folded: bool = False) -> wb.Table:
        roles = _ROLES | {"overdue": duration_role(self.in_working_hours)}
        hidden = [column.name for column in rows if column.name.endswith("_condition") or not column.count()]
        hidden += [name for name in ("too_recent", "not_concerned") if name in rows and not rows[name].sum()]
        if "rule" in rows and (id != "rules" or rows["rule"].equals(rows["name"])):
            hidden.append("rule")
        roles = {name: role for name, role in roles.items() if name in rows}
        return wb.Table(
            title, rows, folded=folded, id=id, roles=roles, headings=_HEADINGS, hidden=tuple(hidden)
        )

    @property
    def _worst_first(self) -> pl.DataFrame:
        return self.rules.sort("share", descending=True, nulls_last=True, maintain_order=True)

    def _chart(self) -> charts.Spec:
        shown = self._worst_first.head(MAX_LINES).select("name")
        rows = shown.join(self.trend, "name", maintain_order="left_right")
        rows = rows.with_columns(day=pl.Series(map(first_day, rows["period"]), dtype=pl.Date))
        share, colours = charts.Axis("share", "Broken", "share"), charts.Colours("name")
        title = f"The {MAX_LINES} rules that are broken most" if self.rules.height > MAX_LINES else ""
        day, recent = charts.Axis("day"), rows.filter("too_recent").drop_nulls("share")
        layers = [
            charts.marks("line", rows.filter(~pl.col("too_recent")), day, share, colour=colours, point=True)
        ]
        if recent.height:
            layers.append(charts.marks("dots", recent, day, share, colour=theme.GREY, size=45, opacity=1))
            title = f"{title}. {GREY_DOTS}".removeprefix(". ")
        return charts.panel(*layers, height=240, title=title)

    def _findings(self) -> Iterator[str]:
        if self.rules.height > 1:
            yield f"{(self.rules['broken'] > 0).sum():,} of the {self.rules.height:,} rules are broken."
        for rule in self._worst_first.head(MAX_NAMED_RULES).iter_rows(named=True):
            yield " ".join([_verdict(rule), *self._worst_period(rule["name"])])

    def _worst_period(self, name: str) -> Iterator[str]:
        """Yield when a rule was broken most, if that is beyond chance, and how it stands lately."""
        periods = self.trend.filter(name=name).drop_nulls("share")
        recent, periods = periods.filter("too_recent"), periods.filter(~pl.col("too_recent"))
        worse = periods.filter(differs="higher").sort("low")
        if worse.height:
            worst, latest = worse.row(-1, named=True), periods.row(-1, named=True)
            yield f"It was worst for the cases of {worst['period']}, at {percent(worst['share'])}."
            if latest != worst:
                count = f"{latest['broken']:,} of {latest['broken'] + latest['met']:,}"
                yield f"For those of {latest['period']} it is {percent(latest['share'])} ({count})."
            if recent.height:
                yield too_recent(recent["period"][0])


def _verdict(rule: Mapping[str, Any]) -> str:
    decided, name = rule["met"] + rule["broken"], f"'{rule['name']}'"
    if not decided and not rule["pending"]:
        return f"{name} concerns no case."
    if not decided:
        return f"{name} is still pending in {_all_cases(rule['pending'])}."
    text = f"{name} is met in {_all_cases(decided)}"
    if rule["broken"]:
        text = f"{name} is broken in {rule['broken']:,} of {decided:,} cases ({percent(rule['share'])})"
        if rule["late"] is not None:
            text += f": {rule['late']:,} late and {rule['never']:,} never"
    waiting = "undecided" if rule["late"] is None else "not yet due"
    text += f". Another {rule['pending']:,} are {waiting}." if rule["pending"] else "."
    return text + unconcerned(rule["not_concerned"], decided + rule["pending"] + rule["not_concerned"])


def _all_cases(count: int) -> str:
    return "the only case" if count == 1 else f"all {count:,} cases"
