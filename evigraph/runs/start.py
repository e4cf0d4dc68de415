"""Start a run."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict, Unpack

from evigraph import __version__
from evigraph.runs import folders
from evigraph.runs.confirmation import UnconfirmedError, as_arguments, offer_for, write_task_file
from evigraph.runs.driver import Listener, drive_to_end
from evigraph.runs.library import snapshot
from evigraph.runs.projects import project_of
from evigraph.runs.run import Run
from evigraph.runs.settings import Limits, check_settings, choose_model, with_limits
from evigraph.runs.surroundings import remember_origin
from evigraph.snapshots.snapshot import Folder
from evigraph.tasks.loader import Loaded, load_task
from evigraph_events.blobs import Blobs
from evigraph_events.catalogue import FORMAT, RunStarted
from evigraph_events.journal import Journal
from evigraph_events.task import Settings


class Options(TypedDict, total=False):
    """The options of `run` and `adapt`, as on the command line."""

    out: Folder | None
    model: str | None
    data: str | Path | None
    target: str | None
    group: str | None
    bib: str | Path | None
    ray: str
    offline: bool
    budget: Limits | None
    approve: bool
    unsandboxed: bool
    cache: bool
    listener: Listener | None


def run(task: str | Path, **options: Unpack[Options]) -> Run:
    """Research a task file, or a goal in words, until the run is ready, incomplete or waiting.

    Bad input raises `InputError` before anything is written or started. A plan that was guessed
    from a goal is written as a task file, and raises `UnconfirmedError`.
    """
    return _start(prepare(task, options, adapting=False), options)


def adapt(task: str | Path, **options: Unpack[Options]) -> Run:
    """Adapt a method to a copy of the task's repository, in rounds, and confirm the best."""
    return _start(prepare(task, options, adapting=True), options)


@dataclass(frozen=True)
class Prepared:
    loaded: Loaded
    settings: Settings
    inputs: Blobs


def prepare(task: str | Path, options: Options, *, adapting: bool) -> Prepared:
    """Read and check everything, and write nothing."""
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword arguments: {', '.join(sorted(unknown))}")
    if out := options.get("out"):
        folders.check_unused(Path(out))
    inputs = Blobs()
    loaded = load_task(
        task,
        inputs,
        data=options.get("data"),
        target=options.get("target"),
        group=options.get("group"),
        bib=options.get("bib"),
        adapt=adapting,
    )
    settings = Settings(
        model=choose_model(loaded.task, options.get("model")),
        budget=with_limits(loaded.budget, options.get("budget")),
        role_models=loaded.role_models,
        ray=options.get("ray", "local"),
        offline=options.get("offline", False),
        approve=options.get("approve", False),
        unsandboxed=options.get("unsandboxed", False),
        cache=options.get("cache", True),
    )
    check_settings(loaded.task, settings)
    return Prepared(loaded, settings, inputs)


def _start(prepared: Prepared, options: Options) -> Run:
    loaded, settings = prepared.loaded, prepared.settings
    folder = Path(options.get("out") or folders.default_folder(loaded.task.goal))
    if offer := offer_for(loaded, settings):
        raise UnconfirmedError(offer, write_task_file(offer, folder), as_arguments(options))
    folders.make_home()
    folders.create(folder)
    blobs = Blobs(folder / "blobs")
    while prepared.inputs.held:
        blobs.put(prepared.inputs.held.popitem()[1])
    originals = {os.path.relpath(path, folder): sha for path, sha in loaded.originals.items()}
    project = project_of(loaded.folder, loaded.task.goal, loaded.originals)
    library = snapshot(loaded.task, settings, project, blobs)
    journal = Journal(
        folder, RunStarted(FORMAT, __version__, loaded.task, settings, originals, library, project)
    )
    folders.remember(folder)
    remember_origin(folder, loaded.folder)
    return drive_to_end(journal, options.get("listener"))
