"""What every encoder makes and every detector scores."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from workbench import stored
from workbench.toolkit import Floats as Floats
from workbench.toolkit import Integers as Integers


@stored("workbench_anomaly.Patches")
@dataclass(frozen=True, eq=False)
class Patches:
    """Feature vectors, each with its position and its owner: an event of a case, a square of an image, a whole row."""

    features: Floats
    """A row for each patch, all finite and on comparable scales."""
    position: Integers
    """Patches at one position are comparable: the same activity, series, or square of the images."""
    owner: Integers
    """The case, row or image, counted from 0. An owner's patches stand together, and it has at least one."""
    resolution: float
    """A difference in a feature that is too small to matter."""
    side: int = 0
    """For images, the side of the square that an owner's patches fill row by row."""

    def __len__(self) -> int:
        return len(self.features)

    @cached_property
    def starts(self) -> Integers:
        """Each owner's first patch."""
        return np.flatnonzero(np.diff(self.owner, prepend=-1))

    @property
    def sizes(self) -> Integers:
        """Each owner's number of patches."""
        return np.diff(self.starts, append=len(self))

    @property
    def owners(self) -> int:
        return len(self.starts)

    def of(self, chosen: NDArray[np.bool_]) -> "Patches":
        """Return the patches of the chosen owners, who are counted anew."""
        kept = chosen[self.owner]
        owner = (np.cumsum(chosen) - 1)[self.owner[kept]]
        return replace(self, features=self.features[kept], position=self.position[kept], owner=owner)

    def at_most(self, most: int, random: "np.random.Generator") -> "Patches":
        """Return random whole owners with about this many patches between them."""
        if len(self) <= most:
            return self
        return self.of(random.permutation(self.owners) < max(1, most * self.owners // len(self)))

    def sample(self, most: int, random: "np.random.Generator") -> Floats:
        """Return the features of at most this many random patches."""
        if len(self) <= most:
            return self.features
        return self.features[random.choice(len(self), most, replace=False)]

    def highest(self, values: Floats) -> Floats:
        """Return the highest value of each owner's patches."""
        return np.maximum.reduceat(values, self.starts)

    def worst(self, scores: Floats) -> Integers:
        """Return each owner's first patch with its highest score."""
        highest = np.flatnonzero(scores == self.highest(scores)[self.owner])
        return highest[np.diff(self.owner[highest], prepend=-1) > 0]
