"""Whether what the cells returned is evidence."""

import itertools
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

import numpy as np

from evigraph_analysis.expressions.tree import describe
from evigraph_analysis.results import FAILED, Results
from evigraph_analysis.validity.curve_steps import unlike_steps
from evigraph_analysis.validity.patterned_metrics import patterned_metrics
from evigraph_analysis.validity.returned_values import Row, failure_of
from evigraph_events.effects import CellFinished, CellsRequested, Measured, Reading
from evigraph_events.messages import counted, listing
from evigraph_events.research import FailedCell
from evigraph_events.study import Design, Study
from evigraph_events.task import Check
from evigraph_events.values import Condition, Level


def collect(
    request: CellsRequested, finished: Sequence[CellFinished]
) -> tuple[Results, tuple[FailedCell, ...]]:
    """A cell that did not return what the design declares has failed."""
    design = request.study.design
    rows: list[Row] = []
    failures = []
    for record in sorted(finished, key=lambda record: record.index):
        condition, seed = request.cell(record.index)
        cell = {**condition, "seed": seed}
        if (problem := failure_of(request, record)) is not None:
            failures.append(FailedCell(condition, seed, problem))
        elif isinstance(record.outcome, Measured):
            declared = (*design.returned, design.unit)
            rows += [{x: row.get(x) for x in declared} | cell for row in record.outcome.rows]
    rows += list(_failed_rows(failures, rows, design))
    return Results.from_rows(design, rows), tuple(failures)


def _failed_rows(
    failures: Sequence[FailedCell], rows: Sequence[Row], design: Design
) -> Iterator[Row]:
    """A scored failure stands for each unit of its condition, or else of the whole study."""
    units: defaultdict[tuple[Reading, ...], dict[Reading, None]] = defaultdict(dict)
    if failures and design.unit != "seed" and isinstance(design.on_failure, dict):
        for row in rows:
            units[tuple(row[factor] for factor in design.factors)][row[design.unit]] = None
    every = dict.fromkeys(itertools.chain(*units.values())) or {None: None}
    for failure in failures:
        own = units.get(tuple(failure.condition[factor] for factor in design.factors))
        for unit in own or every:
            yield {design.unit: unit, **failure.condition, "seed": failure.seed, FAILED: True}


def violations(
    study: Study,
    conditions: Sequence[Condition],
    results: Results,
    failures: Sequence[FailedCell],
    finished: Sequence[CellFinished],
    overruled: Container[Check] = (),
) -> tuple[str, ...]:
    """Why these results are not evidence. Empty when they are."""
    design = study.design
    found = [
        *_missing(design, conditions, results),
        *_failed(design, results, failures),
        *_scattered(design, results, finished),
        *unlike_steps(design, finished),
    ]
    if study.is_model_written or "substituted_data" not in overruled:
        found += _without_data(study, finished)
    if study.is_model_written:
        found += patterned_metrics(results, design)
    return tuple(found)


def _without_data(study: Study, finished: Sequence[CellFinished]) -> Iterator[str]:
    """A model is told what its code can read, so there whatever was denied counts."""
    measured = [record for record in finished if isinstance(record.outcome, Measured)]
    lacked = {path for record in measured for path in record.missing_data}
    remedy = (
        "list the data under `inputs`, or if the code needs none of it, say why in the task with "
        "`overrule: {substituted_data: WHY}`"
    )
    if study.is_model_written:
        lacked |= {path for record in measured for path in record.denied}
        remedy = "use only data that the task provides"
    if lacked:
        yield (
            f"the code could not read {listing(sorted(lacked), 5)} and reported metrics anyway, "
            f"so they may rest on substitute data; {remedy}"
        )


def _cell(condition: Condition, seed: Level) -> str:
    return f"({describe({**condition, 'seed': seed})})"


def _missing(design: Design, conditions: Sequence[Condition], results: Results) -> Iterator[str]:
    seen = results.labels["seed"]
    seeds = design.seeds if set(seen) <= set(design.seeds) else seen  # A pilot has its own.
    names = (*design.factors, "seed")
    present = {tuple(results.key(x, names).values()) for x in np.flatnonzero(results.cell_starts)}
    absent = [
        _cell(condition, seed)
        for condition, seed in itertools.product(conditions, seeds)
        if (*(condition[factor] for factor in design.factors), seed) not in present
    ]
    if absent:
        whole = counted(len(conditions) * len(seeds), "cell")
        yield f"the grid is partial: no result for {len(absent):,} of {whole}: {listing(absent, 5)}"


def _failed(design: Design, results: Results, failures: Sequence[FailedCell]) -> Iterator[str]:
    cells = int(results.cell_starts.sum())
    if not failures or (design.on_failure != "block" and len(failures) < cells):
        return
    named = listing((_cell(failure.condition, failure.seed) for failure in failures), 5)
    error = failures[0].error.strip()
    error = error if len(error) <= 2000 else f"{error[:300]}\n...\n{error[-1600:]}"
    remedy = "Fix the cause, or set `on_failure` to `exclude` or to the scores of a failure"
    if len(failures) == cells:
        remedy = "Fix the cause: whatever `on_failure` says, some cell has to succeed"
    whole = counted(cells, "cell")
    yield f"{len(failures):,} of {whole} failed: {named}. {remedy}. The first error was:\n{error}"


def _scattered(design: Design, results: Results, finished: Sequence[CellFinished]) -> Iterator[str]:
    """A machine's speed must not be mistaken for a method's, so a seed's cells share one."""
    timings = [name for name, metric in design.metrics.items() if metric.timing]
    if not timings or not finished:
        return
    nodes: defaultdict[int, set[str]] = defaultdict(set)
    for record in finished:
        if record.node:
            nodes[record.index % len(results.labels["seed"]) if design.paired else 0].add(
                record.node
            )
    if (most := max(map(len, nodes.values()), default=0)) > 1:
        yield (
            f"{listing(timings)} was timed on {most} different nodes, whose speeds may differ; "
            "run the compared cells again on one node"
        )
