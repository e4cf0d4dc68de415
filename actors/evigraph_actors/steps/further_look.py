"""What a look at the open verdicts runs, where the user asks for one after the planned looks."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from evigraph_actors.steps.evidence_chain import ExecutionEvidence
from evigraph_actors.steps.joining import of_parts
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_analysis.joining import share_a_plan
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
    evidence = cache(lambda name: ExecutionEvidence(research.executions[name], blobs))
    wanted = defaultdict[str, list[tuple[tuple[Condition, ...], int]]](list)
    for finding in research.staged().of(Finding):
        own = evidence(finding.execution)
        design, parts = own.design, [research.executions[x] for x in own.execution.rests_on]
        # A count inside the plan becomes its next look, whose risk has been set aside.
        count = next((look for look in design.looks + design.further_looks if look >= seeds), seeds)
        cases = open_cases(parse_prediction(finding.prediction, design), own.results, design)
        open_ = [(conditions, count) for conditions, so_far in cases if so_far < seeds]
        if not design.parts:
            wanted[finding.execution] += open_
        elif share_a_plan([part.study.design for part in parts]):
            for name, cells in of_parts(open_, parts).items():
                wanted[name] += cells
    for execution in research.evidence:
        if cells_wanted := wanted[execution.id]:
            yield evidence(execution.id), cells_wanted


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
