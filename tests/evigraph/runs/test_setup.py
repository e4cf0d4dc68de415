"""Work that all cells share runs once."""

import os
import re

import pytest

import evigraph
from evigraph_events.effects import CellsRequested
from evigraph_events.errors import InputError
from tests.evigraph.runs.test_experiments import check_whole, paper, verdicts
from tests.support.simulations import bodies

CELL = """import random

def run(seed, n):
    return {"y": float(open("made/base.txt").read()) * n + random.Random(f"{n}{seed}").random()}
"""
PREPARE = """import os, random
os.mkdir("made")
open("made/base.txt", "w").write(str(100 + random.random()))
"""
GRID = (
    """factors: {n: [1, 2]}, hypotheses: [{statement: More., prediction: 'mean(y, n=2) > 150'}]"""
)
TASK = f"""goal: Is it more?
metrics: {{y: maximize}}
seeds: 3
experiments: {{one: {{{GRID}}}, two: {{{GRID}}}}}
"""


def start(folder, keys="code: cell.py\nsetup: python prepare.py", prepare=PREPARE):
    (folder / "cell.py").write_text(CELL)
    (folder / "prepare.py").write_text(prepare)
    (folder / "task.yaml").write_text(TASK + keys)
    return evigraph.run(folder / "task.yaml", out=folder / "run", ray="off")


def test_every_experiment_and_round_gets_the_files_of_one_setup(tmp_path):
    run = start(tmp_path)
    (tmp_path / "more.yaml").write_text(f"experiments: {{three: {{{GRID}}}}}")
    run = evigraph.resume(run, add=tmp_path / "more.yaml")
    assert list(verdicts(run).values()) == ["supported"] * 3
    assert [x.stage for x in bodies(run, CellsRequested)] == ["setup", "full", "full", "full"]
    assert "`python prepare.py` ran once and made `made/base.txt`" in paper(run)
    assert not (tmp_path / "made").exists()
    check_whole(run)
    assert evigraph.reproduce(run.folder, ray="off").ok


def test_a_setup_can_build_the_program(tmp_path):
    (tmp_path / "b.c").write_text(
        '#include <stdio.h>\nint main(int n, char **v) { printf("{\\"y\\": %s0%s}", v[1], v[2]); }'
    )
    run = start(tmp_path, "setup: gcc b.c -o b\ncommand: ./b {n} {seed}")
    assert list(verdicts(run).values()) == ["supported"] * 2


@pytest.mark.parametrize(
    ("prepare", "problem"),
    [
        ("open('half', 'w'); 1 / 0", "failed: (?s:.*)ZeroDivisionError"),
        ("pass", "saved no file"),
        ("open('cell.py', 'w').write('x')", "changed cell.py"),
    ],
)
def test_a_setup_that_goes_wrong_runs_no_cell(tmp_path, prepare, problem):
    run = start(tmp_path, prepare=prepare)
    assert (run.status, run.state.spent.cells) == ("incomplete", 1)
    assert re.search(problem, run.reason)


def test_a_setup_has_no_seed(tmp_path):
    with pytest.raises(InputError, match=r"runs once for all cells, so it has no \{seed\}"):
        start(tmp_path, "code: cell.py\nsetup: python prepare.py {seed}")


@pytest.mark.parametrize(
    "keys",
    [
        "code: uses.py\ninputs: [tool]",
        "code: uses.py\nrepository: .",
        "command: ./tool {n} {seed}\ninputs: [tool]",
        "code: uses.py\ninputs: [tool]\nsetup: sh -c './tool 1 1 > made.txt'",
    ],
)
def test_a_program_that_the_task_gives_can_be_run(tmp_path, keys):
    (tmp_path / "tool").write_text('#!/bin/sh\necho "{\\"y\\": ${1}0$2}"')
    (tmp_path / "tool").chmod(0o755)
    (tmp_path / "uses.py").write_text(
        "import json, subprocess\ndef run(n, seed):\n"
        "    return json.loads(subprocess.check_output(['./tool', str(n), str(seed)]))"
    )
    run = start(tmp_path, keys)
    assert list(verdicts(run).values()) == ["supported"] * 2
    evigraph.export(run, format="arc-bench", out=tmp_path / "exported")
    assert os.access(next((tmp_path / "exported").rglob("tool")), os.X_OK)
