"""The Gap, and the span of a source that grounds it."""

from collections.abc import Iterable, Iterator

from pydantic import Field

from evigraph_actors.ask import Reply
from evigraph_actors.steps.hypotheses import citation_faults
from evigraph_events.graph.nodes import Gap
from evigraph_events.state import Research


class GapProposal(Reply):
    description: str = Field(min_length=10, description="What is still open, in a sentence or two.")
    source: str | None = Field(description="A reference's key, or null for the task's own words.")
    quote: str = Field(min_length=10, description="A span copied exactly from that source.")

    def as_gap(self, research: Research) -> Gap:
        return Gap(anchor_id("G", research), self.description, self.quote, self.source)


def anchor_id(letter: str, research: Research) -> str:
    taken = {stated.id for stated in research.task.stated}
    return next(f"{letter}{n}" for n in range(1, len(taken) + 2) if f"{letter}{n}" not in taken)


def gap_of_task(research: Research) -> Gap:
    description = "The task asks this question and gives no evidence that settles it."
    return Gap(anchor_id("G", research), description, research.task.goal)


def next_gap(research: Research, description: str, raised_by: Iterable[str] = ()) -> Gap:
    name, taken = f"G{research.round + 1}", {node.id for node in research.staged().nodes}
    while name in taken:
        name += "'"
    return Gap(name, description, research.task.goal, None, research.round + 1, (*raised_by,))


def grounding_faults(gap: Gap, research: Research) -> Iterator[str]:
    assert research.analysis
    sources: dict[str | None, str] = {
        reference.key: f"{reference.title} {reference.abstract}"
        for reference in research.analysis.literature.references
    }
    sources[None] = f"{research.task.goal} {research.task.background}"
    quote = " ".join(gap.quote.split())
    if gap.source not in sources:
        yield f'the gap\'s source "{gap.source}" is not among the references'
    elif not quote or quote not in " ".join(sources[gap.source].split()):
        yield f"the gap's quote is not a span of {gap.source or 'the goal or its background'}"
    yield from citation_faults(gap.description)
