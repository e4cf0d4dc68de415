"""Whether the factors and levels that `tune` and `test_fraction` name are those of the design."""

from collections.abc import Iterable, Iterator

from evigraph_analysis.expressions.tree import literal
from evigraph_events.messages import listing, suggestion
from evigraph_events.study import Design, Tuning
from evigraph_events.values import Level


def level_faults(design: Design) -> Iterator[tuple[str, str]]:
    """Each with the task's key that is at fault."""
    for resplit in design.resplits:
        yield from (("test_fraction", x) for x in _unknown(resplit.levels.items(), design))
    if design.tuning:
        yield from (("tune", problem) for problem in _tuning_faults(design.tuning, design))


def _tuning_faults(tuning: Tuning, design: Design) -> Iterator[str]:
    yield from (_no_factor(name, design) for name in tuning.over if name not in design.factors)
    if tuning.by not in design.metrics:
        near = suggestion(tuning.by, design.metrics)
        yield f'no metric "{tuning.by}" to tune by{near}; there are {listing(design.metrics)}'
    elif tuning.direction == "report":
        yield f"{tuning.by} has no better direction, so it cannot choose a setting"
    for grid in tuning.grids:
        yield from _unknown(grid.levels.items(), design)
        for name in grid.levels.keys() & set(tuning.over):
            yield f"{name} is tuned itself, so its levels cannot have grids of their own"
        for name, levels in grid.searched.items():
            if name not in tuning.over:
                yield f"a grid searches {name}, which is not under `over`"
            yield from _unknown(((name, level) for level in levels), design)


def _unknown(pairs: Iterable[tuple[str, Level]], design: Design) -> Iterator[str]:
    for factor, level in pairs:
        if factor not in design.factors:
            yield _no_factor(factor, design)
        elif level not in (levels := design.factors[factor]):
            near, known = suggestion(str(level), map(str, levels)), listing(map(literal, levels))
            yield f"{factor} has no level {literal(level)}{near}; it has {known}"


def _no_factor(name: str, design: Design) -> str:
    known = listing(design.factors) or "none"
    return f'no factor "{name}"{suggestion(name, design.factors)}; there are {known}'
