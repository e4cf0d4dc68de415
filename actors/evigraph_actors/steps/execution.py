"""Execute cells, and find out whether what came back is evidence."""

import itertools
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, cast

from msgspec.structs import replace

from evigraph_actors.steps.setup import prepared
from evigraph_actors.turn import Turn, together
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_analysis.results import Results
from evigraph_analysis.validity.curve_steps import observed_curves
from evigraph_analysis.validity.execution import collect, violations
from evigraph_analysis.validity.resplits import observed_resplits
from evigraph_analysis.verdicts import next_look
from evigraph_events.effects import CellFinished, CellsRequested
from evigraph_events.exhibits import Picture
from evigraph_events.graph.nodes import Hypothesis
from evigraph_events.research import Execution, FailedCell
from evigraph_events.state import Research
from evigraph_events.study import Design, Resplit, Study, Supplied, Table
from evigraph_events.values import Blob, Condition, Level

LOOK_SHARE = 0.2
PICTURES_KEPT = 200
"""Of one execution. They are those of its first conditions."""

Wanted = Sequence[tuple[tuple[Condition, ...], int]]
"""Conditions, and the count of seeds that they are to reach."""


def key(condition: Condition) -> tuple[Level, ...]:
    return tuple(condition.values())


def union(design: Design, *groups: Iterable[Condition]) -> tuple[Condition, ...]:
    """Each of these conditions once, in grid order."""
    wanted = {key(condition) for group in groups for condition in group}
    return tuple(condition for condition in design.conditions() if key(condition) in wanted)


def conditions_of(prediction: str, design: Design) -> tuple[Condition, ...]:
    return parse_prediction(prediction, design).conditions


def grid_of(
    research: Research, design: Design, hypotheses: Iterable[Hypothesis]
) -> tuple[Condition, ...]:
    """What runs at full scale: the whole design, but of candidates only what those kept read."""
    assert research.analysis
    whole = design.conditions()
    if design.name == research.analysis.design.name:
        whole = () if research.task.candidates else research.analysis.design.conditions()
    return union(design, whole, *(conditions_of(h.prediction, design) for h in hypotheses))


@dataclass(frozen=True)
class Trial:
    request: CellsRequested
    finished: Sequence[CellFinished]
    results: Results
    failures: tuple[FailedCell, ...]
    violations: tuple[str, ...]

    @property
    def cpu_seconds(self) -> float:
        return sum(cell.cpu_seconds for cell in self.finished)

    @property
    def pictures(self) -> Iterator[Picture]:
        """Those of each condition's first seed that did not fail."""
        failed = {(key(cell.condition), cell.seed) for cell in self.failures}
        shown = set()
        for cell in sorted(self.finished, key=lambda cell: cell.index):
            condition, seed = self.request.cell(cell.index)
            if key(condition) not in shown and (key(condition), seed) not in failed:
                shown.add(key(condition))
                yield from (Picture(x, condition, seed, blob) for x, blob in cell.pictures.items())


def run_trial(
    turn: Turn,
    step: str,
    stage: Literal["pilot", "full", "tryout"],
    study: Study,
    conditions: tuple[Condition, ...],
    seeds: tuple[int, ...],
    pictured: Container[Condition] = (),
) -> Trial:
    overrides = turn.research.task.pilot.overrides if stage == "pilot" else {}
    study, fault = prepared(turn, study)
    places = tuple(place for place, condition in enumerate(conditions) if condition in pictured)
    request = CellsRequested(
        turn.effect_id(step), stage, study, conditions, seeds, overrides, places
    )
    if fault:
        return Trial(request, (), *collect(request, ()), (fault,))
    return assess(turn, request, turn.outcomes(request, CellFinished), conditions)


def assess(
    turn: Turn,
    request: CellsRequested,
    finished: Sequence[CellFinished],
    conditions: tuple[Condition, ...],
) -> Trial:
    """What the cells of these conditions show, whatever became of the request's other cells."""
    wanted = set(map(key, conditions))
    finished = [cell for cell in finished if key(request.cell(cell.index)[0]) in wanted]
    results, failures = collect(request, finished)
    overruled = turn.research.task.overruled
    found = violations(request.study, conditions, results, failures, finished, overruled)
    return Trial(request, finished, results, failures, found)


def execute(
    turn: Turn,
    step: str,
    name: str,
    study: Study,
    conditions: tuple[Condition, ...],
    predictions: Iterable[str],
) -> Execution:
    """The study at full scale, with more seeds for as long as its plan has any for an open verdict.

    Supplied results are taken as they are, and nothing runs.
    """
    seeds = study.design.first_seeds
    if isinstance(study.source, Supplied):
        failures, found = _unfinished(turn, study, study.source)
        return Execution(name, study, conditions, seeds, study.source.results, failures, found)
    pictured = _pictured(study.design, conditions)
    trial = run_trial(turn, step, "full", _on_seeds(study, seeds), conditions, seeds, pictured)
    study = replace(trial.request.study, design=_as_observed(trial, study))
    blob, environments = turn.blobs.put(trial.results.encode()), _environments([trial])
    execution = Execution(
        name, study, conditions, seeds, blob, trial.failures, trial.violations, environments
    )
    execution = replace(execution, pictures=_in_order(execution, trial.pictures))
    design, results = study.design, trial.results
    expressions = [parse_prediction(text, design) for text in predictions if design.looks]
    ran = set(map(key, conditions))
    expressions = [x for x in expressions if ran.issuperset(map(key, x.conditions))]
    for look in itertools.count(2):
        wanted = [] if execution.violations else list(next_look(expressions, results, design))
        cost = new_cells(execution, wanted) * trial.cpu_seconds / trial.request.size
        if not wanted or is_dear(turn, f"{step}.look{look}", cost):
            break
        execution, results = extend(turn, f"{step}.look{look}", execution, results, wanted)
    return execution


def new_cells(execution: Execution, wanted: Wanted) -> int:
    return sum(_counts(execution, wanted).values()) - sum(execution.seed_counts)


def is_dear(turn: Turn, step: str, cpu_seconds: float) -> bool:
    """A look may take only a part of the time that is left, as further rounds need some too."""
    return cpu_seconds > turn.cpu_left * LOOK_SHARE and not turn.has_begun(step)


def next_id(turn: Turn, made: int = 0) -> str:
    return f"X{len(turn.research.executions) + made + 1}"


def extend(
    turn: Turn,
    step: str,
    execution: Execution,
    results: Results,
    wanted: Wanted,
) -> tuple[Execution, Results]:
    """The execution with these conditions brought up to these counts of seeds."""
    study, seeds = execution.study, execution.study.design.seeds
    had = dict(zip(map(key, execution.conditions), execution.seed_counts, strict=True))
    counts = _counts(execution, wanted)
    grids: defaultdict[tuple[int, int], list[Condition]] = defaultdict(list)
    for condition in execution.conditions:
        if (span := (had[key(condition)], counts[key(condition)]))[0] < span[1]:
            grids[span].append(condition)

    shown = [picture.condition for picture in execution.pictures]
    lacking = [x for x in _pictured(study.design, execution.conditions) if x not in shown]

    def run(span: tuple[int, int]) -> Trial:
        new, name = seeds[slice(*span)], f"{step}.{span[0]}-{span[1]}"
        conditions = tuple(grids[span])
        return run_trial(turn, name, "full", _on_seeds(study, new), conditions, new, lacking)

    trials = together(run, grids)
    rows = (row for each in (results, *(x.results for x in trials)) for row in each.as_rows())
    results = Results.from_rows(study.design, rows)
    # That all of a few new cells failed is no fault, where failures have a meaning.
    lenient = study.design.on_failure != "block"
    judged = (x for x in trials if not (lenient and len(x.failures) == len(x.finished)))
    return replace(
        execution,
        seeds=seeds[: max(counts.values())],
        counts=tuple(counts.values()) if len(set(counts.values())) > 1 else (),
        results=turn.blobs.put(results.encode()),
        failures=execution.failures + tuple(x for trial in trials for x in trial.failures),
        violations=tuple(dict.fromkeys(x for trial in judged for x in trial.violations)),
        environments=_environments(trials, execution.environments),
        pictures=_in_order(execution, execution.pictures, *(trial.pictures for trial in trials)),
    ), results


def _pictured(design: Design, conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    return conditions[: PICTURES_KEPT // len(design.pictures)] if design.pictures else ()


def _in_order(execution: Execution, *groups: Iterable[Picture]) -> tuple[Picture, ...]:
    names, conditions = list(execution.study.design.pictures), execution.conditions
    pictures = itertools.chain(*groups)
    return (*sorted(pictures, key=lambda x: (names.index(x.name), conditions.index(x.condition))),)


def _counts(execution: Execution, wanted: Wanted) -> dict[tuple[Level, ...], int]:
    counts = dict(zip(map(key, execution.conditions), execution.seed_counts, strict=True))
    for conditions, count in wanted:
        counts |= {x: max(counts[x], count) for x in map(key, conditions)}
    return counts


def _on_seeds(study: Study, seeds: tuple[int, ...]) -> Study:
    return replace(study, design=replace(study.design, seeds=seeds))


def _environments(trials: Sequence[Trial], known: Iterable[Blob] = ()) -> tuple[Blob, ...]:
    used = {*known, *(cell.environment for trial in trials for cell in trial.finished)}
    return tuple(sorted(used, key=lambda blob: blob.blob))


def _as_observed(trial: Trial, study: Study) -> Design:
    """With the steps that curves were logged at, and the re-splits of the harness or the cells."""
    design = replace(study.design, curves=observed_curves(study.design, trial.finished))
    seen = observed_resplits(trial.request, trial.finished)
    if isinstance(study.source, Table):
        seen = (Resplit({}, design.test_fraction or 0.0, observed=True),)
    return replace(design, resplits=(*(x for x in design.resplits if not x.observed), *seen))


def _unfinished(
    turn: Turn, study: Study, supplied: Supplied
) -> tuple[tuple[FailedCell, ...], tuple[str, ...]]:
    """A supplied row with no result is a failed cell, and `on_failure` says what that means."""
    results, error = (
        Results.decode(turn.blobs.get(supplied.results)),
        f"no result in {supplied.name}",
    )
    failures = tuple(
        FailedCell(
            results.key(row, study.design.factors),
            cast(int, results.key(row, ["seed"])["seed"]),
            error,
        )
        for row in (results.failed & results.cell_starts).nonzero()[0]
    )
    return failures, violations(study, (), results, failures, ()) if failures else ()
