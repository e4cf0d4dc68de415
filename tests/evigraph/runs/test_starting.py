import re
import runpy
import shutil
import subprocess
import sys

import psutil
import pytest

import evigraph
from evigraph_events.effects import ModelCallRequested
from tests.support import scripted
from tests.support.folders import cli, command, write_task
from tests.support.model_server import OPENAI, model_server
from tests.support.simulations import bodies

HEAVY = {"ray", "litellm", "pandas", "mistralrs", "numpy", "duckdb", "pydantic", "rich"}


def test_ray_and_this_process_both_give_the_values_of_a_plain_loop(finished, tmp_path):
    before = set(psutil.Process().children(recursive=True))
    on_ray = evigraph.run(write_task(tmp_path), out=tmp_path / "run")
    assert set(psutil.Process().children(recursive=True)) <= before
    cell = runpy.run_path(str(tmp_path / "experiment.py"))["run"]
    loop = [
        {"method": method, "seed": seed, **cell(method, seed)}
        for method in ("plain", "wide")
        for seed in range(3)
    ]
    assert on_ray.results.to_dict("records") == finished.results.to_dict("records") == loop
    assert on_ray.state.state_hash == finished.state.state_hash


def test_a_bare_goal_runs_to_ready_on_ray_through_litellm(tmp_path):
    with model_server(scripted.served()) as server:
        found = cli("run", scripted.GOAL, "--model", OPENAI, "--out", tmp_path / "run", "--json")
    assert (found["status"], found["model_calls"]) == ("ready", len(server.requests))
    assert [found["hypotheses"][0][key] for key in ("id", "holds")] == ["H1", True]
    assert evigraph.verify(tmp_path / "run").ok


def test_a_key_in_the_environment_is_not_spent_unasked(tmp_path):
    with model_server(scripted.served()) as server:
        run = evigraph.run(write_task(tmp_path), out=tmp_path / "run", ray="off")
    assert (run.state.settings.model, server.requests) == ("none", [])


def test_a_bare_goal_says_that_the_embedded_model_is_too_weak_without_loading_it(tmp_path):
    run = evigraph.run(scripted.GOAL, out=tmp_path / "run", ray="off")
    assert "needs a stronger model" in run.reason
    assert not bodies(run, ModelCallRequested)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.yaml"], "missing.yaml"),
        (["bad.yaml"], "metrix"),
        (["task.yaml", "--model", "nosuch/model"], "nosuch"),
        (["task.yaml", "--budget", "dollars=3"], "dollars"),
        (["task.yaml", "--budget", "cells=-1"], "cells"),
        (["task.yaml", "--ray", "lokal"], "lokal"),
        (["a goal in words", "--model", "none"], "no `code`"),
        (["a goal in words", "--data", "absent.csv", "--target", "y"], "absent.csv"),
    ],
)
def test_bad_input_exits_2_with_the_cause_before_anything_is_made(tmp_path, arguments, cause):
    task = write_task(tmp_path)
    (tmp_path / "bad.yaml").write_text(task.read_text().replace("metrics", "metrix"))
    assert cause in cli("run", *arguments, cwd=tmp_path, code=2).stderr
    assert not (tmp_path / "runs").exists()


def test_a_run_folder_is_never_overwritten(copy, tmp_path):
    with pytest.raises(evigraph.InputError, match="holds a run already"):
        evigraph.run(write_task(tmp_path / "task"), out=copy)
    with pytest.raises(evigraph.InputError, match="not an empty folder"):
        evigraph.run(tmp_path / "task" / "task.yaml", out=tmp_path / "task")


@pytest.mark.parametrize("verb", ["--help", "status"])
def test_help_and_status_import_nothing_heavy(finished, verb):
    arguments = [sys.executable, "-X", "importtime", "-m", "evigraph", verb, finished.folder]
    trace = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    assert "typer" in trace
    assert not HEAVY & set(re.findall(r"\| +(\w+)$", trace, re.M))


def can_trace_in_a_namespace():
    tools = all(map(shutil.which, ["strace", "unshare", "ip"]))
    return (
        tools
        and subprocess.run(["unshare", "-rn", "strace", "-o/dev/null", "true"]).returncode == 0
    )


@pytest.mark.skipif(not can_trace_in_a_namespace(), reason="needs strace and network namespaces")
def test_an_offline_run_on_ray_tries_no_address_but_loopback(tmp_path):
    trace = tmp_path / "trace"
    run = command("run", write_task(tmp_path), "--out", tmp_path / "run", "--offline")
    strace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-o",
        trace,
        "-e",
        "trace=connect,sendto,sendmsg,sendmmsg",
    ]
    inside = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    # strace returns only once every process of the run has ended.
    subprocess.run([*inside, *strace, *run], check=True, timeout=240)
    found = re.findall(r'inet_addr\("([^"]+)"\)|inet_pton\(AF_INET6, "([^"]+)"', trace.read_text())
    addresses = {(four or six).removeprefix("::ffff:") for four, six in found}
    assert "127.0.0.1" in addresses
    assert addresses <= {"127.0.0.1", "::1"}


def test_a_home_that_cannot_be_written_is_named_before_anything_is_made(tmp_path, monkeypatch):
    monkeypatch.setenv("EVIGRAPH_HOME", str(task := write_task(tmp_path)))
    with pytest.raises(evigraph.InputError, match="set EVIGRAPH_HOME"):
        evigraph.run(task, out=tmp_path / "run", ray="off")
    assert not (tmp_path / "run").exists()


def test_a_run_that_stops_before_full_scale_has_a_table_with_no_rows(tmp_path):
    run = evigraph.run(write_task(tmp_path), out=tmp_path / "run", ray="off", budget={"cells": 1})
    assert (run.folder / "results.csv").read_text() == "method,seed,score\n"
    assert evigraph.sql(run, "SELECT method, avg(score) FROM results GROUP BY ALL") == []
    assert evigraph.verify(run).ok and evigraph.replay(run).faithful
    evigraph.resume(run, budget={"cells": None})
    assert len((run.folder / "results.csv").read_text().splitlines()) == 7
