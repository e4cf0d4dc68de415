"""A batch of cells, and how a node runs it."""

import threading
import time
from pathlib import Path

import msgspec

from evigraph_actors.effects.cells.inputs import check_untouched, dated_tree
from evigraph_actors.effects.cells.kept_files import take_saved
from evigraph_actors.effects.cells.readout import Readout
from evigraph_actors.effects.cells.sites import Site
from evigraph_actors.effects.home import home
from evigraph_events.errors import UnavailableError
from evigraph_events.study import Runtime
from evigraph_sandbox.cell import Cell, Grants, Limits, Record, SandboxError, Setup, StandIn
from evigraph_sandbox.scratch import remove
from evigraph_sandbox.worker import Worker

SLICE = 0.5
"""Seconds after which a batch starts no more cells: all the finished work that a loss can cost."""
LOSSES = 3
"""How often work is tried again after the process or node that ran it was lost."""


class Job(msgspec.Struct, frozen=True):
    """What the batches of one request have in common."""

    runtime: Runtime
    site: Site
    """Every node must be like this one."""
    tree: str
    executables: tuple[str, ...]
    preload: tuple[str, ...]
    secrets: dict[str, str]
    seconds: float
    work: Path | None
    offline: bool
    must_isolate: bool
    alone: bool
    """Each batch has the whole of `site` to itself."""
    stand_ins: dict[str, StandIn]
    variables: dict[str, str]
    unset: tuple[str, ...]
    is_setup: bool
    readout: Readout | None = None
    """For the user's own script."""

    @property
    def slice(self) -> float:
        """Shared inputs are checked after each batch, so many files make for longer batches."""
        return max(SLICE, 20 * self.site.checking)

    @property
    def cpus(self) -> int:
        return self.site.node.cpus if self.alone else self.runtime.cpus


class Done(msgspec.Struct, frozen=True):
    records: tuple[Record, ...]
    """Of the batch's first cells. The rest were not started."""
    node: str
    hardware: str
    isolation: str
    saved: dict[str, bytes] = {}
    """The files of a set-up, which other nodes will need."""


class Place(msgspec.Struct, frozen=True):
    """Where a batch has landed."""

    site: Site
    files: Path
    work: Path | None
    gpus: tuple[str, ...]


class Workers:
    """The warm workers of one process. They outlive a request, so full scale starts warm."""

    def __init__(self) -> None:
        self._idle: list[Worker] = []
        self._lock = threading.Lock()

    def run(self, job: Job, cells: list[Cell], place: Place, stop: threading.Event) -> Done:
        setup, site = _setup(job, place), place.site
        records: list[Record] = []
        try:
            for cell in cells:
                records.append(self._record(cell, job, setup, place, stop))
                if len(records) == 1:
                    ends = time.monotonic() + job.slice - records[0].seconds
                if time.monotonic() > ends:
                    break
        except UnavailableError:
            # What has finished is recorded first. The next batch meets the same obstacle.
            if not records:
                raise
        finally:
            _check_shared(job, cells[: len(records) + 1], place)
        saved = take_saved(place.work / cells[0].name) if job.is_setup and place.work else {}
        return Done(tuple(records), site.node.name, site.hardware, site.sandbox.description, saved)

    def _record(
        self, cell: Cell, job: Job, setup: Setup, place: Place, stop: threading.Event
    ) -> Record:
        node = place.site.node.name
        for _ in range(1 + LOSSES):
            worker = self._take(setup, job)
            try:
                record = worker.run(cell, place.work, stop)
            except ConnectionError:
                continue
            except SandboxError as error:
                raise UnavailableError(f"on {node}, {error}") from error
            with self._lock:
                self._idle.append(worker)
            if job.readout and place.work:
                return job.readout.completed(record, cell, place.work / cell.name, worker.redaction)
            return record
        raise UnavailableError(f"on {node}, the worker of cell {cell.name} was killed repeatedly")

    def _take(self, setup: Setup, job: Job) -> Worker:
        with self._lock:
            for worker in self._idle:
                if (worker.setup, worker.secrets) == (setup, job.secrets):
                    self._idle.remove(worker)
                    return worker
            if self._idle:
                self._idle.pop(0).close()
        return Worker(setup, job.secrets)

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()


def _check_shared(job: Job, cells: list[Cell], place: Place) -> None:
    try:
        check_untouched(job.runtime, place.site.node.name, place.site.shared_changes)
    except UnavailableError:
        # No later attempt may go on from a checkpoint that was made of other data.
        for out in [place.work / cell.name for cell in cells] if place.work else ():
            remove(out)
        raise


def grants_of(runtime: Runtime, gpus: tuple[str, ...] = ()) -> Grants:
    shared = {name: shared.path for name, shared in runtime.shared_inputs.items()}
    return Grants(shared, runtime.network, runtime.cpus, gpus)


def _setup(job: Job, place: Place) -> Setup:
    runtime, installation = job.runtime, place.site.installation
    return Setup(
        installation,
        str(dated_tree(place.files, job.tree, runtime.oldest_first).resolve()),
        job.executables,
        job.preload if installation.is_ours else (),
        grants_of(runtime, place.gpus),
        Limits(job.seconds, runtime.memory),
        place.site.sandbox.landlock,
        withheld=str(home() / "withheld"),
        stand_ins=job.stand_ins,
        variables=job.variables,
        unset=job.unset,
    )
