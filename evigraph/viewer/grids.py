"""The cells of a run, grid by grid: pilots, executions, and those that are still under way."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from evigraph.viewer.cell_code import Program, program_of
from evigraph.viewer.history import Batch, History
from evigraph.viewer.texts import Texts
from evigraph_analysis.results import Floats, Integers, Results
from evigraph_analysis.validity.execution import collect
from evigraph_events.adaptation import level
from evigraph_events.effects import Environment, Measured
from evigraph_events.graph.nodes import Finding
from evigraph_events.research import Execution, FailedCell
from evigraph_events.state import Research
from evigraph_events.study import Design, Joined, Study
from evigraph_events.values import Blob, Level

Role = Literal[
    "evidence", "replaced", "pilot", "unfinished", "trial", "tryout", "setup", "round", "probe"
]


class Spread(msgspec.Struct, frozen=True):
    """One metric in groups of rows. NaN, which JSON writes as null, is no value."""

    count: list[int]
    mean: list[float]
    std: list[float]


class Cells(msgspec.Struct, frozen=True):
    """In columns. A cell with a row for each unit shows their mean: a unit may name a person."""

    condition: list[int]
    seed: list[Level]
    values: dict[str, list[float]]
    labels: dict[str, list[str | None]]
    chosen: list[int]
    """Those whose setting the tuning chose."""
    errors: dict[int, str]
    event: list[int | None]
    seconds: list[float | None]
    cached: list[int]


class Grid(msgspec.Struct, frozen=True):
    id: str
    role: Role
    round: int | None
    """Of an adaptation."""
    requests: list[int]
    """The events that asked for its cells. They outlast the id of a grid that is under way."""
    parts: tuple[str, ...]
    """The executions that it joins, one for each of the design's parts."""
    assurance: str
    design: Design
    factors: list[str]
    metrics: list[str]
    """Both in order, which a JavaScript object does not keep for every name."""
    requested: int
    violations: tuple[str, ...]
    conditions: list[tuple[Level, ...]]
    summary: dict[str, Spread]
    cells: Cells
    program: Program
    environments: list[Environment]


def grids(research: Research, history: History, texts: Texts) -> Iterator[Grid]:
    """Executions first, those that the claims rest on before the others."""
    evidence, shown = {execution.id for execution in research.evidence}, set[int]()
    evidence |= {finding.execution for finding in research.staged(0).of(Finding)}
    for execution in sorted(research.executions.values(), key=lambda x: x.id not in evidence):
        role: Role = "evidence" if execution.id in evidence else "replaced"
        batches = history.executed.get(execution.id, [])
        shown.update(batch.event for batch in batches)
        yield _executed(execution, role, batches, texts)
    for batch in reversed(history.batches.values()):
        if batch.finished and batch.event not in shown:
            yield _unexecuted(batch, research, texts)


def _unexecuted(batch: Batch, research: Research, texts: Texts) -> Grid:
    request, name = batch.request, f"Event {batch.event}"
    study, role, number = request.study, _role(batch), None
    results, failures = collect(request, batch.finished)
    if research.task.adaptation and role == "pilot":
        levels = study.design.factors["condition"]
        attempts = research.trajectory.attempts if research.trajectory else []
        number = next((n for n in range(len(attempts) + 1) if levels == (level(n),)), None)
        role = "probe" if levels == ("probe",) else role if number is None else "round"
    if role == "probe" and isinstance(outcome := batch.finished[0].outcome, Measured):
        # A probe borrows the study's design, but returns observations and no metric.
        seen, (condition, seed) = outcome.rows[0] if outcome.rows else {}, request.cell(0)
        design = Design(study.design.factors, {}, (seed,), labels=dict.fromkeys(seen, ""))
        study, failures = replace(study, design=design), ()
        results = Results.from_rows(design, [{**seen, **condition, "seed": seed}])
    return replace(_grid(name, role, study, results, failures, (), [batch], texts), round=number)


def _role(batch: Batch) -> Role:
    if batch.request.stage != "full":
        return batch.request.stage
    if batch.execution:
        return "replaced"
    return "unfinished" if len(batch.finished) < batch.request.size else "trial"


def _executed(execution: Execution, role: Role, batches: list[Batch], texts: Texts) -> Grid:
    results = Results.decode(texts.blobs.get(execution.results))
    failures, violations = execution.failures, execution.violations
    return _grid(execution.id, role, execution.study, results, failures, violations, batches, texts)


def _grid(
    name: str,
    role: Role,
    study: Study,
    results: Results,
    failures: Iterable[FailedCell],
    violations: tuple[str, ...],
    batches: list[Batch],
    texts: Texts,
) -> Grid:
    starts = np.unique(results.condition_numbers, return_index=True)[1]
    conditions = [tuple(results.key(row, results.factors).values()) for row in starts]
    cells = _cells(results, conditions, failures, batches)
    used: dict[Blob, None] = dict.fromkeys(c.environment for x in batches for c in x.finished)
    return Grid(
        name,
        role,
        None,
        [batch.event for batch in batches],
        study.source.executions if isinstance(study.source, Joined) else (),
        study.assurance,
        study.design,
        list(results.factors),
        list(results.metrics),
        max([len(cells.seed), *(batch.request.size for batch in batches)]),
        violations,
        conditions,
        {m: _spread(values, results.condition_numbers) for m, values in results.metrics.items()},
        cells,
        program_of(study, texts),
        [texts.blobs.value(blob, Environment) for blob in used],
    )


def _cells(
    results: Results,
    conditions: list[tuple[Level, ...]],
    failures: Iterable[FailedCell],
    batches: list[Batch],
) -> Cells:
    starts, numbers = results.cell_starts, np.cumsum(results.cell_starts, dtype=np.int64) - 1
    condition: list[int] = results.condition_numbers[starts].tolist()
    seed = [results.labels["seed"][code] for code in results.codes["seed"][starts].tolist()]
    place = {(conditions[c], s): i for i, (c, s) in enumerate(zip(condition, seed, strict=True))}
    errors = dict.fromkeys(np.flatnonzero(results.failed[starts]).tolist(), "The cell failed.")
    errors |= {place[tuple(f.condition.values()), f.seed]: f.error for f in failures}
    values = {metric: _spread(column, numbers).mean for metric, column in results.metrics.items()}
    labels = {name: _labels(name, results) for name in results.texts}
    chosen = np.unique(numbers[results.chosen_rows(())]).tolist() if results.tuning else []
    size = len(seed)
    cells = Cells(condition, seed, values, labels, chosen, errors, [None] * size, [None] * size, [])
    for batch in batches:
        for event, record in batch.cells.values():
            levels, its_seed = batch.request.cell(record.index)
            if (index := place.get((tuple(levels.values()), its_seed))) is None:
                continue
            cells.event[index], cells.seconds[index] = event, round(record.seconds, 3)
            if record.cached:
                cells.cached.append(index)
    return cells


def _labels(name: str, results: Results) -> list[str | None]:
    """The labels of units may quote the data, so they are only counted."""
    texts = results.texts[name]
    if results.unit == "seed":
        return texts
    edges = [*np.flatnonzero(results.cell_starts).tolist(), len(texts)]
    return [f"{len(set(texts[a:b]) - {None}):,} different" for a, b in pairwise(edges)]


def _spread(values: Floats, groups: Integers) -> Spread:
    known = ~np.isnan(values)
    size, values, groups = groups.max(initial=-1) + 1, values[known], groups[known]
    count = np.bincount(groups, minlength=size)
    # Each group in a unit of its own, in which no square overflows or vanishes.
    largest = np.zeros(size)
    np.maximum.at(largest, groups, np.abs(values))
    scale = np.ldexp(1.0, np.frexp(largest)[1] - 1)
    values = values / scale[groups]
    with np.errstate(all="ignore"):
        mean = np.bincount(groups, values, size) / count
        squares = np.bincount(groups, (values - mean[groups]) ** 2, size)
        std = np.sqrt(squares / np.maximum(count - 1, 0))
        return Spread(count.tolist(), (mean * scale).tolist(), (std * scale).tolist())
