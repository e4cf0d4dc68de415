import contextlib
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.expression import ExpressionError, parse, parse_prediction
from evigraph_events.study import Design, Metric

DESIGN = Design(
    {"method": ("raw", "standard"), "dataset": ("wine", "digits"), "lambda": (0.0001, 1, -2)},
    {name: Metric("maximize") for name in ("accuracy", "val/acc", "top-1", "µ loss")},
    (0, 1),
)


def term(text):
    return parse(text, DESIGN).term


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("mean(accuracy, lambda=1e-4)", 'mean(accuracy, **{"lambda": 0.0001})'),
        ('mean(accuracy, lambda="1e-4")', "mean(accuracy, lambda=0.0001)"),
        ("mean(accuracy, lambda=1.0)", "mean(accuracy, lambda=1)"),
        ("mean(val/acc) - mean(top-1)", 'mean("val/acc") - mean("top-1")'),
        ("std(µ loss, method=raw)", 'std("µ loss", method="raw")'),
        ("mean(accuracy)\n  − 1 ≥ 0\n", "mean(accuracy) - 1 >= 0"),
        ("mean(accuracy, method=“raw”)", 'mean(accuracy, method="raw")'),
        ('failure_rate(method="raw")', 'mean(failure_rate, method="raw")'),
        ("0 < mean(top-1) < 1", "0 < mean(top-1) and mean(top-1) < 1"),
        (
            "max(mean(top-1, lambda=x) for x in lambda if x < 1)",
            "max(mean(top-1, lambda=0.0001), mean(top-1, lambda=-2))",
        ),
        (
            'all(mean(k, method=m) > 0 for k, m in [(accuracy, "raw"), (top-1, "standard")])',
            'mean(accuracy, method="raw") > 0 and mean(top-1, method="standard") > 0',
        ),
        (
            "count(d for d in dataset if mean(top-1, dataset=d) > 0)",
            "count(mean(top-1, dataset=d) > 0 for d in dataset)",
        ),
    ],
)
def test_ways_of_writing_one_thing_mean_the_same(text, same):
    assert term(text) == term(same)


@pytest.mark.parametrize(
    ("text", "said", "spot"),
    [
        ("mean(acuracy) > 0", 'did you mean "accuracy"', "acuracy"),
        ("mean(val/ac) > 0", 'did you mean "val/acc"', "val/ac"),
        ('mean(µ loss, metod="raw")', 'did you mean "method"', 'metod="raw"'),
        ('mean(top-1, dataset="Wine")', 'did you mean "wine"', '"Wine"'),
        ("mean(accuracy, lambda=0.5)", "it has 0.0001, 1, -2", "0.5"),
        ('any(mean(top-1, method=m) > 0 for m in method if m != "rwa")', '"raw"', '"rwa"'),
        ("any(mean(top-1, dataset=d) > 0 for d in datasets)", '"dataset"', "datasets"),
        ("sum(mean(top-1, dataset=d) > 0 for d in dataset)", 'did you mean "count"', "sum"),
        ("accuracy > 0.5", "write mean(accuracy)", "accuracy"),
        ("mean(accuracy, seed=0)", "covers every seed", "seed=0"),
        ('mean(accuracy, method=["raw"])', "one level", '["raw"]'),
        ("mean(accuracy) and mean(top-1) > 0", "this is a number", "mean(accuracy)"),
        ("mean(accuracy) > 0 # high", "no comment", "#"),
        ("mean(accuracy) > 1e999", "too large", "1e999"),
        ("mean(accuracy) = 1", "cannot be read", "="),
    ],
)
def test_an_error_points_at_the_spot_and_names_the_way_out(text, said, spot):
    with pytest.raises(ExpressionError) as error:
        parse(text, DESIGN)
    message, shown, marks = str(error.value).splitlines()
    assert said in message
    assert shown[marks.index("^") : len(marks)] == spot


@pytest.mark.parametrize("form", ["{} > {}", "{} - {} > 0.1", "abs({} / {}) > 1"])
def test_sides_that_pool_over_different_levels_are_refused(form):
    text = form.format(
        'mean(top-1, method="raw")', 'mean(top-1, method="standard", dataset="wine")'
    )
    with pytest.raises(ExpressionError, match='"wine", "digits", the other only "wine"'):
        parse(text, DESIGN)


def test_a_generator_over_all_levels_may_face_a_pool():
    assert term("max(mean(top-1, method=m) for m in method) > mean(top-1)")


@pytest.mark.parametrize("text", ["mean(accuracy)", "1 < 2", "any(1 > 0 for m in method)", ""])
def test_a_prediction_is_a_truth_value_about_results(text):
    with pytest.raises(ExpressionError):
        parse_prediction(text, DESIGN)


def test_it_knows_what_it_reads_in_grid_order():
    text = "mean(top-1, method=standard, lambda=1) > mean(accuracy, method=raw, lambda=1)"
    expression = parse(text, DESIGN)
    assert expression.metrics == ("accuracy", "top-1")
    assert expression.conditions == tuple(c for c in DESIGN.conditions() if c["lambda"] == 1)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("1 + " * 6000 + "1", "characters"),
        ("1 + " * 3000 + "1", "nests"),
        ("-" * 10_000 + "1", "nests"),
        ("(" * 500 + "1" + ")" * 500, "nested"),
        ("max(x for x in [mean(top-1)]" + " for x in [abs(x)]" * 500 + ")", "nests"),
        ("any(mean(top-1) > 0" + " for x in lambda" * 30 + ")", "unroll"),
        ("max(x for x in [mean(top-1)]" + " for x in [x + x]" * 40 + ")", "unroll"),
    ],
)
def test_what_is_too_large_is_refused(text, said):
    with pytest.raises(ExpressionError, match=said):
        parse(text, DESIGN)


@given(st.text(min_size=1), st.text(min_size=1), st.text() | st.integers() | st.booleans())
def test_a_statistic_can_be_written_for_any_names(metric, factor, level):
    design = Design({factor: (level,)}, {metric: Metric("maximize")}, (0,))
    text = tree.statistic_text("mean", metric, {factor: level})
    assert parse(text, design).term == tree.Statistic("mean", metric, ((factor, level),))


PIECES = (
    "mean( max( any( count( abs( ) ) , [ ] for x in if method lambda accuracy val/acc = == > - "
    "** * . : := 1 'raw' not and { } f' __class__ await yield \\ \0"
)


@given(st.lists(st.sampled_from(PIECES.split()), max_size=12).map(" ".join) | st.text())
def test_any_text_parses_or_is_refused(text):
    with contextlib.suppress(ExpressionError):
        assert isinstance(term(text), tree.Term)


@given(
    st.sampled_from(
        [
            "open({path}, 'w')",
            "__import__('pathlib').Path({path}).touch()",
            "(lambda: open({path}, 'w'))()",
            "eval('open(' + repr({path}) + ', \"w\")')",
            'f\'{{open(r"{bare}", "w")}}\'',
        ]
    ),
    st.sampled_from(
        [
            "{}",
            "mean({})",
            "mean(accuracy, method={})",
            "mean(accuracy, **{})",
            "mean(accuracy) > 0 or {}",
            "any(x for x in {})",
            "any(mean(accuracy) > 0 for x in [{}])",
            "any(mean(accuracy) > 0 for x in method if {})",
        ]
    ),
)
def test_no_text_is_executed(tmp_path, payload, place):
    path = tmp_path / "made"
    with pytest.raises(ExpressionError):
        parse(place.format(payload.format(path=repr(str(path)), bare=path)), DESIGN)
    assert not path.exists()


def test_parsing_imports_nothing_heavy():
    code = "import sys, evigraph_analysis.expressions.expression; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
