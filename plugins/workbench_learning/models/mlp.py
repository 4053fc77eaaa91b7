"""A multilayer perceptron, and its losses."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from workbench.toolkit import Network, seeded_torch
from workbench_learning.models.predictors import Linear, Predictor
from workbench_learning.models.training_set import TrainingSet

HIDDEN = 64
BATCH = 256


def focal_loss(logits: Any, classes: Any, alpha: float | None, gamma: float) -> Any:
    """Return each row's -α (1 - p)^γ log p, where p is the probability of its class (Lin et al., 2017).

    `alpha` weighs class 1, and `1 - alpha` the others. Without it and with `gamma` 0, this is cross-entropy.
    """
    log_p = logits.log_softmax(1).gather(1, classes[:, None])[:, 0]
    loss = -((1 - log_p.exp()).clamp(min=1e-12) ** gamma) * log_p
    return loss if alpha is None else loss * (alpha * (classes == 1) + (1 - alpha) * (classes != 1))


def mlp(training: TrainingSet, steps: Sequence[float]) -> list[Predictor]:
    """Return a network of two hidden layers after each number of steps, all from one run."""
    objective, classes = training.objective, training.classes
    focus = (objective.alpha, objective.gamma) if objective.loss == "focal" else (None, 0.0)
    centre, spread = (0, 1) if classes else (training.y.mean(), training.y.std() or 1)
    ending = np.array([[-1.0], [1.0]]) if classes == 2 else spread * np.eye(classes or 1)
    weights = np.ones(len(training.y)) if training.weights is None else training.weights
    networks: dict[float, Predictor] = {}
    with seeded_torch(np.random.default_rng(training.seed)) as torch:
        arrays = training.scaled, (training.y - centre) / spread, weights
        matrix, y, weights = (torch.tensor(array, dtype=torch.float32) for array in arrays)
        widths = matrix.shape[1], HIDDEN, HIDDEN, classes or 1
        layers = [torch.nn.Linear(*pair) for pair in pairwise(widths)]
        activation = torch.nn.LeakyReLU(Network.slope)
        network = torch.nn.Sequential(layers[0], activation, layers[1], activation, layers[2])
        optimiser = torch.optim.AdamW(network.parameters(), 2e-3, fused=True)
        for step in range(1, int(max(steps)) + 1):
            rows = torch.randint(len(matrix), (BATCH,))
            outputs, truth = network(matrix[rows]), y[rows]
            losses = focal_loss(outputs, truth.long(), *focus) if classes else (outputs[:, 0] - truth) ** 2
            optimiser.zero_grad()
            (losses * weights[rows]).mean().backward()
            optimiser.step()
            if step in steps:
                kept = Network.of(*((layer.weight.clone(), layer.bias.clone()) for layer in layers))
                networks[step] = training.pipeline(kept, Linear(ending, np.array([centre], float)))
    return [networks[step] for step in steps]
