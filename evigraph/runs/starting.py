"""Start a run."""

import os
from pathlib import Path

from evigraph import __version__
from evigraph.runs import folders
from evigraph.runs.driving import Listener, go_on
from evigraph.runs.reading import Folder, Run
from evigraph.runs.settings import Limits, check_settings, choose_model, with_limits
from evigraph.tasks.loading import load_task
from evigraph_events.blobs import Blobs
from evigraph_events.catalogue import FORMAT, RunStarted
from evigraph_events.journal import Journal
from evigraph_events.task import Settings


def run(
    task: str | Path,
    *,
    out: Folder | None = None,
    model: str | None = None,
    data: str | Path | None = None,
    target: str | None = None,
    bib: str | Path | None = None,
    ray: str = "local",
    offline: bool = False,
    budget: Limits | None = None,
    approve: bool = False,
    unsandboxed: bool = False,
    listener: Listener | None = None,
) -> Run:
    """Research a task file, or a goal in words, until the run is ready, incomplete or waiting.

    Bad input raises `InputError` before anything is written or started.
    """
    if out:
        folders.check_unused(Path(out))
    inputs = Blobs()
    loaded = load_task(task, inputs, data=data, target=target, bib=bib)
    settings = Settings(
        model=choose_model(loaded.task, model),
        budget=with_limits(loaded.budget, budget),
        role_models=loaded.role_models,
        ray=ray,
        offline=offline,
        approve=approve,
        unsandboxed=unsandboxed,
    )
    check_settings(loaded.task, settings)

    folder = Path(out or folders.default_folder(loaded.task.goal))
    folders.create(folder)
    blobs = Blobs(folder / "blobs")
    while inputs.held:
        blobs.put(inputs.held.popitem()[1])
    originals = {os.path.relpath(path, folder): sha for path, sha in loaded.originals.items()}
    journal = Journal(folder, RunStarted(FORMAT, __version__, loaded.task, settings, originals))
    folders.remember(folder)
    return go_on(journal, listener)
