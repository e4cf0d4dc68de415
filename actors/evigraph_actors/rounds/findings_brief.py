"""What the planner is shown of the results. Its size is bounded, and it says what it leaves out."""

import csv
import io
from contextlib import suppress

from evigraph_actors.ask import render
from evigraph_actors.turn import Turn
from evigraph_analysis.evaluation import UndefinedError
from evigraph_analysis.expressions.tree import statistic_text
from evigraph_analysis.results import Results
from evigraph_events.study import Design
from evigraph_events.values import Blob, Condition
from evigraph_paper.sections.disclosures import dropped
from evigraph_paper.sections.result_tables import shown_conditions
from evigraph_paper.sources import Measurements, Sources
from evigraph_paper.wording.names import VERDICTS, number

MOST_VALUES = 600
MOST_METRICS = 6
MOST_WORDS = 8000
"""Characters that describe levels and metrics."""


def findings(turn: Turn) -> str:
    sources = Sources(turn.research, turn.blobs)
    experiments = []
    for each in sources.experiments:
        measured = each.main
        metrics = each.metrics(measured)[:MOST_METRICS]
        most = max(MOST_VALUES // len(sources.experiments) // len(metrics), 2)
        rows = [
            (list(condition.values()), [_summary(measured, x, condition) for x in metrics])
            for condition in shown_conditions(each, measured, most)
        ]
        experiments.append((each, metrics, rows))
    return render(
        "rounds/findings.jinja",
        experiments=experiments,
        across=sources.across,
        words={each.place: _in_words(each.main.design) for each in sources.experiments},
        room=MOST_WORDS // len(sources.experiments),
        verdicts=VERDICTS,
        dropped=dropped(sources),
    )


def _in_words(design: Design) -> dict[str, str]:
    metrics = {name: x.description for name, x in design.reported.items() if x.description}
    return metrics | design.descriptions


def _summary(measured: Measurements, metric: str, condition: Condition) -> str:
    if not measured.count(metric, condition):
        return "-"
    text = number(measured.mean(metric, condition))
    if metric in measured.design.metrics:
        with suppress(UndefinedError):
            text += f"±{number(measured.estimate(statistic_text('std', metric, condition)), 2)}"
    return text


def result_files(turn: Turn) -> dict[str, Blob]:
    """For each experiment, its latest results as CSV."""
    files = {}
    for execution in turn.research.evidence:
        columns, text = Results.decode(turn.blobs.get(execution.results)).columns(), io.StringIO()
        csv.writer(text).writerows([list(columns), *zip(*columns.values(), strict=True)])
        name = f"results_so_far/{execution.study.design.name}.csv"
        files[name] = turn.blobs.put(text.getvalue().encode())
    return files
