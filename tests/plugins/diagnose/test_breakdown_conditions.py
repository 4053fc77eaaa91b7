"""Each count of a breakdown or a rule is that of its condition, in memory and on a cluster."""

import random
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest
from distributed import Client
from polars.testing import assert_frame_equal

import workbench as wb
from workbench_diagnose.breakdowns import tallies

KEYS = [
    *(["resource"], ["activity"], ["variant"], ["week"], ["weekday"], ["started"], ["duration"], ["events"]),
    *(["open"], ["open()"], ["cut and bend"], ["amount"], ["first(amount)"], ["flag"], ["a|b = c"], ["wait"]),
    *(
        ["has 원료"],
        ["resource = Ann"],
        ["resource of 원료"],
        ["z within 30h of start"],
        ["previous activity"],
    ),
    *(["activity", "resource"], ["open", "week"], ["amount", "cut and bend"], ["variant", "flag"]),
    [pl.col("amount").sum() > 100],
]
MEASURES = [
    *("duration", "cases", "wait", "work with resource = Ann", "count(원료)", "open", "flag", "amount > 50"),
    *("time from 원료 to z", "z within 30h of 원료", "has 원료 or duration > 40h", pl.col("amount").max()),
]
RULES = [
    *("z within 30h of 원료", '"a | b" before z', "원료 and z by different resources", "원료 at most once"),
    *("if open = 1 then z within 20h of start", "never 원료 or duration < 30h", pl.col("amount").sum() > 100),
]
HOURS = {"hours": "Mon-Fri 8-17", "holidays": [date(2024, 3, 29)]}


def random_rows(seed, cases=40):
    chance, rows = random.Random(seed), []
    for case in range(cases):
        start = datetime(2024, 3, 22, tzinfo=UTC) + timedelta(hours=chance.randrange(300))
        of_case = {
            "open": chance.choice([1, 2, None]),
            "cut and bend": chance.choice(['5"', "x or y", "7", None]),
        }
        of_case |= {"flag": chance.choice([True, False, None]), "a|b = c": chance.choice("pq")}
        for activity in [*chance.choices(["원료", "a | b", "and"], k=chance.randint(1, 4)), *"z"[: case % 3]]:
            start += timedelta(minutes=chance.randrange(1500))
            end = start + timedelta(minutes=chance.randrange(200))
            event = {"case": f"c{case}", "activity": activity, "start": start, "end": end}
            event |= {"resource": chance.choice(["Ann", "Bob", "not", None])}
            rows.append(event | of_case | {"amount": chance.choice([None, round(chance.uniform(-9, 99), 2)])})
    return pl.DataFrame(rows, infer_schema_length=None)


def assert_conditions_select(log, table, counts, chance):
    for row in chance.sample(table.to_dicts(), min(table.height, 4)):
        for count, name in counts.items():
            if row[count] is not None:
                assert wb.conditions.cases_where(log, row[name]).sum() == row[count], row[name]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_groups_conditions_select_the_cases_that_it_counts(seed):
    log, chance = wb.read_log(random_rows(seed), ends="z", timezone="Europe/Berlin"), random.Random(seed)
    counts = {"cases": "condition"} | {name: f"{name}_condition" for name in ("measured", "pending", "met")}
    for by in KEYS:
        for measure in chance.sample(MEASURES, 2):
            result = wb.breakdown(log, measure=measure, by=by, **chance.choice([{}, HOURS]))
            assert_conditions_select(
                log, pl.concat([result.groups, result.overall], how="diagonal"), counts, chance
            )


@pytest.mark.parametrize("options", [{}, HOURS])
def test_a_rules_conditions_select_the_cases_that_it_counts(options):
    log = wb.read_log(random_rows(5), ends="z", timezone="Europe/Berlin")
    result = wb.check_rules(log, rules=RULES, period="week", **options)
    counts = {name: f"{name}_condition" for name in ("met", "broken", "pending", "late", "never")}
    for rows in (*result.rules.iter_slices(1), *result.trend.partition_by("name")):
        assert_conditions_select(log, rows, counts, random.Random(0))
    assert result.cases.height == result.rules["broken"].sum() + result.rules["pending"].sum()


@pytest.fixture(scope="module")
def client():
    options = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with Client(
        processes=False, n_workers=2, threads_per_worker=1, set_as_default=False, **options
    ) as client:
        yield client


@pytest.fixture
def logs(client, tmp_path):
    """Return the same log on a cluster and in memory."""
    for number, part in enumerate(random_rows(7, cases=300).iter_slices(250)):
        part.write_parquet(tmp_path / f"{number}.parquet")
    parted = wb.read_log(tmp_path, ends="z", scheduler=client)
    assert len(parted.map(lambda part: None)) > 2
    return parted, wb.read_log(tmp_path, ends="z")


@pytest.mark.slow
def test_a_cluster_gives_the_same_breakdowns_and_rules(logs):
    asked = [
        {"by": "week"},
        {"measure": "wait", "by": ["activity", "resource"]},
        {"measure": "has z", "by": "amount"},
    ]
    for options in [*asked, {"by": "variant"}, {"rates": ["Ann = 9", "5"], "by": "cut and bend"}]:
        parted, whole = (wb.breakdown(log, **options) for log in logs)
        assert_frame_equal(parted.groups, whole.groups)
        assert parted.findings == whole.findings
    parted, whole = (wb.check_rules(log, rules=RULES) for log in logs)
    for name in ("rules", "trend", "cases"):
        assert_frame_equal(getattr(parted, name), getattr(whole, name))


@pytest.mark.slow
def test_a_cluster_with_many_values_says_that_its_medians_are_approximate(logs, monkeypatch):
    monkeypatch.setattr(tallies, "MAX_EXACT_VALUES", 5)
    parted, whole = (wb.breakdown(log, measure="wait", by="resource") for log in logs)
    assert_frame_equal(parted.groups, whole.groups, rel_tol=0.01)
    assert_frame_equal(parted.groups["mean", "total"], whole.groups["mean", "total"], rel_tol=1e-9)
    assert ["approximate" in " ".join(result.notes) for result in (parted, whole)] == [True, False]


@pytest.mark.parametrize("options", [{}, HOURS])
@pytest.mark.parametrize("by", ["duration", "wait", "time from 원료 to z"])
def test_conditions_select_the_groups_of_exact_lengths(by, options):
    log = wb.read_log(random_rows(0), ends=["z"])
    groups = wb.breakdown(log, measure="cases", by=by, bands=0, **options).groups
    assert_conditions_select(log, groups, {"cases": "condition"}, random.Random(0))
