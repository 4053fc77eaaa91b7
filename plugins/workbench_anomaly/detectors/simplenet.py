"""SimpleNet: a discriminator between normal features and noisy ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench import needs, stored
from workbench.toolkit import Network, seeded_torch
from workbench_anomaly.detector import detector
from workbench_anomaly.detectors.patchcore import locally_aware
from workbench_anomaly.detectors.training import MAX_PATCHES, train
from workbench_anomaly.patches import Floats, Patches

STEPS = 600
HIDDEN = 256
MARGIN = 0.5


@stored("workbench_anomaly.Discriminator")
@dataclass(frozen=True, eq=False)
class Discriminator:
    mean: Floats
    scale: float
    network: Network

    def score(self, patches: Patches) -> Floats:
        return -self.network((locally_aware(patches).features - self.mean) / self.scale)[:, 0]


@detector
@needs("neural", "torch")
def simplenet(normal: Patches, random: "np.random.Generator") -> Discriminator:
    """Train a discriminator to tell adapted features from the same with Gaussian noise (Liu et al., 2023).

    The adaptor is linear without a bias, the discriminator has two layers, and the loss is the truncated L1 at ±0.5.
    The paper's noise is fixed for its 1,536 features. Among the few of a log or a signal such noise would land on
    normal patches, so here it is measured against the features' spread and grows as their number falls.
    """
    features = locally_aware(normal).sample(MAX_PATCHES, random)
    mean, scale = features.mean(0), float(np.sqrt(features.var(0).mean() + normal.resolution**2))
    width = features.shape[1]
    noise = 5 / np.sqrt(width)
    with seeded_torch(random) as torch:
        adaptor = torch.nn.Linear(width, width, bias=False)
        torch.nn.init.eye_(adaptor.weight)
        first, last = torch.nn.Linear(width, HIDDEN), torch.nn.Linear(HIDDEN, 1)
        norm = torch.nn.BatchNorm1d(HIDDEN)
        discriminator = torch.nn.Sequential(first, norm, torch.nn.LeakyReLU(Network.slope), last)

        def loss(batch: Any) -> Any:
            adapted = adaptor(batch)
            noisy = adapted + noise * torch.randn_like(adapted)
            true, fake = discriminator(torch.cat([adapted, noisy])).chunk(2)
            return (MARGIN - true).clamp(min=0).mean() + (MARGIN + fake).clamp(min=0).mean()

        train({adaptor: 1e-4, discriminator: 2e-3}, loss, (features - mean) / scale, STEPS)
        # The adaptor, the first layer and its normalisation are all linear, so they fold into one.
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        weight = gain[:, None] * first.weight @ adaptor.weight
        bias = gain * (first.bias - norm.running_mean) + norm.bias
    return Discriminator(mean, scale, Network.of((weight, bias), (last.weight, last.bias)))
