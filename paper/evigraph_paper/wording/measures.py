"""One statistic in words: what it measures, and at which levels."""

import re
from collections.abc import Iterable

from evigraph_analysis.expressions import tree
from evigraph_events.messages import exact, series
from evigraph_events.study import Design
from evigraph_events.values import Level
from evigraph_paper.wording.names import factor_name, level_name, metric_name, own_name, with_unit

Filters = tuple[tuple[str, Level], ...]

_PLACE = re.compile(r"data|task|benchmark|corpus|suite|environment|^env$|problem|domain", re.I)
_MEASURE: dict[tree.Aggregator, str] = {
    "mean": "mean {}",
    "median": "median {}",
    "std": "standard deviation of {}",
    "min": "lowest single {}",
    "max": "highest single {}",
    "agreement": "share of runs with the most common {}",
    "pstd": "population standard deviation of {}",
    "sem": "standard error of {}",
    "total": "total {}",
    "size": "number of values of {}",
    "slope": "slope of {} against {}",
    "corr": "correlation of {} with {}",
    "rank": "mean rank in {}",
}


def measure(statistic: tree.Statistic, design: Design) -> str:
    if (statistic.aggregator, statistic.metric) == ("mean", tree.FAILURE_RATE):
        return "failure rate"
    if statistic.aggregator == "agreement" and len(statistic.filters) == len(design.untuned):
        for name, summary in design.summaries.items():
            if (summary.statistic, summary.of) == ("agreement", statistic.metric):
                return metric_name(name, design)
    name = "log " * statistic.log + with_unit(statistic.metric, design)
    if x := statistic.x:
        other = (factor_name if x.name in design.factors else metric_name)(x.name, design)
        return _MEASURE[statistic.aggregator].format(name, "log " * x.log + other)
    if statistic.q is not None:
        return f"{exact(statistic.q)} quantile of {name}"
    # A metric that is called "mean reward" is not to become "mean mean reward".
    return _MEASURE[statistic.aggregator].format(name.removeprefix(f"{statistic.aggregator} "))


def levels_of(statistic: tree.Statistic) -> Filters:
    ranked = [(among.factor, among.level)] if (among := statistic.among) else []
    return (*ranked, *statistic.filters)


def pooled(statistic: tree.Statistic, design: Design) -> list[str]:
    """The factors that it is taken over. A slope's x and a rank's settings go without saying."""
    if design.parts or statistic.among:
        return []
    fixed = {*dict(statistic.filters), *statistic.names}
    return [name for name, levels in design.untuned.items() if name not in fixed and levels[1:]]


def where(filters: Iterable[tuple[str, Level]], design: Design, *, subject: bool = False) -> str:
    """Levels as qualifiers: "with k = 5 on wine", or with a subject "for raw on wine"."""
    groups: dict[str, list[str]] = {"for": [], "with": [], "on": []}
    subjects, settings, places = groups.values()
    for factor, level in filters:
        name = level_name(factor, level, design)
        if not isinstance(level, str):
            settings.append(name)
        elif _PLACE.search(factor):
            places.append(name)
        elif subject and not subjects:
            subjects.append(name)
        else:
            is_named = own_name(factor, level, design)
            settings.append(name if is_named else f"{factor_name(factor, design)} {name}")
    return " ".join(f"{word} {series(names)}" for word, names in groups.items() if names)


def label(filters: Iterable[tuple[str, Level]], design: Design) -> str:
    """Levels as a name: "raw with k = 5 on wine"."""
    return where(filters, design, subject=True).partition(" ")[2]
