"""An interval in the prose is at 95%, as in the figures."""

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


def test_a_difference_has_one_interval_whatever_is_predicted_and_whichever_way_round():
    text, (low, high) = interval(f"{RAW} > {ROBUST}", f"{RAW} - {ROBUST}")
    assert "95% interval" in text
    narrow = f"{RAW} - {ROBUST} > {low + 0.001}"
    assert interval(narrow, f"{ROBUST} - {RAW}")[1] == pytest.approx((-high, -low))


def test_a_percentage_has_its_interval_in_percent():
    text, (low, high) = interval(f"{RAW} > {ROBUST}", f"{RAW} |percent")
    assert text.endswith(f"% (95% interval {100 * low:.1f} to {100 * high:.1f}%)")
