"""Puts a draft's prose and code's own sections together into the document."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from msgspec.structs import replace

from evigraph_events.messages import series
from evigraph_events.state import State
from evigraph_paper.checks.evidence import Evidence
from evigraph_paper.document import (
    Appendix,
    Bibliography,
    Block,
    Bullets,
    Citation,
    Document,
    Equation,
    Figure,
    Heading,
    Line,
    Paragraph,
    Tabular,
    line,
    paragraph,
    prose_of,
    quotation,
    record,
)
from evigraph_paper.draft import Claimed, Passage, Section
from evigraph_paper.draft_statements import evidence_of, with_sentence_traces
from evigraph_paper.exhibits.blocks import chosen_by_code, exhibit_block
from evigraph_paper.exhibits.figures import in_known_colours
from evigraph_paper.placeholders import fill
from evigraph_paper.sections import disclosures, experiments, hypotheses
from evigraph_paper.sections.appendix import appendix
from evigraph_paper.sections.headline import takeaway
from evigraph_paper.sections.methods import judging, setup
from evigraph_paper.sections.rounds import rounds
from evigraph_paper.sources import Chain, Sources
from evigraph_paper.wording.names import VERDICTS

LISTED_HYPOTHESES = 8


class Composition:
    def __init__(self, sources: Sources, state: State) -> None:
        """`sources` are those of the draft."""
        self.draft, self.sources, self.state = sources.draft, sources, state
        self.by_code = self.draft.author == "code"
        self.counts = {"Figure": 0, "Table": 0}
        """Of those that are set so far."""
        self.colours: dict[str, int] = {}

    def document(self) -> Document:
        abstract = self._line("abstract")
        body = [self._numbered(block) for block in self._body()]
        back = [self._numbered(block) for block in appendix(self.sources, self.state)]
        texts = [abstract, *(text for block in (*body, *back) for text in prose_of(block))]
        cited = dict.fromkeys(p.key for text in texts for p in text if isinstance(p, Citation))
        if cited:
            body += [Heading(line("References"), numbered=False), Bibliography()]
        return Document(
            self._line("title"),
            self._line("subtitle"),
            self._stamp(),
            abstract,
            (*body, Appendix(), *back),
            tuple(self.sources.references[key] for key in cited),
        )

    def _numbered(self, block: Block) -> Block:
        if isinstance(block, Figure | Tabular):
            self.counts[_kind(block)] += 1
        if isinstance(block, Figure):
            plot = in_known_colours(block.plot, self.colours)
            return replace(block, name=f"figure-{self.counts['Figure']}", plot=plot)
        return block

    @cached_property
    def evidence(self) -> Evidence:
        return evidence_of(self.sources)

    def _filled(self, passage: Passage) -> Line:
        if self.by_code:
            return fill(passage, self.sources, by_code=True)
        return with_sentence_traces(passage, self.sources, self.evidence)

    def _block(self, passage: Passage) -> Block:
        if passage.exhibit:
            made = exhibit_block(passage.exhibit, self.sources)
            return replace(made, caption=line(*self._filled(passage), " ", *made.caption))
        return Equation(passage.equation) if passage.equation else Paragraph(self._filled(passage))

    def _prose(self, section: Section, key: str = "") -> list[Block]:
        """Figures and tables stand among the paragraphs on the results."""
        wanted = (section, "caption") if section == "overview" else (section,)
        own = (x for x in self.draft.passages if x.section in wanted and x.hypothesis == key)
        return list(map(self._block, own))

    def _line(self, section: Section, key: str = "") -> Line:
        return tuple(
            x for passage in self.draft.section(section, key) for x in self._filled(passage)
        )

    def _section(self, name: str, section: Section, level: Literal[1, 2] = 1) -> Iterator[Block]:
        if blocks := self._prose(section):
            yield Heading(line(name), level)
            yield from blocks

    def _stamp(self) -> Line:
        model = self.state.settings.model_for("writer")
        author = "code" if self.by_code else "an external model" if model == "external" else model
        text = (
            f"Machine-written by EviGraph: prose by {author}, every number from the run's record."
        )
        release = self.state.release
        return line(text, " Release ", record(release[:16], "code"), ".") if release else line(text)

    def _body(self) -> Iterator[Block]:
        sources, has_several = self.sources, len(self.sources.experiments) > 1
        yield Heading(line("Introduction"))
        yield from self._prose("introduction")
        if self.by_code:
            yield from hypotheses.goal(sources, self.state.settings, by_code=True)
        yield from self._section("Related work", "related work")
        yield Heading(line("Methods"))
        yield from self._prose("method")
        if has_several:
            yield paragraph(experiments.order_of_experiments(sources))
        elif self.by_code:
            yield from setup(sources, set())
        yield from judging(sources, self.state.spent.cached_evidence)
        yield Heading(line("Results"))
        yield from self._experiments() if has_several else self._results(sources)
        yield from rounds(sources.research, 2)
        yield from self._section("Discussion", "discussion")
        yield Heading(line("Limitations"))
        yield from self._prose("limitations")
        limits = disclosures.limits(sources)
        yield Bullets(tuple(map(line, limits))) if self.by_code else paragraph(" ".join(limits))
        yield from self._section("What to try next", "next steps", 2)
        yield from self._section("Conclusion", "conclusion")

    def _experiments(self) -> Iterator[Block]:
        sources, said = self.sources, set[str]()
        yield from self._prose("overview")
        for own in sources.experiments:
            title = self._line("heading", own.key) or line(experiments.title(own))
            yield Heading(line(f"Experiment {own.place}: ", *title), 2)
            if self.by_code:
                yield from experiments.origin(own)
                yield from setup(own, said)
            yield from self._prose("method", own.key)
            yield from self._results(own)
        if across := [x for x in sources.across if x.hypothesis.id not in self.draft.judged]:
            yield Heading(line("Across experiments"), 2)
            for chain in across:
                yield from self._finding(chain)

    def _results(self, own: Sources) -> Iterator[Block]:
        yield from self._prose("overview", own.key)
        if not self.draft.exhibits:
            yield from self._exhibits_by_code(own)
        chains = [x for x in own.chains if x.hypothesis.id not in self.draft.judged]
        if len(chains) > LISTED_HYPOTHESES:
            having = {word.capitalize(): own.having(v) for v, word in VERDICTS.items()}
            yield paragraph("The verdicts at a glance:")
            yield Bullets(tuple(line(f"{k}: {series(ids)}.") for k, ids in having.items() if ids))
        for chain in chains:
            yield from self._finding(chain)

    def _exhibits_by_code(self, own: Sources) -> Iterator[Block]:
        blocks, numbers, pointers = list[Block](), dict(self.counts), []
        for measured in own.executions:
            for _, block in chosen_by_code(own, measured):
                if isinstance(block, Figure | Tabular):
                    numbers[kind := _kind(block)] += 1
                    pointers.append(f"{kind} {numbers[kind]} shows {block.subject}.")
                    if isinstance(block, Figure) and (said := takeaway(own, measured, block)):
                        block = replace(block, caption=line(f"{said} ", *block.caption))
                blocks.append(block)
        yield from [paragraph(" ".join(pointers))] * bool(pointers)
        yield from blocks

    def _finding(self, chain: Chain) -> Iterator[Block]:
        hypothesis, verdict = chain.hypothesis, hypotheses.verdict(chain)
        yield Heading(line(verdict), 3 if len(self.sources.experiments) > 1 else 2)
        claim = Claimed(chain.claim.id)
        first, *rest = (
            replace(passage, parts=tuple(part for part in passage.parts if part != claim))
            for passage in self.draft.section("finding", hypothesis.id) or [Passage("finding", ())]
        )
        remark = self._filled(first)
        yield from hypotheses.finding(chain, remark, with_expression=not chain.is_simple)
        yield from (Paragraph(self._filled(passage)) for passage in rest)
        if self.by_code and hypothesis.mechanism:
            yield paragraph("The reason offered beforehand, which the study does not test, was:")
            yield quotation(hypothesis.mechanism)


def _kind(block: Figure | Tabular) -> str:
    return "Figure" if isinstance(block, Figure) else "Table"
