from itertools import product
from typing import get_args

import numpy as np
import polars as pl
import pytest
import torch
from pytest import approx
from sklearn import ensemble, linear_model, naive_bayes, neighbors, svm, tree

import workbench as wb
from sample_tables import castings
from workbench_learning.models import formulas, trees
from workbench_learning.models.families import CLASSIFIERS, ModelName
from workbench_learning.models.mlp import focal_loss, mlp
from workbench_learning.models.predictors import Softmax
from workbench_learning.models.training_set import Objective, TrainingSet, mean_loss

ROW = pl.int_range(pl.len())


def models_and_targets():
    for model, target in product(get_args(ModelName), ("reject", "strength", "band")):
        is_slow = model in ("mlp", "bagging", "random-forest", "adaboost")
        is_slow |= (model, target) == ("gradient-boosting", "band")
        yield pytest.param(model, target, marks=[pytest.mark.slow] if is_slow else [])


@pytest.mark.parametrize(("model", "target"), list(models_and_targets()))
def test_every_model_learns_and_its_file_predicts_the_same(model, target, tmp_path):
    table = castings(300).with_columns(band=pl.format("band {}", pl.col("heat").clip(680, 729) // 20))
    table = table.select("heat", "speed", "mould", target, noise=pl.when(ROW % 5 > 0).then("noise"))
    if target == "strength" and model in CLASSIFIERS:
        with pytest.raises(wb.InputError, match="is for classes"):
            wb.train(table, target=target, model=model)
        return
    result = wb.train(table, target=target, model=model, test=0.4)
    assert result.metrics["r2" if target == "strength" else "roc_auc"] > 0.7
    assert result.signal
    assert result.importance["column"][0] in ("heat", "speed" if target == "strength" else "heat")
    assert wb.predict(result.save(tmp_path / "a.model"), table).table.equals(wb.predict(result, table).table)


def training(classes):
    random = np.random.default_rng(0)
    matrix = random.normal(size=(400, 4)).round(1)
    signal = matrix[:, 0] * matrix[:, 1] + matrix[:, 2] + random.normal(size=400)
    answers = np.digitize(signal, [0, 1][: classes - 1]).astype(float) if classes else signal
    return TrainingSet(matrix, 4, answers, classes, Objective(), seed=0)


def log_odds(shares):
    return np.diff(np.log(shares + 0.005))[:, 0]


FOREST = {"n_estimators": 100, "min_samples_leaf": 5, "max_features": 0.35, "random_state": 0}


@pytest.mark.parametrize(
    ("classes", "fit", "setting", "estimator", "answer"),
    [
        (0, formulas.penalised, 0, linear_model.LinearRegression(), "predict"),
        (0, formulas.knn, 3, neighbors.KNeighborsRegressor(3), "predict"),
        (0, trees.tree, 6, tree.DecisionTreeRegressor(max_depth=6, random_state=0), "predict"),
        (0, trees.random_forest, 5, ensemble.RandomForestRegressor(**FOREST), "predict"),
        (
            0,
            trees.adaboost,
            3,
            ensemble.AdaBoostRegressor(tree.DecisionTreeRegressor(max_depth=3), random_state=0),
            "predict",
        ),
        (2, trees.random_forest, 5, ensemble.RandomForestClassifier(**FOREST), "predict_proba"),
        (2, formulas.svm, 10, svm.SVC(C=10, gamma=0.25), "decision_function"),
    ],
)
def test_a_models_arrays_predict_what_scikit_learns_estimator_does(classes, fit, setting, estimator, answer):
    data = training(classes)
    new = np.random.default_rng(1).normal(size=(200, 4))
    new = new if fit is formulas.knn else new.round(2)
    expected = getattr(estimator.fit(data.scaled, data.y), answer)(data.scaler(new))
    assert fit(data, setting)(new)[:, 0] == approx(
        log_odds(expected) if expected.ndim > 1 else expected, abs=1e-6
    )


def test_naive_bayes_and_adaboost_choose_scikit_learns_class():
    data = training(3)
    boosted = ensemble.AdaBoostClassifier(tree.DecisionTreeClassifier(max_depth=3), random_state=0)
    for predictor, estimator in (
        (formulas.naive_bayes(data, 1e-9), naive_bayes.GaussianNB()),
        (trees.adaboost(data, 3), boosted),
    ):
        assert (
            predictor(data.matrix).argmax(1) == estimator.fit(data.scaled, data.y).predict(data.scaled)
        ).all()


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_boosted_trees_predict_what_scikit_learns_do_with_missing_values(classes, monkeypatch):
    kind = ensemble.HistGradientBoostingClassifier if classes else ensemble.HistGradientBoostingRegressor
    fit, fitted, data = kind.fit, [], training(classes)
    monkeypatch.setattr(kind, "fit", lambda *given, **more: fitted.append(fit(*given, **more)))
    data.matrix[::5, 0] = np.nan
    (predictor,) = trees.boosting(data, [20])
    expected = getattr(fitted[0], "decision_function" if classes else "predict")(
        predictor.steps[0](data.matrix)
    )
    assert predictor(data.matrix).ravel() == approx(expected.ravel())


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_network_gets_better_with_its_steps(classes):
    data = training(classes)
    losses = []
    for network in mlp(data, [1, 60]):
        scores = network(data.matrix)
        losses.append(mean_loss(Softmax()(scores) if classes else scores, data.y, absolute=False))
    assert losses[1] < 0.8 * losses[0]


def test_the_focal_loss_without_focus_is_cross_entropy():
    logits, classes = torch.randn(50, 3, generator=torch.Generator().manual_seed(0)) * 5, torch.arange(50) % 3
    assert focal_loss(logits, classes, None, 0).numpy() == approx(
        torch.nn.functional.cross_entropy(logits, classes, reduction="none").numpy()
    )


def test_the_focal_loss_is_its_papers():
    logits = torch.tensor([[0.1, 0.9], [0.1, 0.9]]).log()
    expected = [-0.25 * 0.1**2 * np.log(0.9), -0.75 * 0.9**2 * np.log(0.1)]
    assert focal_loss(logits, torch.tensor([1, 0]), 0.25, 2).tolist() == approx(expected, rel=1e-5)


def test_coefficients_and_odds_ratios_are_the_true_ones():
    table = castings(20_000)
    odds = wb.train(table.drop("strength"), target="reject", model="logistic").coefficients
    assert odds["odds_ratio"].to_list() == approx(
        [np.exp(0.1), 1, 1, 1, *[np.exp(1.5) if "B" in name else 1 for name in odds["feature"][4:]]], rel=0.2
    )
    linear = dict(wb.train(table.drop("reject"), target="strength", model="linear").coefficients.rows())
    assert linear == approx(
        {"heat": 0.5, "speed": -8, "noise": 0, "mould = A": 0, "mould = B": 0, "mould = C": 10}, abs=0.15
    )
