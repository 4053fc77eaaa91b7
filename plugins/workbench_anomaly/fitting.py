"""Fitting any detector to any patches, with an alarm threshold that needs no labels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from workbench import (
    Block,
    Facts,
    File,
    InputError,
    Result,
    decode_file,
    encode,
    nearest,
    progress,
    reader,
    stored,
    writer,
)
from workbench_anomaly.detector import Model, Scores, detectors, scores_of
from workbench_anomaly.patches import Floats, Patches

MIN_OWNERS = 10
FOLDS = 4
FALSE_ALARMS = 0.01
ENOUGH_PATCHES = 2_000
"""So many held-out scores fix a threshold well enough."""
EXAMPLES = 1_000


class Encoder(Protocol):
    """What turns one kind of data into patches, and what it has learned of the normal data for that."""

    kind: ClassVar[str]
    """What the owners are, in the plural."""
    auto: ClassVar[str]
    """The detector that does best on them."""


E = TypeVar("E", bound=Encoder)


@stored("workbench_anomaly.FittedDetector")
@dataclass(frozen=True, eq=False)
class FittedDetector(Result):
    """All that is needed to score new data. It is saved as a `.detector` file."""

    noun: ClassVar[str] = "a fitted detector"

    name: str
    encoder: Encoder
    model: Model
    threshold: float
    usual: Floats
    """Scores of normal owners that the model had not seen."""
    examples: Floats
    """Some normal patches, to say how a strange one differs."""

    def encoder_of(self, kind: type[E]) -> E:
        if not isinstance(self.encoder, kind):
            raise InputError(
                f"This detector was fitted on {self.encoder.kind}, not {kind.kind}. "
                f"Use it with anomalous_{self.encoder.kind}."
            )
        return self.encoder

    def reused(self, name: str, budget: float | None) -> "FittedDetector":
        if name not in ("auto", self.name):
            raise InputError(
                f"The fitted detector is '{self.name}'. For '{name}', give the normal data instead."
            )
        return self if budget is None else replace(self, threshold=allowing(budget, self.usual))

    def departures(self, features: Floats) -> Floats:
        """Return how far each feature is from that of the most similar normal patch."""
        return np.abs(features - self.examples[nearest(self.examples, features)[1][:, 0]])

    def content(self) -> Mapping[str, Any]:
        return {"detector": self.name, "kind": self.encoder.kind, "threshold": self.threshold}

    def view(self) -> list[Block]:
        return [Facts({name.capitalize(): value for name, value in self.content().items()})]


@writer(".detector", "application/zip")
def write_detector(fitted: FittedDetector) -> bytes:
    return encode(fitted)


@reader(".detector")
def read_detector(file: File) -> FittedDetector:
    return decode_file(file, FittedDetector)


@dataclass(frozen=True)
class Recipe:
    """A user's choice of detector, alarm budget and seed."""

    detector: str
    budget: float | None
    seed: int

    def model(self, encoder: Encoder, normal: Patches) -> Model:
        return detectors[self._name(encoder)](normal, self.random())

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def fitted(
        self,
        encoder: Encoder,
        normal: Patches,
        usual: Floats,
        alarms: float = FALSE_ALARMS,
        model: Model | None = None,
    ) -> FittedDetector:
        """Without a budget, the share `alarms` of the usual scores lies above the threshold."""
        threshold = allowing(alarms if self.budget is None else self.budget, usual)
        examples = normal.sample(EXAMPLES, self.random())
        return FittedDetector(
            self._name(encoder), encoder, model or self.model(encoder, normal), threshold, usual, examples
        )

    def on_normal(self, encoder: Encoder, normal: Patches) -> FittedDetector:
        """Fit on data that is known to be normal. A model flatters what it has seen, so the threshold is held out."""
        folds, usual = self.random().permutation(normal.owners) % FOLDS, []
        for fold in range(FOLDS):
            held_out = normal.of(folds == fold).at_most(ENOUGH_PATCHES * normal.sizes.max(), self.random())
            usual.append(scores_of(self.model(encoder, normal.of(folds != fold)), held_out).owners)
            if (fold + 1) * len(held_out) >= ENOUGH_PATCHES and (
                fold + 1
            ) * held_out.owners >= 1.5 / FALSE_ALARMS:
                break
        return self.fitted(encoder, normal, np.concatenate(usual))

    def on_mixed(self, encoder: Encoder, patches: Patches) -> tuple[FittedDetector, Scores]:
        """Fit on data that may hold anomalies, and score it.

        Plain distances say which owners to learn from and how many to raise alarms for; the detector says which.
        """
        coarse, fine = (_remoteness(patches, *each, self.random()) for each in ((100, 10), (3_000, 5)))
        odd = (coarse > _fence(coarse, 2, patches)) | (fine > _fence(fine, 4, patches))
        trusted = (coarse <= np.quantile(coarse, 0.9)) & ~odd
        scores = self.held_out(encoder, patches, self.random().permutation(patches.owners) % FOLDS, trusted)
        return self.fitted(encoder, patches.of(trusted), scores.owners, float(odd.mean())), scores

    def held_out(
        self, encoder: Encoder, patches: Patches, folds: NDArray[Any], trusted: Any = True
    ) -> Scores:
        """Score each fold of owners by a model of the trusted owners in the other folds."""
        scores = Scores(np.empty(len(patches)), np.empty(patches.owners))
        for fold in range(FOLDS):
            progress("Fitting", fold, FOLDS)
            model, own = self.model(encoder, patches.of(trusted & (folds != fold))), folds == fold
            scores.patches[own[patches.owner]], scores.owners[own] = scores_of(model, patches.of(own))
        return scores

    def _name(self, encoder: Encoder) -> str:
        return encoder.auto if self.detector == "auto" else self.detector


def require_enough(count: int, kind: str, least: int = MIN_OWNERS) -> None:
    if count < least:
        raise InputError(
            f"What is normal cannot be learned from {count} {kind}. Give at least {least} as `normal`."
        )


def allowing(share: float, scores: Floats) -> float:
    """Return the lowest threshold that at most this share of the scores exceed."""
    level = float(np.sort(scores)[max(0, len(scores) - 1 - int(share * len(scores) + 1e-9))])
    return level + 1e-6 * (1 + abs(level))  # Rounding must not lift an equal score above it.


def _remoteness(patches: Patches, owners: int, k: int, random: np.random.Generator) -> Floats:
    """The distance to a sample. In a small one, anomalies that are alike cannot hide each other (Sugiyama, 2013)."""
    sample = patches.sample(min(5_000, owners * patches.sizes.max()), random)
    distances = nearest(sample, patches.features, min(k, 2 + patches.owners // 10))[0][:, -1]
    return np.hypot(np.maximum.reduceat(distances, patches.starts), patches.resolution)


def _fence(distances: Floats, steps: float, patches: Patches) -> float:
    """Go on from the median by the ratio of the 85th percentile to it, which a tenth of anomalies cannot move far."""
    middle, high = np.quantile(distances, [0.5, 0.85])
    return float(middle * min(high / middle, 2) ** steps + 2 * patches.resolution)
