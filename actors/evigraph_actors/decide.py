"""Algorithm 1 as a pure function: from the state to the next request or decision."""

from typing import assert_never

from evigraph_events import catalogue as c
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.inspection import (
    Inspection,
    RepairGroup,
    is_degrading,
    rollback_target,
    select_repair_group,
)
from evigraph_events.graph.nodes import Hypothesis
from evigraph_events.state import Repair, Research, State, Trajectory
from evigraph_events.study import Code, Command, Table
from evigraph_events.task import Budget, Settings, Task

Step = c.Request | c.Decision

_VALID = "every claim has a valid evidence chain"
FRUITLESS_REPAIRS = 2
"""How often one root is repaired without lowering the count of weak roots."""


def decide(state: State) -> Step:
    """What follows when no request is open."""
    research, budget = state.research, state.settings.budget
    if research.blocked:
        return _incomplete(research.blocked)
    if research.repair and research.inspection:
        return _continue_repair(research.repair, research.inspection)
    if unread := research.feedback[len(research.triaged) :]:
        return c.TriageRequested(unread[0])
    if research.graph is None:
        return _initialise(state)
    if research.is_graph_behind:
        return c.GraphRequested()
    if research.seeds_wanted:
        return c.LookRequested(research.seeds_wanted)
    if research.inspection is None:
        return c.InspectionRequested()
    match research.inspection.status:
        case "REPAIRABLE":
            return _start_repair(research, research.graph, budget)
        case "REINITIALIZE":
            reason = _describe(select_repair_group(research.weak_roots))
            if len(research.discarded) < budget.retries and reason not in research.discarded:
                return c.GraphDiscarded(reason)
            return _incomplete(f"the graph could not be built soundly: {reason}")
        case "INCOMPLETE":
            stuck = [g for g in research.weak_roots if g.blocking and not g.repairable]
            return _incomplete(_describe(select_repair_group(stuck)))
        case "READY" if research.pending:
            return c.EvaluationRequested()
        case "READY":
            return _next_round(state) or _publish(state)
        case unknown:
            assert_never(unknown)


def _initialise(state: State) -> Step:
    research = state.research
    if research.analysis is None:
        return c.AnalysisRequested()
    if not research.screenings:
        if research.preflight is None and needs_preflight(research.task, state.settings):
            return c.PreflightRequested()
        if objections := _standing_objections(research):
            return _incomplete(objections)
        return _observe(state) if research.task.adaptation else c.HypothesesRequested()
    screening = research.screening
    model_writes_code = screening.registered.source is None
    if screening.insufficient:
        if model_writes_code and len(research.screenings) <= state.settings.budget.retries:
            return c.HypothesesRequested()
        return _incomplete(f"insufficient evidence: {screening.insufficient}")
    if screening.directions is None:
        return c.GroupingRequested()
    if screening.pilots is None and (screening.directions or model_writes_code):
        return c.PilotsRequested()
    if screening.kept is None:
        return c.SelectionRequested()
    # Only a model can find a fault in a graph that has no results yet.
    if not research.executions and not state.settings.can_write_and_judge("inspector"):
        return c.EvaluationRequested()
    return c.GraphRequested()


def _next_round(state: State) -> Step | None:
    """What the user asks for comes first. Else the planner goes on while it has rounds left."""
    research, settings = state.research, state.settings
    is_unwritten = not research.manuscript.drafts and not research.papers
    if trajectory := research.trajectory:
        return _next_patch(research, trajectory, settings.budget.experiments * is_unwritten)
    has_rounds_left = research.round < settings.budget.rounds and not research.conclusion
    is_open = isinstance(research.task.source, Code | Command | None) and is_unwritten
    if research.wanted or (has_rounds_left and is_open and settings.can_write_and_judge("planner")):
        return c.FollowUpRequested()
    return None


def _next_patch(research: Research, trajectory: Trajectory, most: int) -> Step | None:
    """An adaptation's round is a patch. Once they end, the best is registered like any other."""
    if len(trajectory.rounds) <= len(trajectory.attempts):
        return c.RoundExecutionRequested(len(trajectory.rounds))
    if research.wanted or (not trajectory.ended and len(trajectory.attempts) < most):
        return c.RoundRequested()
    if (leader := research.leading_round) and leader.number not in research.confirmations:
        return c.ConfirmationRequested()
    return None


def needs_preflight(task: Task, settings: Settings) -> bool:
    """Whether the task has code, a prediction or a direction of the user's for a model to read."""
    return settings.can_write_and_judge("inspector") and (
        isinstance(task.source, Code | Command)
        or any(stated.prediction for stated in task.stated)
        or (bool(task.design.metrics) and not isinstance(task.source, Table))
    )


def _standing_objections(research: Research) -> str:
    raised = research.preflight.objections if research.preflight else ()
    if not (standing := [x for x in raised if x.check not in research.task.overruled]):
        return ""
    faults = "".join(f"\n{x.place}: {x.reason}" for x in standing)
    keys = ", ".join(dict.fromkeys(f"{x.check}: WHY" for x in standing))
    return (
        f"a model read the task before any cell ran, and objects:{faults}\nMend that and start a "
        f"new run. If the model is wrong, add `overrule: {{{keys}}}` to the task; the paper then "
        "quotes both of you"
    )


def _observe(state: State) -> Step:
    """An adaptation's first hypothesis comes from its rounds."""
    trajectory = state.research.trajectory
    if trajectory is None:
        return c.ObservationRequested()
    if trajectory.reuse is None:
        return c.ReuseRequested()
    if step := _next_round(state):
        return step
    if trajectory.claims is None:
        return c.QualificationRequested()
    faults = [f"round {r.number}: {why}" for r in trajectory.rounds for why in r.failed.values()]
    cause = faults[:3] or [trajectory.ended or "the budget allows no experiment"]
    return _incomplete(f"no round ran validly: {'; '.join(cause)}{_not_run(state.research)}")


def _not_run(research: Research) -> str:
    adaptation, trajectory = research.task.adaptation, research.trajectory
    left = len(adaptation.rounds) - len(trajectory.attempts) if adaptation and trajectory else 0
    return f"; `budget.experiments` left {left} of the task's rounds untried" if left > 0 else ""


def _start_repair(research: Research, graph: Graph, budget: Budget) -> Step:
    group = select_repair_group(research.weak_roots)
    fruitless = [
        trace
        for trace in research.repairs[research.reopened_at :]
        if trace.issue.node == group.root and trace.weak_roots_after >= trace.weak_roots_before
    ]
    spent = research.repairs_tried >= budget.repairs
    if group.repairable and not spent and len(fruitless) < FRUITLESS_REPAIRS:
        return c.PlanRequested(group)
    if not group.blocking:
        owner = [*graph.above(group.root, Hypothesis), graph.by_id[group.root]][0]
        return c.HypothesisDropped(owner.id, group.issue)
    if spent:
        return _incomplete(
            f"the budget of {budget.repairs} repairs is spent (raise it with "
            f"`resume --budget repairs=N`), and still {_describe(group)}"
        )
    cause = fruitless[-1].reason or "the new version is weak too"
    return _incomplete(f"repair made no progress ({cause}): {_describe(group)}")


def _continue_repair(repair: Repair, base: Inspection) -> Step:
    done = len(repair.writes)
    if repair.blocked:
        return c.GraphRolledBack(rollback_target(base, repair.checkpoints), repair.blocked)
    if len(repair.checkpoints) < done:
        (node, parents), action = repair.writes[-1], repair.actions[done - 1]
        if (node.id, type(node).__name__, parents) != (action.node, action.kind, action.parents):
            reason = f"the repair of {action.node} wrote outside its plan"
            return c.GraphRolledBack(rollback_target(base, repair.checkpoints), reason)
        return c.InspectionRequested()
    if done < len(repair.actions):
        return c.RepairRequested(repair.actions[done])
    if is_degrading(repair.checkpoints[-1].inspection, base):
        reason = "the repair added a weak root or lost a valid chain"
        return c.GraphRolledBack(rollback_target(base, repair.checkpoints), reason)
    return c.RepairAccepted()


def _publish(state: State) -> Step:
    research = state.research
    drafts, reviews = research.manuscript.drafts, research.manuscript.reviews
    if research.trajectory and research.trajectory.claims is None:
        return c.QualificationRequested()
    if not drafts:
        return c.DraftRequested()
    if len(reviews) < len(drafts):
        return c.ReviewRequested()
    if not reviews[-1]:
        if research.papers[-1:] != drafts[-1:]:
            return c.PaperReleased(drafts[-1])
        return c.RunEnded("ready", _shortfall(research) or f"{_VALID}{_not_run(research)}")
    if len(drafts) <= state.settings.budget.retries and drafts[-1] not in drafts[:-1]:
        return c.DraftRequested()
    issues = "; ".join(f'{issue.diagnosis} ("{issue.span}")' for issue in reviews[-1][:3])
    return _incomplete(f"no draft passed review in {len(drafts)} attempts: {issues}")


def _shortfall(research: Research) -> str:
    """What the user last asked for in vain."""
    dropped = (x for x in research.repairs[research.reopened_at :] if x.outcome == "dropped")
    if lost := [x for x in dropped if x.replaced and x.replaced.origin == "user"]:
        return "; ".join(
            f"{x.replaced.id} has no verdict: {x.issue.reason}" for x in lost if x.replaced
        )
    if research.conclusion and research.conclusion.has_failed:
        return research.conclusion.reason
    if fault := research.failed_look:
        return f"more seeds failed, so the earlier verdicts stand: {fault}"
    declined = research.triaged[-1].declined if research.triaged else ""
    return declined and f"some feedback was not applied: {declined}"


def _describe(group: RepairGroup) -> str:
    return f"{group.root} has {group.issue.kind}: {group.issue.reason}"


def _incomplete(reason: str) -> c.RunEnded:
    return c.RunEnded("incomplete", reason)
