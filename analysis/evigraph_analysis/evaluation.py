"""The value of an expression on the point estimates."""

import math
import operator
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import TypeVar, assert_never

import numpy as np

from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.expression import Expression, ExpressionError
from evigraph_analysis.expressions.pooling import Pool, unlike_rows
from evigraph_analysis.expressions.tree import Quantity, Statistic, Truth
from evigraph_analysis.pairing import matched
from evigraph_analysis.regression import fitted
from evigraph_analysis.results import Floats, Results, Sample
from evigraph_analysis.scaling import at_scale
from evigraph_analysis.tuning import numbered
from evigraph_events.messages import listing

T = TypeVar("T")

ROUNDING = 1e-13
"""Differences below this share of the numbers involved are put down to floating point."""

_OPERATIONS: dict[tree.Operator, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": math.pow,
}
_AGGREGATORS: dict[tree.Aggregator, Callable[[Floats], float | np.floating]] = {
    "mean": partial(at_scale, np.mean),
    "median": lambda values: 2 * np.median(values / 2),
    "std": partial(at_scale, lambda values: np.std(values - values[0], ddof=1)),
    "min": np.min,
    "max": np.max,
    "agreement": lambda values: np.unique_counts(values).counts.max() / len(values),
    "pstd": lambda values: np.std(values - values[0]),
    "sem": lambda values: np.std(values - values[0], ddof=1) / math.sqrt(len(values)),
    "total": np.sum,
    "size": len,
}


class UndefinedError(ExpressionError):
    """An expression has no value on these results."""


def evaluate(expression: Expression, results: Results) -> float | bool:
    """Raises `UndefinedError` for a division by zero, no rows, or sides that pool unlike."""
    estimates = Estimates(results)
    estimates.check_pools(expression.term)
    term = matched(expression.term, results, expression.design)
    return estimates.holds(term) if isinstance(term, Truth) else estimates.value(term)


class Estimates:
    """Values of terms on one set of results, each computed once."""

    def __init__(self, results: Results, given: Mapping[Statistic, float] | None = None) -> None:
        """`given` are values to take for some statistics, such as those that a paper prints."""
        self.results = results
        self._given = given or {}
        self.sample = cache(self._sample)
        self.ranks = cache(self._ranks)
        self.value = cache(self._value)
        self.magnitude = cache(self._magnitude)

    def check_pools(self, term: tree.Term) -> None:
        factors = {name: self.results.factors[name] for name in self.results.untuned}
        if problem := unlike_rows(term, factors, cache(self.pool), self.results.is_joint):
            raise UndefinedError(problem)

    def check_rows(self, term: tree.Term) -> None:
        """For results that cannot be run again: all that the term reads must be there."""
        read = dict.fromkeys(statistic.filters for statistic in tree.statistics(term))
        if absent := [f"({tree.describe(dict(x))})" for x in read if not len(self.results.rows(x))]:
            raise UndefinedError(
                f"the results have no row for {listing(absent, 6)}; add the rows, or compare at "
                "the levels that the results have"
            )
        self.check_pools(term)

    def holds(self, truth: Truth) -> bool:
        match truth:
            case tree.Compare(relation, left, right):
                return tree.TESTS[relation](
                    self.settle(truth, self.value(left) - self.value(right)), 0
                )
            case tree.Not(operand):
                return not self.holds(operand)
            case tree.Logic(function, items, guards):
                # No short cut: whether a prediction has a value must not turn on its order.
                answers = [self.holds(item) for item in self.passing(items, guards)]
                return all(answers) if function == "all" else any(answers)
        assert_never(truth)

    def settle(self, comparison: tree.Compare, difference: float) -> float:
        """A difference between the comparison's sides, or zero if it is only rounding."""
        error = sum(ROUNDING * self.magnitude(x) for x in (comparison.left, comparison.right))
        if not math.isfinite(error):
            raise UndefinedError(
                f"the values in {tree.source(comparison)} are too large to compare"
            )
        return 0.0 if abs(difference) <= error else difference

    def passing(self, items: tuple[T, ...], guards: tuple[Truth, ...]) -> tuple[T, ...]:
        if not guards:
            return items
        return tuple(x for x, guard in zip(items, guards, strict=True) if self.holds(guard))

    def _sample(self, statistic: Statistic) -> Sample:
        return self.results.sample(statistic)

    def _ranks(self, statistic: Statistic) -> tuple[Floats, int]:
        """The level's rank at each setting of the pooled factors, and how many levels there are."""
        among = statistic.among
        assert among
        sample, results = self.sample(statistic), self.results
        others = [results.codes[x][sample.rows] for x in results.untuned if x != among.factor]
        settings, levels = numbered(others, len(sample.rows)), results.factors[among.factor]
        places = settings * len(levels) + results.codes[among.factor][sample.rows]
        counts = np.bincount(places, minlength=(settings.max() + 1) * len(levels))
        if not counts.all():
            raise UndefinedError(
                f"{tree.source(statistic)} needs results for every {among.factor} at each setting"
            )
        means = np.bincount(places, sample.values / counts[places]).reshape(-1, len(levels))
        own = means[:, [levels.index(among.level)]]
        tied = np.isclose(means, own, rtol=ROUNDING, atol=0)
        ahead = (means > own if among.highest_first else means < own) & ~tied
        return ahead.sum(axis=1) + (tied.sum(axis=1) + 1) / 2, len(levels)

    def _value(self, quantity: Quantity) -> float:
        try:
            with np.errstate(over="ignore", invalid="ignore"):
                value = self._compute(quantity)
        except ZeroDivisionError:
            raise UndefinedError(f"{tree.source(quantity)} divides by zero") from None
        except (OverflowError, ValueError):
            value = math.nan
        if not math.isfinite(value):
            raise UndefinedError(f"{tree.source(quantity)} is not a finite number")
        return value

    def _compute(self, quantity: Quantity) -> float:
        match quantity:
            case tree.Number(value):
                return value
            case Statistic():
                given = self._given.get(quantity)
                return self._aggregate(quantity) if given is None else given
            case tree.Arithmetic(symbol, left, right):
                x, y = self.value(left), self.value(right)
                if symbol == "/" and abs(y) <= ROUNDING * self.magnitude(right):
                    raise ZeroDivisionError
                return _OPERATIONS[symbol](x, y)
            case tree.Absolute(operand):
                return abs(self.value(operand))
            case tree.Logarithm(operand):
                return math.log(self.value(operand))
            case tree.Count(cases):
                return float(sum(map(self.holds, cases)))
            case tree.Reduction(function, items, guards):
                if not (values := [self.value(item) for item in self.passing(items, guards)]):
                    raise UndefinedError(f"no level passes the condition inside {function}(...)")
                if function == "mean":
                    return math.fsum(values) / len(values)
                return max(values) if function == "max" else min(values)
        assert_never(quantity)

    def _aggregate(self, statistic: Statistic) -> float:
        _, values, _, _, against = self.sample(statistic)
        if not len(values):
            if statistic.without:
                raise UndefinedError(
                    f"{tree.source(statistic)} has no replicate that the other side has too"
                )
            raise UndefinedError(f"there are no results for {tree.source(statistic)}")
        if not all(np.isfinite(x).all() for x in (values, against) if x is not None):
            raise UndefinedError(f"{tree.source(statistic)} takes the log of a value of 0 or less")
        if statistic.among:
            return float(self.ranks(statistic)[0].mean())
        if against is not None:
            value = fitted(statistic.aggregator, against, values, np.zeros(len(values), int))[0]
            if math.isnan(value):
                raise UndefinedError(f"{tree.source(statistic)} needs values that vary")
            return float(value)
        if statistic.aggregator in ("std", "sem") and len(values) == 1:
            raise UndefinedError(f"{tree.source(statistic)} needs two values, and there is one")
        if statistic.q is not None:
            return float(np.quantile(values, statistic.q))
        return float(_AGGREGATORS[statistic.aggregator](values))

    def _magnitude(self, quantity: Quantity) -> float:
        """The size that a value's rounding error is in proportion to."""
        match quantity:
            case Statistic("mean" | "std"):
                return at_scale(np.mean, np.abs(self.sample(quantity).values))
            case tree.Arithmetic("+" | "-", left, right):
                return self.magnitude(left) + self.magnitude(right)
            case tree.Arithmetic("*", left, right):
                x, y = abs(self.value(left)), abs(self.value(right))
                return self.magnitude(left) * y + self.magnitude(right) * x
            case tree.Arithmetic("/", left, right):
                spread = self.magnitude(left) + abs(self.value(quantity)) * self.magnitude(right)
                return spread / abs(self.value(right))
            case tree.Absolute(operand):
                return self.magnitude(operand)
            case tree.Logarithm(operand):
                return abs(self.value(quantity)) + self.magnitude(operand) / self.value(operand)
            case tree.Reduction(function, items, guards):
                passing = self.passing(items, guards)
                if function != "mean":
                    passing = tuple(x for x in passing if self.value(x) == self.value(quantity))
                return max(map(self.magnitude, passing))
        return abs(self.value(quantity))

    def pool(self, statistic: Statistic, factors: tuple[str, ...]) -> Pool:
        sample, results = self.sample(statistic), self.results
        firsts = sample.rows[np.diff(sample.conditions, prepend=-1) != 0]
        columns = (
            map(results.labels[factor].__getitem__, results.codes[factor][firsts].tolist())
            for factor in factors
        )
        return frozenset(zip(*columns, strict=True))
