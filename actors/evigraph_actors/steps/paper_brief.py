"""What the writer and the reviewer are told of the evidence, in few tokens."""

from collections.abc import Iterable

from evigraph_actors.ask import render
from evigraph_events.study import Code, described_as
from evigraph_events.values import Blob, Condition
from evigraph_paper.sections.disclosures import dropped
from evigraph_paper.sections.procedure import scripts
from evigraph_paper.sections.result_tables import definition, shown_conditions
from evigraph_paper.sections.rounds import best_patch, round_rows
from evigraph_paper.sources import Sources
from evigraph_paper.wording.names import VERDICTS, number

MOST_VALUES = 160
CODE_CHARACTERS = 7000
ABSTRACT_CHARACTERS = 400


def brief(sources: Sources, *, keys: Iterable[str], code: bool = False) -> str:
    """`keys` are the works to describe. A step is shown code only if it needs it."""
    research, trajectory, listed = sources.research, sources.research.trajectory, set[Blob]()
    return render(
        "roles/writer_brief.jinja",
        sources=sources,
        background=f"{sources.task.background} {sources.task.methods}".strip(),
        experiments=[
            _experiment(each, len(sources.experiments), listed, code=code)
            for each in sources.experiments
        ],
        chains=sources.across,
        verdicts=VERDICTS,
        dropped=len(dropped(sources)),
        works=[
            (key, work.title, work.abstract[:ABSTRACT_CHARACTERS])
            for key in keys
            if (work := sources.references.get(key))
        ],
        rounds=list(round_rows(trajectory)) if trajectory else [],
        best=research.best_round,
        patch=best_patch(research, sources.blobs).decode(errors="replace")[:CODE_CHARACTERS] * code,
    )


def _experiment(sources: Sources, among: int, listed: set[Blob], *, code: bool) -> str:
    """`listed` are the files that an earlier experiment has shown."""
    main, design = sources.main, sources.main.design
    metrics, most = sources.metrics(main)[:8], min(MOST_VALUES, 3 * MOST_VALUES // among)
    shown = shown_conditions(sources, main, max(most // len(metrics), 2))
    has_code = code and (sources.research.trajectory or isinstance(main.study.source, Code))
    files = {n: blob for n, blob in scripts(main).items() if has_code and blob not in listed}
    listed.update(files.values())
    room = min(CODE_CHARACTERS, 4 * CODE_CHARACTERS // among)

    def mean(metric: str, condition: Condition) -> str:
        return number(main.mean(metric, condition), 4) if main.count(metric, condition) else "-"

    return render(
        "roles/writer_experiment.jinja",
        sources=sources,
        chains=sources.chains,
        levels={factor: levels[:30] for factor, levels in main.levels.items()},
        descriptions={
            described_as(factor, level): words
            for factor, levels in main.levels.items()
            for level in levels[:30]
            if (words := design.description(factor, level))
        },
        directions={name: metric.direction for name, metric in design.reported.items()},
        units={name: metric.unit for name, metric in design.metrics.items() if metric.unit},
        summaries={name: definition(main, name) for name in design.summaries},
        curves={name: curve.x for name, curve in design.curves.items()},
        verdicts=VERDICTS,
        metrics=metrics,
        rows=[(list(c.values()), [mean(metric, c) for metric in metrics]) for c in shown],
        code={name: sources.blobs.text(blob)[:room] for name, blob in files.items()},
    )
