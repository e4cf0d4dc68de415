"""What a sentence may ask of results: the language of predictions, as papers need it.

A paper may compare unlike pools, range over a grid with holes, speak of single seeds, and report
an interval or a named test. A prediction may do none of that.
"""

import ast
import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import cast, get_args

import numpy as np
from msgspec.structs import replace

from evigraph_analysis.evaluation import Estimates, UndefinedError
from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.expression import Expression
from evigraph_analysis.expressions.syntax import ExpressionError, Syntax, check_depth
from evigraph_analysis.expressions.unrolling import Unroller
from evigraph_analysis.named_results import NamedResults
from evigraph_analysis.pairing import matched
from evigraph_analysis.statistics.reported_tests import PARTS, Test, two_sample_test

_ENDS = ("low", "high", "half_width")


@dataclass(frozen=True)
class Query:
    text: str
    estimates: Estimates
    table: NamedResults
    terms: tuple[tree.Term, ...]
    """The one term, or the arguments of `function`."""
    function: str = ""
    part: str = ""
    """As in `interval(x, 0.95).low` and `paired_t(a, b).p`."""

    @property
    def expression(self) -> Expression:
        return Expression(self.text, self.terms[0], self.table.design)

    @property
    def statistics(self) -> list[tree.Statistic]:
        return [statistic for term in self.terms for statistic in tree.statistics(term)]

    @property
    def is_truth(self) -> bool:
        return isinstance(self.terms[0], tree.Truth)

    @property
    def balanced(self) -> dict[tree.Statistic, float]:
        """Pooled means with each condition counted once, where that is not what rows give."""
        found = {}
        for statistic in self.statistics:
            sample = self.estimates.sample(statistic)
            _, places, sizes = np.unique(sample.conditions, return_inverse=True, return_counts=True)
            if statistic.aggregator == "mean" and sizes.min() < sizes.max():
                found[statistic] = float(np.mean(np.bincount(places, sample.values) / sizes))
        return found

    @property
    def on_shared_replicates(self) -> "Query":
        """As verdicts and placeholders read it, where its conditions have unlike replicates."""
        results, design = self.table.results, self.table.design
        if self.function or "seed" in design.factors:
            return self
        return dataclasses.replace(self, terms=(matched(self.terms[0], results, design),))

    def holds(self, given: Mapping[tree.Statistic, float] | None = None) -> bool:
        """Raises `UndefinedError`."""
        estimates = Estimates(self.table.results, given) if given else self.estimates
        return estimates.holds(cast(tree.Truth, self.terms[0]))

    def value(self, given: Mapping[tree.Statistic, float] | None = None) -> float:
        """Raises `UndefinedError`. `given` replace the values of those statistics."""
        results, design = self.table.results, self.table.design
        estimates = Estimates(results, given) if given else self.estimates
        if not self.function:
            return estimates.value(self.terms[0])
        if self.function == "interval":
            from evigraph_analysis.verdicts import interval

            bounds = interval(self.expression, results, design, 1 - estimates.value(self.terms[1]))
            low, high = bounds or (math.nan, math.nan)
            found = dict(zip(_ENDS, (low, high, (high - low) / 2), strict=True))
        else:
            a, b = self.statistics
            found = two_sample_test(cast(Test, self.function), a, b, results, design.paired)
        if not math.isfinite(found[self.part]):
            raise UndefinedError(f"these results give no {self.text}")
        return found[self.part]


class Queries:
    """The queries of one table, each parsed once."""

    def __init__(self, table: NamedResults) -> None:
        self.table = table
        self.parse = cache(self._parse)
        self._view = cache(self._make_view)

    def _parse(self, text: str) -> Query:
        """Raises `ExpressionError`. It looks at which rows exist, and never at their values."""
        syntax = Syntax(text, self.table.design)
        named = (
            node.arg if isinstance(node, ast.keyword) else getattr(node, "id", "")
            for node in ast.walk(syntax.root)
        )
        table, estimates = self._view(not {"seed", self.table.design.unit}.isdisjoint(named))

        def has_rows(statistic: tree.Statistic) -> bool:
            return bool(len(estimates.sample(statistic).values))

        unroller = Unroller(syntax, table.design, has_rows)
        match syntax.root:
            case ast.Attribute(ast.Call(ast.Name(function), arguments), part):
                terms = tuple(unroller.quantity(argument, {}) for argument in arguments)
                query = Query(text, estimates, table, terms, function, part)
                _check_call(query)
            case root:
                query = Query(text, estimates, table, (unroller.term(root, {}),))
        check_depth(query.terms[0], tree.children)
        counts = any(isinstance(part, tree.Count) for part in tree.walk(query.terms[0]))
        if not (query.statistics or counts):
            raise ExpressionError(f"{text} reads no result")
        if absent := next((x for x in query.statistics if not has_rows(x)), None):
            raise ExpressionError(f"there are no results for {tree.source(absent)}")
        return query

    def _make_view(self, by_replicate: bool) -> tuple[NamedResults, Estimates]:
        table, unit = self.table, self.table.design.unit
        if by_replicate:
            # Rows are sorted by condition, then by seed, then by unit, so none has to move.
            factors = table.results.factors | {x: table.results.labels[x] for x in ("seed", unit)}
            results = dataclasses.replace(table.results, factors=factors)
            table = NamedResults(table.name, results, replace(table.design, factors=factors))
        return table, Estimates(table.results)


def _check_call(query: Query) -> None:
    match query.terms:
        case (_, level) if query.function == "interval" and not tree.statistics(level):
            is_valid = query.part in _ENDS and 0 < query.estimates.value(level) < 1
        case (tree.Statistic(), tree.Statistic()):
            is_valid = query.function in get_args(Test) and query.part in PARTS
        case _:
            is_valid = False
    if not is_valid:
        raise ExpressionError(
            f"{query.text} is neither interval(QUANTITY, 0.95).{'|'.join(_ENDS)} nor "
            f"{'|'.join(get_args(Test))}(mean(...), mean(...)).{'|'.join(PARTS)}"
        )
