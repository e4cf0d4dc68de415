"""All that a report shows, as one value. The page's scripts only draw it."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from evigraph.snapshots.descriptions import phase
from evigraph.snapshots.snapshot import Snapshot
from evigraph.snapshots.summary import Summary
from evigraph.viewer.advice import Advice, Blocker, blockers, next_steps
from evigraph.viewer.columns_read import columns_read
from evigraph.viewer.grids import Grid, grids
from evigraph.viewer.history import Exchange, History, Timeline
from evigraph.viewer.issue_names import ISSUE_NAMES, with_issue_names
from evigraph.viewer.paper import Paper, shown_paper, traces_of
from evigraph.viewer.paths import Folders, known_folders
from evigraph.viewer.rounds import Adaptation, Round, adaptation, rounds
from evigraph.viewer.texts import Text, Texts
from evigraph_events.graph.nodes import Finding
from evigraph_events.judgement import Verdict
from evigraph_events.state import Research, Spending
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
    issues: dict[str, str]
    blockers: list[Blocker]
    advice: list[Advice]
    pilots: list[Trial]
    rounds: list[Round]
    conclusion: str
    """Why there is no further round."""
    adaptation: Adaptation | None
    paper: Paper | None
    columns: dict[str, dict[str, list[str]]]
    """By execution, what each expression of the paper and the graph reads."""
    timeline: Timeline
    grids: list[Grid]
    calls: list[Call]
    texts: list[str]


def contents(run: Snapshot) -> object:
    """`Contents` as plain data, with the run's folders hidden."""
    state, research, history = run.state, run.state.research, History(run.events())
    texts, paper = Texts(run.blobs), shown_paper(run) if run.status == "ready" else None
    shown = Contents(
        replace(run.summary(), run="", reason=with_issue_names(run.reason)),
        phase(state) if run.status == "running" else "",
        state.spent,
        VERDICTS,
        ISSUE_NAMES,
        list(blockers(research)) if run.status == "incomplete" else [],
        list(next_steps(state, run.status)),
        list(_pilots(research)),
        list(rounds(research)),
        research.conclusion.reason if research.conclusion else "",
        adaptation(research),
        paper,
        _columns(run, paper),
        history.timeline(),
        list(grids(research, history, texts)),
        [_call(exchange, texts) for exchange in history.exchanges.values()],
        texts.held,
    )
    return Folders(known_folders(run, history)).hidden(msgspec.to_builtins(shown))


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


def _columns(run: Snapshot, paper: Paper | None) -> dict[str, dict[str, list[str]]]:
    research, texts = run.state.research, defaultdict[str, list[str]](list)
    for finding in research.staged().of(Finding):
        texts[finding.execution].append(finding.prediction)
    for trace in traces_of(paper) if paper else ():
        if trace.expression and trace.kind != "count":
            texts[trace.execution].append(trace.expression)
    return {
        name: columns_read(execution, texts[name], run.blobs)
        for name, execution in research.executions.items()
        if name in texts
    }
