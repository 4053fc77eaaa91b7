"""Sound models and conformance on loaded logs, beside r4pm, Ebi and pm4py. Compiled code is cached."""

import warnings

import ebi
import pm4py
import r4pm
from measure import afresh, heading, median_seconds, public_data, public_log, row, seconds

import workbench as wb


def read(name):
    log = wb.read_log(public_log(f"{name}.xes.gz"), lifecycle="keep")
    return log.ended_by(log.activities)  # The peers know no open cases.


def model(name):
    return public_data() / "models" / f"{name}.pnml"


def frame(name):
    return pm4py.read_xes(str(public_log(f"{name}.xes.gz")))


def race(task, name, ours, peers):
    own = median_seconds(ours, 5)
    best, peer = (
        min((median_seconds(work, 1 if seconds(work) > 2 else 5), peer) for peer, work in peers.items())
        if peers
        else ("", "")
    )
    row(task, name, own, peer, best, f"{best / own:.1f}x" if peers else "")


def race_alignments(name, net_name, *, alone=False):
    log, net = read(name), wb.read_net(model(net_name))
    native, theirs = (
        r4pm.import_item("EventLog", str(public_log(f"{name}.xes.gz"))),
        r4pm.petri_net.import_pnml(str(model(net_name))),
    )
    peers = {
        "r4pm": lambda: r4pm.bindings.align_variants(theirs, r4pm.bindings.log_to_activity_projection(native))
    }
    race("align", name, lambda: wb.align(afresh(log), net), {} if alone else peers)


def race_inductive(name, *, alone=False):
    log, table = read(name), frame(name)
    objects = (
        None
        if alone
        else pm4py.convert_to_event_log(table[["case:concept:name", "concept:name", "time:timestamp"]])
    )
    peers = {
        "pm4py": lambda: pm4py.discover_process_tree_inductive(table, noise_threshold=0.2),
        "Ebi": lambda: ebi.discover_non_stochastic_inductive_miner_infrequent(objects, 0.2),
    }
    race("inductive", name, lambda: wb.inductive(afresh(log)), {} if alone else peers)


def score(log, net):
    fitness, precision = wb.align(log, net).fitness, wb.precision(log, net).precision
    return 2 * fitness * precision / (fitness + precision)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    wb.discover("[<a>]")
    heading(
        "Models and conformance", "Task", "Log", "Ours, s", "Best peer", "Its time, s", "Ours is faster by"
    )
    for name in ("sepsis", "bpic2012", "receipt", "roadtraffic"):
        race_alignments(name, name)
    race_alignments("a42f0n20", "a42", alone=True)
    for name in ("sepsis", "bpic2012", "roadtraffic"):
        race_inductive(name)
    race_inductive("bpic2015_1", alone=True)
    log, net, table, theirs = (
        read("sepsis"),
        wb.read_net(model("sepsis")),
        frame("sepsis"),
        pm4py.read_pnml(str(model("sepsis"))),
    )
    race(
        "precision",
        "sepsis",
        lambda: wb.precision(log, net),
        {"pm4py": lambda: pm4py.precision_token_based_replay(table, *theirs)},
    )
    race(
        "replay",
        "sepsis",
        lambda: wb.replay(log, net),
        {"pm4py": lambda: pm4py.fitness_token_based_replay(table, *theirs)},
    )
    race("soundness", "sepsis", lambda: wb.soundness(net), {"pm4py": lambda: pm4py.check_soundness(*theirs)})

    heading(
        "Harmonic mean of fitness and precision",
        "Log",
        "discover",
        "Its noise",
        "Its time, s",
        "pm4py at noise 0.2",
    )
    for name in ("sepsis", "helpdesk", "receipt", "roadtraffic", "bpic2012"):
        log, found = read(name), []
        took = seconds(lambda log=log, found=found: found.append(wb.discover(log)))
        peer = wb.read_net(pm4py.discover_petri_net_inductive(frame(name), noise_threshold=0.2))
        row(name, found[0].chosen.score, found[0].chosen.noise, took, score(log, peer))
