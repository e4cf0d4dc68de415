"""Lines along x, each with a band."""

from evigraph_paper.plots.frame import Frame, Placed
from evigraph_paper.plots.plot import Panel
from evigraph_paper.plots.scales import categorical, numeric

MOST_MARKERS = 30


def height(_: Panel, width: float) -> float:
    """Of the axes, in inches."""
    return min(2.3, max(1.5, 0.7 * width))


def draw(frame: Frame) -> Placed:
    """A band has a gap where a mark has no range."""
    axes, panel, nowhere = frame.axes, frame.panel, (float("nan"),) * 2
    for series in panel.series:
        look, marks = frame.looks[series.label], series.marks
        x = [mark.x for mark in marks]
        every = -(-len(marks) // 8) if len(marks) > MOST_MARKERS else 1
        y = [mark.y for mark in marks]
        axes.plot(x, y, **look, label=series.label, lw=1.2, markersize=3.2, markevery=every)
        lows, highs = zip(*(mark.y_range or nowhere for mark in marks), strict=True)
        if len(marks) > 1:
            axes.fill_between(x, lows, highs, color=look["color"], alpha=0.17, linewidth=0)
        else:
            axes.vlines(x, lows, highs, color=look["color"], linewidth=1)
    axes.grid()
    if panel.x.categories:
        categorical(axes, "x", panel.x, frame.width)
    else:
        numeric(axes, "x", panel.x, [mark.x for mark in panel.marks], (), frame.width)
    values, ranges = zip(*((mark.y, mark.y_range) for mark in frame.on_scale), strict=True)
    numeric(axes, "y", panel.y, values, ranges, frame.height)
    return [(mark, (mark.x, mark.y)) for mark in panel.marks]
