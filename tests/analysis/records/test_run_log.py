import json
import math

import pytest

from evigraph_analysis.records.files import read_records
from evigraph_analysis.records.run_log import logged, read_curve, values_that_count
from evigraph_events.errors import InputError
from evigraph_events.study import Metric, Steps

METRICS = {"acc": Metric("maximize"), "loss": Metric("minimize")}
LOGS = {
    "log.csv": "epoch, loss, acc\n1,0.5,\n1,,0.7\n2,0.3,\n2,,0.9\n3,0.4,\n3,,0.8\n",
    "history.json": json.dumps(
        {"epoch": [1, 2, 3], "val": {"loss": [0.5, 0.3, 0.4], "acc": [0.7, 0.9, 0.8]}}
    ),
    "log.jsonl": '{"epoch": 3, "loss": 0.4, "acc": 0.8}\n{"epoch": 1, "loss": 0.5, "acc": 0.7}\n'
    '{"epoch": 2, "loss": 0.3, "acc": 0.9}\n{"epoch": 4, "seconds": 9}\n',
    "log.yaml": "device: !!python/name:os.system\nlog:\n- {epoch: 1, loss: 0.5, acc: 0.7}\n"
    "- {epoch: 2, loss: 3e-1, acc: 0.9}\n- {epoch: 3, loss: 0.4, acc: 0.8}\n",
}


def read_metrics(records, metrics, rule, source):
    step = rule.column if rule else ""
    series = {
        name: logged(records, metric.name or name, step, source, metric.values)
        for name, metric in metrics.items()
    }
    return values_that_count(series, rule, source)


def metrics(text, rule, wanted=METRICS):
    return read_metrics(read_records(text.encode(), "log.csv"), wanted, rule, "log.csv")


@pytest.mark.parametrize("name", LOGS)
def test_the_last_or_the_best_step_counts(name):
    records = read_records(LOGS[name].encode(), name)
    best = Steps("epoch", "loss", "minimize")
    assert read_metrics(records, METRICS, Steps("epoch"), name) == {"acc": 0.8, "loss": 0.4}
    assert read_metrics(records, METRICS, best, name) == {"acc": 0.9, "loss": 0.3}
    assert read_curve(records, "acc", "epoch", name) == ([1, 2, 3], [0.7, 0.9, 0.8])


def test_a_run_that_diverged_does_not_keep_its_last_good_value():
    assert math.isnan(metrics("epoch,loss,acc\n1,0.5,0.7\n2,nan,0.1\n", Steps("epoch"))["loss"])


def test_words_stand_for_numbers():
    wanted = {"right": Metric("maximize", name="score", values={"C": 1, "I": 0})}
    assert metrics("score\nC\n", None, wanted) == {"right": 1}


@pytest.mark.parametrize(
    ("text", "rule", "message"),
    [
        (LOGS["log.csv"], None, "3 values .* `at: last`"),
        ("epoch,loss,acc\n1,0.5,0.7\n1,0.5,0.6\n", Steps("epoch"), "both 0.7 and 0.6 .* epoch 1"),
        ("epoch,loss,acc\n1,0.1,\n2,0.5,0.6\n", Steps("epoch", "loss", "minimize"), 'no "acc" at'),
        ("loss,acc\n0.1,\n0.5,0.6\n", Steps("", "loss", "minimize"), "in `step`"),
        ("a.acc,b.acc,loss\n1,2,3\n", None, "could mean a.acc, b.acc"),
    ],
)
def test_what_is_ambiguous_is_refused(text, rule, message):
    with pytest.raises(InputError, match=message):
        metrics(text, rule)
