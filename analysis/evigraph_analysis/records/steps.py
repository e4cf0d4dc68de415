"""Which step of a run counts. Each metric is a series of its own, so a step may span rows."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evigraph_events.errors import InputError
from evigraph_events.messages import exact
from evigraph_events.study import Steps

Floats = NDArray[np.float64]
Runs = NDArray[np.int64]


class Series(NamedTuple):
    """What was logged of one metric. A value may be NaN, as in a run that diverged."""

    runs: Runs
    steps: Floats
    """NaN for a value that is stated for the whole run."""
    values: Floats

    def where(self, rows: NDArray[np.bool_] | Runs) -> "Series":
        return Series(self.runs[rows], self.steps[rows], self.values[rows])


class Counted(NamedTuple):
    """For each run, a metric's step that counts and its value there. NaN where it has none."""

    steps: Floats
    values: Floats


def counted_values(
    logged: Mapping[str, Series], rule: Steps, runs: int, describe: Callable[[int], str]
) -> dict[str, Counted]:
    """The last step is each metric's own. The best is one for all, and of equals the first."""
    best = None
    if rule.best:
        by = one_per_step(logged[rule.best], rule.best, rule, describe)
        by = by.where(np.isfinite(by.values) & ~np.isnan(by.steps))
        scores = -by.values if rule.direction == "maximize" else by.values
        by = by.where(np.lexsort((by.steps, scores, by.runs)))
        best = np.full(runs, np.inf)
        found, first = np.unique(by.runs, return_index=True)
        best[found] = by.steps[first]
    counted = {}
    for name, series in logged.items():
        last = np.full(runs, np.nan)
        np.fmax.at(last, series.runs, series.steps)
        wanted = (last if best is None else best)[series.runs]
        series = series.where((series.steps == wanted) | np.isnan(last[series.runs]))
        series = one_per_step(series, name, rule, describe)
        counted[name] = Counted(np.full(runs, np.nan), np.full(runs, np.nan))
        counted[name].steps[series.runs] = series.steps
        counted[name].values[series.runs] = series.values
    return counted


def one_per_step(series: Series, name: str, rule: Steps, describe: Callable[[int], str]) -> Series:
    """In order of run and step. A value may be repeated, but two that differ are refused."""
    runs, steps, values = series = series.where(np.lexsort((series.steps, series.runs)))
    repeats = np.zeros(len(runs), bool)
    repeats[1:] = (runs[1:] == runs[:-1]) & _same(steps[1:], steps[:-1])
    for row in np.flatnonzero(repeats & ~_same(values, np.roll(values, 1)))[:1]:
        both = f"{describe(runs[row])} has both {exact(values[row - 1])} and {exact(values[row])}"
        if np.isnan(steps[row]):
            raise InputError(f'{both} for "{name}", and no {rule.column or "step"} for either')
        raise InputError(
            f'{both} for "{name}" at {rule.column or "step"} {exact(steps[row])}; name a column'
            " that counts finer steps in `step`, or tell the rows apart"
        )
    return series.where(~repeats)


def rewound_runs(series: Series, files: Runs) -> Runs:
    """Runs whose log goes back, and ends below a step that it had reached.

    Rows in another order, such as the newest first, repeat no step and have no single break.
    """
    rows = np.flatnonzero(~np.isnan(series.steps))
    rows = rows[np.argsort(series.runs[rows], kind="stable")]
    runs, steps, files = series.runs[rows], series.steps[rows], files[rows]
    if not len(rows):
        return runs
    starts = np.flatnonzero(np.diff(runs, prepend=-1))
    ends = np.append(starts[1:], len(runs))
    rewound = []
    for place in np.flatnonzero(steps[ends - 1] < np.maximum.reduceat(steps, starts)):
        own = slice(starts[place], ends[place])
        moves = np.diff(steps[own])
        rises, falls = (moves > 0).sum(), (moves < 0).sum()
        repeats = len(np.unique(steps[own])) <= rises + falls
        breaks_once = falls == 1 and rises > 1 and np.ptp(files[own]) == 0
        if repeats or breaks_once:
            rewound.append(runs[starts[place]])
    return np.array(rewound, np.int64)


def _same(left: Floats, right: Floats) -> NDArray[np.bool_]:
    same: NDArray[np.bool_] = (left == right) | (np.isnan(left) & np.isnan(right))
    return same
