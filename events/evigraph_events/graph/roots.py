"""From the issues of single nodes to weak roots, repair groups, valid chains and a status."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from evigraph_events.graph.graph import Graph
from evigraph_events.graph.inspection import Inspection, Issue, RepairGroup
from evigraph_events.graph.nodes import (
    Claim,
    Experiment,
    Finding,
    Gap,
    Hypothesis,
    Node,
    Problem,
    depth,
    is_pending,
)
from evigraph_events.values import content_hash

ANCHOR_DEPTH = 1
"""Problem and Gap are never repaired: a fault at this depth or above rebuilds the graph."""


def structural_issues(graph: Graph) -> Iterator[Issue]:
    """Faults that no repair of one node mends."""
    if not graph.of(Problem):
        yield Issue("graph", "CONSTRUCTION_ERROR", "the graph has no Problem")
    for node in graph.nodes:
        if graph.by_id[node.id] is not node:
            yield Issue(node.id, "CONSTRUCTION_ERROR", "two nodes have this id")
    for edge in graph.edges:
        if not graph.is_typed(edge):
            at = edge.target if edge.target in graph.by_id else edge.source
            reason = f"{edge.source} cannot lead to {edge.target} by `{edge.relation}`"
            yield Issue(at, "CONSTRUCTION_ERROR", reason)


def missing_dependency(graph: Graph, node: Node) -> Issue | None:
    """A chain that stops short is weak, so that deleting nodes never lowers the count of roots."""
    if not isinstance(node, Problem) and not graph.parents(node.id):
        return Issue(node.id, "MISSING_DEPENDENCY", "nothing leads to it")
    # A later round may lose all its hypotheses, and must not cost the earlier ones their paper.
    may_end = isinstance(node, Claim) or is_pending(node) or _is_later(node)
    if not may_end and not graph.children(node.id):
        return Issue(node.id, "MISSING_DEPENDENCY", "its chain stops before a Claim")
    return None


def tainted(graph: Graph, weak: Iterable[str]) -> set[str]:
    """The weak nodes, and all that depend on one."""
    found = set(weak)
    for node in sorted(graph.nodes, key=depth):
        if any(parent.id in found for parent in graph.parents(node.id)):
            found.add(node.id)
    return found


def rebuild(issue: Issue) -> Inspection:
    return Inspection("REINITIALIZE", (RepairGroup(issue, 0, (), True, False),), ())


def localise(
    graph: Graph, issues: dict[str, Issue], repairable: Callable[[Issue], bool]
) -> Inspection:
    """Report the earliest weak node of each chain with its subordinates, not each symptom."""
    unsound = tainted(graph, issues)
    roots = [
        node
        for node in sorted(graph.nodes, key=depth)
        if node.id in issues and not any(p.id in unsound for p in graph.parents(node.id))
    ]
    detached: dict[str, list[Node]] = defaultdict(list)
    for node in roots:
        if _is_detached(graph, node):
            detached[owner(node)].append(node)
    groups, claimed, several = [], set[str](), len(graph.of(Hypothesis)) > 1
    for node in roots:
        if node.id in claimed:
            continue
        below = {n.id: None for n in graph.subordinates(node.id)}
        for stray in detached.get(owner(node), []):
            if depth(stray) > depth(node):
                below |= {n.id: None for n in [stray, *graph.subordinates(stray.id)]}
        claimed.update(below)
        above = graph.by_id.get(owner(node))
        optional = isinstance(above, Hypothesis) and _is_optional(graph, above)
        level = 0 if _is_detached(graph, node) else depth(node)
        issue = issues[node.id]
        can_repair = level > ANCHOR_DEPTH and repairable(issue)
        blocking = level <= ANCHOR_DEPTH or not (optional and several)
        groups.append(RepairGroup(issue, level, tuple(below), blocking, can_repair))

    chains = tuple(sorted(_valid_chains(graph, unsound)))
    if any(group.depth <= ANCHOR_DEPTH for group in groups):
        return Inspection("REINITIALIZE", tuple(groups), chains)
    if any(group.blocking and not group.repairable for group in groups):
        return Inspection("INCOMPLETE", tuple(groups), chains)
    return Inspection("REPAIRABLE" if groups else "READY", tuple(groups), chains)


def _is_later(node: Node) -> bool:
    return isinstance(node, Gap) and node.round > 1


def _is_optional(graph: Graph, hypothesis: Hypothesis) -> bool:
    is_proposed = hypothesis.origin == "model" and not hypothesis.required
    return is_proposed or any(map(_is_later, graph.parents(hypothesis.id)))


def owner(node: Node) -> str:
    """The id of the hypothesis that a node is, or was made from."""
    return node.hypothesis if isinstance(node, Experiment | Finding | Claim) else node.id


def _is_detached(graph: Graph, node: Node) -> bool:
    return isinstance(node, Experiment | Finding | Claim) and not graph.parents(node.id)


def _valid_chains(graph: Graph, unsound: set[str]) -> Iterator[str]:
    paths: list[tuple[Node, str]] = [(problem, "") for problem in graph.of(Problem)]
    while paths:
        node, above = paths.pop()
        if node.id not in unsound:
            chain = content_hash((above, node))
            paths += [(child, chain) for child in graph.children(node.id)]
            if isinstance(node, Claim) and node.retained:
                yield chain[:16]
