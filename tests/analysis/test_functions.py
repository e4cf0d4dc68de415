"""Slopes, correlations, ranks, quantiles and tuning, each against another implementation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evigraph_analysis.evaluation import UndefinedError, evaluate
from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.expression import ExpressionError, parse, parse_prediction
from evigraph_analysis.results import Results
from evigraph_analysis.verdicts import interval, judge
from evigraph_events.study import Design, Grid, Metric, Tuning


def grid(seeds=6, methods="abc", sizes=(10, 20, 40, 80, 160, 320, 640), **settings):
    factors = {"m": tuple(methods), "n": sizes}
    metrics = {"err": Metric("minimize"), "val": Metric("minimize"), "acc": Metric("maximize")}
    design = Design(factors, metrics, tuple(range(seeds)), **settings)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame([{**x, "seed": s} for x in design.conditions() for s in design.seeds])
    frame["err"] = rng.lognormal(0, 0.3, len(frame)) / frame.n ** np.where(frame.m == "a", 1, 0.5)
    frame["val"], frame["acc"] = rng.normal(size=(2, len(frame)))
    frame["acc"] += frame.val / 2
    return design, Results.from_columns(design, frame), frame


def both(text, design, results):
    expression = parse(text, design)
    assert parse(tree.source(expression.term), design).term == expression.term
    return evaluate(expression, results), interval(expression, results, design)


def test_a_slope_is_least_squares_and_its_bound_that_of_each_seeds_slope():
    design, results, frame = grid()

    def fit(rows):
        return stats.linregress(np.log(rows.n), np.log(rows.err)).slope

    a, b = ([fit(x) for _, x in frame[frame.m == m].groupby("seed")] for m in "ab")
    text = "slope(log(err), log(n), m={})"
    value, bounds = both(text.format("a"), design, results)
    assert value == pytest.approx(fit(frame[frame.m == "a"]))
    assert bounds == pytest.approx(tuple(stats.ttest_1samp(a, 0).confidence_interval()))
    _, bounds = both(f"{text.format('a')} - {text.format('b')}", design, results)
    assert bounds == pytest.approx(tuple(stats.ttest_rel(a, b).confidence_interval()))


def test_a_correlation_is_pearsons_and_with_many_pairs_so_is_its_interval():
    design, results, frame = grid(2000, "a", (1,))
    expected = stats.pearsonr(frame.val, frame.acc)
    value, bounds = both("corr(val, acc)", design, results)
    assert value == pytest.approx(expected.statistic)
    assert bounds == pytest.approx(tuple(expected.confidence_interval()), abs=0.003)
    line = stats.linregress(frame.val, frame.acc)
    value, (low, high) = both("slope(acc, val)", design, results)
    assert (value, high - low) == (
        pytest.approx(line.slope),
        pytest.approx(3.92 * line.stderr, rel=0.05),
    )


def test_logs_are_taken_row_by_row_inside_a_statistic_and_once_outside():
    design, results, frame = grid()
    rows = frame[(frame.m == "a") & (frame.n == 10)].err
    value, bounds = both("mean(log(err), m=a, n=10)", design, results)
    assert value == pytest.approx(np.log(stats.gmean(rows)))
    assert bounds == pytest.approx(tuple(stats.ttest_1samp(np.log(rows), 0).confidence_interval()))
    assert both("log(median(err, m=a, n=10))", design, results) == (
        pytest.approx(np.log(rows.median())),
        pytest.approx((np.log(rows.min()), np.log(rows.max()))),
    )
    with pytest.raises(UndefinedError, match="log of a value of 0 or less"):
        evaluate(parse("mean(log(val))", design), results)


@pytest.mark.parametrize("q", [0.1, 0.5, 0.8])
def test_a_quantile_has_the_interval_of_scipys_quantile_test(q):
    design, results, frame = grid(60, "a", (1,))
    value, bounds = both(f"quantile(acc, {q})", design, results)
    assert value == pytest.approx(frame.acc.quantile(q))
    assert bounds == pytest.approx(tuple(stats.quantile_test(frame.acc, p=q).confidence_interval()))


def test_a_high_quantile_of_few_seeds_can_be_shown_high_and_not_low():
    design, results, _ = grid(8, "a", (1,))
    for text, verdict in (("> -3", "supported"), ("< 9", "not_assessable")):
        judgement = judge(parse_prediction(f"quantile(acc, 0.9) {text}", design), results, design)
        assert judgement.verdict == verdict
    assert "at least 29 seeds" in judgement.note


@pytest.mark.parametrize(("metric", "sign"), [("val", 1), ("acc", -1)])
def test_mean_ranks_give_friedmans_statistic(metric, sign):
    design, results, frame = grid()
    table = frame.pivot_table(metric, "n", "m")
    ranks = np.array([both(f"rank({metric}, m={m})", design, results)[0] for m in "abc"])
    assert ranks == pytest.approx(stats.rankdata(sign * table, axis=1).mean(axis=0))
    assert 7 * np.square(ranks - 2).sum() == pytest.approx(
        stats.friedmanchisquare(*table.T.values).statistic
    )


@pytest.mark.parametrize(("settings", "verdict"), [(4, "not_assessable"), (5, "supported")])
def test_winning_everywhere_ranks_first_just_when_the_sign_test_says_so(settings, verdict):
    design, results, _ = grid(1, "ab", tuple(range(100, 100 + settings)))
    judgement = judge(parse_prediction("rank(err, m=a) < rank(err, m=b)", design), results, design)
    assert (stats.binomtest(settings, settings, alternative="greater").pvalue < 0.05) == (
        verdict == "supported"
    )
    assert (judgement.verdict, judgement.scope) == (verdict, f"across {settings} settings of n")


def test_tuning_chooses_on_validation_for_each_seed_and_compares_on_test():
    own = Grid({"m": "b"}, {"n": (20, 40)}), Grid({"m": "c"}, {})
    design, results, frame = grid(tuning=Tuning(("n",), "val", "minimize", own))
    assert frame.groupby("m").n.nunique().tolist() == [7, 2, 1]
    chosen = frame.loc[frame.groupby(["m", "seed"]).val.idxmin()]
    a, b = (chosen[chosen.m == m].acc.to_numpy() for m in "ab")
    value, bounds = both(
        "mean(acc, m=a) - mean(acc, m=b)", design, Results.decode(results.encode())
    )
    assert value == pytest.approx(np.mean(a - b))
    assert bounds == pytest.approx(tuple(stats.ttest_rel(a, b).confidence_interval()))
    fixed = frame[(frame.m == "a") & (frame.n == 80)].acc.mean()
    assert both("mean(acc, m=a) - mean(acc, m=a, n=80)", design, results)[0] == pytest.approx(
        a.mean() - fixed
    )
    assert np.flatnonzero(results.columns()["chosen"]).tolist() == sorted(chosen.index)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("slope(err, m) > 0", "the levels of m are not all numbers"),
        ("slope(err, n, n=10) > 0", "n is held at one level"),
        ("slope(err) > 0", "slope takes two names"),
        ("corr(err, vall) > 0", 'did you mean "val"'),
        ("rank(err) < 2", "the level to rank"),
        ("mean(val, m=a) < mean(val, m=b)", "val chooses the setting"),
    ],
)
def test_a_function_that_cannot_be_computed_is_refused_before_any_cell(text, problem):
    design, *_ = grid(tuning=Tuning(("n",), "val", "minimize"))
    with pytest.raises(ExpressionError, match=problem):
        parse_prediction(text, design)
