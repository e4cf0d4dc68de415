"""What the writer and the reviewer are told of the evidence. It says what it leaves out."""

import json
from collections.abc import Iterable, Iterator

from evigraph_actors.ask import render
from evigraph_analysis.curves import spaced_places
from evigraph_events.study import described_as
from evigraph_events.values import Condition, Level
from evigraph_paper.exhibits.defaults import shown_conditions
from evigraph_paper.measurements import Measurements
from evigraph_paper.sections.disclosures import dropped
from evigraph_paper.sections.listings import code_shown
from evigraph_paper.sections.procedure import harness
from evigraph_paper.sections.rounds import best_patch, round_rows
from evigraph_paper.sources import Chain, Sources
from evigraph_paper.wording.cases import split
from evigraph_paper.wording.names import VERDICTS, number

ALL_VALUES, SOME_VALUES = 2400, 600
"""How many a brief has at most: for planning and drafting, and for reviewing and revising."""
MOST_CASES = 8
CURVE_STEPS = 7
PATCH_CHARACTERS = 7000
ABSTRACT_CHARACTERS = 400


def brief(
    sources: Sources, *, keys: Iterable[str], code: bool = False, values: int = SOME_VALUES
) -> str:
    """`keys` are the works to describe. A step is shown code only if it needs it."""
    research, trajectory = sources.research, sources.research.trajectory
    patch = best_patch(research, sources.blobs).decode(errors="replace")
    return render(
        "writing/brief.jinja",
        sources=sources,
        background=f"{sources.task.background} {sources.task.methods}".strip(),
        experiments=list(_experiments(sources, values)),
        chains=[_chain(chain) for chain in sources.across],
        dropped=len(dropped(sources)),
        works=[
            (key, work.title, work.abstract[:ABSTRACT_CHARACTERS])
            for key in keys
            if (work := sources.references.get(key))
        ],
        rounds=list(round_rows(trajectory)) if trajectory else [],
        best=research.best_round,
        patch=patch[:PATCH_CHARACTERS] * code,
        code=code_shown(sources) if code else {},
        protocol=list(
            dict.fromkeys(x for own in sources.experiments * code for x in harness(own.main))
        ),
    )


def _chain(chain: Chain) -> str:
    understood = split(chain.prediction.statistics)[0]
    shown = [
        f"{case.named(understood)}: {case.effect.name} {case.effect.printed}, "
        + VERDICTS[case.record.verdict]
        for case in (chain.deciding_cases(MOST_CASES) if len(chain.cases) > 1 else ())
    ]
    return render(
        "writing/chain.jinja", chain=chain, verdict=VERDICTS[chain.claim.verdict], cases=shown
    )


def _experiments(sources: Sources, values: int) -> Iterator[str]:
    """The values that a small experiment does not need go to the larger ones."""
    sizes = {own.place: _width(own.main) * len(own.main.conditions) for own in sources.experiments}
    shares, said = {}, set[str]()
    for left, place in zip(
        range(len(sizes), 0, -1), sorted(sizes, key=sizes.__getitem__), strict=True
    ):
        shares[place] = min(sizes[place], values // left)
        values -= shares[place]
    for own in sources.experiments:
        yield _experiment(own, max(shares[own.place] // _width(own.main), 2), said)


def _width(measured: Measurements) -> int:
    design = measured.design
    return len(design.reported) + len(design.labels) + CURVE_STEPS * len(design.curves)


def _experiment(sources: Sources, conditions: int, said: set[str]) -> str:
    """`said` are the descriptions that an earlier experiment has given."""
    main, design = sources.main, sources.main.design
    words = {
        described_as(f, x): design.description(f, x) for f in main.levels for x in main.levels[f]
    }
    words |= {name: x.description for name, x in (design.reported | design.curves).items()}
    words |= design.labels | design.pictures
    words |= {name: f"{main.definition(name)}. {words[name]}" for name in design.summaries}
    words |= {name: f"{x} {words.get(name, '')}" for name, x in design.settings.items() if x}
    new = {
        name: text[:1500] for name, text in words.items() if text and f"{name} {text}" not in said
    }
    said.update(f"{name} {text}" for name, text in words.items())
    metrics, steps = sources.metrics(main), {x.table.name: _steps(x) for x in main.curves}
    rows = [
        (
            list(condition.values()),
            [
                *(main.summary(metric, condition) for metric in metrics),
                *(_labels(main, name, condition) for name in design.labels),
                *(_curve(x, steps[x.table.name], condition) for x in main.curves),
            ],
        )
        for condition in shown_conditions(sources, main, conditions)
    ]
    counts = sorted({main.count(metrics[0], condition) for condition in main.conditions})
    return render(
        "writing/experiment.jinja",
        sources=sources,
        main=main,
        chains=[_chain(chain) for chain in sources.chains],
        levels={factor: levels[:40] for factor, levels in main.levels.items()},
        words=dict(list(new.items())[:60]),
        directions={name: metric.direction for name, metric in design.reported.items()},
        units={name: metric.unit for name, metric in design.metrics.items() if metric.unit},
        curves={next(iter(x.design.metrics)): steps[x.table.name] for x in main.curves},
        pictures=list(dict.fromkeys(picture.name for picture in main.execution.pictures)),
        columns=[
            *metrics,
            *design.labels,
            *(name for x in main.curves for name in x.design.metrics),
        ],
        counts=counts,
        rows=rows,
    )


def _steps(curve: Measurements) -> dict[str, list[Level]]:
    """A few places along its x."""
    x, levels = [*curve.design.factors.items()][-1]
    return {x: [levels[at] for at in spaced_places(len(levels), CURVE_STEPS)]}


def _curve(curve: Measurements, steps: dict[str, list[Level]], condition: Condition) -> str:
    (name,), ((x, levels),) = curve.design.metrics, steps.items()
    at = (condition | {x: level} for level in levels)
    return ",".join(number(curve.mean(name, x)) if curve.count(name, x) else "-" for x in at)


def _labels(measured: Measurements, name: str, condition: Condition) -> str:
    return json.dumps(dict(measured.label_counts(name, condition).most_common(2)))
