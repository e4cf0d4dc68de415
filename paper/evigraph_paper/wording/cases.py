"""One comparison of a prediction: the effect that it is about, and what it needs of that."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.contrasts import Contrast, constant_last, contrast, mirrored
from evigraph_analysis.expressions.expression import parse_recorded
from evigraph_events.judgement import Comparison, Judgement
from evigraph_events.messages import exact, series
from evigraph_events.study import Design
from evigraph_paper.wording.measures import Filters, label, levels_of, measure, pooled, where
from evigraph_paper.wording.names import apart, factor_name, number

_EFFECTS = {
    "difference": "difference",
    "distance": "gap",
    "change": "relative change",
    "multiple": "ratio",
}
_REDUCTIONS = {"min": "lowest", "max": "highest", "mean": "average"}


class Effect(NamedTuple):
    """The comparison is true just where `value relation threshold` is."""

    name: str
    value: float
    low: float | None
    high: float | None
    relation: tree.Relation
    threshold: float

    @property
    def printed(self) -> str:
        """With digits enough to lie on its side of the threshold, and inside its interval."""
        ends = [end for end in (self.low, self.high) if end is not None]
        return number(self.value, max(apart([self.value, self.threshold]), apart(ends)))


@dataclass(frozen=True)
class Case:
    record: Comparison
    term: tree.Compare
    design: Design

    @cached_property
    def contrast(self) -> Contrast | None:
        """Only between statistics, or the best of several. A ratio of more would be misread."""
        found, plain = contrast(self.term), tree.Statistic | tree.Reduction
        return (
            found if found and isinstance(found.a, plain) and isinstance(found.b, plain) else None
        )

    @cached_property
    def values(self) -> dict[tree.Quantity, float]:
        """Of its sides and, where it reads just two, of its statistics."""
        sides = {self.term.left: self.record.left_value, self.term.right: self.record.right_value}
        return sides | dict(zip(tree.statistics(self.term), self.record.observed, strict=False))

    @cached_property
    def sides(self) -> tuple[tree.Statistic, ...]:
        """The two statistics that it sets against each other, or the one against a constant.

        There are none where it is anything else, and code then has no words for it.
        """
        found = self.contrast
        sides = (found.a, found.b) if found else (constant_last(self.term).left,)
        plain = tuple(x for x in sides if isinstance(x, tree.Statistic) and x in self.values)
        is_against = found or isinstance(constant_last(self.term).right, tree.Number)
        return plain if is_against and len(plain) == len(sides) else ()

    @cached_property
    def effect(self) -> Effect:
        # The record bounds left minus right: `sign` and `shift` turn that into the effect named.
        record, term, found = self.record, self.term, self.contrast
        name, sign, shift = "value", 1, record.right_value
        against_constant = tree.Number in (type(term.left), type(term.right))
        if isinstance(term.left, tree.Number):
            sign, shift = -1, record.left_value
        if found:
            name, sign, shift = _EFFECTS[found.kind], found.sign, found.margin
            is_negative = self.values.get(found.b, 0) < 0
            ratio = record.ratio
            # The ratio's own bounds did not decide, and are shown only where they agree.
            if ratio and _spans(ratio.low, ratio.high, found.margin) == _spans(
                record.low, record.high, 0
            ):
                return Effect(
                    name, ratio.value, ratio.low, ratio.high, found.relation, found.margin
                )
            if found.kind == "multiple" and not against_constant:
                name, shift = "difference from the threshold", 0.0
            if found.kind == "change" and found.is_quotient and is_negative:
                sign, shift = -sign, -shift  # A fall is negative, also from below zero.
        elif not against_constant:
            name, shift = "difference of its sides", 0.0

        def shown(effect: float) -> float:
            is_zero = math.isclose(sign * effect, -shift, rel_tol=1e-12)
            return 0.0 if is_zero else sign * effect + shift

        low, high = [None if x is None else shown(x) for x in (record.low, record.high)][::sign]
        relation = term.relation if sign > 0 else mirrored(term.relation)
        return Effect(name, shown(record.effect), low, high, relation, shift)

    @property
    def clearance(self) -> float:
        """How far its estimate is from the threshold, in widths of its interval."""
        low, high = self.record.low, self.record.high
        return (
            abs(self.record.effect) / (high - low)
            if low is not None and high is not None and high > low
            else math.inf
        )

    def named(self, understood: Filters = ()) -> str:
        """Enough to find it among a prediction's cases, which all share what is `understood`."""
        design, read = self.design, tree.statistics(self.term)
        shared, own = split(read)
        context = where((x for x in shared if x not in understood), design, subject=True)
        measures = series(dict.fromkeys(measure(statistic, design) for statistic in read) or [""])
        labels = dict(zip(read, (label(levels, design) for levels in own), strict=True))
        subject, found = f"{measures} {context}".strip(), self.contrast
        if found and len({measure(statistic, design) for statistic in read}) == 1:
            first, second = (_side(side, labels) for side in (found.a, found.b))
            if first and second:
                return f"{subject}: {first} against {second}"
        if self.sides:
            return " against ".join(noun(side, design, understood) for side in self.sides)
        levels = list(dict.fromkeys(filter(None, labels.values())))
        return f"computed from {subject}" + (
            f", at {series(levels)}" if 0 < len(levels) <= 4 else ""
        )


def _spans(low: float | None, high: float | None, value: float) -> bool:
    return (low is None or low <= value) and (high is None or value <= high)


def _side(side: tree.Quantity, labels: Mapping[tree.Statistic, str]) -> str:
    """The levels of a statistic, or of the few that it is the best or the average of."""
    if isinstance(side, tree.Statistic):
        return labels[side]
    if not isinstance(side, tree.Reduction) or side.guards:
        return ""
    names = [labels[x] if isinstance(x, tree.Statistic) else "" for x in side.items]
    among = series(names) if len(names) <= 3 else f"{len(names):,} conditions"
    return f"the {_REDUCTIONS[side.function]} of {among}" if all(names) else ""


def split(statistics: tuple[tree.Statistic, ...]) -> tuple[Filters, list[Filters]]:
    """The levels that all of them read, and the rest of each."""
    each = [levels_of(statistic) for statistic in statistics]
    shared = tuple(x for levels in each[:1] for x in levels if all(x in other for other in each))
    return shared, [tuple(x for x in levels if x not in shared) for levels in each]


def noun(statistic: tree.Statistic, design: Design, understood: Filters = ()) -> str:
    levels = [level for level in levels_of(statistic) if level not in understood]
    text = f"{measure(statistic, design)} {where(levels, design, subject=True)}".strip()
    return text + pooling(statistic, design)


def pooling(statistic: tree.Statistic, design: Design) -> str:
    names = [factor_name(factor, design) for factor in pooled(statistic, design)]
    return f" (pooled over {series(names)})" if names else ""


def has_guards(prediction: tree.Term) -> bool:
    """Whether it has an `if` on results, whose comparisons are recorded with all that it skips."""
    parts = (x for x in tree.walk(prediction) if isinstance(x, tree.Logic | tree.Reduction))
    return any(part.guards for part in parts)


def cases_of(judgement: Judgement, design: Design) -> list[Case]:
    """Each recorded comparison, but for those that only count the others."""
    parsed = (
        (x, parse_recorded(f"{x.left} {x.operator} {x.right}", design).term)
        for x in judgement.comparisons
    )
    return [
        Case(record, term, design)
        for record, term in parsed
        if isinstance(term, tree.Compare) and not tree.has_counts(term)
    ]


def coverage(alpha: float, sides: int = 2) -> str:
    return f"{exact(min(round(100 * (1 - sides * alpha), 1), 99.9))}%"
