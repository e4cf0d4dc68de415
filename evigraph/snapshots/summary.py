"""What `run`, `resume`, `status` and `replay` report."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from evigraph_events.adaptation import Gate, Outcome, QualifiedClaim, Reuse, Target
from evigraph_events.graph.nodes import Claim, Finding, Hypothesis
from evigraph_events.judgement import Verdict
from evigraph_events.state import Research, State, Status, Trajectory
from evigraph_events.task import Stated

ANSWERED = "every request has been answered"


class HypothesisSummary(msgspec.Struct, frozen=True):
    id: str
    statement: str
    holds: bool | None = None
    verdict: Verdict | None = None
    """None until there is a Finding."""
    claim: str | None = None
    exploratory: bool = False
    unread: bool = False
    """Nobody held the statement against the prediction, which is what the verdict is on."""


class RoundSummary(msgspec.Struct, frozen=True):
    round: int
    intervention: str
    locus: str
    parent: int
    author: str
    valid: bool
    failed_gates: dict[Gate, str]
    mean: float | None
    """Of the deciding metric."""
    outcome: Outcome | None


class Summary(msgspec.Struct, frozen=True):
    run: str
    goal: str
    status: Status
    reason: str
    hypotheses: list[HypothesisSummary]
    events: int
    model: str
    model_calls: int
    prompt_tokens: int
    completion_tokens: int
    usd: float | None
    """None when the price of some call is unknown."""
    cells_executed: int
    cells_cached: int
    state_hash: str
    files: list[str]
    rounds: list[RoundSummary]
    """This and all below are empty unless the run is an adaptation."""
    baseline_mean: float | None
    first_round: int | None
    best_round: int | None
    """The best of the rounds, which may still be worse than the baseline."""
    last_round: int | None
    improved: bool
    """Whether the best round beat the baseline on fresh seeds. Only then is there a patch."""
    claims: tuple[QualifiedClaim, ...]
    records: tuple[Reuse, ...]


def summarise(state: State, status: Status, reason: str, folder: Path) -> Summary:
    spent, best = state.spent, state.research.best_round
    trajectory = state.research.trajectory or Trajectory(Target({}))
    valid = [done.number for done in trajectory.valid]
    return Summary(
        run=str(folder),
        goal=state.research.task.goal,
        status=status,
        reason=reason,
        hypotheses=list(_hypotheses(state.research)),
        events=state.events,
        model=state.settings.model,
        model_calls=spent.model_calls,
        prompt_tokens=spent.prompt_tokens,
        completion_tokens=spent.completion_tokens,
        usd=None if spent.unpriced_calls else round(spent.usd, 6),
        cells_executed=spent.cells_executed,
        cells_cached=spent.cells - spent.cells_executed,
        state_hash=state.state_hash,
        files=[name for name in [*(state.files or ()), "report.html"] if (folder / name).exists()],
        rounds=[
            RoundSummary(
                r.number,
                a.intervention,
                a.locus,
                a.parent,
                a.author,
                not r.failed,
                r.failed,
                r.score,
                r.outcome,
            )
            for a, r in zip(trajectory.attempts, trajectory.rounds[1:], strict=False)
        ],
        baseline_mean=trajectory.rounds[0].score if trajectory.rounds else None,
        first_round=min(valid, default=None),
        best_round=best.number if best else None,
        last_round=max(valid, default=None),
        improved=state.research.has_improved,
        claims=trajectory.claims or (),
        records=trajectory.reuse or (),
    )


def _hypotheses(research: Research) -> Iterator[HypothesisSummary]:
    """The task's own from the start, and the others once they reach full scale."""
    graph, unread = research.staged(0), research.unread
    listed: list[Stated | Hypothesis] = [*research.task.hypotheses]
    listed += [h for _, protocol in research.protocols for h in protocol.hypotheses]
    listed += graph.of(Hypothesis)
    for name, hypothesis in {h.id: h for h in listed}.items():
        findings, claims = graph.below(name, Finding), graph.below(name, Claim)
        yield HypothesisSummary(
            name,
            hypothesis.statement,
            holds=findings[0].judgement.holds if findings else None,
            verdict=findings[0].judgement.verdict if findings else None,
            claim=claims[0].statement if claims else None,
            exploratory=isinstance(hypothesis, Hypothesis) and hypothesis.exploratory,
            unread=name in unread,
        )
