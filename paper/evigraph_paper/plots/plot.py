"""All that a figure shows, as a value."""

import msgspec

Range = tuple[float, float]


class Part(msgspec.Struct, frozen=True, omit_defaults=True):
    """Can be hashed, and written as JSON."""


class Mark(Part, frozen=True):
    """On an axis of categories, a position is the category's index."""

    x: float
    y: float
    x_range: Range | None = None
    y_range: Range | None = None
    value: float | None = None
    """In a heat map, what the colour stands for."""
    text: str = ""
    source: int | None = None
    """Its place in the figure's list of what was evaluated."""


class Series(Part, frozen=True):
    """Marks of one colour. A label has the same colour in every panel."""

    label: str
    marks: tuple[Mark, ...]


class Axis(Part, frozen=True):
    """`lines` are reference lines, each with its label."""

    label: str = ""
    log: bool = False
    categories: tuple[str, ...] = ()
    lines: tuple[tuple[float, str], ...] = ()


class Panel(Part, frozen=True):
    """One pair of axes."""

    title: str
    x: Axis
    y: Axis
    series: tuple[Series, ...]
    scale: str = ""
    """Panels that name the same scale show the same range of values."""
    diagonal: bool = False
    colours: Axis | None = None
    critical_difference: float = 0
    picture: bytes = b""

    @property
    def marks(self) -> list[Mark]:
        return [mark for series in self.series for mark in series.marks]


class Plot(Part, frozen=True):
    """Panels fill rows of `columns` each."""

    style: str
    """The module that draws each panel."""
    panels: tuple[Panel, ...]
    columns: int = 1
    legend: str = ""
    palette: tuple[str, ...] = ()
    """The labels of the series, in the order of the legend."""
    is_ordered: bool = False
    """The series are steps of one number, so their colours run from dark to light."""
    colours: tuple[int, ...] = ()
    """Which colour each takes, where that is not its place in the palette."""
