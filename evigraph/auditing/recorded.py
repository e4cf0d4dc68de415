"""What a run folder has on record, for the model that rates a paper."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from evigraph.snapshots.snapshot import Snapshot
from evigraph_events.errors import InputError
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.nodes import Experiment, Finding, Hypothesis
from evigraph_events.study import Code, Table
from evigraph_paper.measurements import Measurements, mean_of
from evigraph_paper.sections.disclosures import dropped
from evigraph_paper.sections.listings import script
from evigraph_paper.sections.procedure import environments
from evigraph_paper.sections.rounds import best_patch, round_rows
from evigraph_paper.sources import Sources

LONGEST_FACT = 30_000
MOST_INTERVALS = 400
CURVE_POINTS = 12

_KEY = (
    "Code computed each analysis. An effect is left minus right, and low and high are its bounds, "
    "each one-sided at alpha (0.05 makes a 90% interval). The verdict is supported if the "
    "prediction is true beyond noise, unsupported (contradicted) if it is false beyond noise, "
    "mixed (inconclusive) if noise could turn it, and not_assessable if there is no valid bound. "
    "Each hypothesis is judged by itself. Pilots use other seeds, and only select hypotheses."
)

Fact = tuple[str, object]


def facts_of(run: Snapshot) -> Iterator[str]:
    """The task, plans, code, executions and analyses. The run's own claims are not evidence."""
    facts = [*_context(run), *_history(run), *_analyses(run)]
    for measured in _measurements(run):
        facts += [*_execution(run, measured), *_outputs(measured)]
    for kind, value in facts:
        if value:
            yield f"{kind}: {msgspec.json.encode(value).decode()}"[:LONGEST_FACT]


def _measurements(run: Snapshot) -> list[Measurements]:
    if not (executions := run.state.research.evidence):
        raise InputError(f"{run.folder} has no results; `evigraph status {run.folder}` says why")
    return [Measurements.read(execution, run.blobs) for execution in executions]


def _context(run: Snapshot) -> Iterator[Fact]:
    research = run.state.research
    yield "goal", research.task.goal
    yield "background of the task", research.task.background
    yield "the author's own account of what ran", research.task.methods
    if research.analysis:
        literature = research.analysis.literature
        yield "literature searched", literature.searched or "none"
        for work in literature.references:
            yield f"retrieved work {work.key}", [work.title, work.year, work.abstract]


def _history(run: Snapshot) -> Iterator[Fact]:
    research = run.state.research
    yield "run", {"status": run.state.status, "model": run.state.settings.model}
    if research.trajectory:
        yield "rounds (number, change, parent, outcome, score)", [*round_rows(research.trajectory)]
        yield "patch of the best round", best_patch(research, run.blobs).decode(errors="replace")
    if run.paper:
        sources = Sources(research, run.blobs)
        yield "environment", environments(sources)
        for hypothesis, fate in dropped(sources):
            yield f"hypothesis {hypothesis.id}, tried and dropped", [hypothesis.statement, fate]


def _analyses(run: Snapshot) -> Iterator[Fact]:
    yield "how to read the analyses", _KEY
    for node in (run.state.research.graph or Graph()).nodes:
        if isinstance(node, Hypothesis):
            when = "after results existed" if node.exploratory else "before its analysis"
            plan = {"statement": node.statement, "prediction": node.prediction, "by": node.origin}
            yield f"hypothesis {node.id}, registered {when}", plan
        elif isinstance(node, Experiment):
            yield f"protocol for {node.hypothesis}", node.protocol
        elif isinstance(node, Finding):
            yield f"analysis of {node.hypothesis}, {node.prediction}", node.judgement


def _execution(run: Snapshot, measured: Measurements) -> Iterator[Fact]:
    execution, source = measured.execution, measured.study.source
    status = {
        "conditions": len(measured.conditions),
        "seeds": measured.results.labels["seed"],
        "cells": measured.cells,
        "failed cells": execution.failures,
        "faults": execution.violations,
        "assurance": measured.study.assurance,
    }
    yield f"design of execution {execution.id}", measured.design
    yield f"status of execution {execution.id}", status
    yield "source of the results", source
    if isinstance(source, Table):
        from evigraph_paper.sections.table_protocol import protocol

        yield "what the harness did", protocol(source, measured.design)
    # Of a command's repository only the script is shown: the rest may be large, or be data.
    files = source.files if isinstance(source, Code) else dict(filter(None, [script(measured)]))
    for name, blob in files.items():
        if name.endswith(".py"):
            yield f"code that ran, {name}", run.blobs.text(blob)


def _outputs(measured: Measurements) -> Iterator[Fact]:
    """What the means, which every audit gives the judge, leave out."""
    results, design = measured.results, measured.design
    for condition in measured.conditions[: MOST_INTERVALS // len(design.reported)]:
        where, rows = measured.label(condition), results.rows(tuple(condition.items()))
        intervals = {
            metric: [_short(bound) for bound in bounds]
            for metric in design.reported
            if measured.count(metric, condition)
            and (bounds := measured.interval(mean_of(metric, condition)))
        }
        yield f"95% intervals of {where}", intervals
        for name, texts in results.texts.items():
            yield f"counts of {name} of {where}", Counter(str(texts[row]) for row in rows)
        for name, curve in design.curves.items():
            mean = results.mean_curve(name, condition)
            points = list(zip(curve.positions(len(mean)), map(_short, mean), strict=True))
            shown = points[: -1 : len(points) // CURVE_POINTS + 1] + points[-1:]
            yield f"mean {name} by {curve.x} of {where}", shown


def _short(value: float) -> float:
    return float(f"{value:.5g}")
