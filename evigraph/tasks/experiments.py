"""A task's `experiments`: each is read as a task of its own, with the keys that it inherits."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace as with_fields
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from evigraph.tasks.keys import TaskKeys
from evigraph.tasks.validation import validated
from evigraph.tasks.yaml_document import Key, YamlDocument
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_analysis.expressions.unrolling import UnnamedExperimentError
from evigraph_analysis.joining import experiments_read, names_experiments
from evigraph_events.errors import InputError
from evigraph_events.messages import series
from evigraph_events.study import Design
from evigraph_events.task import Stated, Task, lack

T = TypeVar("T")
Reader = Callable[[YamlDocument, str, Collection[str]], Task]

SOURCES = ("code", "command", "data", "results")
_OF_THE_STUDY = ("experiments", "budget", "models", "bibliography", "background", "overrule")
_OF_ONE_GRID = ("candidates", "pilot")


def load_experiments(
    document: YamlDocument,
    read: Reader,
    taken: Collection[str] = (),
    earlier: Sequence[Design] = (),
) -> tuple[list[Task], tuple[Stated, ...]]:
    """With the hypotheses that read several. `taken` are ids, and `earlier` a run's experiments."""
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
    across, designs, tested = list[Stated](), [task.design for task in tasks], set[str]()
    for place, entry in enumerate(keys.hypotheses):
        name = entry.id or next(
            x for n in range(1, len(used) + 9) if (x := f"H{n}") not in used | named
        )
        with document.at("hypotheses", place):
            if name in used:
                raise InputError(f'the id "{name}" is used twice')
            names = _read_by(entry.prediction or "", designs, earlier)
        used.add(name)
        tested.update(names)
        stated = Stated(name, entry.statement, entry.prediction)
        if len(names) > 1:
            across.append(stated)
        else:
            at = list(parts).index(names[0])
            tasks[at] = replace(tasks[at], hypotheses=(*tasks[at].hypotheses, stated))
    for task in tasks:
        name = task.design.name
        missing = lack(replace(task, across=(*across,) if name in tested else ()))
        if missing := missing or ("" if task.design.metrics else "`metrics`"):
            problem = f"an experiment is given in full, and {name} has no {missing}"
            raise document.error(problem, "experiments", name)
    return tasks, (*across,)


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


def _read_by(prediction: str, designs: list[Design], earlier: Sequence[Design]) -> tuple[str, ...]:
    """The experiments that a hypothesis of the whole task reads."""
    if not prediction:
        raise InputError("with `experiments`, each hypothesis needs its `prediction`")
    able, errors = [], []
    for design in designs:
        try:
            parse_prediction(prediction, design)
            able.append(design.name)
        except InputError as error:
            errors.append(f"in {design.name}: {error}")
    if len(able) > 1:
        raise InputError(f'{series(able)} each fit this prediction; add experiment="{able[0]}"')
    is_named = names_experiments(prediction, designs[0])
    if not (able or is_named):
        raise InputError("this prediction fits no one experiment:\n" + "\n".join(errors[:5]))
    try:
        names = experiments_read(prediction, [*earlier, *designs]) if is_named else (*able,)
    except InputError as error:
        # Alone, an experiment also lets its tuned factors be read.
        if not able or isinstance(error, UnnamedExperimentError):
            raise
        names = (*able,)
    if not any(design.name in names for design in designs):
        raise InputError("this prediction reads none of the experiments that are added")
    return names
