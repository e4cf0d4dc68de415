"""Says how the cells of a new run compare with those of an earlier one."""

import json
import math

from evigraph.exports.standalone.plan import Plan, Row

TOLERANCE = 1e-9


def comparison(plan: Plan, new: Row, earlier: Row) -> str:
    """One line about an experiment, from two documents such as metrics.json."""
    now, before = _values(plan, new), _values(plan, earlier)
    pairs = [(now[key], before[key]) for key in now.keys() & before.keys()]
    if not pairs:
        return f"{plan.name}: no values to compare, as the seeds are new or all are timings"
    same = sum(math.isclose(*pair, rel_tol=TOLERANCE, abs_tol=TOLERANCE**2) for pair in pairs)
    line = f"{plan.name}: {same:,} of {len(pairs):,} values are as before"
    largest = max(abs(value - earlier_value) for value, earlier_value in pairs)
    return line if same == len(pairs) else f"{line}; the largest difference is {largest:.3g}"


def _values(plan: Plan, document: Row) -> dict[str, float]:
    """Each metric of each cell, but for timings, which no two runs share."""
    return {
        json.dumps([cell["condition"], cell["seed"], cell[plan.unit], name]): value
        for cell in document["cells"]
        if cell["execution"] == plan.execution
        for name, value in cell["metrics"].items()
        if value is not None and name not in plan.timings
    }
