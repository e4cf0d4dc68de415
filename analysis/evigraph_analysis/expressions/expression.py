"""Expressions over results, checked against a design before anything runs."""

import itertools
from dataclasses import dataclass
from functools import cached_property

from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.pooling import unlike_filters
from evigraph_analysis.expressions.syntax import ExpressionError, Syntax, check_depth
from evigraph_analysis.expressions.unrolling import Unroller
from evigraph_events.study import Design
from evigraph_events.values import Condition

__all__ = ["Expression", "ExpressionError", "parse", "parse_prediction", "parse_recorded"]

MAX_CHARACTERS = 20_000


@dataclass(frozen=True)
class Expression:
    text: str
    term: tree.Term
    design: Design

    @cached_property
    def statistics(self) -> tuple[tree.Statistic, ...]:
        return tree.statistics(self.term)

    @property
    def metrics(self) -> tuple[str, ...]:
        """The design's metrics that it reads, in the design's order."""
        read = {name for statistic in self.statistics for name in statistic.names}
        return tuple(metric for metric in self.design.metrics if metric in read)

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """The conditions that it reads, in grid order."""
        factors = self.design.factors
        if self.design.parts:
            asked = [dict(statistic.filters).items() for statistic in self.statistics]
            return tuple(x for x in self.design.conditions() if any(y <= x.items() for y in asked))
        places = {name: {x: i for i, x in enumerate(levels)} for name, levels in factors.items()}
        read: set[tuple[int, ...]] = set()
        for filters in map(dict, {statistic.filters for statistic in self.statistics}):
            axes = ([at[filters[f]]] if f in filters else at.values() for f, at in places.items())
            read.update(itertools.product(*axes))
        conditions = (
            {name: factors[name][i] for name, i in zip(factors, place, strict=True)}
            for place in sorted(read)
        )
        return tuple(filter(self.design.runs, conditions))


def parse(text: str, design: Design) -> Expression:
    """A number or a truth value. Raises `ExpressionError`."""
    if len(text) > MAX_CHARACTERS:
        raise ExpressionError(
            f"the expression has {len(text):,} characters and the limit is "
            f"{MAX_CHARACTERS:,}; use a generator for what repeats"
        )
    return parse_recorded(text, design)


def parse_recorded(text: str, design: Design) -> Expression:
    """What code wrote has its generators unrolled, and so may be longer than what is typed."""
    syntax = Syntax(text, design)
    term = Unroller(syntax, design).term(syntax.root, {})
    check_depth(term, tree.children)  # Rebinding a variable deepens a term, not its text.
    if problem := unlike_filters(term, design):
        raise syntax.error(syntax.root, problem)
    return Expression(text, term, design)


def parse_prediction(text: str, design: Design) -> Expression:
    """A truth value that depends on results. Raises `ExpressionError`."""
    expression = parse(text, design)
    if not isinstance(expression.term, tree.Truth):
        problem = "a prediction is true or false, and this is a number; compare it, as in ... > 0"
    elif not expression.statistics:
        problem = "no result could change this prediction; make it read a metric"
    elif (tuning := design.tuning) and any(
        tuning.by in x.names and not dict(x.filters).keys() >= set(tuning.over)
        for x in expression.statistics
    ):
        problem = (
            f"{tuning.by} chooses the setting, so its best value is flattered by the choice; "
            "compare on a metric of other data"
        )
    else:
        return expression
    syntax = Syntax(text, design)
    raise syntax.error(syntax.root, problem)
