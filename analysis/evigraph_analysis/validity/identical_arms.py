"""Comparisons of two levels that gave the very same results."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.expression import Expression
from evigraph_analysis.expressions.tree import describe
from evigraph_analysis.results import Floats, Results
from evigraph_events.messages import listing
from evigraph_events.study import Design, Study, Table
from evigraph_events.values import Level

Arm = tuple[tuple[str, Level], ...]

_PLATEAUS = np.array([0, *(whole / classes for whole in (1, 100) for classes in range(1, 11))])
"""None right, all right, or chance among up to ten classes; as a share or in percent."""
_COINCIDENCES = 10
"""So many wins or losses, such as failed cells, may fall on the same replicates by chance."""


def withheld(expression: Expression, results: Results, study: Study) -> str | None:
    """Why the comparison is not made: its arms are equal in what it compares, on every cell.

    Arms that differ anywhere, such as on another data set, show that the code heeds the factor.
    """
    design = study.design
    if design.ties_expected:
        return None

    @cache
    def fingerprint(arm: Arm, metric: str) -> bytes:
        rows = results.rows(arm)
        if results.failed[rows].all():
            return repr(arm).encode()
        others = (codes for name, codes in results.codes.items() if name not in dict(arm))
        columns = (*others, results.column(metric))
        return hashlib.sha256(b"".join(column[rows].tobytes() for column in columns)).digest()

    def opposed(node: tree.Compare | tree.Arithmetic) -> Iterator[tuple[Arm, Arm]]:
        """An arm from each side, equal where they are read."""
        sides: list[defaultdict[object, list[Arm]]] = [defaultdict(list), defaultdict(list)]
        for side, term in zip(sides, (node.left, node.right), strict=True):
            for statistic in tree.statistics(term):
                arm, metric = statistic.filters, _returned(statistic.metric, design)
                side[tuple(dict(arm)), fingerprint(arm, metric)].append(arm)
        for key, arms in sides[0].items():
            yield from ((x, y) for x, y in itertools.product(arms, sides[1][key]) if x != y)

    def telling(arm: Arm, compared: list[str]) -> list[str]:
        """The metrics in which only the same computation would tie: the compared ones, if any."""
        rows = results.rows(arm)
        numbers = (x for x in compared if x not in design.labels)
        untimed = (x for x, metric in design.metrics.items() if not metric.timing)
        return [x for x in numbers if not _is_coarse(results.column(x)[rows])] or [
            x for x in untimed if not _is_plateau(results.column(x)[rows])
        ]

    read: defaultdict[Arm, dict[str, None]] = defaultdict(dict)
    for statistic in expression.statistics:
        read[statistic.filters][_returned(statistic.metric, design)] = None
    contrasts = (
        node
        for node in tree.walk(expression.term)
        if isinstance(node, tree.Compare)
        or (isinstance(node, tree.Arithmetic) and node.operator in ("-", "/"))
    )
    for one, other in dict.fromkeys(pair for node in contrasts for pair in opposed(node)):
        a, b = (tuple(x for x in p if x not in q) for p, q in ((one, other), (other, one)))
        compared = [metric for metric in read[one] if metric in read[other]]
        metrics = telling(a, compared)
        are_equal = all(fingerprint(a, x) == fingerprint(b, x) for x in compared + metrics)
        if metrics and are_equal and not _built_apart(study, a, b):
            return (
                f"{describe(dict(a))} and {describe(dict(b))} are identical in {listing(metrics)} "
                f"on every cell, so the code may ignore {listing(dict(a))}, and their comparison "
                "is withheld; fix the code, or set `ties: expected` if they can truly tie"
            )
    return None


def _returned(metric: str, design: Design) -> str:
    return design.summaries[metric].of if metric in design.summaries else metric


def _is_plateau(values: Floats) -> bool:
    distinct = np.unique(values[~np.isnan(values)])
    return len(distinct) == 1 and bool(np.isclose(distinct, _PLATEAUS, atol=0).any())


def _is_coarse(values: Floats) -> bool:
    """Unlike methods may well share a plateau, a fixed count, or a few wins and losses."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) == 1:
        return float(distinct[0]).is_integer() or _is_plateau(distinct)
    return distinct.tolist() == [0, 1] and int(counts.min()) <= _COINCIDENCES


def _built_apart(study: Study, a: Arm, b: Arm) -> bool:
    if not isinstance(study.source, Table):
        return False
    recipes = study.source.recipes
    return recipes.get(str(dict(a).get("condition"))) != recipes.get(str(dict(b).get("condition")))
