"""All that a report shows, as one value. The page's scripts only draw it."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from evigraph.snapshots.descriptions import phase
from evigraph.snapshots.snapshot import Snapshot
from evigraph.snapshots.summary import Summary
from evigraph.viewer.advice import Advice, Blocker, blockers, next_steps
from evigraph.viewer.grids import Grid, grids
from evigraph.viewer.history import Exchange, History, Timeline
from evigraph.viewer.paths import Folders
from evigraph.viewer.texts import Text, Texts
from evigraph_events.judgement import Verdict
from evigraph_events.state import Research, Spending
from evigraph_paper.document import Document, reference_text
from evigraph_paper.wording.names import VERDICTS


class Answer(msgspec.Struct, frozen=True, array_like=True):
    model: str
    reply: Text
    prompt_tokens: int
    completion_tokens: int
    seconds: float
    usd: float | None
    truncated: bool
    note: str


class Call(msgspec.Struct, frozen=True, array_like=True):
    """Calls go as arrays, which takes a quarter of the room. calls.js names their fields again."""

    event: int
    role: str
    prompt: Text
    answer: Answer | None


class Paper(msgspec.Struct, frozen=True):
    document: Document
    references: list[tuple[str, str]]
    metrics: dict[str, tuple[str, ...]]
    """The metrics that each expression in the paper reads."""


class Trial(msgspec.Struct, frozen=True):
    """A hypothesis that was piloted."""

    id: str
    statement: str
    outcome: str
    kept: bool


class Contents(msgspec.Struct, frozen=True):
    summary: Summary
    phase: str
    spent: Spending
    verdicts: dict[Verdict, str]
    blockers: list[Blocker]
    advice: list[Advice]
    pilots: list[Trial]
    paper: Paper | None
    timeline: Timeline
    grids: list[Grid]
    calls: list[Call]
    texts: list[str]


def contents(run: Snapshot) -> object:
    """`Contents` as plain data, with no path of the machine in it."""
    state, research, history = run.state, run.state.research, History(run.events())
    texts = Texts(run.blobs)
    shown = Contents(
        replace(run.summary(), run=""),
        phase(state) if run.status == "running" else "",
        state.spent,
        VERDICTS,
        list(blockers(research)) if run.status == "incomplete" else [],
        list(next_steps(state, run.status)),
        list(_pilots(research)),
        _paper(run) if run.status == "ready" else None,
        history.timeline(),
        list(grids(research, history, texts)),
        [_call(exchange, texts) for exchange in history.exchanges.values()],
        texts.held,
    )
    runtimes = [each.runtime for each in (research.task, *research.task.experiments)]
    runtimes += [protocol.study.runtime for _, protocol in research.protocols]
    paths = [runtime.python or "" for runtime in runtimes]
    paths += [shared.path for runtime in runtimes for shared in runtime.shared_inputs.values()]
    return Folders(paths).hidden(msgspec.to_builtins(shown))


def _call(exchange: Exchange, texts: Texts) -> Call:
    event, call, given = exchange
    prompt, answer = texts.add(call.prompt, "calls"), None
    if given:
        answer = Answer(
            given.model,
            texts.add(given.reply, "calls"),
            given.prompt_tokens,
            given.completion_tokens,
            round(given.seconds, 3),
            given.usd,
            given.truncated,
            given.note,
        )
    return Call(event, call.role, prompt, answer)


def _pilots(research: Research) -> Iterator[Trial]:
    for screening in [*research.superseded, *research.screenings]:
        statements = {h.id: h.statement for h in screening.registered.hypotheses}
        for result in screening.pilots.results if screening.pilots else ():
            name, judgement = result.hypothesis, result.judgement
            held = "held" if judgement and judgement.holds else "did not hold"
            outcome = held if judgement else f"invalid: {result.fault}"
            yield Trial(name, statements[name], outcome, name in (screening.kept or ()))


def _paper(run: Snapshot) -> Paper:
    from evigraph_analysis.expressions.expression import parse_recorded
    from evigraph_paper.release import released_document
    from evigraph_paper.renderers.markdown import to_markdown

    document, executions = released_document(run.state, run.blobs), run.state.research.executions
    designs = {
        trace.expression: executions[trace.execution].study.design
        for trace in to_markdown(document)[1]
        if trace.execution and trace.kind not in ("count", "sentence")
    }
    return Paper(
        replace(document, references=()),
        [(work.key, reference_text(work)) for work in document.references],
        {text: tuple(parse_recorded(text, design).metrics) for text, design in designs.items()},
    )
