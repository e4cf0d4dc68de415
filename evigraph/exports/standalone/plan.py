"""What to run: for each experiment its program, its files, its grid and its seeds."""

import itertools
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PLAN = "plan.json"

Row = dict[str, Any]
Files = dict[str, list[str]]
"""For each folder, the files that a cell gets from it. A name that ends in / is a whole folder."""


@dataclass(frozen=True)
class Cell:
    """One condition with one seed."""

    condition: Row
    seed: int
    among: tuple[int, ...]
    """The seeds that run with it."""

    @property
    def key(self) -> Row:
        """The columns that tell its rows from those of other cells."""
        return {**self.condition, "seed": self.seed}


@dataclass(frozen=True)
class Plan:
    """One experiment, as it ran."""

    name: str
    """Of its folder."""
    experiment: str
    execution: str
    factors: list[str]
    metrics: dict[str, str]
    """Each metric's direction."""
    program: Row = field(default_factory=dict)
    """Its `way` is a module in `ways/`, which reads the rest."""
    files: Files = field(default_factory=dict)
    files_at: dict[str, Files] = field(default_factory=dict)
    """For the levels of `condition` that ran other files."""
    grids: list[Row] = field(default_factory=list)
    """In each, every combination of the `levels` runs with all of the `seeds`."""
    unit: str = "seed"
    units: dict[str, str] = field(default_factory=dict)
    timings: list[str] = field(default_factory=list)
    summaries: dict[str, Row] = field(default_factory=dict)
    """For each metric across seeds, its `direction`, its `statistic` and what it is `of`."""
    labels: list[str] = field(default_factory=list)
    curves: dict[str, Row] = field(default_factory=dict)
    """For each curve, the name of its `axis` and its `x` values."""
    threads: int = 1
    most_at_once: int | None = None
    failed: list[Row] = field(default_factory=list)
    """The rows that stood for the cells that failed in the recorded run."""
    supplied: str = ""
    """The file of rows, where the results were given and no cell ran."""

    def cells(self, seeds: list[int] | None = None) -> list[Cell]:
        """Those of the recorded run, or each of its conditions with other `seeds`."""
        cells = {}
        for grid in self.grids:
            among = tuple(seeds or grid["seeds"])
            for *levels, seed in itertools.product(*grid["levels"].values(), among):
                condition = dict(zip(grid["levels"], levels, strict=True))
                cells[*levels, seed] = Cell(condition, seed, among)
        return list(cells.values())


def read_plans(code: Path) -> list[Plan]:
    """The experiments, in the order of the paper."""
    return [Plan(**plan) for plan in json.loads((code / PLAN).read_bytes())]
