"""A curve as a table of results, so that expressions can read it."""

import re

import numpy as np
from msgspec.structs import replace

from evigraph_analysis.named_results import NamedResults
from evigraph_analysis.results import Results
from evigraph_events.study import Metric

MOST_STEPS = 200
"""Of a longer curve, these many are kept, evenly spaced from its first to its last."""


def spaced_places(length: int, most: int) -> list[int]:
    return [round(at) for at in np.linspace(0, length - 1, min(length, most)).tolist()]


def curve_table(table: NamedResults, name: str) -> NamedResults | None:
    """Its x is one more factor, and its name the one metric. None if no cell gave a value."""
    design, results, curve = table.design, table.results, table.design.curves[name]
    rows = [row for row in results.chosen_rows(()).tolist() if len(results.curves[name][row])]
    if not rows:
        return None
    positions = curve.positions(max(len(results.curves[name][row]) for row in rows))
    steps = {
        at: int(positions[at]) if positions[at].is_integer() else positions[at]
        for at in spaced_places(len(positions), MOST_STEPS)
    }
    x = re.sub(r"\W+", "_", curve.x)
    while x in (*results.codes, name) or not x.isidentifier():
        x = f"at_{x}"
    keys = [key for key in results.codes if key in design.untuned or key not in design.factors]
    own = replace(
        design,
        factors=design.untuned | {x: tuple(dict.fromkeys(steps.values()))},
        metrics={name: Metric("report", description=curve.description, unit=curve.unit)},
        summaries={},
        labels={},
        curves={},
        tuning=None,
        on_failure="exclude",
    )
    first = {step: at for at, step in reversed(steps.items())}
    values = (
        key | {x: step, name: results.curves[name][row][at]}
        for row in rows
        for key in [results.key(row, keys)]
        for step, at in first.items()
        if at < len(results.curves[name][row])
    )
    return NamedResults(f"{table.name}, curve {name}", Results.from_rows(own, values), own)
