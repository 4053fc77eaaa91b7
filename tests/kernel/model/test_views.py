"""What a screen or a file shows of a log, its variants, a net and a tree."""

from dataclasses import replace

import seen
import workbench as wb
from sample_logs import ORDERS, timed_log
from sample_models import alerts_of, arrows_of, net_of


def test_a_log_shows_its_size_and_its_first_events_in_its_zone():
    log = replace(timed_log(ORDERS), timezone="Asia/Seoul")
    assert seen.facts(log) == {"Events": "12", "Cases": "4", "Activities": "3"}
    rows = seen.table(log, "events")
    assert rows["Activity"] == list("abcabcabbc")
    assert {heading: cells[1] for heading, cells in rows.items()} == {
        "Case": "c1",
        "Activity": "b",
        "Start": "2024-01-01 11:00:00 KST",
        "Timestamp": "2024-01-01 13:00:00 KST",
        "Resource": "Bob",
    }


def test_variants_show_their_cases_and_their_shares():
    variants = wb.Variants.from_counts({("a", "b"): 4, (): 2, ("b",): 1})
    assert seen.facts(variants) == {"Variants": "3", "Cases": "7"}
    assert seen.table(variants, "variants") == {
        "Cases": ["4", "2", "1"],
        "Share, %": ["57.1", "28.6", "14.3"],
        "Trace": ["a → b", "(no events)", "b"],
    }
    first = {"cases": 4, "share": 4 / 7, "activities": '["a", "b"]', "open": 0}
    assert seen.csv(variants).row(0, named=True) == first | {"condition": f"variant = {variants.codes[0]}"}


def test_a_net_shows_its_places_its_tokens_and_its_weights():
    net = net_of("a: i > p; _: p > o")
    net = replace(net, arcs=(*net.arcs[:-1], wb.Arc("t1", "o", 5)), initial={"i": 2})
    assert seen.facts(net) == {"Places": "3", "Transitions": "2", "Arcs": "4"}
    assert seen.table(net, "places") == {"Place": list("iop"), "From": ["", "τ", "a"], "To": ["a", "", "τ"]}
    assert seen.csv(net).columns == ["place", "from", "to"]
    picture = seen.block(net, "net")
    assert [(node.id, node.label, node.shape, node.tokens) for node in picture.nodes] == [
        ("i", "i", "place", 2),
        ("o", "o", "final", 0),
        ("p", "p", "place", 0),
        ("t0", "a", "transition", 0),
        ("t1", "t1", "silent", 0),
    ]
    labels = {pair: label for pair, (label, _) in arrows_of(picture).items()}
    assert labels == {("i", "a"): "", ("a", "p"): "", ("p", "t1"): "", ("t1", "o"): "5"}
    assert alerts_of(net.picture({"t0": ("late", 0.3)})) == {"a": ("late", 0.3)}


def test_a_tree_shows_its_size_its_branches_and_its_text():
    a, b = wb.ProcessTree(label="a"), wb.ProcessTree(label="b")
    tree = wb.ProcessTree("sequence", (a, wb.ProcessTree("choice", (b, wb.ProcessTree())), a))
    assert seen.facts(tree) == {"Activities": "2", "Nodes": "6"}
    picture = seen.block(tree, "tree")
    assert [node.label for node in picture.nodes] == list("→a×bτa")
    assert {(edge.source, edge.target) for edge in picture.edges} == {(0, 1), (0, 2), (2, 3), (2, 4), (0, 5)}
    assert tree.view()[-1].text == "→('a', ×('b', τ), 'a')"


def test_a_log_and_its_variants_say_their_sizes_in_a_line():
    log = timed_log(ORDERS)
    assert repr(log) == "<EventLog: 12 events in 4 cases>"
    assert repr(log.variants) == "<Variants: 3 variants of 4 cases>"
