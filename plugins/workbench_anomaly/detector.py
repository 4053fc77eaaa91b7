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


Fit = Callable[[Patches, "np.random.Generator"], Model]
Fitting = TypeVar("Fitting", bound=Fit)


def _rules(fit: Fit) -> Iterator[str]:
    """Yield the rules that a detector breaks on 100 owners of four patches, of which the last is far off."""

    def fitted_on(patches: Patches) -> Model:
        return fit(patches, np.random.default_rng(0))

    owner, position = np.divmod(np.arange(400), 4)
    normal = Patches(np.random.default_rng(0).normal(size=(400, 3)), position, owner, resolution=0.1)
    new = replace(normal, features=np.random.default_rng(1).normal(size=(400, 3)))
    new.features[-1] = 9
    model = fitted_on(normal)
    by_patch, by_owner = scores_of(model, new)
    if by_patch.shape != (400,) or by_owner.shape != (100,) or not np.isfinite(by_patch).all():
        yield "It must give a finite score for each patch."
        return
    if by_owner.argmax() != 99:
        yield "A patch far from all normal ones must score highest."
    if not np.allclose(scores_of(model, new.of(np.arange(100) < 9)).owners, by_owner[:9], atol=1e-5):
        yield "An owner's score must not depend on which others are scored with it."
    if not np.allclose(scores_of(fitted_on(normal), new).owners, by_owner, atol=1e-5):
        yield "With the same source of randomness it must give the same scores."
    reopened = decode_file(File("It", encode(_SavedModel(model))), _SavedModel).model
    if not np.allclose(scores_of(reopened, new).owners, by_owner):
        yield "Its model changes when it is saved and opened again."
    constant = replace(normal, features=np.zeros((400, 1)))
    if not np.isfinite(scores_of(fitted_on(constant), constant).owners).all():
        yield "Its scores must be finite for a single feature that never varies."


@stored("workbench_anomaly._Saved")
@dataclass(frozen=True)
class _SavedModel(Result):
    model: Model


detectors: Point[Fit] = Point("detector", reserved=frozenset({"auto"}), rules=_rules)
DetectorName = Annotated[str, Among(detectors)]


def detector(fit: Fitting) -> Fitting:
    """Offer a function from normal patches and a source of randomness to a `Model`, under its own name."""
    return detectors.register(fit, fit.__name__, fit)


def scores_of(model: Model, patches: Patches) -> Scores:
    """Return a model's scores of the patches and of their owners, in double precision."""
    scores = model.score(patches)
    if not isinstance(scores, Scores):
        scores = Scores(scores, patches.highest(scores))
    return Scores(np.asarray(scores.patches, np.float64), np.asarray(scores.owners, np.float64))
