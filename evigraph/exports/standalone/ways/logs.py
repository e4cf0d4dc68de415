"""Runs a cell whose metrics are read from what it prints and from the files that it writes."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from evigraph.exports.standalone.plan import Cell, Row
from evigraph.exports.standalone.ways import command, function
from evigraph_analysis.records.cell_logs import CellLogs, matching, read_cell
from evigraph_analysis.records.patterns import as_shown
from evigraph_events.study import Design
from evigraph_sandbox.command_line import filled_paths


def run(program: Row, cell: Cell, out: str) -> object:
    """The rows, as the `design` of the program says to read them."""
    design = msgspec.convert({"factors": {}, "seeds": [], **program["design"]}, Design)
    values = command.values_of(program, cell)
    paths = filled_paths(design.files, program.get("metrics_file"), values)
    given = _files(out)
    for name in {name for path in paths.values() for name in matching(path, given)}:
        given.pop(name).unlink()
    times = {name: path.stat().st_mtime_ns for name, path in given.items()}
    returned: list[Row] | None = None
    with _captured() as printed:
        if "command" in program:
            command.execute(program, values, out, None)
        else:
            value = function.run(program, cell, out)
            returned = (
                value if isinstance(value, list) else [value if isinstance(value, dict) else {}]
            )
    written = {x: at for x, at in _files(out).items() if at.stat().st_mtime_ns != times.get(x)}
    files = {name: path.read_bytes for name, path in written.items()}
    return read_cell(design, CellLogs(as_shown(bytes(printed)), files, returned), paths)


def _files(out: str) -> dict[str, Path]:
    """The working folder lies alone in its parent."""
    here = Path.cwd()
    files = {os.path.relpath(path): path for path in here.parent.rglob("*")}
    files |= {f"{{out}}/{path.relative_to(out)}": path for path in Path(out).rglob("*")}
    return {name: path for name, path in sorted(files.items()) if path.is_file()}


@contextmanager
def _captured() -> Iterator[bytearray]:
    """Both streams, of this process and its children. They are shown if the cell fails."""
    printed, kept = bytearray(), {stream: os.dup(stream) for stream in (1, 2)}
    with tempfile.TemporaryFile() as log:
        try:
            try:
                for stream in kept:
                    os.dup2(log.fileno(), stream)
                yield printed
            finally:
                sys.stdout.flush()
                sys.stderr.flush()
                for stream, original in kept.items():
                    os.dup2(original, stream)
                    os.close(original)
                log.seek(0)
                printed += log.read()
        except BaseException:
            sys.stderr.buffer.write(printed[-4000:])
            raise
