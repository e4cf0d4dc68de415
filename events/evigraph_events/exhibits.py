"""What a figure or a table is to show. A task or the writer chooses, and code draws."""

from typing import Literal

from evigraph_events.values import Blob, Condition, Level, Tagged, Value

Kind = Literal[
    "lines",
    "points",
    "differences",
    "distribution",
    "scatter",
    "tradeoff",
    "heatmap",
    "curves",
    "ranks",
    "picture",
]
Selection = dict[str, tuple[Level, ...]]
"""For some factors, the levels to keep."""


class Variable(Value, frozen=True, omit_defaults=True):
    expression: str
    """A metric, label, curve or picture, or a number in the expression language."""
    label: str = ""


class ReferenceLine(Value, frozen=True):
    axis: Literal["x", "y", "diagonal"]
    at: float = 0
    label: str = ""


class FigureSpec(Tagged, frozen=True, omit_defaults=True):
    y: tuple[Variable, ...]
    x: str = ""
    """A factor; in a scatter plot or a trade-off, a metric."""
    by: tuple[str, ...] = ()
    panels: tuple[str, ...] = ()
    where: Selection = {}
    kind: Kind | None = None
    against: Condition = {}
    """Each value is shown less that at these levels."""
    log: tuple[Literal["x", "y"], ...] | None = None
    """None leaves it to the range of the values."""
    lines: tuple[ReferenceLine, ...] = ()
    overlay: bool = False
    """Several `y` share their axes, where they would each have panels of their own."""
    label: str = ""
    """Of the axis that they share."""


class TableSpec(Tagged, frozen=True, omit_defaults=True):
    values: tuple[Variable, ...]
    rows: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    where: Selection = {}
    against: Condition = {}


class Picture(Value, frozen=True):
    """An image that a cell handed in. It illustrates, and is evidence for nothing."""

    name: str
    condition: Condition
    seed: int
    image: Blob
