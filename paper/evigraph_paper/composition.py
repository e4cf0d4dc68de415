"""Puts a draft's prose and code's own sections together into the document."""

from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from evigraph_events.messages import series
from evigraph_events.state import State
from evigraph_paper.checks.evidence import Evidence
from evigraph_paper.document import (
    Bibliography,
    Block,
    Bullets,
    Citation,
    Document,
    Heading,
    Line,
    Paragraph,
    Quotation,
    Span,
    line,
    paragraph,
    quotation,
    record,
)
from evigraph_paper.draft import Claimed, Draft, Section
from evigraph_paper.draft_statements import evidence_of, with_sentence_traces
from evigraph_paper.placeholders import claim_span, fill, spelt
from evigraph_paper.sections import disclosures, result_tables
from evigraph_paper.sections.cases import case_table
from evigraph_paper.sections.experiments import opening, order_of_experiments
from evigraph_paper.sections.figures import curve_figures, means_figure
from evigraph_paper.sections.methods import judging, setup
from evigraph_paper.sections.procedure import appendix
from evigraph_paper.sections.rounds import rounds
from evigraph_paper.sources import Chain, Sources
from evigraph_paper.wording.names import VERDICTS

LISTED_HYPOTHESES = 8
UNCITED_WORKS = 8
"""How many works the introduction points to when code writes it."""

_ORIGINS = {
    "user": "given with the task",
    "goal": "taken from the goal",
    "model": "proposed by EviGraph",
}


class Composition:
    def __init__(self, draft: Draft, sources: Sources, state: State) -> None:
        self.draft, self.sources, self.state = draft, sources, state
        self.by_code = draft.author == "code"

    def document(self) -> Document:
        abstract, blocks = self._line("abstract"), list(self._body())
        texts = [abstract, *(block.text for block in blocks if isinstance(block, Paragraph))]
        cited = dict.fromkeys(p.key for text in texts for p in text if isinstance(p, Citation))
        if cited:
            blocks += [Heading(line("References"), numbered=False), Bibliography()]
        return Document(
            self._line("title"),
            self._line("subtitle"),
            self._stamp(),
            abstract,
            (*blocks, *appendix(self.sources)),
            tuple(self.sources.references[key] for key in cited),
        )

    def _prose(self, section: Section, hypothesis: str = "") -> list[Paragraph]:
        passages = self.draft.section(section, hypothesis)
        if self.by_code:
            return [Paragraph(fill(p, self.sources, by_code=True)) for p in passages]
        return [Paragraph(with_sentence_traces(p, self.sources, self.evidence)) for p in passages]

    @cached_property
    def evidence(self) -> Evidence:
        return evidence_of(self.sources)

    def _line(self, section: Section) -> Line:
        return tuple(part for block in self._prose(section) for part in block.text)

    def _stamp(self) -> Line:
        model = self.state.settings.model_for("writer")
        author = "code" if self.by_code else "an external model" if model == "external" else model
        text = (
            f"Machine-written by EviGraph: prose by {author}, every number from the run's record."
        )
        release = self.state.release
        return line(text, " Release ", record(release[:16], "code"), ".") if release else line(text)

    def _body(self) -> Iterator[Block]:
        sources, spent = self.sources, self.state.spent
        yield Heading(line("Introduction"))
        yield from self._introduction()
        yield Heading(line("Methods"))
        yield from self._prose("method")
        if len(sources.experiments) == 1:
            yield from setup(sources)
            yield from judging(sources, spent.cached_evidence)
            yield Heading(line("Results"))
            yield from self._results(sources)
            yield from rounds(sources.research, 2)
            yield Heading(line("What was tried"), 2)
        else:
            yield paragraph(order_of_experiments(sources))
            yield from judging(sources, spent.cached_evidence)
            yield from self._prose("overview")
            for experiment in sources.experiments:
                yield from opening(experiment)
                yield from self._prose("method", experiment.key)
                yield from setup(experiment)
                yield from self._results(experiment)
            yield from rounds(sources.research, 1)
            if sources.across:
                yield Heading(line("Across experiments"))
                for chain in sources.across:
                    yield from self._finding(chain)
            yield Heading(line("What was tried"))
        yield from disclosures.tried(sources)
        if discussion := self._prose("discussion"):
            yield Heading(line("Discussion"))
            yield from discussion
        yield Heading(line("Limitations"))
        yield from self._prose("limitations")
        yield disclosures.limits(sources, self.state.settings, by_code=self.by_code)
        yield Heading(line("Conclusion"))
        yield from self._prose("conclusion")
        yield Heading(line("Reproducing this paper"), numbered=False)
        yield from disclosures.reproduction(sources)

    def _results(self, sources: Sources) -> Iterator[Block]:
        yield from self._prose("overview", sources.key)
        for measured in sources.executions:
            yield from result_tables.result_tables(sources, measured)
        for figure in (*means_figure(sources), *curve_figures(sources)):
            yield (
                replace(figure, name=f"{figure.name}-{sources.place}") if sources.place else figure
            )
        if len(sources.chains) > LISTED_HYPOTHESES:
            having = {word.capitalize(): sources.having(v) for v, word in VERDICTS.items()}
            yield paragraph("The verdicts at a glance:")
            yield Bullets(tuple(line(f"{k}: {series(ids)}.") for k, ids in having.items() if ids))
        for chain in sources.chains:
            yield from self._finding(chain)

    def _introduction(self) -> Iterator[Block]:
        sources, gap = self.sources, self.sources.gap
        yield from self._prose("introduction")
        aim = "answer one question" if sources.task.goal.strip().endswith("?") else "meet one goal"
        yield paragraph(f"This paper sets out to {aim}:" if self.by_code else "The goal was:")
        yield quotation(sources.task.goal)
        if self.by_code and sources.task.background.strip():
            yield paragraph("The task gives this background:")
            yield quotation(sources.task.background)
        if gap.source or self.state.settings.can_write_and_judge("hypotheses"):
            yield paragraph("The gap that the study addresses was recorded as:")
            yield quotation(gap.description)
        elif self.by_code:
            yield paragraph(*self._context())
        if gap.source:
            yield paragraph("It rests on this passage of ", Citation(gap.source), ":")
            yield quotation(gap.quote)
        yield from self._hypotheses()

    def _hypotheses(self) -> Iterator[Block]:
        sources = self.sources
        origins = {_ORIGINS[chain.hypothesis.origin]: None for chain in sources.chains}
        count = len(sources.chains)
        tested = "one hypothesis" if count == 1 else f"{spelt(count)} hypotheses"
        source = f", {next(iter(origins))}" if len(origins) == 1 else ""
        lost = len(disclosures.dropped(sources))
        opening = f"Of {spelt(count + lost)} that were tried, we test" if lost else "We test"
        text = f"{opening} {tested}{source}"
        if count > LISTED_HYPOTHESES:
            yield paragraph(f"{text}. Each is quoted with its verdict in the results.")
        else:
            yield paragraph(f"{text}:")
            yield Quotation(tuple(_stated(chain, len(origins) > 1) for chain in sources.chains))

    def _context(self) -> Iterator[str | Citation]:
        yield (
            "The gap is a practical one: the task holds no evidence that settles the matter for "
            "this setting, so we measure it."
        )
        if keys := list(self.sources.references)[:UNCITED_WORKS]:
            yield " For related work, with which we make no comparison, see"
            for index, key in enumerate(keys):
                yield from (", " if index else " ", Citation(key))
            yield "."

    def _finding(self, chain: Chain) -> Iterator[Block]:
        hypothesis = chain.hypothesis
        mark = " (exploratory)" if hypothesis.exploratory else ""
        yield Heading(line(f"{hypothesis.id} is {VERDICTS[chain.claim.verdict]}{mark}"), 2)
        yield quotation(chain.statement)
        if hypothesis.interpretation:
            yield paragraph("It was tested under this registered reading:")
            yield quotation(hypothesis.interpretation)
        prose = self._prose("finding", hypothesis.id)
        passages = self.draft.section("finding", hypothesis.id)
        if any(Claimed(chain.claim.id) in passage.parts for passage in passages):
            yield from prose
        else:
            yield paragraph(claim_span(chain), *((Span(" "), *prose[0].text) if prose else ()))
            yield from prose[1:]
        if chain.is_unread:
            yield paragraph(
                "The verdict is on that prediction, and not on the task's words for it:"
            )
            yield quotation(hypothesis.statement)
        if self.by_code and hypothesis.mechanism:
            yield paragraph("The reason offered beforehand, which the study does not test, was:")
            yield quotation(hypothesis.mechanism)
        yield from case_table(chain)


def _stated(chain: Chain, with_origin: bool) -> Line:
    hypothesis = chain.hypothesis
    origin = f" ({_ORIGINS[hypothesis.origin]})" if with_origin else ""
    return line(record(hypothesis.id, "strong"), f"{origin}: {chain.statement}")
