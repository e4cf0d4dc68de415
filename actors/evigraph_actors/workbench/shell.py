"""Shell commands, each as a sandboxed cell that is recorded and never evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from evigraph_actors.turn import Turn
from evigraph_events.effects import CellFinished, CellsRequested, Failed
from evigraph_events.study import Code, Design, Metric, Runtime, Study
from evigraph_events.values import Blob

OUTPUT_SHOWN = 8000
_RUNNER = "_evigraph_shell.py"
_PROGRAM = """import os, subprocess, sys

def run(command, seed):
    os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    try:
        done = subprocess.run({commands!r}[command], shell=True, timeout={limit})
    except subprocess.TimeoutExpired:
        print("stopped after {limit} seconds")
        return {{"exit": 124}}
    if {must_succeed} and done.returncode:
        sys.exit(done.returncode)
    return {{"exit": done.returncode}}
"""


@dataclass(frozen=True)
class Shell:
    stage: Literal["tryout", "setup"]
    commands: Sequence[str]
    files: Mapping[str, Blob]
    runtime: Runtime
    author: Literal["user", "model"] = "model"
    seconds: float | None = None
    """For each command, besides the limit of any cell."""

    def as_study(self, turn: Turn) -> Study:
        """It belongs to no experiment, and its seed is never used."""
        program = _PROGRAM.format(
            commands=list(self.commands),
            limit=self.seconds,
            must_succeed=self.stage == "setup",
        )
        files = {**self.files, _RUNNER: turn.blobs.put(program.encode())}
        factors = {"command": (*range(len(self.commands)),)}
        design = Design({**factors}, {"exit": Metric("report")}, (0,), name="")
        return Study(design, Code(_RUNNER, files, self.author), self.runtime)


@dataclass(frozen=True)
class Ran:
    command: str
    exit: int
    cpu_seconds: float
    output: str


def run_shell(turn: Turn, step: str, shell: Shell) -> list[Ran]:
    study = shell.as_study(turn)
    conditions, seeds = study.design.conditions(), study.design.seeds
    request = CellsRequested(turn.effect_id(step), shell.stage, study, conditions, seeds)
    cells = zip(shell.commands, turn.outcomes(request, CellFinished), strict=True)
    return [_ran(command, cell, turn) for command, cell in cells]


def _ran(command: str, cell: CellFinished, turn: Turn) -> Ran:
    text, half = turn.blobs.text(cell.output) if cell.output else "", OUTPUT_SHOWN // 2
    if isinstance(cell.outcome, Failed):
        text, code = f"{text}{cell.outcome.error}", 1
    else:
        code = int(str(cell.outcome.rows[0]["exit"]))
    if len(text) > OUTPUT_SHOWN:
        text = f"{text[:half]}\n[{len(text) - OUTPUT_SHOWN:,} characters left out]\n{text[-half:]}"
    return Ran(command, code, round(cell.cpu_seconds, 2), text)
