"""plan.json: each experiment in a form that the exported driver runs and a person can read."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict

import msgspec

from evigraph.exports.layout import TABLE_DATA, Experiment, File, listed
from evigraph.exports.readable_json import readable_json
from evigraph.exports.standalone.plan import Plan, Row
from evigraph_events.research import Execution
from evigraph_events.study import Code, Command, Study, Supplied, Table
from evigraph_events.values import Condition


def plan_of(experiment: Experiment, rows: list[Row], everything: set[tuple[str, File]]) -> Plan:
    execution = experiment.execution
    design, runtime = execution.study.design, execution.study.runtime
    timings = [name for name, metric in design.metrics.items() if metric.timing]
    source, supplied = execution.study.source, ""
    if isinstance(source, Supplied):
        supplied = f"{experiment.folder}/{source.name.rpartition('/')[2]}.rows.json"
    return Plan(
        name=experiment.name,
        experiment=design.name,
        execution=execution.id,
        factors=list(design.factors),
        metrics={name: metric.direction for name, metric in design.metrics.items()},
        program={key: value for key, value in _program(execution.study).items() if value},
        files=listed(experiment.places, everything),
        files_at={level: listed(x, everything) for level, x in experiment.places_at.items()},
        grids=[] if supplied else list(_grids(execution)),
        unit=design.unit,
        units={name: metric.unit for name, metric in design.metrics.items() if metric.unit},
        timings=timings,
        summaries=msgspec.to_builtins(design.summaries),
        labels=list(design.labels),
        curves={
            name: {
                "axis": curve.x,
                "x": curve.positions(len(curve.at) or max(len(row[name]) for row in rows)),
            }
            for name, curve in design.curves.items()
        },
        threads=runtime.cpus,
        most_at_once=1 if timings or runtime.gpus else runtime.max_parallel,
        failed=[row for row in rows if row["failed"]]
        if execution.failures and not supplied
        else [],
        supplied=supplied,
    )


def _program(study: Study) -> Row:
    design, program = study.design, _returning_program(study)
    if not (program and design.reads_logs):
        return program
    read = {key: getattr(design, key) for key in ("metrics", "curves", "labels", "steps", "unit")}
    stated = msgspec.to_builtins(read)
    for key in ("metrics", "curves"):
        stated[key] = {name: {k: v for k, v in x.items() if v} for name, x in stated[key].items()}
    return program | {"way": "logs", "spellings": design.spellings, "design": stated}


def _returning_program(study: Study) -> Row:
    design = study.design
    match source := study.source:
        case Code():
            return {"way": "function", "entry": source.entry, "settings": design.settings}
        case Command():
            command = {"command": source.template, "metrics_file": source.metrics_file}
            values = {"settings": design.settings, "spellings": design.spellings}
            return {"way": "command", **command, **values}
        case Table():
            from evigraph_actors.studies.table.conditions import layout

            return {
                "way": "table",
                "data": TABLE_DATA,
                "layout": msgspec.to_builtins(layout(source, design)),
                "recipes": {level: json.loads(text) for level, text in source.recipes.items()},
            }
    return {}


def _grids(execution: Execution) -> Iterator[Row]:
    """First the seeds that every condition ran, then those that were added to some."""
    counted = list(zip(execution.conditions, execution.seed_counts, strict=True))
    for start, end in itertools.pairwise([0, *sorted(set(execution.seed_counts))]):
        for levels in _products([condition for condition, count in counted if count >= end]):
            yield {"levels": levels, "seeds": execution.seeds[start:end]}


def _products(conditions: Sequence[Condition]) -> list[Row]:
    """Few full grids that together hold just these conditions."""
    grids: list[Row] = [{name: (level,) for name, level in x.items()} for x in conditions]
    for factor in reversed(conditions[0]):
        alike = defaultdict(list)
        for grid in grids:
            alike[*(levels for name, levels in grid.items() if name != factor)].append(grid)
        grids = [
            group[0] | {factor: tuple(level for grid in group for level in grid[factor])}
            for group in alike.values()
        ]
    return grids


def plan_file(plans: Iterable[Plan]) -> bytes:
    """What is at its default is left out."""
    defaults = asdict(Plan("", "", "", [], {}))
    required = ("name", "experiment", "execution", "factors", "metrics")
    short = [
        {key: x for key, x in asdict(plan).items() if key in required or x != defaults[key]}
        for plan in plans
    ]
    return readable_json(short)
