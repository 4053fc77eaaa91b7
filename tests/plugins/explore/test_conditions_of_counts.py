"""Every count of cases comes with the condition that selects just so many."""

import json
import random
from dataclasses import replace

import polars as pl
import pytest

import seen
import workbench as wb
from plugins.explore.planted_logs import at
from sample_logs import AWKWARD_NAMES

NAMES = [*AWKWARD_NAMES, "a and b", "x | y", "open", "it's", "{}", "Re*", "7"]
ATTRIBUTES = ["open", "duration", "age", "started", "work", "wait", "all", "variant", "^.*$"]


def awkward_log(seed):
    """Return a log with loops, copies, open cases and missing values; in some, shared ids and suspensions too."""
    chance, rows = random.Random(seed), []
    route, people = chance.sample(NAMES, 4), chance.sample(NAMES, 3)
    for case in range(30):
        time, step = 24 * chance.randrange(12) + 9, 0
        while step < len(route) and chance.random() > 0.1:
            end = time + chance.choice([0, 0.25, 0.25, 0.5, 24 if chance.random() < 0.3 else 1])
            row = (f"c {case}", route[step], at(time), at(end), chance.choice([*people, None]))
            rows += [row] * chance.choice([1] * 9 + [2])
            time, step = end + chance.randrange(2), step + 1 if chance.random() < 0.85 else 0
    frame = pl.DataFrame(rows, ["case", "activity", "start", "end", "resource"], orient="row")
    log = wb.read_log(frame, ends=route[-1], timezone=chance.choice(["UTC", "Asia/Seoul"]))
    events, cases, row = log.events, log.cases, pl.int_range(pl.len())
    if seed % 2:
        events = events.with_columns(
            pl.when(row % 17 > 0).then("start"), pl.when(row % 34 % 25 > 0).then("timestamp")
        )
        cases = pl.DataFrame([cases["case"], *(cases["case"].alias(name) for name in ATTRIBUTES)])
    if seed % 3 == 1:
        cases = cases.with_columns(case=(row // 2).cast(pl.String))
    if seed % 4 == 2:
        events = events.with_columns(
            pl.Series(
                wb.EventLog.STRETCHES, [suspended(event, people, chance) for event in events.to_dicts()]
            )
        )
    return replace(log, events=events, cases=cases)


def suspended(event, people, chance):
    if chance.random() < 0.2:
        times = (event["start"].isoformat(), event["timestamp"].isoformat())
        return json.dumps(
            [{"start": time, "timestamp": time, "resource": chance.choice(people)} for time in times]
        )
    return None


def counts(result):
    """Yield each count of cases in a result with its condition."""
    content = result.to_dict()
    tables = [rows[:: len(rows) // 12 + 1] for rows in content.values() if isinstance(rows, list)]
    for row in (content, *(row for rows in tables for row in rows if isinstance(row, dict))):
        for name, condition in row.items():
            if name.endswith("condition"):
                yield row[name.removesuffix("condition").rstrip("_") or "cases"], condition


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "name", ["summary", "bottlenecks", "durations", "in_progress", "resources", "handovers"]
)
def test_a_condition_selects_as_many_cases_as_are_counted(name, seed):
    log = awkward_log(seed)
    takes_hours = seed > 2 and name in ("bottlenecks", "durations", "resources")
    pairs = set(counts(getattr(wb, name)(log, **({"hours": "Mon-Fri 9-17"} if takes_hours else {}))))
    assert pairs
    assert {(wb.conditions.cases_where(log, condition).sum(), condition) for _, condition in pairs} == pairs


def test_a_workbook_holds_the_conditions():
    sheet, *_ = seen.sheets(wb.bottlenecks(awkward_log(0))).values()
    assert sheet[0][-2:] == ["cases", "condition"]
