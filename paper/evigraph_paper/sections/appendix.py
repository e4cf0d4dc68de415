"""The record: all that a reader needs to check the paper, and not to follow it."""

from collections.abc import Iterator
from string import ascii_uppercase

from evigraph_events.exhibits import FigureSpec
from evigraph_events.state import State
from evigraph_paper.document import (
    Block,
    Bullets,
    Heading,
    line,
    paragraph,
    record,
    topic,
)
from evigraph_paper.exhibits.blocks import block
from evigraph_paper.exhibits.defaults import default_tables
from evigraph_paper.sections import disclosures, experiments, hypotheses
from evigraph_paper.sections.cases import case_table
from evigraph_paper.sections.listings import listings
from evigraph_paper.sections.methods import bounds, setup
from evigraph_paper.sources import Chain, Sources

MOST_CONDITIONS = 30
"""A larger experiment's table of all its values is left to results.csv."""


def appendix(sources: Sources, state: State) -> Iterator[Block]:
    by_code = sources.draft.author == "code"
    parts = {
        "The predictions" if by_code else "The experiments, as recorded": (
            _predictions(sources) if by_code else _experiments(sources, state)
        ),
        "What was tried": disclosures.tried(sources),
        "How the results were checked": (
            *bounds(sources),
            disclosures.checks(sources, state.settings, by_code=by_code),
            *_computed(sources),
        ),
        "Reproducing this paper": disclosures.reproduction(sources),
        "The code that ran": listings(sources),
    }
    filled = [(name, own) for name, blocks in parts.items() if (own := list(blocks))]
    for letter, (name, blocks) in zip(ascii_uppercase, filled, strict=False):
        yield Heading(line(f"Appendix {letter}: {name}"), numbered=False)
        yield from blocks


def _predictions(sources: Sources) -> Iterator[Block]:
    """The main text of a paper by code has the rest."""
    for chain in sources.chains:
        origin = hypotheses.ORIGINS[chain.hypothesis.origin]
        yield paragraph(record(chain.hypothesis.id, "strong"), f", {origin}, was judged as:")
        yield hypotheses.prediction(chain)
        yield from case_table(chain)


def _experiments(sources: Sources, state: State) -> Iterator[Block]:
    yield from hypotheses.goal(sources, state.settings, by_code=False)
    said = set[str]()
    yield paragraph(
        "The plan of each experiment was written before its cells ran. Where the code departs from "
        "the plan's words, the code is what ran.",
        " A name is explained at the first experiment that has it." * bool(sources.experiments[1:]),
    )
    for own in sources.experiments:
        if own.place:
            name = record(own.main.design.name, "code")
            yield Heading(line(f"Experiment {own.place} (", name, ")"), 2)
            yield from experiments.origin(own)
        yield from setup(own, said)
        yield from _all_values(own)
        for chain in own.chains:
            yield from _judged(chain)
    if sources.across:
        yield Heading(line("Across experiments"), 2)
        for chain in sources.across:
            yield from _judged(chain)


def _all_values(own: Sources) -> Iterator[Block]:
    """A draft with no figure or table of its own has code's in its main text."""
    for measured in own.executions if own.draft.exhibits else ():
        if len(measured.conditions) > MOST_CONDITIONS:
            yield paragraph(
                f"results.csv has every value of its {len(measured.conditions):,} conditions."
            )
        else:
            yield from (block(spec, own, measured) for spec in default_tables(own, measured))


def _judged(chain: Chain) -> Iterator[Block]:
    origin = hypotheses.ORIGINS[chain.hypothesis.origin]
    yield topic(hypotheses.verdict(chain), f"It was {origin}:")
    yield from hypotheses.finding(chain, with_expression=True)
    yield from case_table(chain)


def _computed(sources: Sources) -> Iterator[Block]:
    """The expression behind each quantity that the writer named."""
    items = []
    for exhibit in sources.draft.exhibits:
        spec, own = exhibit.spec, sources.named(exhibit.experiment)
        for variable in spec.y if isinstance(spec, FigureSpec) else spec.values:
            if own and variable.label and not variable.expression.isidentifier():
                lead = f"{sources.draft.labels[exhibit.id]}, {variable.label}: "
                items.append(line(lead, record(variable.expression, "code")))
    if items:
        yield paragraph("These quantities were computed at each point of a figure or a table:")
        yield Bullets(tuple(items))
