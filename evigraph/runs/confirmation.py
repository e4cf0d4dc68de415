"""A plan that was guessed from a goal. It becomes a task file, and to run that confirms it."""

import itertools
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML

from evigraph.tasks.loader import Loaded
from evigraph.tasks.packing import absolute, located
from evigraph_actors.turn import BlockedError
from evigraph_events.errors import InputError
from evigraph_events.study import Table
from evigraph_events.task import Settings


@dataclass(frozen=True)
class Offer:
    statements: tuple[str, ...]
    doubts: tuple[str, ...]
    keys: dict[str, object]
    """Of the task file that runs it."""

    def __str__(self) -> str:
        return "\n".join(
            [
                "Not all of the goal was understood:",
                *(f"  - {doubt}" for doubt in self.doubts),
                "The plan is to test whether:",
                *(f"  H{n}  {text}" for n, text in enumerate(self.statements, 1)),
            ]
        )


class UnconfirmedError(InputError):
    """Nothing was started. Running `task_file` confirms the plan that it holds."""

    def __init__(self, offer: Offer, task_file: Path, options: Sequence[str]) -> None:
        self.offer, self.task_file = offer, task_file
        self.command = shlex.join(["evigraph", "run", str(task_file), *options])
        super().__init__(
            f"nothing has run, since the plan needs your confirmation.\n{offer}\n"
            "If that is not what you meant, edit the task file, reword the goal, or give a"
            f" stronger --model. To confirm it:\n  {self.command}"
        )


def offer_for(loaded: Loaded, settings: Settings) -> Offer | None:
    """None where nothing is guessed. A goal that has no plan at all is refused by its run."""
    task, table = loaded.task, loaded.task.source
    if not isinstance(table, Table) or table.recipes or task.stated or task.experiments:
        return None
    if settings.can_write_and_judge("analyzer"):
        return None
    from evigraph_actors.studies.table.conditions import as_conditions
    from evigraph_actors.studies.table.framing import Framing, planned, read_goal

    try:
        reading = read_goal(task.goal, task.design, table)
    except BlockedError:
        return None
    if not reading.doubts:
        return None
    plan, document = planned(reading.comparisons, Framing(task.design, table)), loaded.document
    paths = {
        key: str(absolute(located(document.folder, str(document.values[key]))))
        for key in ("data", "bibliography")
        if document.values.get(key)
    }
    # The model's follow-ups are no part of what is confirmed, so nothing is left to pilot.
    keys = {key: value for key, value in document.values.items() if key != "pilot"} | paths
    keys |= {
        "confirmed": True,
        "metrics": {name: metric.direction for name, metric in plan.design.metrics.items()},
        "conditions": as_conditions(plan.table),
        "hypotheses": [{"statement": h.statement, "prediction": h.prediction} for h in plan.asked],
    }
    return Offer(tuple(h.statement for h in plan.asked), reading.doubts, keys)


def write_task_file(offer: Offer, run: Path) -> Path:
    """Beside the folder that the run would have. A file that is there may have been edited."""
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style, yaml.width = False, 4096
    yaml.representer.sort_base_mapping_type_on_output = False
    run = absolute(run)
    names = (f"{run.name}{f'-{n}' * (n > 1)}.yaml" for n in itertools.count(1))
    path = next(path for name in names if not (path := run.with_name(name)).exists())
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            yaml.dump(offer.keys, file)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"cannot write the plan to {path}: {error.strerror}") from None
    return path


def as_arguments(options: Mapping[str, object]) -> list[str]:
    """The options of a run that a task file cannot hold, as on the command line."""
    arguments = [
        f"--{name}={options[name]}"
        for name in ("out", "model", "ray")
        if options.get(name) and (name, options[name]) != ("ray", "local")
    ]
    if isinstance(limits := options.get("budget"), Mapping):
        arguments += (f"--budget={name}={str(n).lower()}" for name, n in limits.items())
    arguments += (
        f"--{name}" for name in ("offline", "approve", "unsandboxed") if options.get(name)
    )
    return arguments + ["--no-cache"] * (not options.get("cache", True))
