"""The model with the best balance of fitness and precision, among several."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic
from typing import Any

import polars as pl

import workbench as wb
from workbench.toolkit import in_words
from workbench_conformance import align, precision, prepare, soundness
from workbench_discovery.alpha import alpha
from workbench_discovery.inductive import MAX_SECONDS, mine

NOISE_LEVELS = (0.2, 0.4, 0.1, 0.6, 0.3, 0.05, 0.0, 0.8)
"""The likeliest first, since the time may run out."""
ALPHA_SECONDS = 0.3
"""An unsound net can keep a search busy for ever, and cannot win."""
ROLES: dict[str, wb.Role] = {"miner": "text", "noise": "number", "sound": "text", "remark": "text"}
ROLES |= {"fitness": "score", "precision": "score", "score": "score"}

Model = wb.ProcessTree | wb.PetriNet


@wb.stored("workbench_discovery.Candidate")
@dataclass(frozen=True)
class ModelCandidate:
    """A model that was tried. One without a `score` has the reason in its `remark`."""

    miner: str
    noise: float | None
    fitness: float | None = None
    precision: float | None = None
    score: float | None = None
    sound: bool | None = None
    remark: str = ""


@wb.stored("workbench_discovery.Discovery")
@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Discovery(wb.Result):
    """The chosen model, which is a tree or a net, with the scores of all that were tried."""

    chosen: ModelCandidate
    candidates: tuple[ModelCandidate, ...]

    def content(self) -> Mapping[str, Any]:
        return {**super().content(), **vars(self.chosen), "candidates": self.candidates}

    def view(self) -> list[wb.Block]:
        facts = {
            in_words(name): wb.Figure(value, ROLES[name]) if isinstance(value, float) else value
            for name, value in vars(self.chosen).items()
        }
        rows = pl.DataFrame(map(vars, self.candidates)).cast({pl.Null: pl.Float64})
        table = wb.Table("Models tried", rows, id="candidates", roles=ROLES)
        blocks: list[wb.Block] = [wb.Facts(facts), net_of_discovery(self).picture(), table]
        if isinstance(self, wb.ProcessTree):
            blocks.append(wb.Note(wb.ProcessTree.__repr__(self)))
        return blocks


@wb.stored("workbench_discovery.DiscoveredTree")
@dataclass(frozen=True, eq=False, repr=False)
class DiscoveredTree(Discovery, wb.ProcessTree):
    pass


@wb.stored("workbench_discovery.DiscoveredNet")
@dataclass(frozen=True, eq=False, repr=False)
class DiscoveredNet(Discovery, wb.PetriNet):
    pass


@wb.conversion
def net_of_discovery(model: Discovery) -> wb.PetriNet:
    net = model.to_net() if isinstance(model, wb.ProcessTree) else model
    assert isinstance(net, wb.PetriNet)
    return net


@wb.analyser
def discover(log: wb.Variants, *, time_limit: wb.Seconds = 30) -> Discovery:
    """Discover the sound model with the best balance of fitness and precision.

    It tries the inductive miner at several levels of noise, and the alpha miner. A model's score is the harmonic
    mean of its fitness by alignments and its precision. The result saves as .pnml and, if it is a tree, as .bpmn.

    Args:
        log: An event log. Models are mined from its finished cases, and scored on all.
        time_limit: The seconds to spend. The first model is mined even if that takes longer.

    >>> discover("[<a,b,c,d>^3, <a,c,b,d>^2, <a,e,d>]")
    →('a', ×(∧('b', 'c'), 'e'), 'd')
    """
    prepare()
    tried = _try_miners(log, monotonic() + time_limit)
    ranked = tuple(sorted(tried, key=lambda candidate: -round(candidate.score or 0, 9)))
    chosen, model = next((best, model) for best in ranked if best.sound and (model := tried[best]))
    base = wb.ProcessTree if isinstance(model, wb.ProcessTree) else wb.PetriNet
    fields = {field.name: getattr(model, field.name) for field in dataclasses.fields(base)}
    if chosen.score is None:
        note = "No model could be scored in time, so this is the one at the usual noise. Allow more time."
        fields["notes"] += (note,)
    kind = DiscoveredTree if base is wb.ProcessTree else DiscoveredNet
    return kind(**fields, chosen=chosen, candidates=ranked)


def _try_miners(log: wb.Variants, deadline: float) -> dict[ModelCandidate, Model | None]:
    """Return each candidate with its model, if that could be mined."""
    tried: dict[ModelCandidate, Model | None] = {}

    def attempt(blank: ModelCandidate, miner: Callable[[], Model], seconds: float) -> None:
        model = None
        try:
            model = miner()
            if twin := next((candidate for candidate, other in tried.items() if other == model), None):
                tried[replace(twin, noise=blank.noise, remark=f"The same as at noise {twin.noise}.")] = model
            else:
                tried[_scored(blank, log, model, min(seconds, deadline - monotonic()))] = model
        except wb.InputError as error:
            if not tried and model is None:
                raise
            tried[replace(blank, remark=f"Not scored: {error.message}")] = model

    for done, noise in enumerate(NOISE_LEVELS):
        wb.progress("Trying models", done, len(NOISE_LEVELS))
        left = deadline - monotonic()
        miner = partial(mine, log, noise, left if done else MAX_SECONDS)
        attempt(ModelCandidate("inductive", noise, sound=True), miner, left / 3)
    attempt(ModelCandidate("alpha", None), partial(alpha, log), deadline - monotonic())
    return tried


def _scored(blank: ModelCandidate, log: wb.Variants, model: Model, seconds: float) -> ModelCandidate:
    net = model.to_net() if isinstance(model, wb.ProcessTree) else model
    sound = blank.sound or soundness(net, max_markings=100_000).sound
    blank, began = replace(blank, sound=sound), monotonic()
    seconds = seconds if sound else min(seconds, ALPHA_SECONDS)
    try:
        if seconds <= 0 or (fit := align(log, net, time_limit=seconds).fitness) is None:
            raise wb.InputError("its alignments passed the limits.")
        exact = precision(log, net, time_limit=max(seconds - (monotonic() - began), seconds / 2)).precision
    except wb.InputError as error:
        return replace(blank, remark=f"Not scored: {error.message}")
    score = 2 * fit * exact / (fit + exact) if fit + exact else 0.0
    return replace(blank, fitness=fit, precision=exact, score=score, remark="" if sound else "Not sound.")
