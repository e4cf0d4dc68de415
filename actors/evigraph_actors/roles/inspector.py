"""The inspector finds the earliest weak nodes: by code first, and then by a model."""

from collections.abc import Iterator
from dataclasses import dataclass

from evigraph_actors.ask import Reply, ask, render
from evigraph_actors.steps.gap import gap_of_task
from evigraph_actors.steps.study_brief import briefing, own_files
from evigraph_actors.turn import Turn
from evigraph_actors.weaknesses import Checks
from evigraph_events.catalogue import Answer, GraphInspected
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.inspection import Issue, IssueType
from evigraph_events.graph.nodes import Experiment, Gap, Hypothesis, Node
from evigraph_events.graph.roots import localise, owner, rebuild, structural_issues, tainted
from evigraph_events.study import Study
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
    study: Study

    @property
    def hash(self) -> str:
        """An experiment is judged once for each version of its code, whether or not it has run."""
        if isinstance(self.node, Experiment):
            return content_hash((self.parent, self.study.source, self.node.part))
        return content_hash((self.parent, self.node))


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
    research = turn.research
    studies = {h.id: x.study for _, x in research.protocols for h in x.hypotheses}
    first = research.protocols[0][1].study
    for node in graph.nodes:
        study = studies.get(owner(node), first)
        for parent in () if node.id in unsound else graph.parents(node.id):
            match node:
                case Gap(round=1) if node != gap_of_task(research):
                    yield Link(parent, node, study)
                case Hypothesis(origin="model" | "goal") if not research.trajectory:
                    yield Link(parent, node, study)
                case Experiment(execution=name):
                    ran = research.executions.get(name) or research.protocol_for(node)
                    if ran.study.is_model_written:
                        yield Link(parent, node, ran.study)


def _opinions(turn: Turn, links: list[Link]) -> dict[str, str]:
    """The model sees no result, so it cannot object to a verdict that it dislikes."""
    read = [link.study for link in links if isinstance(link.node, Experiment)]
    prompt = render(
        "roles/inspector.jinja",
        briefing=briefing(turn, *(link.study.design for link in links)),
        links=[(type(x.node).__name__, x.parent, x.node, x.study) for x in links],
        files=dict.fromkeys(file for x in read for file in own_files(turn, x.source).items()),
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
        hypothesis, research = checks.graph.above(node.id, Hypothesis)[0], turn.research
        return any(
            (can_write and execution.study.is_model_written)
            or not checks.evidence(execution.id).fault_for(node, hypothesis.prediction)
            for execution in research.executions_of(research.protocol_for(node))
        )
    return True
