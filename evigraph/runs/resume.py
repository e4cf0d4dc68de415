"""Take a run up again: after a crash, a wait or a spent budget, or with feedback."""

import hashlib
import logging
import sys
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from evigraph import __version__
from evigraph.runs.derived_files import withdraw
from evigraph.runs.driver import Listener, drive_to_end
from evigraph.runs.library import check_private
from evigraph.runs.run import Run
from evigraph.runs.settings import Limits, changed, check_settings, resumption
from evigraph.runs.trust import check_trusted, inherited, remember_settings
from evigraph.snapshots.snapshot import Folder, events_of
from evigraph_actors.effects.secrets import check_no_secret
from evigraph_events.blobs import Blobs
from evigraph_events.catalogue import Body, FeedbackGiven, RunResumed, RunStarted, SeedsRaised
from evigraph_events.errors import InputError
from evigraph_events.journal import Journal
from evigraph_events.repository import baseline
from evigraph_events.state import State
from evigraph_events.study import Supplied, Table
from evigraph_events.task import Settings

_logger = logging.getLogger("evigraph")


def resume(
    folder: Folder,
    *,
    feedback: str | None = None,
    add: str | Path | None = None,
    seeds: int | None = None,
    model: str | None = None,
    budget: Limits | None = None,
    ray: str | None = None,
    offline: bool | None = None,
    unsandboxed: bool | None = None,
    cache: bool | None = None,
    trust: bool = False,
    listener: Listener | None = None,
) -> Run:
    """Go on with the run's recorded inputs and settings. Nothing recorded is paid for again.

    `feedback` reopens a finished run, and redoes only what it touches. `add` names a file of
    `experiments`, or an adaptation's `rounds`. `seeds` brings the open verdicts up to that many,
    as a further look that the paper discloses.
    """
    journal = Journal(Path(folder))
    try:
        state = journal.state
        settings = changed(
            state.settings,
            model=model,
            budget=budget,
            ray=ray,
            offline=offline,
            unsandboxed=unsandboxed,
            cache=cache,
        )
        batch = _reopening(state, settings, feedback)
        if seeds is not None:
            _check_further_look(state, seeds, journal.blobs)
            batch = [*(batch or [_resumed(state, settings)]), SeedsRaised(seeds)]
        if add is not None:
            # It comes first, so that the mark of trust on the resumption covers its grants.
            batch = [_added(add, state, journal.blobs), *(batch or [_resumed(state, settings)])]
        if batch:
            if not trust:
                check_trusted(folder, inherited(state.settings, model, ray, unsandboxed))
            check_settings(state.research.task, settings)
            check_private(state, settings, journal.blobs)
            _warn_of_changes(journal.folder, adds=bool(add) and not state.research.task.adaptation)
            withdraw(journal.folder, state.files or ())
            events = journal.append(*batch)
            remember_settings(next(x for x in events if isinstance(x.body, RunResumed)))
    except BaseException:
        journal.close()
        raise
    return drive_to_end(journal, listener)


def _resumed(state: State, settings: Settings) -> RunResumed:
    return replace(resumption(state, settings), version=__version__)


def _added(path: str | Path, state: State, blobs: Blobs) -> Body:
    from evigraph.runs.additions import added_patches, added_round

    if state.status != "ready":
        raise InputError(f"only a run that is ready can be added to, and this is {state.status}")
    packed = Blobs()
    if state.research.task.adaptation:
        for blob in baseline(state.research).files.values():
            packed.put(blobs.get(blob))
        return added_patches(path, state.research, packed)
    added = added_round(path, state.research, packed)
    for data in packed.held.values():
        blobs.put(data)
    return added


def _check_further_look(state: State, seeds: int, blobs: Blobs) -> None:
    from evigraph.tasks.design import MOST_CELLS
    from evigraph_actors.steps.further_look import further_cells

    research, source = state.research, state.research.task.source
    if state.status != "ready":
        raise InputError("more seeds are for a run that is ready; resume this one first")
    if isinstance(source, Supplied):
        raise InputError("these results were supplied, so add the rows and start a new run")
    if isinstance(source, Table) and source.time:
        raise InputError("with `time`, the seeds set the splits; start a new run with more of them")
    wanted = [each for _, cells in further_cells(research, blobs, seeds) for each in cells]
    if (most := max((len(conditions) * seeds for conditions, _ in wanted), default=0)) > MOST_CELLS:
        raise InputError(f"{seeds:,} seeds make {most:,} cells; the limit is {MOST_CELLS:,}")
    if wanted:
        return
    if any(further_cells(research, blobs, sys.maxsize)):
        raise InputError(f"the open verdicts have {seeds:,} seeds already; give the new total")
    raise InputError("no verdict is open, so more seeds have nothing to settle")


def _reopening(state: State, settings: Settings, feedback: str | None) -> list[Body]:
    """Nothing, for a run that has ended and has nothing new to go on with."""
    event = _resumed(state, settings)
    if feedback is None:
        if state.status == "ready":
            return [event] if event.retry_timeouts else []
        old = state.settings
        if not state.ended or (settings.model, settings.budget) != (old.model, old.budget):
            return [event]
        # Of all that ended the run, only a model may do otherwise when it is asked again.
        rejected = any(state.research.manuscript.reviews[-1:])
        return [replace(event, retry_drafts=rejected)] if state.spent.model_calls else []
    if not feedback.strip():
        raise InputError("the feedback is empty")
    check_no_secret(feedback, "the feedback")
    if not state.ended:
        raise InputError("feedback is for a finished run, and this one is not; resume it first")
    if not settings.can_write_and_judge("planner"):
        raise InputError(
            f"feedback needs a model that can write, and this run's is {settings.model}; "
            "give one with --model"
        )
    return [event, FeedbackGiven(feedback.strip())]


def _warn_of_changes(folder: Path, *, adds: bool) -> None:
    fate = "The run goes on with its recorded copy; start a new run to use the new one"
    if adds:
        fate = "Only an added experiment that names it gets the new one"
    for path in _changed_inputs(folder):
        _logger.warning("%s has changed since the run began. %s.", path, fate)


def _changed_inputs(folder: Path) -> Iterator[Path]:
    """A run that has been moved away from its task's folder finds none."""
    started = next(events_of(folder)).body
    assert isinstance(started, RunStarted)
    for name, recorded in started.originals.items():
        if (path := (folder / name).resolve()).is_file():
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != recorded:
                    yield path
