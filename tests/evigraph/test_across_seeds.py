"""Metrics across seeds, labels, curves and units, from a task file and from a model's design."""

import csv
import json
import statistics

import pytest

import evigraph
from evigraph.exports import export
from evigraph.tasks.loader import load_task
from evigraph.testing import Simulation
from evigraph_analysis.validity.returned_values import misfit
from evigraph_events.blobs import Blobs
from evigraph_events.errors import InputError
from evigraph_events.study import LONGEST_CURVE
from evigraph_events.task import Budget, Settings
from evigraph_paper.document import plain_text
from evigraph_paper.release import paper_markdown, released_document
from evigraph_sandbox import cell_result
from evigraph_sandbox.redaction import Redaction
from tests.support import scripted, scripted_paper, tuning

SHAKY = {"method": "shaky", "dataset": "wine"}
ROWS = [tuning.cell(SHAKY, seed) for seed in range(12)]
STD = statistics.stdev(row["error"] for row in ROWS)
MEAN_CURVE = [statistics.fmean(row["loss"][place] for row in ROWS) for place in range(5)]


def written(folder, task=tuning.TASK):
    (folder / "experiment.py").write_text(tuning.CODE)
    (folder / "task.yaml").write_text(task)
    return folder / "task.yaml"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuning")
    return evigraph.run(written(folder), out=folder / "run", ray="off", offline=True)


def test_predictions_speak_of_summaries_and_the_paper_has_them_by_name(run):
    paper = (run.folder / "paper.md").read_text()
    assert all(f"H{n} is supported" in paper for n in (1, 2, 3))
    for words in ("Error std ↓", "Median effort in steps", "Selection stability ↑", f"{STD:.2f}"):
        assert words in paper
    assert "the mean effort in steps (pooled over method) is" in paper
    assert "the share of seeds with the most common choice" in paper


def test_a_label_is_a_column_of_text_and_curves_have_a_file(run):
    rows = list(csv.DictReader((run.folder / "results.csv").read_text().splitlines()))
    assert list(rows[0]) == ["method", "dataset", "seed", "error", "effort", "choice"]
    assert {row["choice"] for row in rows} == {"'=ridge", *(f"tree {n}" for n in range(4))}
    points = list(csv.reader((run.folder / "curves.csv").read_text().splitlines()))
    assert ["shaky", "wine", "1", "loss", "60.0", repr(ROWS[1]["loss"][5])] in points


def test_the_mean_curve_is_drawn_as_far_as_every_seed_went(run, tmp_path):
    figure = released_document(run.state, run.blobs).figures[-1]
    wine, _ = figure.plot.panels
    shaky = wine.series[1]
    assert (wine.title, wine.x.label, wine.y.label) == ("Wine", "Epoch", "Loss in nats")
    assert (shaky.label, [mark.x for mark in shaky.marks]) == ("Shaky", [10, 20, 30, 40, 50])
    assert [mark.y for mark in shaky.marks] == pytest.approx(MEAN_CURVE)
    assert "Each mean ends where the shortest" in plain_text(figure.caption)
    assert (run.folder / f"figures/{figure.name}.svg").exists()
    assert f"{figure.name}.pdf" in [path.name for path in export(run, "latex", tmp_path / "tex")]


def test_the_exported_metrics_have_each_summary_under_its_name(run, tmp_path):
    export(run, "arc-bench", tmp_path / "out")
    document = json.loads((tmp_path / "out/submission/results/metrics.json").read_text())
    (shaky,) = (each for each in document["conditions"] if each["condition"] == SHAKY)
    assert {
        name: shaky["metrics"][name]["value"] for name in run.state.research.task.design.summaries
    } == {
        "error_std": STD,
        "median_effort": statistics.median(row["effort"] for row in ROWS),
        "selection_stability": 0.25,
    }
    assert shaky["mean_curves"] == {"loss": MEAN_CURVE}
    assert document["units"] == {"effort": "steps"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("of: error,", "of: eror,", r'task.yaml:12: .*did you mean "error"'),
        ("statistic: agreement", "statistic: std", "choice is a label, which has no std"),
        ("labels: [choice]", "labels: [choice, error]", '"error" is taken'),
        ("step: 10", "step: 0", "must rise"),
        ("step: 10", "at: [1, 2]", "either `at`"),
        ("step: 10", "stepp: 10", 'did you mean "step"'),
        ("mean(effort,", "mean(choice,", "choice is a label, which has no mean"),
        ("mean(effort,", "mean(loss,", "loss is a curve"),
        ("mean(effort,", "std(error_std,", "one value for each condition"),
    ],
)
def test_a_declaration_or_prediction_that_cannot_work_is_refused(old, new, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_task(written(tmp_path, tuning.TASK.replace(old, new)), Blobs())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"loss": [1.0] * LONGEST_CURVE, "choice": 5}, None),
        ({"loss": [1.0] * (LONGEST_CURVE + 1)}, "list of 1 to 10,000 numbers"),
        ({"loss": []}, "list of 1 to"),
        ({"loss": [1, float("nan")]}, "not a finite number"),
        ({"loss": [1, 10**400]}, "not a finite number"),
        ({"choice": {"k": 3}}, "return text"),
        ({"error": [1, 2]}, "declare it under `curves`"),
        ({"error_std": 0.1}, "computed across seeds"),
    ],
)
def test_what_a_cell_returns_must_be_of_the_declared_kind(change, message, run):
    returned = json.loads(json.dumps(ROWS[0] | change))
    problem = misfit(
        cell_result.rows(returned, "run", Redaction({}, {})), SHAKY, run.state.research.task.design
    )
    assert message in problem if message else problem is None


MANIFEST = """hypotheses: [{id: H1, statement: The steady method varies less on wine.}]
experiment_design:
  research_question: Is the steady method more stable than the shaky one?
  conditions: [{name: steady}, {name: shaky}]
  datasets: [{name: wine}, {name: digits}]
  metrics:
    - {name: error, direction: minimize}
    - {name: effort, direction: minimize}
    - {name: error_std, direction: minimize, description: Spread over splits.}
    - {name: selection_stability, direction: maximize}
  compute_requirements: {gpu_required: false, estimated_wall_clock_sec: 180}
"""
PLAN = scripted.PLAN | {
    "factors": [{"name": "depth", "levels": [{"value": 2, "description": "two layers"}]}],
    "seeds": 12,
    "metrics": [
        {"name": "effort", "direction": "minimize", "timing": False}
        | {"description": "", "unit": "steps"}
    ],
    "summaries": [
        {"name": "error_std", "direction": "minimize", "statistic": "std", "of": "error"},
        {"name": "selection_stability", "direction": "maximize"}
        | {"statistic": "agreement", "of": "choice"},
    ],
    "labels": [{"name": "choice", "description": "the model that was chosen"}],
    "curves": [{"name": "loss", "x": "epoch", "start": 1, "step": 1, "description": ""}],
    "pictures": [{"name": "map.png", "description": "where it errs"}],
}


def value(metric, condition):
    return f'mean({metric}, condition="{condition}", dataset="wine")'


def test_a_model_declares_a_manifests_metric_as_one_across_seeds(tmp_path):
    blobs, prompts = Blobs(), {}
    task = load_task(written(tmp_path, MANIFEST), blobs).task
    prediction = f"{value('error_std', 'steady')} < {value('error_std', 'shaky')}"
    reading = {"id": "H1", "prediction": prediction, "interpretation": ""}
    overview = [
        f"On wine, the {words} of {condition} is {{{{{value(metric, condition)}}}}}{unit}."
        for condition in ("steady", "shaky")
        for words, metric, unit in [
            ("error std", "error_std", ""),
            ("standard deviation of error", "error_std", ""),
            ("selection stability", "selection_stability", ""),
            ("mean effort", "effort", " steps"),
        ]
    ]
    answer = scripted.bent(
        StudyPlan=[PLAN | {"labels": []}, PLAN],
        Registration=lambda p: scripted.registration(p) | {"readings": [reading]},
        ProgramStep=scripted.program(
            tuning.CODE.replace("method, dataset,", "method, dataset, depth,")
        ),
        Prose=lambda prompt: scripted_paper.prose(prompt, overview=overview),
    )

    def model(title, prompt):
        prompts[title] = prompt
        return answer(title, prompt)

    def cell(condition, seed):
        return tuning.cell(
            {"method": condition["condition"], "dataset": condition["dataset"]}, seed
        )

    simulation = Simulation(task, Settings("scripted", Budget(), offline=True), blobs)
    state = simulation.run(cell, scripted.simulated(model)).state
    assert state.status == "ready", state.reason
    assert "Revision" not in prompts, prompts["Revision"]
    assert 'is of "choice", no metric or label' in prompts["StudyPlan"]
    for words in (
        "wall clock sec: 180",
        "48 cells",
        "few minutes",
        '["error","effort","choice","loss"]',
        'It saves ["map.png"]',
        "where it errs",
    ):
        assert words in prompts["ProgramStep"]
    paper = paper_markdown(state, blobs)
    for words in (
        "H1 is supported",
        "Error std ↓",
        "Spread over splits",
        "two layers",
        "Loss against epoch",
    ):
        assert words in paper
