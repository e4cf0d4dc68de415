"""The course of a run: its rounds of experiments and, in an adaptation, of changes."""

from collections.abc import Iterator

import msgspec

from evigraph_events.adaptation import Target
from evigraph_events.graph.nodes import Gap
from evigraph_events.repository import deciding_metric
from evigraph_events.state import Research


class Experiment(msgspec.Struct, frozen=True):
    name: str
    kind: str
    purpose: str
    hypotheses: list[str]
    execution: str
    """The latest. Empty until it has run."""


class Round(msgspec.Struct, frozen=True):
    number: int
    gaps: list[Gap]
    experiments: list[Experiment]


class Change(msgspec.Struct, frozen=True):
    """A round of an adaptation. Round 0 is the baseline."""

    round: int
    intervention: str
    locus: str
    parent: int | None
    outcome: str
    """Empty until it has run."""
    failed_gates: dict[str, str]
    mean: float | None


class Adaptation(msgspec.Struct, frozen=True):
    metric: str
    target: Target
    changes: list[Change]


def rounds(research: Research) -> Iterator[Round]:
    protocols = research.protocols
    for number in sorted({gap.round for gap, _ in protocols}):
        own = [(gap, protocol) for gap, protocol in protocols if gap.round == number]
        experiments = [
            Experiment(
                protocol.name,
                protocol.kind,
                protocol.purpose,
                [hypothesis.id for hypothesis in protocol.hypotheses],
                next((x.id for x in reversed(research.executions_of(protocol))), ""),
            )
            for _, protocol in own
        ]
        yield Round(number, list({gap.id: gap for gap, _ in own}.values()), experiments)


def adaptation(research: Research) -> Adaptation | None:
    if not (trajectory := research.trajectory):
        return None
    planned: list[tuple[str, str, int | None]] = [("the baseline", "", None)]
    planned += [(each.intervention, each.locus, each.parent) for each in trajectory.attempts]
    changes = [Change(number, *plan, "", {}, None) for number, plan in enumerate(planned)]
    for done in trajectory.rounds:
        outcome = "invalid" if done.failed else done.outcome or "baseline"
        gates: dict[str, str] = dict(done.failed.items())
        changes[done.number] = Change(
            done.number, *planned[done.number], outcome, gates, done.score
        )
    return Adaptation(deciding_metric(research), trajectory.target, changes)
