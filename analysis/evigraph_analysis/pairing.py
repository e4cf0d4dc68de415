"""What is compared must rest on the same replicates, or skipping the hard ones would win."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar, cast

import numpy as np
from msgspec.structs import replace

from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.pooling import sides
from evigraph_analysis.expressions.tree import Statistic
from evigraph_analysis.results import Integers, Results
from evigraph_events.study import Design

T = TypeVar("T", bound=tree.Term)


@dataclass(frozen=True)
class _Arm:
    """One condition of one statistic."""

    statistic: Statistic
    tried: Integers
    valued: Integers


def matched(term: T, results: Results, design: Design) -> T:
    """The term, with each comparison kept to the replicates that all its sides have."""
    if results.is_complete or not (design.paired or design.looks):
        return term

    def match(part: tree.Term) -> tree.Term | None:
        if isinstance(part, tree.Logic | tree.Not) or tree.has_counts(part):
            return None
        left_out: defaultdict[Statistic, list[Integers]] = defaultdict(list)
        for statistic, rows in _unshared(part, results, design):
            left_out[statistic] += [rows] * bool(len(rows))
        cut: dict[tree.Term, tree.Term] = {
            statistic: replace(statistic, without=np.unique(np.concatenate(rows)).tobytes())
            for statistic, rows in left_out.items()
            if rows
        }
        return cast(tree.Term, tree.mapped(part, cut.get))

    return cast(T, tree.mapped(term, match))


def _unshared(
    term: tree.Term, results: Results, design: Design
) -> Iterator[tuple[Statistic, Integers]]:
    read = tree.statistics(term)
    if design.looks and read:
        # Some conditions went on to later looks for another comparison's sake.
        reached = min(map(results.seeds_tried, read))
        for statistic in read:
            rows = results.rows(statistic.filters)
            yield statistic, rows[results.codes["seed"][rows] >= reached]
    if design.paired and (contrasted := _contrasted(term, design)) is not None:
        context = [factor for factor in design.untuned if factor not in contrasted]
        rivals = defaultdict(list)
        for arm in _arms(read, results):
            rivals[tuple(results.key(arm.tried[0], context).values())].append(arm)
        for arms in rivals.values():
            yield from _unpaired(arms, results)


def _contrasted(term: tree.Term, design: Design) -> set[str] | None:
    """The factors whose levels are set against each other. None where nothing is."""
    read, pairs = tree.statistics(term), list(sides(term))
    # A rank, a slope and a correlation each set a factor's levels against each other.
    found = {x.among.factor for x in read if x.among} | {x.x.name for x in read if x.x}
    if not (pairs or found):
        return None
    for left, right in pairs:
        for factor, levels in design.factors.items():
            fixed = [[dict(x.filters).get(factor, ...) for x in side] for side in (left, right)]
            ours, theirs = (set(levels if ... in side else side) for side in fixed)
            # The best minus the worst has the same statistics on both sides.
            if ours != theirs or (set(left) == set(right) and ... not in fixed[0]):
                found.add(factor)
    return found


def _arms(read: Sequence[Statistic], results: Results) -> Iterator[_Arm]:
    for statistic in read:
        if not results.counts_cells(statistic.metric):
            tried, valued = results.rows(statistic.filters), results.sample(statistic).rows
            numbers = results.untuned_numbers
            for condition in np.unique(numbers[tried]):
                yield _Arm(statistic, *(x[numbers[x] == condition] for x in (tried, valued)))


def _unpaired(arms: Sequence[_Arm], results: Results) -> Iterator[tuple[Statistic, Integers]]:
    """Arms that were tried on no common replicate, as two subjects' questions are, do not pair."""
    seeds, units = results.codes["seed"], results.codes[results.unit]
    width = len(results.labels[results.unit])
    each = [seeds[arm.valued] * width + units[arm.valued] for arm in arms]
    keys = np.unique(np.concatenate(each))

    def table(members: Sequence[Integers], size: int) -> np.ndarray:
        return np.array([np.bincount(own, minlength=size) > 0 for own in members])

    tried = table([units[arm.tried] for arm in arms], width)
    has_unit = table([units[arm.valued] for arm in arms], width)
    has_seed = table([seeds[arm.tried] for arm in arms], len(results.labels["seed"]))
    places = [np.searchsorted(keys, own) for own in each]
    # An arm with fewer seeds still pairs by unit, but not on a seed that it tried and lost.
    lacks = ~has_unit[:, keys % width] | (has_seed[:, keys // width] & ~table(places, len(keys)))
    unshared = (tried @ tried.T) @ lacks
    for arm, own, lost in zip(arms, places, unshared, strict=True):
        yield arm.statistic, arm.valued[lost[own]]
