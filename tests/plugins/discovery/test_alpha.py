import random
from itertools import chain, combinations, pairwise, product

import pytest
from hypothesis import given, settings

import workbench as wb
from sample_logs import TEXTBOOK, random_logs, variants_of
from workbench_discovery import pairs


def places_of(net):
    """Return each place as the labels before it and those after it."""
    label = net.labels
    return sorted(
        (
            sorted(label[arc.source] for arc in net.arcs if arc.target == place),
            sorted(label[arc.target] for arc in net.arcs if arc.source == place),
        )
        for place in net.places
    )


def by_definition(traces):
    """Return X_L and Y_L by trying every two subsets."""
    names = sorted(set(chain(*traces)))
    follows = {pair for trace in traces for pair in pairwise(trace)}
    subsets = [subset for size in range(1, len(names) + 1) for subset in combinations(names, size)]
    unrelated = [subset for subset in subsets if not follows & set(product(subset, subset))]
    x_l = [
        (a, b)
        for a, b in product(unrelated, unrelated)
        if all((x, y) in follows and (y, x) not in follows for x, y in product(a, b))
    ]
    y_l = [p for p in x_l if not any(p != q and {*p[0]} <= {*q[0]} and {*p[1]} <= {*q[1]} for q in x_l)]
    return x_l, y_l


def test_the_textbook_log_gives_the_textbook_net():
    net = wb.alpha(TEXTBOOK)
    assert places_of(net) == [
        ([], ["a"]),
        (["a"], ["b", "e"]),
        (["a"], ["c", "e"]),
        (["b", "e"], ["d"]),
        (["c", "e"], ["d"]),
        (["d"], []),
    ]
    assert (net.initial, net.final, net.notes) == ({"source": 1}, {"sink": 1}, ())


@settings(max_examples=400)
@given(random_logs)
def test_alpha_equals_brute_force(traces):
    x_l, y_l = by_definition(traces)
    first, last = (sorted({trace[end] for trace in traces if trace}) for end in (0, -1))
    net = wb.alpha(variants_of(traces))
    assert places_of(net) == sorted([([], first), (last, []), *((list(a), list(b)) for a, b in y_l)])
    assert sorted(pairs.all_pairs(list(net.pairs.values()), 10_000)) == sorted(x_l)


@pytest.mark.parametrize("seed", range(40))
def test_alpha_equals_brute_force_where_many_pairs_overlap(seed):
    chance = random.Random(seed)
    traces = [pair for pair in product("abcd", "wxyz") if chance.random() < 0.7]
    traces += [tuple(chance.sample(side, 2)) for side in ("abcd", "wxyz")]
    assert sorted(wb.alpha(variants_of(traces)).pairs.values()) == sorted(by_definition(traces)[1])


def test_the_eight_steps_are_shown_on_request():
    steps = wb.alpha(TEXTBOOK, steps=True).to_dict()["steps"]
    assert list(steps) == ["T_L", "T_I", "T_O", "X_L", "Y_L", "P_L", "F_L", "α(L)"]
    assert (steps["T_L"], steps["T_I"], steps["T_O"]) == ("{a, b, c, d, e}", "{a}", "{d}")
    assert steps["X_L"].count("(") == 10
    assert steps["Y_L"] == "{({a},{b,e}), ({a},{c,e}), ({b,e},{d}), ({c,e},{d})}"
    assert "steps" not in wb.alpha(TEXTBOOK).to_dict()


@pytest.mark.parametrize(
    ("log", "said"),
    [
        ("[<a,c>^2, <a,b,c>^3, <a,b,b,c>^2]", "length one, which alpha cannot model: 'b'"),
        ("[<a,c>^2, <a,b,c>^3, <a,b,b,c>^2]", "Disconnected transitions, on no way from source to sink: 'b'"),
        ("[<a,b,d>^3, <a,b,c,b,d>^2]", "length two, which alpha mistakes for concurrency: 'b ⇄ c'"),
        ("[<a>, <>]", "no events"),
    ],
)
def test_broken_assumptions_are_named(log, said):
    assert said in " ".join(wb.alpha(log).notes)


def test_a_choice_among_40_activities_needs_no_look_at_its_subsets_even_for_its_steps(monkeypatch):
    monkeypatch.setattr(pairs, "MAX_SEARCH_STEPS", 2 * 40**2)
    monkeypatch.setattr(pairs, "combinations", None)
    net = wb.alpha(variants_of([("in", f"x{number}", "out") for number in range(40)]), steps=True)
    assert len(net.places) == 4
    assert net.steps["X_L"].startswith("More than 1,000 pairs")


def test_a_net_with_exponentially_many_places_is_refused_with_a_remedy():
    # One of each two related activities can join A: 2^20 maximal pairs.
    traces = [trace for n in range(20) for trace in ((f"a{n}", f"b{n}", "z"), (f"b{n}", f"a{n}", "z"))]
    with pytest.raises(wb.InputError, match=r"limit of 10,000 places.*dfg"):
        wb.alpha(variants_of(traces))


def test_the_search_stops_at_its_limit(monkeypatch):
    monkeypatch.setattr(pairs, "MAX_SEARCH_STEPS", 2)
    with pytest.raises(wb.InputError, match="limit of 2 search steps"):
        wb.alpha(TEXTBOOK)
