"""What a run folder has on record, in the forms that an audit reads."""

from collections.abc import Iterator

import msgspec

from evigraph.runs.reading import Run
from evigraph_actors.manuscript.checks.evidence import Evidence, from_columns
from evigraph_actors.manuscript.sources import Measurements
from evigraph_events.errors import InputError
from evigraph_events.graph.nodes import Experiment, Finding, Hypothesis
from evigraph_events.study import Code

LONGEST_FACT = 8000


def evidence_of(run: Run) -> Evidence:
    if not (executions := run.state.research.evidence):
        raise InputError(f"{run.folder} has no results; `evigraph status {run.folder}` says why")
    measured = [Measurements(execution, run.blobs).with_summaries() for execution in executions]
    *earlier, evidence = [from_columns(results.columns(), design) for results, design in measured]
    for other in reversed(earlier):
        evidence.include(other)
    return evidence


def facts_of(run: Run) -> Iterator[str]:
    """The task, plans, code, executions and analyses. The run's own claims are not evidence."""
    research = run.state.research

    def fact(kind: str, value: object) -> str:
        return f"{kind}: {msgspec.json.encode(value).decode()}"[:LONGEST_FACT]

    yield fact("goal", research.task.goal)
    for execution in research.evidence:
        study = execution.study
        yield fact("design", study.design)
        yield fact("executed", {"seeds": execution.seeds, "failures": execution.failures})
        yield fact("source of the results", study.source)
        for environment in execution.environments:
            yield fact("environment", run.blobs.value(environment, object))
        if isinstance(study.source, Code):
            yield fact("code", run.blobs.text(study.source.files[study.source.entry]))
    for node in research.graph.nodes if research.graph else ():
        if isinstance(node, Hypothesis):
            yield fact("registered prediction", {node.id: node.prediction})
        elif isinstance(node, Experiment):
            yield fact("protocol", node.protocol)
        elif isinstance(node, Finding):
            yield fact(f"analysis of {node.prediction}", node.judgement)
