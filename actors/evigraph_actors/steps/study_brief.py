"""The task and its design, as prompts show them."""

from evigraph_actors.ask import render
from evigraph_actors.turn import Turn
from evigraph_events.study import Code, Design, Source

_CODE_SHOWN = 30_000


def briefing(turn: Turn, *designs: Design) -> str:
    """The start of most prompts of a run, so that a provider's cache serves it."""
    research = turn.research
    triaged = zip(research.feedback, research.triaged, strict=False)
    own = {design.name: design for design in designs}
    parts = {part.name: part for design in designs for part in design.parts}
    return render(
        "steps/briefing.jinja",
        task=research.task,
        designs=[design for design in (parts | own).values() if not design.parts],
        feedback=[text for text, triage in triaged if triage.redesign or triage.experiments],
        survey=research.analysis.survey if research.analysis else "",
    )


def own_files(turn: Turn, source: Source | None) -> dict[str, str]:
    """Those that a model wrote."""
    if not isinstance(source, Code) or source.author != "model":
        return {}
    return {name: turn.blobs.text(blob) for name, blob in source.files.items()}


def entry_text(turn: Turn, source: Source | None) -> str:
    if not isinstance(source, Code):
        return ""
    return turn.blobs.text(source.files[source.entry])[:_CODE_SHOWN]
