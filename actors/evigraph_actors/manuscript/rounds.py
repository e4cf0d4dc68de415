"""The part of an adaptation's paper that tells its rounds, its claims and the records it used."""

from collections.abc import Iterator

from evigraph_actors.adapting.setting import deciding_metric
from evigraph_actors.manuscript.document import (
    Block,
    Heading,
    Line,
    Tabular,
    line,
    paragraph,
    quotation,
    record,
)
from evigraph_events.results.names import counted, metric_name
from evigraph_events.results.wording import number
from evigraph_events.state import Research, Trajectory


def rounds(research: Research) -> Iterator[Block]:
    trajectory, best = research.trajectory, research.best_round
    if not trajectory or not best:
        return
    yield Heading(line("The rounds"), 2)
    if trajectory.target.mechanism:
        yield paragraph("Each round was held to the paper's defining mechanism:")
        yield quotation(trajectory.target.mechanism)
    yield paragraph(
        f"The adaptation ran {counted(len(trajectory.attempts), 'round')}. The first valid one "
        f"was round {trajectory.valid[0].number}, the last was round "
        f"{trajectory.valid[-1].number}, and round {best.number} was chosen; its changes are in ",
        record("best.patch", "code"),
        ". Since it was chosen for its score, the verdict above comes from fresh seeds. That does "
        "not undo selection on the same test data, which only new data can.",
    )
    metric = metric_name(deciding_metric(research))
    yield Tabular(
        line("The rounds, on the seeds that chose among them. An invalid round supports nothing."),
        _lines("Round", "Change", "On", "Against its parent", f"Mean {metric}"),
        tuple(_round_rows(trajectory)),
        4,
    )
    yield Tabular(
        line("What the rounds established. A repair or a guard is kept as a record."),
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


def _round_rows(trajectory: Trajectory) -> Iterator[tuple[Line, ...]]:
    for attempt, done in zip([None, *trajectory.attempts], trajectory.rounds, strict=True):
        score = "" if done.score is None or done.failed else number(done.score)
        if attempt is None:
            yield _lines("0", "the baseline", "", "", score)
        else:
            outcome = done.outcome or f"invalid ({', '.join(done.failed)})"
            parent = f"round {attempt.parent}" if attempt.parent else "the baseline"
            yield _lines(str(done.number), f"“{attempt.intervention}”", parent, outcome, score)


def _lines(*texts: str) -> tuple[Line, ...]:
    return tuple(map(line, texts))
