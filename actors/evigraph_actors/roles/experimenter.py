"""The experimenter runs the pilots, and then the kept hypotheses at full scale."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from evigraph_actors.steps.evidence_chain import ExecutionEvidence
from evigraph_actors.steps.execution import (
    Trial,
    assess,
    execute,
    extend,
    grid_of,
    next_id,
    run_trial,
    union,
)
from evigraph_actors.steps.further_look import further_cells, looked_at
from evigraph_actors.turn import BlockedError, Turn, together
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_analysis.validity.identical_arms import withheld
from evigraph_analysis.verdicts import judge
from evigraph_events.catalogue import Answer, LookRequested, LookTaken, PilotsRan, StudyExecuted
from evigraph_events.effects import ApprovalAnswered, ApprovalRequested
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.nodes import Claim, Experiment, Finding, Hypothesis, Node
from evigraph_events.research import Look, PilotResult
from evigraph_events.study import Code, Study, Supplied, Table
from evigraph_events.values import Condition
from evigraph_sandbox.tables.layout import PILOT_SHARE


def pilot(turn: Turn) -> list[Answer]:
    """All directions run at once, on seeds that full scale never uses."""
    research = turn.research
    registered, directions = research.screening.registered, research.screening.directions or ()
    design, first = registered.design, research.fresh_seed
    seeds = tuple(range(first, first + (research.task.pilot.seeds if directions else 1)))
    if source := registered.source:
        if isinstance(source, Table) and len(directions) > research.task.pilot.keep:
            # Rows that chose a hypothesis would flatter it.
            source = replace(source, pilot_share=PILOT_SHARE)
        study = Study(design, source, research.task.runtime)
        conditions = union(design, *(direction.conditions for direction in directions))
        trial = run_trial(turn, "cells", "pilot", study, conditions, seeds)
    else:
        from evigraph_actors.steps.experiment_code import ENTRY, implement, time_faults

        # New code is tried on every condition, so that it fails here and not at full scale.
        def attempt(step: str, study: Study) -> tuple[Trial, tuple[str, ...]]:
            trial = run_trial(turn, step, "pilot", study, design.conditions(), seeds)
            return trial, trial.violations or time_faults(turn, [trial])

        blank = Study(design, Code(ENTRY, {}, "model"), research.task.runtime)
        trial, _ = implement(turn, blank, registered.hypotheses, attempt)
    return [PilotsRan(trial.request.study, seeds, (*_judged(turn, trial),), trial.violations)]


def _judged(turn: Turn, whole: Trial) -> Iterator[PilotResult]:
    screening, study = turn.research.screening, whole.request.study
    predictions = {h.id: h.prediction for h in screening.registered.hypotheses}
    for direction in screening.directions or ():
        trial = assess(turn, whole.request, whole.finished, direction.conditions)
        for member in direction.members:
            expression = parse_prediction(predictions[member], study.design)
            if fault := "; ".join(trial.violations) or withheld(expression, trial.results, study):
                yield PilotResult(member, None, fault)
            else:
                yield PilotResult(member, judge(expression, trial.results, study.design))


def evaluate(turn: Turn) -> list[Answer]:
    """Every experiment that has no cells yet, side by side."""
    research, graph = turn.research, turn.research.staged()
    waiting = {experiment.hypothesis for experiment in research.pending}
    current = {h.id: h for h in graph.of(Hypothesis) if h.id in waiting}
    grids = []
    for _, protocol in research.protocols:
        own = [current[h.id] for h in protocol.hypotheses if h.id in current]
        if hypotheses := own if research.graph else protocol.hypotheses:
            grids.append(
                (protocol.study, grid_of(research, protocol.study.design, hypotheses), hypotheses)
            )
    ran = [
        (study, conditions)
        for study, conditions, _ in grids
        if not isinstance(study.source, Supplied)
    ]
    if turn.settings.approve and ran:
        _seek_approval(turn, ran, [h for *_, hypotheses in grids for h in hypotheses])

    def run(place: int) -> Answer:
        study, conditions, hypotheses = grids[place]
        step, name = f"cells{place or ''}", next_id(turn, place)
        predictions = [hypothesis.prediction for hypothesis in hypotheses]
        return StudyExecuted(execute(turn, step, name, study, conditions, predictions))

    return together(run, range(len(grids)))


def look_again(turn: Turn) -> list[Answer]:
    """More seeds for the open verdicts. Every chain on those cells is then judged on them all."""
    request, graph = turn.open.request, turn.research.staged()
    assert isinstance(request, LookRequested)
    before = {finding.hypothesis: finding.judgement.verdict for finding in graph.of(Finding)}
    answers: list[Answer] = []
    for old, wanted in further_cells(turn.research, turn.blobs, request.seeds):
        name = next_id(turn, len(answers))
        study = replace(
            old.execution.study, design=looked_at(old.design, request.seeds, turn.research)
        )
        start = replace(old.execution, id=name, study=study, extends=old.execution.id)
        execution, _ = extend(turn, name, start, old.results, wanted)
        answers.append(StudyExecuted(execution))
        graph = _judged_again(graph, old.execution.id, ExecutionEvidence(execution, turn.blobs))
    return [*answers, LookTaken(Look(request.seeds, before), graph)]


def _judged_again(graph: Graph, old: str, evidence: ExecutionEvidence) -> Graph:
    new: dict[str, Node] = {}
    for experiment in graph.of(Experiment):
        if experiment.execution == old:
            (hypothesis,) = graph.above(experiment.id, Hypothesis)
            new[experiment.id] = evidence.experiment(experiment.id, hypothesis)
            for node in graph.below(experiment.id, Finding):
                new[node.id] = finding = evidence.finding(node.id, hypothesis)
                new |= {x.id: evidence.claim(x.id, finding) for x in graph.below(node.id, Claim)}
    return Graph(tuple(new.get(node.id, node) for node in graph.nodes), graph.edges)


def _seek_approval(
    turn: Turn, grids: Sequence[tuple[Study, Sequence[Condition]]], hypotheses: Iterable[Hypothesis]
) -> None:
    cells = sum(len(conditions) * len(study.design.seeds) for study, conditions in grids)
    most = "up to " * any(study.design.looks for study, _ in grids)
    lines = [f"{h.id}: {h.statement}\n    {h.prediction}" for h in hypotheses]
    question = "\n".join(
        [f"Run {most}{cells} cells at full scale to test these hypotheses?", *lines]
    )
    request = ApprovalRequested(turn.effect_id("approval"), question)
    (answer,) = turn.outcomes(request, ApprovalAnswered)
    if not answer.approved:
        raise BlockedError(f"the full-scale run was not approved. {answer.comment}".strip())
