"""A polars expression has no text, so its cases are listed. That must hold where several cases share an id."""

import polars as pl
import pytest

import workbench as wb

IS_FORWARD = pl.col("activity").first() == "a"


@pytest.fixture
def log(tmp_path):
    def named(name):
        return f'<string key="concept:name" value="{name}"/>'

    traces = (
        f"<trace>{named(case)}{''.join(f'<event>{named(step)}</event>' for step in steps)}</trace>"
        for case, steps in [("1", "ab"), ("1", "ba"), ("2", "ab"), ("3", "ba"), ("4", "ba")]
    )
    (tmp_path / "log.xes").write_text(f'<log xes.version="1.0">{"".join(traces)}</log>')
    return wb.read_log(tmp_path / "log.xes")


def selected(log, condition):
    return wb.conditions.cases_where(log, condition).arg_true().to_list()


def test_a_rule_lists_exactly_the_cases_that_meet_and_break_it(log):
    rule = wb.check_rules(log, rules=[IS_FORWARD]).to_dict()["rules"][0]
    assert selected(log, rule["met_condition"]) == [0, 2]
    assert selected(log, rule["broken_condition"]) == [1, 3, 4]
    assert selected(log, rule["pending_condition"]) == []


def test_a_breakdown_lists_exactly_the_cases_of_each_group(log):
    groups = wb.breakdown(log, measure="cases", by=[IS_FORWARD]).groups
    assert sorted(selected(log, text) for text in groups["condition"]) == [[0, 2], [1, 3, 4]]


def test_a_comparison_lists_exactly_the_cases_of_each_cohort(log):
    cohorts = wb.compare_cases(log, where=IS_FORWARD).cohorts
    assert [selected(log, text) for text in cohorts["condition"]] == [[0, 2], [1, 3, 4]]


def test_an_explanation_lists_exactly_the_cases_with_the_outcome(log):
    assert selected(log, wb.explain(log, outcome=IS_FORWARD).outcome) == [0, 2]
