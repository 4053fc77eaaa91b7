"""Trees, and the ways of combining them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from workbench_learning.features import Floats, Integers
from workbench_learning.models.steps import Chain, Forest, LogOdds, Pairs, Predictor, WeightedMedian
from workbench_learning.models.training import Training

TREES = 100
MAX_PAIRED_COLUMNS = 12
MAX_PAIRED_ROWS = 100_000
MAX_ABSOLUTE_ROWS = 80_000
LEARNING_RATE = 0.05
FEATURE_SHARE = 0.3
LEAF_GROUPS = 4
SHRINKAGE = 1.0

Tree = tuple[Integers, Floats, Floats]
"""The links, thresholds and values of a `Forest` with one root."""


def boosting(training: Training, rounds: Sequence[float]) -> list[Predictor]:
    """One fit gives the models of all lengths. Where there are few numeric columns, the trees also see their pairs."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    if training.objective.absolute:  # A median for every leaf takes long.
        training = training.at_most(MAX_ABSOLUTE_ROWS)
    # Rows of one case or batch say much the same, so it is the groups that limit how fine a tree may be.
    rows = len(training.answers)
    groups = training.groups or rows
    paired = (
        training.numeric <= MAX_PAIRED_COLUMNS and rows <= MAX_PAIRED_ROWS and not training.objective.absolute
    )
    pairs = Pairs(training.numeric * paired)
    matrix = pairs(training.matrix)
    matrix[:, np.isnan(matrix).all(0)] = 0
    shared = {
        "max_iter": int(max(rounds)),
        "learning_rate": LEARNING_RATE,
        "max_leaf_nodes": int(np.clip(groups**0.5 / 5, 6, 31)),
        "min_samples_leaf": int(np.clip(rows // 20, 1, max(10, LEAF_GROUPS * rows / groups))),
        "max_features": FEATURE_SHARE if matrix.shape[1] > 5 else 1.0,
        "l2_regularization": SHRINKAGE,
        "early_stopping": training.validation is not None,
        "n_iter_no_change": 40,
        "tol": 0,
        "random_state": training.seed,
    }
    loss = "absolute_error" if training.objective.absolute else "squared_error"
    estimator = (
        HistGradientBoostingClassifier(**shared)
        if training.classes
        else HistGradientBoostingRegressor(loss, **shared)
    )
    watched = {}
    if training.validation:
        held, answers = training.validation
        watched = {"X_val": pairs(held), "y_val": answers, "sample_weight_val": training.weights_for(answers)}
    estimator.fit(matrix, training.answers, training.weights, **watched)
    outputs = estimator.n_trees_per_iteration_
    trees = [
        _boosted(each.nodes, output, outputs)
        for step in estimator._predictors
        for output, each in enumerate(step)
    ]
    forest = _forest(trees, estimator._baseline_prediction[0])
    return [Chain([pairs, replace(forest, roots=forest.roots[: int(each) * outputs])]) for each in rounds]


def _boosted(nodes: Any, output: int, outputs: int) -> Tree:
    left, right = nodes["left"], nodes["right"]
    feature = np.where(nodes["is_leaf"], -1, nodes["feature_idx"])
    links = np.stack([feature, left, right, np.where(nodes["missing_go_to_left"], left, right)], 1)
    return links, nodes["num_threshold"], nodes["value"][:, None] * (np.arange(outputs) == output)


def tree(training: Training, depth: int) -> Predictor:
    return _averaged(training, [training.fitted(_tree(training, max_depth=depth))])


def bagging(training: Training, leaf_rows: int) -> Predictor:
    """A forest whose every split may use every column is bagged trees."""
    return random_forest(training, leaf_rows, feature_share=1.0)


def random_forest(training: Training, leaf_rows: int, feature_share: float = 0.35) -> Predictor:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    kind = RandomForestClassifier if training.classes else RandomForestRegressor
    forest = kind(
        TREES, min_samples_leaf=leaf_rows, max_features=feature_share, random_state=training.seed, n_jobs=-1
    )
    return _averaged(training, training.fitted(forest).estimators_)


def adaboost(training: Training, depth: int) -> Predictor:
    from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor

    kind = AdaBoostClassifier if training.classes else AdaBoostRegressor
    try:
        fitted = training.fitted(kind(_tree(training, max_depth=depth), random_state=training.seed))
    except ValueError:  # Its first tree is no better than chance.
        return tree(training, depth)
    trees = [_plain(each.tree_) for each in fitted.estimators_]
    weights = fitted.estimator_weights_[: len(trees)] + 1e-12
    if not training.classes:
        return training.scaled(WeightedMedian([_forest([each], np.zeros(1)) for each in trees], weights))
    votes = np.eye(training.classes) if training.classes > 2 else np.array([[-1.0], [1.0]])
    voters = [
        (*each[:2], weight * votes[each[2].argmax(1)]) for each, weight in zip(trees, weights, strict=True)
    ]
    return training.scaled(_forest(voters, np.zeros(votes.shape[1])))


def _tree(training: Training, **settings: int) -> Any:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    return (DecisionTreeClassifier if training.classes else DecisionTreeRegressor)(
        random_state=training.seed, **settings
    )


def _averaged(training: Training, estimators: Sequence[Any]) -> Predictor:
    trees = [_plain(each.tree_) for each in estimators]
    forest = _forest(trees, np.zeros(trees[0][2].shape[1]))
    return training.scaled(
        replace(forest, values=forest.values / len(trees)), *[LogOdds()] * bool(training.classes)
    )


def _plain(fitted: Any) -> Tree:
    left, right = fitted.children_left, fitted.children_right
    links = np.stack([np.where(left < 0, -1, fitted.feature), left, right, left], 1)
    # These trees compare in single precision: a value goes left if it rounds to no more than the threshold.
    below = fitted.threshold.astype(np.float32)
    below = np.where(below > fitted.threshold, np.nextafter(below, -np.inf), below)
    return links, (below.astype(float) + np.nextafter(below, np.inf)) / 2, fitted.value[:, 0]


def _forest(trees: Sequence[Tree], base: Floats) -> Forest:
    links, thresholds, values = zip(*trees, strict=True)
    roots = np.cumsum([0, *map(len, links[:-1])])
    joined = np.concatenate(
        [each + np.array([0, root, root, root]) for each, root in zip(links, roots, strict=True)]
    )
    return Forest(roots, joined.astype(np.int32), np.concatenate(thresholds), np.concatenate(values), base)
