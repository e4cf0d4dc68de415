"""The released paper, rendered. The same state always gives the same bytes."""

from evigraph_actors.manuscript.composition import Composition
from evigraph_actors.manuscript.document import Document, Trace
from evigraph_actors.manuscript.draft import Draft
from evigraph_actors.manuscript.markdown import to_markdown
from evigraph_actors.manuscript.sources import Sources
from evigraph_events.blobs import Blobs
from evigraph_events.errors import InputError
from evigraph_events.state import State


def released_document(state: State, blobs: Blobs) -> Document:
    research = state.research
    if not research.papers or research.manuscript.drafts[-1:] != research.papers[-1:]:
        raise InputError("this run has no current paper; `evigraph status` says what it lacks")
    draft = blobs.value(research.papers[-1], Draft)
    return Composition(draft, Sources(research, blobs), state).document()


def paper_markdown(state: State, blobs: Blobs) -> str:
    return to_markdown(released_document(state, blobs))[0]


def provenance(state: State, blobs: Blobs) -> list[Trace]:
    """Every number, claim and recorded text of paper.md, in order."""
    return to_markdown(released_document(state, blobs))[1]


def paper_files(state: State, blobs: Blobs) -> dict[str, bytes]:
    # The audit reads the Markdown alone, and should not wait for matplotlib and Typst.
    from evigraph_actors.manuscript.pdf import to_pdf
    from evigraph_actors.manuscript.plots import plot

    document = released_document(state, blobs)
    figures = {figure.name: plot(figure, "svg") for figure in document.figures}
    return {
        "paper.md": to_markdown(document)[0].encode(),
        "paper.pdf": to_pdf(document, figures),
        **{f"figures/{name}.svg": svg for name, svg in figures.items()},
    }
