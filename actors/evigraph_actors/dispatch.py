"""Which role answers which request, and what one turn of a role gives."""

from collections.abc import Callable, Sequence
from pkgutil import resolve_name

from evigraph_actors.turn import BlockedError, Suspended, Turn
from evigraph_events import catalogue as c
from evigraph_events.blobs import Blobs
from evigraph_events.state import State

HANDLERS: dict[type[c.Request], tuple[str, str]] = {
    c.AnalysisRequested: ("analyzer", "roles.analyzer:analyze"),
    c.PreflightRequested: ("inspector", "steps.preflight:preflight"),
    c.HypothesesRequested: ("hypotheses", "roles.hypotheses:propose"),
    c.GroupingRequested: ("filter", "roles.filter:group"),
    c.PilotsRequested: ("experimenter", "roles.experimenter:pilot"),
    c.SelectionRequested: ("filter", "roles.filter:select"),
    c.EvaluationRequested: ("experimenter", "roles.experimenter:evaluate"),
    c.LookRequested: ("experimenter", "roles.experimenter:look_again"),
    c.GraphRequested: ("builder", "roles.builder:build"),
    c.InspectionRequested: ("inspector", "roles.inspector:inspect"),
    c.PlanRequested: ("planner", "roles.planner:plan"),
    c.TriageRequested: ("planner", "roles.planner:triage"),
    c.FollowUpRequested: ("planner", "rounds.follow_up:follow_up"),
    c.RepairRequested: ("repairer", "roles.repairer:repair"),
    c.DraftRequested: ("writer", "roles.writer:write"),
    c.ReviewRequested: ("reviewer", "roles.reviewer:review"),
    c.ObservationRequested: ("analyzer", "studies.adaptation.observation:observe"),
    c.ReuseRequested: ("planner", "studies.adaptation.controller:control"),
    c.RoundRequested: ("hypotheses", "studies.adaptation.next_round:propose_round"),
    c.RoundExecutionRequested: ("experimenter", "studies.adaptation.gates:execute_round"),
    c.ConfirmationRequested: ("filter", "studies.adaptation.qualification:register_best"),
    c.QualificationRequested: ("inspector", "studies.adaptation.qualification:qualify"),
}
"""A role and its function, by name, so that an actor imports no role but its own."""

ROLES = tuple(dict.fromkeys(role for role, _ in HANDLERS.values()))

Dispatch = Callable[[Turn], Sequence[c.Body]]


def turn_of(state: State, blobs: Blobs) -> Turn:
    assert state.open
    role, _ = HANDLERS[type(state.open.request)]
    return Turn(
        role,
        state.open,
        state.research,
        state.settings,
        blobs,
        state.library,
        state.spent,
    )


def run_role(turn: Turn) -> tuple[c.Body, ...]:
    """The role's next batch: its answer, or the effects that it needs first."""
    _, function = HANDLERS[type(turn.open.request)]
    try:
        return tuple(resolve_name(f"evigraph_actors.{function}")(turn))
    except Suspended as suspended:
        return tuple(suspended.effects)
    except BlockedError as error:
        return (c.RoleBlocked(str(error)),)
