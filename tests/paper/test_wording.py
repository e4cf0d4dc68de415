import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from evigraph_analysis.expressions import tree
from evigraph_events.study import Design, Metric
from evigraph_paper.wording.cases import cases_of
from evigraph_paper.wording.claims import claim_sentence
from evigraph_paper.wording.names import apart, level_name, metric_name, name_faults, number
from tests.support.results import judged, study

DESIGN = Design(
    {"method": ("raw", "k_nn", "rf"), "k": (1, 5), "penalty": ("raw", "l2")},
    {"test_ece": Metric("minimize")},
    (0,),
    descriptions={"rf": "random forest", "raw": "Leaves the features as they are. No scaling."},
)


@pytest.mark.parametrize(
    ("changes", "factor", "level", "name"),
    [
        ({}, "method", "rf", "random forest"),
        ({}, "method", "raw", "raw"),
        ({}, "method", "k_nn", "k nn"),
        ({}, "k", 5, "k = 5"),
        ({"descriptions": {"rf": "a model", "raw": "a model"}}, "method", "rf", "rf"),
        ({"names": {"rf": "forest"}}, "method", "rf", "forest"),
        ({"names": {"k": "neighbours"}}, "k", 5, "neighbours = 5"),
        ({"names": {"raw": "unscaled", "penalty=raw": "none"}}, "penalty", "raw", "none"),
        ({"names": {"raw": "unscaled", "penalty=raw": "none"}}, "method", "raw", "unscaled"),
    ],
)
def test_a_level_has_its_given_name_or_a_short_description(changes, factor, level, name):
    assert level_name(factor, level, replace(DESIGN, **changes)) == name


@pytest.mark.parametrize(
    ("names", "told"),
    [({"test_eec": "ECE"}, 'did you mean "test_ece"'), ({"k_nn": "random forest"}, "two things")],
)
def test_a_name_must_stand_for_one_thing(names, told):
    assert [told in fault for _, fault in name_faults(names, [DESIGN])] == [True]


A, B = "mean(y, method=a)", "mean(y, method=b)"
VALUES = {"a": [0.9, 0.85, 0.95], "b": [0.6, 0.6, 0.6]}
OBSERVED = (
    "Across 3 seeds, the mean y is 0.900 for a and 0.600 for b: a difference of 0.300 (90% "
    "interval 0.216 to 0.384; higher on 3 of 3 seeds)."
)


def claim(prediction, values=VALUES, **keys):
    prediction = prediction.format(A=A, B=B)
    return claim_sentence(prediction, judged(prediction, values), study(values)[0], **keys)


@pytest.mark.parametrize(
    ("margin", "verdict"), [(0.1, "supported"), (0.5, "contradicted"), (0.25, "inconclusive")]
)
@pytest.mark.parametrize("form", ["{A} - {B} >= c", "c <= {A} - {B}", "{A} >= {B} + c"])
def test_a_claim_tells_what_was_seen_and_then_how_the_prediction_fared(form, margin, verdict):
    assert claim(form.replace("c", str(margin))).startswith(
        f"{OBSERVED} The prediction, a difference of at least {margin}, is {verdict}."
    )


@pytest.mark.parametrize(
    ("prediction", "told"),
    [
        ("{A} < {B}", f"{OBSERVED} The prediction, that the first is lower, is contradicted."),
        ("not {A} > {B}", "The prediction, that the first is no higher, is contradicted."),
        (
            "0.5 > {A}",
            "the mean y for a is 0.900 (90% interval 0.816 to 0.984). The "
            "prediction, a value below 0.5, is contradicted.",
        ),
        ("({A} - {B}) / {A} > 0.1", "0.600 for b and 0.900 for a: a relative change of −0.333"),
        ("({A} - {B}) / {A} > 0.1", "a relative change below −0.1, is supported"),
        (
            "{B} * 1.2 <= {A}",
            "a ratio of 1.50 (90% interval 1.36 to 1.64; higher on 3 of 3 seeds). The "
            "prediction, a ratio of at least 1.2, is supported.",
        ),
        ("abs({A} - {B}) < 0.02", "a gap below 0.02, is contradicted"),
    ],
)
def test_a_simple_comparison_gets_a_sentence(prediction, told):
    assert told in claim(prediction)


FORMS = [
    "{A} R {B}",
    "{A} + C R {B}",
    "C R {A} - {B}",
    "abs({A} - {B}) R C",
    "{A} / {B} R C",
    "{A} R C * {B}",
    "C * {B} R {A}",
    "({A} - {B}) / {B} R C",
    "({B} - {A}) / {B} R C",
    "({A} - {B}) / abs({B}) R C",
    "1 - {A} / {B} R C",
    "max({A}, {B}) R C * {B}",
    "({A} + 1) / ({B} - 9) R C",
    "{A} R C * ({B} - 9)",
    "C R {A} * {B}",
]
MEANS = st.sampled_from([-7.3, -2.1, -0.4, 0.6, 1.9, 5.2])


@given(st.sampled_from(FORMS), st.sampled_from("<>"), st.sampled_from([-1.5, 0.3, 2]), MEANS, MEANS)
def test_the_stated_effect_meets_the_stated_need_just_where_the_comparison_holds(
    form, sign, c, a, b
):
    values = {"a": [a, a + 0.01, a - 0.02], "b": [b + 0.02, b, b - 0.03]}
    prediction = form.replace("R", sign).replace("C", f"({c})").format(A=A, B=B)
    (case,) = cases_of(judged(prediction, values), study(values)[0])
    effect = case.effect
    assert tree.TESTS[effect.relation](effect.value, effect.threshold) == case.record.holds
    assert effect.low is None or effect.high is None or effect.low <= effect.value <= effect.high


@given(st.lists(st.floats(0.05, 30), min_size=12, max_size=12), st.sampled_from([1.2, 2, 3]))
def test_the_stated_interval_clears_the_threshold_just_where_the_verdict_is_settled(drawn, times):
    values = {"a": [3 * x + 1 for x in drawn[:6]], "b": [x / 2 + 1 for x in drawn[6:]]}
    (case,) = cases_of(judged(f"{A} >= {times} * {B}", values), study(values)[0])
    effect = case.effect
    if effect.low is not None and effect.high is not None and effect.low < effect.high:
        assert (effect.low <= effect.threshold <= effect.high) == (case.record.verdict == "mixed")


def test_an_open_claim_says_what_is_ruled_out_and_what_would_settle_it():
    assert claim("{A} - {B} >= 0.25").endswith(
        "A difference below 0.216 or above 0.384 is ruled out; if the effect is as large as it "
        "looks, about 15 seeds in all would settle it."
    )
    sentence = claim("abs({A} - {B}) < 0.03", {"a": [1, 1.1, 0.95], "b": [1, 1, 1]})
    assert "90% interval 0 to 0.145" in sentence
    assert "A gap above 0.145 is ruled out" in sentence


def test_what_cannot_be_assessed_says_why():
    assert claim("{A} > {B}", {"a": [0.9], "b": [0.6]}) == (
        "With one seed, the mean y is 0.900 for a and 0.600 for b: a difference of 0.300. The "
        "prediction, that the first is higher, is not assessable, because a condition has only "
        "one seed, which shows no noise."
    )


def test_advice_on_the_task_is_for_the_user_and_not_for_the_paper():
    values = {"a": [0.9] * 3, "b": [0.6] * 3}
    assert "`deterministic: true`" in claim("{A} > {B}", values)
    assert claim("{A} > {B}", values, in_paper=True).endswith("which leaves no bound.")


def test_any_other_prediction_is_quoted_and_its_odd_case_is_named():
    values = {"a": [0.9, 0.85, 0.95], "b": [0.6, 0.59, 0.61], "c": [0.8, 0.81, 0.82]}
    prediction = "all(mean(y, method=m) > 0.75 for m in method)"
    assert claim(prediction, values) == (
        f"Across 3 seeds, the prediction `{prediction}` is contradicted. Of its 3 comparisons, 2 "
        "hold beyond noise and 1 fails beyond noise. The one that fails: mean y for b (needs a "
        "value above 0.75)."
    )
    assert "the prediction is contradicted" in claim(prediction, values, in_paper=True)


def test_a_case_that_an_if_leaves_out_is_not_said_to_fail():
    prediction = "all(mean(y, method=m) > 0.8 for m in method if mean(y, method=m) > 0.7)"
    assert claim(prediction, {"a": [0.9, 0.91, 0.92], "b": [0.6, 0.61, 0.6]}).endswith("supported.")


def test_a_ratio_is_only_ever_that_of_the_statistics():
    assert "a difference of its sides of 0.300" in claim("2 * {A} > 2.5 * {B}")


def test_one_slow_run_does_not_hide_a_large_speed_up():
    sentence = claim("{A} / {B} >= 2", {"a": [10] * 5, "b": [1, 0.1, 0.1, 0.1, 0.1]})
    assert sentence.endswith("a ratio of at least 2, is supported.")


@given(st.lists(st.floats(-1e6, 1e6), min_size=2, max_size=4), st.floats(1e-9, 1))
def test_values_that_differ_are_printed_apart(values, step):
    values = [*{float(f"{x:.10g}") for x in (*values, values[0] * (1 + step))}]
    assert len({number(value, apart(values)) for value in values}) == len(values)


@pytest.mark.parametrize(
    ("metric", "name"),
    [
        ("seconds", "time in seconds"),
        ("latency_ms", "latency in milliseconds"),
        ("tokens_per_sec", "tokens per sec"),
    ],
)
def test_a_unit_of_time_is_spelt_out(metric, name):
    assert metric_name(metric, DESIGN) == name


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.97, "0.970"),
        (-0.012345, "−0.0123"),
        (3.0, "3"),
        (99.96, "100"),
        (1234567.8, "1,234,568"),
        (1.5e-7, "1.5e−7"),
        (1e20, "1e20"),
        (-0.0, "0"),
    ],
)
def test_numbers_have_three_digits(value, text):
    assert number(value) == text
