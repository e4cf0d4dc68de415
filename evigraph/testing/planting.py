"""Faults to plant in a sound graph, one for each issue type."""

from typing import assert_never, get_args

from msgspec.structs import replace

from evigraph_events.graph.graph import Graph
from evigraph_events.graph.inspection import IssueType
from evigraph_events.graph.nodes import Claim, Experiment, Finding, Gap, Hypothesis, Node, edge_into

ISSUE_TYPES: tuple[IssueType, ...] = get_args(IssueType)


def plant(graph: Graph, kind: IssueType, hypothesis: str) -> tuple[Graph, str]:
    """The graph with one fault in a hypothesis's whole chain, and the id of the fault's root."""
    stated, experiment = graph.by_id[hypothesis], graph.below(hypothesis, Experiment)[0]
    finding, claim = graph.below(hypothesis, Finding)[0], graph.below(hypothesis, Claim)[0]
    assert isinstance(stated, Hypothesis)
    node: Node
    match kind:
        case "MISSING_DEPENDENCY":
            return graph.without([finding.id]), experiment.id
        case "CONSTRUCTION_ERROR":
            node = replace(graph.above(hypothesis, Gap)[0], quote="words that no source holds")
        case "GAP_MISALIGNMENT":
            node = replace(stated, prediction=f"not ({stated.prediction})", exploratory=False)
        case "HYPOTHESIS_EXPERIMENT_MISALIGNMENT":
            node = replace(experiment, conditions=experiment.conditions[1:])
        case "EXECUTION_FAILURE":
            node = replace(experiment, execution="one that never ran")
        case "DATA_INCONSISTENCY":
            node = replace(finding, prediction=f"not ({finding.prediction})")
        case "UNSUPPORTED_CLAIM":
            node = replace(claim, scope="on any data")
        case "NO_RETAINED_CLAIM":
            node = replace(claim, retained=False)
        case _:
            assert_never(kind)
    return graph.with_node(node, [parent.id for parent in graph.parents(node.id)]), node.id


def branch(graph: Graph, hypothesis: str) -> Graph:
    """Give a hypothesis a second chain. Only where chains branch can part of a repair be kept."""
    twins = [replace(node, id=f"{node.id}b") for node in graph.subordinates(hypothesis)]
    above = [hypothesis, *(twin.id for twin in twins)]
    edges = [edge_into(twin, parent) for twin, parent in zip(twins, above, strict=False)]
    return Graph((*graph.nodes, *twins), (*graph.edges, *edges))
