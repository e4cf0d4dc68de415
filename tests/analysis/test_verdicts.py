import itertools

import numpy as np
import pytest
from scipy import stats

from evigraph_analysis.expressions.expression import parse
from evigraph_analysis.statistics import binomial
from evigraph_analysis.verdicts import interval
from tests.support.results import judged, study

A, B = "mean(y, method=a)", "mean(y, method=b)"
ABOVE = f"{A} > {B}"
EACH = "mean(y, method=a, dataset=d) > mean(y, method=b, dataset=d) for d in dataset"
NOISE = np.array([-2, -1, 0, 1, 2]) / np.sqrt(0.5)
"""Has a standard error of 1, so a constant plus this has that constant as its t."""
OTHER = np.array([3.0, 1, -4, 1, -5])


def with_t(*ts):
    """For each data set, a gap between a and b with that t."""
    return {(m, f"d{i}"): OTHER + (m == "a") * (t + NOISE) for m in "ab" for i, t in enumerate(ts)}


def bounds(text, values, **settings):
    design, results = study(values, **settings)
    return interval(parse(text, design), results, design)


def test_two_means_get_the_paired_t_interval():
    a, b = np.random.default_rng(0).normal(size=(2, 7))
    (comparison,) = judged(ABOVE, {"a": a, "b": b}).comparisons
    assert (comparison.low, comparison.high) == pytest.approx(
        tuple(stats.ttest_rel(a, b).confidence_interval(0.9))
    )
    assert bounds(A, {"a": a}) == pytest.approx(
        tuple(stats.ttest_1samp(a, 0).confidence_interval())
    )


def test_unpaired_means_get_welchs_interval_and_a_safer_one_when_unequal():
    a, b = np.random.default_rng(0).normal(size=(2, 7))

    def welch(a, b):
        return tuple(stats.ttest_ind(a, b, equal_var=False).confidence_interval())

    assert bounds(f"{A} - {B}", {"a": a, "b": b}, paired=False) == pytest.approx(welch(a, b))
    low, high = bounds(f"{A} - {B}", {"a": a, "b": b[:3]}, paired=False)
    assert low < welch(a, b[:3])[0] < welch(a, b[:3])[1] < high


def test_a_ratio_is_judged_like_the_difference_that_it_stands_for():
    rng = np.random.default_rng(1)
    values = {"a": rng.normal(6, 0.1, 5), "b": rng.normal(3, 0.25, 5)}
    for end in bounds(f"{A} / {B}", values):
        assert min(map(abs, bounds(f"{A} - {end} * {B}", values))) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("prediction", "ts", "holds", "verdict"),
    [
        (ABOVE, [2.2], True, "supported"),
        (ABOVE, [2.0], True, "mixed"),
        (ABOVE, [-2.0], False, "mixed"),
        (ABOVE, [-2.2], False, "unsupported"),
        (f"not {ABOVE}", [-2.2], True, "supported"),
        (f"{A} == {B}", [2.2], False, "mixed"),
        (f"{A} == {B}", [0], True, "mixed"),
        (f"{A} != {B}", [2.8], True, "supported"),
        (f"abs({A} - {B}) < 3", [0.8], True, "supported"),
        (f"abs({A} - {B}) < 3", [1], True, "mixed"),
        (f"abs({A} - {B}) < 3", [-6], False, "unsupported"),
        (f"all({EACH})", [2.2, 2.2, 2.2], True, "supported"),
        (f"all({EACH})", [9, 9, -2.8], False, "mixed"),
        (f"any({EACH})", [2.8, 0, 0], True, "mixed"),
        (f"any({EACH})", [3.3, 0, 0], True, "supported"),
        (f"any({EACH})", [-2.2, -2.2, -2.2], False, "unsupported"),
        (f"count({EACH}) >= 2", [2.8, 2.8, -9], True, "supported"),
        (f"count({EACH}) / 3 > 0.5", [2.8, 2.8, -9], True, "supported"),
        (f"count({EACH}) >= 2", [9, 2.7, -9], True, "mixed"),
        (f"2 > count({EACH})", [9, -2.8, -2.8], True, "supported"),
        (f"count({EACH}) == 2", [9, 9, -9], True, "supported"),
        (f"count({EACH}) == 2", [9, 9, 9], False, "unsupported"),
        (f"count({EACH}) != 2", [9, 9, -1], False, "mixed"),
        (f"count({EACH}) > count(not {EACH})", [9, 9, -9], True, "supported"),
        (f"max({EACH.replace('>', '-')}) > 0", [2.8, 0, 0], True, "mixed"),
        (f"min({EACH.replace('>', '-')}) > 0", [2.2, 2.2, 2.2], True, "supported"),
        (f"{A} >= max(mean(y, method=m) for m in method)", [2.2], True, "supported"),
        (f"{A} == max(mean(y, method=m) for m in method)", [2.2], True, "supported"),
    ],
)
def test_the_risk_is_divided_only_where_a_prediction_has_a_choice(prediction, ts, holds, verdict):
    # With 4 degrees of freedom the critical t is 2.13 at 5%, 2.78 at 5%/2 and 3.19 at 5%/3.
    judgement = judged(prediction, with_t(*ts))
    assert (judgement.holds, judgement.verdict) == (holds, verdict)


@pytest.mark.parametrize(
    ("margin", "verdict"), [(1, "supported"), (9, "mixed"), (30, "unsupported")]
)
def test_the_spread_between_methods_gets_a_verdict(margin, verdict):
    spread = "max(mean(y, method=m) for m in method) - min(mean(y, method=m) for m in method)"
    values = {"a": OTHER + 10 + NOISE, "b": OTHER, "c": OTHER + 5 - NOISE}
    assert judged(f"{spread} >= {margin}", values).verdict == verdict


def test_a_condition_on_results_has_to_be_met():
    prediction = f"all({EACH} if mean(y, method=a, dataset=d) > FLOOR)"
    assert judged(prediction.replace("FLOOR", "5"), with_t(9, -9)).verdict == "supported"
    assert judged(prediction.replace("FLOOR", "99"), with_t(9, -9)).verdict == "not_assessable"


def test_seeds_that_resplit_one_table_count_for_less():
    assert judged(ABOVE, with_t(3)).verdict == "supported"
    judgement = judged(ABOVE, with_t(3), test_fraction=0.25)
    assert (judgement.verdict, judgement.scope) == ("mixed", "across 5 splits of this data")
    assert judgement.comparisons[0].low == pytest.approx(3 - stats.t.ppf(0.95, 4) * np.sqrt(3.5))


@pytest.mark.parametrize(
    "prediction", [ABOVE, f"{A} > 0.2", "std(y, method=a) < 0.1", ABOVE.replace("mean", "median")]
)
def test_seeds_that_all_agree_are_one_replicate_unless_there_is_no_noise(prediction):
    values = {"a": [0.3] * 5, "b": [0.1] * 5}
    judgement = judged(prediction, values)
    assert (judgement.holds, judgement.verdict) == (True, "not_assessable")
    assert "the seed may be ignored" in judgement.note
    declared = judged(prediction, values, deterministic=True)
    assert (declared.verdict, declared.exact) == ("supported", True)


def test_noise_counts_even_where_the_task_says_there_is_none():
    judgement = judged(ABOVE, with_t(1), deterministic=True)
    assert (judgement.verdict, judgement.exact) == ("mixed", False)
    assert judged(ABOVE, {"a": [2], "b": [1]}, deterministic=True).verdict == "supported"


@pytest.mark.parametrize("relation", [">", ">=", "==", "!="])
def test_an_exact_tie_is_not_beyond_noise(relation):
    judgement = judged(f"{A} {relation} {B}", {"a": OTHER, "b": OTHER})
    assert (judgement.verdict, judgement.needs) == ("mixed", None)


def test_equal_ones_and_equal_units_prove_little():
    assert judged(f"{A} > 0.8", {"a": [1] * 5, "b": [0, 1]}).verdict == "mixed"
    assert judged(f"{A} > 0.8", {"a": [1] * 14, "b": [0, 1]}).verdict == "supported"
    assert judged(f"{A} > 0.8", {"a": [1] * 14}).verdict == "not_assessable"
    graded = {"a": [1, 5, 3], "b": [1, 5, 3]}
    assert judged(f"abs({A} - {B}) < 0.1", graded, unit="question").verdict == "mixed"


@pytest.mark.parametrize(("wins", "losses"), [(4, 0), (5, 0), (8, 2), (9, 2), (30, 18), (31, 18)])
def test_questions_agree_with_mcnemars_exact_test(wins, losses):
    a, b = [1] * wins + [0] * losses + [1] * 50, [0] * wins + [1] * losses + [1] * 50
    judgement = judged(ABOVE, {"a": a, "b": b}, unit="question")
    exact = stats.binomtest(wins, wins + losses, alternative="greater").pvalue
    assert (judgement.verdict == "supported") == (exact < 0.05)
    assert judgement.scope == f"across {len(a)} questions"


def test_the_exact_bounds_cover_at_every_true_value():
    n, shares = 12, np.linspace(0, 1, 21)
    tables = np.array([(w, x, n - w - x) for w in range(n + 1) for x in range(n + 1 - w)])
    paired = np.array([binomial.paired_gap_at_least(w, x, n, 0.05) for w, x, _ in tables])
    apart = np.array(
        [[binomial.unpaired_gap_at_least(i, n, j, 5, 0.05) for j in range(6)] for i in range(n + 1)]
    )
    for p, q in itertools.product(shares, shares):
        chances = np.outer(stats.binom.pmf(range(n + 1), n, p), stats.binom.pmf(range(6), 5, q))
        assert chances[apart > p - q].sum() <= 0.05
        if p + q < 1:
            chances = stats.multinomial.pmf(tables, n, [p, q, 1 - p - q])
            assert chances[paired > p - q].sum() <= 0.05


def test_failures_are_left_out_or_scored_and_always_counted():
    values = {"a": [5, 5.1, 5.2, 4.9, None], "b": [1, 1.2, 1.1, 0.9, 1]}
    left_out = judged(f"{A} > 4.5", values, on_failure="exclude")
    assert left_out.verdict == "supported"
    assert left_out.scope == "across 4 seeds, with 1 failed cell left out"
    scored = judged(f"{A} > 4.5", values, on_failure={"y": 0})
    assert (scored.holds, scored.verdict) == (False, "mixed")
    rate = judged("failure_rate(method=a) < 0.9", values, on_failure="exclude")
    assert (rate.verdict, rate.comparisons[0].left_value) == ("supported", 0.2)


def test_a_hole_in_the_grid_is_named():
    values = with_t(9, 9)
    del values["b", "d1"]
    spread = "max(mean(y, method=m) for m in method) > min(mean(y, method=m) for m in method)"
    for prediction in (ABOVE, spread):
        judgement = judged(prediction, values)
        assert (judgement.holds, judgement.verdict) == (None, "not_assessable")
        assert 'mean(y, method="b") has no results for dataset="d1"' in judgement.note
    assert bounds(f"count([{ABOVE}])", values) is None


def test_more_runs_on_the_easy_data_set_win_nothing():
    easy, hard = 9 + np.tile([0.1, -0.1], 10), np.tile([0.1, -0.1], 10)
    values = {("a", "e"): easy, ("a", "h"): hard[:2], ("b", "e"): easy[:2], ("b", "h"): hard}
    judgement = judged(ABOVE, values, paired=False)
    assert (judgement.holds, judgement.verdict) == (True, "mixed")


@pytest.mark.parametrize(
    ("name", "n", "verdict"),
    [
        ("mean", 1, "not_assessable"),
        ("median", 4, "not_assessable"),
        ("median", 5, "supported"),
        ("std", 4, "not_assessable"),
        ("std", 5, "supported"),
        ("min", 5, "not_assessable"),
        ("max", 5, "not_assessable"),
    ],
)
def test_a_statistic_gets_a_verdict_only_with_a_valid_bound(name, n, verdict):
    judgement = judged(ABOVE.replace("mean", name), {"a": 99 + 9 * NOISE[:n], "b": NOISE[:n]})
    assert (judgement.holds, judgement.verdict) == (True, verdict)


def test_always_choosing_one_setting_is_shown_with_enough_seeds():
    always = "agreement(y, method=a) > 0.5"
    assert judged(always, {"a": [3] * 5, "b": [1, 2]}).verdict == "mixed"
    assert judged(always, {"a": [3] * 6, "b": [1, 2]}).verdict == "supported"


@pytest.mark.parametrize("prediction", [f"1 / ({A} - {A}) > 0", f"1 / ({A} - {B}) > 0"])
def test_a_divisor_that_may_be_zero_is_not_assessable(prediction):
    judgement = judged(prediction, with_t(1))
    assert judgement.verdict == "not_assessable"
    assert "zero" in judgement.note


def test_a_pilot_that_is_small_but_happens_to_be_steady_does_not_outrank_a_real_effect():
    values = {"b": [0, 1, 2], "lucky": [0.1, 1.1, 2.1], "a": [3, 6, 4]}
    lucky = judged(ABOVE.replace("=a", "=lucky"), values)
    assert judged(ABOVE, values).strength > lucky.strength > 0
