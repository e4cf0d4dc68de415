"""A worker runs cells one at a time, each in a fresh, confined fork of a warm process."""

import json
import shutil
import threading
import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import msgspec

from evigraph_sandbox import access, calling, cell_result, explaining, memory
from evigraph_sandbox.cell import (
    Call,
    Cell,
    Execute,
    Fit,
    Record,
    SandboxError,
    Setup,
    Sought,
    not_given_error,
)
from evigraph_sandbox.cell_result import Rows, UnreadableError
from evigraph_sandbox.forking import Launch
from evigraph_sandbox.output import LOG, STDERR, STDOUT, Output, open_log
from evigraph_sandbox.redaction import Redaction
from evigraph_sandbox.scanner import scanner
from evigraph_sandbox.scratch import disk_used, read_within, remove
from evigraph_sandbox.startup import sitecustomize
from evigraph_sandbox.supervision import FREE_SPACE, Bounds, follow
from evigraph_sandbox.warm import WarmProcess
from evigraph_sandbox.withholding import give_back, withhold

_NOTES = "denied"
_MEMORY_TAKEN = (
    "memory ran out while a cell was within its limit; free some, then resume. If cells need that"
    " much, say so under `resources: {memory: ...}`, and fewer run at once"
)


def _free(*folders: Path) -> list[int]:
    # A cell may have removed its own folder.
    return [shutil.disk_usage(f if f.exists() else f.parent).free for f in folders]


class Worker:
    """Once `run` has raised, the worker is closed."""

    def __init__(self, setup: Setup, secrets: Mapping[str, str]) -> None:
        self.setup, self.secrets = setup, secrets
        self._redaction = Redaction(secrets, setup.grants.shared)
        self._memory = setup.limits.memory or memory.total() * 4 // 5
        self._warm = WarmProcess(setup)
        self._scratch = self._warm.scratch
        scanner()  # It loads while the process warms up, and not in a cell's time.

    def close(self) -> None:
        self._warm.close()

    def run(self, cell: Cell, work: Path | None, stop: threading.Event) -> Record:
        """The cell's own folder is made under `work`, and kept unless it stays empty."""
        out = work.resolve() / cell.name if work else self._scratch.root / "out"
        is_withheld = False
        try:
            if work:
                give_back(out, Path(self.setup.withheld))
            self._warm.wait_until_ready(stop)
            record = self._warmed_up(cell, out, stop)
        except BaseException as error:
            self.close()
            if isinstance(error, OSError) and explaining.blames_the_disk(str(error)):
                remove(out)
                raise SandboxError(f"the disk is full; {FREE_SPACE}") from error
            raise
        finally:
            if work and out.exists():
                is_withheld = withhold(out, Path(self.setup.withheld), self._redaction)
                if [(path.name, path.lstat().st_size) for path in out.iterdir()] == [(LOG, 0)]:
                    remove(out)
        # A hit could not bring back files that have left the cell's folder.
        return msgspec.structs.replace(record, unchanged_since=0) if is_withheld else record

    def _warmed_up(self, cell: Cell, out: Path, stop: threading.Event) -> Record:
        if not cell.warm_up:
            return self._attempt(cell, out, stop)
        # A timing must not start from a checkpoint.
        remove(out)
        if not isinstance(cell.program, Execute):
            return self._attempt(cell, out, stop)
        once = msgspec.structs.replace(cell, warm_up=False)
        first = self._attempt(once, self._scratch.rehearsal, stop)
        kept = self._attempt(once, out, stop)
        if isinstance(first.result, tuple) and isinstance(kept.result, tuple):
            rows = cell_result.with_cost_of(first.result, kept.result)
            return msgspec.structs.replace(kept, result=rows)
        return kept

    def _attempt(self, cell: Cell, out: Path, stop: threading.Event) -> Record:
        scratch, limits, program = self._scratch, self.setup.limits, cell.program
        self._warm.lay_out()
        out.mkdir(parents=True, exist_ok=True)
        # A cell that goes on from a checkpoint has read more than it was given.
        unchanged_since = 0 if any(out.iterdir()) else self._warm.unchanged_since
        if stale := self._metrics_file(program, out):
            stale.unlink(missing_ok=True)
        free = _free(scratch.root, out)
        disk, rounds = limits.disk or min(free) // 2, 1 + cell.warm_up
        bounds = Bounds(limits.seconds, self._memory, disk, limits.output, limits.processes, rounds)
        launch = self._launch(program, out, bounds)
        search_path = self.setup.installation.variables["PATH"]
        names = [*(launch.argv or ())[:1], *access.program_names(program)[1:]]
        programs = [file for name in names for file in access.program_files(name, search_path)]
        started, kills = time.monotonic(), memory.kills()
        with (
            open_log(out) as log,
            closing(Output(log, self._redaction)) as output,
            self._warm.fork(launch, out, programs) as running,
        ):
            ending = follow(running, bounds, output, stop)
        seconds = time.monotonic() - started
        if needed := self._warm.stand_ins.needed():
            remove(out)
            raise not_given_error(needed)

        notes = [
            (kind, self._portable(name, out))
            for kind, name in cell_result.denials(self._reported(_NOTES) or b"")
        ]
        denied = [(kind, name) for kind, name in notes if kind in ("file", "missing", "address")]
        sought = [Sought(k.removeprefix("sought "), n) for k, n in notes if k.startswith("sought")]
        if running.broker and running.broker.programs:
            granted = (*self._warm.readable, *programs, str(scratch.root), str(out))
            refused = access.refused(running.broker.programs, granted)
            sought += [Sought("program", self._portable(path, out)) for path in refused]
        result: Rows | bytes | str
        try:
            result = self._result(program, ending, output, out)
        except UnreadableError as failure:
            error = self._portable(str(failure), out)
            result = explaining.with_remedies(error, denied, self.setup.grants)
        if isinstance(result, str) and isinstance(ending, int) and memory.kills() > kills:
            raise SandboxError(_MEMORY_TAKEN)
        brief = output.brief()
        said = result + brief.decode(errors="replace") if isinstance(result, str) else ""
        # A program may have swallowed the error, so the disk is looked at too.
        left = _free(scratch.root, out)
        is_suspect = said or any(was - now > disk / 2 for was, now in zip(free, left, strict=True))
        if (
            ending == bounds.out_of_disk
            or explaining.blames_the_disk(said)
            or not all(left)
            or any(kind == sitecustomize.NO_ROOM for kind, _ in notes)
            or (running.broker and running.broker.cut_short)
            or (is_suspect and disk_used(*running.folders) >= disk)
        ):
            # A checkpoint that was cut short would make the next attempt fail.
            remove(out)
            raise SandboxError(bounds.out_of_disk)
        return Record(
            result,
            seconds,
            brief,
            tuple(name for _, name in denied),
            tuple(sought),
            unchanged_since,
            cell_result.splits(self._reported(calling.FOLDS) or b""),
            cell_result.missing_data(notes),
        )

    def _launch(self, program: Call | Execute | Fit, out: Path, bounds: Bounds) -> Launch:
        scratch, setup = self._scratch, self.setup
        terms = {
            "readable": [*self._warm.readable, str(scratch.root), "/dev"],
            "own": [str(out), str(scratch.rehearsal), str(scratch.home / ".cache")],
            "code": [str(scratch.root), setup.tree, *setup.grants.shared.values()],
            "report": str(scratch.report / _NOTES),
            "folds": str(scratch.report / calling.FOLDS),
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
        launch = Launch(str(scratch.folder), str(scratch.report), variables, bounds.disk)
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

    def _result(
        self, program: Call | Execute | Fit, ending: int | str, output: Output, out: Path
    ) -> Rows | bytes:
        if error := self._reported(calling.ERROR):
            raise UnreadableError(error.decode(errors="replace"))
        if isinstance(ending, str):
            raise UnreadableError(ending)
        returned = self._reported(calling.RESULT)
        if ending or (returned is None and not isinstance(program, Execute)):
            said = self._redaction.text(output.ends[STDERR].decode(errors="replace"))
            raise UnreadableError(explaining.exit_cause(ending, said))
        if isinstance(program, Fit):
            return returned or b""
        if isinstance(program, Call):
            origin = "what `run` returned"
            rounds = cell_result.parse(returned or b"", origin, self._redaction)
            *warm_ups, kept = rounds if isinstance(rounds, list) and rounds else [None]
            rows = cell_result.rows(kept, origin, self._redaction)
            for warm_up in warm_ups:
                rows = cell_result.with_cost_of(
                    cell_result.rows(warm_up, origin, self._redaction), rows
                )
            return rows
        if program.metrics_file:
            origin = "{out}".join(program.metrics_file)
            path = self._metrics_file(program, out)
            if not path or (data := read_within(path, self._scratch.root, out)) is None:
                raise UnreadableError(f"the command wrote no {origin}")
        else:
            origin = "the command's last line of output"
            if not (data := bytes(output.ends[STDOUT].rstrip().rpartition(b"\n")[2])):
                raise UnreadableError("the command printed no metrics")
        printed = cell_result.parse(data, origin, self._redaction)
        return cell_result.rows(printed, origin, self._redaction)

    def _metrics_file(self, program: Call | Execute | Fit, out: Path) -> Path | None:
        """None unless it lies in one of the cell's folders."""
        if not isinstance(program, Execute) or not program.metrics_file:
            return None
        path = self._scratch.folder / str(out).join(program.metrics_file)
        is_own = any(map(path.parent.resolve().is_relative_to, (self._scratch.root, out)))
        return path if is_own else None

    def _reported(self, name: str) -> bytes | None:
        return read_within(self._scratch.report / name, self._scratch.root)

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
            str(out): "{out}",
        }
        return explaining.portable(self._redaction.text(text), places)
