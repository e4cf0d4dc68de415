"""What a finished run leaves to the library."""

from collections.abc import Iterator

from evigraph_actors.studies.adaptation.applicability import tested_boundary
from evigraph_events.adaptation import QualifiedClaim, level
from evigraph_events.blobs import Blobs
from evigraph_events.edits import lineage, variant
from evigraph_events.records import Context, Intervention, Measurement, Record, Support
from evigraph_events.repository import deciding_metric, round_files, trajectory
from evigraph_events.state import Research


def records(research: Research, blobs: Blobs) -> Iterator[Record]:
    for claim in trajectory(research).claims or ():
        if claim.kind != "withheld":
            yield _record(research, claim, blobs)


def _record(research: Research, claim: QualifiedClaim, blobs: Blobs) -> Record:
    assert claim.kind != "withheld" and claim.decisive is not None and claim.reference is not None
    so_far = trajectory(research)
    before, after = so_far.rounds[claim.reference], so_far.rounds[claim.decisive]
    assert before.score is not None and after.score is not None and after.gain
    attempt, target = so_far.attempts[claim.decisive - 1], so_far.target
    shared = len(lineage(so_far.attempts, claim.reference))
    edits = tuple(e for a in lineage(so_far.attempts, claim.decisive)[shared:] for e in a.edits)
    old, new = (round_files(research, done.number, blobs) for done in (before, after))
    sources = {f"results of {level(done.number)}": done.results for done in (before, after)}
    for name in variant(old, new, False).files:
        sources |= {
            f"{name} {when}": f[name] for when, f in [("before", old), ("after", new)] if name in f
        }
    return Record(
        claim.kind,
        Context(
            research.task.goal,
            target.mechanism,
            target.observations,
            target.meanings,
            attempt.trigger,
            attempt.when,
        ),
        Intervention(claim.intervention, claim.locus, edits),
        Measurement(deciding_metric(research), before.score, after.score, after.gain.scope),
        Support(claim.rounds, claim.reason, sources),
        attempt.boundary or tuple(tested_boundary(target.observations, attempt.when)),
    )
