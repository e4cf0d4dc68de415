"""The writer plans, drafts and revises the prose. Without a capable model, code writes it."""

from collections.abc import Iterator, Sequence

from evigraph_actors.ask import ask, render
from evigraph_actors.turn import BlockedError, Turn
from evigraph_actors.writing.brief import ALL_VALUES, brief
from evigraph_actors.writing.plans import Skeleton, choice_faults
from evigraph_actors.writing.plotted import plotted
from evigraph_actors.writing.prose import Prose, Revision
from evigraph_events.catalogue import Answer, DraftWritten
from evigraph_events.exhibits import FigureSpec
from evigraph_events.research import ReviewIssue
from evigraph_paper.document import Paragraph
from evigraph_paper.draft import Draft, Exhibit
from evigraph_paper.exhibits.blocks import chosen_by_code
from evigraph_paper.review import code_issues
from evigraph_paper.sections.disclosures import limits
from evigraph_paper.sections.narrative import narrate
from evigraph_paper.sources import Sources

MOST_WORKS = 20


def write(turn: Turn) -> list[Answer]:
    research = turn.research
    sources, manuscript = Sources(research, turn.blobs), research.manuscript
    if not turn.can_write_and_judge:
        if manuscript.wording:
            raise BlockedError("rewording the paper needs a capable model; give one with --model")
        draft = narrate(sources)
    elif earlier := _earlier(turn, sources):
        issues = manuscript.reviews[-1] if manuscript.reviews else ()
        draft = _revise(turn, sources.of_draft(earlier), issues)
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
    # No edit can add a section, as one for a hypothesis that came later.
    return draft if draft and all(x.hypothesis.id in draft.judged for x in sources.chains) else None


def _offered(sources: Sources) -> list[str]:
    """The works that the writer may choose from, the gap's source first."""
    return sorted(sources.references, key=lambda key: key != sources.gap.source)[:MOST_WORKS]


def _by_code(sources: Sources, *, figures: bool) -> list[Exhibit]:
    """What the task asks for, and with `figures` those that code would choose."""
    specs = [
        (own.main.design.name, spec)
        for own in sources.experiments
        for asked in [(*own.main.design.figures, *own.main.design.tables)]
        for spec, block in (chosen_by_code(own, own.main) if asked or figures else ())
        if not isinstance(block, Paragraph)
        and (spec in asked or (figures and isinstance(spec, FigureSpec)))
    ]
    return [Exhibit(f"given-{place}", *each) for place, each in enumerate(specs, 1)]


def _named(sources: Sources, skeleton: Skeleton) -> Sources:
    return sources.of_draft(Draft("model", (), skeleton.named))


def _skeleton(turn: Turn, sources: Sources) -> Skeleton:
    required = _by_code(sources, figures=False)

    def check(reply: Skeleton) -> Iterator[str]:
        queries = [query.as_exhibit() for query in reply.queries]
        yield from choice_faults(reply, _named(sources, reply), queries)
        yield from (
            f'the id "{x.id}" is taken' for x in reply.exhibits if x.id.startswith("given-")
        )
        yield from (
            f'no work has the key "{x}"' for x in reply.citations if x not in sources.references
        )

    prompt = render(
        "writing/skeleton.jinja",
        brief=brief(sources, keys=_offered(sources), values=ALL_VALUES),
        required=required,
        wording=turn.research.manuscript.wording,
    )
    room = 3000 + 600 * len(sources.experiments)
    return ask(turn, "skeleton", prompt, Skeleton, check=lambda x: [*check(x)], max_tokens=room)


def _draft(turn: Turn, sources: Sources, skeleton: Skeleton) -> Draft:
    sources = _named(sources, skeleton)
    exhibits = [*_by_code(sources, figures=not skeleton.figures), *skeleton.exhibits]
    prompt = render(
        "writing/draft.jinja",
        brief=brief(sources, keys=dict.fromkeys(skeleton.citations), code=True, values=ALL_VALUES),
        exhibits=plotted(exhibits, sources),
        answers=plotted([query.as_exhibit() for query in skeleton.queries], sources),
        limits=limits(sources),
        wording=turn.research.manuscript.wording,
    )

    def check(reply: Prose) -> list[str]:
        """An edit cannot supply a missing section, so such a reply is asked for again."""
        names = sorted(each.main.design.name for each in sources.experiments)
        if sorted(each.experiment for each in reply.experiments) != names:
            return [f"`experiments` must have exactly these: {names}"]
        captioned = {caption.id for caption in reply.captions}
        needed = (x.id for x in exhibits if x not in skeleton.exhibits and x.id not in captioned)
        faults = [f'"{id}" needs a caption' for id in needed]
        faults += ["`related_work` is missing"] * bool(
            skeleton.citations and not reply.related_work
        )
        issues = code_issues(reply.as_draft(sources, exhibits), sources)
        return faults + _told(issues) if faults or any(not x.span for x in issues) else []

    room = 9000 + 1000 * len(sources.experiments)
    reply = ask(turn, "draft", prompt, Prose, check=check, max_tokens=room)
    draft = reply.as_draft(sources, exhibits)
    # Mending what code finds here leaves the rounds of review for what only a reader finds.
    issues = code_issues(draft, sources)
    return _revise(turn, sources.of_draft(draft), issues) if issues else draft


def _revise(turn: Turn, sources: Sources, issues: Sequence[ReviewIssue]) -> Draft:
    draft = sources.draft
    prompt = render(
        "writing/revision.jinja",
        brief=brief(sources, keys=draft.cited if issues else _offered(sources)),
        draft=draft,
        issues=issues,
        wording="" if issues else turn.research.manuscript.wording,
    )

    def check(reply: Revision) -> list[str]:
        numbers = range(1, len(draft.passages) + 1)
        if unknown := [edit.paragraph for edit in reply.edits if edit.paragraph not in numbers]:
            return [f"there is no paragraph {number}" for number in unknown]
        if (revised := reply.applied_to(draft, sources)) == draft:
            return ["nothing was changed"]
        faults = list(choice_faults(reply, sources.of_draft(revised)))
        return faults or _told(code_issues(revised, sources))

    reply = ask(turn, "revision", prompt, Revision, check=check, max_tokens=8000)
    return reply.applied_to(draft, sources)


def _told(issues: Sequence[ReviewIssue]) -> list[str]:
    return [f'{i.diagnosis} ("{i.span}")' if i.span else i.diagnosis for i in issues]
