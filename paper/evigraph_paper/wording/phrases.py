"""Terms as English: a noun phrase for a quantity and a clause for a truth value."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import assert_never

from msgspec import structs

from evigraph_analysis.evaluation import Estimates, UndefinedError
from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.contrasts import (
    NEGATED,
    Contrast,
    constant_last,
    contrast,
    mirrored,
)
from evigraph_analysis.expressions.tree import Quantity, Relation, Statistic, Truth
from evigraph_events.messages import exact, plural, series
from evigraph_events.study import Design
from evigraph_events.values import Level
from evigraph_paper.wording.folding import THAT, Fold, T, fold, is_other
from evigraph_paper.wording.names import factor_name, level_name, metric_name, with_unit

Filters = Sequence[tuple[str, Level]]

_MOST_NAMED = 8
_MOST_LISTED = 6
_PLACE = re.compile(r"data|task|benchmark|corpus|suite|environment|^env$|problem|domain", re.I)
_AMOUNT: dict[Relation, str] = {
    ">": "more than",
    ">=": "at least",
    "<": "less than",
    "<=": "at most",
    "==": "exactly",
    "!=": "other than",
}
_MEASURE: dict[tree.Aggregator, str] = {
    "mean": "mean {}",
    "median": "median {}",
    "std": "standard deviation of {}",
    "min": "lowest single {}",
    "max": "highest single {}",
    "agreement": "share of runs with the most common {}",
    "pstd": "population standard deviation of {}",
    "sem": "standard error of {}",
    "total": "total {}",
    "size": "number of values of {}",
    "slope": "slope of {} against {}",
    "corr": "correlation of {} with {}",
    "rank": "mean rank in {}",
}
_COUNTS = dict.fromkeys(["fewer than 1", "at most 0", "exactly 0"], "none")
_COUNTS |= dict.fromkeys(["at least 1", "more than 0", "other than 0"], "at least one")
_EXTREME = {"min": "lowest", "max": "highest", "mean": "average"}
_OPERATION = {"+": "plus", "-": "minus", "*": "times", "/": "divided by", "**": "to the power"}


def signs_of(term: tree.Term, estimates: Estimates) -> dict[Statistic, int]:
    """For each kind of statistic that it reads, the sign that it has at all levels, or 0."""
    seen = defaultdict(set)
    for statistic in tree.statistics(term):
        with suppress(UndefinedError):
            seen[_unfiltered(statistic)].add(-1 if estimates.value(statistic) < 0 else 1)
    return {kind: sum(signs) for kind, signs in seen.items()}


def _unfiltered(statistic: Statistic) -> Statistic:
    return structs.replace(statistic, filters=())


def _levels(statistic: Statistic) -> Filters:
    ranked = [(among.factor, among.level)] if (among := statistic.among) else []
    return [*ranked, *statistic.filters]


class Phrases:
    def __init__(
        self,
        design: Design,
        signs: Mapping[Statistic, int] | None = None,
        understood: frozenset[tuple[str, Level]] = frozenset(),
    ) -> None:
        self.design = design
        self.signs = signs or {}
        """Of a statistic's values: -1, or 0 where they differ. A ratio's meaning turns on that."""
        self.understood = understood
        """Levels that the sentence has already fixed, as in "on each data set"."""

    def noun(self, quantity: Quantity) -> str:
        match quantity:
            case tree.Number(value):
                return exact(value)
            case Statistic():
                return f"the {self._measure(quantity)}{self.where(_levels(quantity))}"
            case tree.Absolute(tree.Arithmetic("-", a, b)):
                return f"the gap between {self.noun(a)} and {self.noun(b)}"
            case tree.Absolute(operand):
                return f"the absolute value of {self._operand(operand)}"
            case tree.Logarithm(operand):
                return f"the logarithm of {self._operand(operand)}"
            case tree.Arithmetic(
                "-", tree.Reduction("max", items, ()), tree.Reduction("min", same, ())
            ) if items == same:
                return self._among("gap between the highest and the lowest", items)
            case tree.Arithmetic("*", tree.Number(-1), operand):
                return f"minus {self._operand(operand)}"
            case tree.Arithmetic(symbol, a, b):
                return f"{self._operand(a)} {_OPERATION[symbol]} {self._operand(b)}"
            case tree.Reduction(function, items, guards):
                chosen = f" ({self._proviso(guards)})" if guards else ""
                return self._among(_EXTREME[function], items) + chosen
            case tree.Count(cases):
                if not (folded := fold(cases)):
                    return f"the number that are true of these: {self._listed(cases)}"
                clause = self._within(folded).clause(folded.template)
                return f"the number of {self._range(folded)} for which {clause}"
        assert_never(quantity)

    def clause(self, truth: Truth, negated: bool = False) -> str:
        match truth:
            case tree.Not(operand):
                return self.clause(operand, not negated)
            case tree.Logic(function, ()):
                settled = (function == "all") != negated
                return f"the levels alone make it {'true' if settled else 'false'}"
            case tree.Logic(function, items, guards):
                return self._logic(function == "all", items, guards, negated)
            case tree.Compare(relation, left, right):
                return self._compare(
                    tree.Compare(NEGATED[relation] if negated else relation, left, right)
                )
        assert_never(truth)

    def _logic(
        self, every: bool, items: Sequence[Truth], guards: Sequence[Truth], negated: bool
    ) -> str:
        every = every != negated
        cases = list(items)
        if guards:
            cases = [tree.Logic("all", pair) for pair in zip(guards, items, strict=True)]
        if not (folded := fold(cases)):
            if len(items) > _MOST_LISTED:
                verb = "fails" if negated else "holds"
                amount = "each" if every else "at least one"
                return f"{amount} of the prediction's {len(items):,} parts {verb}"
            parts = [self._part(item, negated) for item in items]
            pause = ";" if any(", " in part for part in parts) else ","
            joined = f"{pause} {'and' if every else 'or'} ".join(parts)
            return f"{joined} ({self._proviso(guards)})" if guards else joined
        inner, item = self._within(folded), folded.template
        lead = self._lead("each" if every else "at least one", folded)
        if guards and isinstance(item, tree.Logic):
            guard, item = item.items
            lead += f" where {inner._part(guard)}"
        return f"{lead}, {inner.clause(item, negated)}"

    def _part(self, truth: Truth, negated: bool = False) -> str:
        """A clause that stands among others, in brackets if it would run into them."""
        text = self.clause(truth, negated)
        return f"({text})" if re.search("[,;] (and|or) ", text) else text

    def _compare(self, comparison: tree.Compare) -> str:
        comparison = constant_last(comparison)
        amount = _AMOUNT[comparison.relation]
        match comparison.left, comparison.right:
            case tree.Count(cases), tree.Number(wanted):
                amount = f"{amount.replace('less', 'fewer')} {exact(wanted)}"
                amount = _COUNTS.get(amount, amount)
                if not (folded := fold(cases)):
                    if len(cases) > _MOST_LISTED:
                        return f"{amount} of the prediction's {len(cases):,} cases hold"
                    return f"{amount} of these hold: {self._listed(cases)}"
                clause = self._within(folded).clause(folded.template)
                return f"{self._lead(amount, folded)}, {clause}"
        if found := contrast(comparison):
            return self._contrast(found)
        return f"{self.noun(comparison.left)} is {amount} {self.noun(comparison.right)}"

    def _contrast(self, found: Contrast) -> str:
        relation, margin = found.relation, found.margin
        a, b = self.noun(found.a), self.noun(found.b)
        match found.a, found.b:
            case Statistic(), Statistic() if (
                self._measure(found.a) == self._measure(found.b)
                and (own := _levels(found.a))
                and (other := _levels(found.b))
                and (alone := [x for x in own if x not in other])
                and (apart := [x for x in other if x not in own])
            ):
                first = self.where(alone, keep=True)
                second = self.where(apart, keep=True)
                own_subject = first.startswith(" of ")
                shared = self.where([x for x in own if x in other], subject=not own_subject)
                where = first + shared if own_subject else shared + first
                a = f"the {self._measure(found.a)}{where}"
                vague = second.startswith(" of that ") and len(apart) == 1
                b = f"{second.removeprefix(' of ')}'s" if vague else f"that{second}"
        if found.kind == "distance":
            return f"{a} differs from {b} by {_AMOUNT[relation]} {exact(margin)}"
        is_ratio = found.kind == "multiple" or found.is_quotient
        if is_ratio and (sign := self._sign(found.b)) != 1:
            return self._signed_ratio(found, a, b, negative=sign == -1)
        if found.kind == "multiple":
            return f"{a} is {_AMOUNT[relation]} {exact(margin)} times {b}"
        return self._gap(found, a, b)

    def _sign(self, quantity: Quantity) -> int:
        """Zero where it is not known."""
        match quantity:
            case tree.Absolute() | tree.Count():
                return 1
            case Statistic():
                return self.signs.get(_unfiltered(quantity), 1)
            case tree.Reduction(_, items) if len(signs := set(map(self._sign, items))) == 1:
                return signs.pop()
        return 0

    def _signed_ratio(self, found: Contrast, a: str, b: str, *, negative: bool) -> str:
        """Dividing by a negative value turns a comparison round, and multiplying does not."""
        amount = f"{_AMOUNT[found.relation]} {exact(found.margin)}"
        if negative and found.kind == "change":
            turned = replace(found, relation=mirrored(found.relation), margin=-found.margin)
            return f"{self._gap(turned, a, b)}, which is negative"
        if negative and found.margin > 0 and self._sign(found.a) == -1:
            relation = found.relation if found.is_quotient else mirrored(found.relation)
            return (
                f"{a} is {_AMOUNT[relation]} {exact(found.margin)} times as far below zero as {b}"
            )
        if found.kind == "change":
            return f"{a} minus {b}, divided by the latter, is {amount}"
        return (
            f"{a} divided by {b} is {amount}" if found.is_quotient else f"{a} is {amount} times {b}"
        )

    def _gap(self, found: Contrast, a: str, b: str) -> str:
        relation, margin = found.relation, found.margin
        if not margin:
            order = {">": "higher than", "<": "lower than", ">=": "at least as high as"}
            order |= {"<=": "no higher than", "==": "equal to", "!=": "different from"}
            return f"{a} is {order[relation]} {b}"
        size = exact(abs(margin)) if found.kind == "difference" else f"{exact(abs(margin) * 100)}%"
        if margin < 0:
            relation = mirrored(relation)
        # "Less than 0.1 higher" would suggest that it is higher at all.
        reach = {"<": "not as much as", "<=": "no more than", "!=": "not exactly"}
        direction = "higher" if margin > 0 else "lower"
        return f"{a} is {reach.get(relation, _AMOUNT[relation])} {size} {direction} than {b}"

    def _among(self, which: str, items: Sequence[Quantity]) -> str:
        if not (folded := fold(items)):
            return f"the {which} of {series([self._operand(item) for item in items])}"
        inner = self._within(folded).noun(folded.template)
        over = f"{'over' if which == 'average' else 'among'} {self._range(folded)}"
        if isinstance(folded.template, Statistic):
            return f"the {which} {inner.removeprefix('the ')} {over}"
        return f"the {which}, {over}, of {inner}"

    def _proviso(self, guards: Sequence[Truth]) -> str:
        if folded := fold(guards):
            return f"counting those where {self._within(folded).clause(folded.template)}"
        return f"counting each only if, in turn: {self._listed(guards)}"

    def _listed(self, cases: Sequence[Truth]) -> str:
        return "; ".join(map(self.clause, cases))

    def _operand(self, quantity: Quantity) -> str:
        text = self.noun(quantity)
        return f"({text})" if isinstance(quantity, tree.Arithmetic) else text

    def _measure(self, statistic: Statistic) -> str:
        if (statistic.aggregator, statistic.metric) == ("mean", tree.FAILURE_RATE):
            return "failure rate"
        if statistic.aggregator == "agreement" and len(statistic.filters) == len(
            self.design.untuned
        ):
            for name, summary in self.design.summaries.items():
                if (summary.statistic, summary.of) == ("agreement", statistic.metric):
                    return metric_name(name)
        name = "log " * statistic.log + with_unit(statistic.metric, self.design)
        if x := statistic.x:
            other = factor_name(x.name) if x.name in self.design.factors else metric_name(x.name)
            return _MEASURE[statistic.aggregator].format(name, "log " * x.log + other)
        # A metric that is called "mean reward" is not to become "mean mean reward".
        if statistic.q is not None:
            return f"{exact(statistic.q)} quantile of {name}"
        return _MEASURE[statistic.aggregator].format(name.removeprefix(f"{statistic.aggregator} "))

    def _within(self, folded: Fold[T]) -> "Phrases":
        """Inside a generator, its level goes without saying if every statistic is at it."""
        read = tree.statistics(folded.template)
        alike = {mark for mark in folded.marks.items() if all(mark in x.filters for x in read)}
        return Phrases(self.design, self.signs, self.understood | alike)

    def _lead(self, amount: str, folded: Fold[T]) -> str:
        place = all(_PLACE.search(factor) for factor in folded.levels)
        return f"{'on' if place else 'for'} {amount} of {self._range(folded)}"

    def _range(self, folded: Fold[T]) -> str:
        (factor, levels), *further = folded.levels.items()
        name, many = factor_name(factor), len(levels)
        if further:
            kinds = [
                f"{'other ' * is_other(mark)}{factor_name(x)}" for x, mark in folded.marks.items()
            ]
            return f"the {many:,} combinations of {series(kinds)}"
        text = all(isinstance(level, str) for level in levels)
        kind = plural(name) if text else f"values of {name}"
        if any(map(is_other, levels)):
            return f"the {many:,} other {kind}"
        named = set(levels)
        left_out = [level for level in self.design.factors[factor] if level not in named]
        if not left_out:
            return f"the {many:,} {kind}"
        if many > max(_MOST_NAMED, len(left_out)):
            others = series([self._level(factor, level) for level in left_out])
            return f"the {many:,} {kind} other than {others}"
        return series([self._level(factor, level) for level in levels])

    def _level(self, factor: str, level: Level) -> str:
        if level == THAT or is_other(level):
            return f"{'that' if level == THAT else 'the other'} {factor_name(factor)}"
        return level_name(factor, level, self.design)

    def where(self, filters: Filters, subject: bool = True, keep: bool = False) -> str:
        """Levels as qualifiers, with a space in front: " of raw with k = 5 on wine"."""
        groups: dict[str, list[str]] = {"of": [], "with": [], "on": []}
        subjects, settings, places = groups.values()
        for factor, level in filters:
            name = self._level(factor, level)
            if (factor, level) in self.understood and not keep:
                continue
            if not isinstance(level, str):
                settings.append(name)
            elif _PLACE.search(factor):
                places.append(name)
            elif subject and not subjects:
                subjects.append(name)
            else:
                plain = level == THAT or is_other(level) or name != level
                settings.append(name if plain else f"{factor_name(factor)} {name}")
        return "".join(f" {word} {series(names)}" for word, names in groups.items() if names)
