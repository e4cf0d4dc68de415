"""An interval in the prose is at 95%, as in figures, unless that would seem to belie a verdict."""

import pytest

from evigraph_events.task import Stated
from evigraph_paper.draft import Passage, parse_markup
from evigraph_paper.placeholders import fill
from evigraph_paper.sources import Sources
from tests.support.papers import finished, mean

RAW, STANDARD, ROBUST = (mean(method, "digits") for method in ("raw", "standard", "robust"))


def interval(prediction, expression):
    run = finished(hypotheses=(Stated("H1", "It is so.", prediction),))
    sources = Sources(run.state.research, run.blobs)
    passage = Passage("discussion", parse_markup("{{" + expression + " | interval}}"))
    spans = fill(passage, sources)
    return "".join(span.text for span in spans), spans[2].trace.value


def test_a_verdicts_interval_stands_in_only_where_the_usual_one_would_belie_it():
    text, (usual, _) = interval(f"{RAW} > {ROBUST}", f"{RAW} - {ROBUST}")
    assert "95% interval" in text
    narrow = f"{RAW} - {ROBUST} > {usual + 0.001}"
    text, (low, high) = interval(narrow, f"{RAW} - {ROBUST}")
    assert "90% interval" in text and low > usual + 0.001
    assert interval(narrow, f"{ROBUST} - {RAW}")[1] == (-high, -low)


def test_a_percentage_has_its_interval_in_percent():
    text, (low, high) = interval(f"{RAW} > {ROBUST}", f"{RAW} |percent")
    assert text.endswith(f"% (95% interval {100 * low:.1f} to {100 * high:.1f}%)")


@pytest.mark.parametrize(
    "prediction", [f"abs({RAW} - {STANDARD}) < 0.05", f"max({RAW}, {ROBUST}) - {STANDARD} > 0"]
)
def test_a_difference_does_not_take_the_interval_of_a_gap_or_a_maximum(prediction):
    text, (low, high) = interval(prediction, f"{STANDARD} - {RAW}")
    assert "95% interval" in text and low < 0 < high
