"""Random models, and their behaviour by brute force."""

import heapq
import itertools
import random

import workbench as wb

OPERATORS = ["sequence", "choice", "parallel", "loop"]


def random_tree(seed, size=6, *, distinct=False):
    """Labels repeat and some leaves are silent, unless they are to be `distinct`."""
    chance, letters = random.Random(seed), iter("abcdefghijklmnop")

    def grow(leaves):
        if leaves == 1:
            return wb.ProcessTree(label=next(letters) if distinct else chance.choice([*"abcde", None]))
        cuts = sorted(chance.sample(range(1, leaves), chance.randint(1, min(2, leaves - 1))))
        children = tuple(grow(end - start) for start, end in itertools.pairwise([0, *cuts, leaves]))
        return wb.ProcessTree(chance.choice(OPERATORS), children)

    return grow(chance.randint(1, size))


def random_traces(seed, letters="abcdef", longest=6):
    chance = random.Random(seed)
    return [tuple(chance.choices(letters, k=chance.randint(0, longest))) for _ in range(chance.randint(1, 8))]


def language(tree, longest):
    """The traces of a tree up to a length, straight from what its operators mean."""

    def joined(firsts, seconds, ways=lambda one, other: [one + other]):
        pairs = ((one, other) for one in firsts for other in seconds if len(one + other) <= longest)
        return {trace for pair in pairs for trace in ways(*pair)}

    def shuffles(one, other):
        if not (one and other):
            return [one + other]
        one_first = [one[:1] + rest for rest in shuffles(one[1:], other)]
        return one_first + [other[:1] + rest for rest in shuffles(one, other[1:])]

    if tree.operator is None:
        return {(tree.label,) if tree.label else ()}
    traces, *others = (language(child, longest) for child in tree.children)
    if tree.operator == "loop":
        again = joined(set().union(*others), traces)
        while not (more := joined(traces, again)) <= traces:
            traces = traces | more
        return traces
    for other in others:
        if tree.operator == "choice":
            traces = traces | other
        else:
            traces = joined(traces, other, shuffles) if tree.operator == "parallel" else joined(traces, other)
    return traces


def net_language(net, longest):
    start = frozenset(net.initial.items()), ()
    seen, waiting = {start}, [start]
    while waiting:
        marking, trace = waiting.pop()
        for id in net.enabled(dict(marking)):
            longer = trace if net.labels[id] is None else (*trace, net.labels[id])
            after = frozenset(net.fire(dict(marking), id).items()), longer
            if len(after[1]) <= longest and after not in seen:
                seen.add(after)
                waiting.append(after)
    return {trace for marking, trace in seen if dict(marking) == net.final}


def least_deviations(net, trace):
    """Dijkstra's algorithm over every move, with no shortcuts."""
    graph, seen, waiting = net.reachability_graph(), set(), [(0, 0, 0)]
    while waiting:
        cost, node, position = heapq.heappop(waiting)
        if position == len(trace) and graph.nodes[node]["marking"] == net.final:
            return cost
        if (node, position) not in seen and position <= len(trace):
            seen.add((node, position))
            heapq.heappush(waiting, (cost + 1, node, position + 1))
            for _, target, label in graph.out_edges(node, data="label"):
                heapq.heappush(waiting, (cost + (label is not None), target, position))
                if trace[position : position + 1] == (label,):
                    heapq.heappush(waiting, (cost, target, position + 1))
    return None


def net_of(text, initial="i", final="o"):
    """A net from 'a: i > p q; _: p > o'. Places are letters, and a label that begins with _ is silent."""
    transitions, arcs, places = [], [], [*initial, *final]
    for number, step in enumerate(text.split(";")):
        [label], inputs, outputs = map(str.split, step.replace(":", ">").split(">"))
        id = f"t{number}"
        transitions.append(wb.Transition(id, None if label[0] == "_" else label))
        arcs += [wb.Arc(place, id) for place in inputs] + [wb.Arc(id, place) for place in outputs]
        places += inputs + outputs
    markings = dict.fromkeys(initial, 1), dict.fromkeys(final, 1)
    return wb.PetriNet(tuple(dict.fromkeys(places)), tuple(transitions), tuple(arcs), *markings)


def arrows_of(graph):
    """Return the label and the weight of each arrow of a picture, by the labels at its ends."""
    labels = [node.label for node in graph.nodes]
    return {(labels[edge.source], labels[edge.target]): (edge.label, edge.weight) for edge in graph.edges}


def alerts_of(graph):
    """Return the text and the shade of each red node of a picture, by its label."""
    return {node.label: (node.detail, node.alert) for node in graph.nodes if node.alert is not None}


def random_net(seed):
    """Arcs at random between a source and a sink, so most are not sound and some are unbounded."""
    chance = random.Random(seed)

    def side(places):
        return " ".join(chance.choices(places, k=chance.choice([1, 1, 1, 2])))

    places = "pqr"[: chance.randint(1, 3)]
    steps = [
        f"{chance.choice('abc_')}: {side('i' + places)} > {side(places + 'o')}"
        for _ in range(chance.randint(1, 4))
    ]
    return net_of("; ".join([f"a: i > {side(places)}", *steps, f"d: {side(places)} > o"]))


def bounded_nets(count):
    for seed in range(count):
        try:
            (net := random_net(seed)).reachability_graph(150)
        except wb.InputError:
            continue
        yield net
