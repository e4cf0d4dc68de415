"""A model's draft as the sentence checks see it: its statements, and the run's evidence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeGuard

from evigraph_analysis.named_results import NamedResults
from evigraph_events.bindings import Assertion, Binding
from evigraph_paper.checks.evidence import Evidence
from evigraph_paper.checks.recall import recall
from evigraph_paper.checks.statements import ListedBlock, Statement, list_paragraph
from evigraph_paper.document import Citation, Line, Span, Trace, plain_text
from evigraph_paper.draft import Claimed, Draft, Judged, Number, Passage
from evigraph_paper.exhibits.blocks import exhibit_block
from evigraph_paper.placeholders import fill, fill_part
from evigraph_paper.sections.listings import code_shown
from evigraph_paper.sections.procedure import harness
from evigraph_paper.sections.rounds import best_patch
from evigraph_paper.sources import Sources

RECORD_CHARACTERS = 24_000


@dataclass(frozen=True)
class ListedPassage:
    passage: Passage
    heading: ListedBlock
    runs: tuple[tuple[Line, ListedBlock], ...]
    """The model's own words as printed, between the claims' sentences, which are code's."""

    @property
    def statements(self) -> list[Statement]:
        return [statement for _, listed in self.runs for statement in listed.statements]


def list_passage(passage: Passage, sources: Sources) -> ListedPassage:
    """Raises `PlaceholderError`."""
    place = passage.place
    if (own := sources.about(passage.hypothesis)).place:
        place += f", on the table named {own.main.execution.id}"
    lines: list[list[Span | Citation]] = [[]]
    for part in passage.parts:
        if isinstance(part, Claimed):
            lines.append([])
        elif not isinstance(part, Judged):
            # After a value come the words and the ends of its interval, which are code's too.
            filled = list(fill_part(part, passage, sources))
            lines[-1] += filled[:1] if isinstance(part, Number) else filled
    runs = tuple((tuple(x), list_paragraph(plain_text(tuple(x)), place)) for x in lines)
    if passage.exhibit:
        shown = exhibit_block(passage.exhibit, sources).caption
        place += f" ({sources.draft.labels[passage.exhibit.id]}: {plain_text(shown)})"
    return ListedPassage(passage, list_paragraph(place, is_heading=True), runs)


def list_draft(draft: Draft, sources: Sources) -> list[ListedPassage]:
    return [list_passage(passage, sources) for passage in draft.passages]


def with_sentence_traces(passage: Passage, sources: Sources, evidence: Evidence) -> Line:
    """The filled passage, in which a model's words lead to the comparisons behind them."""
    listed = list_passage(passage, sources)
    bound = recall(listed.statements, sources.research.manuscript.bindings, anywhere=False)
    traced: list[list[Span]] = []
    for line, block in listed.runs:
        start = 0
        for part in line:
            end = start + len(plain_text((part,)))
            if _is_prose(part):
                edges = {x for each in block.statements for x in each.span if start < x < end}
                traced.append([])
                for low, high in pairwise(sorted({start, end, *edges})):
                    inside = (x for x in bound if x in block.statements and low in range(*x.span))
                    trace = next((_trace(bound[x], sources, evidence) for x in inside), None)
                    traced[-1].append(
                        Span(part.text[low - start : high - start], part.style, trace)
                    )
            start = end
    pieces = iter(traced)
    return tuple(
        piece
        for part in fill(passage, sources)
        for piece in (next(pieces) if _is_prose(part) else [part])
    )


def _is_prose(part: Span | Citation) -> TypeGuard[Span]:
    return isinstance(part, Span) and not part.trace and part.style != "math"


def _trace(binding: Binding, sources: Sources, evidence: Evidence) -> Trace | None:
    if not (claims := [check for check in binding.checks if isinstance(check, Assertion)]):
        return None
    table = claims[0].table
    (queries,) = evidence.readings(table, [x.expression for x in claims if x.table == table], {})
    measured = next(each for each in sources.tables if each.table.name == table)
    return Trace(
        "sentence",
        "\n".join(claim.expression for claim in claims),
        "\n".join(claim.strength for claim in claims),
        execution=measured.execution.id,
        conditions=measured.as_run(c for query in queries for c in query.expression.conditions),
    )


def evidence_of(sources: Sources, tables: Iterable[NamedResults] = ()) -> Evidence:
    return Evidence(
        tables or (measured.table for measured in sources.tables),
        {x.hypothesis.id: (x.hypothesis.statement, x.claim.verdict) for x in sources.chains},
        "\n".join(filter(None, _record(sources))),
    )


def _record(sources: Sources) -> Iterator[str]:
    """Where a setting may be looked up."""
    task = sources.task
    yield from (task.goal, task.methods, task.background[: RECORD_CHARACTERS // 8])
    for each in sources.experiments:
        yield "\n".join(filter(None, _setup(each)))[:RECORD_CHARACTERS]
    yield best_patch(sources.research, sources.blobs).decode(errors="replace")[:RECORD_CHARACTERS]
    yield from (f"# {name}\n{text}" for name, text in code_shown(sources).items())


def _setup(sources: Sources) -> Iterator[str]:
    design = sources.main.design
    if sources.place:
        name = f"Experiment {sources.place}, {design.name}, is the table named"
        yield f"{name} {sources.main.execution.id}. {sources.protocol.purpose}"
    for chain in sources.chains:
        yield f"{chain.hypothesis.statement} {chain.hypothesis.prediction}"
    yield from design.descriptions.values()
    yield from (metric.description for metric in design.reported.values())
    for level, settings in design.settings.items():
        given = (f"{name}={design.spelled(name, value)}" for name, value in settings.items())
        yield f"{level}: {', '.join(given)}"
    fractions = [design.test_fraction, *(resplit.test_fraction for resplit in design.resplits)]
    yield from (f"test_fraction={share}" for share in dict.fromkeys(fractions) if share)
    yield from harness(sources.main)
