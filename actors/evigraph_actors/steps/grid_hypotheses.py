"""Hypotheses for the user's own grid, from a model that can only choose.

The model picks a factor, its baseline and a metric. Code then holds every other level against
that baseline, so the study is the user's grid and no other.
"""

from typing import Any, Literal

from pydantic import create_model

from evigraph_actors.ask import Reply, ask, render
from evigraph_actors.steps.study_brief import briefing
from evigraph_actors.turn import BlockedError, Turn
from evigraph_analysis.expressions.tree import statistic_text
from evigraph_events.graph.nodes import Hypothesis
from evigraph_events.study import Design
from evigraph_paper.wording.names import level_name, with_unit

MOST_LEVELS = 12


def contrasts(turn: Turn, design: Design) -> list[Hypothesis]:
    baselines = {
        f"{factor} = {level}": (factor, level)
        for factor, levels in design.factors.items()
        if 1 < len(levels) <= MOST_LEVELS
        for level in levels
    }
    metrics = [name for name, metric in design.metrics.items() if metric.direction != "report"]
    if not baselines or not metrics:
        raise BlockedError(
            "this task needs a stronger model (--model), or `hypotheses` of its own: the embedded "
            f"model can only compare 2 to {MOST_LEVELS} levels of a factor on a directed metric"
        )
    fields: dict[str, Any] = {
        "baseline": Literal[tuple(baselines)],
        "metric": Literal[tuple(metrics)],
    }
    choice = create_model("Contrast", __base__=Reply, **fields)
    prompt = render("steps/contrasts.jinja", briefing=briefing(turn, design), baselines=baselines)
    picked = ask(turn, "contrast", prompt, choice, max_tokens=100).model_dump()
    (factor, baseline), metric = baselines[picked["baseline"]], picked["metric"]
    levels = [level for level in design.factors[factor] if level != baseline]
    is_higher = design.metrics[metric].direction == "maximize"
    sign, word = (">", "higher") if is_higher else ("<", "lower")
    return [
        Hypothesis(
            f"H{number}",
            f"Mean {with_unit(metric, design)} is {word} with {level_name(factor, level, design)} "
            f"than with {level_name(factor, baseline, design)}.",
            f"{statistic_text('mean', metric, {factor: level})} {sign} "
            f"{statistic_text('mean', metric, {factor: baseline})}",
            "goal",
            True,
        )
        for number, level in enumerate(levels, 1)
    ]
