"""One measure against another: single cells, or means with a bar each way."""

from evigraph_paper.plots.frame import Frame, Placed
from evigraph_paper.plots.looks import Look
from evigraph_paper.plots.plot import Panel
from evigraph_paper.plots.scales import numeric


def height(_: Panel, width: float) -> float:
    """Of the axes, in inches."""
    return min(2.7, max(1.5, 0.8 * width))


def draw(frame: Frame) -> Placed:
    """Marks that have a text are steps of one setting, so a thin line joins them."""
    axes, panel = frame.axes, frame.panel
    size = 4.5 if len(panel.marks) <= 60 else 2.6
    for series in panel.series:
        look, marks = frame.looks[series.label], series.marks
        bars = {"color": look["color"], "linewidth": 0.8, "alpha": 0.6}
        for mark in marks:
            if mark.x_range:
                axes.hlines(mark.y, *mark.x_range, **bars)
            if mark.y_range:
                axes.vlines(mark.x, *mark.y_range, **bars)
            if mark.text:
                where: Look = {"xytext": (3, 3), "textcoords": "offset points"}
                axes.annotate(mark.text, (mark.x, mark.y), **where, size=7, color=look["color"])
        dots: Look = look | ({} if marks[0].text else {"linestyle": ""})
        x, y = zip(*((mark.x, mark.y) for mark in marks), strict=True)
        axes.plot(x, y, **dots, lw=0.6, markersize=size, alpha=0.85, mew=0, label=series.label)
    axes.grid()
    x_values, x_ranges = zip(*((mark.x, mark.x_range) for mark in panel.marks), strict=True)
    numeric(axes, "x", panel.x, x_values, x_ranges, frame.width)
    y_values, y_ranges = zip(*((mark.y, mark.y_range) for mark in frame.on_scale), strict=True)
    numeric(axes, "y", panel.y, y_values, y_ranges, frame.height)
    if panel.diagonal:
        low, high = axes.get_xlim()
        steps = axes.xaxis.get_transform().transform([low, high])
        between = [steps[0] + (steps[1] - steps[0]) * at / 40 for at in range(41)]
        x_line = axes.xaxis.get_transform().inverted().transform(between)
        axes.plot(x_line, x_line, color="0.4", lw=0.8, ls=(0, (2, 2)), label="Equal values")
    return [(mark, (mark.x, mark.y)) for mark in panel.marks]
