"""The error rate of each look at growing results, so that all looks together keep the whole."""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from evigraph_analysis.results import Floats
from evigraph_analysis.statistics.bounds import root
from evigraph_events.study import Design

SPENDING_POWER = 0.6
"""By a share t of the seeds, t to this power of the error rate is spent (Kim and DeMets 1987)."""
FURTHER_SHARE = 0.1
"""The first look beyond the plan adds this share of the error rate, and each later one half."""


def overall(alpha: float, further_looks: int) -> float:
    return alpha * (1 + FURTHER_SHARE * (2 - 2.0 ** (1 - further_looks)))


def nominal(alpha: float, seeds: int, design: Design) -> float:
    """The level at which to test at the look that has this many seeds."""
    if not design.looks:
        return alpha
    looks = design.looks + design.further_looks
    place = min(int(np.searchsorted(looks, seeds)), len(looks) - 1)
    return nominal_levels(design.looks, design.further_looks, alpha)[place]


@lru_cache(maxsize=1024)
def nominal_levels(planned: tuple[int, ...], further: tuple[int, ...], alpha: float) -> list[float]:
    """By Armitage's recursion: carry the density of the running sum that has not yet crossed."""
    spent = [alpha * (look / planned[-1]) ** SPENDING_POWER for look in planned]
    spent += [overall(alpha, count + 1) for count in range(len(further))]
    looks, levels = planned + further, []
    sums, masses = np.zeros(1), np.ones(1)
    steps = np.sqrt(np.diff(looks, prepend=0))
    for look, step, share in zip(looks, steps, np.diff(spent, prepend=0), strict=True):
        edge = _edge(sums, masses, step, share, 12 * math.sqrt(look))
        levels.append(float(special.ndtr(-edge / math.sqrt(look))))
        edges = np.linspace(-6 * math.sqrt(look), edge, 300)
        masses = np.diff(special.ndtr((edges[:, None] - sums) / step), axis=0) @ masses
        sums = (edges[1:] + edges[:-1]) / 2
    return levels


def _edge(sums: Floats, masses: Floats, step: float, share: float, reach: float) -> float:
    """The sum that this share of all paths first passes in the next step."""
    return -root(lambda x: float(masses @ special.ndtr((sums + x) / step)), share, reach)
