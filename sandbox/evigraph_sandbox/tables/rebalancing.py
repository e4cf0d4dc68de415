"""Remedies for unequal classes. They change the training rows or their weights, and no test row."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.metaestimators import available_if


class Rebalanced(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(self, estimator: Any, method: str, seed: int) -> None:
        self.estimator = estimator
        self.method = method
        self.seed = seed

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, counts = np.unique(y, return_counts=True)
        self.estimator_ = clone(self.estimator)
        if self.method == "class_weights":
            self.estimator_.fit(X, y, sample_weight=compute_sample_weight("balanced", y))
        else:
            size = counts.min() if self.method == "undersample" else counts.max()
            random = np.random.default_rng(self.seed)
            parts = [self._resized(X[y == label], size, random) for label in self.classes_]
            self.estimator_.fit(np.vstack(parts), np.repeat(self.classes_, size))
        return self

    def _resized(self, rows: Any, size: int, random: np.random.Generator) -> Any:
        if size <= len(rows):
            return rows[random.choice(len(rows), size, replace=False)]
        picked = random.integers(len(rows), size=size - len(rows))
        added = rows[picked]
        if self.method == "smote" and len(rows) > 1:
            near = NearestNeighbors(n_neighbors=min(5, len(rows) - 1)).fit(rows).kneighbors()[1]
            towards = rows[near[picked, random.integers(near.shape[1], size=len(picked))]]
            added = added + random.random((len(picked), 1)) * (towards - added)
        return np.vstack([rows, added])

    def predict(self, X: Any) -> Any:
        return self.estimator_.predict(X)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self.estimator_.predict_proba(X)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        return self.estimator_.decision_function(X)
