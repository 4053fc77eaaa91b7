"""Small networks: trained with torch, then kept and applied as arrays, so that scoring needs no extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from workbench.errors import require
from workbench.model.program import Floats
from workbench.storage.stored_types import stored

if TYPE_CHECKING:
    from torch import Tensor


@stored("workbench.Network")
@dataclass(frozen=True, eq=False)
class Network:
    """Linear layers with a leaky ReLU between each two."""

    slope: ClassVar[float] = 0.2

    weights: list[Floats]
    biases: list[Floats]

    @classmethod
    def of(cls, *layers: "tuple[Tensor, Tensor]") -> "Network":
        weights = [weight.detach().cpu().numpy() for weight, _ in layers]
        return cls(weights, [bias.detach().cpu().numpy() for _, bias in layers])

    def __call__(self, features: Floats) -> Floats:
        batches = np.array_split(features, 1 + len(features) // 20_000)
        return np.concatenate([self._forward(batch) for batch in batches])

    def _forward(self, values: Floats) -> Floats:
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            values = (np.maximum(values, self.slope * values) if depth else values) @ weight.T + bias
        return values


@contextmanager
def seeded_torch(random: "np.random.Generator") -> Iterator[Any]:
    """Yield torch, seeded and on a GPU where there is one. The caller's own random state is put back."""
    require("neural", "torch")
    import torch

    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    threads = torch.get_num_threads()
    # Steps this small gain little from more, and crawl if another process wants a core.
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(), device:
            torch.manual_seed(random.integers(2**31))
            yield torch
    finally:
        torch.set_num_threads(threads)
