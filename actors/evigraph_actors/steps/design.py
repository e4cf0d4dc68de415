"""A model fills in what the task leaves open of the design. What the user gave stays."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace
from pydantic import Field

from evigraph_actors.ask import Reply, render
from evigraph_actors.handoff import verified
from evigraph_actors.steps.hypotheses import citation_faults
from evigraph_actors.steps.study_brief import briefing, entry_text
from evigraph_actors.turn import BlockedError, Turn
from evigraph_analysis.validity.declarations import declaration_faults
from evigraph_analysis.validity.named_levels import level_faults
from evigraph_events.records import ReadyGraph
from evigraph_events.study import (
    AcrossSeeds,
    Curve,
    Design,
    Goodness,
    Grid,
    Metric,
    Resplit,
    Summary,
    Tuning,
    described_as,
    planned_looks,
)
from evigraph_events.task import Task
from evigraph_events.values import Level

MOST_CELLS = 3000
GROWTH = 8
"""Unless the model says otherwise, an open verdict may reach this many times its first seeds."""
_NAME = r"^[A-Za-z][A-Za-z0-9_]*$"
_UNIT = 'Such as "seconds" or "steps". Empty for a score, a share or a plain count.'


class LevelPlan(Reply):
    value: str | int | float | bool
    description: str


class FactorPlan(Reply):
    name: str = Field(pattern=_NAME)
    levels: list[LevelPlan] = Field(min_length=1)


class MetricPlan(Reply):
    name: str = Field(pattern=_NAME)
    direction: Goodness
    timing: bool = Field(description="It measures wall-clock time.")
    deterministic: bool = Field(False, description="No seed changes it, like a parameter count.")
    description: str = Field(description="What one cell measures.")
    unit: str = Field("", max_length=30, description=_UNIT)


class SummaryPlan(Reply):
    name: str = Field(pattern=_NAME)
    direction: Goodness
    statistic: AcrossSeeds
    of: str = Field(description="A metric that a cell returns; for agreement, also a label.")
    description: str = ""


class LabelPlan(Reply):
    name: str = Field(pattern=_NAME)
    description: str


class CurvePlan(Reply):
    name: str = Field(pattern=_NAME, description="What is on the y axis.")
    x: str = Field(min_length=1, description='What is on the x axis, such as "epoch".')
    start: float = Field(allow_inf_nan=False, description="The x of the first value.")
    step: float = Field(gt=0, allow_inf_nan=False, description="From one value's x to the next.")
    description: str
    unit: str = Field("", max_length=30, description=_UNIT)


class PicturePlan(Reply):
    name: str = Field(pattern=r"^\w+\.png$")
    description: str


class LevelName(Reply):
    factor: str
    level: str | int | float | bool


class GridPlan(LevelName):
    tuned: list[str] = Field(description="The tuned factors that apply at this level.")


class TuningPlan(Reply):
    over: list[str] = Field(min_length=1, description="Factors that are hyperparameters.")
    by: str = Field(description="A metric on validation data, which no prediction may read.")
    grids: list[GridPlan] = Field([], description="For levels to which not all of them apply.")


class DesignPlan(Reply):
    factors: list[FactorPlan] = Field(description="New factors, and new levels of given ones.")
    metrics: list[MetricPlan] = Field(description="New metrics, and given ones that have a unit.")
    summaries: list[SummaryPlan] = Field([], description="Metrics across seeds.")
    labels: list[LabelPlan] = []
    curves: list[CurvePlan] = []
    pictures: list[PicturePlan] = []
    tune: TuningPlan | None = None
    seeds: int = Field(ge=2, le=200, description="How many every condition runs.")
    most_seeds: int | None = Field(
        None, le=1000, description="How many the conditions of an open verdict may reach."
    )
    test_fraction: float | None = Field(
        gt=0, lt=1, description="The share held out, where seeds re-split fixed data; else null."
    )
    resplit_levels: list[LevelName] = Field([], description="Where they do, if not everywhere.")


class StudyPlan(DesignPlan):
    cpu_seconds: float | None = Field(
        None, gt=0, description="A limit that the task sets on all experiments together; else null."
    )
    obstacle: str | None = Field(
        description="Why no experiment that code can run here answers the goal; else null."
    )


def is_open(task: Task) -> bool:
    """Whether the design has a part for a model to fill or extend."""
    is_partial = not task.design.metrics or not task.design.factors
    return not task.adaptation and (is_partial or _can_grow(task))


def _can_grow(task: Task) -> bool:
    """New levels need new code, and would change what the user's own predictions pool over."""
    stated = task.hypotheses + task.candidates
    return task.source is None and not any(hypothesis.prediction for hypothesis in stated)


def plan_design(turn: Turn, survey: str) -> tuple[Design, float | None]:
    """With any limit on CPU seconds that the goal sets."""
    task, can_grow = turn.research.task, _can_grow(turn.research.task)
    given = render(
        "steps/design.jinja",
        briefing=briefing(turn, task.design),
        task=task,
        code=entry_text(turn, task.source),
        can_grow=can_grow,
        survey=survey,
        budget=turn.settings.budget,
        related=[r.item for r in turn.retrieved if isinstance(r.item, ReadyGraph)][:2],
    )
    plan = verified(
        turn,
        "design",
        StudyPlan,
        given=given,
        instruction=render("steps/design_instruction.jinja", most_cells=MOST_CELLS),
        criteria="With what is given already, it must be able to answer the goal as it was asked, "
        "or be a sound first round towards that. Each metric's direction must be the better one.",
        check=lambda plan: (
            [] if plan.obstacle else list(design_faults(plan, task.design, can_grow))
        ),
    )
    if plan.obstacle:
        raise BlockedError(
            "EviGraph answers goals by running experiments, and this one has none that it can "
            f"run: {plan.obstacle}"
        )
    return designed(turn, plan, task.design, can_grow), plan.cpu_seconds


def _merged(plan: DesignPlan, given: Design, can_grow: bool) -> Design:
    factors, descriptions = dict(given.factors), dict(given.descriptions)
    for factor in plan.factors:
        levels = (*factors.get(factor.name, ()), *(level.value for level in factor.levels))
        factors[factor.name] = tuple(dict.fromkeys(levels))
        for level in factor.levels:
            if level.description:
                key = described_as(factor.name, level.value)
                descriptions[key] = _refined(descriptions.get(key, ""), level.description)
    metrics, summaries = dict(given.metrics), dict(given.summaries)
    for metric in plan.metrics:
        known = metrics.setdefault(metric.name, Metric(**metric.model_dump(exclude={"name"})))
        if can_grow:
            timing, unit = known.timing or metric.timing, known.unit or metric.unit
            words = _refined(known.description, metric.description)
            exact = known.deterministic or metric.deterministic
            metrics[metric.name] = replace(
                known, timing=timing, description=words, unit=unit, deterministic=exact
            )
    for summary in plan.summaries:
        # A given metric keeps its name, direction and description, and leaves the cell.
        stated = metrics.pop(summary.name, summary)
        summaries.setdefault(
            summary.name,
            Summary(stated.direction, summary.statistic, summary.of, stated.description),
        )
    labels = {label.name: label.description for label in plan.labels}
    curves = {curve.name: Curve(**curve.model_dump(exclude={"name"})) for curve in plan.curves}
    fraction = None if given.resplits or given.test_fraction is not None else plan.test_fraction
    resplits = [Resplit({x.factor: x.level}, fraction) for x in plan.resplit_levels if fraction]
    return msgspec.structs.replace(
        given,
        factors=factors,
        metrics=metrics,
        summaries=summaries,
        labels=labels | given.labels,
        curves=curves | given.curves,
        pictures={x.name: x.description for x in plan.pictures} | given.pictures,
        descriptions=descriptions,
        seeds=given.seeds or tuple(range(plan.seeds)),
        test_fraction=fraction if fraction and not resplits else given.test_fraction,
        resplits=(*given.resplits, *resplits),
        tuning=given.tuning or _tuning(plan.tune, factors, metrics),
    )


def _tuning(
    plan: TuningPlan | None, factors: dict[str, tuple[Level, ...]], metrics: dict[str, Metric]
) -> Tuning | None:
    if plan is None:
        return None
    grids = (
        Grid({grid.factor: grid.level}, {name: factors.get(name, ()) for name in grid.tuned})
        for grid in plan.grids
    )
    direction = metrics[plan.by].direction if plan.by in metrics else "report"
    return Tuning(tuple(plan.over), plan.by, direction, tuple(grids))


def designed(turn: Turn, plan: DesignPlan, given: Design, can_grow: bool) -> Design:
    """Unless the user fixed the seeds, open verdicts get more, within the limits on cells."""
    design = _merged(plan, given, can_grow)
    if given.seeds or design.deterministic or design.unit != "seed":
        return design
    most = min(
        plan.most_seeds or GROWTH * plan.seeds, GROWTH * MOST_CELLS // len(design.conditions())
    )
    most = max(most, plan.seeds)
    looks = planned_looks(plan.seeds, most)
    return msgspec.structs.replace(design, seeds=tuple(range(most)), looks=looks)


def _refined(given: str, planned: str) -> str:
    """The user's words stay. What a model makes precise follows them, so later steps see it too."""
    if given in planned or planned in given:
        return max(given, planned, key=len)
    return f"{given.rstrip('. ')}. In this study: {planned}"


def design_faults(plan: DesignPlan, given: Design, can_grow: bool) -> Iterator[str]:
    design = _merged(plan, given, can_grow)
    if not design.factors or not design.metrics:
        yield "a study needs at least one factor, and one metric that a cell returns"
    planned: list[MetricPlan | SummaryPlan] = [*plan.metrics, *plan.summaries]
    for metric in planned:
        if (fixed := design.reported[metric.name].direction) != metric.direction:
            yield f"the direction of {metric.name} is fixed as {fixed}; it cannot also be otherwise"
    if clash := sorted(
        {"seed", "out", "experiment", *design.metrics} & {f.name for f in plan.factors}
    ):
        yield f"{', '.join(clash)} cannot name a factor, since the name is taken"
    yield from (problem for _, problem in declaration_faults(design))
    if faults := [problem for _, problem in level_faults(design)]:
        yield from faults
        return
    if not can_grow:
        if given.factors and design.factors != given.factors:
            yield "the factors are fixed by the task, so `factors` must be empty"
        if given.metrics and design.returned != given.returned:
            yield "what a cell returns is fixed by the task: add no metric, label or curve"
        if design.pictures != given.pictures:
            yield "what a cell saves is fixed by the task: add no picture"
    if design.size > max(MOST_CELLS, given.size):
        yield f"the grid has {design.size} cells, and the limit is {MOST_CELLS}"
    yield from citation_faults(
        *(level.description for factor in plan.factors for level in factor.levels),
        *(metric.description for metric in planned),
        *design.labels.values(),
        *(curve.description for curve in plan.curves),
        *(picture.description for picture in plan.pictures),
    )
