"""The hypothesis generator registers the Gap and every prediction, before any cell runs."""

from collections.abc import Iterator, Sequence

import msgspec
from pydantic import Field

from evigraph_actors.ask import Reply, render
from evigraph_actors.handoff import verified
from evigraph_actors.steps.gap import GapProposal, gap_of_task, grounding_faults
from evigraph_actors.steps.hypotheses import (
    Proposal,
    citation_faults,
    prediction_faults,
    proposal_faults,
    stated_protocol,
    unused_ids,
)
from evigraph_actors.steps.joining import stated_across
from evigraph_actors.steps.study_brief import briefing
from evigraph_actors.turn import BlockedError, Turn
from evigraph_events.catalogue import Answer, ExperimentsRegistered, HypothesesRegistered
from evigraph_events.graph.nodes import Hypothesis
from evigraph_events.state import Research
from evigraph_events.study import Design, Supplied, Table
from evigraph_events.task import Stated


class Reading(Reply):
    id: str
    prediction: str
    interpretation: str = Field(
        description="How the statement is read where it cannot be taken literally; else empty."
    )


class Registration(Reply):
    gap: GapProposal
    readings: list[Reading] = Field(description="Predictions for the user's hypotheses.")
    asked: list[Proposal] = Field(max_length=4, description="What the goal itself asks.")
    candidates: list[Proposal] = Field(max_length=3, description="Further ideas.")


def propose(turn: Turn) -> list[Answer]:
    research, task = turn.research, turn.research.task
    assert research.analysis
    design, source = research.analysis.design, research.analysis.source
    stated, made = task.hypotheses + task.candidates, list(research.analysis.asked)
    unread = [hypothesis for hypothesis in stated if hypothesis.prediction is None]
    invent = not task.stated and not made
    gap, readings = gap_of_task(research), {}

    if turn.can_write_and_judge and (unread or invent or research.analysis.literature.references):
        reply = _register(turn, design, unread, invent)
        gap, readings = reply.gap.as_gap(research), {r.id: r for r in reply.readings}
        made += _numbered(reply, research)
    elif unread:
        raise BlockedError(
            f"{unread[0].id} has no `prediction`, and writing one needs a stronger model: "
            "add it to the task, or give a model with --model"
        )
    elif invent:
        from evigraph_actors.steps.grid_hypotheses import contrasts

        made = contrasts(turn, design)
    if isinstance(source, Table) and not task.stated and turn.has_model:
        from evigraph_actors.studies.table.follow_ups import explore

        further = explore(turn, design, source)
        design, source, made = further.design, further.table, [*made, *further.asked]

    users = [
        _of_user(h, n < len(task.hypotheses), readings.get(h.id)) for n, h in enumerate(stated)
    ]
    hypotheses = tuple(
        msgspec.structs.replace(h, exploratory=_follows_results(h, research)) for h in users + made
    )
    others = tuple(map(stated_protocol, task.experiments))
    first = stated_protocol(msgspec.structs.replace(task, design=design)) if task.across else None
    others += stated_across(task.across, [first, *others]) if first else ()
    registered = HypothesesRegistered(gap, hypotheses, design, source)
    return [registered, ExperimentsRegistered(gap, others)] if others else [registered]


def _register(turn: Turn, design: Design, unread: Sequence[Stated], invent: bool) -> Registration:
    research = turn.research
    assert research.analysis

    def faults(reply: Registration) -> Iterator[str]:
        yield from grounding_faults(reply.gap.as_gap(research), research)
        if sorted(r.id for r in reply.readings) != (wanted := sorted(h.id for h in unread)):
            yield f"`readings` must have exactly these ids: {wanted}"
        for reading in reply.readings:
            yield from prediction_faults(reading.prediction, design)
            yield from citation_faults(reading.interpretation)
        proposals = reply.asked + reply.candidates
        if invent and not reply.asked:
            yield "`asked` must hold the comparison that the goal asks for"
        if proposals and not invent:
            yield "the hypotheses are fixed, so `asked` and `candidates` must be empty"
        if len({proposal.prediction for proposal in proposals}) < len(proposals):
            yield "two hypotheses have the same prediction"
        for proposal in proposals:
            yield from proposal_faults(proposal, design)

    return verified(
        turn,
        "register",
        Registration,
        given=render(
            "roles/hypotheses.jinja",
            briefing=briefing(turn, design),
            references=research.analysis.literature.references,
            unread=unread,
            invent=invent,
            failure=research.screening.insufficient if research.screenings else None,
        ),
        instruction="Give the gap and the predictions.",
        criteria="Each prediction must agree with its statement in direction, margin and scope, "
        "given which way each metric is better.",
        check=lambda reply: list(faults(reply)),
        # The inspector reads what a model proposes, and leaves the user's hypotheses alone.
        is_empty=lambda reply: not reply.readings,
    )


def _numbered(reply: Registration, research: Research) -> Iterator[Hypothesis]:
    for name, proposal in zip(unused_ids(research), reply.asked + reply.candidates, strict=False):
        asked = proposal in reply.asked
        yield Hypothesis(
            name,
            origin="goal" if asked else "model",
            required=asked,
            **proposal.model_dump(),
        )


def _of_user(stated: Stated, required: bool, reading: Reading | None) -> Hypothesis:
    prediction, interpretation = (
        (reading.prediction, reading.interpretation) if reading else (stated.prediction or "", "")
    )
    return Hypothesis(
        stated.id, stated.statement, prediction, "user", required, interpretation=interpretation
    )


def _follows_results(hypothesis: Hypothesis, research: Research) -> bool:
    if isinstance(research.task.source, Supplied):
        return True
    earlier = [h for screening in research.superseded for h in screening.registered.hypotheses]
    registered = {h.prediction for h in earlier if not h.exploratory}
    return bool(earlier) and hypothesis.prediction not in registered
