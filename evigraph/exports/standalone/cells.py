"""Runs one cell, in a fresh copy of its experiment's files and with no sandbox."""

import contextlib
import itertools
import math
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from evigraph.exports.standalone.plan import Cell, Plan, Row


def run_cell(code: Path, plan: Plan, cell: Cell) -> list[Row]:
    """One row, or one for each unit. Only a cell that failed in the recorded run may fail."""
    way = import_module(f"{__package__}.ways.{plan.program['way']}")
    files = plan.files_at.get(cell.condition.get("condition", ""), plan.files)
    with tempfile.TemporaryDirectory() as parent, tempfile.TemporaryDirectory() as out:
        (work := Path(parent, "cell")).mkdir()
        for folder, names in files.items():
            for name in names:
                _copy(code / folder, name, work)
        try:
            with contextlib.chdir(work):
                returned = way.run(plan.program, cell, out)
            rows = returned if isinstance(returned, list) else [returned]
            return [{**cell.key, **_measured(plan, row)} for row in rows]
        except (Exception, SystemExit) as error:
            recorded = [row for row in plan.failed if cell.key.items() <= row.items()]
            if not recorded:
                raise RuntimeError(f"{cell.key} failed, so no results are written") from error
            print(f"{cell.key} failed, as it did in the recorded run: {error!r}", file=sys.stderr)
            return recorded


def _copy(folder: Path, name: str, work: Path) -> None:
    """A large input is a folder or a link that the user put there, and is read in place."""
    source, target = folder / name, work / name
    target.parent.mkdir(parents=True, exist_ok=True)
    if name.endswith("/"):
        shutil.copytree(source, target, copy_function=shutil.copy, dirs_exist_ok=True)
    elif source.is_dir() or source.is_symlink():
        target.symlink_to(source)
    else:
        shutil.copy(source, target)


def _measured(plan: Plan, row: Row) -> Row:
    """What the plan declares of a row, as plain numbers and text."""
    values = {metric: float(row[metric]) for metric in plan.metrics}
    curves = {name: [float(y) for y in row[name]] for name in plan.curves}
    if not all(map(math.isfinite, itertools.chain(values.values(), *curves.values()))):
        raise ValueError(f"a metric or a curve is not finite: {values}")
    unit = {} if plan.unit == "seed" else {plan.unit: row[plan.unit]}
    return {**unit, **values, **curves, **{name: str(row[name]) for name in plan.labels}}
