"""Runs one cell, in a fresh copy of the study's files and with no sandbox."""

import contextlib
import itertools
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from evigraph.exports.standalone.plan import Cell, Plan, Row
from evigraph_sandbox import calling


def run_cell(code: Path, plan: Plan, cell: Cell) -> list[Row]:
    """One row, or one for each unit. Only a cell that failed in the recorded run may fail."""
    key = {**cell.condition, "seed": cell.seed}
    ((name, arguments),) = cell.program.items()
    with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory() as out:
        for file in plan.files:
            _copy(code / plan.folder / file, Path(work, file))
        try:
            with contextlib.chdir(work):
                returned = _PROGRAMS[name](out, **arguments)
            rows = returned if isinstance(returned, list) else [returned]
            return [{**row, **_measured(plan, row), **key} for row in rows]
        except (Exception, SystemExit) as error:
            if not cell.if_failed:
                raise RuntimeError(f"the cell {key} failed, so no results are written") from error
            print(f"{key} failed, as it did in the recorded run: {error!r}", file=sys.stderr)
            return cell.if_failed


def _copy(source: Path, target: Path) -> None:
    """A large input is a folder or a link that the user put there, and is read in place."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir() or source.is_symlink():
        target.symlink_to(source)
    else:
        shutil.copy(source, target)


def _measured(plan: Plan, row: Row) -> Row:
    values = {metric: float(row[metric]) for metric in plan.metrics}
    curves = {name: [float(y) for y in row[name]] for name in plan.curves}
    if not all(map(math.isfinite, itertools.chain(values.values(), *curves.values()))):
        raise ValueError(f"a metric or a curve is not finite: {values}")
    return {**values, **curves, **{name: str(row[name]) for name in plan.labels}}


def call(out: str, entry: str, arguments: Row, optional: Row) -> object:
    path = list(sys.path)
    try:
        return json.loads(calling.call(entry, arguments, {"out": out, **optional}))
    finally:
        sys.path[:] = path


def execute(out: str, words: list[list[str]], metrics_file: list[str] | None) -> object:
    first, *rest = (out.join(pieces) for pieces in words)
    command = [sys.executable if first in ("python", "python3") else first, *rest]
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([".", "src"])}
    printed = subprocess.run(command, stdout=subprocess.PIPE, env=variables, check=True).stdout
    if metrics_file:
        return json.loads(Path(out.join(metrics_file)).read_bytes())
    return json.loads(printed.rstrip().rpartition(b"\n")[2])


def fit(_: str, data: str, layout: Row, recipe: str, seed: int, seeds: list[int]) -> object:
    import msgspec

    from evigraph_sandbox.tables import fitting, sealing
    from evigraph_sandbox.tables.layout import Layout

    table = sealing.SealedTable(Path(data).read_bytes(), msgspec.convert(layout, Layout))
    cell = table.cell(recipe, "full", seed, tuple(seeds))
    return cell.score(fitting.fit_predict(cell.question))


_PROGRAMS: dict[str, Callable[..., Any]] = {"call": call, "execute": execute, "fit": fit}
