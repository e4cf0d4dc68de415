"""What counts as a replicate: shared ones, seeds beside units, re-splits, looks and long tails."""

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace
from scipy import stats

from evigraph_analysis.expressions.expression import parse, parse_prediction
from evigraph_analysis.results import Results
from evigraph_analysis.statistics.looks import nominal_levels
from evigraph_analysis.verdicts import interval, judge, next_look
from evigraph_events.study import Design, Metric, Resplit, planned_looks
from tests.support.results import judged, study

A, B = "mean(y, method=a)", "mean(y, method=b)"
ABOVE = f"{A} > {B}"
NOISE = np.random.default_rng(0).normal(size=(4, 80))


def test_a_side_that_fails_on_the_hard_seeds_loses_on_the_shared_ones():
    a, b = [96.1, 95.9, 96, 96.2, None, None], [99, 99.1, 98.9, 99, 60, 61]
    judgement = judged(ABOVE, {"a": a, "b": b}, on_failure="exclude")
    (compared,) = judgement.comparisons
    assert (judgement.holds, judgement.verdict) == (False, "unsupported")
    expected = stats.ttest_rel(a[:4], b[:4]).confidence_interval(0.9)
    assert (compared.low, compared.high) == pytest.approx(tuple(expected))
    assert judgement.scope == "across 4 seeds that all sides have, with 2 failed cells left out"
    assert (compared.wins.higher, compared.wins.lower, compared.wins.of) == (0, 4, 4)


def test_a_side_that_skips_the_hard_questions_wins_nothing():
    easy = 9 + NOISE[0, :30] / 10
    values = {"a": easy - 1, "b": [*(easy + NOISE[1, :30] / 10), *NOISE[2, :30]]}
    spread = "max(mean(y, method=m) for m in method) - min(mean(y, method=m) for m in method) < 2"
    assert judged(ABOVE, values, unit="question").verdict == "unsupported"
    assert judged(spread, values, unit="question").verdict == "supported"


def test_a_gap_in_one_data_set_costs_no_other_its_replicates():
    values = {(m, d): list(NOISE[i, :6]) for i, (m, d) in enumerate(["ax", "bx", "ay", "by"])}
    values["a", "x"][0] = None
    (compared,) = judged(ABOVE, values, on_failure="exclude").comparisons
    assert compared.right_value == pytest.approx(np.mean([*NOISE[1, 1:6], *NOISE[3, :6]]))


def crossed(y, **settings):
    """`y` by method, seed and question."""
    design = Design({"method": ("a", "b")}, {"y": Metric("maximize")}, (), unit="q", **settings)
    method, seed, question = np.indices(y.shape).reshape(3, -1)
    question = question + method * 1000 * settings.get("ties_expected", 0)
    columns = {"method": np.array(["a", "b"])[method], "seed": seed, "q": question, "y": y.ravel()}
    return design, Results.from_columns(design, columns)


def test_groups_with_questions_of_their_own_are_compared_whole():
    y = NOISE[:2, None] + [[[2]], [[0]]]
    design, results = crossed(y, ties_expected=True)
    (compared,) = judge(parse_prediction(ABOVE, design), results, design).comparisons
    assert (compared.verdict, compared.effect) == (
        "supported",
        pytest.approx(y[0].mean() - y[1].mean()),
    )


@pytest.mark.parametrize("paired", [True, False])
def test_seeds_that_differ_widen_a_bound_over_questions(paired):
    rng = np.random.default_rng(1)
    by_seed = np.array([[0.70, 0.44, 0.66], [0.42, 0.68, 0.46]])[..., None]
    for y, verdict in ((by_seed, "mixed"), (by_seed.mean(axis=1, keepdims=True), "supported")):
        design, results = crossed(y + rng.normal(0, 0.2, (2, 3, 500)) - 0.5, paired=paired)
        judgement = judge(parse_prediction(ABOVE, design), results, design)
        assert judgement.verdict == verdict
        assert judgement.scope.endswith("qs and 3 seeds")


def test_the_bound_over_questions_and_seeds_is_that_of_the_two_way_mean_squares():
    rng = np.random.default_rng(2)
    gap = rng.normal(size=(4, 1)) + rng.normal(size=50) + rng.normal(size=(4, 50))
    design, results = crossed(np.stack([gap, 0 * gap]))
    rest = gap - gap.mean(axis=0) - gap.mean(axis=1, keepdims=True) + gap.mean()
    units = stats.sem(gap.mean(axis=0)) ** 2 - np.square(rest).sum() / (3 * 49) / 200
    half = np.sqrt(
        stats.t.ppf(0.975, 49) ** 2 * units
        + (stats.t.ppf(0.975, 3) * stats.sem(gap.mean(axis=1))) ** 2
    )
    found = interval(parse(f"{A} - {B}", design), results, design)
    assert found == pytest.approx((gap.mean() - half, gap.mean() + half))


def test_only_the_levels_that_resplit_are_widened():
    values = {(m, d): NOISE[i, :30] + (m == "a") for i, m in enumerate("ab") for d in "xy"}
    resplits = (Resplit({"dataset": "x"}, 0.25),)
    shared, fresh = (
        judged(ABOVE.replace(")", f", dataset={d!r})"), values, resplits=resplits) for d in "xy"
    )
    assert (fresh.verdict, fresh.scope) == ("supported", "across 30 seeds")
    assert (shared.verdict, shared.scope) == ("mixed", "across 30 splits of this data")
    assert (shared.needs, "rows that splits share" in shared.outlook) == (None, True)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_long_tail_that_five_seeds_may_have_missed_is_allowed_for(sign):
    rng, relation = np.random.default_rng(3), "<" if sign > 0 else ">"
    draws = ({"a": sign * rng.lognormal(-0.5, 1, 5)} for _ in range(400))
    verdicts = [judged(f"{A} {relation} {sign}", values).verdict for values in draws]
    assert 0.01 < verdicts.count("supported") / 400 < 0.08


@pytest.mark.parametrize(("scale", "verdict"), [(1, "supported"), (100, "supported"), (7, "mixed")])
def test_a_score_has_no_tail_beyond_its_ceiling(scale, verdict):
    low = np.array([0.14, 0.21, 0.58, 0.18, 0.09, 0.75])
    high = np.array([0.995, 1, 1, 1, 0.995, 1])
    assert judged(ABOVE, {"a": scale * high, "b": scale * low}).verdict == verdict


def test_one_huge_value_does_not_hide_that_a_mean_is_large():
    values = {"a": [50, 30, 200, 10_000, 120], "b": [0.1, 0.12, 0.11, 0.09, 0.1]}
    assert judged(ABOVE, values).verdict == "supported"
    assert judged(f"{A} / {B} > 10", values).verdict == "supported"


@pytest.mark.parametrize(("spiked", "times"), [("a", 10), ("a", 100), ("b", 6)])
def test_a_spike_does_not_hide_a_speed_up(spiked, times):
    values = {"a": 16 + NOISE[0, :5] / 10, "b": 1 + NOISE[1, :5] / 100}
    values[spiked][2] *= times
    design, results = study(values)
    design = replace(design, metrics={"y": Metric("minimize", timing=True)})
    for ratio, verdict in ((3, "supported"), (9000, "unsupported")):
        assert (
            judge(parse_prediction(f"{A} / {B} >= {ratio}", design), results, design).verdict
            == verdict
        )


def test_a_gap_has_no_negative_bound():
    design, results = study({"a": NOISE[0, :5], "b": NOISE[1, :5]})
    assert interval(parse(f"abs({A} - {B})", design), results, design)[0] == 0


@pytest.mark.parametrize("alpha", [0.05, 0.005])
def test_the_looks_together_spend_just_the_error_rate(alpha):
    looks = np.array(planned_looks(5, 80))
    edges = stats.norm.isf(nominal_levels(tuple(looks), (), alpha))
    correlations = np.sqrt(np.minimum.outer(looks, looks) / np.maximum.outer(looks, looks))
    within = stats.multivariate_normal(cov=correlations, seed=0).cdf(edges)
    assert 1 - within == pytest.approx(alpha, rel=0.03)


def test_only_the_open_cases_get_more_seeds_and_the_others_keep_their_own():
    values = {
        (m, d): NOISE[i, :5] - NOISE[i, :5].mean() + i / 9 for i, m in enumerate("ab") for d in "xy"
    }
    values["a", "x"] = values["a", "x"] + 20
    design, results = study(values, looks=(5, 8, 12))
    every = parse_prediction(f"all({ABOVE.replace(')', ', dataset=d)')} for d in dataset)", design)
    open_ones = ({"method": "a", "dataset": "y"}, {"method": "b", "dataset": "y"})
    assert list(next_look([every], results, design)) == [(open_ones, 8)]
    longer = values | {(m, "y"): [*values[m, "y"], 7, 8, 9] for m in "ab"}
    pooled = [judged(f"{A} > 0", x, looks=(5, 8, 12)).comparisons for x in (values, longer)]
    assert pooled[0] == pooled[1]


def test_an_open_verdict_says_how_many_seeds_would_settle_it():
    noise = (NOISE[0, :10] - NOISE[0, :10].mean()) / NOISE[0, :10].std(ddof=1)
    judgement = judged(ABOVE, {"a": noise + 0.3, "b": 0 * noise + NOISE[1, :10] / 1e6})
    by_hand = ((stats.norm.isf(0.005) + stats.norm.ppf(0.8)) / 0.3) ** 2
    assert by_hand < judgement.needs < by_hand + 15
    assert f"about {judgement.needs} seeds in all" in judgement.outlook


def test_a_slow_path_that_the_seeds_did_draw_is_not_put_down_to_the_machine():
    values = {
        "a": [5 if seed % 5 == 0 else 1 for seed in range(20)] + NOISE[0, :20] / 100,
        "b": 2 + NOISE[1, :20] / 100,
    }
    design, results = study(values)
    design = replace(design, metrics={"y": Metric("minimize", timing=True)})
    assert judge(parse_prediction(f"{A} < {B}", design), results, design).verdict == "mixed"


@pytest.mark.parametrize(
    "prediction",
    [
        "rank(y, method=1) < rank(y, method=2)",
        "rank(y, method=1) <= 1.2",
        "slope(y, method) < 0",
        "corr(y, method) < 0",
        "max(mean(y, method=m) for m in [1] if mean(y, method=m) > 0) > mean(y, method=2)",
    ],
)
def test_no_function_lets_a_side_win_by_skipping_the_hard_seeds(prediction):
    values = {}
    for dataset, (own, other) in enumerate(NOISE[:2, :70].T.reshape(7, 10, 2).transpose(0, 2, 1)):
        values[1, dataset] = [*(96 + own[:6] / 10), None, None, None, None]
        values[2, dataset] = [*(99 + other[:6] / 10), *(60 + other[6:])]
    judgement = judged(prediction, values, on_failure="exclude")
    assert judgement.verdict == "unsupported"
    assert msgspec.json.encode(judgement)


def test_a_steady_case_among_varying_ones_is_not_said_of_them_all():
    values = {"a": [3.0] * 5, "b": 2 + NOISE[0, :5] / 10}
    assert judged(f"{A} > 1 and {B} > 1", values).note.startswith("in some of its cases every seed")
    assert judged(f"{A} > 1 and {A} > 2", values).note.startswith("every seed")
