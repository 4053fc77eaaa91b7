"""Every figure that a screen or a file shows, on logs small enough to work out by hand."""

import pytest
from pytest import approx

import seen
import workbench as wb
from sample_logs import variants_of
from sample_models import alerts_of, net_of

ABC = net_of("a: i > p; b: p > q; c: q > o")


def notes_shown(result):
    return [block.text for block in result.view() if isinstance(block, wb.Note)]


def test_align_shows_the_deviations_by_case_by_kind_by_variant_and_on_the_net():
    result = wb.align("[<a,b,c>^4, <a,c>^3, <a,b,c,a,a>^2, <x,a,c>]", ABC)
    # 31 events and 10 runs of three activities; 3 + 2 * 2 + 2 deviations.
    assert seen.facts(result) == {"Fitness": "0.8525", "Cases": "10", "Fitting cases": "4", "Deviations": "9"}
    assert notes_shown(result) == [
        "Skipped 'b' in 4 cases.",
        "Did 'a' where the model does not allow it in 2 cases.",
        "Did 'x' where the model does not allow it in 1 case.",
    ]
    assert seen.table(result, "cases") == {
        "Case": [str(case) for case in range(1, 11)],
        "Variant": list("1111222334"),
        "Deviations": list("0000111222"),
        "Fitness": [*"1111", *["0.8"] * 3, "0.75", "0.75", "0.6667"],
    }
    assert seen.csv(result).row(9, named=True) == {
        "case": 10,
        "variant": 4,
        "deviations": 2,
        "fitness": approx(2 / 3),
        "open": False,
    }
    assert seen.table(result, "commonest") == {
        "Deviation": ["skipped", "extra", "extra"],
        "Activity": list("bax"),
        "Cases": list("421"),
        "Times": list("441"),
    }
    assert seen.table(result, "variants") == {
        "Variant": list("1234"),
        "Cases": list("4321"),
        "Deviations": list("0122"),
        "Fitness": ["1", "0.8", "0.75", "0.6667"],
        "Alignment": [
            "a → b → c",
            "a → [skipped: b] → c",
            "a → b → c → [extra: a] → [extra: a]",
            "[extra: x] → a → [skipped: b] → c",
        ],
    }


def test_the_shade_of_a_transition_is_its_share_of_the_worst_ones_deviations():
    result = wb.align("[<a,c>^5, <a,b,c,b>^3, <a,b,c,a,a>]", ABC)
    assert alerts_of(seen.block(result, "net")) == {"b": ("5 skipped, 3 extra", 1), "a": ("2 extra", 0.25)}


def test_the_csv_of_alignments_is_the_variants_where_the_log_knows_no_cases():
    (row,) = seen.csv(wb.align(variants_of([("a", "c")]), ABC)).to_dicts()
    assert wb.filter("[<a,c>, <a>]", where=row.pop("condition")).cases["case"].to_list() == ["1"]
    traces = {"alignment": '["a", "[skipped: b]", "c"]', "activities": '["a", "c"]', "problem": None}
    assert row == {"variant": 1, "cases": 1, "deviations": 1, "fitness": 0.8, "open": False} | traces


def test_variants_that_were_not_aligned_are_shown_as_such():
    piling = ("a", *"b" * 300, *"c" * 300, "d")
    result = wb.align(
        variants_of([("a", "d")] * 3 + [piling] * 2), net_of("a: i > p; b: p > p q; c: q >; d: p > o")
    )
    assert seen.facts(result) == {
        "Fitness": "unknown",
        "Cases": "5",
        "Fitting cases": "3",
        "Not aligned": "2",
    }
    rows = seen.table(result, "variants")
    assert rows["Deviations"] == ["0", ""]
    assert result.unaligned_condition == result.variants["condition"][1]
    assert (rows["Alignment"], rows["Problem"]) == (["a → d", ""], ["", "tokens pile up"])
    assert rows["Activities"][1].startswith("a → b → b")
    assert result.notes[-1].startswith("1 variant(s) of 2 case(s) were not aligned, as tokens pile up.")


def test_replay_shows_the_tokens_in_all_by_variant_and_by_place():
    net = net_of("a: i > p q; b: p > r; c: q r > o")
    result = wb.replay("[<a,b,c>^4, <a,c>^3, <a,a,b,c>^2]", net)
    tokens = {"Produced": "46", "Consumed": "44", "Missing": "5", "Remaining": "7"}
    assert seen.facts(result) == {"Fitness": "0.8671", "Cases": "9", "Fitting cases": "4", **tokens}
    assert result.fitness == approx((1 - 5 / 44) / 2 + (1 - 7 / 46) / 2)
    assert seen.table(result, "variants") == {
        "Variant": list("123"),
        "Cases": list("432"),
        "Fits": ["yes", "no", "no"],
        "Produced": list("547"),
        "Consumed": list("546"),
        "Missing": list("011"),
        "Remaining": list("012"),
    }
    assert seen.csv(result).drop("condition").row(2) == (3, 2, False, 7, 6, 1, 2, False)
    assert seen.table(result, "places") == {
        "Place": list("priq"),
        "Missing": list("0320"),
        "Remaining": list("5002"),
        "Cases": list("5322"),
    }
    alerts = {"p": ("-0 +5", 1), "r": ("-3 +0", 0.6), "i": ("-2 +0", 0.4), "q": ("-0 +2", 0.4)}
    assert alerts_of(seen.block(result, "net")) == alerts


def test_an_activity_that_the_net_lacks_moves_no_tokens():
    result = wb.replay("[<a,x,b,c>]", ABC)
    assert (result.fitness, result.fitting_cases) == (1, 0)
    assert result.notes == ("The net has no 'x'. Their cases do not fit, but their events move no tokens.",)


def test_precision_shows_what_was_allowed_and_never_done():
    net = net_of("a: i > p; x: i > p; b: p > o; c: p > o; d: p > o")
    result = wb.precision("[<a,b>^3, <a,c>^2, <b,a,a>]", net)
    # Six cases may begin in two ways, and five of them go on in three.
    assert seen.facts(result) == {"Precision": "0.5926", "Allowed": "27", "Never done": "11"}
    assert seen.table(result, "escapes") == {
        "After": ["(start)", "a"],
        "Activity": ["x", "d"],
        "Count": ["6", "5"],
    }
    assert seen.csv(result).row(1, named=True) == {"after": "a", "activity": "d", "count": 5}
    assert result.notes == ("2 of 13 events come after a deviation of their case and do not count.",)


def test_compared_footprints_show_the_cells_that_differ():
    result = wb.compare_footprints("[<a,b,c>, <a,c,b>]", ABC)
    assert seen.facts(result) == {"Conformance": "0.5556", "Cells": "9", "Cells that differ": "4"}
    assert seen.table(result, "differences") == {
        "Source": list("abcc"),
        "Target": list("ccab"),
        "Log": ["->", "||", "<-", "||"],
        "Model": ["#", "->", "#", "<-"],
    }
    assert seen.csv(result).columns == ["source", "target", "log", "model"]


@pytest.mark.parametrize(
    ("net", "message", "red"),
    [
        (
            "a: i > p; b: i > q; c: p q > o",
            "After a, nothing can fire and the case is not finished, with tokens in 'p'.",
            "pc",
        ),
        (
            "a: i > p q; b: p > o; c: q > o",
            "After a → b, the case has reached its end while work is left, with",
            "oq",
        ),
        (
            "a: i > o; b: i > p; c: p > p; d: p p > o",
            "After b, the case can go on for ever but never finish",
            "pd",
        ),
        (
            "a: i > p; b: p > p q; c: p > o; d: q > o",
            "The net is unbounded. After a, repeating b piles up",
            "q",
        ),
        (
            "a: i > o; b: x > o",
            "It is not a workflow net: one place must be without arcs into it, and 2 are.",
            "ixb",
        ),
    ],
)
def test_soundness_tells_each_fault_and_paints_its_nodes(net, message, red):
    result = wb.soundness(net_of(net))
    assert seen.facts(result) == {"Sound": "no"}
    assert notes_shown(result)[0].startswith(message)
    assert alerts_of(seen.block(result, "net")) == dict.fromkeys(red, ("", 1))


def test_soundness_says_yes_or_that_it_does_not_know():
    assert seen.facts(wb.soundness(ABC)) == {"Sound": "yes"}
    tangled = net_of("s: i > p q m; a: p m > r; b: r > t m; c: q m > u; d: u > v m; e: t v m > o")
    result = wb.soundness(tangled, max_markings=3)
    assert seen.facts(result) == {"Sound": "unknown"}
    assert result.notes == ("Only the first 3 markings were looked at; that is the limit.",)


def test_the_token_game_shows_the_tokens_and_what_can_fire():
    net = net_of("a: i > p p; _: p > q; b: q > r; c: p p > o; d: r x > o")
    result = wb.play(net, fired=["t0"])
    assert seen.facts(result) == {"The case is": "running", "So far": "a"}
    nodes = seen.block(result, "net").nodes
    assert {node.id: node.tokens for node in nodes if node.tokens} == {"p": 2}
    assert [node.id for node in nodes if node.lit] == ["t1", "t3"]
    assert result.to_dict()["enabled"] == [
        {"id": "t1", "label": None, "leads_to": ["b"]},
        {"id": "t3", "label": "c", "leads_to": []},
    ]
    assert seen.facts(wb.play(net)) == {"The case is": "running", "So far": "nothing"}
    assert seen.facts(wb.play(net, fired=["t0", "t3"])) == {"The case is": "finished", "So far": "a → c"}
    stuck = wb.play(net, fired=["t0", "t1", "t1", "t2", "t2"])
    assert seen.facts(stuck) == {"The case is": "stuck", "So far": "a → b → b"}


def test_a_playout_shows_its_size_and_counts_the_runs_that_it_left_out():
    assert seen.facts(wb.playout(ABC, cases=5)) == {"Events": "15", "Cases": "5", "Activities": "3"}
    [note] = wb.playout(net_of("a: i > o; b: i > p"), cases=400).notes
    assert int(note.split()[0]) == approx(400, rel=0.2)


@pytest.mark.parametrize(
    ("net", "message"),
    [
        (net_of("a: i > o; b: i i > o"), "No run fires 'b'."),
        (net_of("a: i i > o"), "At the start, nothing can fire"),
        (net_of("_: i > p; b: i > q; c: p q > o"), "After τ (t0), nothing can fire"),
        (net_of("a: i > o; b: i > x; c: i > y"), "without arcs out of it, and 3 are."),
        (net_of("a: i > p; b: p > o", initial="p"), "its initial marking must be one token in 'i'."),
        (net_of("a: i > p; b: p > o", final="p"), "its final marking must be one token in 'o'."),
        (net_of("a: i > o; b: x > o"), "no path from the start to the end leads through 'x', 'b'."),
    ],
)
def test_soundness_names_and_counts_what_is_behind_a_rarer_fault(net, message):
    assert message in " ".join(notes_shown(wb.soundness(net)))


def test_silent_steps_are_in_no_alignment_and_no_deviation():
    result = wb.align("[<a>^3]", net_of("a: i > p; _: p > q; c: q > o"))
    assert seen.table(result, "variants")["Alignment"] == ["a → [skipped: c]"]
    assert seen.facts(result) == {"Fitness": "0.6667", "Cases": "3", "Fitting cases": "0", "Deviations": "3"}


def test_a_game_with_a_token_left_beside_the_end_is_not_finished():
    result = wb.play(net_of("a: i > p o; b: p > o"), fired=["t0", "t1"])
    assert seen.facts(result) == {"The case is": "stuck", "So far": "a → b"}
    assert {node.id: node.tokens for node in seen.block(result, "net").nodes if node.tokens} == {"o": 2}
