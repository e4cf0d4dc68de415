"""The design and the hypotheses that a task file states."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count

from msgspec.structs import replace

from evigraph.tasks.keys import AtKeys, SeedRangeKeys, TaskKeys
from evigraph.tasks.spellings import keep_spellings
from evigraph.tasks.yaml_document import YamlDocument
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_analysis.levels import Levels
from evigraph_analysis.validity.declarations import declaration_faults
from evigraph_analysis.validity.named_levels import level_faults
from evigraph_events.messages import listing, suggestion
from evigraph_events.study import (
    DEFAULT_SEEDS,
    Curve,
    Design,
    Grid,
    Metric,
    Resplit,
    Steps,
    Summary,
    Tuning,
    planned_looks,
)
from evigraph_events.task import Stated
from evigraph_events.values import Condition, Level

MOST_CELLS = 1_000_000
_RESERVED = ("seed", "failed")


def stated_design(keys: TaskKeys, document: YamlDocument) -> Design:
    """What the user gave. The rest stays empty, for a file or the analyzer to fill."""
    spellings = keep_spellings(keys, document)
    factors = {name: tuple(levels) for name, levels in keys.factors.items()}
    if keys.conditions:
        factors = {"condition": tuple(keys.conditions)} | factors
    looks: tuple[int, ...] = ()
    if isinstance(keys.seeds, SeedRangeKeys):
        seeds, looks = tuple(range(keys.seeds.max)), planned_looks(keys.seeds.min, keys.seeds.max)
    else:
        seeds = tuple(keys.seeds or ())
    if not seeds and (keys.code or keys.command):
        # Where something else is replicated, more seeds would only multiply the cost.
        seeds = DEFAULT_SEEDS if keys.unit == "seed" and not keys.deterministic else (0,)
    design = Design(
        factors=factors,
        metrics={name: Metric(**metric.model_dump()) for name, metric in keys.metrics.items()},
        seeds=seeds,
        settings=_inherited(keys, document),
        unit=keys.unit,
        paired=keys.paired,
        test_fraction=None if isinstance(keys.test_fraction, dict) else keys.test_fraction,
        ties_expected=keys.ties == "expected",
        on_failure=keys.on_failure,
        summaries={name: Summary(**x.model_dump()) for name, x in keys.summaries.items()},
        labels={name: description or "" for name, description in keys.labels.items()},
        curves={name: Curve(**curve.model_dump()) for name, curve in keys.curves.items()},
        pictures={name: description or "" for name, description in keys.pictures.items()},
        spellings=spellings,
        deterministic=keys.deterministic,
        looks=looks,
        steps=_steps(keys, document),
    )
    _check_names(keys, document)
    for name, problem in declaration_faults(design):
        kinds = ("pictures", "curves", "labels", "summaries")
        raise document.error(problem, next(x for x in kinds if name in getattr(keys, x)), name)
    _check_grid(design, document)
    return design


def _steps(keys: TaskKeys, document: YamlDocument) -> Steps | None:
    if not isinstance(keys.at, AtKeys):
        return Steps(keys.step or "") if keys.step or keys.at else None
    metric = keys.metrics.get(best := keys.at.best)
    if metric is None or metric.direction == "report":
        problem = f'list "{best}" under `metrics`, with maximize or minimize, to say what is best'
        raise document.error(problem + suggestion(best, set(keys.metrics) - {best}), "at")
    return Steps(keys.step or "", best, metric.direction)


def _inherited(keys: TaskKeys, document: YamlDocument) -> dict[str, Condition]:
    first = next(iter(keys.conditions.values()), None) or {}
    settings: dict[str, Condition] = {}
    for name, changes in keys.conditions.items():
        full = first | (changes or {})
        for argument in full:
            if argument in keys.factors or argument == "seed":
                problem = f'"{argument}" is varied already, so a condition cannot set it'
                raise document.error(problem, "conditions", name, argument)
        same = [other for other, earlier in settings.items() if earlier == full]
        if same and any(keys.conditions.values()) and not keys.ties:
            problem = f'condition "{name}" has the same settings as "{same[0]}"; change one'
            raise document.error(problem, "conditions", name)
        settings[name] = full
    return settings


def _check_names(keys: TaskKeys, document: YamlDocument) -> None:
    taken = dict.fromkeys(_RESERVED, "a column of every study's results")
    if keys.conditions:
        taken["condition"] = "the factor that `conditions` makes"
    for key, names in (("factors", keys.factors), ("metrics", keys.metrics)):
        for name in names:
            if name == "seed":
                raise document.error("give seeds under `seeds`, as a count or a list", key, name)
            if name in taken:
                raise document.error(f'"{name}" is {taken[name]}; use another name', key, name)
            if key == "factors" and not keys.results and not name.isidentifier():
                problem = f'"{name}" cannot be an argument; use letters, digits and underscores'
                raise document.error(problem, key, name)
            taken[name] = "a factor already"
    if keys.unit in keys.metrics or not keys.unit.isidentifier():
        raise document.error("`unit` must be one word, such as question, and no metric", "unit")


def _repeated(values: Sequence[Level]) -> list[Level]:
    """1, 1.0 and "1" are one level. "1" and "1.0" are two."""
    counts = (*Counter(values).items(), *Counter(map(str, values)).items())
    return [value for value, times in counts if times > 1]


def _check_grid(design: Design, document: YamlDocument) -> None:
    for name, levels in design.factors.items():
        if twice := _repeated(levels):
            problem = f'"{name}" has the level {twice[0]} twice; remove one, or quote each spelling'
            raise document.error(problem, "factors", name)
    if twice := _repeated(design.seeds):
        raise document.error(f"the seed {twice[0]} is given twice", "seeds")
    cells = math.prod(map(len, design.factors.values())) * max(len(design.seeds), 1)
    if cells > MOST_CELLS:
        raise document.error(
            f"the grid has {cells:,} cells; the limit is {MOST_CELLS:,}", "factors"
        )


def with_named_levels(design: Design, keys: TaskKeys, document: YamlDocument) -> Design:
    """With `tune` and each level's `test_fraction`, once a file of results has given its levels."""

    def level(factor: str, written: Level) -> Level:
        levels = design.factors.get(factor, ())
        return written if (at := Levels(levels).index(written)) is None else levels[at]

    resplits, tuning = [], None
    for factor, fractions in (
        keys.test_fraction.items() if isinstance(keys.test_fraction, dict) else ()
    ):
        resplits += [Resplit({factor: level(factor, x)}, share) for x, share in fractions.items()]
    if tune := keys.tune:
        grids = (
            Grid(
                {factor: level(factor, own)},
                {name: tuple(level(name, x) for x in levels) for name, levels in searched.items()},
            )
            for factor, each in tune.grids.items()
            for own, searched in each.items()
        )
        metric = design.metrics.get(tune.by, Metric("report"))
        tuning = Tuning(tuple(dict.fromkeys(tune.over)), tune.by, metric.direction, tuple(grids))
    design = replace(design, resplits=tuple(resplits), tuning=tuning)
    for key, problem in level_faults(design):
        raise document.error(problem, key)
    return design


def check_scores(design: Design, document: YamlDocument) -> None:
    """The values that `on_failure` gives a failed cell are one for each metric."""
    if not isinstance(scores := design.on_failure, dict):
        return
    for name in scores:
        if name not in design.metrics:
            known = f"the task has {listing(design.metrics) or 'none'}"
            problem = f'no metric "{name}"{suggestion(name, design.metrics)}; {known}'
            raise document.error(problem, "on_failure", name)
    if missing := [name for name in design.metrics if name not in scores]:
        raise document.error(f"`on_failure` needs a value for {listing(missing)}", "on_failure")


def stated_hypotheses(
    keys: TaskKeys, design: Design, document: YamlDocument, taken: Collection[str] = ()
) -> Sequence[tuple[Stated, ...]]:
    """The task's hypotheses, and its candidates. `taken` are the ids of other experiments."""
    groups = {"hypotheses": keys.hypotheses, "candidates": keys.candidates}
    named = {entry.id for entries in groups.values() for entry in entries}
    unused = (name for n in count(1) if (name := f"H{n}") not in named and name not in taken)
    # A model completes a design that has parts missing, and predictions are checked then.
    known = design.metrics and (design.factors or keys.code or keys.command or keys.results)
    stated: dict[str, list[Stated]] = {key: [] for key in groups}
    seen: set[str] = set()
    for key, entries in groups.items():
        for index, entry in enumerate(entries):
            name = entry.id or next(unused)
            if name in seen:
                raise document.error(f'the id "{name}" is used twice', key, index, "id")
            seen.add(name)
            if entry.prediction and known:
                with document.at(key, index, "prediction"):
                    parse_prediction(entry.prediction, design)
            stated[key].append(Stated(name, entry.statement, entry.prediction))
    return [tuple(group) for group in stated.values()]
