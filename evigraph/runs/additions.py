"""A file of `experiments` or of `rounds` for a finished run, with what they inherit from it."""

from collections.abc import Collection
from pathlib import Path

import msgspec
from msgspec.structs import replace

from evigraph.tasks.adaptation import stated_rounds
from evigraph.tasks.experiments import SOURCES, load_experiments
from evigraph.tasks.keys import TaskKeys
from evigraph.tasks.loader import read_task
from evigraph.tasks.packing import Packer, located
from evigraph.tasks.validation import validated
from evigraph.tasks.yaml_document import YamlDocument, read_document
from evigraph_actors.steps.gap import next_gap
from evigraph_actors.steps.hypotheses import stated_protocol
from evigraph_actors.steps.joining import stated_across
from evigraph_events.blobs import Blobs
from evigraph_events.catalogue import ExperimentsAdded, RoundsAdded
from evigraph_events.repository import baseline, trajectory
from evigraph_events.state import Research
from evigraph_events.study import Code, Command, Design, Runtime, Study, Supplied, Table
from evigraph_events.task import Task

_OF_A_RUN = ("goal", "budget", "models", "bibliography", "background", "overrule")
_RUNTIME = {
    "inputs": ("inputs", "shared_inputs"),
    "resources": ("cpus", "gpus", "memory"),
    **{key: (key,) for key in ("network", "env", "python", "requirements", "max_parallel")},
}
"""For a key of a task, the fields that it sets."""


def added_patches(path: str | Path, research: Research, blobs: Blobs) -> RoundsAdded:
    document = read_document(located(Path(), path))
    if document.values.keys() != {"rounds"} or not document.values["rounds"]:
        raise document.error("what is added to an adaptation has `rounds`, and no other key")
    assert research.task.adaptation
    document.values |= {
        "goal": research.task.goal,
        "observations": research.task.adaptation.observations,
    }
    keys, earlier = validated(TaskKeys, document), trajectory(research).attempts
    return RoundsAdded(stated_rounds(keys, baseline(research), earlier, document, Packer(blobs)))


def added_round(path: str | Path, research: Research, blobs: Blobs) -> ExperimentsAdded:
    document, packer = read_document(located(Path(), path)), Packer(blobs)
    if not document.values.get("experiments"):
        raise document.error("it has no `experiments` to add")
    for key in document.values.keys() & set(_OF_A_RUN):
        raise document.error(f"the run has its `{key}` already; remove this one", key)
    document.values["goal"] = research.task.goal
    base, fresh = research.protocols[0][1].study, research.fresh_seed

    def read(part: YamlDocument, name: str, taken: Collection[str]) -> Task:
        if any(protocol.name == name for _, protocol in research.protocols):
            raise document.error(f"the run has an experiment {name} already", "experiments", name)
        own = dict(part.values)
        is_inherited = own.keys().isdisjoint(SOURCES)
        if is_inherited and not isinstance(base.source, Code | Command):
            raise document.error("name its `data` or `results` again", "experiments", name)
        if is_inherited and "setup" in own:
            problem = "to change the `setup`, name the `code` or `command` too"
            raise document.error(problem, "experiments", name)
        part.values = _inherited_keys(base, own) | own
        setup = _inherited_setup(base, own)
        task = read_task(
            part, name, taken, packer=packer, setup=setup, inherits_script=is_inherited
        )
        if not isinstance(own.get("seeds"), list) and "results" not in own:
            task = replace(task, design=task.design.from_seed(fresh))
        if own.keys().isdisjoint(("data", "results")):
            task = replace(task, runtime=_runtime(base.runtime, task.runtime, own))
        return _with_source(task, base, own) if is_inherited else task

    valid = {execution.study.design.name for execution in research.evidence}
    earlier = [protocol for _, protocol in research.protocols if protocol.name in valid]
    tasks, across = load_experiments(
        document,
        read,
        [hypothesis.id for hypothesis in research.registered],
        [protocol.study.design for protocol in earlier],
    )
    late = {task.design.name for task in tasks if min(task.design.seeds) < fresh}
    protocols = [stated_protocol(task, is_late=task.design.name in late) for task in tasks]
    known = late | {protocol.name for protocol in earlier}
    return ExperimentsAdded(
        next_gap(research, "The user asks for further experiments."),
        (*protocols, *stated_across(across, [*earlier, *protocols], known)),
    )


def _inherited_setup(base: Study, own: Collection[str]) -> Command | None:
    """A model's set-up serves only its own code."""
    source = base.source
    if "setup" in own or base.is_model_written or not isinstance(source, Code | Command):
        return None
    if not (setup := source.setup):
        return None
    return Command(setup.command, {name: source.files[name] for name in setup.files})


def _inherited_keys(base: Study, own: Collection[str]) -> dict[str, object]:
    """A table has its own metrics, and supplied rows their own grid and seeds."""
    if isinstance(base.source, Table) or "data" in own:
        return {}
    keys = _keys_of(base.design.as_returned() if "results" in own else base.design, own)
    if "results" in own:
        return {key: keys[key] for key in ("metrics", "summaries", "unit")}
    if isinstance(base.source, Supplied):
        del keys["seeds"]
    return keys


def _keys_of(design: Design, own: Collection[str]) -> dict[str, object]:
    """What a task file would say of this design. Its grid goes as a whole or not at all."""
    keys: dict[str, object] = {
        name: msgspec.to_builtins(getattr(design, name))
        for name in ("metrics", "summaries", "labels", "unit", "paired", "deterministic")
    }
    keys["curves"] = {
        name: {"x": x.x, "description": x.description, "unit": x.unit}
        | {"name": x.name, "pattern": x.pattern, "file": x.file}
        | ({"at": x.at} if x.at else {"start": x.start, "step": x.step})
        for name, x in design.curves.items()
    }
    if steps := design.steps:
        keys |= {"step": steps.column or None, "at": {"best": steps.best} if steps.best else "last"}
    keys["pictures"] = design.pictures
    keys["seeds"] = len(design.first_seeds)
    if len(design.looks) > 1:
        keys["seeds"] = {"min": design.looks[0], "max": design.looks[-1]}
    keys |= {"on_failure": design.on_failure, "test_fraction": design.test_fraction}
    keys["ties"] = "expected" if design.ties_expected else None
    if "factors" not in own:
        grid = design.factors.items()
        keys["factors"] = {
            x: list(levels) for x, levels in grid if x != "condition" or not design.settings
        }
    if "conditions" not in own and design.settings:
        keys["conditions"] = design.settings
    if (tuning := design.tuning) and "factors" not in own:
        grids: dict[str, dict[object, object]] = {}
        for each in tuning.grids:
            for factor, level in each.levels.items():
                grids.setdefault(factor, {})[level] = {k: list(v) for k, v in each.searched.items()}
        keys["tune"] = {"over": list(tuning.over), "by": tuning.by, "grids": grids}
    return keys


def _runtime(inherited: Runtime, stated: Runtime, own: Collection[str]) -> Runtime:
    fields = (field for key in own for field in _RUNTIME.get(key, ()))
    older = (name for name in inherited.oldest_first if name not in stated.oldest_first)
    return replace(
        inherited,
        **{field: getattr(stated, field) for field in fields},
        oldest_first=(*older, *stated.oldest_first),
        executables=tuple(sorted({*inherited.executables, *stated.executables})),
    )


def _with_source(task: Task, base: Study, own: Collection[str]) -> Task:
    """The run's recorded code, and what its design knew about the levels that are the same."""
    design, known = task.design, base.design
    resplits = design.resplits if "test_fraction" in own else known.resplits
    spellings = design.spellings if "factors" in own else known.spellings | design.spellings
    design = replace(
        design, resplits=resplits, descriptions=known.descriptions, spellings=spellings
    )
    return replace(task, design=design, source=base.source)
