"""Execute a run's full-scale cells again, from its recorded code and data, and compare."""

import math
import tempfile
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

import msgspec

from evigraph.runs.run import Run
from evigraph.runs.trust import check_trusted, inherited
from evigraph.snapshots.snapshot import Folder
from evigraph_actors.hosts import Host, open_host
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_analysis.joint_results import joint_results
from evigraph_analysis.results import Results
from evigraph_analysis.validity.execution import collect
from evigraph_analysis.verdicts import judge
from evigraph_events.effects import CellFinished, CellsRequested, Environment
from evigraph_events.errors import InputError
from evigraph_events.graph.nodes import Finding
from evigraph_events.research import Execution, FailedCell
from evigraph_events.study import Design, Supplied
from evigraph_events.values import Blob, Level

TOLERANCE = 1e-9


class Change(msgspec.Struct, frozen=True):
    what: str
    recorded: Level
    reproduced: Level


class Reproduction(msgspec.Struct, frozen=True):
    ok: bool
    """No value and no verdict differs. Another environment is reported, and is no failure."""
    cells: int
    values: list[Change]
    verdicts: list[Change]
    environment: list[Change]
    errors: list[str]


def reproduce(folder: Folder, *, ray: str = "local", trust: bool = False) -> Reproduction:
    """Run every cell again in the sandbox, past the cache. The run folder is not written to."""
    run = Run(folder)
    research = run.state.research
    executions = [x for x in research.evidence if not isinstance(x.study.source, Supplied)]
    if not research.evidence:
        raise InputError(f"{run.folder} has no full-scale cells; `evigraph status` says why")
    if not executions:
        raise InputError(
            f"the results of {run.folder} were supplied, so it has no cells to execute"
        )
    if not trust:
        check_trusted(folder, inherited(run.state.settings, model="none", ray=ray))
    cells, errors = 0, list[str]()
    values, environment, again = list[Change](), list[Change](), dict[str, Results]()
    with open_host(ray) as host:
        for execution in executions:
            rows, used, failures = [], set[Blob](), list[FailedCell]()
            for grid in execution.grids():
                request = CellsRequested("reproduce", "full", execution.study, *grid)
                finished = _execute(host, run, request)
                part, failed = collect(request, finished)
                cells += len(finished)
                rows += part.as_rows()
                failures += failed
                used |= {cell.environment for cell in finished}
            recorded = Results.decode(run.blobs.get(execution.results))
            again[execution.id] = results = Results.from_rows(execution.study.design, rows)
            values += _values(recorded, results, execution)
            environment += _environment(run, execution, used)
            errors += [f.error for f in failures if f not in execution.failures]
    errors, verdicts = list(dict.fromkeys(errors)), list(_verdicts(run, again))
    return Reproduction(not values and not verdicts, cells, values, verdicts, environment, errors)


def _execute(host: Host, run: Run, request: CellsRequested) -> list[CellFinished]:
    with tempfile.TemporaryDirectory(prefix="evigraph-") as work:
        batches = host.cells(
            request,
            range(request.size),
            run.blobs,
            settings=run.state.settings,
            work=Path(work),
            cache=False,
        )
        return sorted((cell for batch in batches for cell in batch), key=lambda cell: cell.index)


def _by_cell(results: Results, design: Design) -> dict[str, Level]:
    """Timings never repeat, so only their verdicts are compared."""
    columns = results.columns()
    keys = [
        name for name in dict.fromkeys([*design.factors, "seed", design.unit]) if name in columns
    ]
    cells = [
        ", ".join(f"{name}={level}" for name, level in zip(keys, row, strict=True))
        for row in zip(*(columns[name] for name in keys), strict=True)
    ]
    untimed = [name for name, metric in design.metrics.items() if not metric.timing]
    return {
        f"{name} at {cell}": value
        for name in (*untimed, *design.labels)
        for cell, value in zip(cells, columns[name], strict=True)
    } | {
        f"{name}[{place}] at {cell}": value
        for name, curves in results.curves.items()
        for cell, curve in zip(cells, curves, strict=True)
        for place, value in enumerate(curve.tolist())
    }


def _values(recorded: Results, reproduced: Results, execution: Execution) -> Iterator[Change]:
    old, new = (_by_cell(results, execution.study.design) for results in (recorded, reproduced))
    for what in old | new:
        a, b = old.get(what), new.get(what)
        is_close = (
            isinstance(a, float) and isinstance(b, float) and math.isclose(a, b, rel_tol=TOLERANCE)
        )
        if a != b and not is_close:
            yield Change(what, a, b)


def _verdicts(run: Run, again: Mapping[str, Results]) -> Iterator[Change]:
    """Both are judged now, so that another release's statistics are not taken for a change."""
    executions = run.state.research.executions
    recorded = cache(lambda name: Results.decode(run.blobs.get(executions[name].results)))
    for finding in run.state.research.staged(0).of(Finding):
        execution = executions[finding.execution]
        design = execution.study.design
        parts = [again[name] if name in again else recorded(name) for name in execution.rests_on]
        both = (recorded(execution.id), joint_results(design, parts) if design.parts else parts[0])
        prediction = parse_prediction(finding.prediction, design)
        old, new = (judge(prediction, results, design).verdict for results in both)
        if old != new:
            yield Change(finding.hypothesis, old, new)


def _environment(run: Run, execution: Execution, now: set[Blob]) -> Iterator[Change]:
    def facts(blobs: set[Blob]) -> dict[str, str]:
        seen: dict[str, set[str]] = {}
        for found in (run.blobs.value(blob, Environment) for blob in blobs):
            pairs = {"python": found.python, "hardware": found.hardware, **found.packages}
            for name, value in pairs.items():
                seen.setdefault(name, set()).add(value)
        return {name: ", ".join(sorted(values)) for name, values in seen.items()}

    old, new = facts(set(execution.environments)), facts(now)
    yield from (Change(n, old.get(n), new.get(n)) for n in old | new if old.get(n) != new.get(n))
