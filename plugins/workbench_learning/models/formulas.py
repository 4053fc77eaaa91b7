"""Models that are a formula: linear ones, kernels, neighbours and naive Bayes."""

import numpy as np

from workbench import InputError
from workbench_learning.data.features import Floats, Scaler
from workbench_learning.models import predictors
from workbench_learning.models.predictors import Linear, Predictor
from workbench_learning.models.training_set import TrainingSet, one_hot

MAX_POLYNOMIAL_COLUMNS = 60
MAX_SVM_ROWS = 5_000
MAX_NEIGHBOUR_ROWS = 50_000


def penalised(training: TrainingSet, penalty: float, l1_share: float = 0.0) -> Predictor:
    return training.pipeline(linear(training, training.scaled, penalty, l1_share))


def polynomial(training: TrainingSet, penalty: float) -> Predictor:
    if training.numeric > MAX_POLYNOMIAL_COLUMNS:
        raise InputError(
            f"A polynomial takes {MAX_POLYNOMIAL_COLUMNS} numeric columns, and there are {training.numeric}. "
            "Choose some with select_features."
        )
    expand = predictors.Polynomial(training.numeric)
    expanded = expand(training.scaled)
    scaler = Scaler.of(expanded, expanded.shape[1])
    return training.pipeline(expand, scaler, linear(training, scaler(expanded), penalty, 0))


def linear(training: TrainingSet, matrix: Floats, penalty: float, l1_share: float) -> Linear:
    """Return a linear or logistic regression. The penalty is on the mean loss of a scaled `y`, whatever the data."""
    from sklearn import linear_model

    rows = len(matrix)
    if training.classes:
        solver = "saga" if l1_share else "lbfgs"
        if l1_share == 1 and training.classes == 2:
            solver = "liblinear"
        inverse = 1 / (rows * max(penalty, 1e-8))
        estimator = linear_model.LogisticRegression(C=inverse, l1_ratio=l1_share, solver=solver, max_iter=300)
        estimator.set_params(intercept_scaling=10, random_state=training.seed)
    elif l1_share:
        l1, l2 = penalty * l1_share * (training.y.std() or 1), penalty * (1 - l1_share)
        estimator = linear_model.ElasticNet(l1 + l2, l1_ratio=l1 / (l1 + l2))
    else:
        estimator = linear_model.Ridge(rows * penalty) if penalty else linear_model.LinearRegression()
    return Linear.of(training.fit(estimator, matrix))


def svm(training: TrainingSet, cost: float) -> Predictor:
    """Return a support vector machine, one-vs-rest for several classes. Its time grows with the rows squared."""
    from sklearn.svm import SVC, SVR

    part = training.at_most(MAX_SVM_ROWS)
    matrix, gamma = training.scaler(part.matrix), 1 / part.matrix.shape[1]
    if part.classes:
        labels = [1] if part.classes == 2 else range(part.classes)
        machines = [SVC(C=cost, gamma=gamma).fit(matrix, part.y == label, part.weights) for label in labels]
    else:
        spread = part.y.std() or 1
        machines = [part.fit(SVR(C=cost * spread, epsilon=spread / 10, gamma=gamma), matrix)]
    weights = np.zeros((len(matrix), len(machines)))
    for column, machine in enumerate(machines):
        weights[machine.support_, column] = machine.dual_coef_[0]
    support = weights.any(1)
    bias = np.concatenate([machine.intercept_ for machine in machines])
    return training.pipeline(predictors.RBF(matrix[support], gamma), Linear(weights[support], bias))


def knn(training: TrainingSet, k: int) -> Predictor:
    part = training.at_most(MAX_NEIGHBOUR_ROWS)
    bank = training.scaler(part.matrix)
    if not part.classes:
        return training.pipeline(predictors.Neighbours(bank, part.y[:, None], k))
    shares = predictors.Neighbours(bank, one_hot(part.y, part.classes), k)
    return training.pipeline(shares, predictors.LogOdds())


def naive_bayes(training: TrainingSet, smoothing: float) -> Predictor:
    from sklearn.naive_bayes import GaussianNB

    fitted = training.fit(GaussianNB(var_smoothing=smoothing))
    return training.pipeline(predictors.Gaussians(fitted.theta_, fitted.var_ + 1e-12, fitted.class_prior_))
