"""Whether a prediction is true or false beyond noise. docs/verdicts.md gives the method."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evigraph_analysis.evaluation import Estimates, UndefinedError
from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.expression import Expression, ExpressionError
from evigraph_analysis.pairing import matched
from evigraph_analysis.results import Results
from evigraph_analysis.statistics.inference import STRONGEST, Decision, Inference, Risks
from evigraph_analysis.statistics.replicates import Replicates
from evigraph_events.judgement import Judgement
from evigraph_events.messages import counted, plural, series
from evigraph_events.study import Design
from evigraph_events.values import Condition

ALPHA = 0.05
"""The most that the chance of a false `supported` may be, and that of a false `unsupported`."""
HOPELESS = 10
"""Past half of the seeds, a verdict that would need this many times all of them gets no more."""


def judge(expression: Expression, results: Results, design: Design) -> Judgement:
    try:
        decision, inference, read = _decided(expression, results, design)
    except UndefinedError as error:
        return unassessable(str(error))
    replicates, is_open = inference.replicates, decision.verdict == "mixed"
    needs = _roughly(decision.needs) if is_open else None
    with np.errstate(all="ignore"):
        return Judgement(
            decision.holds,
            decision.verdict,
            tuple(inference.comparisons.values()),
            decision.strength,
            _scope(read, replicates) + _failures(expression, results, design),
            decision.note,
            decision.tally,
            needs,
            _outlook(needs, inference) if is_open else "",
            exact=bool(read) and all(map(replicates.is_exact, read)),
        )


def unassessable(reason: str) -> Judgement:
    return Judgement(None, "not_assessable", (), -STRONGEST, "in these results", reason)


def _decided(
    expression: Expression, results: Results, design: Design
) -> tuple[Decision, Inference, list[tree.Statistic]]:
    """With the statistics that were read. Raises `UndefinedError`."""
    if not isinstance(prediction := expression.term, tree.Truth):
        raise ExpressionError(f"{expression.text} is a number; only a prediction has a verdict")
    inference = Inference(estimates := Estimates(results), design)
    estimates.check_pools(prediction)
    prediction = matched(prediction, results, design)
    holds = estimates.holds(prediction)
    with np.errstate(all="ignore"):
        decision = inference.decide(prediction, Risks(ALPHA, ALPHA))
    read = [x for x in tree.statistics(prediction) if len(estimates.sample(x).rows)]
    return replace(decision, holds=holds), inference, read


def open_cases(
    expression: Expression, results: Results, design: Design
) -> Iterator[tuple[tuple[Condition, ...], int]]:
    """The conditions and seeds so far of each comparison that keeps the verdict open."""
    try:
        decision, inference, _ = _decided(expression, results, design)
    except UndefinedError:
        return
    if decision.verdict in ("mixed", "not_assessable"):
        for comparison, needs in inference.needs.items():
            if needs:
                read = Expression(expression.text, comparison, design)
                yield read.conditions, min(map(results.seeds_tried, read.statistics))


def next_look(
    expressions: Sequence[Expression], results: Results, design: Design
) -> Iterator[tuple[tuple[Condition, ...], int]]:
    """The conditions that get more seeds under the design's plan, and how many in all."""
    for expression in expressions:
        try:
            needs = _decided(expression, results, design)[0].needs
        except UndefinedError:
            continue
        for conditions, seeds in open_cases(expression, results, design):
            later = [look for look in design.looks if look > seeds]
            if later and not _is_hopeless(needs, seeds, design.looks):
                yield conditions, later[0]


def _is_hopeless(needs: float, seeds: int, looks: Sequence[int]) -> bool:
    if math.isinf(needs):
        return seeds > looks[0]
    return 2 * seeds >= looks[-1] and needs > HOPELESS * looks[-1]


def _roughly(count: float) -> int | None:
    """Rounded up to two digits."""
    if not 0 < count < 1e9:
        return None
    step = 10 ** max(math.floor(math.log10(count)) - 1, 0)
    return int(math.ceil(count / step) * step)


def _outlook(needs: int | None, inference: Inference) -> str:
    replicates = inference.replicates
    unsettled = [comparison for comparison, needed in inference.needs.items() if needed]
    read = [x for comparison in unsettled for x in tree.statistics(comparison)]
    unit = replicates.results.unit
    if needs:
        is_seeds = unit == "seed" or any(replicates.seeds(x) > 1 for x in read)
        many = counted(needs, "seed" if is_seeds else unit)
        return f"if the effect is as large as it looks, about {many} in all would settle it"
    if any(x.among for x in read):
        return "no number of seeds can settle it: that takes more settings to rank over"
    if any(map(replicates.test_fraction, read)):
        return (
            "where the bounds allow for rows that splits share, adding seeds cannot narrow them "
            "enough: that takes more data"
        )
    if any(not inference.comparisons[comparison].effect for comparison in unsettled):
        return "it lies exactly on the threshold, which no number of seeds can settle"
    if unit != "seed":
        return f"no number of seeds can settle it: that takes more {plural(unit)}"
    return (
        "more seeds are unlikely to settle it, as a part of it has no bound that narrows with them"
    )


def reversals(expression: Expression, results: Results, design: Design) -> list[Condition]:
    """The levels of a pooled factor at which a comparison that holds is reversed beyond noise."""
    inference = Inference(estimates := Estimates(results), design)
    found: list[Condition] = []
    for comparison in _orderings(expression.term):
        fixed = {factor for read in tree.statistics(comparison) for factor, _ in read.filters}
        levels = [(f, x) for f in design.untuned if f not in fixed for x in design.factors[f]]
        for level in levels:
            narrowed = matched(tree.narrowed(comparison, level), results, design)
            if all(len(estimates.sample(x).values) for x in tree.statistics(narrowed)):
                with np.errstate(all="ignore"):
                    decision = inference.decide(narrowed, Risks(ALPHA, ALPHA / len(levels)))
                found += [dict([level])] * (decision.verdict == "unsupported")
    return found


def _orderings(term: tree.Term) -> list[tree.Compare]:
    """The comparisons that say which of two averages is the greater, each of which must hold."""
    match term:
        case tree.Logic("all", items, ()):
            return [comparison for item in items for comparison in _orderings(item)]
        case tree.Compare("<" | "<=" | ">" | ">=", left, right):
            averages = all(x.aggregator in ("mean", "median") for x in tree.statistics(term))
            return [term] if averages and tree.statistics(left) and tree.statistics(right) else []
    return []


def interval(
    expression: Expression, results: Results, design: Design, alpha: float = ALPHA
) -> tuple[float, float] | None:
    """The two-sided interval of a number, by default at 95%. None where there is no valid one."""
    if isinstance(quantity := expression.term, tree.Truth):
        return None
    estimates = Estimates(results)
    try:
        estimates.check_pools(quantity)
        quantity = matched(quantity, results, design)
        with np.errstate(all="ignore"):
            bounds = Inference(estimates, design).bounds(quantity, alpha / 2)
    except UndefinedError:
        return None
    return None if bounds.lack else (bounds.low, bounds.high)


def _scope(read: Sequence[tree.Statistic], replicates: Replicates) -> str:
    results, design = replicates.results, replicates.design
    if not read:
        return "in these results"
    if all(map(replicates.is_exact, read)):
        return "in cells that the task declares free of noise"
    if all(x.among for x in read):
        fixed = {name for x in read for name in (*dict(x.filters), x.among and x.among.factor)}
        pooled = [x for x, levels in design.untuned.items() if x not in fixed and len(levels) > 1]
        count = min(len(replicates.estimates.ranks(x)[0]) for x in read)
        return f"across {counted(count, 'setting')}{' of ' + series(pooled) if pooled else ''}"
    unit = "seed" if all(replicates.unit(x) == "seed" for x in read) else results.unit
    groups = [replicates.grouped(x) for x in read if replicates.unit(x) == unit]
    fewest, most = min(x.counts.min() for x in groups), max(x.counts.max() for x in groups)
    many = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
    many += "" if design.paired else " unpaired"
    shared = " that all sides have" * any(x.without for x in read)
    if most == 1:
        return f"with one {unit}{shared}"
    if unit != "seed":
        seeds = max(map(replicates.seeds, read))
        return f"across {many} {plural(unit)}{f' and {seeds:,} seeds' * (seeds > 1)}{shared}"
    if all(map(replicates.test_fraction, read)):
        return f"across {many} splits of this data{shared}"
    is_timed = any(x.metric in design.metrics and design.metrics[x.metric].timing for x in read)
    return f"across {many} seeds{shared}{' on this hardware' * is_timed}"


def _failures(expression: Expression, results: Results, design: Design) -> str:
    if not results.failed.any():
        return ""
    read = np.zeros(len(results), dtype=bool)
    for statistic in expression.statistics:
        read[results.rows(statistic.filters)] |= not results.counts_cells(statistic.metric)
    if not (cells := int((read & results.failed & results.cell_starts).sum())):
        return ""
    scores = design.on_failure if isinstance(design.on_failure, dict) else {}
    scored = all(metric in scores for metric in expression.metrics)
    return f", with {counted(cells, 'failed cell')} {'given set scores' if scored else 'left out'}"
