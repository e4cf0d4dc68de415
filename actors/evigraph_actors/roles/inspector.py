"""The inspector finds the earliest weak nodes: by code first, and then by a model."""

from collections.abc import Iterator
from dataclasses import dataclass

from evigraph_actors.ask import Reply, ask, render
from evigraph_actors.steps.gap import gap_of_task
from evigraph_actors.steps.study_brief import briefing, entry_text
from evigraph_actors.turn import Turn
from evigraph_actors.weaknesses import Checks
from evigraph_events.catalogue import Answer, GraphInspected
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.inspection import Issue, IssueType
from evigraph_events.graph.nodes import Experiment, Gap, Hypothesis, Node
from evigraph_events.graph.roots import localise, rebuild, structural_issues, tainted
from evigraph_events.study import Source
from evigraph_events.values import content_hash

_KINDS: dict[type[Node], IssueType] = {
    Gap: "CONSTRUCTION_ERROR",
    Hypothesis: "GAP_MISALIGNMENT",
    Experiment: "HYPOTHESIS_EXPERIMENT_MISALIGNMENT",
}


class Opinion(Reply):
    node: str
    objection: str | None


class Opinions(Reply):
    opinions: list[Opinion]


@dataclass(frozen=True)
class Link:
    """A node that a model wrote, under its parent: only meaning can tell whether they fit."""

    parent: Node
    node: Node
    source: Source | None = None

    @property
    def hash(self) -> str:
        return content_hash((self.parent, self.node, self.source))


def inspect(turn: Turn) -> list[Answer]:
    research, graph = turn.research, turn.research.staged()
    for issue in structural_issues(graph):
        return [GraphInspected(rebuild(issue))]
    checks = Checks(graph, research, turn.blobs)
    issues = checks.issues()
    links = list(_links(turn, graph, tainted(graph, issues)))
    unseen = [link for link in links if link.hash not in research.opinions]
    opinions = _opinions(turn, unseen) if unseen and turn.can_write_and_judge else {}
    for link in links:
        objection = research.objections.get(content_hash(link.node))
        if objection := objection or opinions.get(link.hash) or research.opinions.get(link.hash):
            issues[link.node.id] = Issue(link.node.id, _KINDS[type(link.node)], objection, "model")
    inspection = localise(graph, issues, lambda issue: _is_repairable(turn, checks, issue))
    return [GraphInspected(inspection, opinions)]


def _links(turn: Turn, graph: Graph, unsound: set[str]) -> Iterator[Link]:
    """Findings and Claims are computed, and the preflight has read the user's words and code."""
    for node in graph.nodes:
        for parent in () if node.id in unsound else graph.parents(node.id):
            match node:
                case Gap() if node != gap_of_task(turn.research):
                    yield Link(parent, node)
                case Hypothesis(origin="model" | "goal") if not turn.research.trajectory:
                    yield Link(parent, node)
                case Experiment():
                    study = turn.research.executions[node.execution].study
                    if study.is_model_written:
                        yield Link(parent, node, study.source)


def _opinions(turn: Turn, links: list[Link]) -> dict[str, str]:
    """The model sees no result, so it cannot object to a verdict that it dislikes."""
    prompt = render(
        "roles/inspector.jinja",
        briefing=briefing(turn, turn.research.screening.registered.design),
        links=[(type(link.node).__name__, link.parent, link.node) for link in links],
        programs={
            link.node.execution: entry_text(turn, link.source)
            for link in links
            if isinstance(link.node, Experiment)
        },
    )
    wanted = sorted({link.node.id for link in links})

    def check(reply: Opinions) -> list[str]:
        given = sorted(opinion.node for opinion in reply.opinions)
        return [] if given == wanted else [f"give one opinion on each of {wanted}, and no other"]

    reply = ask(turn, "opinions", prompt, Opinions, check=check)
    objections = {opinion.node: opinion.objection or "" for opinion in reply.opinions}
    return {link.hash: objections[link.node.id] for link in links}


def _is_repairable(turn: Turn, checks: Checks, issue: Issue) -> bool:
    """Whether a repair exists that leaves the user's hypotheses, code and results as they are."""
    node, can_write = checks.graph.by_id[issue.node], turn.settings.can_write_and_judge("repairer")
    if issue.found_by == "model":
        return can_write
    if isinstance(node, Hypothesis):
        return can_write or node.id in checks.registered or issue.kind == "MISSING_DEPENDENCY"
    if isinstance(node, Experiment):
        prediction = checks.graph.above(node.id, Hypothesis)[0].prediction
        return any(
            (can_write and execution.study.is_model_written)
            or not checks.evidence(name).fault(prediction)
            for name, execution in turn.research.executions.items()
        )
    return True
