"""An adaptation as a study: each round is a level of `condition`, with files of its own."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from evigraph_actors.adapting.edits import Files, files_of, lineage, variant
from evigraph_actors.asking import render
from evigraph_actors.turn import Turn
from evigraph_events.adaptation import Attempt, Round
from evigraph_events.blobs import Blobs
from evigraph_events.results.expression import parse_prediction
from evigraph_events.results.judgement import Judgement
from evigraph_events.results.table import Results
from evigraph_events.results.tree import statistic_text
from evigraph_events.results.verdicts import judge
from evigraph_events.state import Research, Trajectory
from evigraph_events.study import Code, Command, Design, Study
from evigraph_events.values import Condition

_SOURCE = (
    ".py",
    ".r",
    ".jl",
    ".js",
    ".ts",
    ".sh",
    ".c",
    ".cc",
    ".cpp",
    ".h",
    ".rs",
    ".go",
    ".java",
)
SHOWN = (*_SOURCE, ".toml", ".cfg", ".ini", ".yaml", ".yml", ".md")
_CHARACTERS_SHOWN = 80_000


def level(number: int) -> str:
    return f"round_{number}" if number else "baseline"


def baseline(research: Research) -> Code | Command:
    assert isinstance(research.task.source, Code | Command)
    return research.task.source


def trajectory(research: Research) -> Trajectory:
    assert research.trajectory
    return research.trajectory


def deciding_metric(research: Research) -> str:
    return next(iter(research.task.design.metrics))


def round_files(research: Research, number: int, blobs: Blobs) -> Files:
    return files_of(baseline(research).files, trajectory(research).attempts, number, blobs)


def design_of(research: Research, levels: Iterable[str]) -> Design:
    assert research.analysis
    settings = {name: Condition() for name in levels}
    return replace(research.analysis.design, factors={"condition": (*settings,)}, settings=settings)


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
    for name in sorted(source.files, key=lambda n: (n not in named, not n.endswith(_SOURCE), n)):
        if (
            name.lower().endswith(SHOWN)
            and len(text := turn.blobs.text(source.files[name])) <= room
        ):
            shown[name], room = text, room - len(text)
    return render(
        "adapting/repository.jinja",
        task=task,
        entry=named,
        shown=shown,
        others=[name for name in source.files if name not in shown],
        metric=deciding_metric(turn.research),
    )


def attempt_text(attempt: Attempt) -> dict[str, object]:
    edits = [{"file": edit.file, "old": edit.old, "new": edit.new} for edit in attempt.edits]
    return {"intervention": attempt.intervention, "locus": attempt.locus, "edits": edits}
