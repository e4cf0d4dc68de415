import json
import os
import random
import re
import runpy
import shutil
import statistics
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from PIL import Image

import evigraph
from evigraph.exports import export
from evigraph.viewer.report import report_html
from evigraph_events.catalogue import FeedbackGiven, RunResumed
from evigraph_events.errors import InputError
from evigraph_paper.release import provenance
from tests.support import papers, scripted, training_script, tuning
from tests.support.folders import CODE, TASK
from tests.support.simulations import run_bare_goal

BASE, EXPERIMENT = TASK % 3, CODE % 0
BY_UNIT = """def run(method, seed):
    if (method, seed) == ("wide", 1):
        raise FloatingPointError
    scores = map(float, open("data/scores.txt").read().split())
    return [{"item": f"q{n}", "score": x * len(method) + seed} for n, x in enumerate(scores)]
"""
SCRIPT = f"""{EXPERIMENT}
import json, sys
print("training")
metrics = json.dumps(run(sys.argv[1], int(sys.argv[2])))
print(metrics, file=open(sys.argv[3], "w") if sys.argv[3:] else sys.stdout, flush=True)
"""
TABLE = """goal: Does scaling help?
data: people.csv
target: label
seeds: 2
conditions: {raw: {model: knn, scaling: none}, scaled: {scaling: standard}}
hypotheses:
  - id: H1
    statement: It does.
    prediction: mean(accuracy, condition="scaled") > mean(accuracy, condition="raw")
metrics: {accuracy: maximize}
"""


def people():
    rng = random.Random(0)
    rows = [
        f"{n % 2 + rng.gauss(0, 1)},{rng.gauss(0, 99)},Canary{n % 3},{n % 2}" for n in range(120)
    ]
    rng.shuffle(rows)
    return "\n".join(["a,b,town,label", *rows])


def commanded(line):
    return BASE.replace("code: experiment.py", f"command: {line}")


STUDIES = {
    "code with a local import": {
        "task.yaml": BASE,
        "experiment.py": "from lab.cell import run\n",
        "lab/cell.py": EXPERIMENT,
    },
    "units, an input and a scored failure": {
        "task.yaml": BASE + "unit: item\ninputs: [data/scores.txt]\non_failure: {score: 0}\n",
        "experiment.py": BY_UNIT,
        "data/scores.txt": " ".join(str(n / 7) for n in range(12)),
    },
    "a command": {"task.yaml": commanded("python train.py {method} {seed}"), "train.py": SCRIPT},
    "a metrics file": {
        "task.yaml": commanded("python train.py {method} {seed} {out}/m.json")
        + 'metrics_file: "{out}/m.json"\n',
        "train.py": SCRIPT,
    },
    "a repository with data and an executable": {
        "task.yaml": commanded("./start.sh {method} {seed}") + "repository: project\n",
        "project/start.sh": '#!/bin/sh\nexec python3 train.py "$@"\n',
        "project/train.py": SCRIPT,
        "project/people.csv": people(),
    },
    "a script's log lines and files": training_script.FILES,
    "summaries, labels and curves": tuning.FILES,
    "a curve and a label of a failed cell": {
        "task.yaml": tuning.TASK + "on_failure: exclude\n",
        "experiment.py": tuning.CODE.replace("0.4}[method]", "0.4}[method] + 0 / (seed - 3)"),
    },
    "named conditions and a level with a last zero": {
        "task.yaml": commanded("python train.py {method} {seed} --version={version}")
        .replace("{method: [plain, wide]}", "{version: [3.10]}")
        .replace("mean(score, method", "mean(score, condition")
        + "conditions: {plain: {method: plain}, wide: {method: wide}}\n",
        "train.py": f"import sys\nassert sys.argv.pop() == '--version=3.10'\n{SCRIPT}",
    },
    "seeds that were added to some conditions": {
        "task.yaml": BASE.replace("seeds: 3", "seeds: {min: 3, max: 9}").replace(
            "[plain, wide]}", "[plain, idle, wide], size: [1, 2]}"
        ),
        "experiment.py": "import random\ndef run(method, size, seed):\n"
        "    return {'score': random.Random(f'{method}{size}{seed}').random()}",
    },
    "a table": {"task.yaml": TABLE, "people.csv": people()},
}


def exported(files, tmp_path):
    for name, text in files.items():
        (tmp_path / "task" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "task" / name).write_text(text)
        (tmp_path / "task" / name).chmod(0o755 if name.endswith(".sh") else 0o644)
    run = evigraph.run(tmp_path / "task/task.yaml", out=tmp_path / "run", ray="off", offline=True)
    assert run.status == "ready", run.reason
    export(run, "arc-bench", tmp_path / "out")
    return run, tmp_path / "out/submission"


def run_without_evigraph(submission, tmp_path, *arguments, script="run_study.py"):
    for part in ("", "_actors", "_analysis", "_events", "_paper", "_sandbox"):
        (tmp_path / f"evigraph{part}.py").write_text("raise ImportError('it is not installed')")
    return subprocess.run(
        [sys.executable, submission / "code" / script, *arguments],
        env={"PATH": os.environ["PATH"], "PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("study", STUDIES)
def test_the_code_runs_by_itself_and_writes_the_same_metrics(study, tmp_path):
    run, submission = exported(STUDIES[study], tmp_path)
    metrics = submission / "results/metrics.json"
    recorded = metrics.read_text()
    metrics.unlink()
    done = run_without_evigraph(submission, tmp_path)
    assert done.returncode == 0, done.stderr
    assert metrics.read_text() == recorded
    assert len(json.loads(recorded)["cells"]) == len(run.results)
    numbers = json.loads((submission / "results/numbers.json").read_text())
    means = [x["value"] for x in numbers if "value" in x and x["expression"].startswith("mean(")]
    assert means and set(means) <= {x.value for x in provenance(run.state, run.blobs)}
    assert "Canary" not in report_html(run)
    ways = [path.stem for path in submission.glob("code/study_harness/ways/[a-z]*.py")]
    assert len(ways) == 1 or "logs" in ways
    assert (submission / "code/study_harness/tables").exists() == (ways == ["table"])
    assert (submission / "code/study_harness/calling.py").exists() == ("function" in ways)


SEVERAL = {
    "task.yaml": BASE.partition("code:")[0]
    + "experiments:\n"
    + "".join(
        f"  {name}:\n    code: {name}.py\n    {more}\n    hypotheses: [{{statement: It does., "
        """prediction: 'mean(score, method="wide") > mean(score, method="plain")'}]\n"""
        for name, more in [
            ("first", "inputs: [data/a.txt, data/b.txt]"),
            ("second", "inputs: [data/a.txt, {path: large.txt, shared: true}]"),
        ]
    ),
    "first.py": "from lab import run\n",
    "second.py": "from first import run\nopen('data/a.txt'), open('large.txt')\n",
    "lab.py": EXPERIMENT,
    **dict.fromkeys(("data/a.txt", "data/b.txt", "large.txt"), "1"),
}


def test_each_file_is_there_once_and_a_cell_gets_just_those_of_its_experiment(tmp_path):
    _, submission = exported(SEVERAL, tmp_path)
    code = submission / "code"
    own = (x for top in ("experiments", "shared", "inputs") for x in (code / top).rglob("*.*"))
    assert sorted(str(path.relative_to(code)) for path in own) == [
        "experiments/first/first.py",
        "experiments/second/second.py",
        "inputs/data/a.txt",
        "inputs/data/b.txt",
        "shared/lab.py",
    ]
    given = [plan["files"]["inputs"] for plan in json.loads((code / "plan.json").read_text())]
    assert given == [["data/"], ["data/a.txt", "large.txt"]]
    assert "at `inputs/large.txt`" in (code / "README.md").read_text()
    done = run_without_evigraph(submission, tmp_path)
    assert "inputs/large.txt is missing" in done.stderr and not done.stdout
    (code / "inputs/large.txt").symlink_to(tmp_path / "task/large.txt")
    done = run_without_evigraph(submission, tmp_path)
    assert "second: 6 of 6 values are as before" in done.stdout, done.stderr


def test_a_part_of_the_study_is_compared_and_leaves_the_recorded_metrics_alone(tmp_path):
    _, submission = exported(SEVERAL, tmp_path)
    recorded = (metrics := submission / "results/metrics.json").read_text()
    (submission / "code/shared/lab.py").write_text(EXPERIMENT.replace("0.5", "0.75"))
    done = run_without_evigraph(submission, tmp_path, "first", "--seeds", "0", "77")
    assert "first: 1 of 2 values are as before; the largest difference is 0.25" in done.stdout
    cells = json.loads((submission / "results/partial.json").read_text())["cells"]
    assert [cell["seed"] for cell in cells] == [0, 77, 0, 77]
    assert metrics.read_text() == recorded
    assert "there are first, second" in run_without_evigraph(submission, tmp_path, "third").stderr


def test_each_round_of_an_adaptation_runs_its_own_code(tmp_path):
    export(Path(__file__).parents[2] / "golden/format1/adaptation", "arc-bench", tmp_path)
    submission = tmp_path / "submission"
    recorded = (metrics := submission / "results/metrics.json").read_text()
    done = run_without_evigraph(submission, tmp_path)
    assert done.returncode == 0, done.stderr
    assert metrics.read_text() == recorded


def test_the_figures_are_redrawn_from_the_package_alone(tmp_path):
    saving = "def run(method, seed):\n    Image.new('RGB', (9, 9), 'red').save('map.png')\n"
    code = "from PIL import Image\n" + EXPERIMENT.replace("def run(method, seed):\n", saving)
    figures = "figures: [{y: score, x: method, kind: distribution}, {y: map.png}]\n"
    files = {"task.yaml": f"{BASE}pictures: map.png\n{figures}", "experiment.py": code}
    _, submission = exported(files, tmp_path)
    charts = {path: path.read_bytes() for path in (submission / "charts").iterdir()}
    assert {x.stem for x in charts} == {x.stem for x in (submission / "figures").iterdir()}
    assert len(charts) >= 2 and all(Image.open(path).info["dpi"][0] > 150 for path in charts)
    shutil.rmtree(submission / "charts")
    done = run_without_evigraph(submission, tmp_path, script="draw_figures.py")
    assert done.returncode == 0, done.stderr
    assert {path: path.read_bytes() for path in charts} == charts
    modules = {path.stem for path in (submission / "code/plots").iterdir()}
    assert modules >= {"distribution", "points", "picture"}
    assert modules.isdisjoint({"lines", "scatter", "heatmap", "ranks"})
    assert "later release" not in (submission / "README.md").read_text()


def test_the_harness_has_no_unused_import_or_undefined_name(tmp_path):
    _, submission = exported(STUDIES["code with a local import"], tmp_path)
    harness = submission / "code/study_harness"
    check = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=F"]
    assert subprocess.run([*check, harness]).returncode == 0
    assert "def report" not in (harness / "calling.py").read_text()


def test_the_requirements_are_what_the_code_imports_at_the_versions_that_ran(tmp_path):
    code = f"import os, rich.box as box\nfrom dateutil.tz import UTC\nimport typer\n{EXPERIMENT}"
    _, submission = exported({"task.yaml": BASE, "experiment.py": code, "typer.py": ""}, tmp_path)
    pins = (submission / "code/requirements.txt").read_text().split()
    names = ("matplotlib", "msgspec", "python-dateutil", "rich")
    assert pins == [f"{name}=={version(name)}" for name in names]


def test_each_execution_that_a_claim_rests_on_comes_with_its_own_code(tmp_path):
    def measured(condition, seed):
        return runpy.run_path(tmp_path / "cell.py")["run"](**condition, seed=seed)

    (tmp_path / "cell.py").write_text(scripted.CODE)
    mended, change = scripted.CODE + "# mended\n", {"node": "E2", "change": "Test it otherwise."}
    triage = {"wording": "", "changes": [change], "experiments": "", "declined": ""}
    run = run_bare_goal(measured)
    run.append(RunResumed(run.state.settings), FeedbackGiven("Change the code of H2."))
    answer = scripted.bent(Triage=triage, ProgramStep=scripted.program(mended))
    run.run(measured, scripted.simulated(answer))
    export(run.save(tmp_path / "run"), "arc-bench", tmp_path)
    submission = tmp_path / "submission"
    assert (submission / "code/experiments/main-X2/experiment.py").read_text() == mended
    recorded = (metrics := submission / "results/metrics.json").read_text()
    metrics.unlink()
    assert run_without_evigraph(submission, tmp_path).returncode == 0
    assert metrics.read_text() == recorded
    assert {cell["execution"] for cell in json.loads(recorded)["cells"]} == {"X1", "X2"}


def test_a_new_failure_leaves_the_recorded_metrics_alone(tmp_path):
    export(
        papers.finished(code="def run(**_): 1 / 0").save(tmp_path / "run"), "arc-bench", tmp_path
    )
    recorded = (metrics := tmp_path / "submission/results/metrics.json").read_text()
    done = run_without_evigraph(tmp_path / "submission", tmp_path)
    assert done.returncode and "ZeroDivisionError" in done.stderr
    assert metrics.read_text() == recorded


def test_supplied_results_come_with_their_file_and_no_driver(tmp_path):
    rows = [f"{m},{seed},{len(m) + seed**2 / 9}" for m in ("plain", "wide") for seed in range(3)]
    task = BASE.replace("code: experiment.py", "results: runs.csv")
    files = {"task.yaml": task, "runs.csv": "\n".join(["method,seed,score", *rows])}
    _, submission = exported(files, tmp_path)
    assert (submission / "code/experiments/main/runs.csv").read_text() == files["runs.csv"]
    assert not list(submission.rglob("*study*"))
    assert "run_study" not in (submission / "README.md").read_text()
    assert len(json.loads((submission / "results/metrics.json").read_text())["cells"]) == 6


def test_the_submission_has_the_paper_its_figures_each_verdict_and_the_aggregates(tmp_path):
    export(papers.finished().save(tmp_path / "run"), "arc-bench", tmp_path)
    submission = tmp_path / "submission"
    figures = re.findall(r"!\[.*\]\((.*)\)", (submission / "README.md").read_text())
    assert figures and all((submission / figure).is_file() for figure in figures)

    claims = json.loads((submission / "claims.json").read_text())["claims"]
    assert [(c["id"], c["as_worded_in_the_task"]) for c in claims] == [
        (h.id, h.statement) for h in papers.HYPOTHESES
    ]
    assert [claim["verdict"] for claim in claims] == ["supported", "unsupported", "mixed"]

    first = json.loads((submission / "results/metrics.json").read_text())["conditions"][0]
    values = [papers.scaling(first["condition"], seed)["accuracy"] for seed in range(5)]
    expected = [statistics.mean(values), statistics.stdev(values), min(values), max(values), 5]
    assert list(first["metrics"]["accuracy"].values()) == pytest.approx(expected)


@pytest.mark.parametrize("format", ["arc-bench", "latex"])
def test_an_incomplete_run_has_no_paper_to_export(format, tmp_path):
    with pytest.raises(InputError, match="is incomplete"):
        export(papers.finished(papers.failing).save(tmp_path / "run"), format, tmp_path / "out")
    assert not (tmp_path / "out").exists()
