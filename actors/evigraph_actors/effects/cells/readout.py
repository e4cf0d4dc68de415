"""Reads a finished cell's metrics from its folder, which may be one that the cache brought back."""

import contextlib
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

import msgspec

from evigraph_actors.effects.home import home
from evigraph_analysis.records.candidates import candidates
from evigraph_analysis.records.cell_logs import CellLogs, NotLoggedError, read_cell
from evigraph_analysis.records.patterns import as_shown
from evigraph_events.errors import InputError
from evigraph_events.study import Code, Command, Design, Study
from evigraph_sandbox import cell_result
from evigraph_sandbox.cell import Cell, Record
from evigraph_sandbox.cell_result import Rows, UnreadableError
from evigraph_sandbox.explaining import shortened
from evigraph_sandbox.output import LOG
from evigraph_sandbox.private_files import place_of
from evigraph_sandbox.redaction import Redaction
from evigraph_sandbox.saved_files import name_of
from evigraph_sandbox.scratch import read_within

LARGEST_LOG = 256 * 2**20
_LINES_SHOWN, _WIDTH, _ADVISED = 6, 140, 3


class Readout(msgspec.Struct, frozen=True):
    design: Design
    is_command: bool
    advises: bool
    """Whether the task is to blame for what cannot be read, and not a patch or a probe."""

    def needs_only_files(self, paths: Mapping[str, str]) -> bool:
        """A cell's folder has neither what `run` returned, nor its standard output on its own."""
        design = self.design
        if self.is_command:
            return design.reads_logs or bool(paths)
        return not design.labels and all(x.pattern or x.file for x in design.measures.values())

    def completed(self, record: Record, cell: Cell, out: Path, redaction: Redaction) -> Record:
        """With the metrics of its logs, or with advice if the sandbox could read none."""
        result = record.result
        if isinstance(result, tuple) and cell.logs is not None:
            result = self.read(out, cell.logs, result, redaction)
            return msgspec.structs.replace(record, result=result, is_unread=isinstance(result, str))
        if isinstance(result, str) and record.is_unread and self.is_command:
            return msgspec.structs.replace(record, result=self._advised(result, out, redaction))
        return record

    def read(
        self, out: Path, paths: Mapping[str, str], returned: Rows, redaction: Redaction
    ) -> Rows | str:
        """The rows, or why there are none."""
        logs = _logs_in(out, None if self.is_command else returned)
        try:
            return self._rows(logs, paths, redaction)
        except NotLoggedError as error:
            return self._advised(str(error), out, redaction, error.names)
        except (InputError, UnreadableError) as error:
            return self._advised(str(error), out, redaction, [] if self.design.reads_logs else None)

    def _rows(self, logs: CellLogs, paths: Mapping[str, str], redaction: Redaction) -> Rows:
        if self.design.reads_logs:
            return cell_result.rows(read_cell(self.design, logs, paths), "its log", redaction)
        if (file := logs.files.get(name := str(Path(paths[""])))) is None:
            raise UnreadableError(f"the command wrote no {name}")
        return cell_result.rows(cell_result.parse(file(), name, redaction), name, redaction)

    def _advised(
        self, problem: str, out: Path, redaction: Redaction, names: list[str] | None = None
    ) -> str:
        """With keys that may read these metrics, by default all, and the end of the output."""
        lines = [problem]
        if self.advises:
            logs = _logs_in(out, None)
            lines += self._suggestions(logs, [*self.design.metrics] if names is None else names)
            printed = [line[:_WIDTH] for line in logs.printed.split("\n") if line.strip()]
            lines += ["Its output ends:" if printed else "It printed nothing."]
            lines += [f"  {line}" for line in printed[-_LINES_SHOWN:]]
        return shortened(redaction.text("\n".join(lines)))

    def _suggestions(self, logs: CellLogs, names: list[str]) -> Iterator[str]:
        found, design = candidates(logs) if names else [], self.design
        ranked = {
            name: sorted(found, key=lambda x: -_likeness(name, x.name))[: 2 if names[1:] else 3]
            for name in names[:_ADVISED]
            if found and name not in design.labels
        }
        if not ranked:
            return
        yield "If one of these is the number that you mean, write it so in the task:"
        for name, nearest in ranked.items():
            metric = design.metrics.get(name)
            first = {"direction": metric.direction} if metric else {"x": design.curves[name].x}
            yield from (f"  {x.entry(name, **first)}  # {x.seen}" for x in nearest)
        if not design.steps and any(x.values[1:] for each in ranked.values() for x in each):
            yield "Of several values, `at: last` or `at: {best: METRIC}` says which counts."


def readout_of(study: Study) -> Readout | None:
    source = study.source
    if isinstance(source, Command) or (isinstance(source, Code) and study.design.reads_logs):
        return Readout(study.design, isinstance(source, Command), not source.variants)
    return None


def _likeness(name: str, other: str) -> float:
    shared = set(name.lower().split("_")) & set(other.split("_"))
    return len(shared) + SequenceMatcher(None, name.lower(), other).ratio()


def _logs_in(out: Path, returned: Rows | None) -> CellLogs:
    """A file that holds a secret has left the folder, and is read where it is kept."""
    folders = (out.resolve(), place_of(out.resolve(), home() / "withheld").resolve())

    def content(path: Path) -> bytes:
        data = None
        with contextlib.suppress(OSError):
            data = read_within(path, *folders, most=LARGEST_LOG + 1)
        if data is None or len(data) > LARGEST_LOG:
            raise InputError(f"{path.name} is not a file of the cell's own, of up to 256 MiB")
        return data

    files = {
        name_of(path.relative_to(folder)): partial(content, path)
        for folder in folders
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path != folder / LOG
    }
    printed = read_within(folders[0] / LOG, *folders, most=2 * LARGEST_LOG) or b""
    return CellLogs(as_shown(printed), files, returned and [*map(_as_returned, returned)])


def _as_returned(row: Mapping[str, object]) -> dict[str, object]:
    """A record has None for a number that is not finite, which must not pass for none at all."""

    def restored(value: object) -> object:
        if isinstance(value, tuple):
            return list(map(restored, value))
        return float("nan") if value is None else value

    return {name: restored(value) for name, value in row.items()}
