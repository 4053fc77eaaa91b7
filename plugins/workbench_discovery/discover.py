"""The model with the best balance of fitness and precision, among several."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import Any

import polars as pl

from workbench import (
    Block,
    Facts,
    InputError,
    PetriNet,
    ProcessTree,
    Result,
    Seconds,
    Table,
    Variants,
    analyser,
    conversion,
    progress,
    stored,
)
from workbench_conformance import align, precision, prepare, soundness
from workbench_discovery.alpha import alpha
from workbench_discovery.inductive import MAX_SECONDS, mine

NOISE_LEVELS = (0.2, 0.4, 0.1, 0.6, 0.3, 0.05, 0.0, 0.8)
"""The likeliest first, since the time may run out."""
ALPHA_SECONDS = 0.3
"""An unsound net can keep a search busy for ever, and cannot win."""


@stored("workbench_discovery.Candidate")
@dataclass(frozen=True)
class Candidate:
    """A model that was tried. One without a `score` has the reason in its `remark`."""

    miner: str
    noise: float | None
    fitness: float | None = None
    precision: float | None = None
    score: float | None = None
    sound: bool | None = None
    remark: str = ""


@stored("workbench_discovery.Discovery")
@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Discovery(Result):
    """The chosen model, which is a tree or a net, with the scores of all that were tried."""

    chosen: Candidate
    candidates: tuple[Candidate, ...]

    def content(self) -> Mapping[str, Any]:
        return {**super().content(), **vars(self.chosen), "candidates": self.candidates}

    def view(self) -> list[Block]:
        facts = {
            name.capitalize(): value for name, value in vars(self.chosen).items() if value not in (None, "")
        }
        facts = {
            name: round(value, 3) if isinstance(value, float) else value for name, value in facts.items()
        }
        rows = pl.DataFrame(map(vars, self.candidates)).with_columns(pl.col(pl.Float64).round(3))
        text = super().view()[-1:] if isinstance(self, ProcessTree) else []
        return [
            Facts(facts),
            net_of_discovery(self).picture(),
            Table("Models tried", rows.rename(str.capitalize)),
            *text,
        ]


@stored("workbench_discovery.DiscoveredTree")
@dataclass(frozen=True, eq=False, repr=False)
class DiscoveredTree(Discovery, ProcessTree):
    pass


@stored("workbench_discovery.DiscoveredNet")
@dataclass(frozen=True, eq=False, repr=False)
class DiscoveredNet(Discovery, PetriNet):
    pass


@conversion
def net_of_discovery(found: Discovery) -> PetriNet:
    net = found.to_net() if isinstance(found, ProcessTree) else found
    assert isinstance(net, PetriNet)
    return net


@analyser
def discover(log: Variants, *, time_limit: Seconds = 30) -> Discovery:
    """Discover the sound model with the best balance of fitness and precision.

    It tries the inductive miner at several levels of noise, and the alpha miner. A model's score is the harmonic
    mean of its fitness by alignments and its precision. The result saves as .pnml and, if it is a tree, as .bpmn.

    Args:
        log: An event log.
        time_limit: The seconds to spend. The first model is mined even if that takes longer.

    >>> discover("[<a,b,c,d>^3, <a,c,b,d>^2, <a,e,d>]")
    →('a', ×(∧('b', 'c'), 'e'), 'd')
    """
    prepare()
    deadline = monotonic() + time_limit
    tried: dict[Candidate, ProcessTree | PetriNet | None] = {}

    def attempt(blank: Candidate, make: Callable[[], ProcessTree | PetriNet], seconds: float) -> None:
        model = None
        try:
            model = make()
            twin = next((each for each, other in tried.items() if other == model), None)
            same = twin and dataclasses.replace(
                twin, noise=blank.noise, remark=f"The same as at noise {twin.noise}."
            )
            tried[same or _scored(blank, log, model, min(seconds, deadline - monotonic()))] = model
        except InputError as error:
            if not tried and model is None:
                raise
            tried[dataclasses.replace(blank, remark=f"Not scored: {error.message}")] = model

    for done, noise in enumerate(NOISE_LEVELS):
        progress("Trying models", done, len(NOISE_LEVELS))
        left = deadline - monotonic()
        attempt(
            Candidate("inductive", noise, sound=True),
            partial(mine, log, noise, left if done else MAX_SECONDS),
            left / 3,
        )
    attempt(Candidate("alpha", None), partial(alpha, log), deadline - monotonic())

    chosen = max(
        (each for each, model in tried.items() if model and each.sound),
        key=lambda each: round(each.score or 0, 9),
    )
    model = tried[chosen]
    assert model is not None
    kind, base = (
        (DiscoveredTree, ProcessTree) if isinstance(model, ProcessTree) else (DiscoveredNet, PetriNet)
    )
    fields = {each.name: getattr(model, each.name) for each in dataclasses.fields(base)}
    if chosen.score is None:
        fields["notes"] += (
            "No model could be scored in time, so this is the one at the usual noise. Allow more time.",
        )
    ranked = sorted(tried, key=lambda each: -round(each.score or 0, 9))
    return kind(**fields, chosen=chosen, candidates=tuple(ranked))


def _scored(blank: Candidate, log: Variants, model: ProcessTree | PetriNet, seconds: float) -> Candidate:
    net = model.to_net() if isinstance(model, ProcessTree) else model
    sound = blank.sound or soundness(net, max_markings=100_000).sound
    blank, began = dataclasses.replace(blank, sound=sound), monotonic()
    seconds = seconds if sound else min(seconds, ALPHA_SECONDS)
    try:
        if seconds <= 0 or (fit := align(log, net, time_limit=seconds).fitness) is None:
            raise InputError("its alignments passed the limits.")
        exact = precision(log, net, time_limit=max(seconds - (monotonic() - began), seconds / 2)).precision
    except InputError as error:
        return dataclasses.replace(blank, remark=f"Not scored: {error.message}")
    score = 2 * fit * exact / (fit + exact) if fit + exact else 0.0
    return dataclasses.replace(
        blank, fitness=fit, precision=exact, score=score, remark="" if sound else "Not sound."
    )
