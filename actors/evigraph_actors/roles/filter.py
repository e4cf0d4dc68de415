"""The hypothesis filter groups candidates into directions, and keeps those whose pilots lead."""

from collections import defaultdict
from collections.abc import Sequence

from evigraph_actors.steps.execution import conditions_of, grid_of, key
from evigraph_actors.turn import Turn
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_events.catalogue import (
    Answer,
    DirectionsGrouped,
    EvidenceFoundInsufficient,
    HypothesesSelected,
)
from evigraph_events.graph.nodes import Hypothesis
from evigraph_events.research import Direction
from evigraph_events.study import Supplied


def group(turn: Turn) -> list[Answer]:
    """A model's candidates on the same conditions share a direction. The user's all compete."""
    registered = turn.research.screening.registered
    if isinstance(registered.source, Supplied):
        return [DirectionsGrouped(())]
    groups: dict[str, list[Hypothesis]] = defaultdict(list)
    conditions, anyway = {}, _covered(turn, [h for h in registered.hypotheses if h.required])
    for hypothesis in registered.hypotheses:
        if hypothesis not in anyway:
            read = parse_prediction(hypothesis.prediction, registered.design).conditions
            name = hypothesis.id if hypothesis.origin == "user" else repr(read)
            groups[name].append(hypothesis)
            conditions[name] = tuple(read)
    directions = (
        Direction(f"D{number}", tuple(member.id for member in members), conditions[name])
        for number, (name, members) in enumerate(groups.items(), 1)
    )
    return [DirectionsGrouped(tuple(directions))]


def select(turn: Turn) -> list[Answer]:
    screening = turn.research.screening
    hypotheses, pilots = screening.registered.hypotheses, screening.pilots
    if pilots is None:
        return [HypothesesSelected(tuple(hypothesis.id for hypothesis in hypotheses))]
    strengths = {r.hypothesis: r.judgement.strength for r in pilots.results if r.judgement}
    # To lead the other follow-ups is not enough where the pilot went against the prediction.
    failed = {name for name in screening.registered.follow_ups if strengths.get(name, 0) <= 0}
    valid = [
        [m for m in direction.members if m in strengths and m not in failed]
        for direction in screening.directions or ()
    ]
    ranked = sorted(filter(None, valid), key=lambda members: -max(strengths[m] for m in members))
    chosen = {member for members in ranked[: turn.research.task.pilot.keep] for member in members}
    piloted = {member for direction in screening.directions or () for member in direction.members}
    covered = _covered(turn, [h for h in hypotheses if h.required or h.id in chosen])
    kept = tuple(h.id for h in covered if h.id in strengths or h.id not in piloted)
    is_broken = pilots.study.is_model_written and pilots.violations and not strengths
    if is_broken or not kept:
        faults = dict.fromkeys(pilots.violations or [result.fault for result in pilots.results])
        return [EvidenceFoundInsufficient(f"no pilot ran validly: {'; '.join(faults)}")]
    return [HypothesesSelected(kept)]


def _covered(turn: Turn, chosen: Sequence[Hypothesis]) -> list[Hypothesis]:
    """With those that cost no further cell: a registered prediction on cells that run is judged."""
    registered = turn.research.screening.registered
    design = registered.design
    runs = set(map(key, grid_of(turn.research, design, chosen)))
    return [
        hypothesis
        for hypothesis in registered.hypotheses
        if runs.issuperset(map(key, conditions_of(hypothesis.prediction, design)))
    ]
