"""Whole runs that add seeds, tune, and judge what has no noise."""

import csv
from collections import Counter

import pytest

import evigraph
from evigraph_events.errors import InputError
from tests.support.folders import cli

CODE = """import random

def run(method, seed, alpha=1):
    rng = random.Random(f"{method} {alpha} {seed}")
    gain = {"plain": 0, "far": 9, "near": 0.9}[method] - (alpha != 1)
    return {"score": rng.gauss(gain, 1), "val": rng.gauss(gain, 0.1)}
"""
TASK = """goal: Which methods beat the plain one?
code: experiment.py
metrics: {score: maximize, val: maximize}
hypotheses:
  - {statement: Far does., prediction: 'mean(score, method="far") > mean(score, method="plain")'}
  - {statement: Near does., prediction: 'mean(score, method="near") > mean(score, method="plain")'}
"""
METHODS = "factors: {method: [plain, far, near]}\n"


def task(folder, more, code=CODE):
    (folder / "experiment.py").write_text(code)
    (folder / "task.yaml").write_text(TASK + more)
    return folder / "task.yaml"


def run(folder, more, code=CODE):
    return evigraph.run(task(folder, more, code), out=folder / "run", ray="off")


def rows(done):
    with (done.folder / "results.csv").open() as file:
        return list(csv.DictReader(file))


def verdicts(done):
    return [hypothesis.verdict for hypothesis in done.summary().hypotheses]


def paper(done):
    return " ".join((done.folder / "paper.md").read_text().split())


def check_whole(done):
    assert evigraph.verify(done).problems == []
    assert evigraph.replay(done).difference is None
    again = evigraph.reproduce(done, ray="off")
    assert (again.ok, again.cells) == (True, len(rows(done)))
    cli("audit", done.folder / "paper.md", "--results", done.folder)


def test_seeds_are_added_only_where_a_verdict_is_open(tmp_path):
    done = run(tmp_path, METHODS + "seeds: {min: 4, max: 60}")
    seeds = Counter(row["method"] for row in rows(done))
    assert verdicts(done) == ["supported", "supported"]
    assert seeds["far"] == 4 < seeds["near"] == seeds["plain"] < 60
    assert done.summary().cells_executed == seeds.total()
    assert f"Conditions ended with 4 or {seeds['near']} seeds." in paper(done)
    check_whole(done)


def test_a_further_look_runs_only_new_cells_and_is_disclosed(tmp_path):
    done = run(tmp_path, METHODS + "seeds: 3")
    assert verdicts(done) == ["supported", "mixed"]
    assert "seeds in all would settle it" in done.summary().hypotheses[1].claim
    assert "would settle it" not in paper(done)
    with pytest.raises(InputError, match="have 3 seeds already"):
        evigraph.resume(done, seeds=3)
    summary = cli("resume", done.folder, "--seeds", 50, "--no-cache", "--json")
    done.refresh()
    assert verdicts(done) == ["supported", "supported"]
    assert summary["cells_executed"] == len(rows(done)) == 3 + 2 * 50
    assert "Before it, H1 was supported and H2 was inconclusive." in paper(done)
    assert "raises that risk to 5.5%" in paper(done)
    check_whole(done)
    with pytest.raises(InputError, match="no verdict is open"):
        evigraph.resume(done, seeds=80)


def test_a_further_look_never_uses_the_seeds_of_a_pilot(tmp_path):
    path = task(tmp_path, METHODS + "seeds: 3\npilot: {keep: 2}")
    path.write_text(path.read_text().replace("hypotheses:", "candidates:"))
    done = evigraph.resume(evigraph.run(path, out=tmp_path / "run", ray="off"), seeds=6)
    assert {row["seed"] for row in rows(done)} == set("012678")


def test_each_method_is_tuned_on_its_own_grid(tmp_path):
    factors = "factors: {method: [plain, far, near], alpha: [0.1, 1, 10]}\nseeds: 3\n"
    tune = "tune: {over: alpha, by: val, grids: {method: {plain: {alpha: 1}}}}"
    done = run(tmp_path, factors + tune)
    assert Counter(row["method"] for row in rows(done)) == {"plain": 3, "far": 9, "near": 9}
    assert [row["alpha"] for row in rows(done) if row["chosen"].lower() == "true"] == ["1"] * 9
    assert "alpha = 1 (3 of 3 seeds)" in paper(done)
    check_whole(done)


@pytest.mark.parametrize(
    ("more", "verdict", "cells"),
    [("", "not_assessable", 15), ("deterministic: true", "supported", 3)],
)
def test_a_script_that_ignores_its_seed_is_one_replicate(tmp_path, more, verdict, cells):
    done = run(tmp_path, METHODS + more, CODE.replace("{seed}", "").replace("0.9", "5"))
    assert (verdicts(done), len(rows(done))) == ([verdict] * 2, cells)
    assert "more than noise would explain" not in paper(done)


SPLITTING = """import numpy as np
from sklearn.model_selection import train_test_split

def run(method, seed):
    data = np.random.default_rng(seed if method == "near" else 0).normal(size=(100, 2))
    _, test = train_test_split(data + len(method), test_size=0.2, random_state=seed)
    return {"score": test.mean(), "val": test.std()}
"""


def test_a_resplit_that_the_task_does_not_declare_is_seen_where_it_happens(tmp_path):
    done = run(tmp_path, METHODS, SPLITTING)
    far, near = (hypothesis.claim for hypothesis in done.summary().hypotheses)
    assert (far.split(",")[0], near.split(",")[0]) == (
        "Across 5 splits of this data",
        "Across 5 seeds",
    )
    assert "were seen to split the same rows" in paper(done)
    (tmp_path / "told").mkdir()
    told = run(tmp_path / "told", METHODS + "test_fraction: 0", SPLITTING)
    assert told.summary().hypotheses[0].claim.startswith("Across 5 seeds")
    assert "the bounds are not widened" in paper(told)


@pytest.mark.parametrize(
    ("more", "problem"),
    [
        ("seeds: {min: 9, max: 3}", r"task.yaml:8: `seeds`: `min` must not be above `max`"),
        ("seeds: {min: 3, most: 9}", 'unknown key "most"'),
        ("test_fraction: {method: {fat: 0.2}}", 'no level "fat"'),
        ("test_fraction: {method: {far: 2}}", "test_fraction.method.far`: must be less than 1"),
        ("tune: {over: [alfa], by: val}", 'no factor "alfa"'),
        ("tune: {over: [method], by: vall}", 'no metric "vall"'),
    ],
)
def test_a_mistake_in_these_keys_is_named(tmp_path, more, problem):
    with pytest.raises(InputError, match=problem):
        run(tmp_path, METHODS + more)


def test_with_no_model_a_verdict_is_never_shown_as_that_of_the_authors_words(tmp_path):
    path = task(tmp_path, METHODS)
    path.write_text(path.read_text().replace("Far does.", "Far scores lower."))
    shown = cli("run", path, "--ray", "off", "--out", tmp_path / "run").stdout
    assert "Far scores lower" not in shown
    text = paper(evigraph.open(tmp_path / "run"))
    assert "H1 is supported Across 5 seeds, the mean score is 9.38 for far and" in text
    assert text.count("Far scores lower") == 1
    assert "not on the task's words for it: > Far scores lower." in text.replace("\\", "")


def test_the_table_of_a_chain_has_the_value_whichever_side_its_constant_is_on(tmp_path):
    path = task(tmp_path, METHODS + "seeds: 40")
    chain = '5 < mean(score, method="far") < 20'
    path.write_text(
        path.read_text().replace('mean(score, method="far") > mean(score, method="plain")', chain)
    )
    text = (evigraph.run(path, out=tmp_path / "run", ray="off").folder / "paper.md").read_text()
    above, below = (row.split("|")[4:6] for row in text.splitlines() if "| supported" in row)
    assert above == below
