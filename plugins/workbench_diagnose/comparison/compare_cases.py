"""How do these cases differ from those?"""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from functools import cache
from textwrap import shorten
from typing import Any

import polars as pl

import workbench as wb
from workbench import conditions
from workbench.toolkit import counted, duration_role
from workbench_diagnose.comparison.aspect_tests import AspectTest, differing
from workbench_diagnose.comparison.aspects import Aspects
from workbench_diagnose.comparison.cohorts import (
    TESTED_CASES,
    Cohorts,
    WatchedCases,
    read_cohorts,
    watched_alike,
)
from workbench_diagnose.comparison.differences import Difference, Reporter
from workbench_diagnose.comparison.map import joint_map
from workbench_diagnose.shared.arrays import sample_of
from workbench_diagnose.shared.deciding import turns_on_time

MAX_DIFFERENCES, MAX_FINDINGS = 60, 3
MANY_OPEN = 0.05
"""From this share of open cases in a cohort, its plain shares and times would mislead."""
_COHORTS = {"cohort": pl.String(), "condition": pl.String(), "cases": pl.Int64(), "open": pl.Int64()}
_COHORTS |= {"open_condition": pl.String(), "median": pl.Float64()}
_DIFFERENCES = {"sentence": pl.String(), "effect": pl.Float64(), "kind": pl.String(), "name": pl.String()}
_DIFFERENCES |= {"measure": pl.String(), "a": pl.Float64(), "b": pl.Float64(), "a_cases": pl.Int64()}
_DIFFERENCES |= {"b_cases": pl.Int64(), "a_condition": pl.String(), "b_condition": pl.String()}
_ROLES: dict[str, wb.Role] = dict.fromkeys(["cohort", "sentence", "kind", "name", "measure"], "text")
_ROLES |= dict.fromkeys(["condition", "open_condition", "a_condition", "b_condition"], "condition")
_ROLES |= dict.fromkeys(["cases", "open", "a_cases", "b_cases"], "count")
_ROLES |= {"effect": "share", "a": "number", "b": "number"}


@wb.stored("workbench_diagnose.CaseComparison")
@dataclass(frozen=True, eq=False)
class CaseComparison(wb.Result):
    """Two cohorts, A and B, and what sets them apart."""

    cohorts: pl.DataFrame
    """The `cases` of each, those that are `open`, and their `median` duration."""
    differences: pl.DataFrame
    """Largest `effect` first. `a` and `b` are the cohorts' share, median or mean, as `measure` says."""
    map: wb.Graph
    in_working_hours: bool = False

    @property
    def findings(self) -> tuple[str, ...]:
        # An activity and the only path to it have the same figures.
        distinct = self.differences.filter(pl.struct(pl.col("a", "b").round_sig_figs(2)).is_first_distinct())
        largest = distinct["sentence"].head(MAX_FINDINGS).to_list()
        return (
            _introduction(self.cohorts),
            *(largest or ["Nothing else sets them apart by more than chance would."]),
        )

    def content(self) -> Mapping[str, Any]:
        return {"findings": self.findings, "cohorts": self.cohorts, "differences": self.differences}

    def view(self) -> list[wb.Block]:
        roles = _ROLES | {"median": duration_role(self.in_working_hours)}
        headings = {
            "median": "Median duration",
            "sentence": "Difference",
            "a_cases": "Cases in A",
            "b_cases": "Cases in B",
        }
        unsaid = ("condition", "open_condition", *([] if self.cohorts["open"].sum() else ["open"]))
        for_files = ("kind", "name", "measure", "a", "b", "a_condition", "b_condition")
        return [
            *map(wb.Note, self.findings),
            wb.Table("Cohorts", self.cohorts, id="cohorts", roles=roles, headings=headings, hidden=unsaid),
            self.map,
            wb.Table(
                "Differences",
                self.differences,
                id="differences",
                roles=roles,
                headings=headings,
                hidden=for_files,
                main=True,
            ),
        ]


@wb.analyser
def compare_cases(
    log: wb.EventLog,
    *,
    where: wb.Formula,
    against: wb.Formula | None = None,
    hours: str | None = None,
    holidays: tuple[date, ...] = (),
) -> CaseComparison:
    """Compare two cohorts or periods on one map, and rank their differences in paths, times and attributes.

    Only differences beyond chance are listed, and none that comes from cases being unfinished.

    Args:
        log: An event log.
        where: The condition of cohort A, such as "Product = Shaft" or "started = 2025-04".
        against: The condition of cohort B. By default all other cases.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.

    >>> compare_cases("[<a,b,x,z>^40, <a,b,z>^10, <a,c,x,z>^10, <a,c,z>^40]", where="has b").findings[0]
    "A is the 50 cases that meet 'has b', and B is the other 50."
    """
    cohorts = read_cohorts(log, where, against, hours, holidays)
    resources = pl.Series(dtype=pl.String)
    if "resource" in log.events.columns:
        resources = log.stretches()["resource"].unique().drop_nulls().cast(pl.String).sort()
    whole = Aspects(WatchedCases.of(log, *cohorts.cases), resources, hours, holidays)
    named = {name for condition in cohorts.given for name in condition.attributes}
    with ThreadPoolExecutor(1) as background:
        # The figures of the whole cohorts are needed whatever the tests say.
        counting = background.submit(lambda: (whole.counts("activity"), whole.counts("path"), whole.lengths))
        sample = WatchedCases.of(log, *(sample_of(cases, TESTED_CASES) for cases in cohorts.cases))
        alike = Aspects(watched_alike(sample, log.is_open.any()), resources, hours, holidays)
        tests = differing(alike, named)
        counting.result()

    notes = (
        *cohorts.notes,
        *log.open_notes,
        *(alike.timing.notes if alike.timing and (hours or holidays) else ()),
    )
    is_open = log.is_open.to_numpy()
    many_are_open = (
        any(is_open[cases].mean() >= MANY_OPEN for cases in cohorts.cases) and min(alike.sample.sizes) > 0
    )
    if many_are_open:
        notes += (
            "Many cases are open, so shares, waits and work are those of both cohorts at the same age.",
        )
    reporter = Reporter(whole, alike if many_are_open else whole)
    found = dict(reporter.differences(tests))
    listed = [found[test] for test in _not_implied_by_conditions(list(found), alike, cohorts)]
    if len(listed) > MAX_DIFFERENCES:
        notes += (f"These are the largest of {len(listed):,} differences.",)
    table = _cohort_table(whole, cohorts)
    return CaseComparison(
        table,
        _difference_table(listed[:MAX_DIFFERENCES], cohorts),
        joint_map(reporter, sample, list(found.values()), _introduction(table)),
        bool(hours or holidays),
        notes=notes,
    )


def _introduction(cohorts: pl.DataFrame) -> str:
    (first, second), sizes = cohorts["condition"], cohorts["cases"]
    own, other = (
        f"{counted(cases, 'case')} that {'meets' if cases == 1 else 'meet'} '{shorten(text, 90, placeholder=' …')}'"
        for text, cases in zip((first, second), sizes, strict=True)
    )
    if second == f"not ({first})":
        other = f"other {sizes[1]:,}"
    return f"A is the {own}, and B is the {other}."


def _not_implied_by_conditions(
    tests: Sequence[AspectTest], aspects: Aspects, cohorts: Cohorts
) -> list[AspectTest]:
    """Return the tests that say more than the cohorts' conditions do."""
    arrays = aspects.sample.arrays
    named = {name for condition in cohorts.given for name in condition.activities}
    # Of a named activity that only one cohort has, every path and every end says the same again.
    one_sided = named - {
        arrays.activities[key] for key, cases in aspects.counts("activity").items() if min(cases)
    }

    @cache
    def is_about_time() -> bool:
        return any(turns_on_time(arrays, condition).any() for condition in cohorts.given)

    def is_given(test: AspectTest) -> bool:
        if test.kind == "duration":
            return not named and abs(test.effect) > 0.5 and is_about_time()
        if test.kind in ("attribute", "resource"):
            return False
        names = set(aspects.names(test.kind, test.key))  # type: ignore[arg-type]
        if test.kind in ("wait", "work"):
            return names <= named and is_about_time()
        return names <= named or not names.isdisjoint(one_sided)

    return [test for test in tests if not is_given(test)]


def _cohort_table(whole: Aspects, cohorts: Cohorts) -> pl.DataFrame:
    sample, rows = whole.sample, []
    word = conditions.word(sample.arrays.log, "open")
    for name, text, side, lengths in zip(
        "AB", cohorts.texts, (sample.is_first, ~sample.is_first), whole.lengths, strict=True
    ):
        open_cases = int((side & sample.is_open).sum())
        rows.append((name, text, int(side.sum()), open_cases, conditions.all_of(text, word), lengths.median))
    return pl.DataFrame(rows, _COHORTS, orient="row")


def _difference_table(differences: Sequence[Difference], cohorts: Cohorts) -> pl.DataFrame:
    rows = []
    for difference in differences:
        row = {"sentence": difference.sentence, "effect": abs(difference.effect), "kind": difference.kind}
        row |= {"name": " → ".join(difference.names) or difference.kind, "measure": difference.measure}
        for side, value, cases, text in zip(
            "ab", difference.values, difference.cases, cohorts.texts, strict=True
        ):
            condition = conditions.all_of(text, difference.condition)
            row |= {side: value, f"{side}_cases": cases, f"{side}_condition": condition}
        rows.append(row)
    return pl.DataFrame(rows, _DIFFERENCES)
