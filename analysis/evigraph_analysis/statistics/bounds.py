"""Confidence bounds, and arithmetic on them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class Bounds:
    """Each end is a one-sided bound. It is infinite where there is none."""

    low: float
    high: float
    methods: frozenset[str] = frozenset()
    lack: str = ""
    """Why an end is infinite."""
    fixed: float = 0.0
    """The share of its squared width that no number of seeds would take away."""

    @classmethod
    def by(cls, method: str, low: float, high: float, fixed: float = 0.0) -> Self:
        if not math.isfinite(high - low):
            return cls.lacking("its values are too large to compute a bound with")
        return cls(float(low), float(high), frozenset([method]), fixed=fixed)

    @classmethod
    def lacking(cls, reason: str, *, for_now: bool = False) -> Self:
        """`for_now` where more seeds may give one."""
        return cls(-math.inf, math.inf, lack=reason, fixed=float(not for_now))

    @classmethod
    def drawn_from(cls, parts: Iterable["Bounds"], low: float, high: float) -> Self:
        parts = list(parts)
        methods = frozenset[str]().union(*(part.methods for part in parts))
        lack = next((part.lack for part in parts if part.lack), "")
        fixed = max((part.fixed for part in parts), default=0.0)
        return cls(low, high, methods, "" if math.isfinite(high - low) else lack, fixed)

    @property
    def sign(self) -> int:
        """1 or -1 where that is sure, and otherwise 0."""
        return (self.low > 0) - (self.high < 0)

    def within(self, least: float, most: float) -> Self:
        return replace(self, low=max(self.low, least), high=min(self.high, most))

    def scaled(self, factor: float, shift: float = 0.0) -> Self:
        low, high = sorted((self.low * factor + shift, self.high * factor + shift))
        return replace(self, low=low, high=high)


def total(parts: list[Bounds]) -> Bounds:
    return Bounds.drawn_from(parts, sum(x.low for x in parts), sum(x.high for x in parts))


def hull(parts: list[Bounds]) -> Bounds:
    return Bounds.drawn_from(parts, min(x.low for x in parts), max(x.high for x in parts))


def product(a: Bounds, b: Bounds) -> Bounds:
    if a.lack or b.lack:
        return Bounds.drawn_from([a, b], -math.inf, math.inf)
    corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
    return Bounds.drawn_from([a, b], min(corners), max(corners))


UNSURE_DIVISOR = Bounds.lacking("it divides by a value that cannot be told from zero", for_now=True)


def reciprocal(a: Bounds) -> Bounds:
    if a.lack:
        return Bounds.drawn_from([a], -math.inf, math.inf)
    return replace(a, low=1 / a.high, high=1 / a.low) if a.sign else UNSURE_DIVISOR


def root(rising: Callable[[float], float], target: float, reach: float) -> float:
    """Where a rising function meets the target, within `reach` of zero."""
    # Bisection by hand, because scipy.optimize takes longer to import than a run takes to judge.
    low, high = -reach, reach
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < target else (low, middle)
    return low
