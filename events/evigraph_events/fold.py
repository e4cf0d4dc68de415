"""From events to state. The fold files away what events say, and judges nothing."""

import copy
from collections.abc import Iterable
from typing import Literal, assert_never, get_args

from evigraph_events import catalogue as c
from evigraph_events.adaptation import Attempt
from evigraph_events.effects import (
    ApprovalAnswered,
    CellFinished,
    CellsRequested,
    Effect,
    ModelAnswered,
    ModelCallRequested,
    Outcome,
    SearchFinished,
)
from evigraph_events.errors import DamageError
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.inspection import Checkpoint
from evigraph_events.graph.nodes import Claim, Finding, Hypothesis
from evigraph_events.log import Event
from evigraph_events.state import (
    Manuscript,
    OpenRequest,
    Repair,
    RepairTrace,
    Research,
    Screening,
    State,
    Trajectory,
)
from evigraph_events.values import content_hash


def fold(events: Iterable[Event], state: State | None = None) -> State:
    """The state after `events`: from the log's start, or onward from `state`, which it updates."""
    for event in events:
        if state is None:
            if not isinstance(event.body, c.RunStarted):
                raise DamageError("event 1 is damaged: a log begins with RunStarted")
            started = event.body
            state = State(
                Research(started.task), started.settings, started.library, started.project
            )
        try:
            _FILERS[type(event.body)](state, event)
        except (LookupError, AssertionError):
            kind = type(event.body).__name__
            raise DamageError(f"event {event.seq} is damaged: {kind} is out of place") from None
        state.events = event.seq
    if state is None:
        raise DamageError(
            "the log holds no whole event: the run never started; remove it and start again"
        )
    return state


def _file_input(state: State, event: Event) -> None:
    match event.body:
        case c.RunResumed(settings, _, retry_timeouts, retry_drafts):
            state.settings = settings
            if retry_timeouts:
                _rewind_to_timeouts(state)
            if retry_drafts:
                state.research.manuscript = Manuscript(wording=state.research.manuscript.wording)
            _drop_calls_to_no_model(state)
            if state.status != "ready":
                _reopen(state)
        case c.FeedbackGiven(text):
            state.research.feedback.append(text)
            _reopen(state)
        case c.ExperimentsAdded():
            _open_round(state.research, event.body)
            state.first_timeout = None  # Going back would lose this round.
            _reopen(state)
        case c.RoundsAdded(attempts):
            _add_attempts(state.research, attempts)
            state.first_timeout = None
            _reopen(state)
        case c.SeedsRaised(seeds):
            state.research.seeds_wanted = seeds
            _reopen(state)
        case c.RunPaused(status, reason):
            state.status, state.reason = status, reason
        case c.FilesDerived(files):
            state.files = files


def _open_round(research: Research, opened: c.ExperimentsRegistered | c.ExperimentsAdded) -> None:
    research.rounds.append(opened)
    research.wanted, research.conclusion = "", None
    research.manuscript = Manuscript(wording=research.manuscript.wording)


def _add_attempts(research: Research, attempts: Iterable[Attempt]) -> None:
    assert research.trajectory
    research.trajectory.attempts += attempts
    research.trajectory.claims, research.wanted, research.conclusion = None, "", None
    research.manuscript = Manuscript(wording=research.manuscript.wording)


def _rewind_to_timeouts(state: State) -> None:
    """All that followed from those cells is decided again. The user's feedback still stands."""
    if state.first_timeout:
        feedback = state.research.feedback
        (state.research, state.open), state.first_timeout = state.first_timeout, None
        state.research.feedback = feedback
        state.status, state.ended, state.release = "running", False, None
    assert state.open
    for cell in state.open.timeouts:
        del state.open.outcomes[cell.effect][cell.index]


def _close_request(state: State) -> None:
    if state.open and not state.first_timeout and state.open.timeouts:
        state.first_timeout = copy.deepcopy(state.research), state.open
    state.open = None


def _drop_calls_to_no_model(state: State) -> None:
    """Nobody will answer them, and their role goes on as it would have without a model."""
    if request := state.open:
        for call in request.pending:
            if (
                isinstance(call, ModelCallRequested)
                and state.settings.model_for(call.role) == "none"
            ):
                del request.effects[call.id], request.outcomes[call.id]


def _reopen(state: State) -> None:
    if state.ended:
        state.research.blocked = None
        state.research.reopened_at = len(state.research.repairs)
        if (trajectory := state.research.trajectory) and not trajectory.valid:
            trajectory.ended, trajectory.claims = None, None
    state.status, state.reason, state.ended, state.files = "running", "", False, None


def _file_request(state: State, event: Event) -> None:
    assert isinstance(event.body, c.Request)
    state.requests += 1
    state.open = OpenRequest(event.cause, event.body)
    if isinstance(event.body, c.PlanRequested):
        state.research.repair = Repair(event.body.group)


def _file_effect(state: State, event: Event) -> None:
    assert state.open and isinstance(event.body, Effect)
    state.open.effects[event.body.id] = event.body
    state.open.outcomes[event.body.id] = {}


def _file_outcome(state: State, event: Event) -> None:
    outcome, spent, index = event.body, state.spent, 0
    if isinstance(outcome, CellFinished):
        index = outcome.index
        spent.cells += 1
        spent.cells_executed += not outcome.cached
        spent.usd += outcome.usd
        cells = state.open and state.open.effects[outcome.effect]
        assert isinstance(cells, CellsRequested)
        spent.cached_evidence += outcome.cached and cells.stage == "full"
        spent.cpu_seconds += outcome.cpu_seconds * (not outcome.cached)
        if cells.stage == "setup" and outcome.saved:
            state.research.prepared[content_hash(cells.study)] = outcome.saved
    elif isinstance(outcome, ModelAnswered):
        spent.model_calls += 1
        spent.prompt_tokens += outcome.prompt_tokens
        spent.completion_tokens += outcome.completion_tokens
        spent.usd += outcome.usd or 0.0
        spent.unpriced_calls += outcome.usd is None
    else:
        assert isinstance(outcome, SearchFinished | ApprovalAnswered)
    assert state.open
    recorded = state.open.outcomes[outcome.effect]
    assert index not in recorded
    recorded[index] = outcome


def _file_answer(state: State, event: Event) -> None:
    research, answer = state.research, event.body
    assert isinstance(answer, c.Answer)
    _close_request(state)
    match answer:
        case c.NodeRepaired(node, parents):
            assert research.repair
            research.repair.writes.append((node, parents))
            if isinstance(node, Hypothesis) and research.is_waiting(node.id):
                research.amended.append(node)
        case c.ExperimentsRegistered():
            _open_round(research, answer)
        case c.StudyConcluded():
            research.conclusion, research.wanted = answer, ""
        case c.CodeRevised(study):
            research.revised[study.design.name] = study
        case c.TaskAnalyzed():
            research.analysis = answer
        case c.PreflightDone():
            research.preflight = answer
        case c.PreflightSkipped():
            pass
        case c.HypothesesRegistered():
            research.screenings.append(Screening(answer))
        case c.DirectionsGrouped(directions):
            research.screening.directions = directions
        case c.PilotsRan():
            research.screening.pilots = answer
        case c.HypothesesSelected(kept):
            research.screening.kept = kept
        case c.EvidenceFoundInsufficient(reason):
            research.screening.insufficient = reason
        case c.StudyExecuted(execution):
            research.executions[execution.id] = execution
        case c.GraphBuilt(graph):
            research.graph, research.inspection = graph, None
        case c.LookTaken(look, graph):
            research.looks.append(look)
            research.graph, research.inspection, research.seeds_wanted = graph, None, None
            research.manuscript = Manuscript(wording=research.manuscript.wording)
            if research.trajectory:
                research.trajectory.claims = None
        case c.GraphInspected(inspection, opinions):
            research.opinions.update(opinions)
            if repair := research.repair:
                repair.checkpoints.append(Checkpoint(len(repair.writes), inspection))
            else:
                research.inspection = inspection
        case c.RepairPlanned(group, actions):
            research.repair = Repair(group, actions)
        case c.FeedbackTriaged():
            _file_triage(research, answer)
            if answer.redesign:
                state.first_timeout = None
        case c.DraftWritten(draft):
            research.manuscript.drafts.append(draft)
        case c.DraftReviewed(issues, bindings):
            research.manuscript.reviews.append(issues)
            research.manuscript.bindings += bindings
        case c.RoleBlocked(reason):
            (research.repair or research).blocked = reason
        case _:
            assert_never(answer)


def _file_round(state: State, event: Event) -> None:
    research, answer = state.research, event.body
    assert isinstance(answer, c.AdaptationAnswer)
    _close_request(state)
    if isinstance(answer, c.TargetObserved):
        research.trajectory = Trajectory(answer.target)
        return
    assert research.trajectory
    match answer:
        case c.RecordsJudged(decisions):
            research.trajectory.reuse = decisions
        case c.RoundRegistered(attempt):
            _add_attempts(research, [attempt])
        case c.RoundsEnded(reason):
            research.trajectory.ended = reason
            if research.wanted:
                research.conclusion, research.wanted = c.StudyConcluded(reason, True), ""
        case c.RoundExecuted(done):
            research.trajectory.rounds.append(done)
        case c.ClaimsQualified(claims):
            research.trajectory.claims = claims
        case _:
            assert_never(answer)


def _file_triage(research: Research, triage: c.FeedbackTriaged) -> None:
    research.triaged.append(triage)
    research.objections.update(triage.objections)
    research.wanted = triage.experiments
    if triage.redesign:
        research.superseded += research.screenings
        research.analysis, research.screenings, research.executions = None, [], {}
        research.graph, research.objections = None, {}
    if triage.redesign or triage.objections:
        research.inspection = None
    if triage.redesign or triage.objections or triage.wording:
        research.manuscript = Manuscript(wording=triage.wording)


def _file_decision(state: State, event: Event) -> None:
    research, decision = state.research, event.body
    assert isinstance(decision, c.Decision)
    match decision:
        case c.RepairAccepted():
            assert research.repair
            _settle(research, len(research.repair.writes), "accepted", "")
        case c.GraphRolledBack(step, reason):
            _settle(research, step, "partly kept" if step else "rolled back", reason)
        case c.GraphDiscarded(reason):
            research.discarded.append(reason)
            research.graph, research.inspection = None, None
        case c.HypothesisDropped(hypothesis, issue):
            graph, roots = research.staged(), len(research.weak_roots)
            dropped = graph.by_id[hypothesis]
            assert isinstance(dropped, Hypothesis)
            research.graph = graph.without(n.id for n in [dropped, *graph.subordinates(hypothesis)])
            lost = _superseded(graph, research.graph)
            research.repairs.append(
                RepairTrace(issue, "dropped", roots, roots - 1, "", dropped, lost)
            )
            research.inspection = None
        case c.PaperReleased(draft):
            research.papers.append(draft)
            state.release = event.hash
        case c.RunEnded(status, reason):
            state.status, state.reason, state.ended = status, reason, True
        case _:
            assert_never(decision)


def _settle(
    research: Research,
    step: int,
    outcome: Literal["accepted", "partly kept", "rolled back"],
    reason: str,
) -> None:
    repair, before = research.repair, len(research.weak_roots)
    assert repair and research.graph
    base, old = research.graph, research.graph.by_id[repair.group.root]
    if step:
        research.graph = research.staged(step)
        research.inspection = repair.checkpoints[step - 1].inspection
    replaced = old if isinstance(old, Hypothesis) and research.graph.by_id[old.id] != old else None
    after = len(research.weak_roots)
    lost = _superseded(base, research.graph)
    research.repairs.append(
        RepairTrace(repair.group.issue, outcome, before, after, reason, replaced, lost)
    )
    research.repair = None


def _superseded(before: Graph, after: Graph) -> tuple[tuple[Finding, Claim], ...]:
    """The verdicts on a prediction and cells on which the later graph has none."""
    kept = {finding.subject for finding in after.of(Finding)}
    gone = (finding for finding in before.of(Finding) if finding.subject not in kept)
    return tuple((x, claim) for x in gone for claim in before.below(x.id, Claim)[:1])


_FILERS = {
    kind: filer
    for union, filer in [
        (c.Input, _file_input),
        (c.Request, _file_request),
        (Effect, _file_effect),
        (Outcome, _file_outcome),
        (c.Answer, _file_answer),
        (c.AdaptationAnswer, _file_round),
        (c.Decision, _file_decision),
    ]
    for kind in get_args(union)
}
