"""The extension point for detectors."""

from collections.abc import Callable
from typing import Annotated, NamedTuple, Protocol, TypeVar

import numpy as np

from workbench import Among, Point
from workbench_anomaly.patches import Floats, Patches


class Scores(NamedTuple):
    """How strange each patch and each owner is. Higher is stranger."""

    patches: Floats
    owners: Floats


class Model(Protocol):
    """What a detector has learned: a frozen dataclass of numbers and arrays, so that it can be saved."""

    def score(self, patches: Patches, /) -> Floats | Scores:
        """Return a score for each patch, of which an owner gets its highest, or both kinds of score."""


Fit = Callable[[Patches, np.random.Generator], Model]
Fitting = TypeVar("Fitting", bound=Fit)

detectors: Point[Fit] = Point("detector", reserved=frozenset({"auto"}))
DetectorName = Annotated[str, Among(detectors)]


def detector(fit: Fitting) -> Fitting:
    """Offer a function from normal patches and a source of randomness to a `Model`, under its own name."""
    return detectors.register(fit, fit.__name__, fit)


def scores_of(model: Model, patches: Patches) -> Scores:
    scores = model.score(patches)
    if not isinstance(scores, Scores):
        scores = Scores(scores, np.maximum.reduceat(scores, patches.starts))
    return Scores(*(np.asarray(each, np.float64) for each in scores))
