"""A multilayer perceptron, and its losses."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from workbench.toolkit import Network, seeded_torch
from workbench_learning.models.steps import Linear, Predictor
from workbench_learning.models.training import Training

HIDDEN = 64
BATCH = 256


def focal_loss(logits: Any, classes: Any, alpha: float | None, gamma: float) -> Any:
    """Return each row's -α (1 - p)^γ log p, where p is the probability of its class (Lin et al., 2017).

    `alpha` weighs class 1, and `1 - alpha` the others. Without it and with `gamma` 0, this is cross-entropy.
    """
    log_p = logits.log_softmax(1).gather(1, classes[:, None])[:, 0]
    loss = -((1 - log_p.exp()).clamp(min=1e-12) ** gamma) * log_p
    return loss if alpha is None else loss * (alpha * (classes == 1) + (1 - alpha) * (classes != 1))


def mlp(training: Training, steps: Sequence[float]) -> list[Predictor]:
    """Two hidden layers. One run gives the networks after each number of steps."""
    objective, classes = training.objective, training.classes
    alpha, gamma = (objective.alpha, objective.gamma) if objective.loss == "focal" else (None, 0.0)
    centre, spread = (0, 1) if classes else (training.answers.mean(), training.answers.std() or 1)
    ending = np.array([[-1.0], [1.0]]) if classes == 2 else spread * np.eye(classes or 1)
    weights = np.ones(len(training.answers)) if training.weights is None else training.weights
    networks: dict[float, Predictor] = {}
    with seeded_torch(np.random.default_rng(training.seed)) as torch:
        arrays = training.standard, (training.answers - centre) / spread, weights
        matrix, answers, weights = (torch.tensor(each, dtype=torch.float32) for each in arrays)
        layers = [
            torch.nn.Linear(*pair) for pair in pairwise((matrix.shape[1], HIDDEN, HIDDEN, classes or 1))
        ]
        network = torch.nn.Sequential(
            *(each for layer in layers for each in (torch.nn.LeakyReLU(Network.slope), layer))
        )[1:]
        optimiser = torch.optim.AdamW(network.parameters(), 2e-3, fused=True)
        for step in range(1, int(max(steps)) + 1):
            rows = torch.randint(len(matrix), (BATCH,))
            outputs = network(matrix[rows])
            losses = (
                focal_loss(outputs, answers[rows].long(), alpha, gamma)
                if classes
                else (outputs[:, 0] - answers[rows]) ** 2
            )
            optimiser.zero_grad()
            (losses * weights[rows]).mean().backward()
            optimiser.step()
            if step in steps:
                kept = Network.of(*((each.weight.clone(), each.bias.clone()) for each in layers))
                networks[step] = training.scaled(kept, Linear(ending, np.array([centre], float)))
    return [networks[each] for each in steps]
