"""Bounds on a smooth function of means and slopes."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from scipy import special

from evigraph_analysis.expressions.tree import Statistic
from evigraph_analysis.results import Floats, Integers
from evigraph_analysis.scaling import scale_of
from evigraph_analysis.statistics import binomial
from evigraph_analysis.statistics.algebra import Algebra, Slopes, Terms, divisors, weighted_sum
from evigraph_analysis.statistics.bounds import UNSURE_DIVISOR, Bounds, hull
from evigraph_analysis.statistics.replicates import Influence, Replicates
from evigraph_analysis.statistics.skew import missed_tail

AtLevel = Callable[[float], Bounds]
"""Bounds as a function of their one-sided error rate."""


def mean_bounds(terms: Terms, algebra: Algebra, replicates: Replicates) -> AtLevel:
    value = algebra.estimates.value
    centre = sum(weight * value(term) for term, weight in terms.items())
    slopes = algebra.slopes(terms)
    below = divisors(terms)
    divisor_slopes = algebra.slopes({x: 1 / (len(below) * value(x)) for x in below})
    read = list(weighted_sum((dict.fromkeys(x, 1.0), 1) for x in (slopes, divisor_slopes)))
    if not read:
        return lambda _: Bounds.lacking("it has no slope at the estimates to scale their noise by")
    if single := next((x for x in read if replicates.fewest(x) < 2), None):
        return lambda _: one_replicate(replicates.unit(single))
    linear = all(isinstance(term, Statistic) for term in terms)
    if linear and (exact := _exact(slopes, replicates)):
        return exact
    weighings = [False, True] if _weighted_unlike(read, replicates) else [False]
    each = [_student(centre, slopes, divisor_slopes, read, replicates, x) for x in weighings]
    least, most = -math.inf, math.inf
    if linear and all(map(replicates.is_share, slopes)):
        least, most = (sum(pick(slope, 0) for slope in slopes.values()) for pick in (min, max))
    return lambda alpha: hull([bounds(alpha) for bounds in each]).within(least, most)


def one_replicate(unit: str) -> Bounds:
    return Bounds.lacking(f"a condition has only one {unit}, which shows no noise", for_now=True)


def _weighted_unlike(read: list[Statistic], replicates: Replicates) -> bool:
    """Whether pooled means mix their conditions in different shares, as in Simpson's paradox."""
    groups = [replicates.grouped(statistic) for statistic in read]
    shares = [np.bincount(x.conditions, x.sizes) / x.sizes.sum() for x in groups]
    pooled = [share for share in shares if len(share) > 1]
    return len(read) > 1 and any(
        not np.allclose(share, 1 / len(share))
        and (len(pooled) < len(read) or not all(np.array_equal(share, x) for x in pooled))
        for share in pooled
    )


def _student(
    centre: float,
    slopes: Slopes,
    divisor_slopes: Slopes,
    read: list[Statistic],
    replicates: Replicates,
    balanced: bool,
) -> AtLevel:
    """The t bound by the delta method. With a divisor it is Fieller's, for the noise in that."""
    design = replicates.design
    influences = {x: replicates.influence(x, balanced) for x in read}
    if balanced:
        value = replicates.estimates.value
        centre += sum(slope * (influences[x].mean - value(x)) for x, slope in slopes.items())
    ids, errors = _errors(influences, slopes, divisor_slopes)
    if np.isnan(errors).any():
        return lambda _: Bounds.lacking("its slope rests on a single replicate", for_now=True)
    counts = np.concatenate([replicates.grouped(x).counts for x in read])
    # The bounds are worked out in this unit, in which no square overflows or vanishes.
    unit = scale_of(errors[0])

    def covariance(errors: Floats) -> Floats:
        scaled = errors / np.array([[unit], [1.0]])
        return np.asarray(scaled @ scaled.T)

    plain = covariance(errors)
    widened = covariance(_errors(influences, *_widened(replicates, slopes, divisor_slopes))[1])
    # The fewest replicates give degrees of freedom that are safe whatever the variances are.
    freedom = float(counts.min() - 1)
    if not design.paired and counts.min() == counts.max():
        freedom *= _welch(ids // replicates.stride, errors[0] / unit)
    seeded = {x: found for x in read if (found := replicates.seed_influences(x, balanced))}
    by_seed, by_row = (
        covariance(_errors({x: y[part] for x, y in seeded.items()}, slopes, divisor_slopes)[1])
        for part in (0, 1)
    )
    seeds = min(map(replicates.seeds, seeded), default=2)
    error = math.sqrt(plain[0, 0]) * unit
    size = 1e-13 * _size(slopes, replicates)
    step = _step(slopes, replicates, steady=error <= size, tied=abs(centre) <= size)
    tail = missed_tail(slopes, replicates, error)
    whole, lessened = widened + by_seed - by_row, by_seed if seeded else plain
    fixed = float(np.clip(1 - lessened[0, 0] / whole[0, 0], 0, 1)) if whole[0, 0] > 0 else 0.0
    method = "t" if len(counts) == 1 else "paired t" if design.paired else "unpaired t"
    remarks = {
        "jackknife": any(x.x for x in read),
        "over units and seeds": seeded,
        "Fieller": divisor_slopes,
        "Nadeau–Bengio": any(map(replicates.test_fraction, read)),
        "widened for outcomes not yet seen": step,
        "widened for skew": tail,
    }
    method = ", ".join([method, *(remark for remark, applies in remarks.items() if applies)])

    def bounds(alpha: float) -> Bounds:
        t2, seed_t2 = (float(special.stdtrit(x, alpha)) ** 2 for x in (freedom, seeds - 1))
        beyond_rows = seed_t2 * by_seed - t2 * by_row
        (own, shared), (_, divisor) = (
            t2 * widened + beyond_rows * (beyond_rows[0, 0] > 0)
        ).tolist()
        unseen = step * float(special.ndtri(alpha)) ** 2
        if (room := 1 - max(divisor, 0)) <= 0:
            positive = (
                len(divisor_slopes) == 1 and not step and _positive(divisor_slopes, replicates)
            )
            found = _one_end(method, own, shared, room).scaled(unit) if positive else UNSURE_DIVISOR
        else:
            lean = shared / room * unit
            half = math.hypot(lean, math.sqrt(own / room) * unit, unseen / math.sqrt(room)) + step
            found = Bounds.by(method, -lean - half, -lean + half, fixed)
        return hull([found, found.scaled(1, t2 * tail)]).scaled(1, centre)

    return bounds


def _errors(
    influences: Mapping[Statistic, Influence], slopes: Slopes, divisor_slopes: Slopes
) -> tuple[Integers, Floats]:
    """What each replicate adds to the error of the whole, and to its divisor's relative one."""
    ids, places = _union([influence.ids for influence in influences.values()])
    errors = np.zeros((2, len(ids)))
    for (statistic, influence), place in zip(influences.items(), places, strict=True):
        for row, own in enumerate((slopes, divisor_slopes)):
            if statistic in own:
                errors[row, place] += own[statistic] * influence.errors
    return ids, errors


def _widened(replicates: Replicates, *slopes: Slopes) -> list[Slopes]:
    """With the errors of re-splits scaled up, as they are no independent samples."""
    return [{x: v * math.sqrt(replicates.overlap(x)) for x, v in own.items()} for own in slopes]


def _positive(slopes: Slopes, replicates: Replicates) -> bool:
    """Whether a divisor is the mean of something that is never negative, such as a time."""
    ((statistic, slope),) = slopes.items()
    plain = math.isclose(slope * replicates.estimates.value(statistic), 1)
    return plain and bool(replicates.grouped(statistic).values.min() > 0)


def _one_end(method: str, own: float, shared: float, room: float) -> Bounds:
    """A positive divisor that may be tiny leaves a ratio unbounded on one side only."""
    if not (discriminant := shared * shared + room * own) > 0:
        return UNSURE_DIVISOR
    end = own / (shared + math.copysign(math.sqrt(discriminant), shared))
    low, high = (end, math.inf) if shared < 0 else (-math.inf, end)
    return Bounds(low, high, frozenset([method]), UNSURE_DIVISOR.lack)


def _union(ids: list[Integers]) -> tuple[Integers, list[Integers | slice]]:
    if all(np.array_equal(ids[0], other) for other in ids[1:]):
        return ids[0] if ids else np.empty(0, np.int64), [slice(None)] * len(ids)
    union = np.unique(np.concatenate(ids))
    return union, [np.searchsorted(union, own) for own in ids]


def _welch(conditions: Integers, errors: Floats) -> float:
    """How many of the conditions the variance is in effect spread over."""
    variances = np.bincount(conditions, errors**2)
    return float(1 / ((variances / variances.sum()) ** 2).sum()) if variances.any() else 1.0


def _size(slopes: Slopes, replicates: Replicates) -> float:
    return sum(abs(slope) * replicates.estimates.magnitude(x) for x, slope in slopes.items())


def _step(slopes: Slopes, replicates: Replicates, *, steady: bool, tied: bool) -> float:
    """How far one more replicate could move the estimate, where the sample may not show it.

    That is so for a rare 0 or 1, for units that all happen to agree, and for an exact tie.
    """
    moves = []
    for statistic, slope in slopes.items():
        if replicates.is_share(statistic):
            width = 1.0
        elif steady and (tied or replicates.unit(statistic) != "seed") and not statistic.x:
            everywhere = Statistic("mean", statistic.metric, (), log=statistic.log)
            own = float(np.ptp(replicates.estimates.sample(statistic).values)) if tied else 0.0
            width = own or float(np.ptp(replicates.estimates.sample(everywhere).values))
            width = width or float(tied)
        else:
            continue
        moves.append(slope * width / replicates.fewest(statistic))
    return max(sum(x for x in moves if x > 0), -sum(x for x in moves if x < 0))


def _exact(slopes: Slopes, replicates: Replicates) -> AtLevel | None:
    """For one share, or the gap between two, where each replicate is one independent 0 or 1."""
    if len(slopes) > 2 or any(map(replicates.test_fraction, slopes)):
        return None
    groups = [replicates.grouped(statistic) for statistic in slopes]
    for statistic, group in zip(slopes, groups, strict=True):
        independent = len(np.unique(group.ids)) == group.sizes.sum()
        by_seed = replicates.seed_influences(statistic, False)
        if by_seed or not (replicates.is_share(statistic) and independent):
            return None
    scale, *other = slopes.values()
    a, b = groups[0].values, groups[-1].values
    ones, other_ones = int(a.sum()), int(b.sum())
    if not other:
        low = partial(binomial.share_at_least, ones, len(a))
        rest = partial(binomial.share_at_least, len(a) - ones, len(a))
        return lambda alpha: Bounds.by("exact binomial", low(alpha), 1 - rest(alpha)).scaled(scale)
    if other != [-scale]:
        return None
    if np.array_equal(groups[0].ids, groups[1].ids):
        method, wins, losses = "exact paired", int((a > b).sum()), int((a < b).sum())
        low = partial(binomial.paired_gap_at_least, wins, losses, len(a))
        rest = partial(binomial.paired_gap_at_least, losses, wins, len(a))
    elif np.isin(groups[0].ids, groups[1].ids).any() or _weighted_unlike(list(slopes), replicates):
        return None
    else:
        method = "exact unpaired"
        low = partial(binomial.unpaired_gap_at_least, ones, len(a), other_ones, len(b))
        rest = partial(binomial.unpaired_gap_at_least, other_ones, len(b), ones, len(a))
    return lambda alpha: Bounds.by(method, low(alpha), -rest(alpha)).scaled(scale)
