"""The repair agents each make one node again: the hypothesis, experiment and analysis agents."""

from collections.abc import Sequence

import msgspec

from evigraph_actors.ask import ask, render
from evigraph_actors.steps.evidence_chain import ExecutionEvidence, planned_experiment
from evigraph_actors.steps.execution import conditions_of, execute, next_id, run_trial, union
from evigraph_actors.steps.experiment_code import implement
from evigraph_actors.steps.hypotheses import Proposal, proposal_faults
from evigraph_actors.steps.study_brief import briefing
from evigraph_actors.turn import BlockedError, Turn
from evigraph_events.catalogue import (
    Action,
    Answer,
    CodeRevised,
    NodeRepaired,
    RepairRequested,
    StudyExecuted,
)
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.inspection import Issue
from evigraph_events.graph.nodes import Experiment, Finding, Hypothesis, Node
from evigraph_events.research import Protocol
from evigraph_events.study import Study


def repair(turn: Turn) -> list[Answer]:
    """Code gives the new node its id and its parents, so no reply can write elsewhere."""
    request, research = turn.open.request, turn.research
    assert isinstance(request, RepairRequested) and research.repair
    action, graph, issue = request.action, research.staged(), research.repair.group.issue
    parent, hypothesis = graph.by_id[action.parents[0]], _hypothesis_of(graph, action)
    executed: list[Answer] = []
    protocol = research.protocol_of(hypothesis.id)
    objection = issue if issue.node == action.node and issue.found_by == "model" else None
    node: Node
    if isinstance(parent, Finding):
        node = _evidence(turn, parent.execution).claim(action.node, parent)
    elif isinstance(parent, Experiment):
        node = _evidence(turn, parent.execution).finding(action.node, hypothesis)
    elif isinstance(parent, Hypothesis) and not research.executions_of(protocol):
        executed = _revised(turn, protocol, graph, objection) if objection else []
        node = planned_experiment(action.node, hypothesis, protocol.study.design)
    elif isinstance(parent, Hypothesis):
        evidence = _experiment_agent(turn, graph, hypothesis, objection)
        if evidence.execution.id not in research.executions:
            executed = [StudyExecuted(evidence.execution)]
        node = evidence.experiment(action.node, hypothesis)
    else:
        node = _hypothesis_agent(turn, hypothesis, parent, issue)
    return [*executed, NodeRepaired(node, action.parents)]


def _hypothesis_of(graph: Graph, action: Action) -> Hypothesis:
    parent = action.parents[0]
    line = [graph.by_id.get(action.node), graph.by_id[parent], *graph.above(parent, Hypothesis)]
    return next(node for node in line if isinstance(node, Hypothesis))


def _evidence(turn: Turn, execution: str) -> ExecutionEvidence:
    return ExecutionEvidence(turn.research.executions[execution], turn.blobs)


def _hypothesis_agent(turn: Turn, old: Hypothesis, gap: Node, issue: Issue) -> Hypothesis:
    protocol = turn.research.protocol_of(old.id)
    design = protocol.study.design
    if issue.kind == "MISSING_DEPENDENCY":
        return old
    for original in reversed(turn.research.registered):
        if original.id == old.id and issue.found_by == "code":
            return original
    others = [h.prediction for h in turn.research.staged().of(Hypothesis) if h.id != old.id]
    prompt = render(
        "roles/repairer.jinja",
        briefing=briefing(turn, design),
        gap=gap,
        old=old,
        reason=issue.reason,
        others=others,
    )
    proposal = ask(
        turn, "hypothesis", prompt, Proposal, check=lambda x: [*proposal_faults(x, design)]
    )
    is_late = proposal.prediction != old.prediction and turn.research.executions_of(protocol)
    exploratory = old.exploratory or bool(is_late)
    return msgspec.structs.replace(old, exploratory=exploratory, **proposal.model_dump())


def _own(graph: Graph, protocol: Protocol) -> list[Hypothesis]:
    names = {hypothesis.id for hypothesis in protocol.hypotheses}
    return [hypothesis for hypothesis in graph.of(Hypothesis) if hypothesis.id in names]


def _revised(turn: Turn, protocol: Protocol, graph: Graph, objection: Issue) -> list[Answer]:
    """Code that meets an objection before its grid is spent."""
    design, seeds = protocol.study.design, protocol.scratch_seeds[:1]

    def attempt(step: str, study: Study) -> tuple[Study, Sequence[str]]:
        return study, run_trial(turn, step, "pilot", study, design.conditions(), seeds).violations

    study, faults = implement(
        turn, protocol.study, _own(graph, protocol), attempt, [objection.reason]
    )
    if faults:
        raise BlockedError("; ".join(faults))
    return [CodeRevised(study)]


def _experiment_agent(
    turn: Turn, graph: Graph, hypothesis: Hypothesis, objection: Issue | None
) -> ExecutionEvidence:
    """Valid evidence for the hypothesis: recorded already, or from more cells, or from new code."""
    protocol, prediction = turn.research.protocol_of(hypothesis.id), hypothesis.prediction
    names = [execution.id for execution in turn.research.executions_of(protocol)]
    latest = _evidence(turn, names[-1])
    if objection:
        objected = graph.by_id[objection.node]
        assert isinstance(objected, Experiment)
        names = names[names.index(objected.execution) + 1 :]
    for name in reversed(names):
        if not (evidence := _evidence(turn, name)).fault(prediction):
            return evidence

    study, design = latest.execution.study, latest.design
    conditions = union(design, latest.execution.conditions, conditions_of(prediction, design))

    def attempt(step: str, study: Study) -> tuple[ExecutionEvidence, list[str]]:
        predictions = [each.prediction for each in _own(graph, protocol)]
        execution = execute(turn, step, next_id(turn), study, conditions, predictions)
        evidence = ExecutionEvidence(execution, turn.blobs)
        return evidence, [*filter(None, [evidence.fault(prediction)])]

    if not objection and not latest.execution.violations and not latest.covers(prediction):
        latest, _ = attempt("cells", study)
    fault = objection.reason if objection else latest.fault(prediction)
    if fault and study.is_model_written:
        latest, _ = implement(turn, study, _own(graph, protocol), attempt, [fault])
        fault = latest.fault(prediction)
    if fault:
        raise BlockedError(fault)
    return latest
