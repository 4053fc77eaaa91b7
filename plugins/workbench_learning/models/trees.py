"""Trees, and the ways of combining them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from workbench_learning.data.features import Floats, Integers
from workbench_learning.models.predictors import Forest, LogOdds, Pairs, Pipeline, Predictor, WeightedMedian
from workbench_learning.models.training_set import TrainingSet

TREES = 100
MAX_PAIRED_COLUMNS = 12
MAX_PAIRED_ROWS = 100_000
MAX_ABSOLUTE_ROWS = 80_000
LEARNING_RATE = 0.05
FEATURE_SHARE = 0.3
LEAF_GROUPS = 4
SHRINKAGE = 1.0


class Tree(NamedTuple):
    """The arrays of a `Forest` with one root."""

    links: Integers
    thresholds: Floats
    values: Floats


def boosting(training: TrainingSet, rounds: Sequence[float]) -> list[Predictor]:
    """Return gradient-boosted trees of each length, from one fit. Few numeric columns are also seen in pairs."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    absolute = training.objective.absolute
    if absolute:  # A median for every leaf takes long.
        training = training.at_most(MAX_ABSOLUTE_ROWS)
    # Rows of one case or batch say much the same, so it is the groups that limit how fine a tree may be.
    rows = len(training.y)
    groups = training.groups or rows
    paired = training.numeric <= MAX_PAIRED_COLUMNS and rows <= MAX_PAIRED_ROWS and not absolute
    pairs = Pairs(training.numeric if paired else 0)
    matrix = pairs(training.matrix)
    matrix[:, np.isnan(matrix).all(0)] = 0
    settings = {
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
    if training.classes:
        estimator = HistGradientBoostingClassifier(**settings)
    else:
        loss = "absolute_error" if absolute else "squared_error"
        estimator = HistGradientBoostingRegressor(loss, **settings)
    validation = {}
    if training.validation:
        held_out, y = training.validation
        validation = {"X_val": pairs(held_out), "y_val": y, "sample_weight_val": training.weights_for(y)}
    estimator.fit(matrix, training.y, training.weights, **validation)
    outputs, steps = estimator.n_trees_per_iteration_, estimator._predictors
    trees = [_boosted(step[output].nodes, output, outputs) for step in steps for output in range(outputs)]
    forest = _forest(trees, estimator._baseline_prediction[0])
    shortened = (replace(forest, roots=forest.roots[: int(count) * outputs]) for count in rounds)
    return [Pipeline([pairs, first_trees]) for first_trees in shortened]


def _boosted(nodes: Any, output: int, outputs: int) -> Tree:
    left, right = nodes["left"], nodes["right"]
    feature = np.where(nodes["is_leaf"], -1, nodes["feature_idx"])
    links = np.stack([feature, left, right, np.where(nodes["missing_go_to_left"], left, right)], 1)
    return Tree(links, nodes["num_threshold"], nodes["value"][:, None] * (np.arange(outputs) == output))


def tree(training: TrainingSet, depth: int) -> Predictor:
    return _averaged(training, [training.fit(_tree_estimator(training, depth))])


def bagging(training: TrainingSet, leaf_rows: int) -> Predictor:
    """A forest whose every split may use every column is bagged trees."""
    return random_forest(training, leaf_rows, feature_share=1.0)


def random_forest(training: TrainingSet, leaf_rows: int, feature_share: float = 0.35) -> Predictor:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    kind = RandomForestClassifier if training.classes else RandomForestRegressor
    settings = {"min_samples_leaf": leaf_rows, "max_features": feature_share, "random_state": training.seed}
    return _averaged(training, training.fit(kind(TREES, n_jobs=-1, **settings)).estimators_)


def adaboost(training: TrainingSet, depth: int) -> Predictor:
    from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor

    kind = AdaBoostClassifier if training.classes else AdaBoostRegressor
    try:
        fitted = training.fit(kind(_tree_estimator(training, depth), random_state=training.seed))
    except ValueError:  # Its first tree is no better than chance.
        return tree(training, depth)
    members = [_plain_tree(estimator.tree_) for estimator in fitted.estimators_]
    weights = fitted.estimator_weights_[: len(members)] + 1e-12
    if not training.classes:
        forests = [_forest([member], np.zeros(1)) for member in members]
        return training.pipeline(WeightedMedian(forests, weights))
    votes = np.eye(training.classes) if training.classes > 2 else np.array([[-1.0], [1.0]])
    voters = [
        member._replace(values=weight * votes[member.values.argmax(1)])
        for member, weight in zip(members, weights, strict=True)
    ]
    return training.pipeline(_forest(voters, np.zeros(votes.shape[1])))


def _tree_estimator(training: TrainingSet, depth: int) -> Any:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    kind = DecisionTreeClassifier if training.classes else DecisionTreeRegressor
    return kind(max_depth=depth, random_state=training.seed)


def _averaged(training: TrainingSet, estimators: Sequence[Any]) -> Predictor:
    trees = [_plain_tree(estimator.tree_) for estimator in estimators]
    total = _forest(trees, np.zeros(trees[0].values.shape[1]))
    mean = replace(total, values=total.values / len(trees))
    return training.pipeline(mean, LogOdds()) if training.classes else training.pipeline(mean)


def _plain_tree(fitted: Any) -> Tree:
    left, right = fitted.children_left, fitted.children_right
    links = np.stack([np.where(left < 0, -1, fitted.feature), left, right, left], 1)
    # These trees compare in single precision: a value goes left if it rounds to no more than the threshold.
    below = fitted.threshold.astype(np.float32)
    below = np.where(below > fitted.threshold, np.nextafter(below, -np.inf), below)
    return Tree(links, (below.astype(float) + np.nextafter(below, np.inf)) / 2, fitted.value[:, 0])


def _forest(trees: Sequence[Tree], base: Floats) -> Forest:
    links, thresholds, values = zip(*trees, strict=True)
    roots = np.cumsum([0, *map(len, links[:-1])])
    joined = np.concatenate(links).astype(np.int32)
    joined[:, 1:] += np.repeat(roots, list(map(len, links)))[:, None]  # The children move with their root.
    return Forest(roots, joined, np.concatenate(thresholds), np.concatenate(values), base)
