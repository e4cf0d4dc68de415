"""The released paper, rendered. The same state always gives the same bytes."""

from evigraph_events.blobs import Blobs
from evigraph_events.errors import InputError
from evigraph_events.state import State
from evigraph_paper.composition import Composition
from evigraph_paper.document import Document, Trace
from evigraph_paper.draft import Draft
from evigraph_paper.renderers.markdown import to_markdown
from evigraph_paper.sources import Sources


def released_document(state: State, blobs: Blobs) -> Document:
    research = state.research
    if not research.papers or research.manuscript.drafts[-1:] != research.papers[-1:]:
        raise InputError("this run has no current paper; `evigraph status` says what it lacks")
    draft = blobs.value(research.papers[-1], Draft)
    return Composition(Sources(research, blobs, draft), state).document()


def paper_markdown(state: State, blobs: Blobs) -> str:
    return to_markdown(released_document(state, blobs))[0]


def provenance(state: State, blobs: Blobs) -> list[Trace]:
    """Every number, claim and recorded text of paper.md, in order."""
    return to_markdown(released_document(state, blobs))[1]


def paper_files(state: State, blobs: Blobs) -> dict[str, bytes]:
    # The audit reads the Markdown alone, and should not wait for matplotlib and Typst.
    from evigraph_paper.plots.drawing import draw
    from evigraph_paper.renderers.pdf import to_pdf

    document = released_document(state, blobs)
    figures = {figure.name: draw(figure.plot, "svg").image for figure in document.figures}
    return {
        "paper.md": to_markdown(document)[0].encode(),
        "paper.pdf": to_pdf(document, figures),
        **{f"figures/{name}.svg": svg for name, svg in figures.items()},
    }


def latex_files(state: State, blobs: Blobs) -> dict[str, bytes]:
    """`paper.tex`, its figures, and `references.bib` where it cites anything."""
    from evigraph_paper.renderers.latex import to_latex

    return to_latex(released_document(state, blobs))
