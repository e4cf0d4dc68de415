"""Where the seeds were seen to re-split one data set."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

from evigraph_events.effects import CellFinished, CellsRequested, Measured, Split
from evigraph_events.study import Resplit
from evigraph_events.values import Condition

ODDS_PER_FOLD = 5.0
"""A cell that averages k folds tests every row, so its seeds show little of the error that they
share. That error's variance was up to five times theirs for each fold (bench/verdicts_folds.py)."""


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
        odds = ODDS_PER_FOLD * split.folds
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
