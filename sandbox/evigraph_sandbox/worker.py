"""A worker runs cells one at a time, each in a fresh, confined fork of a warm process."""

import json
import os
import threading
import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import msgspec

from evigraph_sandbox import access, calling, cell_result, explaining, memory, room, saved_files
from evigraph_sandbox.cell import (
    Call,
    Cell,
    Execute,
    Fit,
    Record,
    SandboxError,
    Setup,
    Sought,
    Watch,
    not_given_error,
)
from evigraph_sandbox.cell_result import Rows, UnreadableError
from evigraph_sandbox.forking import Launch
from evigraph_sandbox.output import LOG, STDERR, STDOUT, Output, open_log
from evigraph_sandbox.pictures import read_picture
from evigraph_sandbox.private_files import give_back
from evigraph_sandbox.redaction import Redaction
from evigraph_sandbox.scanner import scanner
from evigraph_sandbox.scratch import disk_used, read_within, remove
from evigraph_sandbox.startup import sitecustomize
from evigraph_sandbox.supervision import FREE_SPACE, Bounds, Running, follow
from evigraph_sandbox.warm import WarmProcess
from evigraph_sandbox.withholding import withhold

_NOTES, _UNSET = "denied", "unset"
_ROOM_REFUSED = (
    "the disk is too full: a cell asked how much is free and failed, which it does not when told"
    f" that there is plenty; {FREE_SPACE}"
)
_MEMORY_TAKEN = (
    "memory ran out while a cell was within its limit; free some, then resume. If cells need that"
    " much, say so under `resources: {memory: ...}`, and fewer run at once"
)


def _after(first: Record, kept: Record) -> Record:
    """For a cell that ran twice. Of the first run, only what it sought and cost counts."""
    sought = (*first.sought, *kept.sought)
    cpu = first.cpu_seconds + kept.cpu_seconds
    kept = msgspec.structs.replace(kept, sought=sought, lookups=first.lookups, cpu_seconds=cpu)
    if isinstance(first.result, tuple) and isinstance(kept.result, tuple):
        rows = cell_result.with_cost_of(first.result, kept.result)
        return msgspec.structs.replace(kept, result=rows)
    return kept


class Worker:
    """Once `run` has raised, the worker is closed."""

    def __init__(self, setup: Setup, secrets: Mapping[str, str]) -> None:
        self.setup, self.secrets = setup, secrets
        self.redaction = Redaction(secrets, setup.grants.shared)
        self._memory = setup.limits.memory or memory.total() * 4 // 5
        self._warm = WarmProcess(setup)
        self._scratch = self._warm.scratch
        self._readable = [*map(os.path.realpath, self._warm.readable)]
        scanner()  # It loads while the process warms up, and not in a cell's time.

    def close(self) -> None:
        self._warm.close()

    def run(self, cell: Cell, work: Path | None, stop: threading.Event) -> Record:
        """The cell's own folder is made under `work`, and kept unless it stays empty."""
        out = work.resolve() / cell.name if work else self._scratch.out
        is_withheld = False
        try:
            if work:
                give_back(out, Path(self.setup.withheld))
                if self.secrets or self.setup.grants.shared or self.setup.grants.network:
                    self._warm.unchecked.write_bytes(bytes(out))
            self._warm.wait_until_ready(stop)
            record = self._warmed_up(cell, out, stop)
        except BaseException as error:
            self._warm.unchecked.unlink(missing_ok=True)
            self.close()
            if isinstance(error, OSError) and explaining.blames_the_disk(str(error)):
                remove(out)
                raise SandboxError(f"the disk is full; {FREE_SPACE}") from error
            raise
        finally:
            if work and out.exists():
                is_withheld = withhold(out, Path(self.setup.withheld), self.redaction)
                if [(path.name, path.lstat().st_size) for path in out.iterdir()] == [(LOG, 0)]:
                    remove(out)
            self._warm.unchecked.unlink(missing_ok=True)
        # A hit could not bring back files that have left the cell's folder.
        return msgspec.structs.replace(record, unchanged_since=0) if is_withheld else record

    def _warmed_up(self, cell: Cell, out: Path, stop: threading.Event) -> Record:
        watch: Watch = "lookups" if cell.watched else "writes"
        if cell.logs is not None:
            # The steps of an interrupted attempt would be read as this one's.
            remove(out)
        if not cell.warm_up:
            return self._attempt(cell, out, stop, watch)
        # A timing must not start from a checkpoint.
        remove(out)
        if not isinstance(cell.program, Execute):
            # It warms up in the process that is timed.
            return self._attempt(cell, out, stop, "writes")
        once = msgspec.structs.replace(cell, warm_up=False)
        first = self._attempt(once, self._scratch.rehearsal, stop, watch)
        return _after(first, self._attempt(once, out, stop, "writes"))

    def _attempt(
        self, cell: Cell, out: Path, stop: threading.Event, watch: Watch, feigns_room: bool = False
    ) -> Record:
        scratch, limits, program = self._scratch, self.setup.limits, cell.program
        self._warm.lay_out()
        out.mkdir(parents=True, exist_ok=True)
        # A cell that goes on from a checkpoint has read more than it was given.
        unchanged_since = 0 if any(out.iterdir()) else self._warm.unchanged_since
        if stale := self._metrics_file(program, out):
            stale.unlink(missing_ok=True)
        for name in cell.stale:
            (scratch.folder / name).unlink(missing_ok=True)
        disk, rounds = limits.disk or room.free(scratch.root, out) // 2, 1 + cell.warm_up
        bounds = Bounds(limits.seconds, self._memory, disk, limits.output, limits.processes, rounds)
        launch = self._launch(cell, out, bounds, watch, feigns_room)
        search_path = self.setup.installation.variables["PATH"]
        names = [*(launch.argv or ())[:1], *access.program_names(program)[1:]]
        programs = [file for name in names for file in access.program_files(name, search_path)]
        started, kills = time.monotonic(), memory.kills()
        with (
            open_log(out) as log,
            closing(Output(log, self.redaction)) as output,
            self._warm.fork(launch, out, programs) as running,
        ):
            ending = follow(running, bounds, output, stop)
        seconds = time.monotonic() - started
        if needed := self._warm.stand_ins.needed():
            remove(out)
            raise not_given_error(needed)

        noted = cell_result.denials(self._reported(_NOTES) or b"")
        notes = self._all_portable(noted, out)
        denied = [(kind, name) for kind, name in notes if kind in ("file", "missing", "address")]
        lookups = running.broker.lookups if running.broker else None
        sought = self._sought(notes, running, launch, programs, out)
        saved = saved_files.saved_in(scratch, self._warm.stand_ins)
        result: Rows | bytes | str
        pictures = {}
        try:
            result = self._result(cell, ending, output, out)
            pictures = {
                name: read_picture(name, out, scratch, saved, self.redaction)
                for name in cell.pictures
            }
        except UnreadableError as failure:
            error = self._portable(str(failure), out)
            result = explaining.with_remedies(error, denied, self.setup.grants)
        if isinstance(result, str) and isinstance(ending, int) and memory.kills() > kills:
            raise SandboxError(_MEMORY_TAKEN)
        brief = output.brief()
        said = result + brief.decode(errors="replace") if isinstance(result, str) else ""
        used = disk_used(out, scratch.cache, scratch.temporary, self._warm.shared_memory)
        running.room.look(used + sum(512 * path.lstat().st_blocks for path in saved))
        # A quota, or one write far past the limit, takes no room: only the cell can tell.
        was_refused = explaining.blames_the_disk(said) or (sitecustomize.NO_ROOM, "") in notes
        if running.room.has_run_out or was_refused:
            # A checkpoint that was cut short would make the next attempt fail.
            remove(out)
            raise SandboxError(bounds.out_of_disk)
        if not out.is_relative_to(scratch.root):
            saved_files.keep(saved, scratch, self._warm.stand_ins, out)
        raised = self._reported(calling.ERROR)
        record = Record(
            result,
            seconds,
            brief,
            tuple(name for _, name in denied),
            sought,
            unchanged_since,
            cell_result.splits(self._reported(calling.FOLDS) or b""),
            cell_result.missing_data(notes),
            lookups.count if lookups else 0,
            running.cpu_seconds,
            pictures,
            isinstance(result, str) and ending == 0 and not (raised or cell.pictures),
        )
        if feigns_room:
            return record
        if running.broker and running.broker.has_disturbed:
            less: Watch = "writes" if running.broker.uses_shared_memory else "nothing"
            if watch not in (less, "nothing"):
                remove(out)
                return _after(record, self._attempt(cell, out, stop, less))
        if isinstance(result, str) and isinstance(ending, int) and running.room.was_asked_for:
            told_otherwise = self._attempt(cell, scratch.out, stop, "writes", feigns_room=True)
            if not isinstance(told_otherwise.result, str):
                raise SandboxError(_ROOM_REFUSED)
        return record

    def _sought(
        self,
        notes: list[tuple[str, str]],
        running: Running,
        launch: Launch,
        programs: list[str],
        out: Path,
    ) -> tuple[Sought, ...]:
        sought = [(k.removeprefix("sought "), n) for k, n in notes if k.startswith("sought ")]
        if broker := running.broker:
            granted = (*self._warm.readable, *programs, str(self._scratch.root), str(out))
            refused = access.refused(broker.programs, granted) if broker.programs else ()
            command = "\n".join(launch.argv or ())
            seen = broker.lookups.sought(command, self.setup.unset) if broker.lookups else ()
            sought += self._all_portable([*(("program", x) for x in refused), *sorted(seen)], out)
        return tuple(Sought(*one) for one in dict.fromkeys(sought))

    def _launch(
        self, cell: Cell, out: Path, bounds: Bounds, watch: Watch, feigns_room: bool
    ) -> Launch:
        scratch, setup, program = self._scratch, self.setup, cell.program
        if setup.unset:
            # Not in a variable, which a cell that prints its environment would put in the run.
            (scratch.report / _UNSET).write_bytes(os.fsencode(" ".join(setup.unset)))
        terms = {
            "readable": [*self._readable, str(scratch.root), "/dev"],
            "own": [*map(str, (out, scratch.rehearsal, scratch.cache, scratch.temporary))],
            "code": [str(scratch.root), setup.tree, *setup.grants.shared.values()],
            "report": str(scratch.report / _NOTES),
            "folds": str(scratch.report / calling.FOLDS),
            "unset": str(scratch.report / _UNSET),
            "installed": setup.installation.libraries,
            "isolated": bool(setup.landlock),
            "offline": bool(setup.landlock) and not setup.grants.network,
        }
        path = [access.PACKAGE / "startup", scratch.folder, scratch.folder / "src"]
        path += [scratch.folder / entry for entry in self.secrets.get("PYTHONPATH", "").split(":")]
        variables = {
            **self.secrets,
            "PYTHONPATH": ":".join(
                str(folder) for folder in dict.fromkeys(path) if folder.exists()
            ),
            sitecustomize.VARIABLE: json.dumps(terms),
        }
        launch = Launch(
            str(scratch.folder), str(scratch.report), variables, bounds.disk, watch, feigns_room
        )
        python = setup.installation.python
        match program:
            case Fit(question):
                return msgspec.structs.replace(launch, questions=(question,) * bounds.rounds)
            case Execute(words):
                first, *rest = (str(out).join(pieces) for pieces in words)
                argv = [python if first in ("python", "python3") else first, *rest]
            case Call(entry, arguments, optional):
                outs = [scratch.rehearsal, out][-bounds.rounds :]
                call = json.dumps([entry, arguments, [{"out": str(o), **optional} for o in outs]])
                if setup.installation.is_ours:
                    return msgspec.structs.replace(launch, call=call)
                argv = [python, calling.__file__, launch.report, call]
        return msgspec.structs.replace(launch, argv=argv)

    def _result(self, cell: Cell, ending: int | str, output: Output, out: Path) -> Rows | bytes:
        program = cell.program
        if error := self._reported(calling.ERROR):
            raise UnreadableError(error.decode(errors="replace"))
        if isinstance(ending, str):
            raise UnreadableError(ending)
        returned = self._reported(calling.RESULT)
        if ending or (returned is None and not isinstance(program, Execute)):
            said = self.redaction.text(output.ends[STDERR].decode(errors="replace"))
            raise UnreadableError(explaining.exit_cause(ending, said))
        if isinstance(program, Fit):
            return returned or b""
        if isinstance(program, Call):
            origin = "what `run` returned"
            rounds = cell_result.parse(returned or b"", origin, self.redaction)
            *warm_ups, kept = rounds if isinstance(rounds, list) and rounds else [None]
            if cell.logs is not None and not isinstance(kept, dict | list):
                return ({},)
            rows = cell_result.rows(kept, origin, self.redaction)
            for warm_up in warm_ups:
                rows = cell_result.with_cost_of(
                    cell_result.rows(warm_up, origin, self.redaction), rows
                )
            return rows
        if cell.logs is not None:
            return ({},)
        if program.metrics_file:
            origin = "{out}".join(program.metrics_file)
            path = self._metrics_file(program, out)
            if not path or (data := read_within(path, self._scratch.root, out)) is None:
                raise UnreadableError(f"the command wrote no {origin}")
        else:
            origin = "the command's last line of output"
            if not (data := bytes(output.ends[STDOUT].rstrip().rpartition(b"\n")[2])):
                raise UnreadableError("the command printed no metrics")
        printed = cell_result.parse(data, origin, self.redaction)
        return cell_result.rows(printed, origin, self.redaction)

    def _metrics_file(self, program: Call | Execute | Fit, out: Path) -> Path | None:
        """None unless it lies in one of the cell's folders."""
        if not isinstance(program, Execute) or not program.metrics_file:
            return None
        path = self._scratch.folder / str(out).join(program.metrics_file)
        is_own = any(map(path.parent.resolve().is_relative_to, (self._scratch.root, out)))
        return path if is_own else None

    def _reported(self, name: str) -> bytes | None:
        return read_within(self._scratch.report / name, self._scratch.root)

    def _all_portable(self, notes: list[tuple[str, str]], out: Path) -> list[tuple[str, str]]:
        """As one text, since each look for secrets takes time."""
        joined = "\n\0".join(name.replace("\0", "") for _, name in notes)
        names = self._portable(joined, out).split("\n\0") if notes else ()
        return list(zip((kind for kind, _ in notes), names, strict=False))

    def _portable(self, text: str, out: Path) -> str:
        scratch = self._scratch
        places = {
            **dict.fromkeys(self.setup.installation.libraries, ""),
            **{path: name for name, path in self.setup.grants.shared.items()},
            self.setup.installation.python: "python",
            str(access.PACKAGE.parent): "",
            self.setup.tree: "",
            str(scratch.root.parent): "../..",
            str(scratch.root): "..",
            str(scratch.folder): "",
            str(scratch.home): "~",
            str(scratch.temporary): "$TMPDIR",
            str(out): "{out}",
        }
        return explaining.portable(self.redaction.text(text), places)
