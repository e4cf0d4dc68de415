"""The part of an adaptation's paper that tells its rounds, its claims and the records it used."""

import textwrap
from collections.abc import Iterator
from typing import Literal

from evigraph_events.blobs import Blobs
from evigraph_events.edits import lineage, patch
from evigraph_events.messages import counted, series
from evigraph_events.repository import SHOWN, baseline, deciding_metric, round_files
from evigraph_events.state import Research, Trajectory
from evigraph_paper.document import (
    Block,
    Heading,
    Line,
    Tabular,
    line,
    paragraph,
    quotation,
    record,
)
from evigraph_paper.wording.names import metric_name, number

REASON_CHARACTERS = 300


def best_patch(research: Research, blobs: Blobs, *, with_data: bool = False) -> bytes:
    """From the baseline to the chosen round. A paper or a prompt gets no line of a data file."""
    if not (best := research.best_round):
        return b""
    before, after = (
        {name: blob for name, blob in files.items() if with_data or name.lower().endswith(SHOWN)}
        for files in (baseline(research).files, round_files(research, best.number, blobs))
    )
    return patch(before, after, blobs)


def chosen_changes(research: Research) -> str:
    """The chosen round's change and those that it builds on, each in quotes. Else nothing."""
    if not research.trajectory or not (best := research.best_round) or not best.number:
        return ""
    attempts = lineage(research.trajectory.attempts, best.number)
    return series([f"“{attempt.intervention}”" for attempt in attempts])


def rounds(research: Research, depth: Literal[1, 2]) -> Iterator[Block]:
    trajectory, best = research.trajectory, research.best_round
    if not trajectory or not best:
        return
    yield Heading(line("The rounds"), depth)
    if trajectory.target.mechanism:
        yield paragraph("Each round was held to the paper's defining mechanism:")
        yield quotation(trajectory.target.mechanism)
    fate = line("and is the adapted code; its changes are in ", record("best.patch", "code"))
    if not research.has_improved:
        fate = line(
            "of the rounds and is the adapted code. It was not shown to beat the baseline, so no "
            "patch is handed over"
        )
    yield paragraph(
        f"The adaptation ran {counted(len(trajectory.attempts), 'round')}. The first valid one "
        f"was round {trajectory.valid[0].number}, the last valid one round "
        f"{trajectory.valid[-1].number}. Round {best.number} scored best ",
        "" if best == research.leading_round else "of those that won again on fresh seeds, ",
        *fate,
        ". Since it was chosen for its score, its verdict above comes from fresh seeds. That does "
        "not undo selection on the same test data, which only new data can.",
    )
    metric = metric_name(deciding_metric(research), research.task.design)
    yield Tabular(
        line("The rounds, on the seeds that chose among them. An invalid round supports nothing."),
        _lines("Round", "Change", "Built on", "Against its parent", f"Mean {metric}"),
        tuple(_lines(*row) for row in round_rows(trajectory)),
        4,
    )
    for done in trajectory.rounds:
        # What a failed cell printed may quote the user's data.
        for gate in (gate for gate in done.failed if gate != "execution"):
            reason = textwrap.shorten(done.failed[gate], REASON_CHARACTERS, placeholder="…")
            yield paragraph(f"Round {done.number} did not pass the {gate} gate: “{reason}”")
    yield Tabular(
        line(
            "What the rounds established. A repair is a change to reuse and a guard is one to "
            "avoid; both are kept as records. A claim is withheld where the rounds show neither."
        ),
        _lines("Change", "Where", "Claim", "Why"),
        tuple(
            _lines(f"“{claim.intervention}”", f"“{claim.locus}”", claim.kind, claim.reason)
            for claim in trajectory.claims or ()
        ),
        4,
    )
    if trajectory.reuse:
        yield Tabular(
            line("Records of earlier work. They are advice: none of their values is used here."),
            _lines("Record", "Kind", "Change", "Decision", "Why"),
            tuple(
                _lines(r.record, r.kind, f"“{r.intervention}”", r.decision, f"“{r.reason}”")
                for r in trajectory.reuse
            ),
            5,
        )


def round_rows(trajectory: Trajectory) -> Iterator[tuple[str, ...]]:
    """Each round's number, change, parent, outcome and score."""
    for attempt, done in zip([None, *trajectory.attempts], trajectory.rounds, strict=True):
        score = "" if done.score is None or done.failed else number(done.score)
        if attempt is None:
            yield "0", "the baseline", "", "", score
        else:
            outcome = done.outcome or f"invalid ({', '.join(done.failed)})"
            parent = f"round {attempt.parent}" if attempt.parent else "the baseline"
            yield str(done.number), f"“{attempt.intervention}”", parent, outcome, score


def _lines(*texts: str) -> tuple[Line, ...]:
    return tuple(map(line, texts))
