"""Somebody else's run must not get this user's keys, files or network unasked."""

from pathlib import Path

from msgspec.structs import replace

from evigraph.runs.folders import make_home, marker
from evigraph.snapshots.snapshot import Folder, events_of
from evigraph_actors.effects.models.local import DEFAULT_MODEL
from evigraph_events.catalogue import (
    Body,
    ExperimentsAdded,
    ExperimentsRegistered,
    RunResumed,
    RunStarted,
    StudyExecuted,
)
from evigraph_events.errors import InputError
from evigraph_events.log import Event
from evigraph_events.study import Runtime, Study
from evigraph_events.task import Settings


def inherited(
    settings: Settings, model: str | None, ray: str | None = None, unsandboxed: bool | None = None
) -> Settings:
    """The recorded settings, but for those in whose place the user has given their own."""
    return replace(
        settings,
        model="none" if model else settings.model,
        role_models={} if model else settings.role_models,
        ray="off" if ray else settings.ray,
        unsandboxed=settings.unsandboxed and unsandboxed is None,
    )


def remember_settings(resumed: Event) -> None:
    make_home()
    marker(resumed).touch()


def untrusted(folder: Folder, settings: Settings) -> list[str]:
    """What the run would get that this user has not given it before.

    A run of one's own can come back with another's settings, so each start and resume counts
    for its own settings only.
    """
    asked, given, task = _of_settings(settings), list[str](), list[str]()
    for event in events_of(folder):
        body = event.body
        asked += (grants := [what for runtime in _runtimes(body) for what in _of_runtime(runtime)])
        if isinstance(body, RunStarted | ExperimentsAdded):
            task += grants
        if isinstance(body, RunStarted | RunResumed) and marker(event).exists():
            given += task + _of_settings(body.settings)
    return [what for what in dict.fromkeys(asked) if what not in given]


def _runtimes(body: Body) -> list[Runtime]:
    match body:
        case RunStarted(task=task):
            return [each.runtime for each in (task, *task.experiments)]
        case ExperimentsAdded(protocols=protocols) | ExperimentsRegistered(protocols=protocols):
            return [protocol.study.runtime for protocol in protocols]
        case StudyExecuted(execution):
            return [execution.study.runtime]
    return [study.runtime] if isinstance(study := getattr(body, "study", None), Study) else []


def check_trusted(folder: Folder, settings: Settings) -> None:
    if asked := untrusted(folder, settings):
        raise InputError(
            f"{Path(folder)} was started or resumed elsewhere, and would get {'; '.join(asked)}. "
            "If you trust it, add --trust; a model that you name with --model needs none"
        )


def _of_settings(settings: Settings) -> list[str]:
    models = (settings.model, *settings.role_models.values())
    asks = {
        **{
            f"the model {model}, with your key": model not in ("none", "external", DEFAULT_MODEL)
            for model in models
        },
        f"the cluster at {settings.ray}": settings.ray not in ("local", "off"),
        "no sandbox": settings.unsandboxed,
    }
    return [what for what, asked in asks.items() if asked]


def _of_runtime(runtime: Runtime) -> list[str]:
    paths = [shared.path for shared in runtime.shared_inputs.values()]
    asks = {
        "the network": runtime.network,
        f"the variables {', '.join(runtime.env)}": runtime.env,
        f"the files {', '.join(paths)}": paths,
        f"the interpreter {runtime.python}": runtime.python,
        f"the packages {', '.join(runtime.requirements)}": runtime.requirements,
    }
    return [what for what, asked in asks.items() if asked]
