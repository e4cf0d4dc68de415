"""What to run: the grid of an execution, with each cell spelled out."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PLAN = "plan.json"

Row = dict[str, Any]


@dataclass(frozen=True)
class Cell:
    condition: Row
    seed: int
    program: dict[str, Any]
    """The name of a function in `cells.py`, with its arguments."""
    if_failed: list[Row]
    """For a cell that failed in the recorded run, the rows that stood for it."""


@dataclass(frozen=True)
class Plan:
    execution: str
    experiment: str
    factors: list[str]
    unit: str
    metrics: dict[str, str]
    """Each metric's direction."""
    units: dict[str, str]
    summaries: dict[str, Row]
    """For each metric across seeds, its `direction`, its `statistic` and what it is `of`."""
    labels: list[str]
    curves: dict[str, Row]
    """For each curve, the name of its `axis` and its `x` values."""
    folder: str
    files: list[str]
    threads: int
    most_at_once: int | None
    cells: list[Cell]
    supplied: list[Row]
    """The rows of results that no cell made."""


def read_plans() -> list[Plan]:
    plans = json.loads(Path(__file__).with_name(PLAN).read_bytes())
    return [Plan(**plan | {"cells": [Cell(**cell) for cell in plan["cells"]]}) for plan in plans]


def as_json(value: object) -> bytes:
    return json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n"
