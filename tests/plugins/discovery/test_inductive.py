import pm4py
import pytest

import workbench as wb
from sample_logs import TEXTBOOK, variants_of
from sample_models import language, net_language, random_traces, random_tree


@pytest.mark.parametrize(
    ("log", "tree"),
    [
        (TEXTBOOK, "→('a', ×(∧('b', 'c'), 'e'), 'd')"),
        (
            "[<a,b,c,d>, <a,c,b,d>, <a,b,c,e,f,b,c,d>, <a,c,b,e,f,c,b,d>, <a,b,c,e,f,c,b,d>]",
            "→('a', ↺(∧('b', 'c'), →('e', 'f')), 'd')",
        ),
        ("[<a,c>, <a,b,c>, <a,b,b,c>]", "→('a', ×(↺('b', τ), τ), 'c')"),
        ("[<a>, <a,b,c>]", "→('a', ×(→('b', 'c'), τ))"),
        ("[<a,b>, <a,b,a,b>]", "↺(→('a', 'b'), τ)"),
        ("[<x,a,b,c>, <a,b,x,c>, <a,b,c,x>]", "∧('x', →('a', 'b', 'c'))"),
        ("[<>]", "τ"),
    ],
)
def test_textbook_logs_give_their_trees(log, tree):
    assert repr(wb.inductive(log, noise=0)) == tree


def test_rare_behaviour_is_left_out_with_noise():
    log = "[<a,b,c,d>^50, <a,c,b,d>^50, <a,d,b,c>, <b,c,d>, <a,b,b,c,d>]"
    assert repr(wb.inductive(log)) == "→('a', ∧('b', 'c'), 'd')"
    assert wb.align(log, wb.inductive(log, noise=0)).fitness == 1


@pytest.mark.parametrize("noise", [0, 0.2, 0.5, 1])
def test_any_log_gives_a_sound_model_that_without_noise_fits_it(noise):
    for seed in range(300):
        traces = random_traces(seed, "abcdef"[: 2 + seed % 5], 5)
        tree = wb.inductive(variants_of(traces), noise=noise)
        assert wb.soundness(tree).sound
        assert noise or set(traces) <= language(tree, 5)
        assert tree == wb.inductive(variants_of(traces[::-1]), noise=noise)


def test_a_tree_is_found_again_from_its_traces():
    def is_rediscoverable(tree):
        """Leemans' condition: no loop's body starts with an activity that also ends it."""
        bodies = (language(node.children[0], 6) for node in tree.nodes() if node.operator == "loop")
        return all({trace[0] for trace in body}.isdisjoint(trace[-1] for trace in body) for body in bodies)

    trees = list(filter(is_rediscoverable, (random_tree(seed, 5, distinct=True) for seed in range(200))))
    for tree in trees:
        assert language(wb.inductive(variants_of(language(tree, 9)), noise=0), 7) == language(tree, 7)
    assert len(trees) > 80


def test_a_trees_net_and_its_bpmn_have_its_traces(tmp_path):
    for seed in range(250):
        tree = random_tree(seed, 7)
        assert net_language(tree.to_net(), 4) == language(tree, 4)
        assert net_language(wb.read_net(tree.save(tmp_path / "tree.bpmn")), 4) == language(tree, 4)
        assert wb.soundness(tmp_path / "tree.bpmn").sound


def test_a_net_has_silent_transitions_only_where_it_needs_them():
    net, textbooks = wb.inductive("[<a,b,c,d>, <a,c,b,d>]").to_net(), wb.alpha("[<a,b,c,d>, <a,c,b,d>]")
    assert (len(net.places), len(net.transitions)) == (len(textbooks.places), len(textbooks.transitions))
    assert all(wb.inductive("[<a,b,d>, <a,b,c,b,d>]").to_net().labels.values())


def test_pm4py_reads_our_bpmn_and_pnml_as_the_same_model(tmp_path):
    for seed in range(25):
        tree = random_tree(seed, distinct=True)
        through_bpmn = pm4py.convert_to_petri_net(pm4py.read_bpmn(str(tree.save(tmp_path / "tree.bpmn"))))
        for theirs in (through_bpmn, pm4py.read_pnml(str(tree.save(tmp_path / "tree.pnml")))):
            pm4py.write_pnml(*theirs, str(tmp_path / "theirs.pnml"))
            assert net_language(wb.read_net(tmp_path / "theirs.pnml"), 4) == language(tree, 4)


def test_discover_takes_the_best_score_and_lists_all_that_it_tried():
    log = wb.read_log(wb.sample("machine_shop"))
    model = wb.discover(log)
    fitness, precision = wb.align(log, model).fitness, wb.precision(log, model).precision
    assert model.chosen.score == pytest.approx(2 * fitness * precision / (fitness + precision))
    assert model.chosen.score == max(tried.score for tried in model.candidates if tried.sound)
    assert [tried["miner"] for tried in model.to_dict()["candidates"]].count("alpha") == 1
    assert repr(model) == repr(wb.inductive(log, noise=model.chosen.noise))


def test_alpha_wins_where_its_net_is_sound_and_no_tree_is_as_good():
    model = wb.discover("[<a,c,d>, <b,c,e>]")
    assert model.chosen.miner == "inductive"
    model = wb.discover("[<s,a,b,c,d,e>, <s,a,b,d,c,e>, <s,a,c,b,d,e>, <s,b,a,c,d,e>, <s,b,a,d,c,e>]")
    assert (model.chosen.miner, model.chosen.score) == ("alpha", 1)
    assert "pnml" in model.formats()


def test_without_time_the_usual_model_comes_back_marked_as_not_scored():
    model = wb.discover(TEXTBOOK, time_limit=1e-9)
    assert (model.chosen.noise, model.chosen.score) == (0.2, None)
    assert all(tried.remark.startswith("Not scored") for tried in model.candidates)
