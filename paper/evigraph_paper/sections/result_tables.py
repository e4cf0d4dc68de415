"""The tables of results."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from evigraph_analysis.evaluation import UndefinedError
from evigraph_analysis.expressions import tree
from evigraph_events.messages import plural, series
from evigraph_events.values import Condition
from evigraph_paper.document import (
    Line,
    Span,
    Tabular,
    Trace,
    line,
)
from evigraph_paper.sources import Measurements, Sources
from evigraph_paper.wording.names import factor_name, metric_name, number, with_unit

MOST_ROWS = 70
"""A larger grid is cut to what predictions read, or to `CUT_ROWS`. results.csv has it all."""
CUT_ROWS = 24
METRICS_A_TABLE = 5

Group = tuple[Condition, list[Condition]]
"""A context, such as a data set, and the conditions that are compared in it."""

_ARROWS = {"maximize": " ↑", "minimize": " ↓", "report": ""}


def capitalised(text: str) -> str:
    """A symbol such as k, or a name with capitals of its own such as sMAPE, is left as it is."""
    return text[:1].upper() + text[1:] if text.split(" ")[0].islower() and len(text) > 2 else text


def metric_heading(measured: Measurements, metric: str) -> str:
    design = measured.design
    return capitalised(with_unit(metric, design)) + _ARROWS[design.reported[metric].direction]


def mean_of(metric: str, condition: Condition) -> str:
    return tree.statistic_text("mean", metric, condition)


def _ranked(
    measured: Measurements, metric: str, conditions: Sequence[Condition]
) -> list[Condition]:
    """Those that have a value, the best first."""
    sign = 1 if measured.design.reported[metric].direction == "minimize" else -1
    valued = [condition for condition in conditions if measured.count(metric, condition)]
    return sorted(valued, key=lambda condition: sign * measured.mean(metric, condition))


def shown_conditions(sources: Sources, measured: Measurements, most: int) -> list[Condition]:
    """At most `most`: those that small predictions name, then the best on the first metric."""
    every = [condition for _, conditions in sources.groups(measured) for condition in conditions]
    if len(every) <= most:
        return every
    read = (chain.prediction.conditions for chain in sources.chains_of(measured))
    named = [c for each in map(measured.untuned, read) if len(each) <= most // 2 for c in each]
    ranked = _ranked(measured, sources.metrics(measured)[0], every)
    wanted = list(dict.fromkeys(tuple(c.items()) for c in [*named[: most * 2 // 3], *ranked]))[
        :most
    ]
    return [condition for condition in every if tuple(condition.items()) in wanted]


def whole_groups(
    sources: Sources, measured: Measurements, fits: Callable[[list[Group]], bool]
) -> list[Group]:
    """All groups if they fit, or else those that a prediction reads, or else none."""
    if fits(groups := sources.groups(measured)):
        return groups
    chains = sources.chains_of(measured)
    read = {frozenset(c.items()) for x in chains for c in measured.untuned(x.prediction.conditions)}
    groups = [group for group in groups if any(frozenset(c.items()) in read for c in group[1])]
    return groups if groups and fits(groups) else []


def result_tables(sources: Sources, measured: Measurements) -> Iterator[Tabular]:
    design, metrics = measured.design, sources.metrics(measured)
    groups = whole_groups(sources, measured, lambda x: sum(len(g) for _, g in x) <= MOST_ROWS)
    shown = [condition for _, conditions in groups for condition in conditions]
    shown = shown or shown_conditions(sources, measured, CUT_ROWS)
    factors = sorted(design.untuned, key=lambda factor: factor == sources.compared)
    contexts = len(factors) - 1 if groups and len(shown) >= 3 * len(groups) else 0
    width = math.ceil(len(metrics) / math.ceil(len(metrics) / METRICS_A_TABLE))
    for start in range(0, len(metrics), width):
        columns = metrics[start : start + width]
        best = {
            mean_of(metric, condition)
            for metric in columns
            for _, conditions in groups
            for condition in _best(measured, metric, conditions)
        }
        header = [capitalised(factor_name(factor)) for factor in factors]
        header += [metric_heading(measured, metric) for metric in columns]
        header += ["n", "Failed"] if measured.failed_cells else ["n"]
        decimals = {metric: _decimals(measured, metric, shown) for metric in columns}
        rows = tuple(
            (
                *(line(measured.level(factor, condition[factor])) for factor in factors),
                *(_summary(measured, m, condition, best, decimals[m]) for m in columns),
                *_counts(measured, columns, condition),
            )
            for condition in shown
        )
        caption = _caption(sources, measured, shown, columns, bold=bool(best), whole=bool(groups))
        yield Tabular(line(caption), tuple(map(line, header)), rows, len(factors), contexts)


def _best(measured: Measurements, metric: str, conditions: Sequence[Condition]) -> list[Condition]:
    """The conditions that share the best mean, unless all of them do."""
    if measured.design.reported[metric].direction == "report":
        return []
    ranked = _ranked(measured, metric, conditions)
    means = [measured.mean(metric, condition) for condition in ranked]
    best = [condition for condition, mean in zip(ranked, means, strict=True) if mean == means[0]]
    return best if len(best) < len(ranked) else []


def _decimals(measured: Measurements, metric: str, shown: Sequence[Condition]) -> int | None:
    """Enough for three digits of each mean and for their range. None if one number will not do."""
    means = [measured.mean(metric, c) for c in shown if measured.count(metric, c)]
    sizes = [math.floor(math.log10(abs(mean))) for mean in means if mean]
    if not sizes or max(sizes) - min(sizes) > 2 or not -4 <= min(sizes) <= 8:
        return None
    usual, spread = 2 - sorted(sizes)[len(sizes) // 2], max(means) - min(means)
    to_tell_apart = -math.floor(math.log10(spread)) if spread else 0
    return max(0, usual, 1 - min(sizes), min(to_tell_apart, usual + 3))


def _summary(
    measured: Measurements, metric: str, condition: Condition, best: set[str], decimals: int | None
) -> Line:
    def span(text: str, digits: int) -> Span:
        value = measured.estimate(text)
        fixed = number(value, digits) if decimals is None else f"{value:,.{decimals}f}"
        return Span(
            fixed.replace("-", "−"), "strong" if text in best else "plain", measured.value(text)
        )

    if not (count := measured.count(metric, condition)):
        return line("–")
    mean = span(mean_of(metric, condition), 3)
    if count > 1 and metric in measured.design.metrics:
        with suppress(UndefinedError):  # It can pass the largest float, though no value does.
            return line(mean, " ± ", span(tree.statistic_text("std", metric, condition), 2))
    return (mean,)


def _counts(measured: Measurements, metrics: Sequence[str], condition: Condition) -> Iterator[Line]:
    def span(name: str, count: int) -> Span:
        trace = Trace(
            "count", name, count, execution=measured.execution.id, conditions=(condition,)
        )
        return Span(f"{count:,}", trace=trace)

    fewest, *_, most = sorted(2 * [measured.count(metric, condition) for metric in metrics])
    yield line(span("n", fewest), " to ", span("n", most)) if most > fewest else (span("n", most),)
    if measured.failed_cells:
        yield line(span("failed", measured.failures(condition)))


def _caption(
    sources: Sources,
    measured: Measurements,
    shown: Sequence[Condition],
    columns: Sequence[str],
    *,
    bold: bool,
    whole: bool,
) -> str:
    design, first = measured.design, sources.metrics(measured)[0]
    single = all(measured.count(first, condition) <= 1 for condition in shown)
    text = f"Mean ± standard deviation over {replicates(measured)}; n counts the values."
    parts = ["The one value that was measured for each condition." if single else text]
    if summaries := [name for name in columns if name in design.summaries]:
        parts = parts if len(summaries) < len(columns) else ["Summaries of n values each."]
        parts += [f"{capitalised(metric_name(x))} is {definition(measured, x)}." for x in summaries]
    if bold:
        contexts = [factor_name(f) for f in design.untuned if f != sources.compared]
        within = f" for each {series(contexts)}" if contexts else ""
        parts.append(
            f"Bold marks the best {'value' if summaries else 'mean'}{within}, which is not a test."
        )
    if measured.failed_cells:
        scored = isinstance(design.on_failure, dict)
        parts.append(f"Failed cells are {'given set scores' if scored else 'left out'}.")
    if len(shown) < len(measured.conditions):
        leaders = f"some that a prediction singles out, and the leaders in {metric_name(first)}"
        parts.append(
            f"Shown are {len(shown)} of {len(measured.conditions):,} conditions: "
            f"{'the groups that a prediction reads' if whole else leaders}. The file "
            "results.csv has them all."
        )
    if len(sources.executions) > 1:
        ids = series([chain.hypothesis.id for chain in sources.chains_of(measured)])
        parts.append(f"From execution {measured.execution.id}, the evidence for {ids}.")
    return " ".join(parts)


def definition(measured: Measurements, name: str) -> str:
    """What a metric across seeds is, as code computes it."""
    summary, over = measured.design.summaries[name], replicates(measured)
    return {
        "std": "the standard deviation of {of} over {over}",
        "median": "the median of {of} over {over}",
        "agreement": "the share of {over} with the most common {of}",
    }[summary.statistic].format(of=metric_name(summary.of), over=over)


def replicates(measured: Measurements) -> str:
    design = measured.design
    if design.unit != "seed" and len(measured.results.labels["seed"]) > 1:
        return f"{plural(design.unit)} and seeds"
    is_resplit = all(map(design.test_fraction_at, measured.conditions))
    return "splits" if is_resplit and design.unit == "seed" else plural(design.unit)
