"""Points with intervals. The categories run down the side, where their names have room."""

from evigraph_paper.plots.frame import Frame, Placed
from evigraph_paper.plots.looks import CHARACTER
from evigraph_paper.plots.plot import Panel
from evigraph_paper.plots.scales import NAME_INCHES, categorical, numeric


def height(panel: Panel, _: float) -> float:
    """Of the axes, in inches."""
    wraps = max(map(len, panel.x.categories)) * CHARACTER > NAME_INCHES
    pitch = max(0.3 if wraps else 0.21, 0.085 * len(panel.series) + 0.06)
    return max(0.8, pitch * len(panel.x.categories))


def draw(frame: Frame) -> Placed:
    """Within a category, each series has a row of its own."""
    axes, placed = frame.axes, []
    for series in frame.panel.series:
        look, offset = frame.looks[series.label], offset_of(series.label, frame)
        own = [(mark, (mark.y, mark.x + offset)) for mark in series.marks]
        if bounded := [(row, *mark.y_range) for mark, (_, row) in own if mark.y_range]:
            rows, lows, highs = zip(*bounded, strict=True)
            axes.hlines(rows, lows, highs, color=look["color"], linewidth=1.2)
        x, y = zip(*(place for _, place in own), strict=True)
        axes.plot(x, y, look["marker"], color=look["color"], markersize=4, label=series.label)
        placed += own
    sideways(frame)
    return placed


def offset_of(label: str, frame: Frame) -> float:
    """How far a series stands from the middle of a category, so that none hides another."""
    count = len(frame.looks)
    return (list(frame.looks).index(label) - (count - 1) / 2) * min(0.22, 0.74 / count)


def sideways(frame: Frame) -> None:
    """Sets up axes that have the categories down the side, and the values along the bottom."""
    axes, panel = frame.axes, frame.panel
    for row in range(0, len(panel.x.categories), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.965", linewidth=0, zorder=0)
    axes.grid(axis="x", color="0.88")
    axes.spines["left"].set_visible(False)
    categorical(axes, "y", panel.x, frame.height)
    values, ranges = zip(*((mark.y, mark.y_range) for mark in frame.on_scale), strict=True)
    numeric(axes, "x", panel.y, values, ranges, frame.width)
