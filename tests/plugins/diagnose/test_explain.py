"""`explain` finds planted causes, and neither noise nor the outcome in disguise."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import seen
import workbench as wb
from workbench_diagnose import table_of_cases
from workbench_diagnose.shared.attributes import attributes
from workbench_diagnose.shared.significance import fisher_p_value, rank_test

START, SLOW = datetime(2024, 1, 1, tzinfo=UTC), "duration > 14d"
CAUSES = {
    "two categories": "Region = North and Channel = Web",
    "category and threshold": "Region = North and Amount > 500",
    "two thresholds": "Amount > 600 and Age <= 45",
    "band": "Channel = Web and Amount between 300 and 700",
    "sets": "Region = North | West and Age > 60",
    "single": "Region = North",
}


def attributes_of(chance, size, idle=30):
    columns = {
        "Region": chance.choice(["North", "South", "East", "West"], size),
        "Channel": chance.choice(["Web", "Mail"], size),
        "Amount": chance.uniform(0, 1000, size).round(2),
        "Age": chance.integers(18, 90, size),
    }
    for number in range(idle):
        kinds = chance.choice(list("pqrstuvw")[: 2 + number % 7], size), chance.normal(50, 20, size).round(1)
        columns[f"x{number}"] = chance.random(size) < 0.3 if number % 10 == 9 else kinds[number % 2]
    return pl.DataFrame(columns)


def log_of(traces, attributes=None, prefix="case:", spacing=0.2, **options):
    """A trace lists each event's activity, its day within the case, and perhaps a dictionary of its attributes."""
    rows = [
        {
            "case": str(case),
            "activity": name,
            "timestamp": START + timedelta(case * spacing + day),
            **dict(*own),
        }
        for case, trace in enumerate(traces)
        for name, day, *own in sorted(trace, key=lambda event: event[1])
    ]
    table = pl.DataFrame(rows, infer_schema_length=None)
    if attributes is not None:
        table = table.hstack(attributes.rename(lambda name: prefix + name)[table["case"].cast(int)])
    return wb.read_log(table, **options)


def selected(log, condition):
    return wb.conditions.cases_where(log, condition).to_numpy()


def planted(seed, cause, size=1000, rates=(0.1, 0.7), idle=30):
    """Return attributes, the cases of the cause, and each case's days."""
    chance = np.random.default_rng(seed)
    attributes = attributes_of(chance, size, idle)
    inside = selected(log_of([[("a", 0)]] * size, attributes), cause)
    is_slow = chance.random(size) < np.where(inside, rates[1], rates[0])
    return attributes, inside, np.where(is_slow, chance.uniform(15, 30, size), chance.uniform(2, 13, size))


def plain_traces(days):
    return [[("Register", 0), ("Check", 0.5), ("Decide", 0.9 * length), ("Close", length)] for length in days]


def finds(log, result, inside):
    """Tell whether the first cause has nearly the planted cases."""
    if result.causes.is_empty():
        return False
    found = selected(log, result.causes["condition"][0])
    return (found & inside).sum() / (found | inside).sum() > 0.7


def reasons(result):
    return dict(result.set_aside["name", "reason"].iter_rows())


@pytest.mark.parametrize(("kind", "prefix"), list(zip(CAUSES, ["case:", ""] * 3, strict=True)))
def test_a_planted_cause_comes_first_and_alone(kind, prefix):
    attributes, inside, days = planted(1, CAUSES[kind])
    log = log_of(plain_traces(days), attributes, prefix)
    result = wb.explain(log, outcome=SLOW)
    assert finds(log, result, inside)
    assert result.causes.height == 1


@pytest.mark.slow
def test_a_cause_is_found_in_19_of_20_logs_and_nothing_once_they_are_shuffled():
    found = alarms = 0
    for seed in range(20):
        attributes, inside, days = planted(seed, CAUSES["category and threshold"])
        log = log_of(plain_traces(days), attributes)
        found += finds(log, wb.explain(log, outcome=SLOW), inside)
        shuffled = log_of(plain_traces(np.random.default_rng(seed).permutation(days)), attributes)
        alarms += wb.explain(shuffled, outcome=SLOW).causes.height > 0
    assert found >= 19
    assert alarms <= 1


def test_a_pair_is_found_though_neither_part_shows_anything_alone():
    either = "(Channel = Web and Amount > 500) or (Channel = Mail and Amount <= 500)"
    attributes, _, days = planted(0, either, rates=(0.1, 0.8))
    causes = wb.explain(log_of(plain_traces(days), attributes), outcome=SLOW).causes["condition"]
    assert set(causes) == {"Channel = Web and Amount > 500", "Channel = Mail and Amount <= 500"}


def test_users_see_the_rates_in_sentences_a_table_a_chart_and_a_file():
    regions = pl.DataFrame({"Region": ["North", "South", "East", "West"] * 50})
    days = [20 if case % 4 == 0 or case % 20 == 1 else 5 for case in range(200)]
    result = wb.explain(log_of(plain_traces(days), regions, spacing=0), outcome=SLOW)
    assert result.to_dict()["findings"] == [
        "Of 200 cases, 30% have the outcome 'duration > 14d'.",
        "Of the 50 cases that meet 'Region = North', 100% have it, against 6.7% of the others. "
        "They are 83% of all that have it.",
    ]
    assert seen.facts(result) == {"Cases": "200", "With the outcome": "30%"}
    assert seen.table(result, "causes")["Condition"] == ["Region = North"]
    assert [layer["x"] for layer in seen.layers(result, "rates")] == [[1], [10 / 150]]
    assert seen.csv(result)["condition", "cases", "rate"].rows() == [("Region = North", 50, 1)]
    assert any("associations" in note for note in result.notes)


def test_by_default_the_slowest_fifth_is_explained():
    result = wb.explain(log_of(plain_traces(np.arange(1, 101) / 2)))
    assert (result.outcome, result.rate) == ("duration > 40d", 0.2)


@pytest.mark.parametrize(("prefix", "rates"), [("case:", (0.1, 0.7)), ("", (0, 1))])
def test_what_was_filled_in_afterwards_is_no_cause(prefix, rates):
    attributes, inside, days = planted(2, CAUSES["category and threshold"], rates=rates, idle=4)
    chance, is_slow = np.random.default_rng(0), days > 14
    traces = plain_traces(days)
    for trace, length in zip(traces, days, strict=True):
        trace += [("Ask", day) for day in np.arange(3, length, 3)]
        trace[3] = ("Close" if length < 14 or chance.random() < 0.4 else "Cancel", length)
    leaks = {
        "copy": is_slow ^ (chance.random(1000) < 0.02),
        "rough": np.where(is_slow ^ (chance.random(1000) < 0.05), "u", "v"),
        "sum": (50 * days + chance.normal(0, 40, 1000)).round(),
        "class": np.digitize(days, [5, 10, 14, 20]),
        "fee": np.where(is_slow & (chance.random(1000) < 0.6), chance.uniform(10, 99, 1000), 0),
        "until": pl.Series([START + timedelta(case * 0.2 + length) for case, length in enumerate(days)]),
        "steps": [len(trace) for trace in traces],
        "state": [trace[3][0][:2] for trace in traces],
        "day": [
            (START + timedelta(case * 0.2 + length)).strftime("%G-W%V") for case, length in enumerate(days)
        ],
        "Delay reason": [
            chance.choice(["staff", "parts"]) if slow and chance.random() < 0.6 else "-" for slow in is_slow
        ],
        "why": [str(chance.choice(["staff", "parts"])) if slow else None for slow in is_slow],
    }
    log = log_of(traces, attributes.hstack(pl.DataFrame(leaks)), prefix)
    result = wb.explain(log, outcome=SLOW)
    assert finds(log, result, inside)
    assert result.causes.height == 1
    assert set(reasons(result)) >= {*leaks, "Cancel"}


@pytest.mark.parametrize("day", [5, 10, 14.5])
@pytest.mark.parametrize("share", [1, 0.6])
def test_a_reminder_is_no_cause_but_early_rework_is(day, share):
    chance, traces = np.random.default_rng(3), []
    reworked = chance.random(1000) < 0.2
    for has_rework in reworked:
        length = chance.lognormal(1.8, 0.5) + 2 + 12 * has_rework
        trace = [
            ("Register", 0),
            ("Check", chance.uniform(0.1, 1)),
            ("Decide", length - 0.1),
            ("Close", length),
        ]
        trace += [("Rework", chance.uniform(1, 2))] if has_rework else []
        traces.append(trace + ([("Remind", day)] if length - 0.1 > day and chance.random() < share else []))
    result = wb.explain(log_of(traces), outcome=SLOW)
    assert result.causes["condition"].to_list() == ["has Rework"]
    assert "Remind" in reasons(result) or (day, share) == (5, 0.6)  # That one shows nothing anyway.


@pytest.mark.parametrize("cause", ["Region = North", "Channel = Web", "Amount > 700"])
def test_a_cause_that_makes_all_of_its_cases_slow_is_no_copy_of_the_outcome(cause):
    attributes, _, days = planted(6, cause, size=600, rates=(0.1, 1), idle=2)
    assert wb.explain(log_of(plain_traces(days), attributes), outcome=SLOW).causes["condition"].to_list() == [
        cause
    ]


def test_a_cancellation_does_not_explain_that_a_deadline_is_missed():
    days = np.random.default_rng(7).uniform(1, 9, 400)
    traces = [
        [("A", 0), ("B", day) if case % 4 else ("Cancel", 0.5), ("End", 10)] for case, day in enumerate(days)
    ]
    result = wb.explain(log_of(traces, spacing=0), outcome="broken(B within 7d of A)")
    assert result.causes.is_empty()
    assert "Cancel" in reasons(result)


def test_a_flag_that_goes_with_an_early_step_is_a_cause_and_one_that_mirrors_a_late_step_is_not():
    chance = np.random.default_rng(0)
    urgent, kept, traces = chance.random(4000) < 0.2, chance.random(4000) < 0.2, []
    for is_urgent, is_kept in zip(urgent, kept, strict=True):
        steps = [("Arrive", 0), ("Sort", 1), *[("Treat", 3.5)] * int(is_urgent), ("See", 4)]
        steps += [("Keep", 10), ("Leave", 500)] if is_kept else [("Leave", 5)]
        days = np.cumsum(chance.exponential([mean for _, mean in steps]))
        traces.append([(name, day) for (name, _), day in zip(steps, days, strict=True)])
    columns = pl.DataFrame({"Urgent": np.where(urgent, "Yes", "No"), "Kind": np.where(kept, "In", "Out")})
    result = wb.explain(log_of(traces, columns, spacing=0), outcome=SLOW)
    assert result.causes["condition"].to_list() == ["Urgent = Yes"]
    assert {"Kind", "Treat"} <= set(reasons(result))


def tickets(stuck):
    """A quarter are put on hold, and some of those stay there."""
    chance, traces = np.random.default_rng(0), []
    for on_hold in chance.random(800) < 0.25:
        rest = [] if on_hold and chance.random() < stuck else [("Solve", 2), ("Close", 3)]
        traces.append([("New", 0), *[("Hold", 1)] * int(on_hold), *rest])
    return log_of(traces).ended_by(["Close"])


def test_the_step_at_which_some_cases_get_stuck_is_a_cause():
    result = wb.explain(tickets(0.15), outcome="never(Solve within 5d of New)")
    assert result.causes["condition"].to_list() == ["has Hold"]


def test_without_a_cause_the_findings_name_what_was_set_aside():
    result = wb.explain(tickets(0.8), outcome="never(Solve within 5d of New)")
    assert result.findings[1].startswith("No cause was found.")
    assert "worth a look: 'Hold'" in result.findings[1]


def test_the_person_whom_cases_wait_for_is_a_cause():
    chance, traces = np.random.default_rng(4), []
    for who in chance.choice(["Ann", "Bob", "Cy", "Di"], 600):
        day = chance.uniform(1, 16) + (10 if who == "Bob" else 0)
        closer = "Night shift" if day + 1 > 14 else "Clerk"
        traces.append(
            [
                ("Register", 0),
                ("Approve", day, {"resource": str(who)}),
                ("Close", day + 1, {"resource": closer}),
            ]
        )
    causes = wb.explain(log_of(traces), outcome=SLOW).causes
    assert causes["condition"].to_list() == ["first(resource of Approve) = Bob"]


def applications(seed, size=1000, **options):
    """Bob rejects most of what he checks. The two branches have steps, people and attributes of their own."""
    chance, traces = np.random.default_rng(seed), []
    for who in chance.choice(["Ann", "Bob", "Cy"], size).tolist():
        trace = [("Register", 0, {"resource": "Desk"}), ("Check", chance.uniform(1, 2), {"resource": who})]
        helper = {"resource": str(chance.choice(["Eve", "Flo"]))}
        if chance.random() < (0.7 if who == "Bob" else 0.15):
            trace += [
                ("Draft letter", 2.5, helper),
                ("Reject", 3, {"ground": str(chance.choice(["a", "b"]))}),
                ("Close", 4),
            ]
        else:
            trace += [("Accept", 20, helper), ("Pay", 21, {"paid": chance.uniform(1, 99)}), ("Close", 22)]
        traces.append(trace)
    return log_of(traces, attributes_of(chance, size, idle=3), **options)


@pytest.mark.parametrize(
    "outcome", ["has Reject", "has no Accept", "ground is not missing", pl.col("ground").is_not_null()]
)
def test_the_branches_of_an_outcome_do_not_explain_it(outcome):
    result = wb.explain(applications(0), outcome=outcome)
    assert result.causes["condition"].to_list() == ["first(resource of Check) = Bob"]
    assert {"Draft letter", "Pay", "paid"} <= set(reasons(result))


def test_deviant_variants_are_not_explained_by_their_own_activities():
    log = applications(0)
    deviant = log.variants.condition(np.array(["Reject" in trace for trace, _ in log.variants.items()]))
    assert wb.explain(log, outcome=deviant).causes["condition"].to_list() == [
        "first(resource of Check) = Bob"
    ]


def test_a_broken_deadline_is_explained_among_the_cases_that_it_concerns():
    attributes, inside, days = planted(5, "Region = North", idle=2)
    traces = [[("Enter", 0), ("A", 1), ("B", 1 + day), ("Leave", 2 + day)] for day in days]
    for trace in traces[::4]:
        del trace[1]
    log = log_of(traces, attributes)
    result = wb.explain(log, outcome="broken(B within 14d of A)")
    assert finds(log, result, inside)
    assert (result.cases, result.rate) == (750, np.delete(days > 14, np.s_[::4]).mean())


def test_recent_cases_of_which_only_the_rejected_are_decided_do_not_distort_the_rates():
    whole = applications(1, spacing=0.06)
    result = wb.explain(whole.ended_by(["Close"]).as_of(START + timedelta(60)), outcome="has Reject")
    assert result.rate == pytest.approx(selected(whole, "has Reject").mean(), abs=0.03)
    assert result.causes["condition"].to_list() == ["first(resource of Check) = Bob"]


def test_a_choice_is_explained_by_what_was_known_at_that_point():
    log = applications(2)
    result = wb.explain(log, after="Check")
    assert result.causes["next", "condition"].rows() == [
        ("Accept", "first(resource of Check) = Ann | Cy"),
        ("Draft letter", "first(resource of Check) = Bob"),
    ]
    assert result.choices["cases"].to_list() == [
        selected(log, f"has {name}").sum() for name in ("Accept", "Reject")
    ]
    assert wb.explain(log, after="Register", outcome="has Reject").causes.is_empty()


def test_what_is_ignored_is_no_cause_and_a_misspelt_name_is_refused():
    log = applications(0, size=400)
    assert wb.explain(log, outcome="has Reject", ignore="resource").causes.is_empty()
    with pytest.raises(wb.InputError, match="Region"):
        wb.explain(log, outcome="has Reject", ignore="Regoin")


@pytest.mark.parametrize("seed", range(6))
def test_every_count_has_the_condition_of_its_cases(seed):
    chance = np.random.default_rng(seed)
    name = ["open", "duration", "^.*$", 'a "and" b | c', "지역", "started"][seed]
    kinds = chance.choice(np.array(['x "or" y', "원료", "7", None]), 500), chance.normal(0, 1e-4, 500)
    values = pl.Series(name, kinds[seed % 2].tolist())
    inside = (values > 0 if seed % 2 else values == "원료").fill_null(False).to_numpy()
    traces = [
        [
            ("start", 0),
            ("a and b", 1),
            ("x|y" if is_long else "not", 2),
            ("end", chance.uniform(3, 9) + 12 * is_long),
        ]
        for is_long in chance.random(500) < 0.1 + 0.6 * inside
    ]
    log = log_of(traces).ended_by(["end"])
    log = wb.EventLog(pl.DataFrame([log.cases["case"], values]), log.events, status=log.status).as_of(
        START + timedelta(90)
    )
    for options in ({"hours": "Mon-Fri 9-17"}, {"after": "a and b"}, {"outcome": 'has "x|y"'}):
        result = wb.explain(log, **options).to_dict()
        assert result["causes"] or name == "duration"
        counted = [
            (row["condition"], row["cases"]) for row in (result, *result["causes"], *result["choices"])
        ]
        counted += [(cause["decided_condition"], cause["decided"]) for cause in result["causes"]]
        for condition, cases in counted:
            assert wb.filter(log, where=condition).cases.height == cases, condition


def test_logs_with_nothing_to_compare_say_so():
    log = log_of(plain_traces([3, 4]))
    assert wb.explain(log, outcome=SLOW).findings[1] == "So there are no cases to compare them with."
    assert wb.explain(wb.filter(log, where="none"), outcome="has Check").rate is None
    assert wb.explain("[<a,b>^9, <a,c>^9, <>]", outcome="has b").rate == 9 / 19
    with pytest.raises(wb.InputError, match="no times"):
        wb.explain("[<a,b>]")


@pytest.mark.slow
def test_the_tests_of_chance_agree_with_scipy():
    from scipy import stats

    assert fisher_p_value(30, 50, 200, 1000) == pytest.approx(stats.hypergeom.sf(29, 1000, 200, 50))
    values, group = (
        np.random.default_rng(0).integers(0, 9, 200) + np.arange(200) // 100,
        np.arange(200) >= 100,
    )
    peer = stats.mannwhitneyu(values[group], values[~group], use_continuity=False)
    assert rank_test(values, group) == pytest.approx((peer.statistic / 5000 - 1, peer.pvalue))


@pytest.mark.slow
def test_late_fines_are_those_of_the_years_of_backlog(data):
    (file,) = data.glob("logs/[Rr]oad*")
    result = wb.explain(wb.read_log(file), outcome="time from Create Fine to Send Fine > 90d")
    assert result.causes["condition"][0].startswith("started between 2003")
    assert {"Add penalty", "expense"} <= set(reasons(result))


def test_an_activity_called_end_is_not_the_end_of_a_case():
    traces = [["a", "(end)"]] * 3 + [["a"]]
    rows = [(str(case), activity) for case, trace in enumerate(traces) for activity in trace]
    result = wb.explain(wb.read_log(pl.DataFrame(rows, ["case", "activity"], orient="row")), after="a")
    assert result.choices["next", "cases"].rows() == [('"(end)"', 3), ("(end)", 1)]
    assert result.findings[0].endswith("""75% go on to '"(end)"', 25% end there.""")


@pytest.mark.parametrize(("values", "are_amounts"), [(70, False), (100, False), (101, True)])
def test_text_is_taken_for_amounts_where_the_case_table_takes_it_so(values, are_amounts):
    codes = [str(1000 + case % values) for case in range(1000)]
    log = wb.read_log(pl.DataFrame({"case": map(str, range(1000)), "activity": "a", "code": codes}))
    (code,) = attributes(log)
    assert code.values.dtype.is_numeric() == are_amounts
    assert table_of_cases(wb.case_table(log))["code"].dtype.is_numeric() == are_amounts
