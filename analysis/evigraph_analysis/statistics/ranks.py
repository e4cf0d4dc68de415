"""Bounds on mean ranks, for which the settings that are ranked over are the replicates."""

import math
from collections.abc import Mapping

import numpy as np
from scipy import special

from evigraph_analysis.evaluation import Estimates
from evigraph_analysis.expressions.tree import Statistic
from evigraph_analysis.statistics.bounds import Bounds


def rank_bounds(weights: Mapping[Statistic, float], estimates: Estimates, alpha: float) -> Bounds:
    """Friedman's test of a contrast of ranks in one table, as in Demšar (2006).

    His variance is that of levels that are all alike. Where the ranks vary more, theirs is taken.
    """
    tables = [estimates.ranks(statistic) for statistic in weights]
    (own, k), factors = tables[0], np.array(list(weights.values()))
    n, z = len(own), -float(special.ndtri(alpha))
    if n < (needed := max(math.ceil(-math.log2(alpha)), math.floor(z * z) + 1)):
        return Bounds.lacking(
            f"a bound on a mean rank needs at least {needed} settings to rank over, "
            f"and there {'is one' if n == 1 else f'are {n}'}"
        )
    values = factors @ np.array([ranks for ranks, _ in tables])
    alike = k * (k + 1) / 12 * (factors @ factors - factors.sum() ** 2 / k)
    variance = max(alike, values.var() * n / (n - z * z))
    half = z * math.sqrt(variance / n) + np.abs(factors).sum() / (2 * n)
    bounds = Bounds.by("Friedman", values.mean() - half, values.mean() + half, fixed=1.0)
    return bounds.within(1.0, float(k)) if factors.tolist() == [1] else bounds
