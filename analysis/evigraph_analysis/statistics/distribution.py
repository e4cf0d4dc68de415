"""Bounds on the statistics other than the mean, for which a t bound is not valid."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from evigraph_analysis.expressions.tree import Statistic
from evigraph_analysis.results import Floats
from evigraph_analysis.scaling import at_scale, scale_of
from evigraph_analysis.statistics.binomial import share_at_least
from evigraph_analysis.statistics.bounds import Bounds, hull
from evigraph_analysis.statistics.means import one_replicate
from evigraph_analysis.statistics.replicates import Replicates
from evigraph_events.messages import plural


def shape_bounds(statistic: Statistic, replicates: Replicates, alpha: float) -> Bounds:
    name, unit = statistic.aggregator, replicates.unit(statistic)
    group = replicates.grouped(statistic)
    if replicates.fewest(statistic) < 2:
        return one_replicate(unit)
    if name in ("min", "max"):
        return Bounds.lacking(f"the most extreme of several {plural(unit)} has no valid bound")
    if name == "corr":
        return _correlation(statistic, replicates, alpha)
    if name not in ("median", "quantile", "std", "agreement"):
        return Bounds.lacking(f"{name} only describes the results, and has no bound")
    if group.sizes.max() > 1:
        return Bounds.lacking(f"{name} has no valid bound where a {unit} has several rows")
    if name in ("median", "quantile"):
        # A quantile of a mixture lies between the least and the greatest of its parts'.
        bounds = hull([_quantile(x, statistic, replicates, alpha) for x in group.by_condition()])
        return replace(bounds, fixed=1.0) if len(group.counts) > 1 and not bounds.lack else bounds
    if len(group.counts) > 1:
        return Bounds.lacking(f"{name} has no valid bound when it pools several conditions")
    if name == "agreement":
        return _agreement(group.values, alpha)
    if replicates.is_binary(statistic.metric):
        return Bounds.lacking("std has no valid bound for a 0/1 metric")
    return Bounds.by("no variance", 0, 0) if group.steady else _std(group.values, unit, alpha)


def _quantile(values: Floats, statistic: Statistic, replicates: Replicates, alpha: float) -> Bounds:
    """The order statistics that the sign test allows. Too few values leave an end open."""
    ordered, n, q = np.sort(values), len(values), 0.5 if statistic.q is None else statistic.q
    below, above = (
        int(np.searchsorted(special.bdtr(np.arange(n), n, share), alpha, side="right"))
        for share in (q, 1 - q)
    )
    low, high = ordered[below - 1] if below else -math.inf, ordered[-above] if above else math.inf
    middle, overlap, lack = float(np.quantile(ordered, q)), replicates.overlap(statistic), ""
    if not (below and above):
        units = plural(replicates.unit(statistic))
        lack = f"the most extreme of several {units} has no valid bound"
        if 0 < q < 1:
            needed = math.ceil(math.log(alpha, max(q, 1 - q)))
            lack = f"a bound on this {statistic.aggregator} needs at least {needed} {units}"
    methods, fixed = frozenset(["order statistics"] * bool(below or above)), 1 - 1 / overlap
    bounds = Bounds(float(low - middle), float(high - middle), methods, lack, fixed)
    return bounds.scaled(math.sqrt(overlap), middle)


def _correlation(statistic: Statistic, replicates: Replicates, alpha: float) -> Bounds:
    """The jackknife on Fisher's scale, which assumes neither normal values nor independent rows."""
    crossed = ["seed"] * (replicates.unit(statistic) != "seed" and replicates.seeds(statistic) > 1)
    parts = [replicates.jackknife(statistic, x) for x in (replicates.results.unit, *crossed)]
    if len(replicates.estimates.sample(statistic).rows) < 5 or np.isnan(parts[0].errors).any():
        return Bounds.lacking("a bound on a correlation needs at least 5 pairs", for_now=True)
    overlap = replicates.overlap(statistic)
    reach = math.sqrt(
        overlap
        * sum(special.stdtrit(len(x.ids) - 1, alpha) ** 2 * x.errors @ x.errors for x in parts)
    )
    low, high = (math.tanh(parts[0].mean + side * reach) for side in (-1, 1))
    return Bounds.by("jackknife of Fisher's z", low, high, 1 - 1 / overlap)


def _std(values: Floats, unit: str, alpha: float) -> Bounds:
    """On the log scale, with an error that allows for the sample's kurtosis, after Bonett (2006).

    A sample that missed the tail understates both its spread and its kurtosis. So the upper bound
    assumes a tail at least as long as an exponential's, and corrects for the bias of the log.
    """
    if (n := len(values)) < 5:
        return Bounds.lacking(f"a bound on std needs at least 5 {plural(unit)}", for_now=True)
    deviation = at_scale(lambda scaled: np.std(scaled, ddof=1), values)
    t = -float(special.stdtrit(n - 1, alpha))
    below, above = (_log_noise(n, max(_kurtosis(values), least)) for least in (4.5, 9))
    low, high = -t * math.sqrt(below), min(t * math.sqrt(above) + above / 2, 100)
    return Bounds.by("log variance", math.exp(low / 2), math.exp(high / 2)).scaled(deviation)


def std_ratio_bounds(
    a: Statistic, b: Statistic, replicates: Replicates, alpha: float
) -> Bounds | None:
    """Much sharper than two separate bounds, as a missed tail is as likely on either side."""
    groups = replicates.grouped(a), replicates.grouped(b)
    n = len(groups[0].values)
    if any(x.steady or len(x.values) != n for x in groups):
        return None
    if shape_bounds(a, replicates, alpha).lack or shape_bounds(b, replicates, alpha).lack:
        return None
    kurtosis = max(6.0, *(_kurtosis(group.values) for group in groups))
    reach = -float(special.stdtrit(n - 1, alpha)) * math.sqrt(2 * _log_noise(n, kurtosis))
    ratio = replicates.estimates.value(a) / replicates.estimates.value(b)
    reach = min(reach / 2, 100)
    return Bounds.by("log variance ratio", math.exp(-reach), math.exp(reach)).scaled(ratio)


def _kurtosis(values: Floats) -> float:
    values = values / scale_of(values)
    return float(np.mean(((values - np.median(values)) / np.std(values)) ** 4))


def _log_noise(n: int, kurtosis: float) -> float:
    """The variance of the log of a sample variance."""
    return (kurtosis - (n - 3) / n) / (n - 1)


def _agreement(values: Floats, alpha: float) -> Bounds:
    """The lower bound allows for the most common value having been picked from the sample."""
    most, n = int(np.unique_counts(values).counts.max()), len(values)
    low = share_at_least(most - 1, n - 1, alpha * most / n)
    return Bounds.by("exact binomial", low, 1 - share_at_least(n - most, n, alpha))
