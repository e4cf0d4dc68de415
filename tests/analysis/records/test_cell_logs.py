import math

import pytest

from evigraph_analysis.records.candidates import candidates
from evigraph_analysis.records.cell_logs import CellLogs, read_cell
from evigraph_analysis.records.patterns import as_shown
from evigraph_events.errors import InputError
from evigraph_events.study import Design, Metric, Steps

LAST, BEST = Steps(), Steps("", "val", "minimize")
VAL = r"val (\S+)"


def read(printed, steps=None, files=None, unit="seed", **keys):
    metrics = {
        name: Metric("minimize", **({"pattern": x} if isinstance(x, str) else x))
        for name, x in keys.items()
    }
    design = Design({}, metrics, (0,), steps=steps, unit=unit)
    written = {name: text.encode for name, text in (files or {}).items()}
    logs = CellLogs(as_shown(printed.encode()), written)
    rows = read_cell(design, logs, {file: file for file in design.files})
    return rows[0] if unit == "seed" else rows


@pytest.mark.parametrize(
    ("printed", "pattern", "value"),
    [
        ("val acc: 0.93, loss: 1e-05", r"val acc: (\S+)", 0.93),
        ("Accuracy: 9312/10000 (93%)", r"Accuracy: .*\((\S+)%", 93),
        ("{'eval_loss': 0.41, 'epoch': 3.0}", r"eval_loss.: (\S+)", 0.41),
        ("loss: 0.3 - val_loss: 0.4", r"\bloss: (\S+)", 0.3),
        ("loss \x1b[1m0.5\x1b[0m\rloss \x1b[1m0.25\x1b[0m", r"^loss (\S+)$", 0.25),
        ("top-1 loss 0.5\ntop-1 loss -0.25", r"top-1 loss ([\d.]+)", -0.25),
    ],
)
def test_a_printed_value_is_read(printed, pattern, value):
    assert read(printed, LAST, y=pattern) == {"y": value}


@pytest.mark.parametrize("pattern", [r"loss (\S+)", r"loss (\d+\.\d+)"])
def test_a_last_nan_is_not_passed_over_for_the_step_before(pattern):
    assert math.isnan(read("loss 0.5\nloss nan", LAST, y=pattern)["y"])


@pytest.mark.parametrize(
    ("printed", "pattern", "said"),
    [
        ("acc 0.1\nacc 0.2", r"acc (\S+)", "2 values .* `at: last`"),
        ("acc 93%", r"acc (\S+)", "in per cent"),
        ("acc 93/100", r"acc (\S+)", "not a number"),
        ("loss 1e-05", r"loss ([\d.]+)", "only a part"),
        ("tokens 1,234", r"tokens (\d+)", "only a part"),
        ("acc 93.5", r"acc.*(\d+\.\d+)", "only a part"),
        ("loss 0.3 val_loss 0.4", r"loss (\S+)", "matches twice"),
        ("acc 1", r"acc \S+", "no group"),
        ("1 acc 1", r"(\d) acc (\S+)", "2 groups"),
        ("done", r"acc (\S+)", "matches nothing"),
    ],
)
def test_a_doubtful_value_is_refused(printed, pattern, said):
    with pytest.raises(InputError, match=said):
        read(printed, y=pattern)


def test_the_best_step_is_one_for_all_but_a_value_that_is_printed_once():
    printed = "val 3\nacc 1\nval 1\nacc 2\nval 2\nacc 3\ntest 9"
    found = read(printed, BEST, val=VAL, acc=r"acc (\S+)", test=r"test (\S+)")
    assert found == {"val": 1, "acc": 2, "test": 9}


@pytest.mark.parametrize(
    ("printed", "said"),
    [
        ("val 3\nacc 1\nval 1\nacc 2\nacc 3", "`step`"),
        ("val 3\nval 1\nacc 1\nval 2\nacc 2\nacc 3", "not printed in turns"),
    ],
)
def test_values_of_unlike_steps_are_not_paired(printed, said):
    with pytest.raises(InputError, match=said):
        read(printed, BEST, val=VAL, acc=r"acc (\S+)")


def test_two_files_with_the_metric_are_not_chosen_between():
    files = {"a/m.json": '{"y": 1}', "b/m.json": '{"y": 2}', "c/m.json": '{"z": 3}'}
    assert read("", files=files, z={"file": "*.json"}) == {"z": 3}
    with pytest.raises(InputError, match=r"a/m\.json, b/m\.json each have"):
        read("", files=files, y={"file": "*.json"})


def test_each_unit_gets_its_row():
    keys = {"pattern": r"q(?P<question>\d): (\w+)", "values": {"ok": 1, "bad": 0}}
    rows = read("q1: ok\nq2: bad", unit="question", y=keys)
    assert rows == [{"y": 1, "question": "1"}, {"y": 0, "question": "2"}]


def test_each_candidate_reads_the_number_that_it_shows():
    printed = (
        "12:00:01 INFO Epoch 1/2 - 3s - loss: 0.9 - val_loss: 0.8\n"
        "12:00:02 INFO Epoch 2/2 - 3s - loss: 0.7 - val_loss: 0.6\n"
        'Test set: Average loss:   0.5, Accuracy: 93.5%\n{"eval": {"f1": 0.25}}'
    )
    files = {"out/2024-01-02/m.csv": "auc\n0.125"}
    logs = CellLogs(printed, {name: text.encode for name, text in files.items()})
    later = {"out/2025-03-04/m.csv": "auc\n0.125"}
    found = {float(x.values[-1]): read(printed, LAST, later, y=x.keys) for x in candidates(logs)}
    assert found.keys() >= {0.7, 0.6, 0.5, 93.5, 0.25, 0.125}
    assert found == {value: {"y": value} for value in found}
