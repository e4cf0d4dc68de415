"""Where the seeds were seen to re-split one data set."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence

from evigraph_events.effects import CellFinished, CellsRequested, Measured, Split
from evigraph_events.study import Resplit
from evigraph_events.values import Condition

PARTITION_ODDS = 0.35
"""A cell that averages k folds tests every row, so its seeds show little of the error that they
share. For a stable learner's accuracy, the ratio of the two variances grows as the root of rows
times folds. This factor on it keeps false support under 6% (bench/verdicts_folds.py)."""


def observed_resplits(
    request: CellsRequested, finished: Sequence[CellFinished]
) -> tuple[Resplit, ...]:
    """A condition re-splits where every seed split the same rows, and not all in the same way."""
    cells: defaultdict[int, list[tuple[Split, ...]]] = defaultdict(list)
    for cell in finished:
        if isinstance(cell.outcome, Measured):
            cells[cell.index // len(request.seeds)].append(cell.splits)
    shares = [(request.conditions[at], _share(cells[at])) for at in sorted(cells)]
    names = _deciding(shares, list(request.study.design.factors))
    groups = {tuple((name, levels[name]) for name in names): share for levels, share in shares}
    return tuple(Resplit(dict(at), share, observed=True) for at, share in groups.items() if share)


def held_out_share(split: Split) -> float:
    """The share that one fold would hold out, for seeds to overlap as much as they do here."""
    passes = split.folds * split.held_out
    if split.is_partition and passes > 0.99:
        odds = PARTITION_ODDS * math.sqrt(split.rows * split.folds * passes)
    else:
        # Averaging folds divides the variance between seeds, and leaves the error that they share.
        odds = passes / (1 - (passes if split.is_partition else split.held_out))
    return min(round(odds / (1 + odds), 4), 0.9999)


def _share(cells: Sequence[tuple[Split, ...]]) -> float:
    """The largest among a condition's data sets. Zero if it re-splits none."""
    by_data: defaultdict[tuple[str, bool], list[Split]] = defaultdict(list)
    for split in itertools.chain(*cells):
        by_data[split.data, split.is_partition].append(split)
    redrawn = (
        splits
        for splits in by_data.values()
        if len(splits) == len(cells) and len({split.drawn for split in splits}) > 1
    )
    return max(map(held_out_share, itertools.chain(*redrawn)), default=0.0)


def _deciding(shares: Sequence[tuple[Condition, float]], names: list[str]) -> list[str]:
    """The factors on which the share depends."""
    for name in tuple(names):
        others = [other for other in names if other != name]
        keyed = {(tuple(levels[x] for x in others), share) for levels, share in shares}
        if len(keyed) == len(dict(keyed)):
            names = others
    return names
