"""Where a study has several experiments: their order, and what led to each."""

from collections.abc import Iterator

from evigraph_events.catalogue import ExperimentsAdded
from evigraph_events.graph.nodes import Gap
from evigraph_events.messages import series
from evigraph_events.study import FIRST_EXPERIMENT
from evigraph_paper.document import Block, paragraph, quotation
from evigraph_paper.placeholders import spelt
from evigraph_paper.sources import Sources
from evigraph_paper.wording.names import factor_name, spaced


def order_of_experiments(sources: Sources) -> str:
    count, rounds = len(sources.experiments), len({_gap(x).round for x in sources.experiments})
    text = f"The study has {spelt(count)} experiments."
    if rounds == 1:
        return text
    return (
        f"{text} They ran in {spelt(rounds)} rounds. Each later round was planned when the "
        "earlier results were known, and its predictions were registered before its own cells ran."
    )


def title(experiment: Sources) -> str:
    """Where the writer gave none."""
    measured, name = experiment.main, experiment.protocol.name
    varied = [factor_name(x, measured.design) for x, own in measured.levels.items() if own[1:]]
    if name != FIRST_EXPERIMENT:
        return spaced(name)
    return f"varying {series(varied)}" if varied else "one condition"


def origin(experiment: Sources) -> Iterator[Block]:
    protocol, gap = experiment.protocol, _gap(experiment)
    if gap.round > 1:
        added = (x.gap for x in experiment.research.rounds if isinstance(x, ExperimentsAdded))
        cause = f", after the findings on {series(gap.raised_by)}" if gap.raised_by else ""
        verb = "The user added" if gap in added else "We planned"
        text = f"{verb} this {protocol.kind or 'experiment'} in round {gap.round}{cause}."
        yield paragraph(text + " Its aim was recorded as:" * bool(protocol.purpose))
    if protocol.purpose:
        yield quotation(protocol.purpose)


def _gap(experiment: Sources) -> Gap:
    name = experiment.main.design.name
    return next(gap for gap, protocol in experiment.research.protocols if protocol.name == name)
