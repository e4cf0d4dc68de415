"""How far an axis reaches."""

import math
from collections.abc import Iterable, Sequence

from evigraph_paper.plots.plot import Axis, Range

LEAST_SHARE = 1e-60
"""A log axis that would span more than this is linear near zero."""


def reach(axis: Axis, values: Sequence[float], ranges: Iterable[Range | None]) -> Range:
    """Over all values and most of `ranges`. One very wide interval must not flatten the rest."""
    shown = [*values, *(at for at, _ in axis.lines)]
    is_log = axis.log and min(shown) > max(shown) * LEAST_SHARE > 0
    forth, back = (math.log, math.exp) if is_log else (float, float)
    ends = sorted(end for each in ranges if each for end in each if end > 0 or not is_log) or shown
    low, high = forth(min(shown)), forth(max(shown))
    room = max(high - low, 2 * (forth(ends[len(ends) * 3 // 4]) - forth(ends[len(ends) // 4])))
    least, most = min(*ends, *shown), max(*ends, *shown)
    return (
        least if forth(least) >= low - room else back(low - room),
        most if forth(most) <= high + room else back(high + room),
    )
