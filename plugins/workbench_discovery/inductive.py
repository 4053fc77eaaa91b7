"""The inductive miner and its variant for infrequent behaviour (Leemans, Fahland and van der Aalst, 2013 and 2014).

Find a cut of the directly-follows graph, split the log by it, and mine each part. Where there is no cut, look again
without the rare edges. Where there is still none, fall through to a pattern that fits every trace.
"""

import dataclasses
from collections.abc import Iterable
from time import monotonic

from workbench import InputError, Operator, ProcessTree, Share, Variants, analyser
from workbench.toolkit import finished_cases, listing, require_few_activities
from workbench_discovery.cuts import Cut, find_cut
from workbench_discovery.sublog import FIRST, Sublog

MAX_ACTIVITIES = 2_000
MAX_DEPTH = 150
MAX_SECONDS = 300

SILENT = ProcessTree()


@analyser
def inductive(log: Variants, *, noise: Share = 0.2) -> ProcessTree:
    """Discover a sound process model, as a tree that also saves as .pnml and .bpmn.

    Args:
        log: An event log. Only its finished cases count.
        noise: How much rare behaviour to leave out, from 0 to 1. With 0 the model fits every finished case.

    >>> inductive("[<a,b,c,d>^3, <a,c,b,d>^2, <a,e,d>]")
    →('a', ×(∧('b', 'c'), 'e'), 'd')
    """
    return mine(log, noise, MAX_SECONDS)


def mine(log: Variants, noise: float, seconds: float) -> ProcessTree:
    """Return a log's tree, or refuse if that takes longer than so many seconds."""
    if not len(log):
        raise InputError("The log has no cases to discover a model from.")
    log, notes = finished_cases(log)
    require_few_activities(log.activities, MAX_ACTIVITIES, "a model")
    text = (log.steps + FIRST).astype("<u2").tobytes().decode("utf-16-le")
    miner = _Miner(log.activities, noise, monotonic() + seconds)
    tree = miner.tree(Sublog(dict(zip(log.split(text), log.cases.tolist(), strict=True))), 0)
    if miner.was_too_deep:
        notes += (f"Below the limit of {MAX_DEPTH} levels, the model allows the activities in any order.",)
    if absent := listing(sorted(set(log.activities) - {node.label or "" for node in tree.nodes()})):
        notes += (f"Left out as noise: {absent}. Less noise keeps more.",)
    return dataclasses.replace(tree, notes=notes)


@dataclasses.dataclass
class _Miner:
    names: tuple[str, ...]
    noise: float
    deadline: float
    was_too_deep: bool = False

    def tree(self, log: Sublog, depth: int) -> ProcessTree:
        """`depth` counts the levels of recursion, which Python limits."""
        if monotonic() > self.deadline:
            raise InputError("The inductive miner ran out of time.")
        if not log.activities:
            return SILENT
        if empty := log.traces.get("", 0):
            filled = Sublog({trace: cases for trace, cases in log.traces.items() if trace})
            rest = self.tree(filled, depth + 1)
            return rest if empty < self.noise * log.cases else _node("choice", [rest, SILENT])
        if len(log.activities) == 1:
            return self._single_activity(log)
        if depth >= MAX_DEPTH:
            self.was_too_deep = True
            return self._flower(log)
        if cut := find_cut(log.graph()) or (self.noise > 0 and find_cut(log.graph(self.noise))):
            operator, _ = cut
            return _node(operator, [self.tree(part, depth + 1) for part in _split(log, cut)])
        return self._fall_through(log, depth)

    def _single_activity(self, log: Sublog) -> ProcessTree:
        """It is a loop unless the chance to stop after it is within the noise of what one event a trace gives."""
        events = sum(len(trace) * cases for trace, cases in log.traces.items())
        leaf = self._leaf(log.activities)
        return leaf if 0.5 - log.cases / (events + log.cases) <= self.noise else _node("loop", [leaf, SILENT])

    def _fall_through(self, log: Sublog, depth: int) -> ProcessTree:
        alongside = []
        while len(log.activities) > 1 and (apart := _once_a_trace(log) or _concurrent(log)):
            alongside.append(self.tree(log.projected(apart), depth + 1))
            log = log.projected(log.activities.replace(apart, ""))
            is_late = monotonic() > self.deadline
            if is_late or "" in log.traces or find_cut(log.graph()) or find_cut(log.graph(self.noise)):
                break
        if alongside:
            return _node("parallel", [*alongside, self.tree(log, depth + 1)])
        graph = log.graph()
        for ends in (graph.ends, graph.activities):  # The strict silent loop, and then the plain one.
            rounds = log.cut_before(log.letters(graph.starts), only_after=log.letters(ends))
            if rounds.cases > log.cases:
                return _node("loop", [self.tree(rounds, depth + 1), SILENT])
        return self._flower(log)

    def _flower(self, log: Sublog) -> ProcessTree:
        return _node("loop", [_node("choice", map(self._leaf, log.activities)), SILENT])

    def _leaf(self, letter: str) -> ProcessTree:
        return ProcessTree(label=self.names[ord(letter) - FIRST])


def _split(log: Sublog, cut: Cut) -> list[Sublog]:
    operator, parts = cut[0], list(map(log.letters, cut[1]))
    if operator == "choice":
        return log.split_by_choice(parts)
    if operator == "loop":
        return log.split_by_loop(parts)
    if operator == "sequence":
        log = log.in_order_of(parts)
        parts = _skipped_together(log, parts)
    return [log.projected(part) for part in parts]


def _skipped_together(log: Sublog, parts: list[str]) -> list[str]:
    """Join a part that can be skipped with its neighbours that never occur without it: the strict sequence cut."""
    alphabets = set(map(frozenset, log.traces))
    users = [{alphabet for alphabet in alphabets if not alphabet.isdisjoint(part)} for part in parts]
    joined = [*parts]
    for pivot in sorted(range(len(parts)), key=lambda position: -len(users[position])):
        if not joined[pivot] or len(users[pivot]) == len(alphabets):
            continue
        for neighbours in (range(pivot - 1, -1, -1), range(pivot + 1, len(parts))):
            for other in neighbours:
                if joined[other] != parts[other] or not users[other] <= users[pivot]:
                    break
                joined[pivot], joined[other] = joined[pivot] + joined[other], ""
    return list(filter(None, joined))


def _once_a_trace(log: Sublog) -> str | None:
    """Return an activity that every trace has once. The one with the most neighbours is least bound to its place."""
    counts, edges = log.follows.sum(axis=1), log.follows > 0
    ranked = (-(edges.sum(axis=0) + edges.sum(axis=1))[:-1]).argsort(kind="stable")
    likely = (log.activities[position] for position in ranked if counts[position] == log.cases)
    return next((letter for letter in likely if all(letter in trace for trace in log.traces)), None)


def _concurrent(log: Sublog) -> str | None:
    """Return an activity without which there is a cut."""
    return next((letter for letter, graph in log.graphs_without_one() if find_cut(graph)), None)


def _node(operator: Operator, children: Iterable[ProcessTree]) -> ProcessTree:
    """Return the operator over its children, without what adds nothing to its language."""
    if operator == "loop":
        body, *ways_back = children
        while body.operator == "loop":  # Going back inside the body is going back.
            body, *ways_back = *body.children, *ways_back
        return ProcessTree("loop", (body, *dict.fromkeys(ways_back)))
    flat: list[ProcessTree] = []
    for child in children:
        flat += child.children if child.operator == operator else [child]
    kept = [child for child in flat if child != SILENT]
    if operator == "choice" and len(kept) < len(flat) and not any(map(_may_be_empty, kept)):
        kept.append(SILENT)
    return ProcessTree(operator, tuple(kept)) if len(kept) > 1 else next(iter(kept), SILENT)


def _may_be_empty(tree: ProcessTree) -> bool:
    if tree.operator == "choice":
        return any(map(_may_be_empty, tree.children))
    needed = tree.children[:1] if tree.operator == "loop" else tree.children
    return tree.label is None and all(map(_may_be_empty, needed))
