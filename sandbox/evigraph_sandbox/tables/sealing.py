"""The harness's side of a cell: it sets the question, keeps the test labels and scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from evigraph_sandbox.tables.layout import Layout, TableError
from evigraph_sandbox.tables.question import Terms, pack
from evigraph_sandbox.tables.splits import Splitter, Stage


@dataclass(frozen=True)
class SealedCell:
    question: bytes
    """For `fitting.fit_predict`. Nothing else of this object may enter the sandbox."""
    truth: NDArray[np.float64]
    classes: int
    metrics: tuple[str, ...]

    def score(self, answer: bytes) -> dict[str, float]:
        """The metrics of what `fit_predict` returned, which is read as plain numbers only."""
        from evigraph_sandbox.tables.scoring import classification_score, regression_score

        if len(answer) != 8 * (1 + len(self.truth) * (1 + self.classes)):
            raise TableError(f"the cell did not predict each of the {len(self.truth)} test rows")
        numbers = np.frombuffer(answer, np.float64)
        if not np.isfinite(numbers).all():
            raise TableError("the cell's predictions are not all finite")
        rows = numbers[1:].reshape(len(self.truth), -1)
        predicted, chances = rows[:, 0], rows[:, 1:]
        if self.classes:
            if not np.isin(predicted, range(self.classes)).all():
                raise TableError("the cell predicted a class that the table does not have")
            if (chances < 0).any() or not np.allclose(chances.sum(axis=1), 1, atol=1e-3):
                raise TableError("the cell's class probabilities are negative or do not sum to 1")
            chances = chances / chances.sum(axis=1, keepdims=True)

        def score(metric: str) -> float:
            if metric == "fit_seconds":
                return float(numbers[0])
            if not self.classes:
                return regression_score(metric, self.truth, predicted)
            return classification_score(
                metric, self.truth.astype(int), predicted.astype(int), chances
            )

        return {metric: score(metric) for metric in self.metrics}


class SealedTable:
    """A table, read once, that sets any number of cells."""

    def __init__(self, parquet: bytes, layout: Layout) -> None:
        table = pq.read_table(pa.BufferReader(parquet))
        self.layout = layout
        # A dictionary-encoded column would carry the values of rows that were left out.
        self.features = pa.table({name: _plain(table[name]) for name in layout.features})
        frame = table.to_pandas()
        target = frame[layout.target]
        if layout.problem == "classification":
            codes = pd.factorize(target.astype(str), sort=True)[0]
            by_frequency = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]
            self.labels, self.classes = by_frequency.astype(np.float64), int(codes.max()) + 1
            self.splitter = Splitter(frame, layout, by_frequency)
        else:
            self.labels, self.classes = target.to_numpy(np.float64), 0
            self.splitter = Splitter(frame, layout, None)

    def cell(self, recipe: str, stage: Stage, seed: int, seeds: tuple[int, ...]) -> SealedCell:
        """`seeds` are all those of the stage: with a time column, each has its own origin."""
        # Tables often come sorted by the target, so a row's position would give its label away.
        random = np.random.default_rng([2, seed % 2**64])
        train, test = (
            random.permutation(np.flatnonzero(side))
            for side in self.splitter.split(stage, seed, seeds)
        )
        terms = Terms(self.layout, recipe, seed % 2**32, self.classes, self.labels[train].tobytes())
        question = pack(terms, self.features.take(np.concatenate([train, test])))
        return SealedCell(question, self.labels[test], self.classes, self.layout.metrics)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
