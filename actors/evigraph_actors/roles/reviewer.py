"""The reviewer has each sentence bound and evaluated. A model's reading can only add issues."""

from collections.abc import Sequence

import msgspec
from pydantic import Field

from evigraph_actors.ask import Reply, ask, render
from evigraph_actors.binder import bind
from evigraph_actors.turn import BlockedError, Turn, both
from evigraph_actors.writing.brief import brief
from evigraph_events.catalogue import Answer, DraftReviewed
from evigraph_events.research import Criterion, ReviewIssue
from evigraph_paper.checks.evidence import Bound
from evigraph_paper.checks.recall import recall
from evigraph_paper.document import plain_text
from evigraph_paper.draft import Draft, Passage
from evigraph_paper.draft_statements import ListedPassage, evidence_of, list_draft
from evigraph_paper.exhibits.blocks import exhibit_block
from evigraph_paper.placeholders import fill
from evigraph_paper.review import code_issues, sentence_issues
from evigraph_paper.sources import Sources


class Objection(Reply):
    criterion: Criterion
    span: str = Field(min_length=3)
    diagnosis: str = Field(min_length=3, description="What is wrong, and the smallest fix.")


class Review(Reply):
    issues: list[Objection]


def review(turn: Turn) -> list[Answer]:
    manuscript = turn.research.manuscript
    draft = turn.blobs.value(manuscript.drafts[-1], Draft)
    sources = Sources(turn.research, turn.blobs, draft)
    if (issues := code_issues(draft, sources)) or draft.author == "code":
        return [DraftReviewed(tuple(issues))]
    if not turn.can_write_and_judge:
        raise BlockedError("a model wrote this draft, and one must review it; give it with --model")
    passages, evidence = list_draft(draft, sources), evidence_of(sources)
    statements = [statement for passage in passages for statement in passage.statements]
    known = recall(statements, manuscript.bindings, anywhere=False)
    blocks = [b for x in passages for b in (x.heading, *(listed for _, listed in x.runs))]
    unread = [x.passage for x in passages if not _has_passed(x, known, turn, sources)]
    new, opinions = both(
        lambda: bind(turn, blocks, set(statements) - known.keys(), evidence),
        lambda: _model_issues(turn, sources, draft, unread) if unread else [],
    )
    if new.failures:
        raise BlockedError(new.failures[0])
    bound = {each: known.get(each) or new.bindings[each] for each in statements}
    issues = [*sentence_issues(passages, bound, evidence), *opinions]
    recorded = tuple(bound[each] for each in statements if each not in known)
    return [DraftReviewed(tuple(dict.fromkeys(issues)), recorded)]


def _has_passed(listed: ListedPassage, known: Bound, turn: Turn, sources: Sources) -> bool:
    """Whether a model has read it without objection. Reopening such paragraphs would never end."""
    manuscript = turn.research.manuscript
    text = _printed(listed.passage, sources)
    return all(statement in known for statement in listed.statements) and any(
        listed.passage in turn.blobs.value(blob, Draft).passages
        and not any(x.found_by == "model" and x.span in text for x in issues)
        for blob, issues in zip(manuscript.drafts, manuscript.reviews, strict=False)
    )


def _printed(passage: Passage, sources: Sources) -> str:
    """A caption comes with code's words on what is shown, and with what the writer called that."""
    text = plain_text(fill(passage, sources))
    if not (exhibit := passage.exhibit):
        return text
    shown = plain_text(exhibit_block(exhibit, sources).caption)
    spec = msgspec.json.encode(exhibit.spec).decode()
    return f"{sources.draft.labels[exhibit.id]}: {text} {shown} Made from {spec}"


def _model_issues(
    turn: Turn, sources: Sources, draft: Draft, passages: Sequence[Passage]
) -> list[ReviewIssue]:
    paragraphs = [(passage.place, _printed(passage, sources)) for passage in passages]
    describes_code = any(passage.section in ("method", "overview") for passage in passages)
    prompt = render(
        "roles/reviewer.jinja",
        brief=brief(sources, keys=draft.cited, code=describes_code),
        paragraphs=paragraphs,
        is_whole=len(passages) == len(draft.passages),
    )

    def check(reply: Review) -> list[str]:
        return [
            f'no paragraph holds the span "{issue.span}"'
            for issue in reply.issues
            if not any(issue.span in text for _, text in paragraphs)
            and issue.span not in draft.names.values()
        ]

    found = ask(turn, "review", prompt, Review, check=check).issues
    return [ReviewIssue(issue.criterion, issue.span, issue.diagnosis, "model") for issue in found]
