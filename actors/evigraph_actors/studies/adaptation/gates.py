"""Execute a round, and hold it to the four gates: fidelity, execution, evaluation, mechanism."""

import re

from msgspec.structs import replace

from evigraph_actors.ask import Reply, ask, render
from evigraph_actors.steps.execution import run_trial
from evigraph_actors.studies.adaptation import study as rounds_study
from evigraph_actors.turn import BlockedError, Turn
from evigraph_analysis.evaluation import evaluate
from evigraph_analysis.expressions.expression import parse, parse_prediction
from evigraph_analysis.expressions.tree import statistic_text
from evigraph_analysis.validity.identical_arms import withheld
from evigraph_events.adaptation import Attempt, Gate, Outcome, Round
from evigraph_events.catalogue import AdaptationAnswer, RoundExecuted, RoundExecutionRequested
from evigraph_events.edits import Files, lineage, matches, variant
from evigraph_events.repository import deciding_metric, round_files, trajectory

_OUTCOMES: dict[str, Outcome] = {"supported": "beneficial", "unsupported": "harmful"}


class Assessment(Reply):
    fidelity: str | None
    evaluation: str | None
    mechanism: str | None


def execute_round(turn: Turn) -> list[AdaptationAnswer]:
    request, research, so_far = turn.open.request, turn.research, trajectory(turn.research)
    assert isinstance(request, RoundExecutionRequested)
    number, study = request.number, rounds_study.study_of(turn, [request.number])
    trial = run_trial(turn, "cells", "pilot", study, study.design.conditions(), study.design.seeds)
    done = Round(number, turn.blobs.put(trial.results.encode()), None)
    if trial.violations:
        if not number:
            raise BlockedError(f"the baseline did not run validly: {trial.violations[0]}")
        return [RoundExecuted(replace(done, failed={"execution": trial.violations[0]}))]
    mean = parse(statistic_text("mean", deciding_metric(research), {}), study.design)
    done = replace(done, score=float(evaluate(mean, trial.results)))
    if not number:
        return [RoundExecuted(done)]

    attempt = so_far.attempts[number - 1]
    before, after = (round_files(research, n, turn.blobs) for n in (attempt.parent, number))
    failed = static_faults(turn, attempt, before, after)
    # A round that mends a crash is held against the last round that ran.
    parent = so_far.rounds[valid_ancestor(turn, number)]
    pair, prediction = [parent, done], rounds_study.beats(research, number, parent.number)
    results, design = rounds_study.pooled(turn, pair)
    if withheld(parse_prediction(prediction, design), results, replace(study, design=design)):
        failed.setdefault("fidelity", "every score equals its parent's, so the change does nothing")
    for ancestor in lineage(so_far.attempts, attempt.parent):
        if "evaluation" in so_far.rounds[so_far.attempts.index(ancestor) + 1].failed:
            failed.setdefault("evaluation", "it builds on a round that changed the evaluation")
    if not failed and attempt.author == "user":
        failed = assessed(turn, "gates", attempt)
    if failed:
        return [RoundExecuted(replace(done, failed=failed))]
    gain = rounds_study.judged(turn, pair, prediction)
    return [RoundExecuted(replace(done, gain=gain, outcome=_OUTCOMES.get(gain.verdict, "neutral")))]


def valid_ancestor(turn: Turn, number: int) -> int:
    so_far = trajectory(turn.research)
    parent = so_far.attempts[number - 1].parent
    return valid_ancestor(turn, parent) if so_far.rounds[parent].failed else parent


def static_faults(turn: Turn, attempt: Attempt, before: Files, after: Files) -> dict[Gate, str]:
    """The gates that a round fails on its face."""
    task, changed = turn.research.task, variant(before, after, False).files
    assert task.adaptation
    if not changed:
        return {"fidelity": "it changes no file"}
    for name in changed:
        if any(matches(name, pattern) for pattern in task.adaptation.protect):
            return {"evaluation": f"it changes {name}, which the task protects"}
    for edit in attempt.edits if attempt.author != "user" else ():
        for line in sorted(set((edit.new or "").splitlines()) - set(edit.old.splitlines())):
            if any(re.search(rf"[\"']{re.escape(m)}\\?[\"']", line) for m in task.design.metrics):
                return {"evaluation": f"it changes how a metric is reported: {line.strip()}"}
    return {}


def assessed(turn: Turn, step: str, attempt: Attempt) -> dict[Gate, str]:
    """A model's objections to edits that no handoff has verified."""
    if not turn.can_write_and_judge:
        return {}
    so_far = trajectory(turn.research)
    prompt = render(
        "studies/adaptation/assessment.jinja",
        repository=rounds_study.repository_text(turn),
        mechanism=so_far.target.mechanism,
        earlier=[rounds_study.attempt_text(a) for a in lineage(so_far.attempts, attempt.parent)],
        attempt=rounds_study.attempt_text(attempt),
    )
    reply = ask(turn, step, prompt, Assessment)
    found: dict[Gate, str | None] = {
        "fidelity": reply.fidelity,
        "evaluation": reply.evaluation,
        "mechanism": reply.mechanism if so_far.target.mechanism else None,
    }
    return {gate: objection for gate, objection in found.items() if objection}
