"""The review by code. A model's review can add to what this finds, and never clears any of it."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from evigraph_analysis.expressions import tree
from evigraph_events.bindings import Quantity
from evigraph_events.errors import InputError
from evigraph_events.research import ReviewIssue
from evigraph_paper.checks.evaluation import evaluate
from evigraph_paper.checks.evidence import Bound, Evidence
from evigraph_paper.checks.outcomes import Unknown, Wrong
from evigraph_paper.checks.p_values import impossible_p_values
from evigraph_paper.checks.statements import Statement, WrittenNumber
from evigraph_paper.document import Citation, plain_text
from evigraph_paper.draft import Claimed, Draft, Formula, Judged, Name, Pointer, Section, markup
from evigraph_paper.draft_statements import ListedPassage
from evigraph_paper.exhibits.blocks import exhibit_block
from evigraph_paper.placeholders import PlaceholderError, fill_part
from evigraph_paper.sources import Sources

_SINGLE: tuple[Section, ...] = ("title", "abstract")
_NEEDED_OF_A_MODEL: tuple[Section, ...] = ("introduction", "discussion")
_TITLES: tuple[Section, ...] = ("title", "subtitle", "heading")
_SNAKE_CASE = re.compile(r"\w+_\w+")
_STRAY = re.compile(r"\{\{|\}\}|\[@|`|\*\*|</?\w+>|\\[a-z]+\{")
_CITED_BY_HAND = re.compile(
    r"https?://|\b(?i:doi|arxiv):|(?:\bet al\.?,?|\b[A-Z][a-z]+,) \(?(?:19|20)\d\d[a-z]?\b"
    r"|\b[A-Z][a-z]+ \((?:19|20)\d\d[a-z]?\)"
)
"""An address, or an author with a year: a reference that no key ties to a recorded work."""
_FINISHED = re.compile(r"[.!?][\"”’')\]]*$")


def code_issues(draft: Draft, sources: Sources) -> list[ReviewIssue]:
    """What is wrong with a draft whatever its sentences mean."""
    sources = sources.of_draft(draft)
    issues = [*_structure(draft, sources), *_placeholders(draft, sources)]
    if draft.author == "model":
        issues += [*_markup(draft), *_exhibits(draft, sources)]
    return list(dict.fromkeys(issues))


def sentence_issues(
    passages: Iterable[ListedPassage], bound: Bound, evidence: Evidence
) -> Iterator[ReviewIssue]:
    """A draft is stricter than an audit: what cannot be checked may not be said."""
    typed = {number for passage in passages for number in _typed(passage)}
    for checked in evaluate(evidence, bound, {}):
        match checked.result, checked.check:
            case Wrong(problem=problem), _:
                diagnosis = f"as it is worded, {problem}"
            case Unknown(reason=reason), _:
                diagnosis = f"this cannot be checked ({reason}); say only what the results show"
            case _, Quantity(relation="is" | "about") as check if (
                checked.statement,
                checked.number,
            ) in typed and _is_measured(check, evidence):
                diagnosis = f"a result is typed in; write a placeholder for {check.expression}"
            case _:
                continue
        yield ReviewIssue("GRAPH_FAITHFULNESS", checked.statement.text, diagnosis)
    for statement in bound:
        for wrong in impossible_p_values(statement):
            yield ReviewIssue("GRAPH_FAITHFULNESS", statement.text, wrong.problem)


def _typed(passage: ListedPassage) -> Iterator[tuple[Statement, WrittenNumber]]:
    """The numbers that no placeholder filled in."""
    for line, listed in passage.runs:
        ends = list(accumulate(len(plain_text((part,))) for part in line))
        for statement, number in ((s, x) for s in listed.statements for x in s.numbers):
            part = line[bisect_right(ends, number.numeral.start)]
            if isinstance(part, Citation) or not (part.trace and part.trace.expression):
                yield statement, number


def _is_measured(check: Quantity, evidence: Evidence) -> bool:
    """Counts of seeds, levels or cases may be typed."""
    ((query,),) = evidence.readings(check.table, [check.expression], {})
    is_count = isinstance(query.terms[0], tree.Count)
    return not is_count and any(read.aggregator != "size" for read in query.statistics)


def _markup(draft: Draft) -> Iterator[ReviewIssue]:
    for passage in (x for x in draft.passages if x.section in (*_TITLES, "abstract", "caption")):
        words = " ".join(markup(x) for x in passage.parts if isinstance(x, str | Name))
        if name := _SNAKE_CASE.search(words):
            yield ReviewIssue(
                "STRUCTURAL_INTEGRITY", name[0], f"say this in words in a {passage.section}"
            )
    for text in (x for passage in draft.passages for x in passage.parts if isinstance(x, str)):
        if stray := _STRAY.search(text):
            span = text[max(stray.start() - 30, 0) : stray.end() + 30]
            diagnosis = f'"{stray[0]}" is broken or foreign markup'
            yield ReviewIssue("STRUCTURAL_INTEGRITY", span, diagnosis)
        if cited := _CITED_BY_HAND.search(text):
            yield ReviewIssue("CITATION_CONSISTENCY", cited[0], "cite a work by its key alone")


def _structure(draft: Draft, sources: Sources) -> Iterator[ReviewIssue]:
    def issue(span: str, diagnosis: str) -> ReviewIssue:
        return ReviewIssue("STRUCTURAL_INTEGRITY", span, diagnosis)

    needed = (*_SINGLE, "conclusion", *(_NEEDED_OF_A_MODEL if draft.author == "model" else ()))
    yield from (issue("", f"the {name} is missing") for name in needed if not draft.section(name))
    tested = {chain.hypothesis.id for chain in sources.chains}
    for chain in sources.chains:
        if not draft.reports(name := chain.hypothesis.id):
            yield issue("", f"no paragraph on the results has {markup(Judged(name)).strip()}")
    for passage, following in zip(draft.passages, [*draft.passages[1:], None], strict=True):
        text = passage.markup
        if passage.section == "finding" and passage.hypothesis not in tested:
            yield issue(text[:80], f"{passage.hypothesis} is not a hypothesis with a verdict")
        is_introducing = passage.equation or (following and following.equation)
        if passage.section in _TITLES:
            if any(
                isinstance(part, Claimed | Citation | Judged | Formula) for part in passage.parts
            ):
                yield issue(text, "a title cannot hold a claim, a verdict, a citation or a formula")
        elif not (
            is_introducing or isinstance(passage.parts[-1], Claimed) or _FINISHED.search(text)
        ):
            yield issue(text[-60:], "the paragraph stops in mid-sentence, as if it were cut off")


def _exhibits(draft: Draft, sources: Sources) -> Iterator[ReviewIssue]:
    prose = (passage for passage in draft.passages if not passage.exhibit)
    pointed = {x.exhibit for passage in prose for x in passage.parts if isinstance(x, Pointer)}
    for exhibit in draft.exhibits:
        pointer = markup(Pointer(exhibit.id))
        try:
            exhibit_block(exhibit, sources)
        except InputError as error:
            yield ReviewIssue("STRUCTURAL_INTEGRITY", exhibit.id, str(error))
        if exhibit.id not in pointed:
            yield ReviewIssue("STRUCTURAL_INTEGRITY", exhibit.id, f"no paragraph has {pointer}")


def _placeholders(draft: Draft, sources: Sources) -> Iterator[ReviewIssue]:
    for passage in draft.passages:
        for part in passage.parts:
            try:
                list(fill_part(part, passage, sources))
            except PlaceholderError as error:
                if isinstance(part, Citation):
                    yield ReviewIssue("CITATION_CONSISTENCY", markup(part), str(error))
                else:
                    yield ReviewIssue("GRAPH_FAITHFULNESS", markup(part), str(error))
