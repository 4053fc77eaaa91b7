"""Reconstruction through a narrow network."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, cast

import numpy as np

from workbench import needs, stored
from workbench.toolkit import Network, seeded_torch
from workbench_anomaly.detector import detector
from workbench_anomaly.detectors.training import MAX_PATCHES, train
from workbench_anomaly.patches import Floats, Patches

STEPS = 500
NOISE = 2.0
"""In units of the features' spread."""


@stored("workbench_anomaly.Reconstruction")
@dataclass(frozen=True, eq=False)
class Reconstruction:
    mean: Floats
    scale: float
    network: Network

    def score(self, patches: Patches) -> Floats:
        features = (patches.features - self.mean) / self.scale
        return cast(Floats, np.linalg.norm(self.network(features) - features, axis=1))


@detector
@needs("neural", "torch")
def autoencoder(normal: Patches, random: "np.random.Generator") -> Reconstruction:
    """Score a patch by the error of its reconstruction by a network (Sakurada and Yairi, 2014).

    This is the paper's denoising form: the network learns to undo noise. With the few features of a log or a signal,
    a plain one would learn to copy its input, anomalies included.
    """
    features = normal.sample(MAX_PATCHES, random)
    mean, scale = features.mean(0), float(np.sqrt(features.var(0).mean() + normal.resolution**2))
    width = features.shape[1]
    hidden = int(np.clip(2 * width, 64, 256))
    with seeded_torch(random) as torch:
        sizes = width, hidden, int(np.clip(width // 2, 1, 64)), hidden, width
        layers = [torch.nn.Linear(*pair) for pair in pairwise(sizes)]
        network = torch.nn.Sequential(layers[0])
        for layer in layers[1:]:
            network.extend([torch.nn.LeakyReLU(Network.slope), layer])

        def loss(batch: Any) -> Any:
            return (network(batch + NOISE * torch.randn_like(batch)) - batch).square().mean()

        train({network: 3e-3}, loss, (features - mean) / scale, STEPS)
    return Reconstruction(mean, scale, Network.of(*((layer.weight, layer.bias) for layer in layers)))
