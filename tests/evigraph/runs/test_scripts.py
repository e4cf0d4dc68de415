import sys

import pandas as pd
import pytest

import evigraph
from tests.support.credentials import KEYS
from tests.support.folders import cli
from tests.support.training_script import FILES, READING, STUDY, TRAIN

AT_THE_BEST_STEP = [0.75, 0.76, 0.77, 0.5, 0.5, 0.5]


@pytest.fixture
def start(tmp_path):
    def start(task, verb=evigraph.run, **files):
        for name, text in {"project/train.py": TRAIN, **files, "task.yaml": task}.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        out = tmp_path / f"run{len(list(tmp_path.glob('run*')))}"
        return verb(tmp_path / "task.yaml", out=out, ray="off", offline=True)

    return start


def test_a_script_is_ablated_from_its_log_and_its_own_files(start, tmp_path):
    run = start(STUDY + READING, **FILES)
    assert run.status == "ready", run.reason
    assert run.results.acc.tolist() == AT_THE_BEST_STEP
    assert run.results.f1.tolist() == [0.5, 0.625, 0.75] * 2
    assert pd.read_csv(run.folder / "curves.csv")["curve x"].tolist()[:3] == [0, 5, 10]
    paper = (run.folder / "paper.md").read_text()
    assert "at the step with the lowest `val_loss`" in paper and "no augment" in paper
    assert evigraph.replay(run).difference is None
    assert evigraph.reproduce(run).ok
    hypotheses = STUDY[STUDY.index("hypotheses") :].replace("\n", "\n    ")
    (tmp_path / "more.yaml").write_text(f"experiments:\n  again:\n    seeds: 2\n    {hypotheses}")
    added = evigraph.resume(run.folder, add=tmp_path / "more.yaml")
    assert sorted(added.results.acc)[-2:] == [0.78, 0.79]


def test_a_wrong_reading_stops_the_grid_and_costs_no_cell(start):
    study = STUDY + "max_parallel: 1\n"
    first = start(study + "metrics: {acc: maximize}")
    assert "of 6 cells failed alike" in first.reason
    assert "val loss: 0.4, saving" in first.reason
    suggested = next(line for line in first.reason.splitlines() if line.startswith("  acc:"))
    second = start(f"{study}metrics:\n{suggested}")
    assert "3 values" in second.reason and second.summary().cells_executed == 0
    third = start(f"{study}at: last\nmetrics:\n{suggested}")
    assert third.summary().cells_cached == first.summary().cells_executed < 6
    assert third.results.acc.tolist() == [0.55, 0.56, 0.57, 0.3, 0.3, 0.3]
    assert "6 of 6 cells failed" in evigraph.resume(first.folder).reason


def test_a_grid_whose_cells_may_fail_is_not_stopped_by_its_first(start):
    script = "import sys\nassert sys.argv[-1] != '0'\nprint('{\"acc\": 1, \"failed\": 2}')"
    more = "max_parallel: 1\non_failure: exclude\nmetrics: {acc: maximize}"
    run = start(STUDY + more, **{"project/train.py": script})
    assert run.results.acc.count() == 4


def test_a_wrapper_runs_in_the_repository(start):
    wrapper = (
        "import runpy, sys, tools\nsys.argv[1:] = tools.flags(*sys.argv[1:])\n"
        "runpy.run_path('train.py')"
    )
    tools = "def flags(seed, *rest): return ['--seed', seed, *rest]"
    study = STUDY.replace("train.py {augment} --seed {seed}", "wrap.py {seed} {augment}")
    run = start(study + READING, **{"wrap.py": wrapper, "tools.py": tools})
    assert run.results.acc.tolist() == AT_THE_BEST_STEP


def test_an_input_may_be_named_from_the_repository_as_a_cells_error_names_it(start):
    files = {
        "project/train.py": "print('acc', open('data/score').read())",
        "project/data/score": "0.25",
    }
    study = STUDY.replace("seeds: 3", "seeds: 1") + "inputs: [{path: data, shared: true}]\n"
    run = start(study + "metrics: {acc: {direction: max, pattern: 'acc (.+)'}}", **files)
    assert run.results.acc.tolist() == [0.25, 0.25]


def test_a_file_with_a_secret_is_read_and_the_secret_stays_out(start, monkeypatch):
    monkeypatch.setenv("API_KEY", secret := next(iter(KEYS.values())))
    script = (
        "import json, os\nkey = os.environ['API_KEY']\nprint('key', key)\n"
        "json.dump({'acc': 0.5, 'note': 'x' * 50 + key}, open('m.json', 'w'))"
    )
    study = STUDY.replace("seeds: 3", "seeds: 1") + "env: [API_KEY]\nmetrics:\n  acc: "
    files = {"project/train.py": script}
    assert start(study + "{direction: max, file: m.json}", **files).results.acc.sum() == 1
    run = start(study + "{direction: max, file: m.json, name: note}", **files)
    assert "[API_KEY]" in run.reason
    stored = (path.read_bytes() for path in run.folder.rglob("*") if path.is_file())
    assert not any(secret[:10].encode() in data for data in stored)


def test_an_adaptation_reads_the_log_of_its_rounds_and_not_of_its_probe(start):
    script = (
        "import sys\nSHIFT = 1\nprint('error 99')\nprint('error', SHIFT + int(sys.argv[1]) ** 2)\n"
    )
    patch = "--- a/train.py\n+++ b/train.py\n@@ -2 +2 @@\n-SHIFT = 1\n+SHIFT = 0\n"
    task = r"""goal: Lower it.
repository: project
command: python train.py {seed}
probe: >
  echo '{"rows": 5}'
seeds: 2
at: last
metrics: {error: {direction: minimize, pattern: 'error (\S+)'}}
rounds: [{patch: a.diff, intervention: shift, locus: all, trigger: rows > 1}]
"""
    run = start(task, evigraph.adapt, **{"project/train.py": script, "a.diff": patch})
    summary = run.summary()
    assert summary.baseline_mean - summary.rounds[0].mean == 1


def test_init_writes_a_task_that_reads_what_the_command_logged(tmp_path):
    (tmp_path / "train.py").write_text(TRAIN)
    cli("init", "--", sys.executable, "train.py", "--augment", cwd=tmp_path)
    text = (tmp_path / "task.yaml").read_text()
    assert "python train.py --augment --seed {seed}" in text
    hypothesis = "hypotheses: [{statement: It is high., prediction: mean(test_acc) > 0.5}]"
    (tmp_path / "task.yaml").write_text(text.replace("seeds: 5", "seeds: 2") + hypothesis)
    results = evigraph.run(tmp_path / "task.yaml", out=tmp_path / "run", ray="off").results
    assert results[["test_acc", "val_loss", "final_f1"]].to_numpy().tolist() == [
        [0.55, 0.4, 0.5],
        [0.56, 0.4, 0.625],
    ]
