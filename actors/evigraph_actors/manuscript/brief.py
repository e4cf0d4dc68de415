"""What the writer and the reviewer are told of the evidence, in few tokens."""

from collections.abc import Iterable

from evigraph_actors.asking import render
from evigraph_actors.manuscript.disclosures import dropped
from evigraph_actors.manuscript.exhibits import shown_conditions
from evigraph_actors.manuscript.sources import VERDICTS, Sources
from evigraph_events.results import tree
from evigraph_events.results.names import number
from evigraph_events.study import Code
from evigraph_events.values import Condition

MOST_VALUES = 160
BACKGROUND_CHARACTERS = 1500
CODE_CHARACTERS = 7000
ABSTRACT_CHARACTERS = 400


def brief(sources: Sources, *, keys: Iterable[str], results: bool, code: bool = False) -> str:
    """`keys` are the works to describe. A step is shown results and code only if it needs them."""
    main, design = sources.main, sources.main.design
    source, metrics = main.study.source, sources.metrics(main)[:8]
    shown = shown_conditions(sources, main, MOST_VALUES // len(metrics)) if results else []

    def mean(metric: str, condition: Condition) -> str:
        text = tree.statistic_text("mean", metric, condition)
        return number(main.estimate(text), 4) if main.count(metric, condition) else "-"

    return render(
        "roles/writer_brief.jinja",
        sources=sources,
        background=f"{sources.task.background} {sources.task.methods}".strip()[
            :BACKGROUND_CHARACTERS
        ],
        levels={factor: levels[:30] for factor, levels in main.levels.items()},
        descriptions={
            str(level): design.descriptions[str(level)][:200]
            for levels in main.levels.values()
            for level in levels[:30]
            if str(level) in design.descriptions
        },
        directions={name: metric.direction for name, metric in design.metrics.items()},
        verdicts=VERDICTS,
        dropped=len(dropped(sources)),
        metrics=metrics,
        rows=[(list(c.values()), [mean(metric, c) for metric in metrics]) for c in shown],
        works=[
            (key, work.title, work.abstract[:ABSTRACT_CHARACTERS])
            for key in keys
            if (work := sources.references.get(key))
        ],
        code=sources.blobs.text(source.files[source.entry])[:CODE_CHARACTERS]
        if code and isinstance(source, Code)
        else "",
    )
