import numpy as np
import pytest
from msgspec.structs import replace

from evigraph_analysis.evaluation import evaluate
from evigraph_analysis.expressions.expression import parse
from evigraph_analysis.validity.execution import collect, violations
from evigraph_analysis.validity.identical_arms import withheld
from evigraph_events.effects import CellFinished, CellsRequested, Failed, Measured
from evigraph_events.study import Code, Design, Metric, Study, Table
from evigraph_events.values import Blob

BLOB = Blob("0" * 64)
DESIGN = Design(
    {"method": ("a", "b"), "dataset": ("wine", "iris")},
    {"acc": Metric("maximize")},
    tuple(range(5)),
)
TIMED = replace(DESIGN, metrics={**DESIGN.metrics, "seconds": Metric("minimize", timing=True)})


def noise(*key):
    return float(np.random.default_rng(list(repr(key).encode())).random())


def honest(method, dataset, seed):
    return {"acc": noise(method, dataset, seed)}


class Run:
    def __init__(self, cell, design=DESIGN, author="model", overruled=(), lost=(), **record):
        self.study = Study(design, Code("e.py", {"e.py": BLOB}, author))
        request = CellsRequested("c", "full", self.study, design.conditions(), design.seeds)
        finished = []
        for index in (i for i in reversed(range(request.size)) if i not in lost):
            condition, seed = request.cell(index)
            rows = cell(**condition, seed=seed)
            rows = [rows] if isinstance(rows, dict) else rows
            outcome = rows if isinstance(rows, Failed) else Measured(tuple(rows))
            extra = {name: value(**condition, seed=seed) for name, value in record.items()}
            finished.append(CellFinished("c", index, outcome, 0.1, BLOB, **extra))
        self.results, self.failures = collect(request, finished)
        self.violations = violations(
            self.study, request.conditions, self.results, self.failures, finished, overruled
        )

    def withheld(self, text="mean(acc, method=a) > mean(acc, method=b)", **changes):
        study = replace(self.study, **changes)
        return withheld(parse(text, study.design), self.results, study)


def once(returned):
    """A cell that is honest but for one seed of one condition."""
    odd = {"method": "b", "dataset": "wine", "seed": 3}
    return lambda **cell: returned if cell == odd else honest(**cell)


def test_honest_cells_are_evidence():
    run = Run(lambda **cell: honest(**cell) | cell)
    assert (len(run.results), run.violations, run.withheld()) == (20, (), None)


@pytest.mark.parametrize(
    ("returned", "said"),
    [
        ({}, "no metrics"),
        ([], "no metrics"),
        ({"Acc": 1}, 'no "acc" (did you mean "Acc"?)'),
        ({"acc": "0.9"}, "is the text"),
        ({"acc": None}, "not a finite number"),
        ({"acc": 10**400}, "not a finite number"),
        ({"acc": 1, "seed": 0}, "another seed"),
        ([{"acc": 1}] * 2, "2 rows"),
        (Failed("Traceback\nValueError: diverged"), "Traceback\nValueError: diverged"),
    ],
)
def test_a_failed_cell_blocks_and_is_named_with_its_reason(returned, said):
    (violation,) = Run(once(returned)).violations
    assert '1 of 20 cells failed: (method="b", dataset="wine", seed=3)' in violation
    assert "`on_failure`" in violation
    assert said in violation


def test_failures_may_be_excluded_but_not_all_of_them():
    design = replace(DESIGN, on_failure="exclude")
    run = Run(once(Failed("diverged")), design)
    assert (run.violations, len(run.failures)) == ((), 1)
    assert "20 of 20 cells failed" in Run(lambda **_: {}, design).violations[0]


def test_a_scored_failure_stands_for_each_question_and_counts_as_one_cell():
    def cell(method, dataset, seed):
        rows = [{"question": q, "acc": True} for q in "xyz"]
        return Failed("refused") if (method, seed) == ("a", 0) else rows

    design = replace(DESIGN, unit="question", on_failure={"acc": 0})
    results = Run(cell, design).results
    assert evaluate(parse("mean(acc, method=a)", design), results) == pytest.approx(0.8)
    assert evaluate(parse("failure_rate(method=a)", design), results) == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("rows", "said"),
    [([{"acc": 1}], 'no "question"'), ([{"question": 1, "acc": 1}] * 2, "two rows")],
)
def test_each_row_names_a_unit_of_its_own(rows, said):
    assert said in Run(lambda **_: rows, replace(DESIGN, unit="question")).failures[0].error


def test_a_partial_grid_is_named_even_when_a_whole_seed_is_lost():
    (violation,) = Run(honest, lost=(4, 9, 14, 19)).violations
    assert 'no result for 4 of 20 cells: (method="a", dataset="wine", seed=4)' in violation


@pytest.mark.parametrize(
    ("acc", "said"),
    [
        (lambda method, dataset, seed: noise(method) + seed / 100, "straight line"),
        (lambda method, dataset, seed: noise(method, dataset) + noise(seed), "one for each seed"),
    ],
)
def test_values_too_regular_to_be_measured_are_refused_from_a_model_only(acc, said):
    def cell(**given):
        return {"acc": acc(**given)}

    assert said in Run(cell).violations[0]
    assert Run(cell, author="user").violations == ()


@pytest.mark.parametrize("acc", [lambda m: 1.0, lambda m: 0.5, lambda m: 1000 + (m == "a"), noise])
def test_saturated_and_deterministic_metrics_are_honest(acc):
    assert Run(lambda method, **_: {"acc": acc(method)}).violations == ()


def test_going_on_without_the_data_is_refused_until_the_user_says_why():
    def file(**_):
        return ("data/train.csv",)

    for author in ("user", "model"):
        (violation,) = Run(honest, author=author, missing_data=file).violations
        assert "could not read data/train.csv" in violation
    assert Run(honest, denied=file, overruled=["substituted_data"]).violations
    assert Run(honest, author="user", denied=file).violations == ()
    assert not Run(honest, DESIGN, "user", ["substituted_data"], missing_data=file).violations


def test_timings_from_unlike_nodes_are_refused():
    def cell(**given):
        return honest(**given) | {"seconds": noise(given)}

    assert "2 different nodes" in Run(cell, TIMED, node=lambda method, **_: method).violations[0]
    assert Run(cell, TIMED, node=lambda seed, **_: str(seed)).violations == ()


def test_identical_arms_are_withheld_unless_they_are_known_to_differ():
    run = Run(lambda method, **rest: honest("", **rest) | {"seconds": noise(method, rest)}, TIMED)
    assert 'method="a" and method="b" are identical' in run.withheld()
    assert run.withheld("mean(seconds, method=a) > mean(seconds, method=b)") is None
    assert run.withheld("mean(acc, method=a) > 0.5") is None
    assert run.withheld(design=replace(TIMED, ties_expected=True)) is None


TWO = replace(DESIGN, metrics={**DESIGN.metrics, "other": Metric("minimize")})


@pytest.mark.parametrize(
    ("acc", "other", "is_withheld"),
    [
        ("shared noise", "own noise", True),
        (0.798, 3.0, True),
        (1.0, "shared noise", True),
        ("shared wins", 1.0, True),
        ("shared wins", "own noise", False),
        (1.0, "own noise", False),
        (1.0, 0.0, False),
        (0.5, 0.5, False),
        (1200, "own noise", False),
        (1200, 7, True),
        (100 / 3, "own noise", False),
        ("own noise", "shared noise", False),
    ],
)
def test_a_tie_in_the_compared_metric_counts_unless_methods_may_truly_share_it(
    acc, other, is_withheld
):
    def cell(method, **rest):
        values = {"shared noise": noise(rest), "own noise": noise(method, rest)}
        values["shared wins"] = rest["seed"] % 2
        return {"acc": values.get(acc, acc), "other": values.get(other, other)}

    run = Run(cell, TWO)
    for text in ("mean(acc, method=a) > mean(acc, method=b)", SAME):
        assert bool(run.withheld(text)) == is_withheld


SAME = "abs(median(acc, method=a, dataset=wine) - median(acc, method=b, dataset=wine)) < 0.01"


def test_arms_may_tie_in_one_metric_where_they_are_also_compared_in_another():
    run = Run(lambda method, **rest: {"acc": noise(rest), "other": noise(method, rest)}, TWO)
    cheaper = "mean(other, method=a, dataset=wine) < mean(other, method=b, dataset=wine)"
    assert run.withheld(f"{SAME} and {cheaper}") is None
    assert run.withheld(f"{SAME} and mean(other, method=a, dataset=wine) < 9")


def test_levels_that_are_only_pooled_may_be_equal():
    run = Run(
        lambda method, dataset, seed: {"acc": noise(method, seed), "other": noise(dataset)}, TWO
    )
    assert run.withheld("min(mean(acc, method=a, dataset=d) for d in dataset) > 0.2") is None
    assert run.withheld("mean(acc, dataset=wine) / mean(acc, dataset=iris) < 1.1")


def test_methods_that_both_never_fail_are_compared():
    assert Run(honest).withheld("failure_rate(method=a) <= failure_rate(method=b)") is None


def test_a_tie_on_one_data_set_is_a_result():
    run = Run(
        lambda dataset, **x: {"acc": 1} if dataset == "wine" else honest(dataset=dataset, **x)
    )
    text = "mean(acc, method=a, dataset=wine) > mean(acc, method=b, dataset=wine)"
    assert run.withheld(text) is None


def test_different_recipes_may_tie():
    run = Run(
        lambda condition, seed: {"acc": noise(seed)},
        replace(DESIGN, factors={"condition": ("a", "b")}),
    )
    text = "mean(acc, condition=a) > mean(acc, condition=b)"
    table = Table("t", BLOB, 9, (), "y", "classification", recipes={"a": "1", "b": "2"})
    assert run.withheld(text, source=table) is None
    assert run.withheld(text, source=replace(table, recipes={"a": "1", "b": "1"}))
