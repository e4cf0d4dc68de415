import errno
import functools
import os
import resource
import shutil
import signal
import subprocess
import time

import psutil
import pytest

import evigraph
from evigraph_actors.effects.cells import changes
from evigraph_events import catalogue as c
from evigraph_events.effects import CellFinished, ModelAnswered, SearchFinished, SearchRequested
from evigraph_events.graph.nodes import Hypothesis
from evigraph_events.log import LOG
from tests.support import scripted
from tests.support.folders import cli, command, write_task
from tests.support.model_server import OPENAI, model_server
from tests.support.processes import role_actors, survivors
from tests.support.simulations import bodies


def cut(source, target, size):
    shutil.copytree(source / "blobs", target / "blobs")
    (target / LOG).write_bytes((source / LOG).read_bytes()[:size])
    return target


def line_ends(folder):
    data = (folder / LOG).read_bytes()
    return [at + 1 for at, byte in enumerate(data) if byte == ord("\n")]


@pytest.fixture
def without_pdf(monkeypatch):
    """Rendering is the slow part of a resume, and is not what these tests are about."""
    monkeypatch.setattr("evigraph_paper.release.paper_files", lambda *_: {})


def test_a_log_cut_at_or_inside_any_event_resumes_to_the_same_state(
    tmp_path, without_pdf, monkeypatch
):
    # One look through the machine's software does for these hundreds of resumes.
    monkeypatch.setattr(changes, "last_change", functools.cache(changes.last_change))
    objection = scripted.bent(Opinions=lambda p: scripted.opinions(p, H1=_object_to_first(p)))
    with model_server(scripted.served(objection)) as server:
        whole = evigraph.run(scripted.GOAL, out=tmp_path / "run", model=OPENAI, ray="off")
        assert whole.status == "ready"
        assert whole.state.research.repairs
        ends = line_ends(whole.folder)
        for size in sorted({*ends, *(end - 40 for end in ends[1:])}):
            folder = cut(whole.folder, tmp_path / str(size), size)
            recorded, before = evigraph.open(folder).state.spent.model_calls, len(server.requests)
            state = evigraph.resume(folder).state
            assert state.state_hash == whole.state.state_hash
            assert state.spent.cells == whole.state.spent.cells
            assert recorded + len(server.requests) - before == whole.state.spent.model_calls


def _object_to_first(prompt):
    return "It is beside the gap." if "G1: does" in prompt else None


def wait_for(folder, kind):
    for _ in range(1200):
        if (folder / LOG).exists() and kind.__name__.encode() in (folder / LOG).read_bytes():
            return
        time.sleep(0.05)
    raise AssertionError(f"no {kind.__name__} within a minute")


@pytest.fixture
def slow_task(tmp_path):
    task = write_task(tmp_path / "task", seeds=5, sleep=0.3)
    return task, tmp_path / "run"


def undisturbed_hash(task, tmp_path):
    return evigraph.run(task, out=tmp_path / "undisturbed", ray="off").state.state_hash


@pytest.mark.parametrize("ray", ["off", "local"])
def test_after_sigkill_no_process_is_left_and_no_cell_is_paid_twice(slow_task, tmp_path, ray):
    task, out = slow_task
    driver = subprocess.Popen(command("run", task, "--out", out, "--ray", ray))
    wait_for(out, CellFinished)
    family = psutil.Process(driver.pid).children(recursive=True)
    assert evigraph.status(out).status == "running"
    driver.kill()
    driver.wait()
    assert not survivors(family, within=90)
    assert evigraph.status(out).status == "interrupted"
    resumed = evigraph.resume(out, ray="off")
    assert sorted(cell.index for cell in bodies(resumed, CellFinished)) == list(range(10))
    assert resumed.state.state_hash == undisturbed_hash(task, tmp_path)


def test_a_run_outlives_the_death_of_its_role_actors(slow_task, tmp_path):
    task, out = slow_task
    driver = subprocess.Popen(command("run", task, "--out", out))
    wait_for(out, CellFinished)
    family = psutil.Process(driver.pid).children(recursive=True)
    actors = role_actors(family)
    assert actors
    for actor in actors:
        actor.kill()
    assert driver.wait() == 0
    assert evigraph.status(out).state_hash == undisturbed_hash(task, tmp_path)


def test_ctrl_c_names_the_resume_command_which_needs_no_argument(slow_task, tmp_path):
    task, out = slow_task
    driver = subprocess.Popen(
        command("run", task, "--out", out, "--ray", "off"),
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    wait_for(out, CellFinished)
    assert "another process" in cli("resume", out, code=2).stderr or driver.poll() == 0
    os.killpg(driver.pid, signal.SIGINT)
    assert f"evigraph resume {out}" in driver.communicate()[0]
    assert driver.returncode == 130
    assert f"Using the latest run, {out}" in cli("resume", cwd=tmp_path).stderr
    assert evigraph.status(out).status == "ready"


def test_with_no_run_here_resume_says_so(tmp_path):
    assert "no run was found" in cli("resume", cwd=tmp_path, code=2).stderr


def test_a_full_disk_ends_incomplete_and_loses_nothing(finished, tmp_path, monkeypatch):
    folder = cut(finished.folder, tmp_path / "run", line_ends(finished.folder)[5])
    write, room = os.write, [1500]

    def filling(descriptor, data):
        if b'"seq"' not in data:
            return write(descriptor, data)
        if not room[0]:
            raise OSError(errno.ENOSPC, "No space left on device")
        room[0] -= (size := min(room[0], len(data)))
        return write(descriptor, data[:size])

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", filling)
        with pytest.raises(evigraph.EviGraphError, match="the disk is full"):
            evigraph.resume(folder)
    assert evigraph.resume(folder).state.state_hash == finished.state.state_hash


def test_a_log_that_cannot_grow_gives_exit_3(finished, tmp_path):
    size = line_ends(finished.folder)[3]
    folder = cut(finished.folder, tmp_path / "run", size)
    done = cli(
        "resume",
        folder,
        code=3,
        env={"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size + 50,) * 2),
    )
    assert "the disk is full" in done.stderr


def test_a_spent_budget_holds_across_resumes_until_it_is_raised(finished, tmp_path):
    run = evigraph.run(write_task(tmp_path), out=tmp_path / "run", ray="off", budget={"cells": 5})
    assert (run.status, run.state.spent.cells) == ("incomplete", 0)
    assert "cells=N" in evigraph.resume(run).reason
    assert evigraph.resume(run, budget={"cells": 6}).state.state_hash == finished.state.state_hash


def test_a_changed_input_is_named_and_the_recorded_one_is_used(finished, tmp_path, caplog):
    run = evigraph.run(write_task(tmp_path), out=tmp_path / "run", ray="off", budget={"cells": 0})
    (tmp_path / "experiment.py").write_text("raise SystemExit")
    resumed = evigraph.resume(run, budget={"cells": None})
    assert "experiment.py has changed" in caplog.text
    assert resumed.state.state_hash == finished.state.state_hash


def test_resuming_a_ready_run_changes_nothing(copy):
    before = (copy / LOG).read_bytes()
    assert evigraph.resume(copy).status == "ready"
    assert (copy / LOG).read_bytes() == before


def triage(**fields):
    return {"wording": "", "changes": [], "experiments": "", "declined": "", **fields}


def with_feedback(tmp_path, decided, **replies):
    """A ready run, the same run after feedback, and the roles that the feedback called on."""
    with model_server(scripted.served()):
        first = evigraph.run(scripted.GOAL, out=tmp_path / "run", model=OPENAI, ray="off")
    (first.folder / "paper.md").write_text("my own edits")
    with model_server(scripted.served(scripted.bent(Triage=decided, **replies))):
        second = evigraph.resume(first, feedback="Please change it.")
    assert second.status == "ready"
    assert evigraph.verify(second).ok
    assert evigraph.replay(second).faithful
    later = [event.body for event in second.events() if event.seq > first.state.events]
    return first, second, later


def test_feedback_on_wording_runs_no_cell_and_keeps_the_earlier_paper(tmp_path):
    first, second, later = with_feedback(tmp_path, triage(wording="Be brief."))
    assert not [body for body in later if isinstance(body, CellFinished | c.GraphInspected)]
    assert [body for body in later if isinstance(body, c.DraftWritten)]
    assert second.blobs.get(first.state.files["paper.md"])
    assert [path.read_text() for path in second.folder.glob("edited-*")] == ["my own edits"]


def test_feedback_on_a_hypothesis_redoes_its_chain_alone(tmp_path):
    changes = [{"node": "H2", "change": "Ask about the middle value instead."}]
    _, second, later = with_feedback(tmp_path, triage(changes=changes))
    redone = [body.node.id for body in later if isinstance(body, c.NodeRepaired)]
    assert redone == ["H2", "E2", "F2", "C2"]
    assert [h.exploratory for h in second.state.research.graph.of(Hypothesis)] == [
        False,
        True,
        False,
    ]
    text = " ".join((second.folder / "paper.md").read_text().split())
    assert "then superseded. No claim rests on them: > H2 was supported. Across 5 seeds" in text


def test_feedback_that_no_role_may_follow_is_declined_aloud(tmp_path):
    _, second, later = with_feedback(tmp_path, triage(declined="a verdict cannot be asked for"))
    assert "a verdict cannot be asked for" in second.reason
    assert len([body for body in later if isinstance(body, ModelAnswered)]) == 1


def test_feedback_that_is_not_text_leaves_the_paper_in_place(copy):
    done = cli("resume", copy, "--model", "external", "--feedback", "caf\udce9", code=2)
    assert "is not UTF-8" in done.stderr
    assert evigraph.verify(copy).ok


def test_the_limit_on_model_calls_can_be_lifted(tmp_path):
    options = {"model": "external", "ray": "off", "budget": {"model_calls": 0}}
    run = evigraph.run(scripted.GOAL, out=tmp_path / "run", **options)
    assert run.status == "incomplete"
    assert evigraph.resume(run, budget={"model_calls": None}).status == "waiting"
    with pytest.raises(evigraph.InputError, match="retries cannot be lifted"):
        evigraph.resume(run, budget={"retries": None})


def test_a_search_that_was_cut_off_is_not_made_offline(tmp_path, monkeypatch):
    run = evigraph.run(write_task(tmp_path), out=tmp_path / "run", model="external", ray="off")
    evigraph.answer(run, evigraph.pending(run)[0].id, {"queries": ["wide methods"]})
    events = evigraph.resume(run).events()
    at = next(event.seq for event in events if isinstance(event.body, SearchRequested))
    fork = evigraph.fork(run, at=at, out=tmp_path / "fork")
    monkeypatch.setattr("evigraph_actors.effects.literature.search.search", pytest.fail)
    (found,) = bodies(evigraph.resume(fork, offline=True), SearchFinished)
    assert found.searched == ()
