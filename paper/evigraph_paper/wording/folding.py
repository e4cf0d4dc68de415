"""Finding the generator again in its unrolled cases, so that words can state it once."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any, Generic, TypeVar

import msgspec

from evigraph_analysis.expressions import tree
from evigraph_events.values import Level

T = TypeVar("T", bound=tree.Term)

THAT = "\0that"
"""In a template, stands for the level that the generator is at."""
OTHER = "\0other"
"""With a number after it, stands for a further level of the same factor that varies too."""


@dataclass(frozen=True)
class Fold(Generic[T]):
    template: T
    levels: dict[str, tuple[Level, ...]]
    """For each factor that varies, its level in each case."""
    marks: dict[str, str]
    """For each such factor, what stands for that level in the template."""


def is_other(level: Level) -> bool:
    return isinstance(level, str) and level.startswith(OTHER)


def fold(cases: Sequence[T]) -> Fold[T] | None:
    """None unless the cases differ in their levels alone, and each factor varies in one way."""
    if len(cases) < 2 or len({_relabelled(case, repeat(None)) for case in cases}) > 1:
        return None
    slots = [
        (column[0][0], tuple(level for _, level in column))
        for column in zip(*map(_filters, cases), strict=True)
    ]
    varying = Counter(slot for slot in slots if len(set(slot[1])) > 1)
    levels: dict[str, tuple[Level, ...]] = {}
    marks: dict[tuple[str, tuple[Level, ...]], str] = {}
    taken = {factor for factor, run in slots if THAT in run}  # By an enclosing generator.
    if not varying or len(dict(varying.keys())) < len(varying):
        return None
    for factor, run in sorted(varying, key=lambda x: (-len(set(x[1])), -varying[x])):
        marks[factor, run] = f"{OTHER}{len(marks)}" if factor in taken else THAT
        levels[factor] = run
    template = _relabelled(cases[0], (marks.get(slot, slot[1][0]) for slot in slots))
    return Fold(template, levels, {x: marks[x, run] for x, run in levels.items()})


def _filters(part: object) -> list[tuple[str, Level]]:
    if isinstance(part, tree.Statistic):
        return list(part.filters)
    inner = msgspec.structs.astuple(part) if isinstance(part, tree.Node) else part
    return [slot for x in inner for slot in _filters(x)] if isinstance(inner, tuple) else []


def _relabelled(part: Any, levels: Iterator[Level]) -> Any:
    if isinstance(part, tree.Statistic):
        filters = tuple((factor, next(levels)) for factor, _ in part.filters)
        return msgspec.structs.replace(part, filters=filters)
    if isinstance(part, tree.Node):
        return type(part)(*_relabelled(msgspec.structs.astuple(part), levels))
    return tuple(_relabelled(x, levels) for x in part) if isinstance(part, tuple) else part
