"""Runs a cell as a command, which prints its metrics or saves them in a file."""

import json
import os
import subprocess
import sys
from pathlib import Path

from evigraph.exports.standalone.plan import Cell, Row
from evigraph_sandbox.arguments import arguments
from evigraph_sandbox.command_line import as_written, command_words, filled


def run(program: Row, cell: Cell, out: str) -> object:
    """The JSON in the command's `metrics_file`, or else in its last line of output."""
    values = values_of(program, cell)
    printed = execute(program, values, out, subprocess.PIPE)
    if metrics_file := program.get("metrics_file"):
        return json.loads(Path(out.join(filled(metrics_file, values))).read_bytes())
    return json.loads(printed.rstrip().rpartition(b"\n")[2])


def values_of(program: Row, cell: Cell) -> Row:
    """What the placeholders stand for."""
    given = cell.key | arguments(program.get("settings", {}), cell.condition)
    return as_written(program.get("spellings", {}), given)


def execute(program: Row, values: Row, out: str, stdout: int | None) -> bytes:
    """What the command printed, if `stdout` is a pipe."""
    first, *rest = (out.join(pieces) for pieces in command_words(program["command"], values))
    command = [sys.executable if first in ("python", "python3") else first, *rest]
    import_path = os.pathsep.join(map(str, (Path.cwd(), Path.cwd() / "src")))
    variables = os.environ | {"PYTHONPATH": import_path, "PYTHONUNBUFFERED": "1"}
    return subprocess.run(command, stdout=stdout, env=variables, check=True).stdout
