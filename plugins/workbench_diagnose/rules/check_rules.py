"""Deadlines, order, presence, counts and four eyes: which cases meet a rule, and which break it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from typing import Any

import polars as pl

import workbench as wb
from workbench import conditions
from workbench_diagnose.rules.result import RuleCheck
from workbench_diagnose.rules.rule_files import WrittenRule, rules_in
from workbench_diagnose.rules.standings import MAX_LISTED_CASES, STANDINGS, Rule, Standings
from workbench_diagnose.shared.counting import added_up, listing_condition
from workbench_diagnose.shared.logs import Log, has_times, working_hours_notes
from workbench_diagnose.shared.naming import distinct_name, text_of
from workbench_diagnose.shared.periods import Period, suitable_period
from workbench_diagnose.shared.recency import first_too_recent
from workbench_diagnose.shared.shares import MAX_UNDECIDED, Share, differs, rate_of, wilson_interval

Row = dict[str, Any]

MAX_RULES = 1_000
_COUNTS: Row = dict.fromkeys(STANDINGS, pl.Int64) | dict.fromkeys(("share", "low", "high"), pl.Float64)
_CONDITIONS: Row = {f"{name}_condition": pl.String for name in STANDINGS}
_RULES: Row = {"name": pl.String, "rule": pl.String} | _COUNTS | _CONDITIONS
_RULES |= {"not_concerned": pl.Int64, "not_concerned_condition": pl.String}
_TREND: Row = dict.fromkeys(("name", "rule", "period"), pl.String) | _COUNTS
_TREND |= {"differs": pl.String, "too_recent": pl.Boolean} | _CONDITIONS


@wb.analyser
def check_rules(
    log: wb.EventLog | wb.PartitionedLog,
    rule_file: pl.DataFrame | wb.File | None = None,
    *,
    rules: tuple[wb.Formula, ...] = (),
    period: Period | None = None,
    hours: str | None = None,
    holidays: tuple[date, ...] = (),
) -> RuleCheck:
    """Count and list the cases that meet each rule, that break it, and for which it is still pending.

    Args:
        log: An event log.
        rule_file: A text file with a rule on each line, or a table with the columns Rule and perhaps Name.
        rules: Such as "B within 1h of A", "A before B" or "four eyes: A and B by different resources".
        period: The length of a period in the trend. By default it suits the log.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.

    >>> check_rules("[<a,b>^3, <b,a>]", rules="a before b").findings
    ("'a before b' is broken in 1 of 4 cases (25%).",)
    """
    written = _written(rules, rule_file)
    read: list[Rule] = []
    for source in written:
        with _blamed(source):
            rule = Rule.read(log, source, hours, holidays)
        read.append(replace(rule, name=distinct_name(rule.name, {other.name for other in read})))
    started = conditions.read_measure(log, "started()") if has_times(log) else None
    if started and not period:
        period = suitable_period(log, lambda part: started.values(part).series)
    periods = conditions.read_measure(log, conditions.word(log, period)) if started and period else None
    most = MAX_LISTED_CASES // len(read)

    def check(part: wb.EventLog) -> list[Standings]:
        cases, found = _cases(part, started, periods), []
        for source, rule in zip(written, read, strict=True):
            with _blamed(source):
                found.append(Standings.of(part, rule, cases, most))
        return found

    standings = [Standings.merged(parts, most) for parts in zip(*log.map(check), strict=True)]
    totals, trend, cases = _tables(log, read, standings, periods.text if periods else "")
    notes = [*log.open_notes]
    notes += working_hours_notes(log, hours, holidays)
    if cases.height < (totals["broken"] + totals["pending"]).sum():
        notes.append(
            f"Only the {most:,} most pressing cases of a rule are listed. Its conditions select them all."
        )
    in_working_hours = any(re.search(r'(?i)\bduring\s+"', rule.condition.text) for rule in read)
    return RuleCheck(
        totals, trend, cases, periods.period if periods else "", in_working_hours, notes=tuple(notes)
    )


def _tables(
    log: Log, rules: Sequence[Rule], standings: Sequence[Standings], period: str
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Return the rules' counts, their trend, and the cases that broke them or are pending."""
    totals, trend, cases = [], list[Row](), []
    for rule, standing in zip(rules, standings, strict=True):
        totals.append(_total(log, rule, standing))
        trend += _trend(log, rule, standing, totals[-1], period)
        columns = "case", "status", "start", "open", "overdue", "due"
        cases.append(standing.cases.select(pl.lit(rule.name).alias("name"), *columns))
    return pl.DataFrame(totals, _RULES), pl.DataFrame(trend, _TREND), pl.concat(cases)


def _written(rules: Sequence[wb.Formula], rule_file: pl.DataFrame | wb.File | None) -> list[WrittenRule]:
    written = [WrittenRule(rule, f"Rule {number}") for number, rule in enumerate(rules, 1)]
    if rule_file is not None:
        written += rules_in(rule_file)
    if not written:
        raise wb.InputError("Give `rules`, such as 'B within 1h of A', or a file of them.")
    if len(written) > MAX_RULES:
        raise wb.InputError(f"There are {len(written):,} rules; the limit is {MAX_RULES:,}.")
    return written


@contextmanager
def _blamed(rule: WrittenRule) -> Iterator[None]:
    """Name the rule and its place in any error."""
    try:
        yield
    except wb.InputError as error:
        raise wb.InputError(f"{rule.place}, '{text_of(rule.formula)[:120]}': {error}") from None


def _cases(
    log: wb.EventLog, started: conditions.Measure | None, periods: conditions.Measure | None
) -> pl.DataFrame:
    """Return each case's `id`, its `position` in the whole log, its `start` and the `period` of that."""
    cases = log.cases["case"].to_frame("id").with_row_index("position")
    if wb.PartitionedLog.FIRST_ROW in log.cases.columns:
        cases = cases.with_columns(position=log.cases[wb.PartitionedLog.FIRST_ROW])
    if not (started and periods):
        return cases.with_columns(
            start=pl.lit(None, pl.Datetime("us", log.timezone)), period=pl.lit(None, pl.String)
        )
    return cases.with_columns(start=started.values(log).series, period=periods.values(log).series)


def _total(log: Log, rule: Rule, standings: Standings) -> Row:
    rows = added_up([standings.counts.with_columns(period=0)], ["period"]).to_dicts()
    row = _row(log, rule, rows[0] if rows else dict.fromkeys(STANDINGS, 0), standings.is_deadline, "")
    concerned = "met", "broken", "pending"
    texts = [row[f"{name}_condition"] for name in concerned]
    return row | {
        "not_concerned": log.size[0] - sum(row[name] for name in concerned),
        "not_concerned_condition": f"not ({' or '.join(texts)})" if all(texts) else None,
    }


def _trend(log: Log, rule: Rule, standings: Standings, total: Row, word: str) -> Iterator[Row]:
    periods = standings.counts.drop_nulls("period").filter(pl.sum_horizontal("met", "broken", "pending") > 0)
    first, whole = first_too_recent([standings.sample]), _share(total)
    is_recent = pl.col("period").cast(pl.String) >= first if first else pl.lit(False)
    periods = periods.with_columns(too_recent=is_recent)
    if first:
        whole = _share(periods.filter(~pl.col("too_recent")).select(STANDINGS).sum().row(0, named=True))
    for counts in periods.iter_rows(named=True):
        row = _row(log, rule, counts, standings.is_deadline, conditions.equals(word, [counts["period"]]))
        share = _share(counts)
        row |= {"period": str(counts["period"]), "differs": None, "too_recent": counts["too_recent"]}
        if share and share.undecided > MAX_UNDECIDED:
            row["share"] = None
        elif share and whole and not counts["too_recent"]:
            row["differs"] = differs(share, whole, periods.height)
        yield row


def _share(counts: Row) -> Share | None:
    decided = counts["met"] + counts["broken"]
    return rate_of(counts["broken"], decided, counts["pending"]) if decided else None


def _row(log: Log, rule: Rule, counts: Row, is_deadline: bool, group: str) -> Row:
    """Return a rule's figures and conditions, for the whole log or for the cases of a period."""
    row = dict.fromkeys(_RULES) | {"name": rule.name, "rule": rule.text}
    if share := _share(counts):
        row["share"], (row["low"], row["high"]) = share.value, wilson_interval(share)
    for name in STANDINGS if is_deadline else ("met", "broken", "pending"):
        text = conditions.all_of(f"{name}({rule.condition.text})", group)
        row |= {
            name: counts[name],
            f"{name}_condition": text
            if rule.condition.text
            else listing_condition(log, counts.get(f"{name}_ids", [])),
        }
    return row
