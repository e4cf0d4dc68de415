"""The checks of the five relations that code can make. A model can add to them, never clear one."""

from functools import cache

from msgspec.structs import replace

from evigraph_actors.steps.evidence_chain import ExecutionEvidence, planned_experiment
from evigraph_actors.steps.gap import grounding_faults
from evigraph_actors.steps.hypotheses import prediction_faults
from evigraph_events.blobs import Blobs
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.inspection import Issue, IssueType
from evigraph_events.graph.nodes import (
    Claim,
    Experiment,
    Finding,
    Gap,
    Hypothesis,
    Node,
    Problem,
    depth,
    is_pending,
)
from evigraph_events.graph.roots import missing_dependency
from evigraph_events.messages import series
from evigraph_events.state import Research
from evigraph_events.study import Design

Fault = tuple[IssueType, str] | None


class Checks:
    """Holds each node against its parents and the run's records."""

    def __init__(self, graph: Graph, research: Research, blobs: Blobs) -> None:
        self.graph, self.research = graph, research
        self.registered = {h.id: h for h in research.registered}
        self.designs = {h.id: x.study.design for _, x in research.protocols for h in x.hypotheses}
        self.evidence = cache(lambda name: ExecutionEvidence(research.executions[name], blobs))

    def issues(self) -> dict[str, Issue]:
        """The first issue of each node. What lies under a weak node is not looked at."""
        found: dict[str, Issue] = {}
        unsound: set[str] = set()
        for node in sorted(self.graph.nodes, key=depth):
            parents = self.graph.parents(node.id)
            if any(parent.id in unsound for parent in parents):
                unsound.add(node.id)
                continue
            fault = self._fault(node) if parents or isinstance(node, Problem) else None
            if issue := Issue(node.id, *fault) if fault else missing_dependency(self.graph, node):
                found[node.id] = issue
                unsound.add(node.id)
        return {name: issue for name, issue in found.items() if not self._waits(issue, found)}

    def _waits(self, issue: Issue, found: dict[str, Issue]) -> bool:
        """Branches that lack their finding are one fault, and none while one has yet to run."""
        branches = self.graph.branches(issue.node)
        if issue.kind != "MISSING_DEPENDENCY" or len(branches) < 2:
            return False
        if any(map(is_pending, branches)):
            return True
        weak = [found[x.id] for x in branches if x.id in found]
        return issue != min(weak, key=lambda x: x.kind == "MISSING_DEPENDENCY", default=issue)

    def _fault(self, node: Node) -> Fault:
        match node:
            case Problem():
                assert self.research.analysis
                if node != self.research.analysis.problem:
                    return "CONSTRUCTION_ERROR", "it is not the problem that the task sets"
                return None
            case Gap():
                return self._identifies(node)
            case Hypothesis():
                return self._motivates(node)
            case Experiment():
                return self._tested_by(node)
            case Finding():
                return self._produces(node)
            case Claim():
                return self._supports(node)

    def _identifies(self, gap: Gap) -> Fault:
        for fault in grounding_faults(gap, self.research):
            return "CONSTRUCTION_ERROR", fault
        first = [h for own, x in self.research.protocols if own.round == 1 for h in x.hypotheses]
        for hypothesis in first if gap.round == 1 else ():
            if hypothesis.required and hypothesis.id not in self.graph.by_id:
                return "MISSING_DEPENDENCY", f"the task requires {hypothesis.id}, which is absent"
        return None

    def _design(self, hypothesis: Hypothesis) -> Design:
        return self.designs.get(hypothesis.id) or self.research.screening.registered.design

    def _motivates(self, hypothesis: Hypothesis) -> Fault:
        for fault in prediction_faults(hypothesis.prediction, self._design(hypothesis)):
            return "GAP_MISALIGNMENT", f"it has no prediction that can be tested: {fault}"
        registered = self.registered.get(hypothesis.id)
        if registered and registered.origin == "user" and hypothesis != registered:
            return "GAP_MISALIGNMENT", "it is not the hypothesis that the user gave"
        is_registered = registered and registered.prediction == hypothesis.prediction
        if not (hypothesis.exploratory or is_registered or hypothesis in self.research.amended):
            return "GAP_MISALIGNMENT", "its prediction was not registered, nor marked exploratory"
        return None

    def _tested_by(self, experiment: Experiment) -> Fault:
        if is_pending(experiment):
            return None
        if experiment.execution not in self.research.executions:
            return "EXECUTION_FAILURE", f"the log has no execution {experiment.execution}"
        evidence = self.evidence(experiment.execution)
        for hypothesis in self.graph.above(experiment.id, Hypothesis):
            design = self._design(hypothesis) if experiment.part else evidence.design
            planned = planned_experiment(experiment.id, hypothesis, design, experiment.part)
            if evidence.experiment(planned) != experiment:
                reason = f"its conditions or metrics are not those that {hypothesis.id} predicts on"
                return "HYPOTHESIS_EXPERIMENT_MISALIGNMENT", reason
            if fault := evidence.fault_for(experiment, hypothesis.prediction):
                if evidence.execution.violations:
                    return "EXECUTION_FAILURE", fault
                return "HYPOTHESIS_EXPERIMENT_MISALIGNMENT", fault
        return None

    def _produces(self, finding: Finding) -> Fault:
        """Code computed the judgement, so only what it was computed from can be wrong."""
        cells = tuple(each.execution for each in self.graph.above(finding.id, Experiment))
        execution = self.research.executions.get(finding.execution)
        if not execution or sorted(execution.rests_on) != sorted(cells):
            return "DATA_INCONSISTENCY", f"it does not rest on the cells of {series(cells)}"
        for hypothesis in self.graph.above(finding.id, Hypothesis):
            if finding.prediction != hypothesis.prediction:
                return "DATA_INCONSISTENCY", f"it does not judge what {hypothesis.id} predicts"
        return None

    def _supports(self, claim: Claim) -> Fault:
        """In a replay, this alone holds a recorded sentence to its recorded Finding."""
        if not claim.retained:
            return "NO_RETAINED_CLAIM", "it is not retained, so its verdict would go unreported"
        for finding in self.graph.above(claim.id, Finding):
            shown = self.evidence(finding.execution).claim(claim.id, finding)
            if claim.wording < shown.wording:
                shown = replace(shown, statement=claim.statement, wording=claim.wording)
            if shown != claim:
                return "UNSUPPORTED_CLAIM", f"it says other than what {finding.id} shows"
        return None
