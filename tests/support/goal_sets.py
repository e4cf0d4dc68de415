"""The model-labelled goals of bench/goals, and how a reading of one is marked."""

from pathlib import Path

import msgspec
from ruamel.yaml import YAML

from evigraph_actors.tables.framing import asked_by_goal
from evigraph_actors.turn import BlockedError
from evigraph_events.study import Table
from tests.support.table_turns import played, table_research

FOLDER = Path(__file__).parents[2] / "bench" / "goals"
TABLES = msgspec.json.decode((FOLDER / "tables.json").read_bytes(), type=dict[str, Table])


def goals(name):
    """Rows of table, goal and, unless it is beyond the catalogue, arms and perhaps a metric."""
    return YAML(typ="safe").load(FOLDER / f"{name}.yaml")


def mark(row, reply):
    """`right`, `refused` or `another question`, with what was read."""
    name, goal, *expected = row
    research = table_research(goal, TABLES[name])
    try:
        comparisons = played(
            lambda turn: asked_by_goal(turn, research.task.design, TABLES[name]),
            research,
            "local/model",
            reply,
        )
    except BlockedError as error:
        return "refused" if expected else "right", str(error)
    arms = list(dict.fromkeys(arm for comparison in comparisons for arm in comparison.arms))
    metrics = {comparison.metric for comparison in comparisons}
    read = f"{[{'model': arm.model} | arm.changes() for arm in arms]} on {sorted(metrics)}"
    wanted = expected[0] if expected else []
    is_right = (
        all(any(_is(arm, want) for arm in arms) for want in wanted)
        and all(any(_is(arm, want) for want in wanted) for arm in arms)
        and set(expected[1:] or metrics) == metrics
    )
    return "right" if is_right else "another question", read


def _is(arm, want):
    """It differs from the default in just the wanted settings. `any` is any such value."""
    want = {"model": want} if isinstance(want, str) else {"model": "any"} | want
    have = arm.model_dump(mode="json")
    is_learner = want["model"] != "any" or arm.model != "baseline"
    return (
        is_learner
        and set(want) == {"model", *arm.changes()}
        and all(value in ("any", have[key]) for key, value in want.items())
    )
