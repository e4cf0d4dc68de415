"""From a task file or a goal in words to a task that needs nothing from the user's folder."""

import os
import re
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from evigraph.tasks.adaptation import check_verb, stated_adaptation
from evigraph.tasks.code import check_run, pack_code
from evigraph.tasks.command import check_command, pack_command, pack_setup
from evigraph.tasks.design import check_scores, stated_design, stated_hypotheses, with_named_levels
from evigraph.tasks.exhibits import with_exhibits
from evigraph.tasks.experiments import load_experiments
from evigraph.tasks.files import MEGABYTE, read_text
from evigraph.tasks.folders import repository_files
from evigraph.tasks.keys import TaskKeys
from evigraph.tasks.logged_metrics import check_logged
from evigraph.tasks.manifest import as_task_file, is_manifest
from evigraph.tasks.packing import Packer, absolute, located
from evigraph.tasks.runtime import input_paths, stated_runtime
from evigraph.tasks.validation import check_together, validated
from evigraph.tasks.yaml_document import YamlDocument, read_document
from evigraph_actors.effects.secrets import check_no_secret
from evigraph_events.blobs import Blobs
from evigraph_events.errors import InputError
from evigraph_events.study import (
    FIRST_EXPERIMENT,
    Code,
    Command,
    Design,
    Setup,
    Source,
    Supplied,
    Table,
)
from evigraph_events.task import Budget, Pilot, Reference, Task, lack

OPEN_ROUNDS = 4
_TASK_SUFFIXES = (".yaml", ".yml", ".json")


class Loaded(NamedTuple):
    task: Task
    budget: Budget
    role_models: dict[str, str]
    originals: dict[Path, str]
    """The SHA-256 of each file that the task was read from, by absolute path."""
    folder: Path
    """The one in whose copy cells run: the repository, the task file's or the working folder."""
    document: YamlDocument


def load_task(
    source: str | Path,
    blobs: Blobs,
    *,
    data: str | Path | None = None,
    target: str | None = None,
    group: str | None = None,
    bib: str | Path | None = None,
    adapt: bool = False,
) -> Loaded:
    """Read and check a task, executing none of it. The options replace its keys."""
    document, descriptions = _document(source), dict[str, str]()
    if is_manifest(document):
        document, descriptions = as_task_file(document)
    given = {
        "data": data and str(absolute(located(Path(), data))),
        "target": target,
        "group": group,
        "bibliography": bib and str(absolute(located(Path(), bib))),
    }
    for key in filter(given.get, given):
        document.values[key] = given[key]
        document.lines.pop((key,), None)
    keys = validated(TaskKeys, document)
    check_verb(keys, document, adapt)
    packer = Packer(blobs)
    if document.path:
        packer.note(document.path)
    else:
        check_no_secret(keys.goal, "the goal")
    if keys.experiments:
        (first, *others), across = load_experiments(document, partial(read_task, packer=packer))
        task = replace(first, experiments=tuple(others), across=across)
    else:
        task = read_task(
            document, FIRST_EXPERIMENT, (), packer=packer, adapt=adapt, words=descriptions
        )
    # A model that has to plan any part of the study may also follow it up.
    is_open = lack(task) and not task.adaptation and not isinstance(task.source, Table | Supplied)
    limits = {"experiments": max(Budget().experiments, len(keys.rounds))}
    limits["rounds"] = OPEN_ROUNDS if is_open else 1
    budget = Budget(**limits | keys.budget.model_dump(exclude_none=True))
    models = {str(role): name for role, name in keys.models.items()}
    return Loaded(task, budget, models, packer.originals, _working_folder(keys, document), document)


def read_task(
    document: YamlDocument,
    name: str,
    taken: Collection[str],
    *,
    packer: Packer,
    adapt: bool = False,
    words: Mapping[str, str] = {},
    setup: Command | None = None,
    inherits_script: bool = False,
) -> Task:
    """One experiment. `taken` are the ids of other hypotheses, and `words` describe its levels.

    `setup` is one that it inherits from a run, as it may the run's code or command.
    """
    keys = validated(TaskKeys, document)
    check_together(keys, document, inherits_script)
    root = _working_folder(keys, document)
    design = replace(stated_design(keys, document), descriptions=dict(words))
    check_logged(keys, design, document)
    design, origin = _source(keys, design, document, root, packer, setup)
    design = replace(with_named_levels(design, keys, document), name=name)
    design = with_exhibits(design, keys, document)
    check_scores(design, document)
    hypotheses, candidates = stated_hypotheses(keys, design, document, taken)
    runtime = stated_runtime(keys, document, root, packer)
    if keys.repository and origin is None:
        with document.at("repository"):
            project = repository_files(root, _not_of_the_project(keys, document))
            runtime = replace(runtime, inputs=packer.files([], root, project) | runtime.inputs)
    return Task(
        goal=keys.goal,
        design=design,
        source=origin,
        runtime=runtime,
        hypotheses=hypotheses,
        candidates=candidates,
        pilot=Pilot(keys.pilot.seeds, keys.pilot.keep, keys.pilot.set),
        bibliography=_bibliography(keys, document, packer),
        background=keys.background,
        methods=_methods(keys, document, packer),
        adaptation=stated_adaptation(keys, origin, document, packer) if adapt else None,
        overruled=keys.overrule,
        confirmed=keys.confirmed,
    )


def _document(source: str | Path) -> YamlDocument:
    text = str(source).strip()
    if not text:
        raise InputError("give a task file, or a goal in words")
    if not (isinstance(source, Path) or os.path.isfile(text) or _looks_like_a_path(text)):  # noqa: PTH113
        return YamlDocument(values={"goal": text})
    path = located(Path(), text)
    if path.is_dir():
        path = located(path, "task.yaml")
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl"):
        raise InputError(f'{path} is a table; give "a goal" with --data {path} --target COLUMN')
    if path.suffix == ".py":
        raise InputError(f"{path} is code; name it under `code` in a task file (evigraph init)")
    return read_document(path)


def _looks_like_a_path(text: str) -> bool:
    """A mistyped file name must not be researched as a goal."""
    if len(text.split()) == 1:
        return bool(re.search(r"[/\\]|\.[A-Za-z]\w*$", text)) or os.path.isdir(text)  # noqa: PTH112
    return text.lower().endswith(_TASK_SUFFIXES) or text.startswith(("/", "./", "../", "~/"))


def _working_folder(keys: TaskKeys, document: YamlDocument) -> Path:
    """The folder in whose copy cells run."""
    if keys.repository:
        with document.at("repository"):
            if not (root := located(document.folder, keys.repository)).is_dir():
                raise InputError(f"{root} is a file; `repository` is the project's folder")
        return absolute(root)
    if keys.code:
        entry = absolute(_entry(keys.code, document.folder, document))
        if not entry.is_relative_to(absolute(document.folder)):
            return entry.parent
    return absolute(document.folder)


def _entry(name: str, root: Path, document: YamlDocument) -> Path:
    """`code` is named from the task file, or from its repository."""
    with document.at("code"):
        inside = not (document.folder / name).exists() and (root / name).exists()
        return located(root if inside else document.folder, name)


def _not_of_the_project(keys: TaskKeys, document: YamlDocument) -> list[Path]:
    return [*input_paths(keys, document), *([absolute(document.path)] if document.path else [])]


def _source(
    keys: TaskKeys,
    design: Design,
    document: YamlDocument,
    root: Path,
    packer: Packer,
    setup: Command | None,
) -> tuple[Design, Source | None]:
    # These two read tables, with libraries that are slow to import.
    if keys.data:
        from evigraph.tasks.table import load_table

        return load_table(keys, design, document, packer)
    if keys.results:
        from evigraph.tasks.supplied import load_supplied

        return load_supplied(keys, design, document, packer)

    for name in keys.pilot.set:
        if name == "seed" or len(design.factors.get(name, ())) > 1:
            raise document.error(f'"{name}" is varied, so a pilot cannot set it', "pilot", "set")
    granted = input_paths(keys, document)
    packer.shared += [path for path, one in zip(granted, keys.inputs, strict=True) if one.shared]
    with document.at("repository"):
        without = _not_of_the_project(keys, document)
        project = repository_files(root, without) if keys.repository else []
    beside = absolute(document.folder)
    if keys.setup:
        with document.at("setup"):
            setup = pack_setup(keys.setup, design, root, project, granted, packer, beside)

    def with_setup(source: Code | Command) -> Source:
        if setup is None:
            return source
        own = Setup(setup.template, (*setup.files,))
        return replace(source, files=setup.files | source.files, setup=own)

    if keys.code:
        entry = _entry(keys.code, root, document)
        with document.at("code"):
            if not any(map(absolute(entry).is_relative_to, (root, beside))):
                raise InputError(f"{entry} is outside the repository {root} and the task's folder")
            check_run(entry, design, keys.pilot.set)
            return design, with_setup(pack_code(absolute(entry), root, project, packer, beside))
    if keys.command:
        with document.at("command"):
            check_command(keys.command, design, keys.pilot.set)
            command = pack_command(
                keys.command,
                keys.metrics_file,
                design,
                root,
                project,
                granted,
                packer,
                beside,
                bool(setup),
            )
            return design, with_setup(command)
    return design, None


def _bibliography(
    keys: TaskKeys, document: YamlDocument, packer: Packer
) -> tuple[Reference, ...] | None:
    if not keys.bibliography:
        return None
    from evigraph_actors.effects.literature.bibtex import parse_bibtex

    with document.at("bibliography"):
        packer.note(path := located(document.folder, keys.bibliography))
        return parse_bibtex(read_text(path, 50 * MEGABYTE), str(path))


def _methods(keys: TaskKeys, document: YamlDocument, packer: Packer) -> str:
    if not keys.methods:
        return ""
    with document.at("methods"):
        packer.note(path := located(document.folder, keys.methods))
        return read_text(path).strip()
