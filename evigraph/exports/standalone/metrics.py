"""metrics.json: aggregates for each condition, and the values of each cell."""

import statistics
from collections import defaultdict
from collections.abc import Iterable

from evigraph.exports.standalone.plan import Plan, Row


def metrics_document(executions: Iterable[tuple[Plan, list[Row]]]) -> Row:
    """The same rows, in any order, give the same document."""
    directions: dict[str, str] = {}
    conditions, cells = [], []
    for plan, rows in executions:
        directions |= plan.metrics
        keys = list(dict.fromkeys([*plan.factors, "seed", plan.unit]))
        groups = defaultdict(list)
        for row in sorted(rows, key=lambda row: [_rank(row[key]) for key in keys]):
            groups[tuple(row[factor] for factor in plan.factors)].append(row)
        for levels, group in groups.items():
            condition = dict(zip(plan.factors, levels, strict=True))
            named = {"execution": plan.execution, "condition": condition}
            failed = {row["seed"] for row in group if _has_failed(plan, row)}
            aggregates = {name: _aggregate([row[name] for row in group]) for name in plan.metrics}
            conditions.append({**named, "failed_cells": len(failed), "metrics": aggregates})
            cells += [{**named, **_cell(plan, row)} for row in group]
    return {"directions": directions, "conditions": conditions, "cells": cells}


def _rank(level: object) -> tuple[bool, bool, object]:
    return level is None, isinstance(level, str), level


def _has_failed(plan: Plan, row: Row) -> bool:
    return row.get("failed") is True and "failed" not in plan.factors


def _cell(plan: Plan, row: Row) -> Row:
    replicate = {"seed": row["seed"], plan.unit: row[plan.unit]}
    failed = {"failed": True} if _has_failed(plan, row) else {}
    return {**replicate, **failed, "metrics": {name: row[name] for name in plan.metrics}}


def _aggregate(column: list[float | None]) -> Row:
    """`std` is the sample standard deviation."""
    values = [value for value in column if value is not None]
    return {
        "mean": statistics.fmean(values) if values else None,
        "std": statistics.stdev(values) if len(values) > 1 else None,
        "min": min(values, default=None),
        "max": max(values, default=None),
        "n": len(values),
    }
