from collections import Counter
from itertools import chain, pairwise
from unittest.mock import ANY

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from sample_logs import TEXTBOOK, random_logs, variants_of

shares = st.none() | st.floats(0, 1)


@given(random_logs, shares, shares)
def test_the_result_holds_the_whole_graph_however_simple_the_picture(traces, activities, paths):
    graph = wb.dfg(variants_of(traces), activities=activities, paths=paths).to_dict()
    edges = {(edge["source"], edge["target"]): edge["count"] for edge in graph["edges"]}
    assert edges == Counter(chain.from_iterable(map(pairwise, traces)))
    assert graph["activities"] == Counter(chain(*traces))
    assert graph["starts"] == Counter(trace[0] for trace in traces if trace)
    assert graph["ends"] == Counter(trace[-1] for trace in traces if trace)


@given(random_logs, shares, shares)
def test_every_drawn_activity_is_on_a_way_from_start_to_end(traces, activities, paths):
    picture = wb.dfg(variants_of(traces), activities=activities, paths=paths).view()[0]
    graph = nx.DiGraph((edge.source, edge.target) for edge in picture.edges)
    start, end, *others = range(len(picture.nodes))
    assert (picture.nodes[start].shape, picture.nodes[end].shape) == ("start", "end")
    assert others
    assert set(others) <= nx.descendants(graph, start) & nx.ancestors(graph, end)


@given(random_logs, shares, shares)
def test_a_solid_arrow_carries_its_true_count(traces, activities, paths):
    steps = Counter(chain.from_iterable(pairwise([None, *trace, None]) for trace in traces))
    for path in wb.dfg(variants_of(traces), activities=activities, paths=paths).shown_paths:
        assert path.indirect or path.count == steps[path.source, path.target]


def test_a_way_through_a_hidden_activity_is_dashed():
    graph = wb.dfg("[<a,x,b>^2, <a,y,b>]", activities=0.5)
    assert [(p.source, p.target, p.count) for p in graph.shown_paths if p.indirect] == [("a", "b", 3)]
    assert "2 of 4 activities" in graph.view()[0].caption


def test_a_small_log_is_drawn_whole_and_a_dense_one_simplified():
    assert wb.dfg(TEXTBOOK).view()[0].caption.startswith("All 5 activities and all 8 paths")
    dense = variants_of([(f"a{i}", f"a{j}") for i in range(12) for j in range(12)])
    assert len(wb.dfg(dense).shown_paths) == 40
    assert "of 144 paths" in wb.dfg(dense).view()[0].caption
    assert len(wb.dfg(dense, paths=1).shown_paths) == 144 + 2 * 12


def test_thousands_of_activities_are_counted():
    names = tuple(f"a{number}" for number in range(3000))
    assert wb.dfg(variants_of([names] * 2)).edges == dict.fromkeys(pairwise(names), 2)


def test_the_footprint_of_the_textbook_log_is_the_textbooks():
    assert wb.footprint(TEXTBOOK).to_dict() == {
        "provenance": ANY,
        "activities": list("abcde"),
        "matrix": [
            ["#", "->", "->", "#", "->"],
            ["<-", "#", "||", "->", "#"],
            ["<-", "||", "#", "->", "#"],
            ["#", "<-", "<-", "#", "<-"],
            ["<-", "#", "#", "->", "#"],
        ],
        "notes": [],
    }


def test_a_footprint_past_its_limit_is_refused():
    with pytest.raises(wb.InputError, match="limit for a footprint is 2,000"):
        wb.footprint(variants_of([tuple(map(str, range(2001)))]))
