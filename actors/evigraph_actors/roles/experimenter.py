"""The experimenter runs the pilots, and then the kept hypotheses at full scale."""

from collections.abc import Iterator

from msgspec.structs import replace

from evigraph_actors.steps.evidence_chain import ExecutionEvidence
from evigraph_actors.steps.execution import (
    Trial,
    assess,
    conditions_of,
    execute,
    extend,
    next_id,
    run_trial,
    union,
)
from evigraph_actors.steps.further_look import further_cells, looked_at
from evigraph_actors.turn import BlockedError, Turn
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_analysis.validity.identical_arms import withheld
from evigraph_analysis.verdicts import judge
from evigraph_events.catalogue import Answer, LookRequested, LookTaken, PilotsRan, StudyExecuted
from evigraph_events.effects import ApprovalAnswered, ApprovalRequested
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.nodes import Claim, Experiment, Finding, Hypothesis, Node
from evigraph_events.research import Look, PilotResult
from evigraph_events.study import Study, Supplied, Table
from evigraph_sandbox.tables.layout import PILOT_SHARE


def pilot(turn: Turn) -> list[Answer]:
    """All directions run at once, on seeds that full scale never uses."""
    research = turn.research
    registered, directions = research.screening.registered, research.screening.directions or ()
    design, first = registered.design, max(registered.design.seeds) + 1
    seeds = tuple(range(first, first + (research.task.pilot.seeds if directions else 1)))
    if source := registered.source:
        if isinstance(source, Table) and len(directions) > research.task.pilot.keep:
            # Rows that chose a hypothesis would flatter it.
            source = replace(source, pilot_share=PILOT_SHARE)
        study = Study(design, source, research.task.runtime)
        conditions = union(design, *(direction.conditions for direction in directions))
        trial = run_trial(turn, "cells", "pilot", study, conditions, seeds)
    else:
        from evigraph_actors.steps.experiment_code import implement

        # New code is tried on every condition, so that it fails here and not at full scale.
        def attempt(step: str, study: Study) -> tuple[Trial, tuple[str, ...]]:
            trial = run_trial(turn, step, "pilot", study, design.conditions(), seeds)
            return trial, trial.violations

        earlier = [s.pilots.study.source for s in research.superseded if s.pilots]
        previous = earlier[-1] if earlier else None
        trial = implement(turn, design, registered.hypotheses, attempt, previous)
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
    research = turn.research
    registered, pilots = research.screening.registered, research.screening.pilots
    source = pilots.study.source if pilots else registered.source
    assert source and research.analysis
    study = Study(registered.design, source, research.task.runtime)
    conditions = union(
        study.design,
        () if research.task.candidates else research.analysis.design.conditions(),
        *(conditions_of(hypothesis.prediction, study.design) for hypothesis in research.kept),
    )
    if turn.settings.approve and not isinstance(source, Supplied):
        _seek_approval(turn, len(conditions) * len(study.design.seeds))
    predictions = [hypothesis.prediction for hypothesis in research.kept]
    return [StudyExecuted(execute(turn, "cells", study, conditions, predictions))]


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


def _seek_approval(turn: Turn, cells: int) -> None:
    lines = [f"{h.id}: {h.statement}\n    {h.prediction}" for h in turn.research.kept]
    most = "up to " * bool(turn.research.screening.registered.design.looks)
    question = "\n".join(
        [f"Run {most}{cells} cells at full scale to test these hypotheses?", *lines]
    )
    request = ApprovalRequested(turn.effect_id("approval"), question)
    (answer,) = turn.outcomes(request, ApprovalAnswered)
    if not answer.approved:
        raise BlockedError(f"the full-scale run was not approved. {answer.comment}".strip())
