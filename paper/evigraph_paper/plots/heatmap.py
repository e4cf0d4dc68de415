"""A value over two factors, as colour and in digits."""

import matplotlib
import numpy as np
from matplotlib.colors import CenteredNorm, LogNorm, Normalize
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from evigraph_paper.plots.frame import Frame, Placed
from evigraph_paper.plots.looks import CHARACTER, wrapped
from evigraph_paper.plots.plot import Axis, Panel
from evigraph_paper.plots.reach import LEAST_SHARE
from evigraph_paper.plots.scales import categorical, tick


def height(panel: Panel, _: float) -> float:
    """Of the axes, in inches."""
    return max(1.1, 0.25 * len(panel.y.categories))


def _colours(axis: Axis, values: list[float]) -> tuple[Normalize, str]:
    """Around a reference value, two hues. Otherwise one ramp."""
    if axis.log and 0 < max(values) * LEAST_SHARE < min(values) < max(values):
        return LogNorm(min(values), max(values)), "viridis"
    if axis.lines:
        centre = axis.lines[0][0]
        return CenteredNorm(centre, max(abs(value - centre) for value in values) or 1), "RdBu_r"
    return Normalize(min(values), max(values)), "viridis"


def draw(frame: Frame) -> Placed:
    """The digits are left out where they do not fit."""
    axes, panel = frame.axes, frame.panel
    assert panel.colours
    norm, name = _colours(panel.colours, [mark.value or 0 for mark in frame.on_scale])
    grid = np.full((len(panel.y.categories), len(panel.x.categories)), np.nan)
    longest = max(len(mark.text) for mark in panel.marks)
    fits = 0.85 * CHARACTER * (longest + 1) <= 0.85 * frame.width / grid.shape[1]
    for mark in panel.marks:
        grid[round(mark.y), round(mark.x)] = mark.value
        if fits:
            red, green, blue, _ = matplotlib.colormaps[name](norm(mark.value or 0))
            ink = "white" if 0.3 * red + 0.59 * green + 0.11 * blue < 0.5 else "black"
            axes.text(mark.x, mark.y, mark.text, ha="center", va="center", size=7, color=ink)
    rows, columns = (np.arange(count + 1) - 0.5 for count in grid.shape)
    mesh = axes.pcolormesh(columns, rows, grid, norm=norm, cmap=name, ec="white", linewidth=0.5)
    bar = axes.figure.colorbar(mesh, ax=axes, fraction=0.06, pad=0.02)
    bar.set_label(wrapped(panel.colours.label, frame.height + 0.3), size=8)
    if isinstance(norm, LogNorm):
        decades = np.log10(norm.vmax or 1) - np.log10(norm.vmin or 1)
        bar.ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2 else (1,)))
        bar.ax.yaxis.set_major_formatter(FuncFormatter(tick))
        bar.ax.yaxis.set_minor_formatter(NullFormatter())
    axes.spines[:].set_visible(False)
    categorical(axes, "x", panel.x, 0.85 * frame.width)
    categorical(axes, "y", panel.y, frame.height)
    return [(mark, (mark.x, mark.y)) for mark in panel.marks]
