"""Bounds on any quantity, with the error rate shared out wherever it chooses among several."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Literal

from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.tree import Quantity, Truth
from evigraph_analysis.statistics.algebra import Algebra, Terms, is_smooth
from evigraph_analysis.statistics.bounds import Bounds, hull, product, reciprocal, total
from evigraph_analysis.statistics.distribution import shape_bounds, std_ratio_bounds
from evigraph_analysis.statistics.means import AtLevel, mean_bounds
from evigraph_analysis.statistics.ranks import rank_bounds
from evigraph_analysis.statistics.replicates import Replicates
from evigraph_analysis.statistics.skew import geometric_bound
from evigraph_events.judgement import Verdict

MAX_BRANCHES = 2_500
"""Beyond this many, choices are bounded one at a time, which is as valid and less sharp."""

Choice = tuple[Literal[1, -1], list[Quantity]]
"""The greatest (1) or the least (-1) of some quantities."""


class Intervals:
    def __init__(
        self, algebra: Algebra, replicates: Replicates, verdict: Callable[[Truth, float], Verdict]
    ) -> None:
        self.algebra = algebra
        self.replicates = replicates
        self.verdict = verdict
        self.bounds = cache(self._bounds)
        self.smooth = cache(self._smooth)
        self.branches = cache(self._branches)

    def _bounds(self, quantity: Quantity, alpha: float) -> Bounds:
        form = self.algebra.linear(quantity)
        rough = {term: weight for term, weight in form.terms.items() if not is_smooth(term)}
        few = bool(rough) and self.branches(quantity) <= MAX_BRANCHES
        if few and (choice := self._choice(quantity, alpha)):
            return self._extreme(choice, alpha)
        parts = [Bounds(form.constant, form.constant)]
        if gap := self._std_gap(form.terms, alpha):
            return total([*parts, gap])
        # Adding bounds allows for any dependence: the error of a sum is at most the sum of the
        # errors. Counts are too coarse for that to hold, so they share out the error rate.
        if any(isinstance(term, tree.Count) for term in rough):
            alpha /= len(form.terms)
        if smooth := tuple(item for item in form.terms.items() if item[0] not in rough):
            joint = self.smooth(smooth)(alpha)
            if apart := self._apart(dict(smooth), alpha):
                joint = _sharpened(joint, apart)
            parts.append(joint)
        tables: defaultdict[object, dict[tree.Statistic, float]] = defaultdict(dict)
        for term, weight in rough.items():
            if isinstance(term, tree.Statistic) and term.among:
                tables[term.metric, term.filters, term.log, term.among.factor][term] = weight
            else:
                parts.append(self._rough(term, alpha).scaled(weight))
        parts += [rank_bounds(x, self.algebra.estimates, alpha) for x in tables.values()]
        return total(parts)

    def _apart(self, terms: Terms, alpha: float) -> Bounds | None:
        """Where a mean has a long tail: from each mean's own bounds, at half the error rate.

        One huge value widens a t bound on both sides, though it cannot speak for a smaller mean.
        """
        read = {x for term in terms for x in tree.statistics(term)}
        ends = {x: geometric_bound(x, self.replicates, alpha / 2) for x in read}
        if not any(ends.values()):
            return None

        def own(quantity: Quantity) -> Bounds:
            form = self.algebra.linear(quantity)
            parts = [single(term).scaled(weight) for term, weight in form.terms.items()]
            return total([Bounds(form.constant, form.constant), *parts])

        def single(term: Quantity) -> Bounds:
            if isinstance(term, tree.Arithmetic) and term.operator == "/":
                return product(own(term.left), reciprocal(own(term.right)))
            bounds = self.smooth(((term, 1.0),))(alpha / 2)
            if not isinstance(term, tree.Statistic) or not (end := ends[term]):
                return bounds
            bounds = replace(bounds, methods=bounds.methods | {"geometric mean"})
            return bounds.within(*((end, math.inf) if end > 0 else (-math.inf, end)))

        return total([single(term).scaled(weight) for term, weight in terms.items()])

    def _smooth(self, terms: tuple[tuple[Quantity, float], ...]) -> AtLevel:
        return mean_bounds(dict(terms), self.algebra, self.replicates)

    def _std_gap(self, terms: Terms, alpha: float) -> Bounds | None:
        """`x - y` is `y` times `x / y - 1`, so the bounds on the ratio settle its sign."""
        match sorted(terms.items(), key=lambda item: -item[1]):
            case [(tree.Statistic("std") as a, up), (tree.Statistic("std") as b, down)] if (
                up > 0 > down
            ):
                if ratio := std_ratio_bounds(a, b, self.replicates, alpha):
                    sharp = product(self.bounds(b, alpha), ratio.scaled(up, down))
                    apart = total(
                        [self.bounds(a, alpha).scaled(up), self.bounds(b, alpha).scaled(down)]
                    )
                    return sharp.within(apart.low, apart.high)
        return None

    def _extreme(self, choice: Choice, alpha: float) -> Bounds:
        """To show that the greatest is high, any branch will do, so each gets a share of `alpha`.

        To show that it is low, all must be, and that needs no correction.
        """
        sign, branches = choice
        branches = list(dict.fromkeys(branches))
        noisy = max(sum(bool(self.algebra.linear(x).terms) for x in branches), 1)
        strict = [self.bounds(x, alpha / noisy).scaled(sign) for x in branches]
        plain = [self.bounds(x, alpha).scaled(sign) for x in branches]
        low, high = max(x.low for x in strict), max(x.high for x in plain)
        return Bounds.drawn_from(plain + strict, low, high).scaled(sign)

    def _choice(self, quantity: Quantity, alpha: float) -> Choice | None:
        """The quantity with one `min`, `max` or `abs` moved to the outside, if one can be."""
        match quantity:
            case tree.Absolute(operand):
                return 1, [operand, tree.negative(operand), tree.Number(0.0)]
            case tree.Reduction("min" | "max" as function, items, ()):
                return (1 if function == "max" else -1), list(items)
            case tree.Reduction("mean", items, ()):
                for at, item in enumerate(items):
                    if inner := self._choice(item, alpha):
                        filled = ((*items[:at], x, *items[at + 1 :]) for x in inner[1])
                        return inner[0], [tree.Reduction("mean", each) for each in filled]
            case tree.Arithmetic(symbol, left, right) if symbol != "**":
                if inner := self._choice(left, alpha):
                    slope = 1 if symbol in "+-" else self.bounds(right, alpha).sign
                    return _turned(inner, slope, lambda x: tree.Arithmetic(symbol, x, right))
                if inner := self._choice(right, alpha):
                    slope = {"+": 1, "-": -1}.get(symbol) or self.bounds(left, alpha).sign
                    if symbol == "/":
                        signs = {self.bounds(branch, alpha).sign for branch in inner[1]}
                        slope = -slope if signs in ({1}, {-1}) else 0
                    return _turned(inner, slope, lambda x: tree.Arithmetic(symbol, left, x))
        return None

    def _branches(self, quantity: Quantity) -> int:
        match quantity:
            case tree.Absolute(operand):
                return 2 * self.branches(operand)
            case tree.Reduction(function, items, ()):
                each = map(self.branches, items)
                return math.prod(each) if function == "mean" else sum(each)
            case tree.Arithmetic(_, left, right):
                return self.branches(left) * self.branches(right)
        return 1

    def _rough(self, quantity: Quantity, alpha: float) -> Bounds:
        match quantity:
            case tree.Statistic():
                return shape_bounds(quantity, self.replicates, alpha)
            case tree.Logarithm(operand):
                inner = self.bounds(operand, alpha)
                if inner.low <= 0:
                    return Bounds.lacking("it takes the log of what may be zero", for_now=True)
                return replace(inner, low=math.log(inner.low), high=math.log(inner.high))
            case tree.Arithmetic("*", left, right):
                return product(self.bounds(left, alpha), self.bounds(right, alpha))
            case tree.Arithmetic("/", tree.Statistic("std") as a, tree.Statistic("std") as b) if (
                ratio := std_ratio_bounds(a, b, self.replicates, alpha)
            ):
                return ratio
            case tree.Arithmetic("/", left, right):
                return product(self.bounds(left, alpha), reciprocal(self.bounds(right, alpha)))
            case tree.Count(cases):
                verdicts = [self.verdict(case, alpha / len(cases)) for case in cases]
                if set(verdicts) == {"not_assessable"}:
                    return Bounds.lacking("none of the cases that it counts can be assessed")
                possible = len(cases) - verdicts.count("unsupported")
                return Bounds.by("count of sure cases", verdicts.count("supported"), possible)
            case tree.Reduction(function, items, guards) if guards:
                verdicts = [self.verdict(guard, alpha / (2 * len(guards))) for guard in guards]
                kept = tuple(x for x, v in zip(items, verdicts, strict=True) if v != "unsupported")
                if set(verdicts) <= {"supported", "unsupported"}:
                    return self.bounds(tree.Reduction(function, kept), alpha / 2)
                return hull([self.bounds(item, alpha / 2) for item in kept])
        if choice := self._choice(quantity, alpha):
            return self._extreme(choice, alpha)
        return Bounds.lacking("a power has a valid bound only where it is a power of means")


def _sharpened(one: Bounds, other: Bounds) -> Bounds:
    if other.low <= one.low and other.high >= one.high:
        return one
    return Bounds.drawn_from([one, other], max(one.low, other.low), min(one.high, other.high))


def _turned(choice: Choice, slope: int, around: Callable[[Quantity], Quantity]) -> Choice | None:
    """A rising function keeps a greatest the greatest, and a falling one makes it the least."""
    if not slope:
        return None
    return (1 if choice[0] * slope > 0 else -1), list(map(around, choice[1]))
