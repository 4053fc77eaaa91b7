"""pm4py's logs, nets and trees as ours. Its frames are pandas frames, which are read anyway."""

from abc import ABC
from datetime import date, datetime
from typing import Any, ClassVar, Literal

import workbench as wb
from workbench_pm4py.library import quiet_pm4py

OPERATORS: dict[str, wb.Operator] = {
    "SEQUENCE": "sequence",
    "XOR": "choice",
    "PARALLEL": "parallel",
    "LOOP": "loop",
}


class Pm4pyClass(ABC):
    """Matches a class of pm4py's by its name, so that pm4py is only imported by those who use it."""

    name: ClassVar[str]

    @classmethod
    def __subclasshook__(cls, other: type) -> bool:
        return cls.name in (base.__name__ for base in other.__mro__ if base.__module__.startswith("pm4py."))


class Pm4pyLog(Pm4pyClass):
    name = "EventLog"


class Pm4pyTree(Pm4pyClass):
    name = "ProcessTree"
    operator: Any
    label: str | None
    children: list["Pm4pyTree"]


class Pm4pyNet(Pm4pyClass):
    name = "PetriNet"


@wb.conversion
def log_of_pm4py(
    log: Pm4pyLog,
    *,
    lifecycle: Literal["pair", "keep"] = "pair",
    timezone: str | None = None,
    ends: tuple[wb.Activity, ...] = (),
    now: str | datetime | date | None = None,
) -> wb.EventLog:
    """Return pm4py's log by way of XES, which keeps empty traces, the order of events and the log's attributes.

    Args:
        lifecycle: 'pair' makes one event of a start and its completion; 'keep' makes every row an event.
        timezone: The log's zone, such as Europe/Berlin. By default it is that of its times.
        ends: A case is open until it has one of these activities. By default open cases are recognised.
        now: The date or time as of which open cases have their age; later events are left out. By default the last.
    """
    with quiet_pm4py() as pm4py:
        _, xes = pm4py.serialize(log)
    file = wb.File("pm4py's log.xes", xes)
    return wb.read_log(file, lifecycle=lifecycle, timezone=timezone or _zone_name(log), ends=ends, now=now)


def _zone_name(log: Any) -> str | None:
    """Return the name of the first time's zone, of which XES keeps only the offset."""
    times = (event["time:timestamp"] for trace in log for event in trace if "time:timestamp" in event)
    zone = getattr(next(times, None), "tzinfo", None)
    return getattr(zone, "key", None) or getattr(zone, "zone", None)  # As zoneinfo and pytz call it.


@wb.conversion
def net_of_pm4py(triple: tuple) -> wb.PetriNet:  # type: ignore[type-arg]
    """Return pm4py's net with its markings. Where two nodes share a name, the second gets a number."""
    if len(triple) != 3 or not isinstance(triple[0], Pm4pyNet):
        raise wb.InputError("A tuple must be pm4py's (net, initial marking, final marking).")
    return converted_net(*triple, numbered=False)


def converted_net(net: Any, initial: Any, final: Any, *, numbered: bool) -> wb.PetriNet:
    """Return pm4py's net as ours, with its nodes under their names or `numbered` as p1, p2, … and t1, t2, …"""
    if special := [arc for arc in net.arcs if arc.properties.get("arctype") or type(arc).__name__ != "Arc"]:
        raise wb.InputError(f"The net has {len(special)} inhibitor or reset arcs, which cannot be analysed.")
    places = sorted(net.places, key=lambda place: str(place.name))
    transitions = sorted(net.transitions, key=lambda transition: str(transition.name))
    if numbered:
        ids = {place: f"p{number}" for number, place in enumerate(places, 1)}
        ids |= {transition: f"t{number}" for number, transition in enumerate(transitions, 1)}
    else:
        ids = _unique_ids([*places, *transitions])
    arcs = sorted((ids[arc.source], ids[arc.target], arc.weight) for arc in net.arcs)
    return wb.PetriNet(
        tuple(ids[place] for place in places),
        tuple(wb.Transition(ids[transition], transition.label) for transition in transitions),
        tuple(wb.Arc(*arc) for arc in arcs),
        {ids[place]: tokens for place, tokens in (initial or {}).items() if tokens},
        {ids[place]: tokens for place, tokens in (final or {}).items() if tokens},
    )


def _unique_ids(nodes: list[Any]) -> dict[Any, str]:
    nodes_by_id: dict[str, Any] = {}
    for node in nodes:
        name, number = str(node.name), 1
        while name in nodes_by_id:
            number += 1
            name = f"{node.name}_{number}"
        nodes_by_id[name] = node
    return {node: name for name, node in nodes_by_id.items()}


@wb.conversion
def tree_of_pm4py(tree: Pm4pyTree) -> wb.ProcessTree:
    if tree.operator is None:
        return wb.ProcessTree(label=tree.label)
    children, operator = tuple(map(tree_of_pm4py, tree.children)), tree.operator.name
    if operator == "OR":  # Some child is the first that is done, and each later one may be.
        optional = [wb.ProcessTree("choice", (child, wb.ProcessTree())) for child in children]
        branches = [(child, *optional[index + 1 :]) for index, child in enumerate(children)]
        return wb.ProcessTree("choice", tuple(wb.ProcessTree("parallel", branch) for branch in branches))
    if operator not in OPERATORS:
        raise wb.InputError(
            f"The operator {operator} has no equal here. Pass pm4py.convert_to_petri_net(tree)."
        )
    return wb.ProcessTree(OPERATORS[operator], children)
