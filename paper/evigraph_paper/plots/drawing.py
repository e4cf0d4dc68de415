"""Lays a plot's panels out, adds the legend, and saves the image."""

import io
import math
import threading
import warnings
from functools import lru_cache
from importlib import import_module
from itertools import count
from typing import Literal, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from evigraph_paper.plots.frame import Frame, Placed
from evigraph_paper.plots.looks import CHARACTER, SETTINGS, WIDTH, looks, wrapped
from evigraph_paper.plots.plot import Plot
from evigraph_paper.plots.scales import NAME_INCHES

Format = Literal["svg", "pdf", "png"]

_TALLEST = 8.2
_UNDATED: dict[Format, dict[str, None]] = {
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None},
    "png": {"Software": None},
}
# Matplotlib's settings are global, and several threads may draw.
_DRAWING = threading.Lock()


class Drawing(NamedTuple):
    """`places` has each mark's `source`, and its share of the way right and down the image."""

    image: bytes
    places: tuple[tuple[int, float, float], ...]


@lru_cache(maxsize=32)
def draw(plot: Plot, format: Format) -> Drawing:
    """The same bytes each time, whatever the user's own matplotlib settings."""
    with _DRAWING, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(SETTINGS)
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure, drawn = _figure(plot)
        image = io.BytesIO()
        figure.savefig(image, format=format, metadata=_UNDATED[format], dpi=200)
    places = []
    for axes, placed in drawn:
        to_figure = axes.transData + figure.transFigure.inverted()
        for mark, place in placed:
            if mark.source is not None:
                x, y = to_figure.transform(place).tolist()
                places.append((mark.source, round(x, 4), round(1 - y, 4)))
    return Drawing(image.getvalue(), tuple(places))


def _figure(plot: Plot) -> tuple[Figure, list[tuple[Axes, Placed]]]:
    style, panels, columns = import_module(f"{__package__}.{plot.style}"), plot.panels, plot.columns
    rows, is_sideways = math.ceil(len(panels) / columns), plot.style in ("points", "distribution")
    names = max(map(len, panels[0].x.categories)) * CHARACTER if is_sideways else 0
    beside = min(names, NAME_INCHES) + 0.45
    whole = WIDTH if columns > 1 or plot.style == "ranks" else min(WIDTH, 4.2 + beside)
    width = (whole - beside) / columns - 0.25
    height = min(max(style.height(panel, width) for panel in panels), _TALLEST / rows - 0.7)
    around = 0.66 + 0.2 * any(panel.title for panel in panels)
    figure = Figure(
        (whole, rows * (height + around)), layout=ConstrainedLayoutEngine(h_pad=0.06, w_pad=0.06)
    )
    drawn, palette = [], looks(plot)
    for at, panel in enumerate(panels):
        axes = figure.add_subplot(rows, columns, at + 1)
        sharing = [x for x in panels if x.scale == panel.scale] if panel.scale else [panel]
        on_scale = [mark for each in sharing for mark in each.marks]
        drawn.append((axes, style.draw(Frame(axes, panel, palette, on_scale, width, height))))
        axes.set_title(wrapped(panel.title, 0.9 * width), fontweight="bold")
        if at % columns:
            _drop_repeated_side(axes, drawn[at - 1][0], drawn[at - at % columns][0])
    _legend(figure, plot, [axes for axes, _ in drawn])
    return figure, drawn


def _drop_repeated_side(axes: Axes, left: Axes, first: Axes) -> None:
    """A panel need not repeat the name, or the ticks, that the one on its left has."""
    if axes.get_ylabel() != (left.get_ylabel() or first.get_ylabel()):
        return
    axes.set_ylabel("")
    if axes.get_ylim() == left.get_ylim():
        axes.tick_params(labelleft=False)


def _legend(figure: Figure, plot: Plot, panels: list[Axes]) -> None:
    """It stands below the panels, where it hides nothing."""
    handles = {line.get_label(): line for axes in panels for line in axes.lines}
    series = [label for label in plot.palette if label in handles]
    others = [str(x) for x in handles if x not in plot.palette and not str(x).startswith("_")]
    if not (labels := series * (len(series) > 1) + others):
        return
    width, height = figure.get_size_inches()
    names = [wrapped(label, width - 0.8, 1) for label in labels]
    rows = next(rows for rows in count(1) if rows == len(names) or _width(names, rows) <= width)
    title = plot.legend if len(series) > 1 else ""
    figure.set_size_inches(width, height + 0.18 * (rows + bool(title)) + 0.05)
    figure.legend(
        [handles[label] for label in labels],
        names,
        loc="outside lower center",
        ncols=math.ceil(len(names) / rows),
        frameon=False,
        title=title,
        title_fontsize=8.5,
        columnspacing=1.4,
    )


def _width(names: list[str], rows: int) -> float:
    """Of a legend with so many rows, in inches."""
    columns = (names[at : at + rows] for at in range(0, len(names), rows))
    return sum(0.5 + CHARACTER * max(map(len, column)) for column in columns)
