"""Move an open run on until it ends or pauses, and leave its folder in order."""

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from evigraph.runs.derived_files import (
    REPORT,
    derive,
    derived_files,
    stored,
    write_out,
    write_report,
)
from evigraph.runs.library import contribute
from evigraph.runs.run import Run
from evigraph.runs.surroundings import surroundings_of
from evigraph_actors.effects.cells.sites import check_site
from evigraph_actors.effects.executor import Executor
from evigraph_actors.engine import drive
from evigraph_actors.hosts import Host, open_host
from evigraph_events.catalogue import Body, FilesDerived, RunEnded, RunPaused
from evigraph_events.errors import UnavailableError, full_disk
from evigraph_events.journal import Journal
from evigraph_events.log import Event
from evigraph_events.state import State

Listener = Callable[[State, Sequence[Event]], None]
"""Called with each batch once it is on disk."""


class Interrupted(KeyboardInterrupt):
    def __init__(self, folder: Path) -> None:
        super().__init__(f"go on with evigraph.resume({str(folder)!r})")
        self.folder = folder


def drive_to_end(journal: Journal, listener: Listener | None) -> Run:
    """Takes over `journal`, and closes it."""
    is_settled = journal.state.status != "running" and journal.state.files is not None
    with closing(journal):
        try:
            try:
                if journal.state.status == "running":
                    _drive(journal, listener)
            except UnavailableError as error:
                journal.append(RunPaused("incomplete", str(error)))
            derive(journal)
            journal.close()
            if not is_settled or not (journal.folder / REPORT).exists():
                run = Run(journal.folder)
                write_report(run)
                return run
        except KeyboardInterrupt:
            _pause(journal, RunPaused("interrupted", "stopped by Ctrl-C or a signal"))
            if journal.state.ended:
                journal.close()
                write_report(Run(journal.folder))
            raise Interrupted(journal.folder) from None
        except OSError as error:
            if not (reason := full_disk(error)):
                raise
            if not _pause(journal, RunPaused("incomplete", reason)):
                raise UnavailableError(f"{journal.folder}: {reason}") from None
    return Run(journal.folder)


def _drive(journal: Journal, listener: Listener | None) -> None:
    state, blobs = journal.state, journal.blobs

    def append(*batch: Body) -> None:
        match batch:
            case [RunEnded("ready")]:
                batch = (*batch, _hand_over(journal))
        events = journal.append(*batch)
        if listener:
            listener(state, events)

    work = journal.folder / "work"
    beside = partial(surroundings_of, journal.folder, state.research.task)
    with (
        open_host(state.settings.ray) as host,
        closing(Executor(host, blobs, state.settings, work, beside)) as executor,
    ):
        if not state.spent.model_calls:
            _check_isolation(state, host)
        drive(state, blobs, append, host.dispatch, executor.perform)


def _check_isolation(state: State, host: Host) -> None:
    """Before a model is paid for code that could not be run."""
    task, settings = state.research.task, state.settings
    if task.adaptation:
        model_writes_code = any(map(settings.can_write_and_judge, ("analyzer", "hypotheses")))
    else:
        model_writes_code = task.source is None and settings.can_write_and_judge("experimenter")
    if model_writes_code and not settings.unsandboxed:
        for site in host.sites(task.runtime, settings.offline):
            check_site(site, site, must_isolate=True)


def _hand_over(journal: Journal) -> FilesDerived:
    """The files come before the end, so that a run is never ready without them."""
    state, blobs = journal.state, journal.blobs
    derived = stored(derived_files(state, blobs, ready=True), blobs)
    contribute(state, blobs)
    # The report of an earlier pause must not outlast a kill that comes before the new one.
    (journal.folder / REPORT).unlink(missing_ok=True)
    write_out(journal.folder, derived.files, blobs)
    return derived


def _pause(journal: Journal, pause: RunPaused) -> bool:
    """Whether the pause could be recorded."""
    with suppress(OSError):
        if journal.state.status == "running" and journal.recover().status == "running":
            journal.append(pause)
            return True
    return False
