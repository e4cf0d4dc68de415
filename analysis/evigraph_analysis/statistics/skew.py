"""What a t bound gets wrong about a metric that keeps one sign and has a long tail."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from evigraph_analysis.expressions.tree import Statistic
from evigraph_analysis.results import Floats
from evigraph_analysis.scaling import at_scale, scale_of
from evigraph_analysis.statistics.algebra import Slopes
from evigraph_analysis.statistics.replicates import Replicates

SYMMETRIC_BELOW = 0.1
"""Under this coefficient of variation, a lognormal's skew no longer matters to a t bound."""
LONG_TAILED_FROM = 0.5
SPIKE = 2.0
"""A value is a spike from this many times the median, if that is far outside the others too."""


def variation(statistic: Statistic, replicates: Replicates) -> float:
    """The coefficient of variation of a mean's replicates, if they keep one sign. Else zero."""
    if statistic.aggregator != "mean" or statistic.log or replicates.is_share(statistic):
        return 0.0
    values = replicates.grouped(statistic).values
    if values.min() < 0 < values.max() or not values.any() or replicates.fewest(statistic) < 2:
        return 0.0
    influence = replicates.influence(statistic, False)
    return math.sqrt(
        replicates.fewest(statistic) * np.square(influence.errors / influence.mean).sum()
    )


def missed_tail(slopes: Slopes, replicates: Replicates, error: float) -> float:
    """Times t squared, how far to move one bound for a tail that the sample may have missed.

    A sample that missed the tail understates mean, spread and skew together. So the skew in the
    Cornish-Fisher term is taken from the coefficient of variation, by a factor that holds a
    lognormal with a sigma of 1 to its error rate. Like tails on two sides cancel, and so does the
    noise that pairing has taken out of the standard `error`. Under a ceiling, a tail can move the
    bound no more than Wilson's interval moves that of a share.
    """
    reach, errors = 0.0, []
    for statistic, slope in slopes.items():
        own = replicates.influence(statistic, False)
        errors.append(slope * math.hypot(*own.errors.tolist()))
        if (spread := variation(statistic, replicates)) > SYMMETRIC_BELOW:
            group = replicates.grouped(statistic)
            # A spike that was seen is in the standard error already.
            body = replace(group, values=np.concatenate(list(map(_capped, group.by_condition()))))
            mean = at_scale(np.mean, body.values)
            spread *= body.deviation / group.deviation * (at_scale(np.mean, group.values) / mean)
            skew = spread * min(1 + 7 * spread, 6)
            room = (replicates.ceiling(statistic.metric) - mean) / 2
            reach += slope * min(mean * spread * skew, room) / replicates.fewest(statistic)
    return reach and reach * min(error / math.hypot(*errors), 1)


def geometric_bound(statistic: Statistic, replicates: Replicates, alpha: float) -> float | None:
    """A bound on the side of zero, which no high value can loosen: no geometric mean is greater."""
    group = replicates.grouped(statistic)
    if variation(statistic, replicates) < LONG_TAILED_FROM or not group.values.all():
        return None
    if replicates.seed_influences(statistic, False):
        return None
    bound, widening = 0.0, replicates.overlap(statistic)
    shares = np.bincount(group.conditions, group.sizes) / group.sizes.sum()
    for share, values in zip(shares, group.by_condition(), strict=True):
        logs, n = np.log(_capped(np.abs(values))), len(values)
        t = float(special.stdtrit(n - 1, alpha))
        bound += share * math.exp(logs.mean() + t * logs.std(ddof=1) * math.sqrt(widening / n))
    return math.copysign(bound, group.values[0])


def _capped(values: Floats) -> Floats:
    """With each spike brought down to the greatest of the other values."""
    if len(values) < 3 or values.min() <= 0:
        return values
    logs = np.log(values / scale_of(values))
    spread = float(np.median(np.abs(logs - np.median(logs))))
    fence = np.median(values) * max(SPIKE, math.exp(min(25 * spread, 100)))
    return np.minimum(values, float(values[values <= fence].max()))
