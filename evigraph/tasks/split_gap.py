"""How much better a target is predicted within groups that are known than in new ones."""

import numpy as np
import pandas as pd

from evigraph_analysis.results import Floats

_MOST_ROWS, _MOST_OF_A_GROUP = 3000, 100
_MOST_LEVELS = 20
_FOLDS = 10


def split_gap(groups: pd.Series, features: pd.DataFrame, target: pd.Series) -> float:
    """The share of the skill that is lost. Columns hold ranks, or whole numbers for categories.

    A ridge regression predicts groups that it has not seen. The gap is the part of its error
    that the other rows of a row's own group would have put right.
    """
    shuffled = groups.dropna().sample(frac=1, random_state=0)
    every = pd.Series(pd.factorize(shuffled)[0], shuffled.index)
    codes = every.groupby(every).head(_MOST_OF_A_GROUP).sort_values(kind="stable").head(_MOST_ROWS)
    x, y = _matrix(features.loc[codes.index]), _matrix(target.loc[codes.index].to_frame())[:, 1:]
    if not (total := np.square(y).sum()):
        return 0
    errors, gram, moments = y.copy(), x.T @ x, x.T @ y
    for fold in range(_FOLDS):
        held = codes.to_numpy() % _FOLDS == fold
        penalty = np.eye(len(gram)) * (1 + len(codes) / 1000)
        weights = np.linalg.solve(
            gram - x[held].T @ x[held] + penalty, moments - x[held].T @ y[held]
        )
        errors[held] -= x[held] @ weights
    # Where the features mislead about new groups, the mean is the better guess.
    errors = min(errors, y, key=lambda own: np.square(own).sum())
    by_group = pd.DataFrame(errors).groupby(codes.to_numpy())
    siblings = by_group[0].transform("size").to_numpy()[:, None] - 1
    correction = (by_group.transform("sum").to_numpy() - errors) / (siblings + 0.5)
    new, known = np.square(errors).sum(), np.square(errors - correction).sum()
    # A large part of next to no skill is of no account, and nor is a column of few rows.
    return float((new - known) / max(total - known, total / 4) * groups.notna().mean())


def _matrix(columns: pd.DataFrame) -> Floats:
    """A constant, and then the columns, centred, with an indicator for each common category."""
    parts = [np.ones((len(columns), 1))]
    for _, column in columns.items():
        values = column.to_numpy()[:, None]
        if column.dtype.kind != "f":
            values = values == column.value_counts().index[:_MOST_LEVELS].to_numpy()
        parts.append(values - values.mean(axis=0))
    return np.hstack(parts)
