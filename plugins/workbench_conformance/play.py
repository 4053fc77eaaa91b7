"""The token game."""

from dataclasses import dataclass, replace

from workbench import Block, Facts, Marking, PetriNet, Result, analyser, stored

MAX_SILENT_STEPS = 200


@stored("workbench_conformance.Move")
@dataclass(frozen=True)
class Move:
    id: str
    label: str | None
    leads_to: tuple[str, ...]
    """For a silent transition, the activities that it opens the way to."""


@stored("workbench_conformance.Game")
@dataclass(frozen=True, eq=False)
class Game(Result):
    fired: tuple[str, ...]
    trace: tuple[str, ...]
    marking: Marking
    enabled: tuple[Move, ...]
    net: PetriNet

    def content(self) -> dict[str, object]:
        return {"fired": self.fired, "trace": self.trace, "marking": self.marking, "enabled": self.enabled}

    def view(self) -> list[Block]:
        state = "finished" if self.marking == self.net.final else "running" if self.enabled else "stuck"
        graph, ready = self.net.picture(title="The tokens now"), {each.id for each in self.enabled}
        nodes = [
            replace(each, tokens=self.marking.get(each.id, 0), lit=each.id in ready) for each in graph.nodes
        ]
        return [
            Facts({"The case is": state, "So far": " → ".join(self.trace) or "nothing"}),
            replace(graph, nodes=nodes),
        ]


@analyser
def play(net: PetriNet, *, fired: tuple[str, ...] = ()) -> Game:
    """Fire transitions of a net, and show where the tokens are and what can happen next.

    Args:
        net: A Petri net or a process tree.
        fired: The ids of the transitions to fire, in order.
    """
    marking, labels = net.initial, {each.id: each.label for each in net.transitions}
    for transition in fired:
        marking = net.fire(marking, transition)
    moves = tuple(
        Move(each, labels[each], _opened_by(net, labels, marking, each) if labels[each] is None else ())
        for each in net.enabled(marking)
    )
    return Game(
        fired, tuple(label for each in fired if (label := labels[each]) is not None), marking, moves, net
    )


def _opened_by(
    net: PetriNet, labels: dict[str, str | None], marking: Marking, silent: str
) -> tuple[str, ...]:
    """Follow silent transitions on, leaving out those that could fire already."""
    already, found, waiting = set(net.enabled(marking)), [], [net.fire(marking, silent)]
    for reached in waiting:
        found += ["the end"] * (reached == net.final)
        for each in net.enabled(reached):
            if each in already:
                continue
            if (label := labels[each]) is not None:
                found.append(label)
            elif len(waiting) < MAX_SILENT_STEPS and (after := net.fire(reached, each)) not in waiting:
                waiting.append(after)
    return tuple(dict.fromkeys(found))[:3]
