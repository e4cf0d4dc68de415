"""The Experiment, Finding and Claim that follow from a hypothesis and an execution."""

from msgspec.structs import replace

from evigraph_actors.steps.execution import key
from evigraph_analysis.evaluation import Estimates, UndefinedError
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_analysis.results import Results
from evigraph_analysis.validity.identical_arms import withheld
from evigraph_analysis.verdicts import judge, unassessable
from evigraph_events.blobs import Blobs
from evigraph_events.graph.nodes import Claim, Experiment, Finding, Hypothesis
from evigraph_events.research import Execution
from evigraph_events.study import EXPERIMENT, Design, Joined, Supplied
from evigraph_events.values import Level
from evigraph_paper.wording.claims import WORDING, claim_sentence


def planned_experiment(
    node_id: str, hypothesis: Hypothesis, design: Design, part: str = ""
) -> Experiment:
    """`part` is one of the experiments that the design joins."""
    expression = parse_prediction(hypothesis.prediction, design)
    statistics, conditions = expression.statistics, expression.conditions
    for own in (each for each in design.parts if each.name == part):
        statistics = tuple(x for x in statistics if (EXPERIMENT, part) in x.filters)
        conditions = tuple(
            {f: x[f] for f in own.factors} for x in conditions if x[EXPERIMENT] == part
        )
    read = {name for statistic in statistics for name in statistic.names}
    metrics = tuple(name for name in (*design.metrics, *design.labels) if name in read)
    protocol = f"{len(conditions)} conditions"
    return Experiment(node_id, protocol, conditions, metrics, "", hypothesis.id, part)


class ExecutionEvidence:
    """An execution, with its results read once."""

    def __init__(self, execution: Execution, blobs: Blobs) -> None:
        self.execution, self.design = execution, execution.study.design
        self.results = Results.decode(blobs.get(execution.results))
        self._ran: set[tuple[Level, ...]] = set(map(key, execution.conditions))

    def covers(self, prediction: str) -> bool:
        needed = parse_prediction(prediction, self.design).conditions
        return self._ran.issuperset(map(key, needed))

    def fault(self, prediction: str) -> str | None:
        """Why this is not evidence for the prediction, if it is not."""
        if self.execution.violations:
            return "; ".join(self.execution.violations)
        if not self.covers(prediction):
            return f"execution {self.execution.id} lacks conditions that the prediction reads"
        expression = parse_prediction(prediction, self.design)
        if isinstance(self.execution.study.source, Supplied | Joined):
            try:
                Estimates(self.results).check_rows(expression.term)
            except UndefinedError as error:
                return str(error)
        return withheld(expression, self.results, self.execution.study)

    def fault_for(self, experiment: Experiment, prediction: str) -> str | None:
        """A part runs its whole grid, and what is compared is known only once it is joined."""
        if experiment.part:
            return "; ".join(self.execution.violations) or None
        return self.fault(prediction)

    def experiment(self, planned: Experiment) -> Experiment:
        protocol = (
            f"{planned.protocol} by {'up to ' * bool(self.execution.counts)}"
            f"{len(self.execution.seeds)} seeds, metrics {self.execution.study.assurance}"
        )
        return replace(planned, protocol=protocol, execution=self.execution.id)

    def finding(self, node_id: str, hypothesis: Hypothesis) -> Finding:
        expression = parse_prediction(hypothesis.prediction, self.design)
        judgement = judge(expression, self.results, self.design)
        if self.design.parts and (fault := self.fault(hypothesis.prediction)):
            # No one experiment is to blame, so there is nothing to repair.
            judgement = unassessable(fault)
        return Finding(node_id, hypothesis.prediction, self.execution.id, judgement, hypothesis.id)

    def claim(self, node_id: str, finding: Finding) -> Claim:
        judgement = finding.judgement
        return Claim(
            node_id,
            finding.prediction,
            judgement.verdict,
            judgement.scope,
            claim_sentence(finding.prediction, judgement, self.design),
            hypothesis=finding.hypothesis,
            wording=WORDING,
        )
