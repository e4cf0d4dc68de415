"""Figures and tables as text, since a model is not shown the images."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from evigraph_actors.ask import render
from evigraph_analysis.curves import spaced_places
from evigraph_paper.document import Figure, Tabular, plain_text
from evigraph_paper.draft import Exhibit
from evigraph_paper.exhibits.blocks import exhibit_block
from evigraph_paper.plots.plot import Axis, Mark, Panel
from evigraph_paper.sources import Sources
from evigraph_paper.wording.names import number

MOST_MARKS = 24
"""Of one series. Of more, evenly spaced ones are given."""


def plotted(exhibits: Sequence[Exhibit], sources: Sources) -> str:
    shown = []
    for exhibit in exhibits:
        block = exhibit_block(exhibit, sources)
        lines = _figure(block) if isinstance(block, Figure) else _table(block)
        kind = block.plot.style if isinstance(block, Figure) else "table"
        shown.append((exhibit, kind, plain_text(block.caption), list(lines)))
    return render("writing/plotted.jinja", shown=shown)


def _table(table: Tabular) -> Iterator[str]:
    return (" | ".join(map(plain_text, row)) for row in (table.header, *table.rows))


def _figure(figure: Figure) -> Iterator[str]:
    for panel in figure.plot.panels:
        for series in panel.series:
            name = ", ".join(
                filter(None, [panel.title, (panel.colours or panel.y).label, series.label])
            )
            yield f"{name}: {'; '.join(_marks(series.marks, panel, figure.plot.style))}"


def _marks(marks: Sequence[Mark], panel: Panel, style: str) -> Iterator[str]:
    if style == "distribution":
        for x, group in itertools.groupby(marks, lambda mark: mark.x):
            quantiles = np.quantile([mark.y for mark in group], (0, 0.25, 0.5, 0.75, 1)).tolist()
            yield f"{_at(panel.x, x)}: least, quartiles, most {' '.join(map(number, quantiles))}"
        return
    most = len(marks) if panel.x.categories else MOST_MARKS
    for mark in (marks[at] for at in spaced_places(len(marks), most)):
        text = f"{_at(panel.x, mark.x)}: {_at(panel.y, mark.y)}"
        text += f" [{', '.join(map(number, mark.y_range))}]" if mark.y_range else ""
        yield f"{text} ({mark.text})" if mark.text else text


def _at(axis: Axis, place: float) -> str:
    return axis.categories[round(place)] if axis.categories else number(place)
