"""The alpha miner (van der Aalst, Weijters and Maruster 2004), in the eight steps of its definition."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from workbench import Arc, Block, InputError, PetriNet, Table, Transition, Variants, analyser, stored
from workbench.toolkit import finished_cases, note_on, require_few_activities
from workbench_discovery.follows import Follows, count_follows
from workbench_discovery.pairs import Pair, all_pairs, maximal_pairs

MAX_ACTIVITIES = 10_000
MAX_LISTED_PAIRS = 1_000
TOO_MANY = f"More than {MAX_LISTED_PAIRS:,} pairs: every (A,B) with A and B non-empty parts of a pair in Y_L"

SOURCE, SINK = "source", "sink"


@stored("workbench_discovery.AlphaNet")
@dataclass(frozen=True)
class AlphaNet(PetriNet):
    """A net whose inner places each stand for a pair (A, B), with the miner's `steps` if they were asked for."""

    pairs: Mapping[str, Pair]
    steps: Mapping[str, str]

    def content(self) -> Mapping[str, Any]:
        return {**super().content(), "pairs": self.pairs} | ({"steps": self.steps} if self.steps else {})

    def view(self) -> list[Block]:
        steps = pl.DataFrame(list(self.steps.items()), {"step": pl.String, "result": pl.String}, orient="row")
        table = Table("The eight steps", steps, id="steps", roles={"step": "text", "result": "text"})
        return [*super().view(), table]


@analyser
def alpha(log: Variants, *, steps: bool = False) -> AlphaNet:
    """Discover a Petri net with the alpha miner, exactly as the textbook defines it.

    The miner assumes a complete log without noise and without loops of length one or two. The notes say
    where a log breaks that.

    Args:
        log: An event log. Only its finished cases count.
        steps: Show the eight steps: T_L, T_I, T_O, X_L, Y_L, P_L, F_L and the net.

    >>> alpha("[<a,b,d>, <a,c,d>]").pairs
    {'p1': (('a',), ('b', 'c')), 'p2': (('b', 'c'), ('d',))}
    """
    log, notes = finished_cases(log)
    require_minable(log)
    follows = count_follows(log)

    # 1 to 3: all activities, those that start a trace, and those that end one.
    t_l = {name: f"t{number}" for number, name in enumerate(log.activities, 1)}
    t_i = sorted(follows.starts)
    t_o = sorted(follows.ends)
    # 4: X_L holds each (A, B) where every a causes every b, and neither set has two related members.
    # 5: Y_L holds those that no other contains.
    y_l = maximal_pairs(log.activities, follows.edges.keys())
    # 6: a place for each of those, a source and a sink.
    pairs = {f"p{number}": pair for number, pair in enumerate(y_l, 1)}
    p_l = (SOURCE, *pairs, SINK)
    # 7: arcs from A into its place and on to B, from the source to T_I, and from T_O to the sink.
    f_l = [Arc(SOURCE, t_l[name]) for name in t_i]
    for place, (a, b) in pairs.items():
        f_l += [Arc(t_l[name], place) for name in a] + [Arc(place, t_l[name]) for name in b]
    f_l += [Arc(t_l[name], SINK) for name in t_o]
    # 8: the net.
    transitions = tuple(Transition(id, name) for name, id in t_l.items())
    shown = _written_steps(t_l, t_i, t_o, pairs, f_l) if steps else {}
    net = AlphaNet(p_l, transitions, tuple(f_l), {SOURCE: 1}, {SINK: 1}, pairs, shown)
    return replace(net, notes=(*notes, *_broken_assumptions(log, follows, net)))


def require_minable(log: Variants) -> None:
    if not log.activities:
        raise InputError("The log has no events.")
    require_few_activities(log.activities, MAX_ACTIVITIES, "the alpha miner")


def _written_steps(
    t_l: dict[str, str], t_i: list[str], t_o: list[str], pairs: dict[str, Pair], f_l: list[Arc]
) -> dict[str, str]:
    def braces(members: Iterable[str], comma: str = ", ") -> str:
        return "{" + comma.join(members) + "}"

    def written(pair: Pair) -> str:
        return f"({braces(pair[0], ',')},{braces(pair[1], ',')})"

    x_l = all_pairs(list(pairs.values()), MAX_LISTED_PAIRS)
    name = {id: activity for activity, id in t_l.items()} | {SOURCE: "i_L", SINK: "o_L"}
    arcs = (f"({name.get(arc.source, arc.source)},{name.get(arc.target, arc.target)})" for arc in f_l)
    return {
        "T_L": braces(t_l),
        "T_I": braces(t_i),
        "T_O": braces(t_o),
        "X_L": TOO_MANY if x_l is None else braces(map(written, x_l)),
        "Y_L": braces(map(written, pairs.values())),
        "P_L": braces([*(f"{place} = p{written(pair)}" for place, pair in pairs.items()), "i_L", "o_L"]),
        "F_L": braces(arcs),
        "α(L)": f"(P_L, T_L, F_L): {len(pairs) + 2:,} places, {len(t_l):,} transitions and {len(f_l):,} arcs",
    }


def _broken_assumptions(log: Variants, follows: Follows, net: PetriNet) -> Iterator[str]:
    repeated = sorted(a for a, b in follows.edges if a == b)
    yield from note_on(repeated, "Short loops of length one, which alpha cannot model")
    yield from note_on(_alternating(log), "Short loops of length two, which alpha mistakes for concurrency")
    disconnected = [net.labels[id] for id in net.disconnected() if id in net.labels]
    yield from note_on(disconnected, "Disconnected transitions, on no way from source to sink")
    if follows.empty_cases:
        yield f"{follows.empty_cases:,} case(s) have no events, which this net cannot replay."


def _alternating(log: Variants) -> list[str]:
    """Return the activities a and b of which some trace has a, b, a in a row."""
    a, b, again = log.steps[:-2], log.steps[1:-1], log.steps[2:]
    variant = np.repeat(np.arange(len(log)), log.lengths)
    returns = (a == again) & (a != b) & (variant[:-2] == variant[2:])
    a, b, size = a[returns], b[returns], len(log.activities)
    codes = np.unique(np.minimum(a, b) * size + np.maximum(a, b))
    return [f"{log.activities[code // size]} ⇄ {log.activities[code % size]}" for code in codes]
