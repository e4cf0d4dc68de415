"""metrics.json: aggregates for each condition, and the values of each cell."""

import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from evigraph.exports.standalone.plan import Plan, Row


def metrics_document(executions: Iterable[tuple[Plan, list[Row]]]) -> Row:
    """The same rows, in any order, give the same document."""
    directions: dict[str, str] = {}
    declared: Row = {}
    conditions, cells = [], []
    for plan, rows in executions:
        directions |= plan.metrics | {name: x["direction"] for name, x in plan.summaries.items()}
        declared |= _present(units=plan.units, curve_axes=plan.curves)
        keys = list(dict.fromkeys([*plan.factors, "seed", plan.unit]))
        groups = defaultdict(list)
        for row in sorted(rows, key=lambda row: [_rank(row[key]) for key in keys]):
            groups[tuple(row[factor] for factor in plan.factors)].append(row)
        for levels, group in groups.items():
            condition = dict(zip(plan.factors, levels, strict=True))
            named = {
                "execution": plan.execution,
                "experiment": plan.experiment,
                "condition": condition,
            }
            failed = {row["seed"] for row in group if _has_failed(plan, row)}
            aggregates = {name: _aggregate(_values(group, name)) for name in plan.metrics}
            aggregates |= {name: _summary(group, how) for name, how in plan.summaries.items()}
            further = _present(
                label_counts={name: Counter(_values(group, name)) for name in plan.labels},
                mean_curves={name: _mean_curve(group, name) for name in plan.curves},
            )
            whole = {**named, "failed_cells": len(failed), "metrics": aggregates, **further}
            conditions.append(whole)
            cells += [{**named, **_cell(plan, row)} for row in group]
    return {"directions": directions, **declared, "conditions": conditions, "cells": cells}


def as_json(value: object) -> bytes:
    """The contents of a file of results."""
    return json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n"


def _rank(level: object) -> tuple[bool, bool, object]:
    return level is None, isinstance(level, str), level


def _has_failed(plan: Plan, row: Row) -> bool:
    return row.get("failed") is True and "failed" not in plan.factors


def _cell(plan: Plan, row: Row) -> Row:
    replicate = {"seed": row["seed"], plan.unit: row[plan.unit]}
    failed = {"failed": True} if _has_failed(plan, row) else {}
    further = _present(
        labels={name: row[name] for name in plan.labels},
        curves={name: row[name] for name in plan.curves},
    )
    return {**replicate, **failed, "metrics": {name: row[name] for name in plan.metrics}, **further}


def _present(**parts: Row) -> Row:
    return {name: part for name, part in parts.items() if part}


def _values(group: list[Row], name: str) -> list[Any]:
    return [row[name] for row in group if row[name] is not None]


def _summary(group: list[Row], how: Row) -> Row:
    values = _values(group, how["of"])
    if how["statistic"] == "agreement":
        value = max(Counter(values).values()) / len(values) if values else None
    elif how["statistic"] == "median":
        value = statistics.median(values) if values else None
    else:
        value = _aggregate(values)["std"]
    return {"value": value, "statistic": how["statistic"], "of": how["of"], "n": len(values)}


def _mean_curve(group: list[Row], name: str) -> list[float]:
    """It ends with the shortest. A failed cell has none."""
    curves = (row[name] for row in group if row[name])
    return [statistics.fmean(values) for values in zip(*curves, strict=False)]


def _aggregate(values: list[float]) -> Row:
    """`std` is the sample standard deviation."""
    return {
        "mean": statistics.fmean(values) if values else None,
        "std": statistics.stdev(values) if len(values) > 1 else None,
        "min": min(values, default=None),
        "max": max(values, default=None),
        "n": len(values),
    }
