"""Scores of predictions against the labels that stayed outside the sandbox."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

from evigraph_sandbox.tables.layout import TableError
from evigraph_sandbox.tables.metrics import CALIBRATION_BINS

Array = NDArray[Any]
Scorer = Callable[[Array, Array], float]

_OF_VALUES: dict[str, Scorer] = {
    "rmse": metrics.root_mean_squared_error,
    "mse": metrics.mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "mape": metrics.mean_absolute_percentage_error,
    "r2": metrics.r2_score,
}
_OF_ONE_CLASS: dict[str, Scorer] = {
    "f1": partial(metrics.f1_score, zero_division=0),
    "precision": partial(metrics.precision_score, zero_division=0),
    "recall": metrics.recall_score,
}
_OF_RANKING: dict[str, Scorer] = {
    "roc_auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
}


def regression_score(metric: str, truth: Array, predicted: Array) -> float:
    if metric == "mape" and not truth.all():
        raise TableError("mape is undefined, since the target is 0 in some test rows; use mae")
    if metric == "r2" and np.ptp(truth) == 0:
        raise TableError("r2 is undefined, since all test rows have the same target; use rmse")
    return float(_OF_VALUES[metric](truth, predicted))


def classification_score(metric: str, truth: Array, predicted: Array, chances: Array) -> float:
    """Classes are numbered from the most common, so the rarer of two is 1."""
    present = np.unique(truth)
    is_binary = chances.shape[1] == 2
    match metric:
        case "accuracy":
            return float(np.mean(truth == predicted))
        case "balanced_accuracy":
            return float(metrics.recall_score(truth, predicted, labels=present, average="macro"))
        case "macro_f1":
            return float(metrics.f1_score(truth, predicted, labels=present, average="macro"))
        case "mcc":
            return float(metrics.matthews_corrcoef(truth, predicted))
        case "log_loss":
            return float(metrics.log_loss(truth, chances, labels=range(chances.shape[1])))
        case "brier":
            squares = (chances - np.eye(chances.shape[1])[truth]) ** 2
            return float(squares.sum(axis=1).mean() / (2 if is_binary else 1))
        case "ece":
            return _calibration_error(truth, chances)
    if len(present) < 2:
        raise TableError(f"{metric} is undefined, since the test rows hold one class; use accuracy")
    scored = [1] if is_binary else present
    if metric in _OF_RANKING:
        return float(np.mean([_OF_RANKING[metric](truth == c, chances[:, c]) for c in scored]))
    return float(np.mean([_OF_ONE_CLASS[metric](truth == c, predicted == c) for c in scored]))


def _calibration_error(truth: Array, chances: Array) -> float:
    confidence = chances.max(axis=1)
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    gaps = np.bincount(bins, weights=(chances.argmax(axis=1) == truth) - confidence)
    return float(np.abs(gaps).sum() / len(truth))
