"""The metrics that the harness can score."""

from typing import Literal, NamedTuple

from evigraph_sandbox.tables.recipes import Problem


class Measure(NamedTuple):
    problem: Problem | None
    """None when it suits both."""
    direction: Literal["maximize", "minimize"]
    words: str


METRICS = {
    "accuracy": Measure("classification", "maximize", "accuracy"),
    "balanced_accuracy": Measure("classification", "maximize", "balanced accuracy"),
    "f1": Measure("classification", "maximize", "F1 score"),
    "macro_f1": Measure("classification", "maximize", "macro-averaged F1 score"),
    "precision": Measure("classification", "maximize", "precision"),
    "recall": Measure("classification", "maximize", "recall"),
    "mcc": Measure("classification", "maximize", "Matthews correlation"),
    "roc_auc": Measure("classification", "maximize", "ROC AUC"),
    "average_precision": Measure("classification", "maximize", "average precision"),
    "log_loss": Measure("classification", "minimize", "log loss"),
    "brier": Measure("classification", "minimize", "Brier score"),
    "ece": Measure("classification", "minimize", "expected calibration error"),
    "rmse": Measure("regression", "minimize", "root mean squared error"),
    "mse": Measure("regression", "minimize", "mean squared error"),
    "mae": Measure("regression", "minimize", "mean absolute error"),
    "mape": Measure("regression", "minimize", "mean absolute percentage error"),
    "r2": Measure("regression", "maximize", "R²"),
    "fit_seconds": Measure(None, "minimize", "training time"),
}

PER_CLASS = ("f1", "precision", "recall", "roc_auc", "average_precision")
"""Of two classes, these score the rarer. Of more, they average over the test rows' classes."""

CALIBRATION_BINS = 10


def metrics_for(problem: Problem) -> tuple[str, ...]:
    return tuple(name for name, measure in METRICS.items() if measure.problem in (problem, None))
