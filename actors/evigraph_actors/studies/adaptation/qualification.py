"""What the rounds established: the best one, to confirm, and a claim for each intervention."""

from collections import defaultdict
from typing import Literal

from msgspec.structs import replace

from evigraph_actors.steps.gap import gap_of_task, next_gap
from evigraph_actors.steps.hypotheses import unused_ids
from evigraph_actors.studies.adaptation import study as rounds_study
from evigraph_actors.studies.adaptation.gates import valid_ancestor
from evigraph_actors.turn import Turn
from evigraph_events import catalogue as c
from evigraph_events.adaptation import Attempt, QualifiedClaim, level
from evigraph_events.graph.nodes import Hypothesis
from evigraph_events.repository import deciding_metric, trajectory
from evigraph_events.research import Protocol
from evigraph_paper.wording.names import metric_name


def subject(attempt: Attempt) -> tuple[str, ...]:
    """Rounds with the same intervention and locus speak to the same claim."""
    return tuple(
        " ".join(text.casefold().split()) for text in (attempt.intervention, attempt.locus)
    )


def register_best(turn: Turn) -> list[c.Answer]:
    """The best round was picked for being the best, so it is tested again on fresh seeds."""
    research, best = turn.research, turn.research.leading_round
    assert best and research.analysis
    study, planned = rounds_study.study_of(turn, [0, best.number]), research.analysis.design
    first = max(max(study.design.seeds) + 1, research.fresh_seed)
    name = f"the code of round {best.number}"
    design = replace(
        study.design,
        seeds=tuple(range(first, first + len(planned.seeds))),
        looks=planned.looks,
        descriptions={level(0): "the baseline", level(best.number): name},
    )
    attempt = trajectory(research).attempts[best.number - 1]
    statement = (
        f"Round {best.number} ({attempt.intervention}) does better than the baseline on "
        f"{metric_name(deciding_metric(research), research.task.design)}."
    )
    prediction = rounds_study.beats(research, best.number, 0)
    hypothesis = Hypothesis(next(unused_ids(research)), statement, prediction, "goal", True)
    if research.graph:
        study = replace(study, design=replace(design, name=level(best.number)))
        gap = next_gap(research, "A later round scored better than the one that was confirmed.")
        return [c.ExperimentsRegistered(gap, (Protocol(study, (hypothesis,)),))]
    return [
        c.HypothesesRegistered(gap_of_task(research), (hypothesis,), design, study.source),
        c.DirectionsGrouped(()),
        c.HypothesesSelected((hypothesis.id,)),
    ]


def qualify(turn: Turn) -> list[c.AdaptationAnswer]:
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for number, attempt in enumerate(trajectory(turn.research).attempts, 1):
        groups[subject(attempt)].append(number)
    return [c.ClaimsQualified(tuple(_claim(turn, numbers) for numbers in groups.values()))]


def reference_round(turn: Turn, number: int, group: list[int]) -> int:
    """The nearest valid round above this one that lacks its intervention."""
    above = valid_ancestor(turn, number)
    return reference_round(turn, above, group) if above in group else above


def _claim(turn: Turn, group: list[int]) -> QualifiedClaim:
    research, so_far = turn.research, trajectory(turn.research)
    first = so_far.attempts[group[0] - 1]

    def claim(
        kind: Literal["repair", "guard", "withheld"], reason: str, decisive: int | None = None
    ) -> QualifiedClaim:
        against = pairs[decisive] if decisive else None
        return QualifiedClaim(
            first.intervention, first.locus, kind, reason, (*group,), decisive, against
        )

    pairs = {n: reference_round(turn, n, group) for n in group if not so_far.rounds[n].failed}
    if not pairs:
        return claim(
            "withheld", f"no round passed the {next(iter(so_far.rounds[group[-1]].failed))} gate"
        )
    pairs = {n: above for n, above in pairs.items() if _is_attributable(turn, n, above, group)}
    if not pairs:
        return claim("withheld", "its effect cannot be told from that of another change")
    rounds = [so_far.rounds[n] for n in sorted({*pairs, *pairs.values()})]

    def shown(better: list[int], worse: list[int]) -> int | None:
        """The round with the clearest effect, if any has one. The bound allows for the choice."""
        cases = [rounds_study.beats(research, a, b) for a, b in zip(better, worse, strict=True)]
        if rounds_study.judged(turn, rounds, " or ".join(cases)).verdict != "supported":
            return None
        strengths = [rounds_study.judged(turn, rounds, case).strength for case in cases]
        return list(pairs)[strengths.index(max(strengths))]

    gain, loss = shown([*pairs], [*pairs.values()]), shown([*pairs.values()], [*pairs])
    if gain and loss:
        return claim("withheld", f"round {gain} gains and round {loss} loses")
    if loss:
        return claim("guard", f"round {loss} loses beyond noise", loss)
    if not gain:
        return claim("withheld", "no round differs from its parent beyond noise")
    if not so_far.attempts[gain - 1].trigger:
        return claim("withheld", f"round {gain} gains beyond noise, but no trigger is given")
    retest = None if pairs[gain] else research.confirmation_of(so_far.rounds[gain])
    if retest and retest.verdict != "supported":
        return claim("withheld", f"the gain of round {gain} was not confirmed on fresh seeds")
    return claim("repair", f"round {gain} gains beyond noise", gain)


def _is_attributable(turn: Turn, number: int, above: int, group: list[int]) -> bool:
    """Every change between the two rounds belongs to the one intervention."""
    parent = trajectory(turn.research).attempts[number - 1].parent
    return parent == above or (parent in group and _is_attributable(turn, parent, above, group))
