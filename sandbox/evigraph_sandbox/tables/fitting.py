"""The sandbox's side of a cell: fit on the training rows, and predict the test rows."""

import sys
import time
import types
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from evigraph_sandbox.tables.estimators import assemble
from evigraph_sandbox.tables.question import Terms, unpack
from evigraph_sandbox.tables.recipes import Built, Kind, Recipe, decode


def fit_predict(question: bytes) -> bytes:
    """Float64: the seconds of the fit, then each test row's prediction and class probabilities."""
    terms, rows = unpack(question)
    rows = pd.DataFrame({name: _typed(rows[name], k) for name, k in terms.layout.features.items()})
    labels: NDArray[Any] = np.frombuffer(terms.labels).astype(int if terms.classes else float)
    train, test = rows.iloc[: len(labels)], rows.iloc[len(labels) :]
    recipe = decode(terms.recipe)
    if isinstance(recipe, Built):
        estimator = _built(recipe, terms.seed)
    else:
        kept = _training_rows(
            recipe, train[list(recipe.columns(terms.layout.features))], labels, terms
        )
        train, labels = train.iloc[kept], labels[kept]
        estimator = assemble(recipe, terms.layout, train, terms.seed)
    started = time.perf_counter()
    estimator.fit(train, labels)
    seconds = time.perf_counter() - started
    answer = np.asarray(estimator.predict(test), np.float64).reshape(len(test), 1)
    if terms.classes:
        chances = np.zeros((len(test), terms.classes))
        chances[:, np.unique(labels)] = _chances(estimator, test)
        answer = np.hstack([answer, chances])
    return np.append(seconds, answer).tobytes()


def _typed(column: "pd.Series[Any]", kind: Kind) -> "pd.Series[Any]":
    match kind:
        case "number":
            return column.astype(float).replace([np.inf, -np.inf], np.nan)
        case "date":
            return pd.to_datetime(column)
        case "text":
            return column.astype("string").fillna("").astype(object)
        case "category":
            return column.astype(str).astype(object).where(column.notna(), np.nan)


def _built(recipe: Built, seed: int) -> Any:
    module = sys.modules["condition"] = types.ModuleType("condition")
    exec(compile(recipe.code, "condition.py", "exec"), module.__dict__)
    return module.build(seed)


def _training_rows(
    recipe: Recipe, train: pd.DataFrame, labels: NDArray[Any], terms: Terms
) -> NDArray[np.intp]:
    """The rows come shuffled, so the first of them are a random sample."""
    rows = np.arange(len(train))
    if recipe.imputation == "drop_rows":
        rows = rows[train.notna().all(axis=1).to_numpy()]
        if not len(rows):
            raise ValueError("every training row has a missing value, so none is left to fit on")
    size = min(recipe.train_rows or len(rows), max(round(recipe.train_fraction * len(rows)), 2))
    if size < len(rows) and terms.classes:
        # Order by the share of its class that precedes a row, so that any prefix is stratified.
        classes = pd.Series(labels[rows]).groupby(labels[rows])
        rows = rows[np.argsort(classes.cumcount() / classes.transform("size"), kind="stable")]
    return np.sort(rows[:size])


def _chances(estimator: Any, test: pd.DataFrame) -> Any:
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(test)
    scores = estimator.decision_function(test)
    return softmax(np.column_stack([0 * scores, scores]) if scores.ndim == 1 else scores, axis=1)
