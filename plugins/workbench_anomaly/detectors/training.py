"""The training loop of the detectors that are networks."""

from collections.abc import Callable
from typing import Any

from workbench import progress
from workbench_anomaly.patches import Floats

BATCH = 256
MAX_PATCHES = 100_000


def train(rates: dict[Any, float], loss: Callable[[Any], Any], features: Floats, steps: int) -> None:
    """Take Adam's steps on random batches, with a learning rate for each torch module that falls to zero."""
    import torch

    data = torch.tensor(features, dtype=torch.float32)
    groups = [{"params": module.parameters(), "lr": rate} for module, rate in rates.items()]
    optimiser = torch.optim.Adam(groups, weight_decay=1e-5, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for step in range(steps):
        optimiser.zero_grad()
        loss(data[torch.randint(len(data), (BATCH,))]).backward()
        optimiser.step()
        schedule.step()
        progress("Training", step + 1, steps)
