"""An effect has one interval in a paper, and that interval is its own."""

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


def test_a_claims_difference_keeps_its_interval_whichever_way_round():
    text, (low, high) = interval(f"{RAW} > {ROBUST}", f"{RAW} - {ROBUST}")
    assert "90% interval" in text
    assert interval(f"{RAW} > {ROBUST}", f"{ROBUST} - {RAW}")[1] == (-high, -low)


@pytest.mark.parametrize(
    "prediction", [f"abs({RAW} - {STANDARD}) < 0.05", f"max({RAW}, {ROBUST}) - {STANDARD} > 0"]
)
def test_a_difference_does_not_take_the_interval_of_a_gap_or_a_maximum(prediction):
    text, (low, high) = interval(prediction, f"{STANDARD} - {RAW}")
    assert "95% interval" in text and low < 0 < high
