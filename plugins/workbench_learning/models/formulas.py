"""Models that are a formula: linear ones, kernels, neighbours and naive Bayes."""

import numpy as np

from workbench import InputError
from workbench_learning.features import Floats, Scaling
from workbench_learning.models.steps import (
    Gaussians,
    Linear,
    LogOdds,
    Neighbours,
    Predictor,
    Products,
    Radial,
)
from workbench_learning.models.training import Training

MAX_POLYNOMIAL_COLUMNS = 60
MAX_SVM_ROWS = 5_000
MAX_NEIGHBOUR_ROWS = 50_000


def penalised(training: Training, penalty: float, l1_share: float = 0.0) -> Predictor:
    return training.scaled(linear(training, training.standard, penalty, l1_share))


def polynomial(training: Training, penalty: float) -> Predictor:
    if training.numeric > MAX_POLYNOMIAL_COLUMNS:
        raise InputError(
            f"A polynomial takes {MAX_POLYNOMIAL_COLUMNS} numeric columns, and there are {training.numeric}. "
            "Choose some with select_features."
        )
    products = Products(training.numeric)
    expanded = products(training.standard)
    scaling = Scaling.of(expanded, expanded.shape[1])
    return training.scaled(products, scaling, linear(training, scaling(expanded), penalty, 0))


def linear(training: Training, matrix: Floats, penalty: float, l1_share: float) -> Linear:
    """The penalty is for the mean loss, with the answer in deviations, so one grid suits all data."""
    from sklearn import linear_model

    rows = len(matrix)
    if training.classes:
        solver = (
            "lbfgs" if not l1_share else "liblinear" if (l1_share, training.classes) == (1, 2) else "saga"
        )
        strength = 1 / (rows * max(penalty, 1e-8))
        estimator = linear_model.LogisticRegression(
            C=strength,
            l1_ratio=l1_share,
            solver=solver,
            max_iter=300,
            intercept_scaling=10,
            random_state=training.seed,
        )
    elif l1_share:
        l1, l2 = penalty * l1_share * (training.answers.std() or 1), penalty * (1 - l1_share)
        estimator = linear_model.ElasticNet(l1 + l2, l1_ratio=l1 / (l1 + l2))
    else:
        estimator = linear_model.Ridge(rows * penalty) if penalty else linear_model.LinearRegression()
    return Linear.of(training.fitted(estimator, matrix))


def svm(training: Training, cost: float) -> Predictor:
    """Its time grows with the square of the rows, so it learns from a part. Several classes get a machine each."""
    from sklearn.svm import SVC, SVR

    part = training.at_most(MAX_SVM_ROWS)
    matrix, gamma = training.scaling(part.matrix), 1 / part.matrix.shape[1]
    if part.classes:
        sides = [part.answers == each for each in ([1] if part.classes == 2 else range(part.classes))]
        machines = [SVC(C=cost, gamma=gamma).fit(matrix, each, part.weights) for each in sides]
    else:
        spread = part.answers.std() or 1
        machines = [part.fitted(SVR(C=cost * spread, epsilon=spread / 10, gamma=gamma), matrix)]
    weights = np.zeros((len(matrix), len(machines)))
    for column, machine in enumerate(machines):
        weights[machine.support_, column] = machine.dual_coef_[0]
    support = weights.any(1)
    bias = np.concatenate([machine.intercept_ for machine in machines])
    return training.scaled(Radial(matrix[support], gamma), Linear(weights[support], bias))


def knn(training: Training, k: int) -> Predictor:
    part = training.at_most(MAX_NEIGHBOUR_ROWS)
    bank = training.scaling(part.matrix)
    if not part.classes:
        return training.scaled(Neighbours(bank, part.answers[:, None], k))
    return training.scaled(Neighbours(bank, np.eye(part.classes)[part.answers.astype(int)], k), LogOdds())


def naive_bayes(training: Training, smoothing: float) -> Predictor:
    from sklearn.naive_bayes import GaussianNB

    fitted = training.fitted(GaussianNB(var_smoothing=smoothing))
    return training.scaled(Gaussians(fitted.theta_, fitted.var_ + 1e-12, fitted.class_prior_))
