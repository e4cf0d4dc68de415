"""The figures and tables that code chooses: those that show what the hypotheses read."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from msgspec.structs import replace

from evigraph_analysis.expressions import tree
from evigraph_events.exhibits import FigureSpec, Selection, TableSpec, Variable
from evigraph_events.study import EXPERIMENT
from evigraph_events.values import Condition
from evigraph_paper.exhibits.specs import Spec, combinations, excess, is_numeric
from evigraph_paper.measurements import Measurements
from evigraph_paper.sources import Sources
from evigraph_paper.wording.measures import levels_of

MOST_FIGURES = 3
"""Of one execution, besides its curves and pictures."""
MOST_PANELS = 6
MOST_SERIES = 8
MOST_CATEGORIES = 20
METRICS_A_TABLE = 5


def statistics_read(sources: Sources, measured: Measurements) -> list[tree.Statistic]:
    """By the hypotheses that rest on this execution."""
    read = [x for chain in sources.chains_of(measured) for x in chain.prediction.statistics]
    for statistic in (x for chain in sources.across for x in chain.prediction.statistics):
        if (EXPERIMENT, measured.design.name) in statistic.filters:
            own = (level for level in statistic.filters if level[0] in measured.design.factors)
            read.append(replace(statistic, filters=tuple(own)))
    return read


def default_figures(sources: Sources, measured: Measurements) -> Iterator[FigureSpec]:
    design, read = measured.design, statistics_read(sources, measured)
    shapes = [_shape(statistic, measured) for statistic in read]
    specs: list[FigureSpec] = []
    for shape in (x for at, x in enumerate(shapes) if x and x not in shapes[:at]):
        own = [statistic for statistic, x in zip(read, shapes, strict=True) if x == shape]
        spec = _laid_out(shape, sources, measured, own)
        if not spec:
            continue
        for at, earlier in enumerate(specs):
            joined = replace(earlier, y=(*earlier.y, *spec.y))
            if (
                replace(spec, y=earlier.y) == earlier
                and len(joined.y) <= 3
                and _fits(joined, measured)
            ):
                specs[at] = joined
                break
        else:
            specs.append(spec)
    yield from specs[:MOST_FIGURES]
    for name in (*design.curves, *dict.fromkeys(x.name for x in measured.execution.pictures)):
        kind: Literal["curves", "picture"] = "curves" if name in design.curves else "picture"
        shape = FigureSpec((Variable(name),), kind=kind)
        yield from filter(None, [_laid_out(shape, sources, measured, read)])


def _shape(statistic: tree.Statistic, measured: Measurements) -> FigureSpec | None:
    """What goes on the axes to show this statistic."""
    design, y = measured.design, (Variable(statistic.metric),)
    if statistic.among:
        return FigureSpec(y, statistic.among.factor, kind="ranks")
    if x := statistic.x:
        sides: dict[Literal["x", "y"], bool] = {"x": x.log, "y": statistic.log}
        log = tuple(side for side in sides if sides[side]) or None
        if statistic.metric not in design.metrics:
            return None
        return FigureSpec(y, x.name, kind=None if x.name in design.factors else "scatter", log=log)
    if statistic.aggregator == "mean":
        return FigureSpec(y, log=("y",) if statistic.log else None)
    for name, summary in design.summaries.items():
        if (summary.statistic, summary.of) == (statistic.aggregator, statistic.metric):
            return FigureSpec((Variable(name),))
    return FigureSpec((Variable(tree.source(replace(statistic, filters=()))),))


def _laid_out(
    shape: FigureSpec, sources: Sources, measured: Measurements, read: Sequence[tree.Statistic]
) -> FigureSpec | None:
    """A numeric factor goes along x, and what is compared shares the axes."""
    design, levels = measured.design, measured.levels
    varied = sorted((x for x in levels if levels[x][1:]), key=lambda x: x != sources.compared)
    numeric = [x for x in varied if is_numeric(x, design) and len(levels[x]) > 2]
    x = shape.x
    if not (x or shape.kind):
        if not varied:
            return None
        x = max(numeric, key=lambda factor: len(levels[factor])) if numeric else varied[0]
    rest = [factor for factor in varied if factor != x]
    if shape.kind == "ranks":
        rest = [factor for factor in rest if factor in dict(read[0].filters)]
    has_series = x in numeric or shape.kind in ("curves", "scatter")

    def spec(where: Selection) -> FigureSpec:
        shown = [factor for factor in rest if len(where.get(factor, levels[factor])) > 1]
        sizes = [len(where.get(factor, levels[factor])) for factor in shown]
        is_crowded = not shape.kind and math.prod(sizes) > MOST_PANELS and min(sizes) <= 4
        by = shown[:1] if has_series else [shown[sizes.index(min(sizes))]] if is_crowded else []
        panels = tuple(factor for factor in shown if factor not in by)
        return replace(shape, x=x, by=tuple(by), panels=panels, where=where)

    cut = [*rest[::-1], *[x] * (x in levels and shape.kind != "ranks")]
    return _narrowed(spec, lambda own: _fits(own, measured), measured, read, cut)


def _fits(spec: FigureSpec, measured: Measurements) -> bool:
    design = measured.design

    def count(*factors: str) -> int:
        return len(combinations(measured.ran, factors, spec.where, design))

    is_flat = spec.x in design.factors and not (is_numeric(spec.x, design) or spec.kind)
    return (
        not excess(spec, design, measured.ran)
        and count(*spec.panels) * len(spec.y) <= MOST_PANELS
        and count(*spec.by) <= MOST_SERIES
        and not (is_flat and count(spec.x, *spec.by) > 2 * MOST_CATEGORIES)
    )


def _narrowed(
    spec: Callable[[Selection], Spec],
    fits: Callable[[Spec], bool],
    measured: Measurements,
    read: Sequence[tree.Statistic],
    factors: Sequence[str],
) -> Spec | None:
    """With all levels if they fit, or else those that predictions name, or else the first of those.

    `factors` give way in their order.
    """
    where: Selection = {}
    for factor in factors:
        if fits(spec(where)):
            break
        named = (x for statistic in read for name, x in levels_of(statistic) if name == factor)
        where[factor] = tuple(dict.fromkeys(named)) or tuple(measured.levels[factor])
    while not fits(spec(where)):
        # A numeric factor has room for many levels, so it is cut last.
        room = {x: 20 if x == factors[-1] and is_numeric(x, measured.design) else 1 for x in where}
        largest = max(
            where, key=lambda x: (len(where[x]) > 1, len(where[x]) / room[x]), default=None
        )
        if largest is None or len(where[largest]) == 1:
            return None
        where[largest] = where[largest][: len(where[largest]) * 3 // 4]
    return spec({x: own for x, own in where.items() if len(own) < len(measured.levels[x])})


def default_tables(sources: Sources, measured: Measurements) -> Iterator[TableSpec]:
    """Every metric, with a row for each condition and what is compared innermost."""
    design, metrics = measured.design, sources.metrics(measured)
    rows = tuple(sorted(design.untuned, key=lambda factor: factor == sources.compared))
    if len(metrics) == 1 and rows[1:] and len(measured.levels[rows[0]]) <= METRICS_A_TABLE:
        wide = TableSpec((Variable(metrics[0]),), rows[1:], rows[:1])
        if not (excess(wide, design, measured.ran) or measured.failed_cells):
            yield wide
            return
    width = math.ceil(len(metrics) / math.ceil(len(metrics) / METRICS_A_TABLE))
    for start in range(0, len(metrics), width):
        values = tuple(map(Variable, metrics[start : start + width]))

        def spec(where: Selection, values: tuple[Variable, ...] = values) -> TableSpec:
            return TableSpec(values, rows, where=where)

        def fits(own: TableSpec) -> bool:
            return not excess(own, design, measured.ran)

        if found := _narrowed(spec, fits, measured, statistics_read(sources, measured), rows):
            yield found


def shown_conditions(sources: Sources, measured: Measurements, most: int) -> list[Condition]:
    """At most `most`: those that small predictions name, then the best on the first metric."""
    every = [condition for _, conditions in sources.groups(measured) for condition in conditions]
    if len(every) <= most:
        return every
    read = (chain.prediction.conditions for chain in sources.chains_of(measured))
    named = [c for each in map(measured.untuned, read) if len(each) <= most // 2 for c in each]
    metric = sources.metrics(measured)[0]
    sign = 1 if measured.design.reported[metric].direction == "minimize" else -1
    valued = (condition for condition in every if measured.count(metric, condition))
    ranked = sorted(valued, key=lambda condition: sign * measured.mean(metric, condition))
    wanted = [*dict.fromkeys(tuple(c.items()) for c in [*named[: most * 2 // 3], *ranked])][:most]
    return [condition for condition in every if tuple(condition.items()) in wanted]
