"""What a figure's or a table's specification means under a design, and whether it can be met."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.syntax import Syntax
from evigraph_analysis.expressions.unrolling import Unroller
from evigraph_analysis.levels import Levels, as_number
from evigraph_events.errors import InputError
from evigraph_events.exhibits import FigureSpec, Kind, Selection, TableSpec, Variable
from evigraph_events.messages import listing, suggestion
from evigraph_events.study import Design
from evigraph_events.values import Condition, Level
from evigraph_paper.wording.measures import levels_of

MOST_PANELS = 12
MOST_SERIES = 10
MOST_CATEGORIES = 30
MOST_MARKS = 1500
MOST_ROWS = 70
MOST_COLUMNS = 8

Spec = TypeVar("Spec", FigureSpec, TableSpec)


class ExhibitError(InputError):
    """A figure or a table cannot be made as it was asked for."""


def position(level: Level) -> float | None:
    """Where a level stands on an axis of numbers, if it can."""
    number = as_number(level)
    if isinstance(number, bool) or not isinstance(number, int | float):
        return None
    return float(number) if math.isfinite(number) else None


def is_numeric(factor: str, design: Design) -> bool:
    places = [position(level) for level in design.factors[factor]]
    return None not in places and len(set(places)) == len(places)


def is_metric(name: str, design: Design) -> bool:
    return name in design.reported or name == tree.FAILURE_RATE


def term_of(expression: str, design: Design) -> tree.Quantity:
    """Its statistics may leave open the factors that an axis will fix."""
    if expression.isidentifier() or expression in design.returned:
        known = list(design.reported)
        raise ExhibitError(
            f'no metric "{expression}"{suggestion(expression, known)}; there are {listing(known)}'
        )
    syntax = Syntax(expression, design)
    term = Unroller(syntax, design).quantity(syntax.root, {})
    if not tree.statistics(term):
        raise ExhibitError(f"{expression} reads no metric")
    return term


def kind_of(spec: FigureSpec, design: Design) -> Kind:
    """The kind that was asked for, or else the one that suits what is on the axes."""
    first = spec.y[0].expression
    if spec.kind and spec.kind != "differences":
        return spec.kind
    if first in design.curves or first in design.pictures:
        return "curves" if first in design.curves else "picture"
    if spec.x and spec.x not in design.factors and not spec.x.isidentifier():
        return "tradeoff"
    if is_metric(spec.x, design):
        return "tradeoff"
    return "lines" if spec.x in design.factors and is_numeric(spec.x, design) else "points"


def x_factor(spec: FigureSpec, design: Design) -> tuple[str, ...]:
    has_none = kind_of(spec, design) in ("scatter", "tradeoff", "curves", "picture")
    return () if has_none else (spec.x,)


def placed(spec: FigureSpec | TableSpec, design: Design) -> tuple[str, ...]:
    """The factors that have an axis, a legend, panels, rows or columns."""
    if isinstance(spec, TableSpec):
        return (*spec.rows, *spec.columns)
    return (*x_factor(spec, design), *spec.by, *spec.panels)


def combinations(
    conditions: Iterable[Condition], factors: Sequence[str], where: Selection, design: Design
) -> list[Condition]:
    """The settings of these factors that `where` keeps: in its order, or numbers in theirs."""

    def order(factor: str) -> Sequence[Level]:
        levels = where.get(factor, design.factors[factor])
        return (
            sorted(levels, key=lambda x: position(x) or 0) if is_numeric(factor, design) else levels
        )

    places = [{level: at for at, level in enumerate(order(factor))} for factor in factors]
    kept = (x for x in conditions if all(x[factor] in own for factor, own in where.items()))
    found = {tuple(condition[factor] for factor in factors) for condition in kept}
    ordered = sorted(found, key=lambda levels: [*map(dict.get, places, levels)])
    return [dict(zip(factors, levels, strict=True)) for levels in ordered]


def checked(spec: Spec, design: Design, conditions: Sequence[Condition]) -> Spec:
    """With its levels as the design has them. Raises `InputError`, which says what to change."""
    _check_shown(spec, design)
    axes: tuple[str, ...] = placed(spec, design)
    for factor in (*axes, *spec.where, *spec.against):
        if factor not in design.factors:
            raise ExhibitError(
                f'no factor "{factor}"{suggestion(factor, design.factors)}; '
                f"there are {listing(design.factors) or 'none'}"
            )
        if axes.count(factor) > 1:
            raise ExhibitError(f"{factor} is placed twice")
        if factor not in (*axes, *spec.against) and len(spec.where.get(factor, ())) > 1:
            raise ExhibitError(f"keep one level of {factor}, or give it a place of its own")
    spec = replace(
        spec,
        where={f: tuple(_level(f, x, design) for x in own) for f, own in spec.where.items()},
        against={factor: _level(factor, level, design) for factor, level in spec.against.items()},
    )
    for factor, baseline in spec.against.items():
        if factor not in axes:
            # Pooled with the others, the baseline's own zero would shrink every difference.
            kept = spec.where.get(factor) or dict.fromkeys(x[factor] for x in conditions)
            if len(others := tuple(level for level in kept if level != baseline)) != 1:
                raise ExhibitError(f"give {factor} a place, or one level besides the baseline")
            spec = replace(spec, where=spec.where | {factor: others})
    if problem := excess(spec, design, conditions):
        raise ExhibitError(f"{problem}; keep fewer levels with `where`")
    return spec


def _level(factor: str, written: Level, design: Design) -> Level:
    levels = design.factors[factor]
    if (at := Levels(levels).index(written)) is not None:
        return levels[at]
    for level in levels:
        if str(level).casefold() == str(written).casefold():
            return level
    raise ExhibitError(f'{factor} has no level "{written}"; it has {listing(levels)}')


def _check_values(
    variables: Sequence[Variable], spec: FigureSpec | TableSpec, design: Design
) -> None:
    for variable in (x for x in variables if not is_metric(x.expression, design)):
        term = term_of(variable.expression, design)
        if not (variable.label or (isinstance(term, tree.Statistic) and not levels_of(term))):
            raise ExhibitError(f"{variable.expression} needs a label")
        for factor in (*placed(spec, design), *spec.where, *spec.against):
            if all(factor in dict(levels_of(x)) for x in tree.statistics(term)):
                raise ExhibitError(
                    f"{variable.expression} fixes {factor}, so leave that out elsewhere"
                )
    if len({variable.label or variable.expression for variable in variables}) < len(variables):
        raise ExhibitError("two of its values have the same label")


def _check_shown(spec: FigureSpec | TableSpec, design: Design) -> None:
    if isinstance(spec, TableSpec):
        _check_values([x for x in spec.values if x.expression not in design.labels], spec, design)
        return
    kind, names = kind_of(spec, design), [variable.expression for variable in spec.y]
    allowed: dict[str, Collection[str]] = {
        "curves": design.curves,
        "picture": design.pictures,
        **dict.fromkeys(("distribution", "scatter", "ranks"), design.metrics),
    }
    if kind in allowed:
        for name in (*names, *[spec.x] * (kind == "scatter")):
            if name not in allowed[kind]:
                raise ExhibitError(f'{kind} cannot show "{name}", but {listing(allowed[kind])}')
        if spec.against:
            raise ExhibitError(f"{kind} cannot show differences, so leave out `against`")
    else:
        _check_values([*spec.y, *[Variable(spec.x)] * (kind == "tradeoff")], spec, design)
    if x_factor(spec, design) == ("",):
        raise ExhibitError("`x` must name a factor")
    if spec.kind == "differences" and not spec.against:
        raise ExhibitError("differences need `against`, the level that they are taken from")
    if kind == "heatmap" and len(spec.by) != 1:
        raise ExhibitError("a heat map needs one factor under `by`, for its rows")
    if kind in ("ranks", "picture") and (spec.by or spec.x in spec.where):
        raise ExhibitError(f"{kind} cannot take `by`, nor leave out levels of `x`")
    if kind in ("heatmap", "ranks", "picture") and spec.overlay:
        raise ExhibitError(f"{kind} cannot overlay several values")
    if kind == "ranks" and spec.x in design.factors and not design.factors[spec.x][1:]:
        raise ExhibitError(f"{spec.x} has one level, so there is nothing to rank")
    if kind not in ("scatter", "tradeoff") and any(x.axis == "diagonal" for x in spec.lines):
        raise ExhibitError("only a scatter plot or a trade-off has a diagonal")
    is_flat = kind in ("points", "distribution", "heatmap", "ranks", "picture")
    is_flat |= kind == "lines" and spec.x in design.factors and not is_numeric(spec.x, design)
    if is_flat and any(line.axis != "y" for line in spec.lines):
        raise ExhibitError("here x is no axis of numbers, so a reference line must be on y")


def excess(spec: FigureSpec | TableSpec, design: Design, conditions: Sequence[Condition]) -> str:
    """What there would be too many of to read, if anything."""

    def count(*factors: str) -> int:
        return len(combinations(conditions, factors, spec.where, design))

    if isinstance(spec, TableSpec):
        sizes = {
            "rows": (count(*spec.rows), MOST_ROWS),
            "columns": (count(*spec.columns) * len(spec.values), MOST_COLUMNS),
        }
    else:
        kind, x, many = kind_of(spec, design), x_factor(spec, design), len(spec.y)
        is_line = kind == "lines" and is_numeric(spec.x, design)
        sizes = {
            "panels": (count(*spec.panels) * (1 if spec.overlay else many), MOST_PANELS),
            "rows" if kind == "heatmap" else "series": (
                count(*spec.by) * (many if spec.overlay else 1),
                MOST_CATEGORIES if kind == "heatmap" else MOST_SERIES,
            ),
            "categories": (0 if is_line else count(*x), MOST_CATEGORIES),
            "points": (count(*x, *spec.by, *spec.panels) * many, MOST_MARKS),
        }
    over = ((name, size, most) for name, (size, most) in sizes.items() if size > most)
    return next(
        (f"this makes {n:,} {name}, and the limit is {most:,}" for name, n, most in over), ""
    )
