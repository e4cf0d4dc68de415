"""Which rows count where a factor is tuned: for each seed, those that did best on validation."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]


def numbered(columns: Sequence[Integers], size: int) -> Integers:
    """Equal for rows that agree in every column, and in the order of those columns."""
    numbers = np.zeros(size, dtype=np.int64)
    for column in columns:
        numbers = np.unique(numbers * (column.max(initial=0) + 1) + column, return_inverse=True)[1]
    return numbers


def is_chosen(contests: Integers, cells: Integers, merit: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The rows of each contest's best cell, and of equals the first. One with no merit loses."""
    known, size = ~np.isnan(merit), cells.max(initial=-1) + 1
    counts = np.bincount(cells[known], minlength=size)
    sums = np.bincount(cells[known], merit[known] / counts[cells[known]], size)
    scores = np.where(counts, sums, -np.inf)[cells]
    order = np.lexsort((cells, -scores, contests))
    winners = order[np.diff(contests[order], prepend=-1) != 0]
    return np.isin(cells, cells[winners]) & (counts[cells] > 0)
