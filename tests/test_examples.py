"""Each example runs from its task file to a paper, and the paper says what was done."""

import json
import os
import re
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest

import evigraph
from evigraph_events.effects import CellFinished
from tests.support.loopback import Http, serving

ROOT = Path(__file__).parents[1]
TORCH_PYTHON = Path(os.environ.get("EVIGRAPH_TORCH_PYTHON", ROOT / ".venv/torch/bin/python"))
KEY = "sk-example-0123456789"


@pytest.fixture
def example(tmp_path):
    """A copy of an example, with some of its text replaced."""

    def example(name, changes=()):
        folder = shutil.copytree(ROOT / "examples" / name, tmp_path / name)
        for file, old, new in changes:
            text = (folder / file).read_text()
            assert old in text
            (folder / file).write_text(text.replace(old, new))
        return folder

    return example


def start(folder):
    return evigraph.run(folder / "task.yaml", out=folder.with_name("run"), ray="off", offline=True)


def finished(folder):
    """A ready run that replays without its task's folder, its paper, and its verdicts."""
    run = start(folder)
    assert run.status == "ready", run.reason
    shutil.rmtree(folder)
    replayed, summary = evigraph.replay(run), run.summary()
    assert (replayed.difference, replayed.state_hash) == (None, summary.state_hash)
    assert summary.model_calls == 0
    return run, run.paper.read_text(), {h.id: h.verdict for h in summary.hypotheses}


def test_own_code_gives_the_values_of_a_plain_loop(example):
    run, paper, verdicts = finished(example("knn_scaling"))
    assert verdicts == {"H1": "supported", "H2": "unsupported"}
    plain = runpy.run_path(ROOT / "examples/knn_scaling/experiment.py")["run"]
    rows = run.results.query("dataset == 'wine'").to_dict("records")
    assert len(rows) == 15
    for row in rows:
        assert row == row | plain(row["method"], "wine", row["seed"])
    assert "5 splits" in paper


def test_of_six_candidates_only_the_real_effect_runs_at_full_scale(example):
    run, paper, verdicts = finished(example("candidates"))
    assert verdicts == {"C5": "supported"}
    assert set(run.results["condition"]) == {"base", "standardised"}
    assert run.summary().cells_executed == 7 * 3 + 2 * 8
    assert "six hypotheses" in paper


@pytest.mark.skipif(not TORCH_PYTHON.exists(), reason="needs an interpreter with PyTorch")
def test_an_ablation_runs_in_its_own_repository_and_interpreter(example):
    interpreter = ("task.yaml", "requirements: project/requirements.txt", f"python: {TORCH_PYTHON}")
    run, paper, verdicts = finished(example("ablation", [interpreter]))
    assert verdicts["H1"] == "supported"
    assert len(run.results) == 6 * 3
    assert not any(name.startswith("data/") for name in run.state.research.task.source.files)
    assert len(list(Path(run).rglob("checkpoint.pt"))) == 6 * 3
    assert "epoch 5: training loss" in next(Path(run).rglob("output.log")).read_text()
    assert "across 3 seeds" in paper
    assert "torch 2." in paper


def test_excluded_cells_are_counted_in_the_paper(example):
    run, paper, verdicts = finished(example("divergence"))
    assert verdicts == {"H1": "supported", "H2": "supported"}
    failed = run.results["training_error"].isna().sum()
    assert 0 < failed < 20
    assert re.search(rf"(?m)^\| 0\.16 \|.*\| {20 - failed} \| {failed} \|$", paper)
    assert "left out" in paper


def test_by_default_a_cell_that_diverges_blocks_the_paper(example):
    changes = [("task.yaml", "on_failure: exclude", ""), ("task.yaml", "seeds: 20", "seeds: 3")]
    run = start(example("divergence", changes))
    assert (run.status, run.paper) == ("incomplete", None)
    assert all(words in run.reason for words in ("lr=0.16, seed=0", "on_failure"))


def multiplier(path, headers, body):
    """A stand-in for a model, which needs steps for products above 3,000."""
    if headers["Authorization"] != f"Bearer {KEY}":
        return Http(401, {})
    prompt, question = (message["content"] for message in json.loads(body)["messages"])
    a, b = map(int, re.findall(r"\d+", question))
    answer = a * b + (a * b > 3000 and "step" not in prompt)
    reply = {"choices": [{"message": {"content": f"It is {answer:,}."}}]}
    return Http(200, reply | {"usage": {"total_tokens": 50}})


def test_questions_are_the_unit_and_the_key_is_in_no_file(example, monkeypatch):
    careless = (
        "evaluate.py",
        "    rows = []",
        '    rows = []\n    print("key", os.environ["EVAL_KEY"])',
    )
    with serving(multiplier) as url:
        for name, value in {"EVAL_URL": url, "EVAL_MODEL": "stand-in", "EVAL_KEY": KEY}.items():
            monkeypatch.setenv(name, value)
        run, paper, verdicts = finished(example("questions", [careless]))
    assert verdicts == {"H1": "supported"}
    assert len(run.results) == 2 * 40
    assert "40 questions" in paper
    assert "seeds" not in paper
    cells = [event.body for event in run.events() if isinstance(event.body, CellFinished)]
    assert run.state.spent.usd == pytest.approx(80 * 50e-6)
    assert all(run.blobs.text(cell.output).startswith("key ") for cell in cells)
    files = [path for path in Path(run).rglob("*") if path.is_file()]
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []


def test_an_mlflow_export_becomes_a_paper_and_nothing_runs(example):
    run, paper, verdicts = finished(example("tracker"))
    assert (verdicts, run.summary().cells_executed) == ({"H1": "supported"}, 0)
    export = pd.read_csv(ROOT / "examples/tracker/runs.csv").query("status == 'FINISHED'")
    assert sorted(run.results["acc"]) == pytest.approx(sorted(export["metrics.val/acc"]))
    for words in (
        "status is KILLED",
        "status is FAILED",
        "unpaired seeds",
        "> We trained",
        "supplied",
    ):
        assert words in paper


def test_a_timing_is_never_taken_from_the_cache(example):
    for _ in range(2):
        run, paper, _ = finished(example("timing"))
        assert run.summary().cells_executed == 2 * 8
        shutil.rmtree(run)
    assert "on this hardware" in paper
    assert "warm-up" in paper


def test_the_tasks_page_shows_the_studies_as_they_are():
    blocks = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/tasks.md").read_text())
    for name in ("knn_scaling", "ablation", "divergence", "questions", "tracker", "timing"):
        text = (ROOT / "examples" / name / "task.yaml").read_text()
        assert text in blocks
        assert len(text.splitlines()) < 25
