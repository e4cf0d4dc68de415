"""Where a study has several experiments: their order, and what led to each."""

from collections.abc import Iterator

from evigraph_events.catalogue import ExperimentsAdded
from evigraph_events.graph.nodes import Gap
from evigraph_events.messages import series
from evigraph_events.study import FIRST_EXPERIMENT
from evigraph_paper.document import Block, Heading, line, paragraph, quotation
from evigraph_paper.placeholders import spelt
from evigraph_paper.sources import Sources


def order_of_experiments(sources: Sources) -> str:
    count, rounds = len(sources.experiments), len({_gap(x).round for x in sources.experiments})
    text = f"The study has {spelt(count)} experiments, each described with its results below."
    if rounds == 1:
        return text
    return (
        f"{text} They ran in {spelt(rounds)} rounds. Each later round was planned when the "
        "earlier results were known, and its predictions were registered before its own cells ran."
    )


def opening(experiment: Sources) -> Iterator[Block]:
    protocol, gap = experiment.protocol, _gap(experiment)
    name = (
        "the first round" if protocol.name == FIRST_EXPERIMENT else protocol.name.replace("_", " ")
    )
    yield Heading(line(f"Experiment {experiment.place}: {name}"))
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
