"""Whether a design's summaries, labels, curves and pictures fit the rest of it."""

import itertools
import re
from collections.abc import Iterator

from evigraph_events.messages import listing, suggestion
from evigraph_events.study import MOST_PICTURES, Design

_PICTURE = re.compile(r"(\w[\w.+ -]*/)*\w[\w.+ -]*\.(png|jpe?g)", re.IGNORECASE)


def declaration_faults(design: Design) -> Iterator[tuple[str, str]]:
    """Each name that is at fault, with the problem."""
    taken = {"seed", "failed", design.unit, *design.factors, *design.metrics}
    for name in (*design.summaries, *design.labels, *design.curves, *design.pictures):
        if name in taken:
            yield name, f'the name "{name}" is taken already; use another'
        taken.add(name)
    for name, summary in design.summaries.items():
        of, known = summary.of, [*design.metrics, *design.labels]
        if of not in known:
            has = f"a cell returns {listing(known) or 'no metric; declare one'}"
            yield name, f'{name} is of "{of}", no metric or label{suggestion(of, known)}; {has}'
        elif of in design.labels and summary.statistic != "agreement":
            yield name, f"{of} is a label, which has no {summary.statistic}; use agreement"
    for name, curve in design.curves.items():
        if curve.step <= 0 or any(a >= b for a, b in itertools.pairwise(curve.at)):
            yield name, f"the x of {name} must rise from each place to the next"
    for count, name in enumerate(design.pictures, 1):
        if not _PICTURE.fullmatch(name):
            yield name, f'"{name}" must name a PNG or JPEG file of the cell, such as boundary.png'
        if count == MOST_PICTURES + 1:
            yield name, f"a cell may hand in {MOST_PICTURES} pictures; put several in one file"
