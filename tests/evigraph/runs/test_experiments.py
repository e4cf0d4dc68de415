"""Whole runs with several experiments: the task's, added ones, and those of a model."""

import csv
import json

import pytest

import evigraph
from evigraph.exports import export
from evigraph_events.effects import CellFinished, CellsRequested
from evigraph_events.errors import InputError
from tests.support import scripted
from tests.support.folders import cli
from tests.support.model_server import OPENAI, model_server
from tests.support.simulations import bodies

CODE = """import random

def run(seed, method="plain", n=10):
    noise = random.Random(f"{method} {n} {seed}").lognormvariate(0, 0.02)
    return {"error": {"plain": 2, "wide": 1, "deep": 3}[method] * noise / n}
"""
TASK = """goal: What lowers the error?
code: cell.py
metrics: {error: minimize}
seeds: 3
experiments:
  methods:
    factors: {method: [plain, wide]}
    hypotheses:
      - statement: Wide is better.
        prediction: mean(error, method="wide") < mean(error, method="plain")
  scaling:
    goal: How fast does it fall?
    factors: {n: [10, 100, 1000]}
hypotheses:
  - statement: It falls as 1/n.
    prediction: abs(slope(log(error), log(n), experiment="scaling") + 1) < 0.1
"""
MORE = """experiments:
  depth:
    factors: {method: [plain, deep]}
    hypotheses:
      - statement: Deep is better.
        prediction: mean(error, method="deep") < mean(error, method="plain")
"""


def start(folder, text=TASK):
    (folder / "cell.py").write_text(CODE)
    (folder / "task.yaml").write_text(text)
    return evigraph.run(folder / "task.yaml", out=folder / "run", ray="off")


def verdicts(run):
    return {hypothesis.id: hypothesis.verdict for hypothesis in run.summary().hypotheses}


def paper(run):
    return " ".join((run.folder / "paper.md").read_text().split())


def check_whole(run):
    assert evigraph.verify(run).problems == []
    assert evigraph.replay(run).difference is None
    cli("audit", run.folder / "paper.md", "--results", run.folder)


def test_a_tasks_experiments_share_its_code_and_an_added_one_is_a_further_round(tmp_path):
    run = start(tmp_path)
    assert verdicts(run) == {"H1": "supported", "H2": "supported"}
    (tmp_path / "more.yaml").write_text(MORE)
    (tmp_path / "cell.py").unlink()
    summary = cli("resume", run.folder, "--add", tmp_path / "more.yaml", "--json")
    run.refresh()
    assert verdicts(run) == {"H1": "supported", "H2": "supported", "H3": "unsupported"}
    assert (summary["cells_executed"], summary["cells_cached"]) == (6 + 9 + 6, 0)
    with (run.folder / "results.csv").open() as file:
        cells = {(row["experiment"], row["seed"]) for row in csv.DictReader(file)}
    assert {seed for name, seed in cells if name == "depth"} == set("345")
    for words in (
        "Experiment 2: scaling > How fast does it fall?",
        "The user added this experiment in round 2",
        "H3 is contradicted",
    ):
        assert words in paper(run)
    check_whole(run)
    assert evigraph.reproduce(run, ray="off").ok
    export(run, "arc-bench", tmp_path / "export")


def test_an_added_experiment_that_fails_leaves_the_paper_and_says_so(tmp_path):
    run = start(tmp_path)
    (tmp_path / "more.yaml").write_text(MORE.replace("deep", "unknown"))
    run = evigraph.resume(run, add=tmp_path / "more.yaml")
    assert (run.status, verdicts(run)["H3"]) == ("ready", None)
    assert run.summary().reason.startswith("H3 has no verdict: 3 of 6 cells failed")
    assert "H1 is supported" in paper(run)


def test_an_added_experiment_on_seeds_that_have_run_is_exploratory(tmp_path):
    run = start(tmp_path)
    (tmp_path / "more.yaml").write_text(MORE + "seeds: [0, 1, 2]")
    assert "H3 is contradicted (exploratory)" in paper(
        evigraph.resume(run, add=tmp_path / "more.yaml")
    )


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("{n: [10,", "{n: [10, 10,", r'task.yaml:13: "n" has the level 10 twice'),
        ("    goal: How", "    budget: {cells: 1}\n    goal: How", "`budget` is not a key of one"),
        ("    goal: How", "    seed: 1\n    goal: How", 'task.yaml:12: unknown key "seed"'),
        ('"scaling"', '"sclaing"', 'did you mean "scaling"'),
        (
            'abs(slope(log(error), log(n), experiment="scaling") + 1)',
            "mean(error)",
            "each fit this",
        ),
        ("        prediction: mean", "        #", "methods has no `prediction` for H1"),
    ],
)
def test_a_mistake_in_an_experiment_is_named_at_its_line(tmp_path, old, new, problem):
    with pytest.raises(InputError, match=problem):
        start(tmp_path, TASK.replace(old, new))


def test_after_three_rounds_of_feedback_every_verdict_stays_and_no_cell_has_run_again(tmp_path):
    names, said = iter(["one", "two", "three"]), {"wording": "", "changes": [], "declined": ""}
    answer = scripted.bent(
        Triage=said | {"experiments": "Vary the noise."},
        FollowUpStep=lambda _: scripted.follow_up(scripted.experiment(next(names))),
    )
    options = {"out": tmp_path / "run", "ray": "off", "budget": {"rounds": 1}}
    with model_server(scripted.served(answer)):
        run = evigraph.run(scripted.GOAL, model=OPENAI, **options)
        for _ in range(3):
            before, run = verdicts(run), evigraph.resume(run, feedback="Now also vary the noise.")
            assert before.items() < verdicts(run).items()
    assert "H3 is contradicted" in paper(run)
    assert "Experiment 4 (`three`)" in paper(run)
    requests = {request.id: request for request in bodies(run, CellsRequested)}
    cells = [repr(requests[x.effect].cell(x.index)) for x in bodies(run, CellFinished)]
    assert len(set(cells)) == len(cells)
    check_whole(run)


def test_a_coding_agent_reads_a_repository_tries_code_and_hands_in_files(tmp_path):
    (repository := tmp_path / "project").mkdir()
    (repository / "estimators.py").write_text(scripted.CODE)
    (tmp_path / "task.yaml").write_text(f"goal: {scripted.GOAL}\nrepository: project\n")
    (tmp_path / "experiment.py").write_text("from estimators import run\n")
    options = {"model": "external", "ray": "off", "offline": True, "budget": {"rounds": 1}}
    run, looks = evigraph.run(tmp_path / "task.yaml", out=tmp_path / "run", **options), []
    commands = ["grep -c def estimators.py; echo x >> estimators.py", "python -c 'import nothing'"]
    while run.status == "waiting":
        for question in evigraph.pending(run):
            title, files = question.schema["title"], []
            reply = scripted.reply(title, question.prompt)
            if title == "SurveyStep":
                looks.append(question.prompt)
                reply = reply if len(looks) > 1 else {"commands": commands}
            elif title == "ProgramStep":
                reply, files = {"result": {}}, [tmp_path / "experiment.py"]
            evigraph.answer(run, question.id, json.dumps(reply), files)
        run = evigraph.resume(run)
    assert "ended with 0 after" in looks[1] and 'printed "1\\n"' in looks[1]
    assert "No module named 'nothing'" in looks[1]
    assert (run.status, verdicts(run)["H1"]) == ("ready", "supported")
    assert [(x.name, x.read_text()) for x in repository.iterdir()] == [
        ("estimators.py", scripted.CODE)
    ]
    check_whole(run)


def test_a_limit_that_holds_for_one_experiment_names_it(tmp_path):
    (tmp_path / "cell.py").write_text(CODE)
    (tmp_path / "task.yaml").write_text(TASK.replace("goal: How fast", "test_fraction: 0.2\n    #"))
    text = paper(evigraph.run(tmp_path / "task.yaml", out=tmp_path / "run", ray="off"))
    assert "Experiment 1: The unit of replication is the seed." in text
    assert "Experiment 2: The unit of replication is a split" in text
