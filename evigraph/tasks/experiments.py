"""A task's `experiments`: each is read as a task of its own, with the keys that it inherits."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace as with_fields
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from evigraph.tasks.keys import TaskKeys
from evigraph.tasks.validation import validated
from evigraph.tasks.yaml_document import Key, YamlDocument
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_events.errors import InputError
from evigraph_events.messages import series
from evigraph_events.task import Stated, Task, lack

T = TypeVar("T")
Reader = Callable[[YamlDocument, str, Collection[str]], Task]

SOURCES = ("code", "command", "data", "results")
_OF_THE_STUDY = ("experiments", "budget", "models", "bibliography", "background", "overrule")
_OF_ONE_GRID = ("candidates", "pilot")


def load_experiments(
    document: YamlDocument, read: Reader, taken: Collection[str] = ()
) -> list[Task]:
    """`taken` are the ids of hypotheses that exist already."""
    keys, tasks, used = validated(TaskKeys, document), list[Task](), set(taken)
    parts = dict(_documents(keys, document))
    given = [keys, *(validated(TaskKeys, part) for part in parts.values())]
    named = {entry.id for each in given for entry in each.hypotheses if entry.id}
    for name, part in parts.items():
        task = read(part, name, used | named)
        for place, stated in enumerate(task.hypotheses):
            if stated.id in used:
                raise part.error(f'the id "{stated.id}" is used twice', "hypotheses", place, "id")
            used.add(stated.id)
        purpose = task.goal if task.goal != keys.goal else ""
        tasks.append(replace(task, goal=keys.goal, purpose=purpose))
    for place, entry in enumerate(keys.hypotheses):
        name = entry.id or next(
            x for n in range(1, len(used) + 9) if (x := f"H{n}") not in used | named
        )
        with document.at("hypotheses", place):
            if name in used:
                raise InputError(f'the id "{name}" is used twice')
            at = _reader_of(entry.prediction or "", tasks)
        used.add(name)
        stated = Stated(name, entry.statement, entry.prediction)
        tasks[at] = replace(tasks[at], hypotheses=(*tasks[at].hypotheses, stated))
    for task in tasks:
        if missing := lack(task) or (not task.design.metrics and "`metrics`"):
            problem = f"an experiment is given in full, and {task.design.name} has no {missing}"
            raise document.error(problem, "experiments", task.design.name)
    return tasks


def _documents(keys: TaskKeys, document: YamlDocument) -> Iterator[tuple[str, YamlDocument]]:
    for key in filter(document.values.get, _OF_ONE_GRID):
        raise document.error(f"`{key}` does not go with `experiments`; use `hypotheses`", key)
    shared = {k: v for k, v in document.values.items() if k not in ("experiments", "hypotheses")}
    written = cast(dict[Any, Any], document.values["experiments"])
    for name, key in zip(keys.experiments, written, strict=True):
        own, place = dict(keys.experiments[name] or {}), ("experiments", key)
        for foreign in own.keys() & {*_OF_THE_STUDY, *_OF_ONE_GRID}:
            raise document.error(f"`{foreign}` is not a key of one experiment", *place, foreign)
        replaced = {*own, *(SOURCES if own.keys() & set(SOURCES) else ())}
        yield (
            name,
            with_fields(
                document,
                values={k: v for k, v in shared.items() if k not in replaced} | own,
                lines=_moved(document.lines, place, replaced),
                written=_moved(document.written, place, replaced),
            ),
        )


def _moved(by_key: dict[Key, T], place: Key, replaced: Collection[str]) -> dict[Key, T]:
    """With the keys under `place` at the top, in place of those that they replace."""
    kept = {key: value for key, value in by_key.items() if key and key[0] not in replaced}
    return kept | {key[2:]: value for key, value in by_key.items() if key[:2] == place and key[2:]}


def _reader_of(prediction: str, tasks: list[Task]) -> int:
    """The one experiment that a hypothesis of the whole task reads."""
    if not prediction:
        raise InputError("with `experiments`, each hypothesis needs its `prediction`")
    able, errors = [], []
    for place, task in enumerate(tasks):
        try:
            parse_prediction(prediction, task.design)
            able.append(place)
        except InputError as error:
            errors.append(f"in {task.design.name}: {error}")
    if not able:
        raise InputError("this prediction fits no one experiment:\n" + "\n".join(errors[:5]))
    if len(able) > 1:
        names = [tasks[place].design.name for place in able]
        raise InputError(f'{series(names)} each fit this prediction; add experiment="{names[0]}"')
    return able[0]
