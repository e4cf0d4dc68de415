"""Hypotheses that a model proposes, and the predictions that it gives to the user's."""

import itertools
import re
from collections.abc import Iterator

from pydantic import Field

from evigraph_actors.ask import Reply
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_events.errors import InputError
from evigraph_events.graph.nodes import Hypothesis
from evigraph_events.research import Protocol
from evigraph_events.state import Research
from evigraph_events.study import Design, Study, Supplied
from evigraph_events.task import Task

_CITATION = re.compile(
    r"\w+ et al\b|\[@[^\]]*\]|\\cite|arXiv:\s*\d|doi\.org|\b10\.\d{4,}/"
    r"|[A-Z][a-z]+,? \((?:19|20)\d\d\)|\([A-Z][^()]*, (?:19|20)\d\d\)"
)


class Proposal(Reply):
    statement: str = Field(
        min_length=10, description="One sentence that says what the prediction says."
    )
    prediction: str
    mechanism: str = Field(min_length=10, description="Why it would be so.")
    boundary: str = Field(description="Where it is not expected to hold.")


def citation_faults(*texts: str) -> Iterator[str]:
    for text in texts:
        if found := _CITATION.search(text):
            yield f'"{found[0]}" cites a work; only the gap\'s `source` may name one'


def prediction_faults(prediction: str, design: Design) -> Iterator[str]:
    try:
        parse_prediction(prediction, design)
    except InputError as error:
        yield str(error)


def proposal_faults(proposal: Proposal, design: Design) -> Iterator[str]:
    yield from prediction_faults(proposal.prediction, design)
    yield from citation_faults(proposal.statement, proposal.mechanism, proposal.boundary)


def unused_ids(research: Research) -> Iterator[str]:
    taken = {*(x.id for x in research.registered), *(x.id for x in research.task.stated)}
    return (name for number in itertools.count(1) if (name := f"H{number}") not in taken)


def stated_protocol(task: Task, *, is_late: bool = False) -> Protocol:
    """An experiment that the user has given in full. `is_late` if its results may be known."""
    assert task.source
    is_late = is_late or isinstance(task.source, Supplied)
    hypotheses = (
        Hypothesis(x.id, x.statement, x.prediction or "", "user", True, exploratory=is_late)
        for x in task.hypotheses
    )
    return Protocol(Study(task.design, task.source, task.runtime), (*hypotheses,), task.purpose)
