"""Whether what a cell returned holds what the design declares. Other keys are passed over."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence

from evigraph_analysis.expressions.tree import describe, literal
from evigraph_events.effects import CellFinished, CellsRequested, Failed, Reading
from evigraph_events.messages import listing, suggestion
from evigraph_events.study import LONGEST_CURVE, LONGEST_LABEL, Command, Design
from evigraph_events.values import Condition

Row = Mapping[str, Reading]

NOT_FINITE = "not a finite number"
_ABSENT = "the cell returned no"
_OBJECT = re.compile(r"<\w+>")
"""How the sandbox records a value that is no number, text or curve."""


def failure_of(request: CellsRequested, cell: CellFinished) -> str | None:
    if isinstance(cell.outcome, Failed):
        return cell.outcome.error
    condition, seed = request.cell(cell.index)
    problem = misfit(cell.outcome.rows, {**condition, "seed": seed}, request.study.design)
    if problem and problem.startswith(_ABSENT) and isinstance(request.study.source, Command):
        problem += (
            f", and the cell returned {listing(cell.outcome.rows[0]) or 'nothing'}. A metric's"
            " `name` reads another key, or a nested one such as eval.accuracy; `pattern` reads a"
            " printed line, and `file` a file"
        )
    return problem


def misfit(rows: Sequence[Row], cell: Condition, design: Design) -> str | None:
    names = design.returned
    declared = f"the task declares {listing(names)}"
    if not any(rows):
        return f"{_ABSENT} metrics; {declared}"
    if design.unit == "seed" and len(rows) > 1:
        return f"the cell returned {len(rows)} rows; return one, or say what a row is with `unit`"
    units: set[Reading] = set()
    for row in rows:
        extra = [x for x in row if x not in (design.unit, *names, *cell)]
        if absent := [name for name in names if name not in row]:
            return f'{_ABSENT} "{absent[0]}"{suggestion(absent[0], extra)}; {declared}'
        if computed := [name for name in extra if name in design.summaries]:
            return f"{computed[0]} is computed across seeds, so a cell must not return it"
        if wrong := [x for x in cell if not _is_same(row.get(x, cell[x]), cell[x])]:
            return f"the cell was given {describe(cell)} and returned another {wrong[0]}"
        if problem := next(_value_faults(row, design), None):
            return problem
        if design.unit != "seed":
            if (unit := row.get(design.unit)) is None or isinstance(unit, tuple):
                return f'a row has no "{design.unit}"; with `unit`, each row names its own'
            if unit in units:
                return f"the cell returned two rows for {design.unit} {literal(unit)}; return one"
            units.add(unit)
    return None


def _is_same(returned: Reading, given: Reading) -> bool:
    return returned == given or str(returned) == str(given)


def _value_faults(row: Row, design: Design) -> Iterator[str]:
    for name in design.metrics:
        if isinstance(value := row[name], str):
            yield f"{name} is the text {literal(value[:40])}; return a number"
        elif isinstance(value, tuple):
            yield f"{name} is a list; return a number, or declare it under `curves`"
        elif not _is_finite(value):
            yield f"{name} is {NOT_FINITE} (NaN, infinite or None)"
    for name in design.labels:
        text = str(value := row[name])
        if value is None or isinstance(value, tuple) or _OBJECT.fullmatch(text):
            yield f"the label {name} is {text[:40]}; return text, such as str(setting)"
        elif len(text) > LONGEST_LABEL:
            yield f"the label {name} has {len(text):,} characters; the limit is {LONGEST_LABEL}"
    for name, curve in design.curves.items():
        if not isinstance(value := row[name], tuple) or not 0 < len(value) <= LONGEST_CURVE:
            yield f"the curve {name} must be a list of 1 to {LONGEST_CURVE:,} numbers"
        elif not all(map(_is_finite, value)):
            yield f"the curve {name} has a value that is {NOT_FINITE}"
        elif 0 < len(curve.at) < len(value):
            yield f"the curve {name} has {len(value):,} values, and `at` has only {len(curve.at):,}"


def _is_finite(value: float | None) -> bool:
    return value is not None and abs(value) <= sys.float_info.max
