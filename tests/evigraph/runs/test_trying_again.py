"""What `resume` does again: cells that had no room or no time, and questions to a model."""

import subprocess
from typing import get_args

import pytest

import evigraph
from evigraph_events.effects import CellFinished
from evigraph_events.research import Criterion
from tests.support import scripted
from tests.support.folders import command, write_task
from tests.support.model_server import OPENAI, model_server
from tests.support.simulations import bodies

WORDS = ("new", "better", "plain")
SLOW = "1.5 * ((method, seed) == ('wide', 0))"


def assert_sound(run):
    assert run.status == "ready", run.reason
    assert evigraph.verify(run).problems == []
    assert evigraph.replay(run).faithful


@pytest.mark.parametrize("more", ["", "on_failure: {score: -9}", "on_failure: exclude"])
def test_with_more_time_only_the_cells_that_ran_out_of_it_run_again(tmp_path, more):
    task = write_task(tmp_path / "task", sleep=SLOW, more=more)
    run = evigraph.run(task, out=tmp_path / "run", ray="off", budget={"cell_seconds": 1})
    assert run.status == ("ready" if more else "incomplete")
    assert evigraph.resume(run).state.events == run.state.events
    run = evigraph.resume(run, budget={"cell_seconds": 1.1})
    assert run.state.has_timeouts
    fork = evigraph.fork(
        run, at=run.state.events, out=tmp_path / "fork", budget={"cell_seconds": 60}
    )
    resumed = evigraph.resume(run, budget={"cell_seconds": 60})
    assert_sound(resumed)
    assert sorted(cell.index for cell in bodies(resumed, CellFinished)) == [0, 1, 2, 3, 3, 3, 4, 5]
    unhurried = evigraph.run(task, out=tmp_path / "unhurried", ray="off")
    assert resumed.state.state_hash == unhurried.state.state_hash
    assert evigraph.resume(fork).state.state_hash == unhurried.state.state_hash


def test_a_timeout_in_an_unfinished_grid_runs_again(tmp_path):
    task = write_task(tmp_path / "task", sleep=SLOW)
    run = evigraph.run(task, out=tmp_path / "run", ray="off", budget={"cell_seconds": 1})
    at = max(event.seq for event in run.events() if isinstance(event.body, CellFinished))
    fork = evigraph.fork(run, at=at, out=tmp_path / "fork")
    assert_sound(evigraph.resume(fork, budget={"cell_seconds": 60}))


def test_a_model_whose_replies_were_unusable_is_asked_again(tmp_path):
    with model_server(lambda _: "I would rather not.") as server:
        run = evigraph.run(scripted.GOAL, out=tmp_path / "run", model=OPENAI, ray="off")
        assert "no usable reply" in run.reason
        server.script = scripted.served()
        assert_sound(evigraph.resume(run))


def test_a_writer_whose_drafts_failed_review_is_asked_again(tmp_path):
    issue = {"criterion": get_args(Criterion)[0], "span": "The cause was", "diagnosis": "Vague."}
    stubborn = scripted.bent(
        Review={"issues": [issue]},
        Revision=[{"edits": [{"paragraph": 1, "texts": [f"A {word} title"]}]} for word in WORDS],
    )
    with model_server(scripted.served(stubborn)) as server:
        run = evigraph.run(scripted.GOAL, out=tmp_path / "run", model=OPENAI, ray="off")
        assert "no draft passed review" in run.reason
        server.script = scripted.served()
        assert_sound(evigraph.resume(run))


@pytest.mark.skipif(
    subprocess.run("unshare -rm true", shell=True, capture_output=True).returncode,
    reason="needs mount namespaces, for a small disk",
)
@pytest.mark.parametrize(
    ("sizes", "handling"),
    [
        ([3_000_000], "raise"),
        ([3_000_000], "return {'score': -9}"),
        ([1_000_000] * 9, "[x.unlink() for x in out.glob('shard*')]; raise ValueError from None"),
        ([1_000_000] * 9, "[x.write_text('') for x in out.glob('shard*')]; return {'score': -9}"),
    ],
)
def test_a_full_disk_is_a_pause(tmp_path, sizes, handling):
    task = write_task(tmp_path / "task", more="max_parallel: 1\non_failure: {score: -9}")
    code = task.with_name("experiment.py")
    saving = f"""def run(method, seed, out):
    try:
        for n, size in enumerate({sizes}):
            with open(out / ("shard" + str(n)), "xb") as file:
                file.write(bytes(size * (method == "wide")))
    except OSError:
        {handling}"""
    code.write_text(code.read_text().replace("def run(method, seed):", saving))
    (tmp_path / "disk").mkdir()
    script = """mount -t tmpfs -o size=8m none disk; "$@" run task --out disk/run --ray off
        mount -o remount,size=200m disk; "$@" resume disk/run && cp -r disk/run run"""
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, "sh", *command()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert "the disk is too full" in done.stdout
    run = evigraph.open(tmp_path / "run")
    assert_sound(run)
    assert min(run.results["score"]) > -1
