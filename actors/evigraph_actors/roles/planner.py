"""The planner orders the repair of a group, and works out what feedback touches."""

from collections.abc import Iterator

from pydantic import Field

from evigraph_actors.ask import Reply, ask, render
from evigraph_actors.rounds.follow_up import can_follow_up
from evigraph_actors.steps.design import is_open
from evigraph_actors.steps.study_brief import briefing
from evigraph_actors.turn import Turn
from evigraph_events.catalogue import (
    Action,
    Answer,
    FeedbackTriaged,
    PlanRequested,
    RepairPlanned,
    TriageRequested,
)
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.inspection import RepairGroup
from evigraph_events.graph.nodes import (
    NODE_TYPES,
    Experiment,
    Gap,
    Hypothesis,
    Node,
    depth,
    fresh_id,
    is_pending,
)
from evigraph_events.graph.roots import owner
from evigraph_events.state import Research
from evigraph_events.values import content_hash


def plan(turn: Turn) -> list[Answer]:
    """The order follows from the graph, so no model is asked."""
    request, graph = turn.open.request, turn.research.graph
    assert isinstance(request, PlanRequested) and graph
    return [RepairPlanned(request.group, tuple(_actions(turn.research, graph, request.group)))]


def _actions(research: Research, graph: Graph, group: RepairGroup) -> Iterator[Action]:
    """Each node after its parents, a chain at a time, with the nodes that a chain lacks."""
    waiting = {node.id for node in graph.subordinates(group.root)}
    taken = graph.by_id.keys() - group.subordinates | waiting
    stack = [graph.by_id[group.root]]
    while stack:
        node = stack.pop()
        waiting.discard(node.id)
        parents = graph.parents(node.id) or graph.of(Gap)[:1]
        part = node.part if isinstance(node, Experiment) else ""
        yield Action(node.id, type(node).__name__, tuple(p.id for p in parents), part)
        children = graph.children(node.id)
        stack += [
            c for c in reversed(children) if waiting.isdisjoint(p.id for p in graph.parents(c.id))
        ]
        branches = graph.branches(node.id)
        above = [branch.id for branch in branches] or [node.id]
        if children or any(map(is_pending, branches)) or not waiting.isdisjoint(above):
            continue
        for kind in NODE_TYPES[depth(node) + 1 :]:
            joined = research.protocol_of(owner(node)).study.design.parts
            parts = [each.name for each in joined if kind is Experiment] or [""]
            new = {fresh_id(kind, owner(node), taken, part): part for part in parts}
            taken.update(new)
            yield from (Action(name, kind.__name__, (*above,), part) for name, part in new.items())
            above = list(new)


class Change(Reply):
    node: str
    change: str = Field(min_length=5)


class Triage(Reply):
    wording: str = Field(description="What is asked of the paper's text; else empty.")
    changes: list[Change] = Field(description="Nodes that must be made again.")
    experiments: str = Field(description="What further experiments it asks for; else empty.")
    declined: str = Field(description="What is asked that cannot be done, and why; else empty.")


def triage(turn: Turn) -> list[Answer]:
    request, research = turn.open.request, turn.research
    assert isinstance(request, TriageRequested)
    graph, task = research.staged(), research.task
    ours: dict[str, Node] = {
        h.id: h for h in graph.of(Hypothesis) if h.origin != "user" and not task.adaptation
    }
    for experiment in graph.of(Experiment):
        if research.protocol_for(experiment).study.is_model_written:
            ours[experiment.id] = experiment
    can_add = can_follow_up(task) if research.graph or research.trajectory else is_open(task)
    prompt = render(
        "roles/planner.jinja",
        briefing=briefing(turn, *(protocol.study.design for _, protocol in research.protocols)),
        feedback=request.feedback,
        nodes=ours,
        can_add=can_add,
        adapts=bool(task.adaptation),
    )

    def check(reply: Triage) -> Iterator[str]:
        yield from (f"{c.node} cannot be changed" for c in reply.changes if c.node not in ours)
        if reply.experiments and not can_add:
            yield "this study can have no further experiment"
        if not (reply.wording or reply.changes or reply.experiments or reply.declined):
            yield "say what the feedback touches, or why it is declined"

    reply = ask(turn, "triage", prompt, Triage, check=lambda reply: list(check(reply)))
    objections = {content_hash(ours[c.node]): f"the user asks: {c.change}" for c in reply.changes}
    if reply.experiments and not (research.graph or research.trajectory):
        # Nothing has a verdict yet, so the study can be planned anew.
        return [FeedbackTriaged(objections, reply.wording, True, reply.declined)]
    return [FeedbackTriaged(objections, reply.wording, False, reply.declined, reply.experiments)]
