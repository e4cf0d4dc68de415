"""Every value as a dot, over a box that spans the middle half."""

import itertools

import numpy as np

from evigraph_paper.plots import points
from evigraph_paper.plots.frame import Frame, Placed
from evigraph_paper.plots.plot import Panel

_GOLDEN = 0.618034
"""Its multiples spread evenly, which keeps dots apart without a random number."""


def height(panel: Panel, width: float) -> float:
    """Of the axes, in inches."""
    return 1.5 * points.height(panel, width)


def draw(frame: Frame) -> Placed:
    """The bar across a box is the median."""
    axes, placed, half = frame.axes, [], 0.3 / len(frame.looks)
    for series in frame.panel.series:
        look, own = frame.looks[series.label], []
        for category, group in itertools.groupby(series.marks, lambda mark: mark.x):
            marks, row = list(group), category + 1.15 * points.offset_of(series.label, frame)
            low, median, high = np.quantile([mark.y for mark in marks], (0.25, 0.5, 0.75))
            box = {"color": look["color"], "alpha": 0.2, "linewidth": 0}
            axes.fill_between([low, high], row - half, row + half, **box)
            axes.vlines(median, row - half, row + half, color="0.1", linewidth=1.2, zorder=3)
            for at, mark in enumerate(marks):
                own.append((mark, (mark.y, row + 1.5 * half * ((at * _GOLDEN + 0.5) % 1 - 0.5))))
        x, y = zip(*(place for _, place in own), strict=True)
        axes.plot(x, y, look["marker"], c=look["color"], ms=2.8, mew=0, label=series.label)
        placed += own
    points.sideways(frame)
    return placed
