"""Samplers for rare classes, models that are scored honestly, and predictions for running cases."""

from workbench_learning.cases.predicting import predict_cases, predict_outcome, predict_remaining_time
from workbench_learning.evaluation import Evaluation, model_of_evaluation
from workbench_learning.model import Model, read_model, write_model
from workbench_learning.predict import predict
from workbench_learning.sampling.compare import compare_samplers
from workbench_learning.sampling.over import adasyn, borderline_smote, random_over, smote
from workbench_learning.sampling.resample import resample, table_of_resampled
from workbench_learning.sampling.sampler import Draw, Points, Sampler, sampler, samplers
from workbench_learning.sampling.under import condensed, one_sided, random_under, tomek
from workbench_learning.selection import select_features
from workbench_learning.train import train

__all__ = [
    "Draw",
    "Evaluation",
    "Model",
    "Points",
    "Sampler",
    "adasyn",
    "borderline_smote",
    "compare_samplers",
    "condensed",
    "model_of_evaluation",
    "one_sided",
    "predict",
    "predict_cases",
    "predict_outcome",
    "predict_remaining_time",
    "random_over",
    "random_under",
    "read_model",
    "resample",
    "sampler",
    "samplers",
    "select_features",
    "smote",
    "table_of_resampled",
    "tomek",
    "train",
    "write_model",
]
