"""A comparison must pool over the same levels on both sides, or it compares unlike things."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence

from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.tree import Statistic, Term
from evigraph_events.messages import listing
from evigraph_events.values import Level

Factors = Mapping[str, Sequence[Level]]
Pool = frozenset[tuple[Level, ...]]


def unlike_filters(term: Term, factors: Factors) -> str | None:
    """Why a comparison is refused on its face: one side pools a factor that the other fixes."""
    for left, right in itertools.chain(*map(sides, _comparisons(term))):
        for factor, levels in factors.items():
            chosen = [[dict(s.filters) for s in side] for side in (left, right)]
            pools = [any(factor not in filters for filters in side) for side in chosen]
            if pools[0] == pools[1]:
                continue
            fixed = dict.fromkeys(filters[factor] for filters in chosen[pools[0]])
            if len(fixed) < len(levels):
                return (
                    f"the sides of a comparison pool over different levels of {factor}: one "
                    f"covers {listing(map(tree.literal, levels))}, the other only "
                    f"{listing(map(tree.literal, fixed))}; give {factor} on both sides or neither"
                )
    return None


def unlike_rows(
    term: Term, factors: Factors, pool: Callable[[Statistic, tuple[str, ...]], Pool]
) -> str | None:
    """Why a comparison is refused on these results: the grid has a hole on one side only.

    `pool` gives the combinations of some factors' levels at which a statistic has rows.
    """
    for comparison in _comparisons(term):
        read = tree.statistics(comparison)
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
