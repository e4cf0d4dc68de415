"""The writer plans, drafts and revises the prose. Without a capable model, code writes it."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from evigraph_actors.ask import Reply, ask, render
from evigraph_actors.steps.paper_brief import brief
from evigraph_actors.turn import BlockedError, Turn
from evigraph_events.catalogue import Answer, DraftWritten
from evigraph_events.research import ReviewIssue
from evigraph_paper.draft import Draft, Passage, Section, parse_markup
from evigraph_paper.review import code_issues
from evigraph_paper.sections.narrative import narrate
from evigraph_paper.sources import Sources

MOST_WORKS = 20


class Planned(Reply):
    section: Literal["introduction", "discussion", "limitations"]
    point: str
    claims: list[str]
    citations: list[str]


class Skeleton(Reply):
    answer: str
    paragraphs: list[Planned] = Field(min_length=2, max_length=12)


class Commentary(Reply):
    hypothesis: str
    text: str = Field(description="What lies behind the verdict: sizes, exceptions, patterns.")


class ExperimentProse(Reply):
    experiment: str = Field(description="Its name.")
    method: str = Field(description="Why it was run, and how its conditions work.")
    overview: str = Field(description="What its results show as a whole.")


class Prose(Reply):
    title: str
    abstract: str
    introduction: list[str]
    method: list[str] = Field(description="How the conditions work, as far as you were shown.")
    overview: list[str] = Field(description="What the results show as a whole, on every metric.")
    experiments: list[ExperimentProse] = Field([], description="One each, if there are several.")
    findings: list[Commentary] = Field(description="One for each hypothesis.")
    discussion: list[str]
    limitations: list[str] = Field(description="Only those particular to this study.")
    conclusion: str

    def as_draft(self, sources: Sources) -> Draft:
        texts: dict[Section, list[str]] = {
            "title": [self.title],
            "abstract": [self.abstract],
            "introduction": self.introduction,
            "method": self.method,
            "overview": self.overview,
            "discussion": self.discussion,
            "limitations": self.limitations,
            "conclusion": [self.conclusion],
        }
        passages = [Passage(name, parse_markup(text)) for name in texts for text in texts[name]]
        findings = [Passage("finding", parse_markup(f.text), f.hypothesis) for f in self.findings]
        keys = {each.main.design.name: each.key for each in sources.experiments}
        for own in reversed(self.experiments):
            key = keys.get(own.experiment, "")
            findings.insert(0, Passage("overview", parse_markup(own.overview), key))
            findings.insert(0, Passage("method", parse_markup(own.method), key))
        place = sum(passage.section in list(texts)[:5] for passage in passages)
        passages[place:place] = findings
        return Draft("model", tuple(passage for passage in passages if passage.parts))


class Edit(Reply):
    paragraph: int = Field(description="Its number in the draft.")
    texts: list[str] = Field(description="The paragraphs that take its place. None deletes it.")


class Revision(Reply):
    edits: list[Edit] = Field(min_length=1)

    def applied_to(self, draft: Draft) -> Draft:
        edits = {edit.paragraph: edit.texts for edit in self.edits}
        passages = (
            Passage(old.section, parts, old.hypothesis)
            for number, old in enumerate(draft.passages, 1)
            for parts in (map(parse_markup, edits[number]) if number in edits else [old.parts])
        )
        return Draft("model", tuple(passage for passage in passages if passage.parts))


def write(turn: Turn) -> list[Answer]:
    research = turn.research
    sources, manuscript = Sources(research, turn.blobs), research.manuscript
    if not turn.can_write_and_judge:
        if manuscript.wording:
            raise BlockedError("rewording the paper needs a capable model; give one with --model")
        draft = narrate(sources)
    elif earlier := _earlier(turn, sources):
        draft = _revise(
            turn, sources, earlier, manuscript.reviews[-1] if manuscript.reviews else ()
        )
    else:
        draft = _draft(turn, sources, _skeleton(turn, sources))
    return [DraftWritten(turn.blobs.put_value(draft))]


def _earlier(turn: Turn, sources: Sources) -> Draft | None:
    """The model's last draft, or its released paper where feedback touched only the wording."""
    research = turn.research
    earlier = research.manuscript.drafts
    if not earlier and research.manuscript.wording:
        last = research.triaged[-1:]
        is_changed = any(t.objections or t.redesign or t.experiments for t in last)
        earlier = [] if is_changed else research.papers
    draft = turn.blobs.value(earlier[-1], Draft) if earlier else None
    if draft is None or draft.author != "model":
        return None
    # No edit can add a passage, as one for a hypothesis that came later.
    return draft if all(draft.section("finding", c.hypothesis.id) for c in sources.chains) else None


def _offered(sources: Sources) -> list[str]:
    """The works that the writer may choose from, the gap's source first."""
    return sorted(sources.references, key=lambda key: key != sources.gap.source)[:MOST_WORKS]


def _skeleton(turn: Turn, sources: Sources) -> Skeleton:
    claims = [chain.claim.id for chain in sources.chains]

    def check(reply: Skeleton) -> Iterator[str]:
        used = [claim for planned in reply.paragraphs for claim in planned.claims]
        cited = [key for planned in reply.paragraphs for key in planned.citations]
        yield from (f'there is no claim "{claim}"' for claim in used if claim not in claims)
        yield from (f"no paragraph uses claim {claim}" for claim in claims if claim not in used)
        yield from (f'no work has the key "{k}"' for k in cited if k not in sources.references)

    prompt = render(
        "roles/writer_skeleton.jinja",
        brief=brief(sources, keys=_offered(sources)),
        wording=turn.research.manuscript.wording,
    )
    return ask(turn, "skeleton", prompt, Skeleton, check=lambda reply: list(check(reply)))


def _draft(turn: Turn, sources: Sources, skeleton: Skeleton) -> Draft:
    keys = dict.fromkeys(key for planned in skeleton.paragraphs for key in planned.citations)
    prompt = render(
        "roles/writer_draft.jinja",
        brief=brief(sources, keys=keys, code=True),
        skeleton=skeleton.model_dump(),
        has_several=len(sources.experiments) > 1,
        wording=turn.research.manuscript.wording,
    )

    def check(reply: Prose) -> list[str]:
        """An edit cannot supply a missing section, so such a reply is asked for again."""
        names = sorted(each.main.design.name for each in sources.experiments if each.place)
        if sorted(each.experiment for each in reply.experiments) != names:
            return [f"`experiments` must have exactly these: {names}"]
        issues = code_issues(reply.as_draft(sources), sources)
        return _told(issues) if any(not issue.span for issue in issues) else []

    draft = ask(turn, "draft", prompt, Prose, check=check, max_tokens=12_000).as_draft(sources)
    # Mending what code finds here leaves the rounds of review for what only a reader finds.
    issues = tuple(code_issues(draft, sources))
    return _revise(turn, sources, draft, issues) if issues else draft


def _revise(turn: Turn, sources: Sources, draft: Draft, issues: tuple[ReviewIssue, ...]) -> Draft:
    prompt = render(
        "roles/writer_revision.jinja",
        brief=brief(sources, keys=draft.cited if issues else _offered(sources)),
        draft=draft,
        issues=issues,
        wording="" if issues else turn.research.manuscript.wording,
    )

    def check(reply: Revision) -> list[str]:
        numbers = range(1, len(draft.passages) + 1)
        if unknown := [edit.paragraph for edit in reply.edits if edit.paragraph not in numbers]:
            return [f"there is no paragraph {number}" for number in unknown]
        revised = reply.applied_to(draft)
        return _told(code_issues(revised, sources)) if revised != draft else ["nothing was changed"]

    return ask(turn, "revision", prompt, Revision, check=check, max_tokens=8000).applied_to(draft)


def _told(issues: list[ReviewIssue]) -> list[str]:
    return [f'{i.diagnosis} ("{i.span}")' if i.span else i.diagnosis for i in issues]
