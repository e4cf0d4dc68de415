"""Tables of results."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evigraph_events.exhibits import TableSpec, Variable
from evigraph_events.study import Metric
from evigraph_events.task import Stated
from evigraph_paper.checks.numerals import numerals
from evigraph_paper.checks.quantities import agrees
from evigraph_paper.document import plain_text
from evigraph_paper.exhibits.tables import table
from evigraph_paper.sources import Sources
from tests.support.exhibits import AT_100, WINE, error, sources
from tests.support.papers import failing, finished


def made(*values, **keys):
    return table(TableSpec(tuple(map(Variable, values)), **keys), sources().main, "method")


def texts(row):
    return [plain_text(cell) for cell in row]


def test_a_factor_can_run_across_the_columns_with_the_best_of_each_row_in_bold():
    shown = made("test_error", rows=("dataset",), columns=("method",), where=AT_100)
    assert texts(shown.header) == ["Data set", "Plain fit", "Ridge fit", "Early stop"]
    for dataset, *cells in shown.rows:
        assert [cell[0].style for cell in cells] == ["plain", "strong", "plain"]
        expected = error("ridge_fit", plain_text(dataset), 100)
        assert float(cells[1][0].text) == pytest.approx(expected, rel=0.2)


def test_a_difference_has_its_interval_and_a_label_its_commonest_text():
    at = {"rows": ("method",), "where": WINE | AT_100}
    differences = made("test_error", against={"method": "plain_fit"}, **at)
    assert [texts(row)[0] for row in differences.rows] == ["ridge fit", "early stop"]
    assert (
        texts(differences.rows[0])[1].startswith("−0.0")
        and " to −" in texts(differences.rows[0])[1]
    )
    assert texts(made("best_depth", **at).rows[0]) == ["plain fit", "deep (4 of 5)"]


@given(
    st.sampled_from([1e-7, 0.97, 12.0, 4e5]),
    st.lists(
        st.sampled_from([0, 1e-9, 1e-5, 3e-4, 0.02, 9, 5000]), min_size=2, max_size=5, unique=True
    ),
)
@settings(max_examples=25)
def test_no_difference_is_rounded_away(base, steps):
    run = finished(
        lambda condition, seed: {"score": base * (1 + steps[condition["k"]]) * (1 + seed / 50)},
        design={
            "factors": {"k": tuple(range(len(steps)))},
            "metrics": {"score": Metric("maximize")},
            "ties_expected": True,
        },
        hypotheses=(Stated("H1", "So.", "mean(score, k=0) > 0"),),
    )
    measured = Sources(run.state.research, run.blobs).main
    means = [
        row[1][0] for row in table(TableSpec((Variable("score"),), ("k",)), measured, None).rows
    ]
    printed = [float(mean.text.replace(",", "").replace("−", "-")) for mean in means]
    assert len(set(printed)) == len(steps)
    for mean in means:
        assert agrees(mean.trace.value, numerals(mean.text)[0])


def test_means_over_other_seeds_are_not_ranked():
    run = finished(failing, design={"on_failure": "exclude"})
    spec = TableSpec((Variable("accuracy"),), ("dataset", "method"))
    shown = table(spec, Sources(run.state.research, run.blobs).main, "method")
    assert {row[2][0].style for row in shown.rows} == {"plain"}
    assert "Differences in the text use shared replicates" in plain_text(shown.caption)
