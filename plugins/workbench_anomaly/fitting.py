"""Fitting any detector to any patches, with an alarm threshold that needs no labels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

import workbench as wb
from workbench_anomaly.detector import Model, Scores, detectors, scores_of
from workbench_anomaly.patches import Floats, Integers, Patches

FOLDS = 4
FALSE_ALARMS = 0.01
ENOUGH_PATCHES, ENOUGH_OWNERS = 2_000, 150
"""So many held-out scores fix a threshold well enough."""
EXAMPLES = 1_000


class Encoder(Protocol):
    """What turns one kind of data into patches, and what it has learned of the normal data for that."""

    kind: ClassVar[str]
    """What the owners are, in the plural."""
    auto: ClassVar[str]
    """The detector that does best on them."""


Data = TypeVar("Data")
E = TypeVar("E", bound=Encoder)


@wb.stored("workbench_anomaly.FittedDetector")
@dataclass(frozen=True, eq=False)
class FittedDetector(wb.Result):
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
        """Return its encoder, or refuse if it is for another kind of data."""
        if not isinstance(self.encoder, kind):
            raise wb.InputError(
                f"This detector was fitted on {self.encoder.kind}, not {kind.kind}. "
                f"Use it with anomalous_{self.encoder.kind}."
            )
        return self.encoder

    def reused(self, name: str, budget: float | None) -> "FittedDetector":
        """Return the detector with the threshold of a new budget, if there is one."""
        if name not in ("auto", self.name):
            raise wb.InputError(
                f"The fitted detector is '{self.name}'. For '{name}', give the normal data instead."
            )
        return self if budget is None else replace(self, threshold=threshold_for(budget, self.usual))

    def departures(self, features: Floats) -> Floats:
        """Return how far each feature is from that of the most similar normal patch."""
        return np.abs(features - self.examples[wb.nearest(self.examples, features)[1][:, 0]])

    def content(self) -> Mapping[str, Any]:
        return {"detector": self.name, "kind": self.encoder.kind, "threshold": self.threshold}

    def view(self) -> list[wb.Block]:
        threshold = wb.Figure(self.threshold, "estimate")
        return [wb.Facts({"Detector": self.name, "Kind": self.encoder.kind, "Threshold": threshold})]


@wb.writer(".detector", "application/zip")
def write_detector(fitted: FittedDetector) -> bytes:
    return wb.encode(fitted)


@wb.reader(".detector")
def read_detector(file: wb.File) -> FittedDetector:
    return wb.decode_file(file, FittedDetector)


@dataclass(frozen=True)
class Fitter:
    """Fits the detector that a user chose, with their alarm budget and seed, to an encoder's patches."""

    encoder: Encoder
    detector: str
    budget: float | None
    seed: int

    @property
    def name(self) -> str:
        return self.encoder.auto if self.detector == "auto" else self.detector

    def random(self) -> "np.random.Generator":
        return np.random.default_rng(self.seed)

    def model(self, normal: Patches) -> Model:
        return detectors[self.name](normal, self.random())

    def fitted(
        self, model: Model, normal: Patches, usual: Floats, share: float = FALSE_ALARMS
    ) -> FittedDetector:
        """Return the model with a threshold that the budget, or else this share, of the usual scores exceed."""
        threshold = threshold_for(share if self.budget is None else self.budget, usual)
        examples = normal.sample(EXAMPLES, self.random())
        return FittedDetector(self.name, self.encoder, model, threshold, usual, examples)

    def on_known(
        self, normal: Data | FittedDetector | None, encode: Callable[[Data], Patches]
    ) -> FittedDetector | None:
        """Return the detector of what a user gave as normal: data to `encode`, a fitted one to reuse, or nothing."""
        if isinstance(normal, FittedDetector):
            return replace(normal.reused(self.detector, self.budget), encoder=self.encoder)
        return None if normal is None else self.on_normal(encode(normal))

    def score(self, patches: Patches, fitted: FittedDetector | None) -> tuple[FittedDetector, Scores]:
        """Return a detector and its scores. Without one that is `fitted`, it learns from the patches themselves."""
        return self.on_mixed(patches) if fitted is None else (fitted, scores_of(fitted.model, patches))

    def on_normal(self, normal: Patches) -> FittedDetector:
        """Fit on data that is known to be normal. A model flatters what it has seen, so the threshold is held out."""
        folds, usual = self.random().permutation(normal.owners) % FOLDS, []
        for fold in range(FOLDS):
            held_out = normal.of(folds == fold).at_most(ENOUGH_PATCHES * normal.sizes.max(), self.random())
            usual.append(scores_of(self.model(normal.of(folds != fold)), held_out).owners)
            if len(usual) * len(held_out) >= ENOUGH_PATCHES and len(usual) * held_out.owners >= ENOUGH_OWNERS:
                break
        return self.fitted(self.model(normal), normal, np.concatenate(usual))

    def on_mixed(self, patches: Patches) -> tuple[FittedDetector, Scores]:
        """Fit on data that may hold anomalies, and score it.

        Plain distances say which owners to learn from and how many to raise alarms for; the detector says which.
        """
        coarse = _distance_to_sample(patches, owners=100, k=10, random=self.random())
        fine = _distance_to_sample(patches, owners=3_000, k=5, random=self.random())
        outliers = (coarse > _fence(coarse, 2, patches)) | (fine > _fence(fine, 4, patches))
        trusted = (coarse <= np.quantile(coarse, 0.9)) & ~outliers
        scores = self.held_out(patches, self.random().permutation(patches.owners) % FOLDS, trusted)
        normal = patches.of(trusted)
        return self.fitted(self.model(normal), normal, scores.owners, float(outliers.mean())), scores

    def held_out(self, patches: Patches, folds: Integers, trusted: NDArray[np.bool_] | bool = True) -> Scores:
        """Score each fold of owners by a model of the trusted owners in the other folds."""
        scores = Scores(np.empty(len(patches)), np.empty(patches.owners))
        for fold in range(FOLDS):
            wb.progress("Fitting", fold, FOLDS)
            tested = folds == fold
            model = self.model(patches.of(~tested & trusted))
            by_patch, by_owner = scores_of(model, patches.of(tested))
            scores.patches[tested[patches.owner]], scores.owners[tested] = by_patch, by_owner
        return scores


def require_enough(count: int, kind: str, least: int = 10) -> None:
    if count < least:
        raise wb.InputError(
            f"What is normal cannot be learned from {count} {kind}. Give at least {least} as `normal`."
        )


def threshold_for(share: float, scores: Floats) -> float:
    """Return the lowest threshold that at most this share of the scores exceed."""
    level = float(np.sort(scores)[max(0, len(scores) - 1 - int(share * len(scores) + 1e-9))])
    return level + 1e-6 * (1 + abs(level))  # Rounding must not lift an equal score above it.


def _distance_to_sample(patches: Patches, owners: int, k: int, random: "np.random.Generator") -> Floats:
    """Return each owner's distance to a sample. In a small one, like anomalies cannot hide (Sugiyama, 2013)."""
    sample = patches.sample(min(5_000, owners * patches.sizes.max()), random)
    distances = wb.nearest(sample, patches.features, min(k, 2 + patches.owners // 10))[0][:, -1]
    return np.hypot(patches.highest(distances), patches.resolution)


def _fence(distances: Floats, steps: float, patches: Patches) -> float:
    """Return where outliers begin. It rests on the median and the 85th percentile, which anomalies hardly move."""
    middle, high = np.quantile(distances, [0.5, 0.85])
    return float(middle * min(high / middle, 2) ** steps + 2 * patches.resolution)
