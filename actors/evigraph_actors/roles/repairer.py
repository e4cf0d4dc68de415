"""The repair agents each make one node again: the hypothesis, experiment and analysis agents."""

from collections.abc import Sequence

import msgspec

from evigraph_actors.ask import ask, render
from evigraph_actors.steps.evidence_chain import ExecutionEvidence, planned_experiment
from evigraph_actors.steps.execution import conditions_of, execute, next_id, run_trial, union
from evigraph_actors.steps.experiment_code import implement
from evigraph_actors.steps.hypotheses import Proposal, proposal_faults
from evigraph_actors.steps.joining import joined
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
    made: list[Answer] = []
    evidence = None
    objection = issue if issue.node == action.node and issue.found_by == "model" else None
    node: Node
    if isinstance(parent, Finding):
        node = _evidence(turn, parent.execution).claim(action.node, parent)
    elif isinstance(parent, Experiment):
        evidence = _analysis_agent(turn, graph.branches(parent.id))
        node = evidence.finding(action.node, hypothesis)
    elif isinstance(parent, Hypothesis):
        design = research.protocol_of(hypothesis.id).study.design
        node = planned_experiment(action.node, hypothesis, design, action.part)
        if research.executions_of(protocol := research.protocol_for(node)):
            evidence = _experiment_agent(turn, graph, hypothesis, node, objection)
            node = evidence.experiment(node)
        elif objection:
            made = _revised(turn, protocol, graph, objection)
    else:
        node = _hypothesis_agent(turn, hypothesis, parent, issue)
    if evidence and evidence.execution.id not in research.executions:
        made = [StudyExecuted(evidence.execution)]
    return [*made, NodeRepaired(node, action.parents)]


def _hypothesis_of(graph: Graph, action: Action) -> Hypothesis:
    parent = action.parents[0]
    line = [graph.by_id.get(action.node), graph.by_id[parent], *graph.above(parent, Hypothesis)]
    return next(node for node in line if isinstance(node, Hypothesis))


def _evidence(turn: Turn, execution: str) -> ExecutionEvidence:
    return ExecutionEvidence(turn.research.executions[execution], turn.blobs)


def _analysis_agent(turn: Turn, branches: Sequence[Experiment]) -> ExecutionEvidence:
    """What a finding is computed from: its experiment's results, or those of all its branches."""
    research, first = turn.research, branches[0]
    if not first.part:
        return _evidence(turn, first.execution)
    assert research.repair
    weak = {group.root for group in research.weak_roots} - {research.repair.group.root}
    for branch in (each for each in branches if each.id in weak):
        raise BlockedError(f"its finding also rests on {branch.id}, which is weak too")
    ran = {branch.part: research.executions[branch.execution] for branch in branches}
    parts = [ran[part.name] for part in research.protocol_of(first.hypothesis).study.design.parts]
    names = tuple(part.id for part in parts)
    known = (each for each in research.executions.values() if each.rests_on == names)
    return ExecutionEvidence(
        next(known, None) or joined(next_id(turn), parts, turn.blobs), turn.blobs
    )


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
    is_late = proposal.prediction != old.prediction and not turn.research.is_waiting(old.id)
    exploratory = old.exploratory or is_late
    return msgspec.structs.replace(old, exploratory=exploratory, **proposal.model_dump())


def _revised(turn: Turn, protocol: Protocol, graph: Graph, objection: Issue) -> list[Answer]:
    """Code that meets an objection before its grid is spent."""
    design, seeds = protocol.study.design, protocol.scratch_seeds[:1]

    def attempt(step: str, study: Study) -> tuple[Study, Sequence[str]]:
        return study, run_trial(turn, step, "pilot", study, design.conditions(), seeds).violations

    study, faults = implement(
        turn, protocol.study, protocol.in_graph(graph), attempt, [objection.reason]
    )
    if faults:
        raise BlockedError("; ".join(faults))
    return [CodeRevised(study)]


def _experiment_agent(
    turn: Turn, graph: Graph, hypothesis: Hypothesis, node: Experiment, objection: Issue | None
) -> ExecutionEvidence:
    """Valid evidence for the hypothesis: recorded already, or from more cells, or from new code."""
    protocol, prediction = turn.research.protocol_for(node), hypothesis.prediction
    names = [execution.id for execution in turn.research.executions_of(protocol)]
    latest = _evidence(turn, names[-1])
    if objection:
        objected = graph.by_id[objection.node]
        assert isinstance(objected, Experiment)
        names = names[names.index(objected.execution) + 1 :]
    for name in reversed(names):
        if not (evidence := _evidence(turn, name)).fault_for(node, prediction):
            return evidence

    study, design = latest.execution.study, latest.design
    needed = () if node.part else conditions_of(prediction, design)
    conditions = union(design, latest.execution.conditions, needed)

    def attempt(step: str, study: Study) -> tuple[ExecutionEvidence, list[str]]:
        predictions = [each.prediction for each in protocol.in_graph(graph)]
        execution = execute(turn, step, next_id(turn), study, conditions, predictions)
        evidence = ExecutionEvidence(execution, turn.blobs)
        return evidence, [*filter(None, [evidence.fault_for(node, prediction)])]

    if (
        not objection
        and not latest.execution.violations
        and conditions != latest.execution.conditions
    ):
        latest, _ = attempt("cells", study)
    fault = objection.reason if objection else latest.fault_for(node, prediction)
    if fault and study.is_model_written:
        latest, _ = implement(turn, study, protocol.in_graph(graph), attempt, [fault])
        fault = latest.fault_for(node, prediction)
    if fault:
        raise BlockedError(fault)
    return latest
