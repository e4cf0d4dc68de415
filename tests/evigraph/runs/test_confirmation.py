import json
import os
import pty
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import evigraph
from evigraph.tasks.loader import load_task
from evigraph_actors.studies.table.conditions import recipes_of
from evigraph_events.blobs import Blobs

GOAL = "I bet naive bays won't beat LDA for our zorbs: $(touch x) #1"
CONFIRMED = "the user confirmed the plan"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    x = np.random.default_rng(0).normal(size=(4, 100))
    frame = pd.DataFrame({"age": x[0], "size, cm": x[1], "debt": x[2], "y": x.sum(axis=0) > 0})
    frame.to_csv(tmp_path / "my table.csv", index=False)
    monkeypatch.chdir(tmp_path)


def command(arguments, **streams):
    program = [sys.executable, "-m", "evigraph", *arguments]
    return subprocess.run(program, text=True, timeout=120, check=False, **streams)


def start(**streams):
    options = ["--data", "my table.csv", "--target", "y", "--out", "my run", "--ray", "off"]
    return command(["run", GOAL, *options], stderr=subprocess.PIPE, **streams)


def test_in_a_pipe_nothing_runs_until_the_printed_command_does(tmp_path):
    asked = start(input="y\n", stdout=subprocess.PIPE)
    assert asked.returncode == 2
    assert '"bays" was read as "bayes"' in asked.stderr
    assert "zorbs" in asked.stderr
    assert "Gaussian naive Bayes does not have higher accuracy than linear" in asked.stderr
    assert not (tmp_path / "my run").exists()

    confirmed = command(shlex.split(asked.stderr.splitlines()[-1])[1:], capture_output=True)
    assert confirmed.returncode == 0, confirmed.stderr
    assert CONFIRMED in (tmp_path / "my run" / "paper.md").read_text()
    assert evigraph.open("my run").state.research.task.goal == GOAL


@pytest.mark.parametrize(("answer", "code"), [(b"y\n", 0), (b"\n", 2)])
def test_a_terminal_is_asked(tmp_path, answer, code):
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    ended = start(stdin=theirs, stdout=theirs)
    os.close(theirs)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    assert "The plan is to test" in shown
    assert (ended.returncode, (tmp_path / "my run").exists()) == (code, code == 0)


@pytest.mark.parametrize(
    ("goal", "changes"),
    [
        ("Does a tuned SVM trounce kNN?", [{"tuned": True}, {}]),
        ("Is LDA okay without age or debt?", [{"drop": ("age", "debt")}, {}]),
        ("Is LDA okay without age or size?", [{"drop": ("age", "size, cm")}, {}]),
    ],
)
def test_the_task_file_holds_the_plan_and_the_users_other_keys(tmp_path, goal, changes):
    keys = {"goal": goal, "data": "my table.csv", "target": "y", "seeds": [4, 7]}
    (tmp_path / "task.yaml").write_text(json.dumps(keys))
    with pytest.raises(evigraph.UnconfirmedError) as raised:
        evigraph.run("task.yaml")
    task = load_task(raised.value.task_file, Blobs()).task
    assert sorted((r.changes() for r in recipes_of(task.source).values()), key=len) == changes[::-1]
    assert (task.design.seeds, task.confirmed) == ((4, 7), True)
    assert tuple(h.statement for h in task.hypotheses) == raised.value.offer.statements


def test_a_plan_that_was_edited_is_not_overwritten(tmp_path):
    (tmp_path / "out.yaml").write_text("mine")
    with pytest.raises(evigraph.UnconfirmedError) as raised:
        evigraph.run(GOAL, data="my table.csv", target="y", out="out")
    assert (raised.value.task_file.name, (tmp_path / "out.yaml").read_text()) == (
        "out-2.yaml",
        "mine",
    )


def test_a_dry_run_shows_only_a_guess_and_writes_nothing(tmp_path):
    def to_confirm(goal, **options):
        return evigraph.estimate(goal, data="my table.csv", target="y", **options).to_confirm

    assert "zorbs" in to_confirm(GOAL)
    assert to_confirm("Does LDA beat kNN?") == to_confirm(GOAL, model="external") == ""
    assert not list(tmp_path.rglob("*.yaml"))
