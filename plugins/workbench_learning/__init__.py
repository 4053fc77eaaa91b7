"""Samplers for rare classes, models that are scored honestly, and predictions for running cases."""

from workbench import sample
from workbench_learning.cases.analysers import predict_cases, predict_outcome, predict_remaining_time
from workbench_learning.cases.results import CaseForecast, CasePredictions
from workbench_learning.evaluation.report import Evaluation, model_of_evaluation
from workbench_learning.models.model import Model, read_model, write_model
from workbench_learning.pages import learning_pages
from workbench_learning.predict import Predictions, predict
from workbench_learning.sampling.compare import SamplerComparison, compare_samplers
from workbench_learning.sampling.over import adasyn, borderline_smote, random_over, smote
from workbench_learning.sampling.resample import Resampled, resample, table_of_resampled
from workbench_learning.sampling.sampler import Draw, Points, Sampler, sampler, samplers
from workbench_learning.sampling.under import condensed, one_sided, random_under, tomek
from workbench_learning.selection import FeatureSelection, select_features
from workbench_learning.train import train

__all__ = [
    "CaseForecast",
    "CasePredictions",
    "Draw",
    "Evaluation",
    "FeatureSelection",
    "Model",
    "Points",
    "Predictions",
    "Resampled",
    "SamplerComparison",
    "sampler",
    "smote",
]

_QUICK = {"model": "ridge"}
EXAMPLES = {
    **{name: {"target": "Product", **_QUICK} for name in ("train", "select_features")},
    "resample": {"target": "Product"},
    "compare_samplers": {"target": "Product", "only": "smote", "folds": 2, **_QUICK},
    "predict": {"model": lambda: train(sample("machine_shop"), target="Product", model="ridge")},
    "predict_outcome": {"longer_than": "3d", **_QUICK},
    "predict_cases": {"model": lambda: predict_remaining_time(sample("machine_shop"), model="ridge")},
}
"""What `check-plugin` runs the analysers on, besides its own samples."""
