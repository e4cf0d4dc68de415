"""The conditions, metrics and hypotheses that a goal on a table asks for."""

from collections.abc import Sequence

from msgspec.structs import replace

from evigraph_actors.studies.table import embedded_choices
from evigraph_actors.studies.table.comparisons import Comparison, hypotheses
from evigraph_actors.studies.table.comparisons import Framing as Framing
from evigraph_actors.studies.table.conditions import (
    completed,
    default_metrics,
    faults,
    with_recipes,
)
from evigraph_actors.studies.table.goals.parser import Reading, read
from evigraph_actors.studies.table.goals.sentence import BeyondError
from evigraph_actors.studies.table.model_design import design_study
from evigraph_actors.turn import BlockedError, Turn
from evigraph_events.study import Design, Table
from evigraph_sandbox.tables.metrics import metrics_for
from evigraph_sandbox.tables.recipes import Recipe


def frame(turn: Turn) -> Framing:
    task = turn.research.task
    design, table = task.design, task.source
    assert isinstance(table, Table)
    if table.recipes:
        return Framing(completed(design, table), table)
    if turn.can_write_and_judge:
        return design_study(turn, design, table, is_further=False)
    if not turn.has_model or task.hypotheses or task.candidates:
        raise BlockedError(
            "the task names no `conditions`: name them, or give a"
            f"{' stronger' * turn.has_model} model with --model"
        )
    if any(triage.redesign for triage in turn.research.triaged):
        raise _beyond("feedback asks for another design")
    reading = read_goal(task.goal, design, table)
    if reading.doubts:
        raise BlockedError(
            f"the plan for this goal is a guess ({'; '.join(reading.doubts)}). Start a new run to "
            "see and confirm it, or give a stronger model with --model"
        )
    return explained(turn, reading.comparisons, Framing(design, table))


def read_goal(goal: str, design: Design, table: Table) -> Reading:
    """What the goal asks of this table. It needs no model. Raises `BlockedError`."""
    try:
        reading = read(goal, table, next(iter(design.metrics or default_metrics(table))))
    except BeyondError as error:
        raise _beyond(str(error)) from error
    _refuse_unsuited(reading.comparisons, design, table)
    return reading


def planned(comparisons: Sequence[Comparison[Recipe]], study: Framing) -> Framing:
    """These comparisons as hypotheses: the goal's if the study has none, else further ones."""
    usual = study.design.metrics or default_metrics(study.table)
    design = completed(study.design, study.table, [*(c.metric for c in comparisons), *usual])
    recipes = list(dict.fromkeys(arm for comparison in comparisons for arm in comparison.arms))
    design, table, names = with_recipes(design, study.table, recipes)
    named = [c.named(dict(zip(recipes, names, strict=True)).__getitem__) for c in comparisons]
    made = hypotheses(
        named, design, table, "model" if study.asked else "goal", len(study.asked) + 1
    )
    return Framing(design, table, made)


def explained(turn: Turn, comparisons: Sequence[Comparison[Recipe]], study: Framing) -> Framing:
    plan = planned(comparisons, study)
    why = embedded_choices.mechanisms(turn, [hypothesis.statement for hypothesis in plan.asked])
    made = (replace(h, mechanism=text) for h, text in zip(plan.asked, why, strict=True))
    return Framing(plan.design, plan.table, tuple(made))


def _beyond(cause: str) -> BlockedError:
    return BlockedError(
        f"this goal needs a stronger model: {cause}. Give one with --model, or reword the goal"
    )


def _refuse_unsuited(
    comparisons: Sequence[Comparison[Recipe]], design: Design, table: Table
) -> None:
    for comparison in comparisons:
        found = [fault for arm in comparison.arms for fault in faults(arm, table, design)]
        if comparison.metric not in metrics_for(table.problem):
            found.append(f'{comparison.metric} does not score {table.problem} of "{table.target}"')
        if found:
            raise BlockedError(
                f"as read, the goal does not fit {table.name}: {found[0]}. If it means something "
                "else, it needs a stronger model (--model) or other words"
            )
