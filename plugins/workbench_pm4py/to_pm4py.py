"""Our logs, nets and trees as pm4py's."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from workbench import EventLog, PetriNet, ProcessTree, Variants, read_log, read_net
from workbench_pm4py.from_pm4py import OPERATORS
from workbench_pm4py.library import quiet_pm4py

_EVENT_KEYS = {
    "activity": "concept:name",
    "timestamp": "time:timestamp",
    "start": "start_timestamp",
    "resource": "org:resource",
}


def to_pm4py(data: object, *, legacy: bool = False) -> Any:
    """Return a log as pm4py's frame, a net as `(net, initial, final)`, and a tree as its tree.

    With `legacy` a log becomes pm4py's `EventLog`, which also holds empty cases and needs no times.
    """
    with quiet_pm4py() as pm4py:
        if isinstance(data, ProcessTree):
            return _tree(pm4py, data, None)
        if isinstance(data, PetriNet):
            return _net(pm4py, read_net(data))
        if isinstance(data, Variants):
            return log_of_traces(pm4py, data.items())
        log = read_log(data)
        if legacy or "timestamp" not in log.events.columns:
            return _log(pm4py, log)
        return _renamed(log.local(log.to_polars()), {"case": "case:concept:name", **_EVENT_KEYS}).to_pandas()


def _renamed(table: pl.DataFrame, names: dict[str, str]) -> pl.DataFrame:
    """Return a table with pm4py's names. An attribute that already has one of them gets a suffix."""
    aside = {new: f"{new} (attribute)" for old, new in names.items() if old in table.columns}
    return table.rename(aside | names, strict=False)


def _log(pm4py: Any, log: EventLog) -> Any:
    classes = pm4py.objects.log.obj
    cases = _renamed(log.local(log.cases), {"case": "concept:name"}).iter_rows(named=True)
    traces = [classes.Trace(attributes=_without_nulls(case)) for case in cases]
    for event in _renamed(log.local(log.events), _EVENT_KEYS).iter_rows(named=True):
        traces[event.pop("case")].append(classes.Event(_without_nulls(event)))
    return classes.EventLog(traces, attributes=dict(log.attributes))


def _without_nulls(row: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in row.items() if value is not None}


def log_of_traces(pm4py: Any, variants: Iterable[tuple[Iterable[str], int]]) -> Any:
    """Return pm4py's log of traces and their numbers of cases. The cases of a trace are all the same object."""
    classes, traces = pm4py.objects.log.obj, []
    for trace, cases in variants:
        traces += [classes.Trace([classes.Event({"concept:name": activity}) for activity in trace])] * cases
    return classes.EventLog(traces)


def _net(pm4py: Any, net: PetriNet) -> tuple[Any, Any, Any]:
    places = {name: pm4py.PetriNet.Place(name) for name in net.places}
    transitions = {node.id: pm4py.PetriNet.Transition(node.id, node.label) for node in net.transitions}
    converted = pm4py.PetriNet("net", set(places.values()), set(transitions.values()))
    nodes, add_arc = places | transitions, pm4py.objects.petri_net.utils.petri_utils.add_arc_from_to
    for arc in net.arcs:
        add_arc(nodes[arc.source], nodes[arc.target], converted, arc.weight)
    initial = pm4py.Marking({places[name]: tokens for name, tokens in net.initial.items()})
    final = pm4py.Marking({places[name]: tokens for name, tokens in net.final.items()})
    return converted, initial, final


def _tree(pm4py: Any, tree: ProcessTree, parent: Any) -> Any:
    """Return pm4py's tree. Parts of it expect a loop to have two children, so several ways back become one choice."""
    operators = {ours: pm4py.objects.process_tree.obj.Operator[name] for name, ours in OPERATORS.items()}
    converted = pm4py.ProcessTree(tree.operator and operators[tree.operator], parent, label=tree.label)
    children = tree.children
    if tree.operator == "loop" and len(children) > 2:
        children = children[0], ProcessTree("choice", children[1:])
    converted.children = [_tree(pm4py, child, converted) for child in children]
    return converted
