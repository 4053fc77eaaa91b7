"""The footprint of a log beside that of a model (van der Aalst, Process Mining, ch. 8)."""

from dataclasses import dataclass

import numpy as np
import polars as pl

import workbench as wb
from workbench.toolkit import require_few_activities
from workbench_conformance.soundness import MAX_MARKINGS, unboundedness

MAX_ACTIVITIES = 2_000
RELATIONS = np.array(["#", "->", "<-", "||"])
ROLES: dict[str, wb.Role] = {"source": "activity", "target": "activity", "log": "text", "model": "text"}


@wb.stored("workbench_conformance.FootprintComparison")
@dataclass(frozen=True, eq=False)
class FootprintComparison(wb.Result):
    conformance: float
    """The share of the cells that agree."""
    activities: tuple[str, ...]
    differences: pl.DataFrame
    """Each cell that does not: its `source` and `target`, and their relation in the `log` and in the `model`."""

    def view(self) -> list[wb.Block]:
        cells = {"Cells": len(self.activities) ** 2, "Cells that differ": self.differences.height}
        facts = wb.Facts({"Conformance": wb.Figure(self.conformance, "score"), **cells})
        return [facts, wb.Table("Differences", self.differences, id="differences", roles=ROLES)]


@wb.analyser
def compare_footprints(log: wb.Variants, net: wb.PetriNet) -> FootprintComparison:
    """Compare what directly follows what in a log and in a model.

    Args:
        log: An event log.
        net: A model: PNML, BPMN, or the result of discover.
    """
    names = sorted({*log.activities, *(label for label in net.labels.values() if label is not None)})
    require_few_activities(names, MAX_ACTIVITIES, "a footprint")
    steps = np.array([names.index(name) for name in log.activities], int)[log.steps]
    inner = ~np.isin(np.arange(1, len(steps)), log.offsets)
    in_log = np.zeros((len(names), len(names)), bool)
    in_log[steps[:-1][inner], steps[1:][inner]] = True
    of_log, of_model = (follows + 2 * follows.T for follows in (in_log, _follows(net, names)))
    source, target = np.nonzero(of_log != of_model)
    named = pl.Series(names, dtype=pl.String)
    cells = {"log": RELATIONS[of_log[source, target]], "model": RELATIONS[of_model[source, target]]}
    differences = pl.DataFrame({"source": named[source], "target": named[target], **cells})
    return FootprintComparison(1 - len(source) / max(of_log.size, 1), tuple(names), differences)


def _follows(net: wb.PetriNet, names: list[str]) -> np.ndarray:
    """Return for each two activities whether the second can fire after the first, with only silent steps between."""
    from workbench_conformance.kernels.markings import wire
    from workbench_conformance.kernels.reachability import explore, spread_back

    wiring = wire(net, names)
    space = explore(net, wiring, MAX_MARKINGS)
    if not space.complete:
        too_large = f"The net has more than the limit of {len(space.tokens):,} markings. Use align."
        raise wb.InputError(unboundedness(net) or too_large)
    label, source = wiring.label[space.transition], space.source
    follows = np.zeros((len(names), len(names) + 64), bool)
    for first in range(0, len(names), 64):  # A bit for each of 64 activities at a time.
        batch, enabled = (first <= label) & (label < first + 64), np.zeros(len(space.tokens), np.uint64)
        np.bitwise_or.at(enabled, source[batch], np.uint64(1) << (label[batch] - first).astype(np.uint64))
        spread_back(space.start, space.target, label < 0, enabled)
        following = np.zeros(len(names) + 1, "<u8")
        np.bitwise_or.at(following, label, enabled[space.target])
        bits = np.unpackbits(following[:-1].view(np.uint8), bitorder="little")
        follows[:, first : first + 64] = bits.reshape(-1, 64)
    return follows[:, : len(names)]
