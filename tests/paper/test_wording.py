import itertools

import pytest
from msgspec.structs import replace

from evigraph_events.study import Design, Metric
from evigraph_paper.wording.claims import claim_sentence, in_words
from evigraph_paper.wording.names import metric_name, number
from tests.support.results import judged, study

DESIGN = Design(
    {"method": ("raw", "knn", "rf"), "dataset": ("wine", "iris"), "k": (1, 5)},
    {"test_ece": Metric("minimize")},
    (0,),
    descriptions={"rf": "random forest", "raw": "Leaves the features as they are. No scaling."},
)
NAMES = {
    "RF": 'mean(test_ece, method="rf", dataset="wine")',
    "RAW": 'mean(test_ece, method="raw", dataset="wine")',
    "rf": 'mean(test_ece, method="rf", dataset=d)',
    "raw": 'mean(test_ece, method="raw", dataset=d)',
    "m": "mean(test_ece, method=m, dataset=d)",
    "o": "mean(test_ece, method=o, dataset=d)",
}
SUBJECT = "the mean test ECE of random forest on wine"


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("{RF}", SUBJECT),
        ("0.5 > {RF}", f"{SUBJECT} is less than 0.5"),
        ("{RF} < {RAW}", f"{SUBJECT} is lower than that of raw"),
        ("not {RF} < {RAW}", f"{SUBJECT} is at least as high as that of raw"),
        ("{RF} - {RAW} >= 0.05", f"{SUBJECT} is at least 0.05 higher than that of raw"),
        ("{RF} + 0.05 < {RAW}", f"{SUBJECT} is more than 0.05 lower than that of raw"),
        ("{RF} >= {RAW} - 0.01", f"{SUBJECT} is no more than 0.01 lower than that of raw"),
        ("({RAW} - {RF}) / {RAW} >= 0.1", f"{SUBJECT} is at least 10% lower than that of raw"),
        ("2 * {RAW} <= {RF}", f"{SUBJECT} is at least 2 times that of raw"),
        ("abs({RF} - {RAW}) < 0.02", f"{SUBJECT} differs from that of raw by less than 0.02"),
        (
            "std(test_ece, method=knn, k=5) < std(test_ece, method=knn, k=1)",
            "the standard deviation of test ECE of knn with k = 5 is lower than that with k = 1",
        ),
        (
            "count({rf} < {raw} for d in dataset) >= 2",
            "on at least 2 of the 2 data sets, the mean test ECE of random forest is lower than "
            "that of raw",
        ),
        (
            "not any(all({m} < 0.1 for d in dataset) for m in method)",
            "for each of the 3 methods, on at least one of the 2 data sets, the mean test ECE is "
            "at least 0.1",
        ),
        (
            "all(max({m} for m in method) - min({m} for m in method) < 0.02 "
            "for d in dataset if {raw} < 0.1)",
            "on each of the 2 data sets where the mean test ECE of raw is less than 0.1, the gap "
            "between the highest and the lowest mean test ECE among the 3 methods is "
            "less than 0.02",
        ),
    ],
)
def test_names_and_direction_come_from_the_expression(form, words):
    assert in_words(form.format(**NAMES), DESIGN) == words


def test_a_description_that_two_levels_share_names_neither():
    design = replace(DESIGN, descriptions={"rf": "a model", "raw": "a model"})
    assert "of rf on wine" in in_words(NAMES["RF"], design)


A, B = "mean(y, method=a)", "mean(y, method=b)"
VALUES = {"a": [0.9, 0.85, 0.95], "b": [0.6, 0.6, 0.6]}
SCOPE = "Across 3 seeds"
EVIDENCE = (
    "(0.900 against 0.600; difference 0.300, 90% interval 0.216 to 0.384; higher on 3 of 3 seeds)."
)


def claim(prediction, values=VALUES):
    return claim_sentence(prediction, judged(prediction, values), *study(values))


@pytest.mark.parametrize(
    ("margin", "statement"),
    [
        (0.1, "the mean y of a is at least 0.1 higher than that of b"),
        (0.5, "the mean y of a is not as much as 0.5 higher than that of b"),
        (0.25, "it is inconclusive whether the mean y of a is at least 0.25 higher than that of b"),
    ],
)
@pytest.mark.parametrize("form", ["{A} - {B} >= {c}", "{c} <= {A} - {B}", "{A} >= {B} + {c}"])
def test_the_claim_follows_the_verdict_however_the_prediction_is_arranged(form, margin, statement):
    assert claim(form.format(A=A, B=B, c=margin)).startswith(f"{SCOPE}, {statement} {EVIDENCE}")


def test_an_open_claim_says_what_is_ruled_out_and_what_would_settle_it():
    assert claim(f"{A} - {B} >= 0.25").endswith(
        "A difference below 0.216 or above 0.384 is ruled out; if the effect is as large as it "
        "looks, about 15 seeds in all would settle it."
    )
    sentence = claim(f"abs({A} - {B}) < 0.03", {"a": [1, 1.1, 0.95], "b": [1, 1, 1]})
    assert "90% interval 0 to 0.145" in sentence
    assert "A gap above 0.145 is ruled out" in sentence


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("({A} - {B}) / {B} >= 0.1", "a is at least 10% lower than that of b, which is negative"),
        ("({A} - {B}) / {B} >= 0.1", "(−200 against −100; relative change −0.997, "),
        ("({B} - {A}) / {B} >= 0.1", "a is not as much as 10% higher than that of b, which is neg"),
        ("({A} - {B}) / abs({B}) <= -0.1", "a is at least 10% lower than that of b (−200 against"),
        ("({A} - {B}) / abs({B}) <= -0.1", "relative change −0.997"),
        ("{A} / {B} > 1.5", "a is more than 1.5 times as far below zero as that of b"),
        ("{A} < 1.5 * {B}", "a is more than 1.5 times as far below zero as that of b"),
    ],
)
def test_a_ratio_of_negative_values_is_worded_the_right_way_round(form, words):
    assert words in claim(form.format(A=A, B=B), {"a": [-200, -203, -198], "b": [-100, -99, -102]})


def test_a_chain_is_worded_link_by_link():
    values = {"a": [3, 3.1, 2.9], "b": [2, 2.1, 2], "c": [1, 1, 1.1], "d": [0, 0.1, 0]}
    for names in ("abc", "abcd"):
        sentence = claim(" > ".join(f"mean(y, method={name})" for name in names), values)
        for first, second in itertools.pairwise(names):
            assert f"the mean y of {first} is higher than that of {second}" in sentence


def test_what_cannot_be_assessed_is_only_described():
    assert claim(f"{A} > {B}", {"a": [0.9], "b": [0.6]}) == (
        "It cannot be assessed whether the mean y of a is higher than that of b, because a "
        "condition has only one seed, which shows no noise. As a description only, with one seed: "
        "0.900 against 0.600; difference 0.300."
    )


def test_a_relative_change_has_the_sign_of_its_words():
    sentence = claim(f"({A} - {B}) / {A} > 0.1")
    assert "b is more than 10% lower than that of a (0.600 against 0.900; " in sentence
    assert "relative change −0.333, 90% interval −0.3" in sentence


def test_a_multiple_is_reported_as_a_ratio():
    evidence = (
        "(0.900 against 0.600; ratio 1.50, 90% interval 1.36 to 1.64; higher on 3 of 3 seeds)."
    )
    for form in ("{A} >= 1.2 * {B}", "{B} * 1.2 <= {A}", "{A} / {B} >= 1.2"):
        assert claim(form.format(A=A, B=B)).endswith(f"1.2 times that of b {evidence}")


def test_one_slow_run_does_not_hide_a_large_speed_up():
    sentence = claim(f"{A} / {B} >= 2", {"a": [10] * 5, "b": [1, 0.1, 0.1, 0.1, 0.1]})
    assert sentence.startswith("Across 5 seeds, the mean y of a is at least 2 times that of b")


@pytest.mark.parametrize(
    ("metric", "name"),
    [
        ("seconds", "time in seconds"),
        ("latency_ms", "latency in milliseconds"),
        ("tokens_per_sec", "tokens per sec"),
    ],
)
def test_a_unit_of_time_is_spelt_out(metric, name):
    assert metric_name(metric) == name


def test_a_refuted_all_counts_the_cases_of_its_negation():
    assert claim(
        "all(mean(y, method=m) > 0.75 for m in method)", VALUES | {"b": [0.6, 0.55, 0.65]}
    ) == (
        f"{SCOPE}, for at least one of the 2 methods, the mean y is at most 0.75 "
        "(observed in 1 of 2 cases, beyond noise in 1; false beyond noise in 1)."
    )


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
