"""Each form of the language against plain Python on the cases of a random log."""

import random
import re
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from types import SimpleNamespace

import polars as pl
import pytest
from pytest import approx

import workbench as wb
from sample_logs import random_timed_log, timed_log
from workbench import conditions

HOUR = timedelta(hours=1)


@pytest.fixture(scope="module")
def log():
    rows, chance = random_timed_log(3, cases=200).to_polars(), random.Random(0)
    numbers = {
        name: [chance.choice([None, 1, 2, 5, 9]) for _ in range(rows.height)] for name in ("paid", "due")
    }
    log = wb.read_log(rows.with_columns(**{name: pl.Series(values) for name, values in numbers.items()}))
    return log.ended_by(log.activities)


def cases_of(log):
    """Return each case with its `events`, its `word` of activities, and the values of each column that it has."""
    for rows in log.to_polars().partition_by("case", maintain_order=True):
        values = {column.name.removeprefix("case:"): column.drop_nulls().to_list() for column in rows}
        events = [SimpleNamespace(**row) for row in rows.iter_rows(named=True)]
        yield SimpleNamespace(**values, events=events, word="".join(values["activity"]))


def ends(case, activities):
    return [event.timestamp for event in case.events if event.activity in activities]


def hours_between(case, first, second, source=0, target=0):
    if not ends(case, first):
        return None
    since = ends(case, first)[source]
    later = [end for end in ends(case, second) if end >= since]
    return (later[target] - since) / HOUR if later else None


def who(case, activity):
    return {event.resource for event in case.events if event.activity == activity}


def paid_exceeds_latest_due(case):
    paid = due = None
    for event in case.events:
        paid, due = event.paid or paid, event.due or due
        if paid and due and paid > due:
            return True
    return False


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("size = 3 or size = 4 and has a", lambda c: c.size[0] == 3 or (c.size[0] == 4 and "a" in c.word)),
        ("(size = 3 OR Size = 4) and not has a", lambda c: c.size[0] in (3, 4) and "a" not in c.word),
        ("not size < 5 and a", lambda c: c.size[0] >= 5 and "a" in c.word),
        ("size in (1, 2) or size not in [1,2,3,4,5,6,7]", lambda c: c.size[0] in (0, 1, 2, 8, 9)),
        ("resource is ann and resource <> 'Bob'", lambda c: "Ann" in c.resource and "Bob" not in c.resource),
        ("paid between 2 and 5", lambda c: {2, 5} & set(c.paid)),
        ("paid is missing", lambda c: not c.paid),
        ("paid > due", paid_exceeds_latest_due),
        ("paid > size", lambda c: max(c.paid, default=0) > c.size[0]),
        ("first(paid) = 5", lambda c: c.paid[:1] == [5]),
        ("last paid >= 5", lambda c: c.paid and c.paid[-1] >= 5),
        (
            "sum of paid < last(due) + 2 * size - 1",
            lambda c: c.due and sum(c.paid) < c.due[-1] + 2 * c.size[0] - 1,
        ),
        ("min(paid) > 1 and max(paid) < 9", lambda c: c.paid and set(c.paid) <= {2, 5}),
        ("mean(paid) > 4", lambda c: c.paid and sum(c.paid) > 4 * len(c.paid)),
        ("count(a | b) >= 3", lambda c: len(re.findall("[ab]", c.word)) >= 3),
        ("count(paid) = 2", lambda c: len(c.paid) == 2),
        ("count(event with paid > 2) = 2", lambda c: sum(paid > 2 for paid in c.paid) == 2),
        ("distinct(resource) = 2 and events > 2", lambda c: len(set(c.resource)) == 2 and len(c.word) > 2),
        ("a at most once and b exactly twice", lambda c: c.word.count("a") <= 1 and c.word.count("b") == 2),
        ("resource of a = Cy", lambda c: "Cy" in who(c, "a")),
        ("has a with resource != Cy", lambda c: who(c, "a") - {"Cy"}),
        ("has a with resource = Cy and has b", lambda c: "Cy" in who(c, "a") and "b" in c.word),
        (
            "has event with (resource = Di and paid = 9)",
            lambda c: any((event.resource, event.paid) == ("Di", 9) for event in c.events),
        ),
        ("has a with next activity = b", lambda c: "ab" in c.word),
        ("has a with previous activity = b", lambda c: "ba" in c.word),
        ("starts with a | b and ends with c", lambda c: re.fullmatch("[ab].*c", c.word)),
        ("a followed by b directly followed by c | d", lambda c: re.search("a.*b[cd]", c.word)),
        ("never a and always b", lambda c: "a" not in c.word and "b" in c.word),
        ("variant = <a> | <b, c>", lambda c: c.word in ("a", "bc")),
        ("case = c1 | c17", lambda c: c.case[0] in ("c1", "c17")),
        ("duration > 30h", lambda c: max(c.timestamp) - min(c.start) > 30 * HOUR),
        ("work > 13h", lambda c: any(event.timestamp - event.start > 13 * HOUR for event in c.events)),
        ("wait >= 15h", lambda c: any(b.start - a.timestamp >= 15 * HOUR for a, b in pairwise(c.events))),
        ("time from a to b > 10h", lambda c: (hours_between(c, "a", "b") or 0) > 10),
        ("time from last a to last b | c > 10h", lambda c: (hours_between(c, "a", "bc", -1, -1) or 0) > 10),
        (
            "last(b) - first(a) > 1d",
            lambda c: {"a", "b"} <= set(c.word) and ends(c, "b")[-1] - ends(c, "a")[0] > 24 * HOUR,
        ),
        ("started = 2024-03-25", lambda c: min(c.start).day == 25),
        ("ended > 2024-03", lambda c: max(c.timestamp).month == 4),
        ("month(ended) = 2024-04", lambda c: max(c.timestamp).month == 4),
        ("week <= 2024-W12", lambda c: min(c.start).isocalendar().week <= 12),
        (
            "weekday = Sat | sunday and hour < 12",
            lambda c: min(c.start).weekday() > 4 and min(c.start).hour < 12,
        ),
        ("met(b within 10h of a)", lambda c: hours_between(c, "a", "b") in range(11)),
        ("late(b within 10h of a)", lambda c: (hours_between(c, "a", "b") or 0) > 10),
        ("never(b within 10h of a)", lambda c: "a" in c.word and hours_between(c, "a", "b") is None),
        ("b within size * 2h of a", lambda c: hours_between(c, "a", "b") in range(2 * c.size[0] + 1)),
        ("a before b", lambda c: re.match("[^b]*a.*b", c.word)),
        ("broken(b only after a)", lambda c: re.match("[^a]*b", c.word)),
        ("broken(a followed by b)", lambda c: "a" in c.word and not re.search("a.*b", c.word)),
        (
            "a and b by different resources",
            lambda c: who(c, "a") and who(c, "b") and not who(c, "a") & who(c, "b"),
        ),
        ("broken(a and b by different resources)", lambda c: who(c, "a") & who(c, "b")),
        ("broken(if size > 5 then has a)", lambda c: c.size[0] > 5 and "a" not in c.word),
        ("broken(a before b and c before d)", lambda c: re.match("[^a]*b|[^c]*d", c.word)),
    ],
)
def test_a_condition_holds_where_python_says_so_and_its_negation_elsewhere(log, text, holds):
    expected = [bool(holds(case)) for case in cases_of(log)]
    assert 0 < sum(expected) < len(expected)
    assert conditions.cases_where(log, text).to_list() == expected
    assert (~conditions.cases_where(log, f"not ({text})")).to_list() == expected


@pytest.mark.parametrize(
    ("formula", "kind", "value"),
    [
        (
            "sum(work) / 1h * 80",
            "number",
            lambda c: 80 * sum((e.timestamp - e.start) / HOUR for e in c.events),
        ),
        (
            "first(resource of b)",
            "text",
            lambda c: next((e.resource for e in c.events if e.activity == "b"), None),
        ),
        ("events", "number", lambda c: len(c.word)),
        ("quarter", "text", lambda c: "2024-Q1" if min(c.start).month == 3 else "2024-Q2"),
        ("ended - 90min", "time", lambda c: max(c.timestamp) - 1.5 * HOUR),
        ("a before b", "truth", lambda c: bool(re.match("[^b]*a", c.word)) if "b" in c.word else None),
        (pl.col("paid").sum() + pl.col("size").first(), "number", lambda c: sum(c.paid) + c.size[0]),
    ],
)
def test_a_measure_gives_what_python_gives(log, formula, kind, value):
    measure = conditions.read_measure(log, formula)
    assert (measure.kind, measure.per_event) == (kind, False)
    assert measure.values(log).series.to_list() == [value(case) for case in cases_of(log)]


def test_a_polars_expression_holds_for_a_case_if_it_does_for_an_event(log):
    expression = (pl.col("activity") == "a") & (pl.col("paid") > pl.col("case:size"))
    same = conditions.cases_where(log, "has a with paid > size")
    assert same.any()
    assert conditions.cases_where(log, expression).equals(same)
    with pytest.raises(wb.InputError, match=r"no attribute 'payd'\. Did you mean 'paid'"):
        wb.filter(log, where=pl.col("payd") > 1)
    with pytest.raises(wb.InputError, match="must be true or false"):
        wb.filter(log, where=pl.col("paid") + 1)


def test_a_timedelta_is_a_length_of_time(log):
    for length, text in ((timedelta(hours=30), "30h"), (timedelta(days=2), "2d")):
        assert wb.filter(log, min_duration=length).size == wb.filter(log, where=f"duration >= {text}").size


def test_sums_of_cents_are_exact():
    log = wb.read_log(
        pl.DataFrame({"case": "1", "activity": ["a", "b"], "paid": [0.1, 0.2], "due": [0.3, None]})
    )
    assert conditions.cases_where(log, "sum(paid) = first(due) and not sum(paid) > 0.4 - 0.1").item()


def case_between(first, last):
    rows = pl.DataFrame({"case": "1", "activity": ["a", "b"], "time": [first, last], "due": date(2024, 4, 2)})
    return wb.read_log(rows, timezone="Europe/Berlin")


@pytest.mark.parametrize(
    ("measure", "hours"),
    [
        (
            "time from a to b",
            119,
        ),  # From Thursday to Tuesday, over the night in which the clocks went forward.
        ("calendar time from a to b", 120),
        ('time from a to b during "Mon-Fri 9-17"', 24),
        ("time from a to b during Mon-Fri 9-17 except 2024-03-29 | 2024-04-01", 8),
        ('sum(wait) during "Sat 8-12"', 4),
    ],
)
def test_time_counts_on_the_clock_that_is_named(measure, hours):
    log = case_between("2024-03-28 15:00", "2024-04-02 15:00")
    assert conditions.read_measure(log, measure).values(log).series.item() == approx(hours * 3600)


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("duration = 5d and duration = 119h", True),
        ("clock time from a to b < 5d", True),
        ("b within 3 working days of a", True),
        ("b within 2.9 business days of a", False),
        ("b within 1 working week of a and duration < 1 working week", True),
        ("b within 1 working day of a except 2024-03-29 | 2024-04-01", True),
        ('duration = 4 working days during "Mon-Sat 8-16"', True),
        ("first(a) + 5d = last(b)", True),
        ("timestamp of b > due", False),
        ("last(b) > due - 1d", True),
        ("last(b) > due + 0d", False),
        ("last(b) > first(due)", False),
        ("last(b) - due = 0 and due - first(a) = 5d", True),
    ],
)
def test_days_are_the_calendars_and_a_date_counts_in_full(text, holds):
    assert conditions.cases_where(case_between("2024-03-28 15:00", "2024-04-02 15:00"), text).item() is holds


OPEN_ORDERS = """
    quick: order 0 0 Ann, ship 2 2 Bob
    slow: order 0 0 Ann, ship 20 20 Bob
    dropped: order 18 18 Ann, cancel 19 19 Bob
    overdue: order 5 5 Ann
    young: order 17 17 Ann
    other: ask 19 19 Ann
"""


@pytest.mark.parametrize(
    ("text", "met", "broken", "pending"),
    [
        ("ship within 10h of order", "quick", "slow dropped overdue", "young"),
        ("duration <= 10h", "quick dropped", "slow overdue", "young other"),
        ("10h < duration", "slow overdue", "quick dropped", "young other"),
        ("time from order to ship > 10h", "slow overdue", "quick", "young"),
        ("never cancel", "quick slow", "dropped", "overdue young other"),
        ("count(order) >= 1", "quick slow dropped overdue young", "", "other"),
        ("has ship or starts with ask", "quick slow other", "dropped", "overdue young"),
        ("age > 10h", "overdue", "young other", ""),
    ],
)
def test_an_open_case_is_judged_only_once_it_cannot_go_either_way(text, met, broken, pending):
    log = timed_log(OPEN_ORDERS).ended_by(["ship", "cancel"])
    for standing, cases in {"met": met, "broken": broken, "pending": pending}.items():
        assert wb.filter(log, where=f"{standing}({text})").cases["case"].to_list() == cases.split()


def test_a_deadline_is_pending_until_it_is_due_even_where_no_case_is_recognised_as_open():
    log = timed_log("1: a 0 0 Ann, b 1 1 Ann\n2: a 0 0 Ann\n3: a 50 50 Ann")
    assert not log.is_open.any()
    assert wb.filter(log, where="pending(b within 5h of a)").cases["case"].to_list() == ["3"]
    assert log.now == datetime(2024, 1, 3, 2, tzinfo=UTC)


@pytest.mark.parametrize("length", ["0.1s", "0.3s", "1.1min", "0.7h"])
def test_a_length_of_time_is_exact_to_the_microsecond(length):
    log = timed_log("1: a 0 1 Ann, b 2 2 Ann", timedelta(seconds=wb.calendars.read_length(length)))
    text = f"work = {length} and wait = {length} and time from a to b = {length} and b within {length} of a"
    assert conditions.cases_where(log, text).item()
