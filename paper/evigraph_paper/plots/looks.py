"""Colours, markers and text, which all figures share."""

import textwrap
from itertools import count
from typing import Any

import matplotlib

from evigraph_paper.plots.plot import Plot

WIDTH = 6.3
"""Inches, which is the width of the paper's text."""
CHARACTER = 0.056
"""The width of an average character, in inches."""
SETTINGS: dict[Any, Any] = {
    # All three come with matplotlib. The later ones have the glyphs that the first lacks.
    "font.family": ["STIXGeneral", "DejaVu Serif", "DejaVu Sans"],
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.axisbelow": True,
    "grid.color": "0.92",
    "grid.linewidth": 0.6,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.fontsize": 8.5,
    "text.parse_math": False,
    "svg.hashsalt": "figure",
    "pdf.fonttype": 42,
}

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#888888")
_MARKERS = "os^DvPX*<>"
_DASHES = ("-", "--", "-.", ":")

Look = dict[str, Any]


def looks(plot: Plot) -> dict[str, Look]:
    """For each series a colour, and a marker and dashes that tell it apart without the colour."""
    ramp, last = matplotlib.colormaps["viridis"], max(len(plot.palette) - 1, 1)
    return {
        label: {
            "color": ramp(0.88 * at / last) if plot.is_ordered else _COLOURS[at % len(_COLOURS)],
            "marker": _MARKERS[at % len(_MARKERS)],
            "linestyle": "-" if plot.is_ordered else _DASHES[at % len(_DASHES)],
        }
        for at, label in zip(plot.colours or count(), plot.palette, strict=False)
    }


def wrapped(text: str, inches: float, lines: int = 3) -> str:
    """Broken into lines of about that width, and cut short after so many."""
    return textwrap.fill(text, max(int(inches / CHARACTER), 8), max_lines=lines, placeholder="…")
