"""The experiment's code, where a model writes it, and its repair from the failure record."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace
from pydantic import Field

from evigraph_actors.ask import Reply, render
from evigraph_actors.steps.execution import Trial
from evigraph_actors.steps.study_brief import briefing, own_files
from evigraph_actors.turn import Turn
from evigraph_actors.workbench.session import Workbench, work
from evigraph_analysis.python_imports import imports
from evigraph_events.graph.nodes import Hypothesis
from evigraph_events.records import ReadyGraph
from evigraph_events.study import Code, Design, Setup, Study

T = TypeVar("T")
ENTRY = "experiment.py"
ROUND_SHARE = 0.5
"""Of the CPU time that is left, the most that a round's first seeds take if another may follow."""


class Correction(Reply):
    name: str = Field(description="Of a metric or a level; for a number, FACTOR=LEVEL.")
    description: str = Field(min_length=1)


class WithSetup(Reply):
    setup: str = Field("", description="Your Python script that runs once for all cells, if any.")


class Program(WithSetup):
    """The code is ready to run at full scale."""

    corrections: list[Correction] = Field(
        [], description="Whole new descriptions, for those that this code makes untrue."
    )


def implement(
    turn: Turn,
    study: Study,
    hypotheses: Sequence[Hypothesis],
    attempt: Callable[[str, Study], tuple[T, Sequence[str]]],
    faults: Sequence[str] = (),
) -> tuple[T, Sequence[str]]:
    """Write the study's code, or mend it from `faults`, and `attempt` it within the retry cap."""
    assert isinstance(study.source, Code)
    entry, bench = study.source.entry, Workbench(study.runtime, own_files(turn, study.source))
    graphs = (found.item for found in turn.retrieved if isinstance(found.item, ReadyGraph))
    task = render(
        "steps/program.jinja",
        briefing=briefing(turn, study.design),
        design=study.design,
        entry=entry,
        hypotheses=hypotheses,
        runtime=study.runtime,
        overrides=turn.research.task.pilot.overrides,
        seconds=round_seconds(turn),
        lessons=[issue.reason for graph in graphs for issue in graph.repaired],
        faults=faults,
        setup=study.source.setup,
    )

    def accept(step: str, program: Program) -> tuple[T, Sequence[str]]:
        design = _corrected(study.design, program.corrections, turn.research.task.design)
        source = code_of(turn, bench.files, entry, program.setup)
        return attempt(step, replace(study, design=design, source=source))

    return work(turn, "code", task, Program, bench, accept)


def _corrected(design: Design, corrections: Sequence[Correction], given: Design) -> Design:
    """What the user described stays, so that the inspector holds the code to it."""
    fixed = {*given.descriptions, *(name for name, x in given.metrics.items() if x.description)}
    words = {each.name: each.description for each in corrections if each.name not in fixed}
    return replace(
        design,
        descriptions={name: words.get(name, old) for name, old in design.descriptions.items()},
        metrics={
            name: replace(metric, description=words.get(name, metric.description))
            for name, metric in design.metrics.items()
        },
    )


def code_of(turn: Turn, files: Mapping[str, str], entry: str, script: str) -> Code:
    """`script` is its set-up, if it has one."""
    setup = Setup(f"python {shlex.quote(script)}", _needed(files, script)) if script else None
    names = sorted({*_needed(files, entry), *(setup.files if setup else ())})
    blobs = {name: turn.blobs.put(files[name].encode()) for name in names}
    return Code(entry, {entry: turn.blobs.put(b"")} | blobs, "model", setup=setup)


def _needed(files: Mapping[str, str], start: str) -> tuple[str, ...]:
    """The file, the modules that it may import, and any file that is not Python."""
    kept = [start] * (start in files)
    for name in kept:
        named = {part for _, x in imports(files[name].encode()) for part in x.split(".")}
        kept += [
            other
            for other in files
            if other not in kept and named & set(other.removesuffix(".py").split("/")[-2:])
        ]
    return (*sorted({*kept, *(name for name in files if not name.endswith(".py"))}),)


def round_seconds(turn: Turn) -> float:
    """What the first seeds of the round that is being written may take."""
    research = turn.research
    this_round = research.round + 1 if research.executions else 1
    return turn.cpu_left * (ROUND_SHARE if this_round < turn.settings.budget.rounds else 0.9)


def time_faults(turn: Turn, trials: Sequence[Trial]) -> tuple[str, ...]:
    """From how long the scratch seeds took, whether the first seeds fit the time that is left."""
    designs = (trial.request.study.design for trial in trials)
    cost = sum(
        trial.cpu_seconds / len(trial.request.seeds) * len(design.first_seeds)
        for trial, design in zip(trials, designs, strict=True)
    )
    room = round_seconds(turn)
    if cost <= room:
        return ()
    return (
        f"at full scale this would take about {cost:.0f} CPU seconds, and it may take "
        f"{max(room, 0):.0f}; make the cells smaller or fewer",
    )
