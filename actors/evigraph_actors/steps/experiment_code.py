"""The experiment's code, where a model writes it, and its repair from the failure record."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from pydantic import Field

from evigraph_actors.ask import Reply, render
from evigraph_actors.handoff import verified
from evigraph_actors.steps.study_brief import briefing, entry_text
from evigraph_actors.turn import Turn
from evigraph_events.graph.nodes import Hypothesis
from evigraph_events.records import ReadyGraph
from evigraph_events.study import Code, Design, Source, Study

T = TypeVar("T")
ENTRY = "experiment.py"


class Program(Reply):
    code: str = Field(min_length=20, description=f"The whole of {ENTRY}.")


def implement(
    turn: Turn,
    design: Design,
    hypotheses: Sequence[Hypothesis],
    attempt: Callable[[str, Study], tuple[T, Sequence[str]]],
    previous: Source | None = None,
    faults: Sequence[str] = (),
) -> T:
    """Write the code and `attempt` it, mending it from the faults within the retry cap."""
    task = turn.research.task
    given = render(
        "steps/program.jinja",
        briefing=briefing(turn, design),
        design=design,
        hypotheses=hypotheses,
        runtime=task.runtime,
        overrides=task.pilot.overrides,
        lessons=[
            issue.reason
            for found in turn.retrieved
            if isinstance(found.item, ReadyGraph)
            for issue in found.item.repaired
        ],
    )
    for number in turn.attempts:
        program = verified(
            turn,
            f"code{number}",
            Program,
            given=given,
            instruction=render("steps/mend.jinja", code=entry_text(turn, previous), faults=faults),
            criteria=render("steps/program_criteria.jinja"),
            contract="code calls `run` for every cell and judges the predictions on its results.",
            max_tokens=12_000,
        )
        previous = Code(ENTRY, {ENTRY: turn.blobs.put(f"{program.code}\n".encode())}, "model")
        outcome, faults = attempt(f"cells{number}", Study(design, previous, task.runtime))
        if not faults:
            break
    return outcome
