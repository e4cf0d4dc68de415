"""What a module that draws one panel is given, and what it gives back."""

from dataclasses import dataclass

from matplotlib.axes import Axes

from evigraph_paper.plots.looks import Look
from evigraph_paper.plots.plot import Mark, Panel

Placed = list[tuple[Mark, tuple[float, float]]]
"""Each mark, with where it stands in the coordinates of its axes."""


@dataclass(frozen=True)
class Frame:
    """A panel's axes, with their size in inches."""

    axes: Axes
    panel: Panel
    looks: dict[str, Look]
    on_scale: list[Mark]
    """The marks of all the panels that share this one's scale."""
    width: float
    height: float
