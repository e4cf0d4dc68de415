"""Figures and tables as blocks of the document."""

from collections.abc import Iterator

from msgspec.structs import replace

from evigraph_events.errors import InputError
from evigraph_events.exhibits import FigureSpec, TableSpec
from evigraph_events.messages import listing, series
from evigraph_paper.document import Figure, Paragraph, Tabular, line, paragraph
from evigraph_paper.draft import Exhibit
from evigraph_paper.exhibits.defaults import default_figures, default_tables
from evigraph_paper.exhibits.figures import figure
from evigraph_paper.exhibits.specs import ExhibitError
from evigraph_paper.exhibits.tables import table
from evigraph_paper.measurements import Measurements
from evigraph_paper.sources import Sources


def block(spec: FigureSpec | TableSpec, own: Sources, measured: Measurements) -> Figure | Tabular:
    """`own` is its experiment. Raises `InputError`."""
    if isinstance(spec, FigureSpec):
        made: Figure | Tabular = figure(spec, measured, own.blobs)
    else:
        made = table(spec, measured, own.compared)
    if len(own.executions) == 1:
        return made
    ids = [chain.hypothesis.id for chain in own.chains_of(measured)]
    source = f" From execution {measured.execution.id}"
    source += f", the evidence for {series(ids)}." if ids else "."
    return replace(made, caption=line(*made.caption, source))


def exhibit_block(exhibit: Exhibit, sources: Sources) -> Figure | Tabular:
    """Raises `InputError`."""
    if not (own := sources.named(exhibit.experiment)):
        names = listing(each.main.design.name for each in sources.experiments)
        raise ExhibitError(f'no experiment "{exhibit.experiment}"; there are {names}')
    return block(exhibit.spec, own, own.main)


def chosen_by_code(
    own: Sources, measured: Measurements
) -> Iterator[tuple[FigureSpec | TableSpec, Figure | Tabular | Paragraph]]:
    """The task's figures and tables, or else code's. One of the task's that fails says why."""
    design = measured.design
    figures = design.figures or default_figures(own, measured)
    for spec in (*figures, *(design.tables or default_tables(own, measured))):
        try:
            yield spec, block(spec, own, measured)
        except InputError as error:
            if spec in (*design.figures, *design.tables):
                kind = "figure" if isinstance(spec, FigureSpec) else "table"
                yield spec, paragraph(f"A {kind} that the task asks for cannot be made: {error}.")
