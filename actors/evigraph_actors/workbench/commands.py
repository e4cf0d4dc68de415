"""A model's shell commands, each as a sandboxed cell that is recorded and never evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evigraph_actors.turn import Turn
from evigraph_events.effects import CellFinished, CellsRequested, Failed
from evigraph_events.study import Code, Design, Metric, Runtime, Study
from evigraph_events.values import Blob

MOST_SECONDS = 120
OUTPUT_SHOWN = 8000
_RUNNER = "_evigraph_try_out.py"
_PROGRAM = """import os, subprocess, sys

def run(command, seed):
    os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    try:
        done = subprocess.run({commands!r}[command], shell=True, timeout={limit})
    except subprocess.TimeoutExpired:
        print("stopped after {limit} seconds")
        return {{"exit": 124}}
    return {{"exit": done.returncode}}
"""


@dataclass(frozen=True)
class Ran:
    command: str
    exit: int
    seconds: float
    output: str


def run_commands(
    turn: Turn, step: str, commands: Sequence[str], files: Mapping[str, Blob], runtime: Runtime
) -> list[Ran]:
    limit = min(MOST_SECONDS, turn.settings.budget.cell_seconds / 2)
    runner = turn.blobs.put(_PROGRAM.format(commands=list(commands), limit=limit).encode())
    # It belongs to no experiment, and its seed is never used.
    design = Design(
        {"command": (*range(len(commands)),)}, {"exit": Metric("report")}, (0,), name=""
    )
    study = Study(design, Code(_RUNNER, {**files, _RUNNER: runner}, "model"), runtime)
    name = turn.effect_id(f"{step}.commands")
    request = CellsRequested(name, "tryout", study, design.conditions(), design.seeds)
    cells = zip(commands, turn.outcomes(request, CellFinished), strict=True)
    return [_ran(command, cell, turn) for command, cell in cells]


def _ran(command: str, cell: CellFinished, turn: Turn) -> Ran:
    text, half = turn.blobs.text(cell.output) if cell.output else "", OUTPUT_SHOWN // 2
    if isinstance(cell.outcome, Failed):
        text, code = cell.outcome.error, 1
    else:
        code = int(str(cell.outcome.rows[0]["exit"]))
    if len(text) > OUTPUT_SHOWN:
        text = f"{text[:half]}\n[{len(text) - OUTPUT_SHOWN:,} characters left out]\n{text[-half:]}"
    return Ran(command, code, round(cell.seconds, 2), text)
