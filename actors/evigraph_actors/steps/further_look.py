"""What a look at the open verdicts runs, where the user asks for one after the planned looks."""

from collections.abc import Iterator

from msgspec.structs import replace

from evigraph_actors.steps.evidence_chain import ExecutionEvidence
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_analysis.verdicts import open_cases
from evigraph_events.blobs import Blobs
from evigraph_events.graph.nodes import Finding
from evigraph_events.state import Research
from evigraph_events.study import Design
from evigraph_events.values import Condition


def further_cells(
    research: Research, blobs: Blobs, seeds: int
) -> Iterator[tuple[ExecutionEvidence, list[tuple[tuple[Condition, ...], int]]]]:
    """Each execution with a verdict that is open on fewer seeds, and the conditions to bring up."""
    findings = research.staged().of(Finding)
    for execution in research.evidence:
        evidence = ExecutionEvidence(execution, blobs)
        design = evidence.design
        # A count inside the plan becomes its next look, whose risk has been set aside.
        count = next((look for look in design.looks + design.further_looks if look >= seeds), seeds)
        wanted = [
            (conditions, count)
            for finding in findings
            if finding.execution == execution.id
            for conditions, so_far in open_cases(
                parse_prediction(finding.prediction, design), evidence.results, design
            )
            if so_far < seeds
        ]
        if wanted:
            yield evidence, wanted


def looked_at(design: Design, seeds: int, research: Research) -> Design:
    """The design with a look at this many seeds. No cell has had the new ones."""
    if seeds <= len(design.seeds):
        return design
    first = research.fresh_seed
    return replace(
        design,
        seeds=(*design.seeds, *range(first, first + seeds - len(design.seeds))),
        looks=design.looks or (len(design.seeds),),
        further_looks=(*design.further_looks, seeds),
    )
