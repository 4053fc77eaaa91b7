"""Names and values as people type them, and as results write them."""

import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from sample_logs import AWKWARD_NAMES, random_timed_log
from workbench import conditions

WORDS = [
    "and",
    "or",
    "not",
    "open",
    "has",
    "with",
    "of",
    "event",
    "first",
    "duration",
    "month",
    "Work",
    "Age",
    "A",
    "a",
    "7",
    "x",
]
names = st.one_of(
    st.sampled_from(
        [*AWKWARD_NAMES[1:], "a | b", "(a)", "it's", "a*", "#123456789012", "1h", "a\nb", "“a”", "İ"]
    ),
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join),
)


@pytest.fixture(scope="module")
def shop():
    rows = {
        "case": ["1", "2", "3"],
        "activity": ["Cut and bend", "Cut", "Not ok"],
        "Dept": ["Research and Development", "Research", "A | B (old)"],
        "Amount (EUR)": [10, 20, 30],
        "Has  defect": [True, False, None],
        "duration": [1, 2, 3],
        "Code": [9007199254740993, 9007199254740992, 5],
        "resource": ["007", "12", "100"],
        "time": "2024-01-01",
    }
    return wb.read_log(pl.DataFrame(rows))


@pytest.mark.parametrize(
    ("text", "cases"),
    [
        ("Dept = Research and Development", "1"),
        ("Dept = Research and Amount (EUR) > 10", "2"),
        ("Dept = Research and Development or Dept = Research", "12"),
        ("Dept = A | B (old)", "3"),
        ("(Dept=A | B (old) | research)", "23"),
        ("dept == “Research”", "2"),
        ("has Cut and bend", "1"),
        ("has Cut*", "12"),
        ("Not ok", "3"),
        ("not Not ok", "12"),
        ("has defect = yes", "1"),
        ("Has defect = FALSE", "2"),
        ("Has defect != yes", "23"),
        ("duration > 1", "23"),
        ("duration < 1h", "123"),
        ("duration() = 0", "123"),
        ("Code = 9007199254740993", "1"),
        ("Code = 5 | 9007199254740992", "23"),
        ("resource = 007", "1"),
        ("resource > 10", "23"),
        ("Amount (EUR) ≥ 2e1", "23"),
        ("Amount (EUR) > -5", "123"),
    ],
)
def test_names_and_values_need_no_quotes(shop, text, cases):
    assert "".join(wb.filter(shop, where=text).cases["case"]) == cases


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Dept = Reserch", "'Dept' is never 'Reserch'. Did you mean 'Research'"),
        ("Dept != Reserch and has Cut", "never 'Reserch'"),
        ("Dept = Research | Sales", "never 'Sales'"),
        ("case = 4", "never '4'"),
        ("has Cutt", "no activity 'Cutt'. Did you mean 'Cut'"),
        ("Cut within 1h of Cutt", "no activity 'Cutt'"),
        ("Dpt = Research", "no attribute 'Dpt'. Did you mean 'Dept'"),
        ("Dept", "alone is no condition"),
        ("Has defect = jes", "yes or no, and 'jes' is none"),
        ("Amount (EUR) > 1,5", "holds numbers, and '1,5' is none"),
        ("started > 03/04/2024", "Write it as 2024-03-31"),
        ("age > 14", "lengths of time"),
        ("Cut within 2 months of start", "'2 months' is no length of time"),
        ("(has Cut", r"'\)' is missing"),
        ("has Cut and", "missing after"),
        ("sum(Dept) > 1", "'sum' does not work with text"),
        ("has Cut with Code = 5 and Dept = Research", "'and' is unclear"),
        ("age > 2d during 9-17", "a day is unclear"),
        ("age > 2 working hours", "needs its hours"),
        ("late(has Cut)", "Only a deadline"),
        ("(" * 500 + "open" + ")" * 500, "nested more than 25"),
        ("", "is no condition"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(shop, text, said):
    with pytest.raises(wb.InputError, match=said):
        wb.filter(shop, where=text)


def test_what_a_filter_took_away_is_still_known_but_a_typo_is_not(shop):
    first = wb.filter(shop, where="case = 1")
    stored = wb.decode_file(wb.File("a result", wb.encode(first)), wb.EventLog)
    for log in (first, stored, wb.filter(first)):
        assert wb.filter(log, where="Dept = Research or case = 3", having="Cut").cases.height == 0
        assert wb.filter(log, where="Dept != Research", without="Cut", hide="Not ok").cases.height == 1
        with pytest.raises(wb.InputError, match="never 'Reserch'"):
            wb.filter(log, where="Dept = Reserch")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(names, min_size=2, max_size=5, unique=True))
def test_a_written_condition_is_read_as_it_was_meant(names):
    rows = pl.DataFrame({"case": [f"c{number}" for number in range(len(names))], "activity": names})
    log = wb.read_log(rows)
    log = wb.EventLog(log.cases, log.events.with_columns(pl.Series(name, names) for name in names))
    for case, name in rows.iter_rows():
        quoted = conditions.quote(name)
        for text in (f"has {quoted}", conditions.equals(quoted, [name]), f"variant = <{quoted}>"):
            whole = conditions.all_of(text, f"{conditions.word(log, 'finished')}", f"starts with {quoted}")
            for written in (text, whole, f"not not ({text})"):
                assert wb.filter(log, where=written).cases["case"].to_list() == [case], written


def test_any_text_is_read_or_refused():
    log, chance = random_timed_log(0, cases=8), random.Random(0)
    parts = """a; b; size; resource; Ann; timestamp; duration; wait; month; variant; now; events; 3; 2h; 1d; 2024-03;
    open; has; not; and; or; (; ); =; >; !=; +; -; *; /; |; of; with; sum; first; count; year; time from; to; within;
    before; is missing"""
    parts = [part.strip() for part in parts.split(";")]
    read = 0
    for _ in range(1500):
        text = " ".join(chance.choices(parts, k=chance.randint(1, 5)))
        try:
            measure = conditions.read_measure(log, text)
            values = measure.values(log).series
        except wb.InputError:
            continue
        assert len(values) == log.size[measure.per_event], text
        read += 1
    assert read > 100


def test_a_variant_has_the_same_code_in_every_log():
    first, second = wb.variants("[<a,b>^2, <b,a>, <>, <a,b,a>]"), wb.variants("[<c>^3, <b,a>^2, <a,b>]")
    assert first.codes.n_unique() == 4
    assert list(first.codes[:2]) == list(second.codes[[2, 1]])
    assert wb.filter("[<x>, <b,a>^4, <>^2]", where=first.condition([1, 2])).cases.height == 6
