"""A comparison must pool over the same levels on both sides, or it compares unlike things."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence

from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.tree import Statistic, Term
from evigraph_events.messages import listing
from evigraph_events.study import EXPERIMENT, Design
from evigraph_events.values import Level

Factors = Mapping[str, Sequence[Level]]
Pool = frozenset[tuple[Level, ...]]


def unlike_filters(term: Term, design: Design) -> str | None:
    """Why a comparison is refused on its face: one side pools levels that the other has in part.

    Two experiments may have no level in common. That is then what sets them apart.
    """
    parts = {part.name: part.factors for part in design.parts}

    def covered(side: Sequence[Statistic], factor: str) -> tuple[bool, dict[Level, None]]:
        pools, levels = False, list[Level]()
        for filters in (dict(statistic.filters) for statistic in side):
            factors = parts[str(filters[EXPERIMENT])] if parts else design.factors
            pools |= factor not in filters
            levels += [filters[factor]] if factor in filters else factors.get(factor, ())
        return pools, dict.fromkeys(levels)

    for pair in itertools.chain(*map(sides, _comparisons(term))):
        for factor in design.untuned:
            both = sorted((covered(side, factor) for side in pair), key=lambda x: -len(x[1]))
            (pools, more), (others_pool, fewer) = both
            if (pools or others_pool) and more != fewer and more.keys() & fewer.keys():
                return (
                    f"the sides of a comparison pool over different levels of {factor}: one "
                    f"covers {listing(map(tree.literal, more))}, the other only "
                    f"{listing(map(tree.literal, fewer))}; give {factor} on both sides or neither"
                )
    return None


def unlike_rows(
    term: Term, factors: Factors, pool: Callable[[Statistic, tuple[str, ...]], Pool], joint: bool
) -> str | None:
    """Why a comparison is refused on these results: the grid has a hole on one side only.

    `pool` gives the combinations of some factors' levels at which a statistic has rows.
    """
    compared = [tree.statistics(comparison) for comparison in _comparisons(term)]
    if joint:
        compared = [
            tuple(x for x in read if (EXPERIMENT, name) in x.filters)
            for read in compared
            for name in factors[EXPERIMENT]
        ]
    for read in compared:
        left_out = {s: tuple(f for f in factors if f not in dict(s.filters)) for s in read}
        for pooled in dict.fromkeys(filter(None, left_out.values())):
            pools = {s: pool(s, pooled) for s in read if left_out[s] == pooled}
            # A statistic that fixes one of these factors covers its own level, as part of a whole.
            covered = frozenset[tuple[Level, ...]]().union(*(pool(s, pooled) for s in read))
            for statistic, own in pools.items():
                if lacking := covered - own:
                    named = (tree.describe(dict(zip(pooled, x, strict=True))) for x in lacking)
                    return (
                        "the sides of a comparison pool over different levels: "
                        f"{tree.source(statistic)} has no results for {listing(sorted(named), 6)}; "
                        "compare at the levels that all sides have"
                    )
    return None


def _comparisons(term: Term) -> Iterator[tree.Compare]:
    """The comparisons of results with results. One that counts others has no pool of its own."""
    return (x for x in tree.walk(term) if isinstance(x, tree.Compare) and not tree.has_cases(x))


def sides(term: Term) -> Iterator[tuple[tuple[Statistic, ...], tuple[Statistic, ...]]]:
    """What is set against what. In `a - b > 0` and `a / b > 1` the sides are `a` and `b`."""
    for part in tree.walk(term):
        if isinstance(part, tree.Compare) or (
            isinstance(part, tree.Arithmetic) and part.operator in ("-", "/")
        ):
            left, right = tree.statistics(part.left), tree.statistics(part.right)
            if left and right:
                yield left, right
