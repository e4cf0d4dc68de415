"""What each kind of figure shows, and what code plots where nobody chose."""

import io
import math
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from PIL import Image

from evigraph_events.effects import Failed
from evigraph_events.errors import InputError
from evigraph_events.exhibits import ReferenceLine, Variable
from evigraph_events.study import Metric
from evigraph_events.task import Stated
from evigraph_paper.document import plain_text
from evigraph_paper.exhibits.figures import figure
from evigraph_paper.plots.drawing import draw
from evigraph_paper.plots.looks import looks
from evigraph_paper.plots.ranks import cliques
from evigraph_paper.release import paper_markdown, released_document
from evigraph_paper.sources import Sources
from tests.support.exhibits import (
    AT_100,
    BY,
    DIFFICULTY,
    KINDS,
    PENALTY,
    SIZES,
    WINE,
    cell,
    error,
    sources,
    spec,
    study,
)
from tests.support.papers import HYPOTHESES, finished, noise, scaling


def made(wanted):
    return figure(KINDS[wanted] if isinstance(wanted, str) else wanted, sources().main, None)


def figures(run):
    assert run.state.status == "ready", run.state.reason
    return released_document(run.state, run.blobs).figures


def measured(metric, **condition):
    return [cell(condition, seed)[metric] for seed in range(5)]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_drawn_with_every_mark_inside_the_image_and_traced(kind):
    shown = made(kind)
    places = draw(shown.plot, "svg").places
    assert len(places) == sum(len(panel.marks) for panel in shown.plot.panels) > 0
    assert all(0 < x < 1 and 0 < y < 1 and shown.sources[at].conditions for at, x, y in places)
    assert "_" not in plain_text(shown.caption) + repr(shown.plot.palette)


def test_the_fonts_have_subscripts_and_symbols():
    (shown,) = figures(finished(design={"names": {"accuracy": "log₁₀ R² of λ ≥ √n ∈ x⁻¹"}}))
    glyphs = re.findall(r'<path id="(\w+)-', draw(shown.plot, "svg").image.decode())
    assert glyphs and not [font for font in glyphs if font.startswith("LastResort")]


def test_a_mark_is_reported_where_it_is_drawn():
    drawn = draw(made("points").plot, "png")
    image = Image.open(io.BytesIO(drawn.image)).convert("RGB")
    for _, x, y in drawn.places:
        pixel = image.getpixel((x * image.width, y * image.height))
        assert max(pixel) - min(pixel) > 100


def test_lines_hold_the_means_at_their_numbers_on_shared_axes():
    panels = made("lines").plot.panels
    assert [panel.title for panel in panels] == [name.title() for name in DIFFICULTY]
    assert {(panel.x.log, panel.y.log, panel.scale) for panel in panels} == {
        (True, True, "Test error")
    }
    for panel, dataset in zip(panels, DIFFICULTY, strict=True):
        for series, method in zip(panel.series, PENALTY, strict=True):
            for mark, n in zip(series.marks, SIZES, strict=True):
                values = measured("test_error", method=method, dataset=dataset, n_train=n)
                assert (mark.x, mark.y) == (n, pytest.approx(sum(values) / 5))
                assert mark.y_range[0] < mark.y < mark.y_range[1]


def test_differences_leave_out_the_baseline():
    plot = made("differences").plot
    (panel,) = plot.panels
    assert [series.label for series in panel.series] == ["Ridge fit", "Early stop"]
    assert panel.y.lines == ((0, ""),)
    ridge, plain = (
        measured("test_error", method=m, dataset="wine", n_train=100)
        for m in ("ridge_fit", "plain_fit")
    )
    assert panel.series[0].marks[0].y == pytest.approx((sum(ridge) - sum(plain)) / 5)


def test_a_difference_is_never_pooled_with_the_baselines_own_zero():
    against = {"x": "dataset", "against": {"method": "plain_fit"}}
    with pytest.raises(InputError, match="one level besides the baseline"):
        made(spec("test_error", where=AT_100, **against))
    two = AT_100 | {"method": ("plain_fit", "ridge_fit")}
    (panel,) = made(spec("test_error", where=two, **against)).plot.panels
    placed = made("differences").plot.panels[0].series[0]
    assert [mark.y for mark in panel.marks] == [mark.y for mark in placed.marks]
    assert panel.y.label == "Difference in test error: ridge fit minus plain fit"


def test_a_level_has_one_colour_in_all_of_a_papers_figures():
    run = study(design={"figures": (KINDS["differences"], KINDS["lines"])})
    first, second = (looks(each.plot) for each in figures(run))
    assert first.items() <= second.items()
    assert len({look["color"] for look in second.values()}) == 3


def test_a_distribution_and_a_scatter_plot_hold_single_cells():
    at = {"method": "plain_fit", "dataset": "wine", "n_train": 100}
    dots = made("distribution").plot.panels[0].series[0].marks
    assert [mark.y for mark in dots if mark.x == 0] == sorted(measured("test_error", **at))
    pairs = set(zip(measured("fit_time", **at), measured("test_error", **at), strict=True))
    assert pairs < {(mark.x, mark.y) for mark in made("scatter").plot.panels[0].series[0].marks}


def test_a_heat_map_has_each_value_in_its_row_and_column():
    panel = made("heatmap").plot.panels[1]
    for mark in panel.marks:
        dataset, n = panel.y.categories[mark.y].lower(), int(panel.x.categories[mark.x])
        assert mark.value == pytest.approx(error("ridge_fit", dataset, n), rel=0.2)


def test_a_curve_is_the_mean_of_its_cells():
    marks = made("curves").plot.panels[0].series[0].marks
    assert (marks[3].x, marks[3].y) == (4, pytest.approx(1 + (2 + 2 / 9) / 4))


def test_the_critical_difference_is_nemenyis():
    (panel,) = made("ranks").plot.panels
    assert [mark.y for mark in panel.marks] == [3, 1, 2]
    # 2.343 is the tabulated value for three classifiers (Demšar 2006, table 5a).
    assert panel.critical_difference == pytest.approx(2.343 * math.sqrt(3 * 4 / (6 * 20)), abs=1e-3)
    assert cliques([1, 1.4, 1.9, 2.2, 4], 1) == [(1, 1.9), (1.4, 2.2)]


def test_an_expression_is_evaluated_at_each_point():
    marks = [mark for panel in made("expression").plot.panels for mark in panel.marks]
    assert [mark.y for mark in marks] == pytest.approx([-0.5] * 12, abs=0.05)
    ratio = Variable(
        'mean(test_error, method="ridge_fit") / mean(test_error, method="plain_fit")', "ratio"
    )
    (panel,) = made(spec(ratio, x="n_train", where=WINE)).plot.panels
    assert [mark.y for mark in panel.marks] == pytest.approx([0.5] * 5, abs=0.1)


@pytest.mark.parametrize(
    ("wanted", "told"),
    [
        (spec("test_error", x="method", where=AT_100), "Values are pooled over data set."),
        (spec("test_error", x="method", where=AT_100), "All values are with n train = 100."),
        (
            spec("test_error", x="n_train", where={"n_train": (10, "30")}),
            "Not shown: n train = 100, n train = 300 and",
        ),
        (
            replace(KINDS["differences"], where={"method": ("plain_fit", "ridge_fit")}),
            "Not shown: early stop.",
        ),
        (spec("fit_time", x="method", panels=("n_train",), log=()), "its own scale"),
    ],
)
def test_the_caption_says_what_the_reader_cannot_see(wanted, told):
    assert told in plain_text(made(wanted).caption)


@pytest.mark.parametrize(
    ("wanted", "told"),
    [
        (spec("test_eror", x="method"), 'did you mean "test_error"'),
        (spec("test_error", x="methods"), 'did you mean "method"'),
        (spec("test_error"), "`x` must name a factor"),
        (spec("test_error", x="method", **BY), "placed twice"),
        (spec("test_error", x="method", where={"dataset": ("red",)}), 'no level "red"'),
        (spec("test_error", x="method", where={"dataset": ("wine", "iris")}), "keep one level"),
        (spec("test_error", x="method", panels=("dataset", "n_train")), "20 panels"),
        (spec("test_error", x="method", kind="differences"), "need `against`"),
        (spec("test_error", x="method", kind="heatmap"), "one factor under `by`"),
        (spec("error_spread", x="method", kind="distribution"), "cannot show"),
        (spec('mean(fit_time, dataset="wine")', x="method"), "needs a label"),
        (
            spec(Variable('mean(fit_time, dataset="iris")', "t"), x="method", where=WINE),
            "fixes data",
        ),
        (spec("fit_time", x="n_train", lines=(ReferenceLine("diagonal"),)), "has a diagonal"),
        (spec("0.97 + 0", x="method"), "reads no metric"),
        (spec("mean(fit_time) * 2", x="method"), "needs a label"),
        (spec(Variable("log(-mean(fit_time))", "l"), x="method"), "would be empty"),
        (spec("test_error", x="method", lines=(ReferenceLine("x", 1),)), "must be on y"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_what_to_change(wanted, told):
    with pytest.raises(InputError, match=told):
        made(wanted)


def test_code_puts_the_numeric_factor_along_x_and_the_methods_on_shared_axes():
    first, curve = figures(study())
    panel = first.plot.panels[0]
    assert (first.plot.style, panel.x.label, panel.x.log) == ("lines", "n train", True)
    assert (len(first.plot.panels), len(panel.series)) == (4, 3)
    assert plain_text(first.caption).startswith("For each of the four settings compared, mean test")
    assert curve.plot.panels[0].y.label == "Train loss"


@pytest.mark.parametrize(
    ("prediction", "style", "y"),
    [
        (
            'mean(fit_time, method="ridge_fit") > mean(fit_time, method="plain_fit")',
            "lines",
            "Fit time in ms",
        ),
        (
            'slope(log(test_error), log(n_train), method="ridge_fit", dataset="wine") < -0.4',
            "lines",
            "Test error",
        ),
        ('corr(test_error, fit_time, dataset="wine") < 0', "scatter", "Test error"),
        ('rank(test_error, method="ridge_fit") < 1.5', "ranks", "Mean rank in test error"),
        ("median(test_error, n_train=10) > 0.1", "lines", "Median test error"),
    ],
)
def test_code_plots_what_the_hypothesis_reads(prediction, style, y):
    plot = figures(study((Stated("H1", "So.", prediction),)))[0].plot
    assert plot.style == style and plot.panels[0].y.label.startswith(y)


def test_an_interval_that_runs_off_the_axis_is_owned_up_to():
    def cell(condition, seed):
        return {"score": condition["k"] + noise(condition, seed, 0.01 if condition["k"] else 90)}

    design = {"factors": {"k": tuple(range(9))}, "metrics": {"score": Metric("maximize")}}
    run = finished(cell, design=design, hypotheses=(Stated("H1", "So.", "mean(score, k=1) > 0"),))
    assert "go on beyond it" in plain_text(figures(run)[0].caption)
    assert "go on beyond it" not in plain_text(made("lines").caption)


def test_a_caption_never_tells_of_other_means_than_those_drawn():
    def cell(condition, seed):
        if condition["method"] == "raw" and seed > 4:
            return Failed("diverged")
        return {
            "accuracy": (0.3 if seed > 4 else 0.9)
            + 0.05 * (condition["method"] == "standard")
            + noise(condition, seed)
        }

    design = {
        "factors": {"method": ("raw", "standard")},
        "metrics": {"accuracy": Metric("maximize")},
    }
    design |= {"seeds": tuple(range(8)), "on_failure": "exclude"}
    wins = Stated("H1", "So.", "mean(accuracy, method=standard) > mean(accuracy, method=raw)")
    (shown,) = figures(finished(cell, design=design, hypotheses=(wins,)))
    raw, standard = shown.plot.panels[0].marks
    assert raw.y > standard.y
    assert "is higher" not in plain_text(shown.caption) and "shared" in plain_text(shown.caption)


def test_values_that_would_pool_over_unlike_levels_are_refused():
    def cell(condition, seed):
        is_hole = condition == {"method": "robust", "dataset": "digits"}
        return Failed("diverged") if is_hole else scaling(condition, seed)

    run = finished(
        cell,
        design={"on_failure": "exclude"},
        hypotheses=HYPOTHESES[:1] + HYPOTHESES[2:] + (Stated("H4", "So.", "failure_rate() < 0.9"),),
    )
    with pytest.raises(InputError, match="unlike levels of dataset"):
        figure(spec("accuracy", x="method"), Sources(run.state.research, run.blobs).main, None)


@given(
    st.lists(st.sampled_from([0, 5e-324, 1e-300, -1e-9, 0.5, 1, 1e300]), min_size=4, max_size=4),
    st.sampled_from(["lines", "points", "heatmap", "distribution"]),
    st.sampled_from([None, ("y",)]),
)
@example([1, 1, 1, 1], "heatmap", ("y",))
@example([0, 5e-324, 1, 1], "lines", ("y",))
@example([1e-300, 1e300, 1, 1], "lines", None)
@settings(max_examples=20)
def test_any_values_can_be_drawn_and_levels_that_differ_in_case_stay_apart(values, kind, log):
    run = finished(
        lambda c, seed: {"score": values[2 * (c["m"] == "adam") + c["k"]] * (1 + seed / 99)},
        design={
            "factors": {"m": ("adam", "Adam"), "k": (0, 1)},
            "metrics": {"score": Metric("report")},
            "figures": (spec("score", x="k", by=("m",), kind=kind, log=log),),
            "ties_expected": True,
        },
        hypotheses=(Stated("H1", "So.", "failure_rate() < 0.9"),),
    )
    (shown,) = figures(run)
    assert ("adam", "Adam") in (shown.plot.palette, shown.plot.panels[0].y.categories)
    assert draw(shown.plot, "svg").places


def test_among_too_many_levels_the_baseline_that_a_prediction_names_is_drawn():
    run = finished(
        lambda condition, seed: {"score": int(condition["method"][1:]) + noise(condition, seed)},
        design={
            "factors": {"method": tuple(f"m{n}" for n in range(90))},
            "metrics": {"score": Metric("maximize")},
        },
        hypotheses=(Stated("H1", "So.", "mean(score, method=m89) > mean(score, method=m0)"),),
    )
    assert figures(run)[0].plot.panels[0].x.categories == ("m89", "m0")


def test_the_tasks_figures_and_names_take_the_place_of_codes():
    names = {"test_error": "error on new data", "n_train": "training points", "ridge_fit": "ridge"}
    run = study(design={"figures": (KINDS["tradeoff"],), "names": names})
    (shown,) = figures(run)
    assert (shown.plot.panels[0].y.label, shown.plot.palette[1]) == ("Error on new data", "Ridge")
    assert "Figure 1 shows error on new data against fit time" in paper_markdown(
        run.state, run.blobs
    )


def test_a_reference_line_gives_its_value_once():
    lines = tuple(ReferenceLine("y", *own) for own in [(0.1, "+0.1"), (0.2, "chance")])
    (panel,) = made(spec("test_error", x="method", lines=lines)).plot.panels
    assert panel.x.lines + panel.y.lines == ((0.1, "+0.1"), (0.2, "Chance (0.2)"))
