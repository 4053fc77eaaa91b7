"""The extension point for detectors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple, Protocol, TypeVar

import numpy as np

from workbench import Among, File, Point, Result, decode_file, encode, stored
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


def _rules(fit: Fit) -> Iterator[str]:
    """Try a detector on owners of four patches, of which the last has one far from all normal ones."""
    owner, position = np.divmod(np.arange(400), 4)
    normal, new = (
        Patches(np.random.default_rng(seed).normal(size=(400, 3)), position, owner, 0.1) for seed in (0, 1)
    )
    new.features[-1] = 9
    model = fit(normal, np.random.default_rng(0))
    scores = scores_of(model, new)
    if (scores.patches.shape, scores.owners.shape) != ((400,), (100,)) or not np.isfinite(
        scores.patches
    ).all():
        yield "It must give a finite score for each patch."
        return
    if scores.owners.argmax() != 99:
        yield "A patch far from all normal ones must score highest."
    if not np.allclose(scores_of(model, new.of(np.arange(100) < 9)).owners, scores.owners[:9], atol=1e-5):
        yield "An owner's score must not depend on which others are scored with it."
    if not np.allclose(
        scores_of(fit(normal, np.random.default_rng(0)), new).owners, scores.owners, atol=1e-5
    ):
        yield "With the same source of randomness it must give the same scores."
    if not np.allclose(
        scores_of(decode_file(File("It", encode(_Saved(model))), _Saved).model, new).owners, scores.owners
    ):
        yield "Its model changes when it is saved and opened again."
    still = replace(normal, features=np.zeros((400, 1)))
    if not np.isfinite(scores_of(fit(still, np.random.default_rng(0)), still).owners).all():
        yield "Its scores must be finite for a single feature that never varies."


@stored("workbench_anomaly._Saved")
@dataclass(frozen=True)
class _Saved(Result):
    model: Model


detectors: Point[Fit] = Point("detector", reserved=frozenset({"auto"}), rules=_rules)
DetectorName = Annotated[str, Among(detectors)]


def detector(fit: Fitting) -> Fitting:
    """Offer a function from normal patches and a source of randomness to a `Model`, under its own name."""
    return detectors.register(fit, fit.__name__, fit)


def scores_of(model: Model, patches: Patches) -> Scores:
    scores = model.score(patches)
    if not isinstance(scores, Scores):
        scores = Scores(scores, np.maximum.reduceat(scores, patches.starts))
    return Scores(*(np.asarray(each, np.float64) for each in scores))
