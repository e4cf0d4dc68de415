"""The recorded code and inputs, with a driver that needs no EviGraph to run them again."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from importlib.metadata import packages_distributions
from importlib.resources import files as package_files

import msgspec

from evigraph.exports.standalone.plan import PLAN, Cell, Plan, Row, as_json
from evigraph_actors.effects.cells.entry_points import programs_of
from evigraph_analysis.python_imports import libraries
from evigraph_events.blobs import Blobs
from evigraph_events.effects import CellsRequested, Environment
from evigraph_events.errors import InputError
from evigraph_events.research import Execution
from evigraph_events.study import Code, Command, Supplied, Table
from evigraph_paper.measurements import Measurements

_HARNESS = "study_harness"
_OWN, _SANDBOX = "evigraph.exports.standalone", "evigraph_sandbox"
_TABLE_DATA = "table.parquet"
_TABLE_PACKAGES = ("msgspec", "numpy", "pandas", "pyarrow", "pydantic", "scipy", "sklearn")


@dataclass
class PortableStudy:
    files: dict[str, bytes] = field(default_factory=dict)
    executables: list[str] = field(default_factory=list)
    recorded: list[tuple[Plan, list[Row]]] = field(default_factory=list)
    """Each execution's plan, with the rows that the run recorded for it."""


def portable_study(executions: Sequence[Measurements], blobs: Blobs) -> PortableStudy:
    """The first execution's files lie at the top, and each other's in a folder of its id."""
    study = PortableStudy()
    for place, measured in enumerate(executions):
        execution, rows = measured.execution, measured.results.as_rows()
        folder, own = f"{execution.id}/" if place else "", _own_files(execution, blobs)
        study.files |= {folder + name: data for name, data in own.items()}
        study.executables += [folder + x for x in execution.study.executables if x in own]
        study.recorded.append((_plan(execution, folder, list(own), rows, blobs), rows))
    plans = [plan for plan, _ in study.recorded]
    if ran := [each.execution for each, plan in zip(executions, plans, strict=True) if plan.cells]:
        driver = dict(_driver(plans, ran, blobs))
        if taken := sorted(driver.keys() & study.files.keys()):
            raise InputError(f"the study has a file {taken[0]}, and so has the exported driver")
        study.files |= driver
    return study


def _own_files(execution: Execution, blobs: Blobs) -> dict[str, bytes]:
    match source := execution.study.source:
        case Code() | Command():
            named = source.files | execution.study.runtime.inputs | execution.study.runtime.prepared
        case Table():
            named = {_TABLE_DATA: source.data}
        case Supplied():
            named = {source.name.rpartition("/")[2]: source.original}
    return {name: blobs.get(blob) for name, blob in named.items()}


def _plan(
    execution: Execution, folder: str, files: list[str], rows: list[Row], blobs: Blobs
) -> Plan:
    design, runtime = execution.study.design, execution.study.runtime
    is_timed = any(metric.timing for metric in design.metrics.values())
    return Plan(
        execution=execution.id,
        experiment=design.name,
        factors=list(design.factors),
        unit=design.unit,
        metrics={name: metric.direction for name, metric in design.metrics.items()},
        units={name: metric.unit for name, metric in design.metrics.items() if metric.unit},
        summaries=msgspec.to_builtins(design.summaries),
        labels=list(design.labels),
        curves={
            name: {
                "axis": curve.x,
                "x": curve.positions(len(curve.at) or max(len(row[name]) for row in rows)),
            }
            for name, curve in design.curves.items()
        },
        folder=folder,
        files=[*files, *runtime.shared_inputs],
        threads=runtime.cpus,
        most_at_once=1 if is_timed or runtime.gpus else runtime.max_parallel,
        cells=list(_cells(execution, rows, blobs)),
        supplied=rows if isinstance(execution.study.source, Supplied) else [],
    )


def _cells(execution: Execution, rows: list[Row], blobs: Blobs) -> Iterator[Cell]:
    study = execution.study
    if isinstance(study.source, Supplied):
        return
    failed = defaultdict(list)
    for row in rows if execution.failures else ():
        if row["failed"]:
            failed[*(row[factor] for factor in study.design.factors), row["seed"]].append(row)
    for grid in execution.grids():
        request = CellsRequested("", "full", study, *grid)
        for index, program in enumerate(_programs(request, blobs)):
            condition, seed = request.cell(index)
            yield Cell(condition, seed, program, failed.get((*condition.values(), seed), []))


def _programs(request: CellsRequested, blobs: Blobs) -> Iterator[dict[str, object]]:
    """For each cell, the name of a function in `cells.py`, with its arguments."""
    if isinstance(table := request.study.source, Table):
        from evigraph_actors.studies.table.conditions import layout

        shared = {"data": _TABLE_DATA, "seeds": request.seeds}
        shared |= {"layout": msgspec.to_builtins(layout(table, request.study.design))}
        for condition, seed in map(request.cell, range(request.size)):
            recipe = table.recipes[str(condition["condition"])]
            yield {"fit": {**shared, "recipe": recipe, "seed": seed}}
    else:
        for program in map(programs_of(request, blobs).program, range(request.size)):
            yield {type(program).__name__.lower(): msgspec.to_builtins(program)}


def _driver(plans: list[Plan], ran: list[Execution], blobs: Blobs) -> Iterator[tuple[str, bytes]]:
    """Copies of the modules that ran the cells, so that both ways run the same code."""
    own, sandbox = package_files(_OWN), package_files(_SANDBOX)
    modules = {
        "run_study.py": own / "run_study.py",
        f"{_HARNESS}/calling.py": sandbox / "calling.py",
    }
    names = ["__init__.py", "cells.py", "metrics.py", "plan.py"]
    modules |= {f"{_HARNESS}/{name}": own / name for name in names}
    if any(isinstance(execution.study.source, Table) for execution in ran):
        tables = sorted((sandbox / "tables").iterdir(), key=lambda module: module.name)
        modules |= {f"{_HARNESS}/tables/{m.name}": m for m in tables if m.name.endswith(".py")}
    for name, module in modules.items():
        text = module.read_text("utf-8")
        yield name, text.replace(_OWN, _HARNESS).replace(_SANDBOX, _HARNESS).encode()
    yield f"{_HARNESS}/{PLAN}", as_json([asdict(plan) for plan in plans])
    required = dict.fromkeys(line for each in ran for line in _requirements(each, blobs))
    yield f"{_HARNESS}/requirements.txt", "".join(required).encode()


def _requirements(execution: Execution, blobs: Blobs) -> Iterator[str]:
    """What the task requires and what its code imports, at the versions that ran."""
    source, imported = execution.study.source, set(_TABLE_PACKAGES)
    if isinstance(source, Code | Command):
        imported = {name.partition(".")[0] for name in libraries(source.files, blobs)}
    homes = packages_distributions()
    wanted = {
        re.sub(r"[_.]+", "-", x).lower() for name in imported for x in homes.get(name, [name])
    }
    yield from (f"{line}\n" for line in execution.study.runtime.requirements)
    for blob in execution.environments[:1]:
        packages = blobs.value(blob, Environment).packages
        yield from (f"{name}=={packages[name]}\n" for name in sorted(wanted & packages.keys()))
