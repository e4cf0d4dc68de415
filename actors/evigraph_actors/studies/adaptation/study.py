"""An adaptation as a study: each round is a level of `condition`, with files of its own."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from evigraph_actors.ask import render
from evigraph_actors.turn import Turn
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_analysis.expressions.tree import statistic_text
from evigraph_analysis.results import Results
from evigraph_analysis.verdicts import judge
from evigraph_events.adaptation import Attempt, Round, level
from evigraph_events.edits import lineage, variant
from evigraph_events.judgement import Judgement
from evigraph_events.repository import (
    SHOWN,
    SOURCE,
    baseline,
    deciding_metric,
    round_files,
    trajectory,
)
from evigraph_events.state import Research
from evigraph_events.study import Code, Design, Study
from evigraph_events.values import Condition

_CHARACTERS_SHOWN = 80_000


def design_of(research: Research, levels: Iterable[str]) -> Design:
    assert research.analysis
    settings = {name: Condition() for name in levels}
    design = research.analysis.design
    # Rounds only select, so they have the first seeds alone.
    design = replace(design, seeds=design.first_seeds, looks=())
    return replace(design, factors={"condition": (*settings,)}, settings=settings)


def study_of(turn: Turn, numbers: Sequence[int]) -> Study:
    research, source = turn.research, baseline(turn.research)
    variants = {
        level(number): variant(
            source.files,
            round_files(research, number, turn.blobs),
            any(a.author != "user" for a in lineage(trajectory(research).attempts, number)),
        )
        for number in numbers
        if number
    }
    design = design_of(research, map(level, numbers))
    return Study(design, replace(source, variants=variants), research.task.runtime)


def beats(research: Research, better: int, worse: int) -> str:
    """The prediction that one round does better than another on the deciding metric."""
    metric = deciding_metric(research)
    sides = (statistic_text("mean", metric, {"condition": level(n)}) for n in (better, worse))
    return (" < " if research.task.design.metrics[metric].direction == "minimize" else " > ").join(
        sides
    )


def pooled(turn: Turn, rounds: Sequence[Round]) -> tuple[Results, Design]:
    """The results of several rounds as one table. They ran on the same seeds, so they pair."""
    design = design_of(turn.research, (level(done.number) for done in rounds))
    rows = (
        row for done in rounds for row in Results.decode(turn.blobs.get(done.results)).as_rows()
    )
    return Results.from_rows(design, rows), design


def judged(turn: Turn, rounds: Sequence[Round], prediction: str) -> Judgement:
    results, design = pooled(turn, rounds)
    return judge(parse_prediction(prediction, design), results, design)


def repository_text(turn: Turn) -> str:
    """The task and the baseline's source, for prompts. Of data files, only the names are shown."""
    task, source = turn.research.task, baseline(turn.research)
    named = source.entry if isinstance(source, Code) else source.template
    shown, room = {}, _CHARACTERS_SHOWN
    for name in sorted(source.files, key=lambda n: (n not in named, not n.endswith(SOURCE), n)):
        if (
            name.lower().endswith(SHOWN)
            and len(text := turn.blobs.text(source.files[name])) <= room
        ):
            shown[name], room = text, room - len(text)
    return render(
        "studies/adaptation/repository.jinja",
        task=task,
        entry=named,
        shown=shown,
        others=[name for name in source.files if name not in shown],
        metric=deciding_metric(turn.research),
    )


def attempt_text(attempt: Attempt) -> dict[str, object]:
    edits = [{"file": edit.file, "old": edit.old, "new": edit.new} for edit in attempt.edits]
    return {"intervention": attempt.intervention, "locus": attempt.locus, "edits": edits}
