"""The results of several experiments as one table, for their joint design."""

from collections.abc import Sequence

from evigraph_analysis.results import FAILED, Results
from evigraph_events.study import EXPERIMENT, Design


def joint_results(design: Design, results: Sequence[Results]) -> Results:
    """`results` are those of `design.parts`, in order."""
    rows = []
    for part, own in zip(design.parts, results, strict=True):
        kept = {*part.factors, "seed", part.unit, *part.returned, FAILED}
        is_supplied = not part.seeds
        every = own.as_rows()
        rows += [
            {EXPERIMENT: part.name} | {name: x for name, x in every[row].items() if name in kept}
            for row in own.chosen_rows(())
            if is_supplied or every[row]["seed"] in part.seeds
        ]
    return Results.from_rows(design, rows)
