"""A study with something for every kind of figure, whose true values are known."""

import math
from functools import cache

from evigraph_events.exhibits import FigureSpec, ReferenceLine, Variable
from evigraph_events.study import Curve, Metric, Summary
from evigraph_events.task import Stated
from evigraph_paper.sources import Sources
from tests.support.papers import finished, noise

PENALTY = {"plain_fit": 1.0, "ridge_fit": 0.5, "early_stop": 0.7}
DIFFICULTY = {"wine": 1.0, "digits": 1.5, "iris": 0.8, "moons": 2.0}
SIZES = (10, 30, 100, 300, 1000)
DESIGN = {
    "factors": {"method": (*PENALTY,), "dataset": (*DIFFICULTY,), "n_train": SIZES},
    "metrics": {"test_error": Metric("minimize"), "fit_time": Metric("minimize", unit="ms")},
    "summaries": {"error_spread": Summary("minimize", "std", "test_error")},
    "curves": {"train_loss": Curve("epoch")},
    "labels": {"best_depth": ""},
}
RIDGE_WINS = Stated(
    "H1",
    "Ridge has the lower error.",
    'all(mean(test_error, method="ridge_fit", dataset=d, n_train=100) < '
    'mean(test_error, method="plain_fit", dataset=d, n_train=100) for d in dataset)',
)


def error(method, dataset, n_train):
    return PENALTY[method] * DIFFICULTY[dataset] / math.sqrt(n_train)


def cell(condition, seed):
    penalty = PENALTY[condition["method"]]
    return {
        "test_error": error(**condition) * (1 + noise(condition, seed, 0.1)),
        "fit_time": condition["n_train"] / penalty * (1 + noise(condition, -seed - 1, 0.1)),
        "train_loss": [penalty + (2 + seed / 9) / epoch for epoch in range(1, 81)],
        "best_depth": "deep" if seed else "shallow",
    }


def study(hypotheses=(RIDGE_WINS,), design=None, **task):
    return finished(cell, design=DESIGN | (design or {}), hypotheses=hypotheses, **task)


@cache
def sources():
    run = study()
    return Sources(run.state.research, run.blobs)


def spec(*y, **keys):
    return FigureSpec(tuple(x if isinstance(x, Variable) else Variable(x) for x in y), **keys)


WINE, AT_100 = {"dataset": ("wine",)}, {"n_train": (100,)}
BY = {"by": ("method",)}
KINDS = {
    "lines": spec("test_error", x="n_train", panels=("dataset",), log=("x", "y"), **BY),
    "points": spec("test_error", "fit_time", x="dataset", where=AT_100, **BY),
    "differences": spec(
        "test_error", x="dataset", where=AT_100, against={"method": "plain_fit"}, **BY
    ),
    "distribution": spec("test_error", x="dataset", where=AT_100, kind="distribution", **BY),
    "scatter": spec("test_error", x="fit_time", where=WINE, kind="scatter", **BY),
    "tradeoff": spec("test_error", x="fit_time", where=WINE, log=("x",), **BY),
    "heatmap": spec("test_error", x="n_train", by=("dataset",), panels=("method",), kind="heatmap"),
    "curves": spec(
        "train_loss", where=WINE | AT_100, lines=(ReferenceLine("y", 1, "target"),), **BY
    ),
    "ranks": spec("test_error", x="method", kind="ranks"),
    "expression": spec("slope(log(test_error), log(n_train))", x="method", panels=("dataset",)),
}
