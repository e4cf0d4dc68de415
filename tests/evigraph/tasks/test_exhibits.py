"""A task's `names`, `figures` and `tables`."""

import pytest

import evigraph
from evigraph_events.errors import InputError

CODE = """
import random
def run(estimator, n_features, seed):
    peak = 1 / (1 + abs(n_features - 40)) * (estimator == "min_norm")
    return {"test_mse": 0.1 + peak + random.Random(seed).random() / 50}
"""
TASK = """
goal: Why does the error peak?
code: experiment.py
metrics: {test_mse: minimize}
factors: {estimator: [min_norm, ridge], n_features: [10, 20, 40, 80]}
seeds: 3
hypotheses:
  - statement: It peaks at 40.
    prediction: mean(test_mse, estimator=min_norm, n_features=40) > 0.5
"""


def run(folder, more):
    (folder / "experiment.py").write_text(CODE)
    (folder / "task.yaml").write_text(TASK + more)
    return evigraph.run(folder / "task.yaml", out=folder / "run", ray="off", model="none")


def test_the_paper_has_the_tasks_figure_table_and_names(tmp_path):
    done = run(
        tmp_path,
        "names: {min_norm: minimum norm, n_features: number of features}\n"
        "figures: [{x: n_features, y: test_mse, by: estimator, log: y, lines: [{x: 40}]}]\n"
        "tables: [{values: {'median(test_mse)': typical error}, rows: estimator}]\n",
    )
    text = done.paper.read_text()
    assert "Test MSE against number of features, by estimator." in text
    assert "| Estimator | Typical error |\n|---|--:|\n| minimum norm |" in text
    assert [path.name for path in (done.folder / "figures").iterdir()] == ["figure-1.svg"]


@pytest.mark.parametrize(
    ("more", "told"),
    [
        ("figures: [{x: n_feature, y: test_mse}]", r'task.yaml:10: .*did you mean "n_features"'),
        ("figures: [{x: n_features, y: test_mse, kind: pie}]", "task.yaml:10: .*heatmap"),
        ("figures: [{x: n_features, y: test_mse, lines: [{}]}]", "give one of"),
        ("tables: [{values: test_mse, where: {estimator: lasso}}]", 'no level "lasso"'),
        ("names: {minnorm: minimum norm}", 'did you mean "min_norm"'),
    ],
)
def test_a_fault_is_named_before_any_cell_runs(tmp_path, more, told):
    with pytest.raises(InputError, match=told):
        run(tmp_path, more)
    assert not (tmp_path / "run").exists()
