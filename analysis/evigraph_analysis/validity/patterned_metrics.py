"""Metrics whose values are a formula of the seed and the condition."""

import numpy as np

from evigraph_analysis.results import Floats, Results
from evigraph_events.study import Design


def patterned_metrics(results: Results, design: Design) -> tuple[str, ...]:
    """Metrics whose values are too regular to have been measured, however the code hides it.

    Whole numbers are let be: a saturated score or a count can honestly be so regular.
    """
    seeds = results.labels["seed"]
    conditions = len(np.unique(results.condition_numbers))
    if results.unit != "seed" or results.failed.any() or len(results) != conditions * len(seeds):
        return ()
    found = []
    for metric in design.metrics if len(seeds) > 1 else ():
        grid = results.metrics[metric].reshape(conditions, len(seeds))
        if (grid % 1).any() and (pattern := _pattern(grid, np.array(seeds, dtype=float))):
            found.append(f"{metric} {pattern}; compute it from a real experiment")
    return tuple(found)


def _pattern(grid: Floats, seeds: Floats) -> str | None:
    """Each test needs enough coincidences that a coarse but honest score would not make them."""
    rounding = 1e-11 * np.abs(grid).max()
    varying = np.unique(grid[np.ptp(grid, axis=1) > rounding], axis=0)
    slopes = np.diff(varying) / np.diff(seeds)
    if len(varying) * (len(seeds) - 2) >= 4 and np.abs(np.diff(slopes)).max() <= rounding:
        return "is a straight line in the seed"
    distinct = len(np.unique(varying[:1]))
    if (len(varying) - 1) * (distinct - 1) >= 8 and np.ptp(slopes, axis=0).max() <= rounding:
        return "is one constant for each condition plus one for each seed"
    return None
