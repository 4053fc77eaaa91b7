"""The token game."""

from dataclasses import dataclass, replace
from functools import reduce

from workbench import Block, Facts, Marking, PetriNet, Result, analyser, stored
from workbench.toolkit import content_without

MAX_SILENT_STEPS = 200


@stored("workbench_conformance.Move")
@dataclass(frozen=True)
class EnabledTransition:
    id: str
    label: str | None
    leads_to: tuple[str, ...]
    """For a silent transition, the activities that it opens the way to."""


@stored("workbench_conformance.Game")
@dataclass(frozen=True, eq=False)
class TokenGame(Result):
    fired: tuple[str, ...]
    trace: tuple[str, ...]
    marking: Marking
    enabled: tuple[EnabledTransition, ...]
    net: PetriNet

    content = content_without("net")

    def view(self) -> list[Block]:
        state = "running" if self.enabled else "stuck"
        if self.marking == self.net.final:
            state = "finished"
        graph, ready = self.net.picture(title="The tokens now"), {move.id for move in self.enabled}
        nodes = [
            replace(node, tokens=self.marking.get(node.id, 0), lit=node.id in ready) for node in graph.nodes
        ]
        facts = Facts({"The case is": state, "So far": " → ".join(self.trace) or "nothing"})
        return [facts, replace(graph, nodes=nodes)]


@analyser
def play(net: PetriNet, *, fired: tuple[str, ...] = ()) -> TokenGame:
    """Fire transitions of a net, and show where the tokens are and what can happen next.

    Args:
        net: A Petri net or a process tree.
        fired: The ids of the transitions to fire, in order.
    """
    marking = reduce(net.fire, fired, net.initial)
    trace = tuple(label for id in fired if (label := net.labels[id]) is not None)
    enabled = (
        EnabledTransition(id, net.labels[id], _leads_to(net, marking, id)) for id in net.enabled(marking)
    )
    return TokenGame(fired, trace, marking, tuple(enabled), net)


def _leads_to(net: PetriNet, marking: Marking, transition: str) -> tuple[str, ...]:
    """Return the first three activities that a silent transition opens the way to, and that cannot fire already."""
    if net.labels[transition] is not None:
        return ()
    already, opened, waiting = set(net.enabled(marking)), [], [net.fire(marking, transition)]
    for reached in waiting:
        if reached == net.final:
            opened.append("the end")
        for id in net.enabled(reached):
            if id in already:
                continue
            if (label := net.labels[id]) is not None:
                opened.append(label)
            elif len(waiting) < MAX_SILENT_STEPS and (after := net.fire(reached, id)) not in waiting:
                waiting.append(after)
    return tuple(dict.fromkeys(opened))[:3]
