"""The next round: the user's own first, then the Repairs that apply, then a model's."""

from collections.abc import Iterator

from msgspec.structs import replace
from pydantic import Field

from evigraph_actors.ask import Reply, render
from evigraph_actors.handoff import verified
from evigraph_actors.studies.adaptation.applicability import check_text, holds, parse_checks
from evigraph_actors.studies.adaptation.controller import contract, fitting_contract
from evigraph_actors.studies.adaptation.gates import assessed, static_faults
from evigraph_actors.studies.adaptation.qualification import subject
from evigraph_actors.studies.adaptation.study import attempt_text, repository_text
from evigraph_actors.turn import BlockedError, Turn
from evigraph_events.adaptation import Attempt, Edit
from evigraph_events.catalogue import AdaptationAnswer, RoundRegistered, RoundsEnded
from evigraph_events.edits import applied
from evigraph_events.errors import InputError
from evigraph_events.records import Retrieved
from evigraph_events.repository import round_files, trajectory


class Replacement(Reply, str_strip_whitespace=False):
    file: str
    old: str = Field(description="Text that stands exactly once in the file; empty for a new file.")
    new: str


class Change(Reply):
    intervention: str = Field(min_length=3, description="What is done, in a few general words.")
    locus: str = Field(min_length=3, description="The part that it acts on, in a word or two.")
    trigger: str = Field(description="The symptom that calls for it, in words.")
    when: str = Field(description='That symptom over the observations, as `a > 10 and b == "x"`.')
    parent: int = Field(ge=0, description="The round whose files are edited; 0 is the baseline.")
    edits: list[Replacement] = Field(min_length=1)


class NextRound(Reply):
    change: Change | None = Field(description="Null when nothing more is worth an experiment.")


def propose_round(turn: Turn) -> list[AdaptationAnswer]:
    adaptation, so_far = turn.research.task.adaptation, trajectory(turn.research)
    assert adaptation
    is_asked_for = bool(turn.research.wanted)
    if (given := adaptation.rounds[len(so_far.attempts) :]) and not is_asked_for:
        return [RoundRegistered(given[0])]
    tried = {subject(attempt) for attempt in so_far.attempts}
    for found in () if is_asked_for else _applied(turn, "repair"):
        if subject(contract(found)) not in tried and (attempt := _from_record(turn, found)):
            return [RoundRegistered(attempt)]
    if not turn.can_write_and_judge:
        return [
            RoundsEnded("the task has no more `rounds`, and writing one needs a stronger model")
        ]
    try:
        attempt = _written(turn, "round", None)
    except BlockedError as error:
        return [RoundsEnded(str(error))]
    return [RoundRegistered(attempt) if attempt else RoundsEnded("the model saw no more to try")]


def _applied(turn: Turn, kind: str) -> list[Retrieved]:
    decisions = trajectory(turn.research).reuse or ()
    chosen = {r.record for r in decisions if r.decision == "apply" and r.kind == kind}
    return [found for found in turn.retrieved if found.id in chosen]


def _from_record(turn: Turn, found: Retrieved) -> Attempt | None:
    """Edits that fit are only checked. Any others are written again for this repository."""
    fitting = fitting_contract(turn, found)
    if fitting and not assessed(turn, f"record.{found.id}", fitting):
        return fitting
    if not turn.can_write_and_judge:
        return None
    try:
        written = _written(turn, f"contract.{found.id}", contract(found))
    except BlockedError:
        return None
    return written and replace(contract(found), edits=written.edits, parent=written.parent)


def _written(turn: Turn, step: str, wanted: Attempt | None) -> Attempt | None:
    so_far, guards = (
        trajectory(turn.research),
        [contract(found) for found in _applied(turn, "guard")],
    )
    given = render(
        "studies/adaptation/round.jinja",
        repository=repository_text(turn),
        target=so_far.target,
        rounds=zip([None, *map(attempt_text, so_far.attempts)], so_far.rounds, strict=True),
        parents=[0, *(attempt.parent for attempt in so_far.attempts)],
        guards=guards,
        wanted=wanted and attempt_text(wanted),
        asked=turn.research.wanted,
        left=max(turn.settings.budget.experiments - len(so_far.attempts), 1),
    )

    def faults(change: Change) -> Iterator[str]:
        attempt = _attempt(change)
        if change.parent >= len(so_far.rounds):
            yield f"there is no round {change.parent}"
            return
        before = round_files(turn.research, change.parent, turn.blobs)
        try:
            after = applied(before, attempt.edits, turn.blobs)
        except InputError as error:
            yield str(error)
            return
        yield from static_faults(turn, attempt, before, after).values()
        if subject(attempt) in map(subject, guards):
            yield "a Guard rules this intervention out here"
        if change.when and not attempt.when:
            yield "`when` must compare observations with values, joined by `and`, or be empty"
        for check in attempt.when:
            if not holds(check, so_far.target.observations):
                yield f"{check_text(check)} is not among what was observed here"

    change = verified(
        turn,
        step,
        NextRound,
        given=given,
        instruction="Give the change.",
        criteria=render("studies/adaptation/criteria.jinja", mechanism=so_far.target.mechanism),
        check=lambda reply: list(faults(reply.change)) if reply.change else [],
        is_empty=lambda reply: reply.change is None,
        max_tokens=8000,
    ).change
    return _attempt(change) if change else None


def _attempt(change: Change) -> Attempt:
    return Attempt(
        change.intervention,
        change.locus,
        tuple(Edit(edit.file, edit.old, edit.new) for edit in change.edits),
        change.parent,
        change.trigger,
        parse_checks(change.when),
        author="model",
    )
