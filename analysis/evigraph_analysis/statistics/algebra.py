"""The shape of a quantity: its linear form, and its slope in each statistic."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TypeVar, assert_never

from evigraph_analysis.evaluation import Estimates
from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.tree import Quantity, Statistic

T = TypeVar("T")
Terms = Mapping[Quantity, float]
Slopes = Mapping[Statistic, float]


@dataclass(frozen=True)
class Linear:
    """A constant plus multiples of quantities that are not sums themselves."""

    constant: float
    terms: Terms


def weighted_sum(parts: Iterable[tuple[Mapping[T, float], float]]) -> dict[T, float]:
    sums: defaultdict[T, float] = defaultdict(float)
    for part, weight in parts:
        for key, value in part.items():
            sums[key] += weight * value
    return {key: value for key, value in sums.items() if value}


def is_smooth(quantity: Quantity) -> bool:
    """Whether it is made of means and slopes by arithmetic alone."""
    match quantity:
        case tree.Number() | Statistic("mean" | "slope"):
            return True
        case tree.Logarithm(operand):
            return is_smooth(operand)
        case tree.Arithmetic(_, left, right):
            return is_smooth(left) and is_smooth(right)
        case tree.Reduction("mean", items, ()):
            return all(map(is_smooth, items))
    return False


def divisors(quantities: Iterable[Quantity]) -> tuple[Quantity, ...]:
    parts = (part for quantity in quantities for part in tree.walk(quantity))
    found = (x.right for x in parts if isinstance(x, tree.Arithmetic) and x.operator == "/")
    return tuple(divisor for divisor in dict.fromkeys(found) if tree.statistics(divisor))


class Algebra:
    def __init__(self, estimates: Estimates) -> None:
        self.estimates = estimates
        self.linear = cache(self._linear)

    def _linear(self, quantity: Quantity) -> Linear:
        value = self.estimates.value
        match quantity:
            case tree.Number(number):
                return Linear(number, {})
            case tree.Arithmetic("+" | "-" as symbol, left, right):
                return self._sum([(left, 1), (right, 1 if symbol == "+" else -1)])
            case tree.Arithmetic("*", left, right) if not self.linear(left).terms:
                return self._sum([(right, value(left))])
            case tree.Arithmetic("*" | "/" as symbol, left, right) if not self.linear(right).terms:
                return self._sum([(left, value(right) if symbol == "*" else 1 / value(right))])
            case tree.Reduction("mean", items, ()):
                return self._sum([(item, 1 / len(items)) for item in items])
            case tree.Absolute(operand) if not self.linear(operand).terms:
                return Linear(value(quantity), {})
        if not tree.statistics(quantity):
            return Linear(value(quantity), {})
        return Linear(0.0, {quantity: 1.0})

    def _sum(self, parts: list[tuple[Quantity, float]]) -> Linear:
        forms = [(self.linear(part), weight) for part, weight in parts]
        constant = sum(form.constant * weight for form, weight in forms)
        return Linear(constant, weighted_sum((form.terms, weight) for form, weight in forms))

    def slopes(self, terms: Terms) -> Slopes:
        """The gradient of a weighted sum at the estimates, along the branches taken there."""
        return weighted_sum((self._slopes(term), weight) for term, weight in terms.items())

    def _slopes(self, quantity: Quantity) -> Slopes:
        value = self.estimates.value
        match quantity:
            case tree.Number() | tree.Count():
                return {}
            case Statistic():
                return {quantity: 1.0}
            case tree.Absolute(operand):
                return self.slopes({operand: math.copysign(1, value(operand))})
            case tree.Logarithm(operand):
                return self.slopes({operand: 1 / value(operand)})
            case tree.Reduction(function, items, guards):
                items = self.estimates.passing(items, guards)
                if function == "mean":
                    return weighted_sum((self._slopes(item), 1 / len(items)) for item in items)
                return self._slopes(next(x for x in items if value(x) == value(quantity)))
            case tree.Arithmetic(symbol, left, right):
                partials = _partials(symbol, value(left), value(right), value(quantity))
                return weighted_sum(zip(map(self._slopes, (left, right)), partials, strict=True))
        assert_never(quantity)


def _partials(symbol: tree.Operator, x: float, y: float, result: float) -> tuple[float, float]:
    match symbol:
        case "+":
            return 1, 1
        case "-":
            return 1, -1
        case "*":
            return y, x
        case "/":
            return 1 / y, -result / y
        case "**":
            return (y * result / x, result * math.log(abs(x))) if x else (float(y == 1), 0)
    assert_never(symbol)
