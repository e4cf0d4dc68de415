"""The names that a design gives to expressions. An unknown one is met with the nearest."""

import ast
from functools import cache

from msgspec.structs import replace

from evigraph_analysis.expressions.syntax import Syntax
from evigraph_analysis.expressions.tree import FAILURE_RATE, Among, Statistic, Variable, literal
from evigraph_analysis.levels import Levels, as_number
from evigraph_events.messages import listing, suggestion
from evigraph_events.study import Design
from evigraph_events.values import Level


class Vocabulary:
    def __init__(self, syntax: Syntax, design: Design) -> None:
        self.syntax = syntax
        self.design = design
        self._declared = (*design.reported, *design.labels)
        self.metrics = tuple(dict.fromkeys((*self._declared, FAILURE_RATE)))
        self._levels = cache(lambda factor: Levels(design.factors[factor]))

    def metric(self, node: ast.expr, name: str) -> str:
        if name in self.design.curves:
            problem = f"{name} is a curve; declare a metric for the number that you need of it"
            raise self.syntax.error(node, problem)
        if name not in self.metrics:
            near, known = suggestion(name, self.metrics), listing(self._declared) or "none"
            raise self.syntax.error(node, f'no metric "{name}"{near}; the task has {known}')
        return name

    def factor(self, node: ast.expr | ast.keyword, name: str) -> str:
        if name in self.design.factors:
            return name
        if name in ("seed", self.design.unit):
            raise self.syntax.error(node, f"{name} is no factor: a statistic covers every {name}")
        near, known = suggestion(name, self.design.factors), listing(self.design.factors) or "none"
        raise self.syntax.error(node, f'no factor "{name}"{near}; the task has {known}')

    def experiment(self, node: ast.expr, name: Level) -> None:
        if name != self.design.name:
            problem = f'this expression reads the experiment "{self.design.name}" alone'
            raise self.syntax.error(node, problem)

    def against(self, node: ast.expr, x: Variable, statistic: Statistic) -> Variable:
        """A metric, or a factor whose levels are numbers and are left to vary."""
        levels = [as_number(level) for level in self.design.factors.get(x.name, ())]
        numbers = [level for level in levels if isinstance(level, int | float)]
        if x.name in self.design.metrics:
            return x
        if not levels:
            known = [*self.design.metrics, *self.design.factors]
            problem = f'no metric or factor "{x.name}"{suggestion(x.name, known)}'
        elif len(numbers) < len(levels):
            problem = f"the levels of {x.name} are not all numbers"
        elif x.log and min(numbers) <= 0:
            problem = f"{x.name} has the level {min(numbers)}, which has no logarithm"
        elif x.name in dict(statistic.filters) or len(levels) == 1:
            problem = f"{x.name} is held at one level, so nothing varies with it"
        else:
            return x
        raise self.syntax.error(node, problem)

    def ranked(self, node: ast.expr, statistic: Statistic, named: list[str]) -> Statistic:
        """The first factor that is named is the one whose levels are ranked."""
        metric, filters = self.design.metrics.get(statistic.metric), dict(statistic.filters)
        if not named or named[0] not in self.design.untuned:
            problem = "rank takes a metric and the level to rank, as in rank(METRIC, FACTOR=LEVEL)"
        elif metric and metric.direction == "report":
            problem = f"{statistic.metric} has no better direction, so it ranks nothing"
        else:
            highest_first = metric is not None and metric.direction == "maximize"
            among = Among(named[0], filters.pop(named[0]), highest_first)
            return replace(statistic, filters=tuple(filters.items()), among=among)
        raise self.syntax.error(node, problem)

    def level(self, node: ast.expr, factor: str, value: Level) -> Level:
        levels = self.design.factors[factor]
        if (index := self._levels(factor).index(value)) is None:
            near, known = suggestion(str(value), map(str, levels)), listing(map(literal, levels))
            problem = f"{factor} has no level {literal(value)}{near}; it has {known}"
            raise self.syntax.error(node, problem)
        return levels[index]
