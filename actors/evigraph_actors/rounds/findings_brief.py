"""What the planner is shown of the results. Its size is bounded, and it says what it leaves out."""

import csv
import io

from evigraph_actors.ask import render
from evigraph_actors.turn import Turn
from evigraph_analysis.results import Results
from evigraph_events.study import Design
from evigraph_events.values import Blob
from evigraph_paper.exhibits.defaults import shown_conditions
from evigraph_paper.sections.disclosures import dropped
from evigraph_paper.sources import Sources
from evigraph_paper.wording.names import VERDICTS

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
            (list(condition.values()), [measured.summary(x, condition) for x in metrics])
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


def result_files(turn: Turn) -> dict[str, Blob]:
    """For each experiment, its latest results as CSV."""
    files = {}
    for execution in turn.research.evidence:
        columns, text = Results.decode(turn.blobs.get(execution.results)).columns(), io.StringIO()
        csv.writer(text).writerows([list(columns), *zip(*columns.values(), strict=True)])
        name = f"results_so_far/{execution.study.design.name}.csv"
        files[name] = turn.blobs.put(text.getvalue().encode())
    return files
