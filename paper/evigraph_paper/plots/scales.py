"""Axes of numbers and of categories, with their reference lines."""

import math
from collections.abc import Iterable, Sequence
from itertools import cycle, pairwise
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.ticker import (
    FixedLocator,
    FuncFormatter,
    Locator,
    LogLocator,
    MaxNLocator,
    NullFormatter,
)

from evigraph_paper.plots.looks import CHARACTER, wrapped
from evigraph_paper.plots.plot import Axis, Range
from evigraph_paper.plots.reach import LEAST_SHARE, reach

Side = Literal["x", "y"]

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_DASHES = ((2, 2), (7, 2), (7, 2, 1, 2), (1, 3))
_MARGIN = 0.05
NAME_INCHES = 1.7
"""The room for a category's name, down the side."""


def tick(value: float, _: object = None) -> str:
    """Digits for everyday sizes, and a power of ten for the rest."""
    if not value or 1e-3 <= abs(value) < 1e5:
        return f"{value:,.6g}".replace("-", "−")
    digits, power = f"{value:.2e}".replace("-", "−", int(value < 0)).split("e")
    digits = digits.rstrip("0").rstrip(".")
    lead = digits[:-1] if digits.lstrip("−") == "1" else f"{digits}×"
    return f"{lead}10{str(int(power)).translate(_RAISED)}"


def numeric(
    axes: Axes,
    side: Side,
    axis: Axis,
    values: Sequence[float],
    ranges: Iterable[Range | None],
    inches: float,
) -> None:
    """Its scale, limits, ticks, reference lines and name."""
    shown = [*values, *(at for at, _ in axis.lines)]
    set_scale, own = (axes.set_xscale, axes.xaxis) if side == "x" else (axes.set_yscale, axes.yaxis)
    room = max(4, round(inches * (2.4 if side == "x" else 3.3)))
    largest = max(map(abs, shown))
    if is_log := axis.log and min(shown) > largest * LEAST_SHARE:
        set_scale("log")
    elif axis.log and largest:
        smallest = max(min(abs(value) for value in shown if value), largest * 1e-12)
        least = 10.0 ** math.floor(math.log10(smallest))
        set_scale("symlog", linthresh=least, linscale=0.7)
        own.set_major_formatter(FuncFormatter(tick))
    else:
        are_whole = all(x == round(x) for x in shown) and max(shown) - min(shown) > 3
        own.set_major_locator(MaxNLocator(room, integer=are_whole, steps=[1, 2, 2.5, 5, 10]))
    low, high = _span(axes, side, reach(axis, values, ranges))
    if is_log:
        own.set_major_locator(_log_ticks(sorted(set(shown)) * (side == "x"), high / low, room))
        own.set_major_formatter(FuncFormatter(tick))
        own.set_minor_formatter(NullFormatter())
    _reference_lines(axes, side, axis)
    length = inches + (0.35 if side == "x" else 0)
    own.set_label_text(wrapped(axis.label + " (log scale)" * axis.log, length))


def _log_ticks(levels: Sequence[float], ratio: float, room: int) -> Locator:
    """At the levels themselves if they fit. The axis spans this `ratio`."""
    decades = math.log10(ratio)
    if 1 < len(levels) <= room + 1 and _are_apart(levels, decades / (room + 2)):
        return FixedLocator(levels)
    if decades < 0.9:
        return MaxNLocator(room - 1, steps=[1, 2, 5, 10])
    for subs in ((1, 2, 5), (1, 3)):
        if len(subs) * decades <= room + 1:
            return LogLocator(subs=subs, numticks=99)
    return LogLocator(numticks=room + 1)


def _are_apart(values: Sequence[float], decades: float) -> bool:
    """Whether these are short numbers, such as a factor's levels, that each have room."""
    steps = (math.log10(b / a) for a, b in pairwise(values))
    return all(len(tick(value)) <= 6 for value in values) and min(steps) >= decades


def _span(axes: Axes, side: Side, limits: Range) -> Range:
    """With a margin."""
    scale = (axes.xaxis if side == "x" else axes.yaxis).get_transform()
    low, high = scale.transform(limits)
    margin = _MARGIN * (high - low or abs(high) or 1)
    least, most = scale.inverted().transform([low - margin, high + margin]).tolist()
    return axes.set_xlim(least, most) if side == "x" else axes.set_ylim(least, most)


def _reference_lines(axes: Axes, side: Side, axis: Axis) -> None:
    draw, dashes = axes.axvline if side == "x" else axes.axhline, cycle(_DASHES)
    for at, label in axis.lines:
        pattern = next(dashes) if label else _DASHES[0]
        draw(at, color="0.4", linewidth=0.8, linestyle=(0, pattern), zorder=1, label=label or None)


def categorical(axes: Axes, side: Side, axis: Axis, inches: float) -> None:
    """Down the side, the first category is at the top. `inches` is the length of the axis."""
    places = range(len(axis.categories))
    if side == "y":
        axes.set_yticks(places, [wrapped(name, NAME_INCHES, 2) for name in axis.categories])
        axes.set_ylim(len(places) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.set_ylabel(wrapped(axis.label, inches + 0.1))
        return
    room = inches / len(places)
    longest = max(len(word) for name in axis.categories for word in name.split() or [""])
    if longest * CHARACTER <= room:
        axes.set_xticks(places, [wrapped(name, room) for name in axis.categories])
    else:
        names = [wrapped(name, 1.6, 1) for name in axis.categories]
        axes.set_xticks(places, names, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_xlim(-0.5, len(places) - 0.5)
    axes.set_xlabel(wrapped(axis.label, inches))
