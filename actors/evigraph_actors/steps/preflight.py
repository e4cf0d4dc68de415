"""A model reads the user's code, predictions and directions, before any cell is spent."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec.structs import replace
from pydantic import Field

from evigraph_actors.ask import Reply, ask, render
from evigraph_actors.steps.source_listing import SourceListing, source_listing
from evigraph_actors.steps.study_brief import briefing
from evigraph_actors.turn import Turn, together
from evigraph_events.catalogue import Answer, PreflightDone, PreflightSkipped
from evigraph_events.messages import listing as names
from evigraph_events.research import Objection
from evigraph_events.study import Code, Command, Design
from evigraph_events.task import Stated, Task
from evigraph_events.values import content_hash


class CodeFault(Reply):
    file: str
    line: int
    check: Literal["test_data", "invented_metrics", "substituted_data"]
    reason: str = Field(min_length=10, description="What happens there, in a sentence or two.")


class Mismatch(Reply):
    name: str = Field(description="The metric's name, or the hypothesis's id.")
    reason: str = Field(min_length=10, description="What each of the two says.")


class Preflight(Reply):
    directions: list[Mismatch]
    predictions: list[Mismatch]
    code: list[CodeFault]


def preflight(turn: Turn) -> list[Answer]:
    if not turn.can_write_and_judge:
        return [PreflightSkipped()]
    task, analysis = turn.research.task, turn.research.analysis
    assert analysis
    experiments = [replace(task, design=analysis.design), *task.experiments]
    sources = {content_hash(each.source): each for each in reversed(experiments)}
    designs = [each.design for each in experiments]

    def read(own: Task) -> PreflightDone:
        """The predictions are read once, along with the first experiment's code."""
        is_first = own is experiments[0]
        hypotheses = [h for h in task.stated if h.prediction and is_first]
        step = "preflight" + f".{own.design.name}" * (not is_first)
        shown = [x.design for x in experiments if x.source == own.source]
        return _read(turn, step, own, designs if is_first else shown, hypotheses)

    done = together(read, reversed(sources.values()))
    return [
        PreflightDone(
            tuple(dict.fromkeys(x for each in done for x in each.objections)),
            tuple(dict.fromkeys(x for each in done for x in each.read)),
            tuple(dict.fromkeys(x for each in done for x in each.unread)),
        )
    ]


def _read(
    turn: Turn, step: str, task: Task, designs: Sequence[Design], hypotheses: Sequence[Stated]
) -> PreflightDone:
    source, runtime = task.source, task.runtime
    listing, files = SourceListing(), list[str]()
    if isinstance(source, Code | Command):
        listing = source_listing(source, runtime.inputs, turn.blobs)
        files = [*runtime.shared_inputs, *runtime.inputs, *source.files]
    prompt = render(
        "roles/inspector_preflight.jinja",
        briefing=briefing(turn, *designs),
        hypotheses=hypotheses,
        source=source,
        listing=listing,
        unread=names(listing.unread, 50),
        others=names((x for x in files if x not in listing.shown and x not in listing.unread), 100),
    )

    def faults(reply: Preflight) -> Iterator[str]:
        for fault in reply.code:
            if not 1 <= fault.line <= len(listing.shown.get(fault.file, ())):
                yield f"you were shown no line {fault.line} of {fault.file}"
        for found, known in (
            (reply.directions, [*dict.fromkeys(name for x in designs for name in x.reported)]),
            (reply.predictions, [h.id for h in hypotheses]),
        ):
            yield from (f"{x.name} is not among {known}" for x in found if x.name not in known)

    reply = ask(turn, step, prompt, Preflight, check=lambda reply: list(faults(reply)))
    objections = (
        *(Objection(x.check, f"{x.file}:{x.line}", x.reason) for x in reply.code),
        *(Objection("predictions", x.name, x.reason) for x in reply.predictions),
        *(Objection("directions", x.name, x.reason) for x in reply.directions),
    )
    return PreflightDone(objections, tuple(listing.shown), tuple(listing.unread))
