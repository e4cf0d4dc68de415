import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from evigraph_analysis.evaluation import UndefinedError, evaluate
from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.expression import ExpressionError, parse
from evigraph_analysis.results import Results
from evigraph_analysis.verdicts import interval, judge
from evigraph_events.errors import InputError
from evigraph_events.study import Design, Metric
from evigraph_paper.wording.claims import claim_sentence
from tests.support.results import study

FACTORS = {"method": ("a", "b", "c"), "k": (1, 2.5)}
METRICS = {"x": Metric("maximize"), "y": Metric("minimize")}
DESIGN = Design(FACTORS, METRICS, tuple(range(6)), paired=False)


def frame(seed, draw=lambda rng: rng.normal(3, 1)):
    """Two to six seeds for each condition, in no order."""
    rng = np.random.default_rng(seed)
    rows = [
        {**condition, "seed": int(s), "x": draw(rng), "y": draw(rng)}
        for condition in DESIGN.conditions()
        for s in rng.permutation(6)[: rng.choice([2, 5, 6, 6])]
    ]
    return pd.DataFrame(rows).sample(frac=1, random_state=seed)


def by_pandas(text, table):
    """The language is a subset of Python, so Python with pandas is an independent evaluator."""

    def aggregator(name):
        def aggregate(first, **filters):
            if not isinstance(first, str):
                return pd.Series(list(first), dtype=float).agg(name)
            return table[(table[list(filters)] == pd.Series(filters)).all(axis=1)][first].agg(name)

        return aggregate

    names = {name: aggregator(name) for name in ("mean", "median", "std", "min", "max")}
    return eval(text, {**names, **FACTORS, "x": "x", "y": "y", "count": sum})


@st.composite
def expressions(draw, truth, depth=3, bound=(), pooled=None):
    pooled = draw(st.booleans()) if pooled is None else pooled

    def inner(truth, bound=bound):
        return draw(expressions(truth, depth - 1, bound, pooled))

    def pick(*options):
        return draw(st.sampled_from(options))

    def generator(function, truth):
        name = f"m{len(bound)}"
        inside = (*bound, name)
        guard = pick("", "", f' if {name} != "b"', f" if {inner(True, inside)}")
        return (
            f"{function}({inner(truth, inside)} for {name} in {pick('method', ['c', 'a'])}{guard})"
        )

    kind = draw(st.integers(0, 4)) if depth > 0 else 0
    if truth:
        if kind <= 1:
            return f"{inner(False)} {pick('<', '<=', '>', '>=', '==', '!=')} {inner(False)}"
        if kind == 2:
            return f"({inner(True)} {pick('and', 'or', 'and not')} {inner(True)})"
        return generator(pick("any", "all"), True)
    if kind == 2:
        return f"{pick('', 'abs', '-')}({inner(False)} {pick(*'+-*/')} {inner(False)})"
    if kind == 3:
        return generator(pick("min", "max", "mean"), False)
    if kind == 4:
        return generator("count", True)
    if pick(True, False, False, False):
        return pick("2", "0.7", "-1.5")
    level = pick(*bound, *bound, '"a"', '"b"')
    name = pick("mean", "mean", "mean", "median", "std", "min", "max")
    return f"{name}({pick('x', 'y')}, method={level}{'' if pooled else pick(', k=1', ', k=2.5')})"


ANY_EXPRESSION = st.booleans().flatmap(expressions)


def parsed(text):
    try:
        return parse(text, DESIGN)
    except ExpressionError as error:
        assume("of nothing" not in str(error))
        raise


@settings(max_examples=150)
@given(ANY_EXPRESSION, st.integers(0, 1000))
def test_values_agree_with_pandas(text, seed):
    table = frame(seed)
    results, expression = Results.from_columns(DESIGN, table), parsed(text)
    try:
        value = evaluate(expression, results)
    except UndefinedError as error:
        assume(not ("divides by zero" in str(error) or "no level passes" in str(error)))
        raise
    assert value == pytest.approx(by_pandas(text, table), rel=1e-9, abs=1e-12)
    assert evaluate(parse(tree.source(expression.term), DESIGN), results) == value


DRAWS = st.sampled_from(
    [
        lambda rng: rng.normal(3, 1),
        lambda rng: rng.integers(2),
        lambda rng: 0.1,
        lambda rng: rng.choice([0, 1e-300, -1e300, 1e200, 1]),
        lambda rng: rng.choice([math.nan, math.nan, 1, 2]),
    ]
)
SETTINGS = st.sampled_from(
    [{}, {"paired": False}, {"test_fraction": 0.25}, {"deterministic": True}, {"looks": (2, 5, 6)}]
)


@settings(max_examples=300)
@given(ANY_EXPRESSION, st.integers(0, 1000), DRAWS, SETTINGS)
def test_any_expression_on_any_results_gets_a_coherent_answer(text, seed, draw, options):
    design, table = Design(FACTORS, METRICS, DESIGN.seeds, **options), frame(seed, draw)
    results, expression = Results.from_columns(design, table), parsed(text)
    if not isinstance(expression.term, tree.Truth):
        if bounds := interval(expression, results, design):
            value = evaluate(expression, results)
            slack = 1e-9 * max(1, abs(value), *map(abs, bounds))
            assert bounds[0] - slack <= value <= bounds[1] + slack
        return
    judgement = judge(expression, results, design)
    assert (judgement.verdict, judgement.holds) not in [("supported", False), ("unsupported", True)]
    assert math.isfinite(judgement.strength)
    assert bool(judgement.note) == (judgement.verdict == "not_assessable")
    assert "nan" not in claim_sentence(text, judgement, design)
    reordered = Results.decode(Results.from_columns(design, table[::-1]).encode())
    assert judge(expression, reordered, design) == judgement


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.3 - 0.1 >= 0.2", True),
        ("0.3 - 0.1 - 0.2 == 0", True),
        ("0.1 + 0.2 > 0.3", False),
        ("1000000.3 - 1000000.1 >= 0.2", True),
        ("1e-20 * mean(y) < 1e-18", True),
        ("1e10 + 1 > 1e10 + 0", True),
        ("agreement(y)", 0.75),
        ("mean(y) ** 2", 9),
    ],
)
def test_rounding_is_forgiven_and_small_differences_are_not(text, value):
    design, results = study({"a": [2, 2, 2, 6]})
    assert evaluate(parse(text, design), results) == value


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("1 / (mean(y, method=a) - 0.1 - 0.2)", "divides by zero"),
        ("mean(y, method=b)", "no results"),
        ("std(y, method=a)", "needs two values"),
        ("9 ** 9 ** 9", "not a finite number"),
        ("(-1) ** 0.5", "not a finite number"),
    ],
)
def test_what_has_no_value_says_why(text, said):
    design, results = study({"a": [0.3], "b": [None]}, on_failure="exclude")
    with pytest.raises(UndefinedError, match=said):
        evaluate(parse(text, design), results)


def test_a_table_survives_its_columns_and_its_bytes():
    design, results = study({"a": [1, None], "b": [0.5, 2]}, on_failure="exclude")
    assert results.columns() == {
        "method": ["a", "a", "b", "b"],
        "seed": [0, 1, 0, 1],
        "y": [1, None, 0.5, 2],
        "failed": [False, True, False, False],
    }
    again = Results.from_columns(design, Results.decode(results.encode()).columns())
    assert again.encode() == results.encode()


@pytest.mark.parametrize(
    ("second", "said"),
    [({}, 'more than one row for method="a", k=1, seed=0'), ({"method": "z"}, 'method "z"')],
)
def test_repeated_and_unknown_cells_are_named(second, said):
    row = {"method": "a", "k": 1, "seed": 0, "x": 1, "y": 2}
    with pytest.raises(InputError, match=said):
        Results.from_rows(DESIGN, [row, row | second])
