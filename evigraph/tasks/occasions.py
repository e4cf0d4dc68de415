"""Blocks of neighbouring rows in which a column, such as the week, rises and then starts again."""

import math

import pandas as pd

from evigraph_sandbox.tables.splits import FEWEST_UNITS

MOST_OCCASIONS = 100


def have_common_start(firsts: pd.Series) -> bool:
    """`firsts` has each subject's first occasion. Some subjects join late."""
    return bool(firsts.value_counts(normalize=True).max() > 0.7)


def runs_of(name: str, columns: pd.DataFrame) -> pd.Series | None:
    """The number of each row's block, or a column that tells the same blocks."""
    column = columns[name]
    if column.dtype.kind not in "if" or column.isna().any():
        return None
    starts = ~(column.diff() > 0)
    runs, count = starts.cumsum().rename(f"runs of {name}"), int(starts.sum())
    # Two values in random order make runs of 1.3 rows.
    if not FEWEST_UNITS <= count <= len(column) / 1.8 or column.nunique() > MOST_OCCASIONS:
        return None
    if not have_common_start(column[starts]):
        return None
    fixed = columns.loc[:, (columns.groupby(runs).nunique() <= 1).all()]
    levels = fixed.nunique()
    if math.prod(levels.tolist()) == len(fixed.drop_duplicates()) == count:
        return None  # A grid of settings, with one block for each combination of the others.
    return next((fixed[str(other)] for other in levels.index[levels == count]), runs)
