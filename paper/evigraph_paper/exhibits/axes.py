"""How a figure's axes are scaled, where its specification leaves that open."""

import math
import statistics
from collections.abc import Sequence

from msgspec.structs import replace

from evigraph_paper.plots.plot import Axis, Mark, Panel, Range, Series
from evigraph_paper.plots.reach import reach
from evigraph_paper.wording.names import number

_SHARED = 0.15
"""Panels share a scale if each of them then still fills this much of it."""


def suits_log_x(levels: Sequence[float]) -> bool:
    """Levels such as 1, 10 and 100, which a linear axis would crowd at one end."""
    positive = sorted({level for level in levels if level > 0})
    if len(positive) < 3 or min(levels) < 0 or positive[-1] < 16 * positive[0]:
        return False
    return statistics.median(positive) < positive[-1] / 3.5


def suits_log_y(values: Sequence[float]) -> bool:
    return min(values) > 0 and max(values) > 50 * min(values)


def values_of(panel: Panel) -> list[float]:
    return [mark.y if mark.value is None else mark.value for mark in panel.marks]


def can_share(panels: Sequence[Panel], *, log: bool, are_differences: bool) -> bool:
    """Among differences, that one panel's are small is a finding that must show."""
    each = [values_of(panel) for panel in panels]
    if log and min(map(min, each)) > 0:
        each = [[math.log(value) for value in values] for values in each]
    whole = max(map(max, each)) / 2 - min(map(min, each)) / 2
    spans = [max(values) / 2 - min(values) / 2 for values in each]
    least = min(filter(None, spans), default=whole)
    return least >= whole * (_SHARED / 10 if are_differences else _SHARED)


def is_cut(panels: Sequence[Panel]) -> bool:
    """Whether an interval runs off its axis."""
    for panel in panels:
        shared = [x for own in panels if own.scale == panel.scale != "" for x in own.marks]
        sides = (
            (panel.x, [(mark.x, mark.x_range) for mark in panel.marks]),
            (panel.y, [(mark.y, mark.y_range) for mark in shared or panel.marks]),
        )
        for axis, marks in sides:
            low, high = reach(axis, [value for value, _ in marks], [ends for _, ends in marks])
            if any(ends and (ends[0] < low or ends[1] > high) for _, ends in marks):
                return True
    return False


def in_drawable_units(panel: Panel) -> Panel:
    """Matplotlib overflows on an axis near the largest float, and draws tiny values as zero."""
    x, y = _unit([mark.x for mark in panel.marks]), _unit(values_of(panel))
    if x == y == 1:
        return panel

    def scaled(mark: Mark) -> Mark:
        if mark.value is not None:
            return replace(mark, value=mark.value / y)
        ranges = {"x_range": _divided(mark.x_range, x), "y_range": _divided(mark.y_range, y)}
        return replace(mark, x=mark.x / x, y=mark.y / y, **ranges)

    series = tuple(Series(own.label, tuple(map(scaled, own.marks))) for own in panel.series)
    panel = replace(panel, series=series, scale="", x=_in_unit(panel.x, x))
    panel = replace(panel, diagonal=panel.diagonal and x == y)
    if panel.colours:
        return replace(panel, colours=_in_unit(panel.colours, y))
    return replace(panel, y=_in_unit(panel.y, y))


def _unit(values: Sequence[float]) -> float:
    largest = max(map(abs, values), default=0.0)
    if not largest or 1e-100 < largest < 1e100:
        return 1.0
    return 10.0 ** max(math.floor(math.log10(largest)), -300)


def _divided(ends: Range | None, unit: float) -> Range | None:
    return ends and (ends[0] / unit, ends[1] / unit)


def _in_unit(axis: Axis, unit: float) -> Axis:
    if unit == 1:
        return axis
    lines = tuple((at / unit, label) for at, label in axis.lines)
    return replace(axis, label=f"{axis.label} (in units of {number(unit)})", lines=lines)
