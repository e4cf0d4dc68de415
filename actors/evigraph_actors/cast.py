"""Which role answers which request, and what one turn of a role gives."""

from collections.abc import Callable, Sequence
from importlib import import_module

from evigraph_actors.turn import BlockedError, Suspended, Turn
from evigraph_events import catalogue as c
from evigraph_events.blobs import Blobs
from evigraph_events.state import State

CAST: dict[type[c.Request], tuple[str, str]] = {
    c.AnalysisRequested: ("analyzer", "analyze"),
    c.HypothesesRequested: ("hypotheses", "propose"),
    c.GroupingRequested: ("filter", "group"),
    c.PilotsRequested: ("experimenter", "pilot"),
    c.SelectionRequested: ("filter", "select"),
    c.EvaluationRequested: ("experimenter", "evaluate"),
    c.GraphRequested: ("builder", "build"),
    c.InspectionRequested: ("inspector", "inspect"),
    c.PlanRequested: ("planner", "plan"),
    c.TriageRequested: ("planner", "triage"),
    c.RepairRequested: ("repairer", "repair"),
    c.DraftRequested: ("writer", "write"),
    c.ReviewRequested: ("reviewer", "review"),
}
"""A role's module and function, by name, so that an actor imports no role but its own."""

ROLES = tuple(dict.fromkeys(role for role, _ in CAST.values()))

Play = Callable[[Turn], Sequence[c.Body]]


def turn_of(state: State, blobs: Blobs) -> Turn:
    assert state.open
    role, _ = CAST[type(state.open.request)]
    return Turn(role, state.open, state.research, state.settings, blobs)


def play(turn: Turn) -> tuple[c.Body, ...]:
    """The role's next batch: its answer, or the effects that it needs first."""
    role, verb = CAST[type(turn.open.request)]
    try:
        return tuple(getattr(import_module(f"evigraph_actors.roles.{role}"), verb)(turn))
    except Suspended as suspended:
        return tuple(suspended.effects)
    except BlockedError as error:
        return (c.RoleBlocked(str(error)),)
