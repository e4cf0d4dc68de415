"""The goal and each hypothesis in the words in which they were recorded, with what was judged."""

from collections.abc import Iterator, Sequence

from evigraph_events.task import Settings
from evigraph_paper.document import (
    Block,
    Citation,
    Listing,
    Span,
    paragraph,
    printable,
    quotation,
)
from evigraph_paper.placeholders import claim_span, spelt
from evigraph_paper.sections.disclosures import dropped
from evigraph_paper.sources import Chain, Sources
from evigraph_paper.wording.names import VERDICTS

UNCITED_WORKS = 8
"""How many works the introduction points to when code writes it."""

ORIGINS = {
    "user": "given with the task",
    "goal": "derived from the goal",
    "model": "proposed by EviGraph",
}


def goal(sources: Sources, settings: Settings, *, by_code: bool) -> Iterator[Block]:
    task, gap = sources.task, sources.gap
    aim = "answer one question" if task.goal.strip().endswith("?") else "meet one goal"
    yield paragraph(f"This paper sets out to {aim}:" if by_code else "The goal was:")
    yield quotation(task.goal)
    if task.confirmed:
        yield paragraph("The goal was only partly understood, and the user confirmed the plan.")
    if by_code and task.background.strip():
        yield paragraph("The task gives this background:")
        yield quotation(task.background)
    if gap.source or settings.can_write_and_judge("hypotheses"):
        yield paragraph("The gap that the study addresses was recorded as:")
        yield quotation(gap.description)
    if gap.source:
        yield paragraph("It rests on this passage of ", Citation(gap.source), ":")
        yield quotation(gap.quote)
    if by_code:
        yield paragraph(_tested(sources), *_works(sources))


def _tested(sources: Sources) -> str:
    origins = {ORIGINS[chain.hypothesis.origin]: None for chain in sources.chains}
    count, lost = len(sources.chains), len(dropped(sources))
    tested = "one hypothesis" if count == 1 else f"{spelt(count)} hypotheses"
    opening = f"Of {spelt(count + lost)} that were tried, we test" if lost else "We test"
    source = f", {next(iter(origins))}" if len(origins) == 1 else ""
    return (
        f"{opening} {tested}{source}. The results give {'its' if count == 1 else 'each'} verdict."
    )


def _works(sources: Sources) -> Iterator[str | Citation]:
    if keys := list(sources.references)[:UNCITED_WORKS]:
        yield " For related work, with which we make no comparison, see"
        for index, key in enumerate(keys):
            yield from (", " if index else " ", Citation(key))
        yield "."


def verdict(chain: Chain) -> str:
    mark = " (exploratory)" if chain.hypothesis.exploratory else ""
    return f"{chain.hypothesis.id} is {VERDICTS[chain.claim.verdict]}{mark}"


def prediction(chain: Chain) -> Listing:
    return Listing(printable(chain.finding.prediction.strip()), "text")


def finding(
    chain: Chain, remark: Sequence[Span | Citation] = (), *, with_expression: bool
) -> Iterator[Block]:
    """Words that nobody held against the prediction come last, as they may say the opposite."""
    hypothesis = chain.hypothesis
    if not chain.is_unread:
        yield quotation(hypothesis.statement)
    if hypothesis.interpretation:
        yield paragraph("It was tested under this registered reading:")
        yield quotation(hypothesis.interpretation)
    if with_expression:
        yield prediction(chain)
    yield paragraph(claim_span(chain), *((Span(" "), *remark) if remark else ()))
    if chain.is_unread:
        yield paragraph("The verdict is on that prediction, and not on the task's words for it:")
        yield quotation(hypothesis.statement)
