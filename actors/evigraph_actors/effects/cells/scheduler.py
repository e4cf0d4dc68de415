"""Performs a request for cells: from the cache where it can, and on the nodes for the rest."""

import contextlib
import functools
import itertools
import os
import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from stat import S_ISREG
from typing import Protocol

import msgspec

from evigraph_actors.effects.cells.batches import Done, Job, grants_of
from evigraph_actors.effects.cells.cache import Cache, Result, harness_version
from evigraph_actors.effects.cells.changes import Readable
from evigraph_actors.effects.cells.entry_points import programs_of
from evigraph_actors.effects.cells.kept_files import bring_back, kept_in
from evigraph_actors.effects.cells.ordering import LongestFirst, Shuffled
from evigraph_actors.effects.cells.pictures import PictureChoice
from evigraph_actors.effects.cells.readout import readout_of
from evigraph_actors.effects.cells.sites import THIS_MACHINE, Node, Site, check_site, fitting
from evigraph_actors.effects.cells.surroundings import Surroundings
from evigraph_actors.effects.cells.variables import lasting, of_the_machine
from evigraph_analysis.records.cell_logs import matching
from evigraph_events.blobs import Blobs
from evigraph_events.effects import (
    CellFinished,
    CellsRequested,
    Environment,
    Failed,
    Measured,
    Split,
)
from evigraph_events.errors import UnavailableError
from evigraph_events.study import Design, Runtime
from evigraph_events.task import Settings
from evigraph_events.values import Blob, content_hash
from evigraph_sandbox.cell import Cell, Execute, Record, Sought
from evigraph_sandbox.redaction import Redaction

_LOOKUP = 900
_HEARTBEAT = 0.5
_ROLL_CALL = 20
"""Heartbeats."""
_STOPPING = 10
_CHEAP_TO_WATCH = 1000
"""Lookups in one cell. A Python that imports scikit-learn makes ten times as many."""


class Nodes(Protocol):
    def nodes(self) -> list[Node]:
        """Those that are alive now, always in the same order."""

    def sites(self, runtime: Runtime, offline: bool) -> list[Site]:
        """The nodes on which such a cell fits. Never empty."""

    def ship(self, files: Mapping[str, Blob], blobs: Blobs) -> str:
        """Make the files available to every node. Returns the hash of their tree."""

    def submit(self, job: Job, cells: list[Cell]) -> Future[Done]: ...

    def stop(self, batch: Future[Done]) -> None: ...


def run_cells(
    nodes: Nodes,
    request: CellsRequested,
    indices: Sequence[int],
    blobs: Blobs,
    *,
    settings: Settings,
    work: Path | None,
    cache: bool,
    surroundings: Surroundings,
) -> Generator[list[CellFinished], None, None]:
    if not indices:
        return
    execution = _Execution(nodes, request, blobs, settings, work, surroundings)
    with contextlib.closing(Cache(enabled=cache and execution.is_cacheable)) as results:
        missed: list[int] = []
        yield from execution.recalled(indices, results, missed)
        yield from execution.executed(missed, results)


def _secrets(runtime: Runtime) -> dict[str, str]:
    if missing := [name for name in runtime.env if name not in os.environ]:
        raise UnavailableError(
            f"the task grants its cells {', '.join(missing)}, which is not set;"
            " export it, then resume"
        )
    return {name: os.environ[name] for name in runtime.env}


def _folder_name(text: str) -> str:
    return re.sub(r"[^\w.=,+-]+", "_", text, flags=re.ASCII)[:120].lstrip(".")


def _billed(outcome: Measured | Failed, design: Design) -> tuple[Measured | Failed, float]:
    """A returned `usd` is the cell's cost, and stays in its rows only if it is a metric too."""
    if isinstance(outcome, Failed):
        return outcome, 0.0
    costs = [usd for row in outcome.rows if isinstance(usd := row.get("usd"), int | float)]
    if "usd" not in design.metrics:
        rows = ({key: value for key, value in row.items() if key != "usd"} for row in outcome.rows)
        outcome = Measured(tuple(rows))
    return outcome, float(sum(cost for cost in costs if cost > 0))


class _Execution:
    def __init__(
        self,
        nodes: Nodes,
        request: CellsRequested,
        blobs: Blobs,
        settings: Settings,
        work: Path | None,
        surroundings: Surroundings,
    ) -> None:
        self._surroundings = surroundings
        self._nodes, self._request, self._blobs = nodes, request, blobs
        runtime, design = request.study.runtime, request.study.design
        secrets = _secrets(runtime)
        self._programs = programs = programs_of(request, blobs)
        self._sites = nodes.sites(runtime, settings.offline)
        must_isolate = programs.by_model and not settings.unsandboxed
        for site in self._sites:
            check_site(site, self._sites[0], must_isolate=must_isolate)
        files = runtime.inputs | runtime.prepared | programs.files
        order = tuple(runtime.in_time_order(files))
        variables = surroundings.variables
        variables = of_the_machine(variables) if programs.by_model else variables
        self.job = Job(
            runtime=msgspec.structs.replace(runtime, inputs={}, oldest_first=order),
            site=self._sites[0],
            tree=nodes.ship(files, blobs),
            executables=request.study.executables,
            preload=programs.preload,
            secrets=secrets,
            seconds=settings.budget.cell_seconds,
            work=work.absolute() / _folder_name(request.id) if work else None,
            offline=settings.offline,
            must_isolate=must_isolate,
            alone=any(metric.timing for metric in design.metrics.values()),
            stand_ins=surroundings.beside(files),
            variables=variables,
            unset=tuple(sorted(surroundings.unset)),
            is_setup=request.stage == "setup",
            readout=readout_of(request.study),
        )
        self._present = [*files, *(x for x, y in self.job.stand_ins.items() if S_ISREG(y.mode))]
        self._matching = functools.cache(lambda path: matching(path, self._present))
        self._saved: dict[str, Blob] = {}
        self._pictures = PictureChoice(request)
        self._environments: dict[tuple[str, str], Blob] = {}
        self._warmed: set[int] = set()
        self._busy: dict[int, tuple[Sought, ...]] = {}
        """What a watched cell sought, for each condition whose other cells are not watched."""

    @property
    def is_cacheable(self) -> bool:
        """Nothing shows whether the network, or the files of another node, are as they were."""
        job = self.job
        return job.site.node.name == THIS_MACHINE and not (
            job.alone or job.runtime.network or job.is_setup
        )

    @functools.cached_property
    def _readable(self) -> Readable:
        gpus = ("0",) * self.job.runtime.gpus
        return Readable(self.job.site.installation, grants_of(self.job.runtime, gpus))

    @functools.cached_property
    def _given(self) -> str:
        job, site = self.job, self.job.site
        inputs = self._request.study.runtime.inputs
        granted = msgspec.structs.replace(job.runtime, inputs=inputs, max_parallel=None)
        # Not their sizes, or every edit of the task file would be a change.
        beside = {name: (mode, size > 0) for name, (mode, size) in job.stand_ins.items()}
        given = (self._programs.common, granted, job.secrets, job.work is None)
        machine = (site.installation, site.hardware, site.sandbox, harness_version())
        # The names of files, and variables, need not be UTF-8.
        variables = ascii((lasting(job.variables), lasting(dict.fromkeys(job.unset, ""))))
        files = ascii((beside, self._readable.common, self._readable.on_path))
        return content_hash((given, machine, variables, files))

    def _key(self, index: int) -> str:
        programs = self._readable.own(self._programs.names(index))
        own = (self._programs.own(index), ascii((programs, self._stale(index))))
        return content_hash((self._given, own))

    def _stale(self, index: int) -> tuple[str, ...]:
        paths = self._programs.logs(index).values()
        return tuple(sorted({name for path in paths for name in self._matching(path)}))

    @functools.cached_property
    def _reading(self) -> str:
        design = self._request.study.design
        parts = (design.measures, design.labels, design.steps, design.unit)
        return content_hash(parts) if design.reads_logs else ""

    def _readout(self, index: int) -> str:
        return f"{self._reading}{self._programs.logs(index)}"

    @functools.cached_property
    def _redaction(self) -> Redaction:
        return Redaction(self.job.secrets, grants_of(self.job.runtime).shared)

    def recalled(
        self, indices: Sequence[int], cache: Cache, missed: list[int]
    ) -> Iterator[list[CellFinished]]:
        if not cache.enabled:
            missed += indices
            return
        for start in range(0, len(indices), _LOOKUP):
            keys = {index: self._key(index) for index in indices[start : start + _LOOKUP]}
            found, hits = cache.get(list(keys.values())), {}
            for index, key in keys.items():
                if (known := found.get(key)) and (result := self._recall(index, known)):
                    hits[index] = result
                    self._note(index, result.outcome)
                else:
                    missed.append(index)
            if hits:
                self._keep(hits, cache)
                yield [self._finished(index, result, cached=True) for index, result in hits.items()]

    def _recall(self, index: int, result: Result) -> Result | None:
        """A result that was read in another way is read again from the files of its cell."""
        if result.readout == (identity := self._readout(index)):
            return result if self._whole(result) and self._restore(index, result) else None
        readout, work, paths = self.job.readout, self.job.work, self._programs.logs(index)
        if not (readout and work and readout.needs_only_files(paths)):
            return None
        if not self._restore(index, result):
            return None
        rows = readout.read(work / self._name(index), paths, (), self._redaction)
        outcome = Failed(rows) if isinstance(rows, str) else Measured(rows)
        return msgspec.structs.replace(
            result, outcome=outcome, readout=identity, is_unread=isinstance(rows, str)
        )

    def _restore(self, index: int, result: Result) -> bool:
        """Whether the result still holds, and the cell's folder has its files again."""
        programs, work = self._readable.own(self._programs.names(index)), self.job.work
        return (
            result.seconds <= self.job.seconds
            and (bool(result.pictures) or not self._pictures.may_show(index))
            and not self._surroundings.missed(result.sought, self.job.site.installation)
            and self._readable.is_unchanged(programs, result.unchanged_since)
            and (not work or bring_back(result.files, result.output, work / self._name(index)))
        )

    def _keep(self, results: Mapping[int, Result], cache: Cache) -> None:
        kept, work = {}, self.job.work
        for index, result in results.items():
            has_ended = isinstance(result.outcome, Measured) or result.is_unread
            if cache.enabled and result.unchanged_since and has_ended:
                files = kept_in(work / self._name(index), result.output) if work else None
                kept[self._key(index)] = msgspec.structs.replace(result, files=files)
        cache.put(kept)

    def executed(self, indices: list[int], cache: Cache) -> Iterator[list[CellFinished]]:
        order, window = self._plan(indices)
        running: dict[Future[Done], list[int]] = {}
        quiet = itertools.count(1)
        try:
            while order or running:
                results: list[tuple[int, Result, str]] = []
                while order and len(running) < window:
                    if cells := self._cells(order.take(), results):
                        running[self._nodes.submit(self.job, list(cells.values()))] = list(cells)
                ended = wait(running, _HEARTBEAT, FIRST_COMPLETED).done
                for future in (future for future in ended if not future.exception()):
                    batch, done = running.pop(future), future.result()
                    self._saved = {x: self._blobs.put(data) for x, data in done.saved.items()}
                    order.put_back(batch[len(done.records) :])
                    for index, record in zip(batch, done.records, strict=False):
                        order.took(index, record.seconds)
                        results.append((index, self._result(index, record, done), done.node))
                self._keep({index: result for index, result, _ in results}, cache)
                yield [self._finished(index, result, node=node) for index, result, node in results]
                for future in ended:
                    future.result()
                if not ended and next(quiet) % _ROLL_CALL == 0:
                    # If the last node that fits is gone, Ray would keep the batches waiting.
                    fitting(self._nodes.nodes(), self.job.runtime)
        finally:
            for future in running:
                self._nodes.stop(future)
            wait(running, _STOPPING)
            if self.job.work:
                with contextlib.suppress(OSError):
                    self.job.work.rmdir()

    def _plan(self, indices: list[int]) -> tuple[LongestFirst | Shuffled, int]:
        """The order of the cells, and how many batches may be out at once."""
        runtime, seeds = self.job.runtime, len(self._request.seeds)
        if self.job.alone:
            return Shuffled(indices, seeds), 1
        slots = sum(site.node.slots(runtime) for site in self._sites)
        # A cell on the network may cost money, so none starts before the last was counted.
        # Otherwise a second batch waits behind each slot, which then never idles.
        window = slots if runtime.network else 2 * slots
        if runtime.max_parallel and runtime.max_parallel < slots:
            window = slots = runtime.max_parallel
        order = LongestFirst(
            indices, seeds, slots, batched=not runtime.network, span=self.job.slice
        )
        return order, window

    def _cells(self, batch: list[int], refused: list[tuple[int, Result, str]]) -> dict[int, Cell]:
        cells, site = {}, self.job.site
        for index in batch:
            if isinstance(program := self._programs.program(index), Failed):
                result = Result(program, 0, site.hardware, site.sandbox.description)
                refused.append((index, result, site.node.name))
                continue
            warm_up = self._needs_warm_up(index, program)
            # Watching would distort a timing, so there it is for the warm-up alone.
            is_cheap = warm_up if self.job.alone else self._condition(index) not in self._busy
            watched = is_cheap and self._surroundings.folder is not None
            pictures = tuple(self._request.study.design.pictures)
            logs = self._programs.logs(index) if self._reading else None
            name, stale = self._name(index), self._stale(index)
            cells[index] = Cell(name, program, warm_up, watched, pictures, logs, stale)
        return cells

    def _condition(self, index: int) -> int:
        return index // len(self._request.seeds)

    def _name(self, index: int) -> str:
        condition, seed = self._request.cell(index)
        levels = ",".join(f"{name}={level}" for name, level in condition.items())
        return f"{index}-{_folder_name(f'{levels},seed={seed}')}"

    def _needs_warm_up(self, index: int, program: object) -> bool:
        """Each cell is a new process. A command's next run keeps only the disk cache warm."""
        condition = self._condition(index)
        if not self.job.alone or (isinstance(program, Execute) and condition in self._warmed):
            return False
        self._warmed.add(condition)
        return True

    def _result(self, index: int, record: Record, done: Done) -> Result:
        self._surroundings.check(record.sought, self.job.site.installation)
        if record.lookups > _CHEAP_TO_WATCH:
            self._busy.setdefault(self._condition(index), record.sought)
        alike = () if record.lookups else self._busy.get(self._condition(index), ())
        self._note(index, outcome := self._programs.outcome(index, record))
        return Result(
            outcome,
            record.seconds,
            done.hardware,
            done.isolation,
            record.output,
            record.denied,
            tuple(dict.fromkeys((*record.sought, *alike))),
            record.unchanged_since,
            splits=record.splits,
            missing_data=record.missing_data,
            cpu_seconds=record.cpu_seconds,
            pictures=record.pictures if self._pictures.may_show(index) else {},
            readout=self._readout(index),
            is_unread=record.is_unread,
        )

    def _note(self, index: int, outcome: Measured | Failed) -> None:
        self._pictures.note(index, _billed(outcome, self._request.study.design)[0])

    def _whole(self, result: Result) -> bool:
        """A cell that diverged or left a metric out has failed too."""
        metrics = self._request.study.design.returned
        return isinstance(result.outcome, Measured) and all(
            row.get(metric) is not None for row in result.outcome.rows for metric in metrics
        )

    def _finished(
        self, index: int, result: Result, *, node: str = "", cached: bool = False
    ) -> CellFinished:
        if (machine := (result.hardware, result.isolation)) not in self._environments:
            installation = self.job.site.installation
            environment = Environment(installation.version, installation.packages, *machine)
            self._environments[machine] = self._blobs.put_value(environment)
        outcome, usd = _billed(result.outcome, self._request.study.design)
        pictures = result.pictures if self._pictures.may_show(index) else {}
        return CellFinished(
            self._request.id,
            index,
            outcome,
            round(result.seconds, 4),
            self._environments[machine],
            cached=cached,
            output=self._blobs.put(result.output) if result.output else None,
            denied=result.denied,
            usd=usd,
            node=node,
            splits=tuple(Split(*split) for split in result.splits),
            missing_data=result.missing_data,
            saved=self._saved if isinstance(outcome, Measured) else {},
            cpu_seconds=round(result.cpu_seconds, 4),
            pictures={name: self._blobs.put(image) for name, image in pictures.items()},
        )
