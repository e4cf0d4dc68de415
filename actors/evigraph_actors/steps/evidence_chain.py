"""The Experiment, Finding and Claim that follow from a hypothesis and an execution."""

from msgspec.structs import replace

from evigraph_actors.steps.execution import key
from evigraph_analysis.evaluation import Estimates, UndefinedError
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_analysis.results import Results
from evigraph_analysis.validity.identical_arms import withheld
from evigraph_analysis.verdicts import judge
from evigraph_events.blobs import Blobs
from evigraph_events.graph.nodes import Claim, Experiment, Finding, Hypothesis
from evigraph_events.research import Execution
from evigraph_events.study import Design, Supplied
from evigraph_events.values import Level
from evigraph_paper.wording.claims import claim_sentence


def planned_experiment(node_id: str, hypothesis: Hypothesis, design: Design) -> Experiment:
    expression = parse_prediction(hypothesis.prediction, design)
    read = {statistic.metric for statistic in expression.statistics}
    metrics = expression.metrics + tuple(name for name in design.labels if name in read)
    conditions = expression.conditions
    return Experiment(
        node_id, f"{len(conditions)} conditions", conditions, metrics, "", hypothesis.id
    )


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
        if isinstance(self.execution.study.source, Supplied):
            try:
                Estimates(self.results).check_rows(expression.term)
            except UndefinedError as error:
                return str(error)
        return withheld(expression, self.results, self.execution.study)

    def experiment(self, node_id: str, hypothesis: Hypothesis) -> Experiment:
        planned = planned_experiment(node_id, hypothesis, self.design)
        protocol = (
            f"{planned.protocol} by {'up to ' * bool(self.execution.counts)}"
            f"{len(self.execution.seeds)} seeds, metrics {self.execution.study.assurance}"
        )
        return replace(planned, protocol=protocol, execution=self.execution.id)

    def finding(self, node_id: str, hypothesis: Hypothesis) -> Finding:
        expression = parse_prediction(hypothesis.prediction, self.design)
        judgement = judge(expression, self.results, self.design)
        return Finding(node_id, hypothesis.prediction, self.execution.id, judgement, hypothesis.id)

    def claim(self, node_id: str, finding: Finding) -> Claim:
        judgement = finding.judgement
        return Claim(
            node_id,
            finding.prediction,
            judgement.verdict,
            judgement.scope,
            claim_sentence(finding.prediction, judgement, self.design, self.results),
            hypothesis=finding.hypothesis,
        )
