"""The experimenter runs the pilots, and then the kept hypotheses at full scale."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from evigraph_actors.steps.evidence_chain import ExecutionEvidence, planned_experiment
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
from evigraph_actors.steps.joining import joined, settled, valid_parts
from evigraph_actors.turn import BlockedError, Turn, together
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_analysis.validity.identical_arms import withheld
from evigraph_analysis.verdicts import judge
from evigraph_events.catalogue import Answer, LookRequested, LookTaken, PilotsRan, StudyExecuted
from evigraph_events.effects import ApprovalAnswered, ApprovalRequested
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.nodes import Claim, Experiment, Finding, Hypothesis, Node
from evigraph_events.research import Execution, Look, PilotResult
from evigraph_events.state import Research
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
        kept = 0 if registered.follow_ups else research.task.pilot.keep
        if isinstance(source, Table) and len(directions) > kept:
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
        own = direction.conditions
        trial = assess(turn, whole.request, whole.finished, own) if whole.finished else whole
        for member in direction.members:
            expression = parse_prediction(predictions[member], study.design)
            if fault := "; ".join(trial.violations) or withheld(expression, trial.results, study):
                yield PilotResult(member, None, fault)
            else:
                yield PilotResult(member, judge(expression, trial.results, study.design))


def evaluate(turn: Turn) -> list[Answer]:
    """Every experiment that has no cells yet, side by side, and then what joins them."""
    research, graph = turn.research, turn.research.staged()
    wanted = {research.protocol_for(x).name for x in research.pending}
    wanted |= {research.protocol_of(x.hypothesis).name for x in research.pending}
    protocols = [
        replace(x, hypotheses=(*x.in_graph(graph),)) if research.graph else x
        for _, x in research.protocols
        if x.name in wanted or not research.graph
    ]
    grids = [
        (x.study, grid_of(research, x.study.design, x.hypotheses), x.hypotheses)
        for x in protocols
        if not x.study.design.parts and not research.executions_of(x)
    ]
    ran = [(study, grid) for study, grid, _ in grids if not isinstance(study.source, Supplied)]
    if turn.settings.approve and ran:
        _seek_approval(turn, ran, [h for protocol in protocols for h in protocol.hypotheses])

    def run(place: int) -> Execution:
        study, conditions, hypotheses = grids[place]
        step, name = f"cells{place or ''}", next_id(turn, place)
        return execute(turn, step, name, study, conditions, [h.prediction for h in hypotheses])

    made = {each.study.design.name: each for each in together(run, range(len(grids)))}
    joints = [protocol for protocol in protocols if protocol.study.design.parts]
    for place, protocol in enumerate(joints):
        made |= settled(turn, f"joint{place}", protocol, made)
    answers = list(made.values())
    for protocol in joints:
        if parts := valid_parts(research, protocol, made):
            answers.append(joined(next_id(turn, len(answers)), parts, turn.blobs))
    return list(map(StudyExecuted, answers))


def look_again(turn: Turn) -> list[Answer]:
    """More seeds for the open verdicts. Every chain on those cells is then judged on them all."""
    request, research = turn.open.request, turn.research
    assert isinstance(request, LookRequested)
    graph, made = research.staged(), dict[str, Execution]()
    before = {finding.hypothesis: finding.judgement.verdict for finding in graph.of(Finding)}
    for old, wanted in further_cells(research, turn.blobs, request.seeds):
        name = next_id(turn, len(made))
        study = replace(old.execution.study, design=looked_at(old.design, request.seeds, research))
        start = replace(old.execution, id=name, study=study, extends=old.execution.id)
        made[old.execution.id], _ = extend(turn, name, start, old.results, wanted)
    for joint in (research.executions[finding.execution] for finding in graph.of(Finding)):
        if joint.id not in made and made.keys() & set(joint.rests_on):
            parts = [made.get(name) or research.executions[name] for name in joint.rests_on]
            new = joined(next_id(turn, len(made)), parts, turn.blobs)
            made[joint.id] = replace(new, extends=joint.id)
    evidence = {old: ExecutionEvidence(new, turn.blobs) for old, new in made.items()}
    look = LookTaken(Look(request.seeds, before), _judged_again(research, graph, evidence))
    return [*map(StudyExecuted, made.values()), look]


def _judged_again(research: Research, graph: Graph, new: Mapping[str, ExecutionEvidence]) -> Graph:
    """`new` is what stands for each execution that has been extended."""
    nodes: dict[str, Node] = {}
    for hypothesis in graph.of(Hypothesis):
        design = research.protocol_of(hypothesis.id).study.design
        for node in graph.subordinates(hypothesis.id):
            if isinstance(node, Experiment) and node.execution in new:
                planned = planned_experiment(node.id, hypothesis, design, node.part)
                nodes[node.id] = new[node.execution].experiment(planned)
            elif isinstance(node, Finding) and (evidence := new.get(node.execution)):
                nodes[node.id] = finding = evidence.finding(node.id, hypothesis)
                nodes |= {x.id: evidence.claim(x.id, finding) for x in graph.below(node.id, Claim)}
    return Graph(tuple(nodes.get(node.id, node) for node in graph.nodes), graph.edges)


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
