"""The paper as the report shows it: the PDF's own figures, whose marks can be clicked."""

import base64
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from evigraph.snapshots.snapshot import Snapshot
from evigraph_paper.document import Document, Figure, Trace, reference_text
from evigraph_paper.formulas import MathML, mathml

MOST_PLACES = 600
"""Of one figure. Of more marks, evenly spaced ones can be clicked."""


class Image(msgspec.Struct, frozen=True):
    svg: str
    """In base 64. It is shown as an image, which can run no script."""
    places: tuple[tuple[int, float, float], ...]


class Paper(msgspec.Struct, frozen=True):
    document: Document
    references: list[tuple[str, str]]
    formulas: dict[str, MathML]
    images: dict[str, Image]


def shown_paper(run: Snapshot) -> Paper:
    from evigraph_paper.release import released_document

    document = released_document(run.state, run.blobs)
    return Paper(
        replace(document.without_plots(), references=()),
        [(work.key, reference_text(work)) for work in document.references],
        {formula: mathml(formula) for formula in document.formulas},
        {figure.name: _image(figure) for figure in document.figures},
    )


def _image(figure: Figure) -> Image:
    from evigraph_paper.plots.drawing import draw

    svg, places = draw(figure.plot, "svg")
    return Image(base64.b64encode(svg).decode(), places[:: len(places) // MOST_PLACES + 1])


def traces_of(paper: Paper) -> Iterator[Trace]:
    from evigraph_paper.renderers.markdown import to_markdown

    yield from to_markdown(paper.document)[1]
    yield from (source for figure in paper.document.figures for source in figure.sources)
