import json
import random

import msgspec
import numpy as np
import pandas as pd
import pytest

import evigraph
from evigraph.testing import Simulation
from evigraph_actors.studies.table.conditions import layout, protocol
from evigraph_events.blobs import Blobs
from evigraph_events.effects import CellsRequested
from evigraph_events.study import Design, Table
from evigraph_events.task import Budget, Settings, Task
from evigraph_sandbox.tables.sealing import SealedTable
from tests.support.goal_sets import TABLES
from tests.support.simulations import bodies
from tests.support.table_turns import first_option

BEATS = 'mean(accuracy, condition="{}") > mean(accuracy, condition="baseline")'
MODELS = ("baseline", "lda", "naive_bayes")


def finished(folder, **keys):
    x = np.random.default_rng(0).normal(size=(3, 100))
    frame = pd.DataFrame({"a": x[0], "b": x[1], "y": x.sum(axis=0) > 0})
    frame.to_csv(folder / "t.csv", index=False)
    conditions = {model: {"model": model} for model in MODELS}
    task = {"goal": "g", "data": "t.csv", "target": "y", "seeds": 2, "conditions": conditions}
    (folder / "task.yaml").write_text(json.dumps(task | keys))
    return evigraph.run(folder / "task.yaml", out=folder / "run", ray="off", model="none")


def rows_scored(run, table, design):
    splitter = SealedTable(run.blobs.get(table.data), layout(table, design)).splitter
    return np.any([splitter.split("full", seed, ())[1] for seed in range(100)], axis=0).sum()


@pytest.mark.parametrize(
    ("key", "keep", "scored"),
    [("hypotheses", None, 100), ("candidates", 2, 100), ("candidates", 1, 80)],
)
def test_rows_are_held_back_only_where_a_pilot_selects(tmp_path, key, keep, scored):
    stated = [{"statement": f"{x} wins.", "prediction": BEATS.format(x)} for x in MODELS[1:]]
    pilot = {"pilot": {"keep": keep, "seeds": 2}} if keep else {}
    run = finished(tmp_path, **{key: stated}, **pilot)
    (study,) = (execution.study for execution in run.state.research.executions.values())
    assert rows_scored(run, study.source, study.design) == scored
    paper = (run.folder / "paper.md").read_text()
    assert ("Pilots use 20% of the rows" in paper) == ("seeds and rows" in paper) == (scored < 100)

    stored = msgspec.to_builtins(study.source)
    del stored["pilot_share"]
    earlier = msgspec.convert(stored, Table)
    assert rows_scored(run, earlier, study.design) == 80
    assert "Pilots use 20% of the rows" in protocol(earlier, study.design)


@pytest.mark.parametrize(("others", "follow_ups"), [(0.9, 1), (0.6, 0)])
def test_a_follow_up_runs_at_full_scale_only_if_its_pilot_bore_it_out(others, follow_ups):
    def cell(condition, seed):
        score = {"knn": 0.8, "svm": 0.7}.get(condition["condition"], others)
        score += random.Random(f"{condition}{seed}").gauss(0, 0.005)
        return {"accuracy": score, "roc_auc": score}

    task = Task("Does kNN beat an SVM?", Design({}, {}, ()), TABLES["credit"])
    run = Simulation(task, Settings("local/model", Budget(), offline=True), Blobs())
    pilot, full = bodies(run.run(cell, first_option), CellsRequested)
    assert (len(pilot.conditions), len(full.conditions)) == (3, 2 + follow_ups)
