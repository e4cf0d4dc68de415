"""Several experiments as one design and one table, for a prediction that reads them all.

`experiment` is a factor there. A factor that an experiment lacks has the level None in its rows.
"""

import ast
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_analysis.expressions.syntax import Syntax
from evigraph_events.errors import InputError
from evigraph_events.messages import series
from evigraph_events.study import EXPERIMENT, Design, Resplit


def names_experiments(prediction: str, design: Design) -> bool:
    """Whether it has the filter `experiment`."""
    syntax = Syntax(prediction, design)
    keywords = (node.arg for node in ast.walk(syntax.root) if isinstance(node, ast.keyword))
    return any(name and syntax.name(name) == EXPERIMENT for name in keywords)


def experiments_read(prediction: str, designs: Sequence[Design]) -> tuple[str, ...]:
    """Those that it names. Raises `InputError` where it is no prediction about them."""
    if any(EXPERIMENT in design.factors for design in designs):
        raise InputError('experiments cannot be compared while a factor is called "experiment"')
    statistics = parse_prediction(prediction, joint_design(designs)).statistics
    named = {dict(statistic.filters)[EXPERIMENT] for statistic in statistics}
    read = [design for design in designs if design.name in named]
    names = tuple(design.name for design in read)
    for key in ("unit", "on_failure"):
        if any(getattr(design, key) != getattr(read[0], key) for design in read):
            raise InputError(f"{series(names)} differ in `{key}`, so they cannot be compared")
    return names


def joint_design(experiments: Sequence[Design]) -> Design:
    names = [each.name for each in experiments]
    parts = tuple(map(_after_tuning, _on_common_plan(experiments)))
    factors = {EXPERIMENT: tuple(names)} | {
        name: tuple(dict.fromkeys(x for part in parts for x in part.factors.get(name, [None])))
        for name in dict.fromkeys(name for part in parts for name in part.factors)
    }

    def merged(field: str) -> dict[str, Any]:
        return {name: x for part in parts for name, x in getattr(part, field).items()}

    return Design(
        factors,
        merged("metrics"),
        tuple(sorted({seed for part in parts for seed in part.seeds})),
        descriptions={
            name: words
            for name, words in merged("descriptions").items()
            if all(part.descriptions.get(name, words) == words for part in parts)
        },
        unit=parts[0].unit,
        paired=all(part.paired and part.seeds == parts[0].seeds for part in parts),
        ties_expected=any(part.ties_expected for part in parts),
        on_failure=parts[0].on_failure,
        summaries=merged("summaries"),
        labels=merged("labels"),
        spellings=merged("spellings"),
        resplits=tuple(resplit for each in experiments for resplit in _resplits(each)),
        deterministic=all(part.deterministic for part in parts),
        looks=parts[0].looks,
        further_looks=parts[0].further_looks,
        name="+".join(names),
        parts=parts,
    )


def share_a_plan(designs: Sequence[Design]) -> bool:
    """Whether they have the same seeds and looks, as far as all of them go."""
    plan = min(designs, key=lambda design: len(design.seeds))
    return all(
        each.seeds[: len(plan.seeds)] == plan.seeds
        and (each.looks or (len(each.seeds),)) == (plan.looks or (len(plan.seeds),))
        and each.further_looks[: len(plan.further_looks)] == plan.further_looks
        for each in designs
    )


def _on_common_plan(designs: Sequence[Design]) -> Iterator[Design]:
    """Later seeds were added because of what was seen, which only a shared plan allows for."""
    plan, is_shared = min(designs, key=lambda design: len(design.seeds)), share_a_plan(designs)
    for each in designs:
        if is_shared:
            yield replace(
                each, seeds=plan.seeds, looks=plan.looks, further_looks=plan.further_looks
            )
        else:
            yield replace(each, seeds=each.first_seeds, looks=(), further_looks=())


def _after_tuning(design: Design) -> Design:
    """The metric that chose a setting is flattered by the choice, so it is left out."""
    by = design.tuning.by if design.tuning else None
    metrics = {name: metric for name, metric in design.metrics.items() if name != by}
    return replace(design, factors=design.untuned, metrics=metrics, tuning=None, curves={})


def _resplits(design: Design) -> Iterator[Resplit]:
    for condition in design.conditions():
        if fraction := design.test_fraction_at(condition):
            levels = {factor: condition[factor] for factor in design.untuned}
            yield Resplit({EXPERIMENT: design.name, **levels}, fraction)
