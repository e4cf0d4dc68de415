"""What a run takes from the long-term library when it starts, and gives to it when it is ready."""

from evigraph_actors.effects.library import Library
from evigraph_events.blobs import Blobs
from evigraph_events.errors import InputError
from evigraph_events.records import LIBRARY_FORMAT, Entry, ReadyGraph, Record, Retrieved
from evigraph_events.state import State
from evigraph_events.task import Settings, Task
from evigraph_events.values import Blob, content_hash


def _is_hosted(settings: Settings) -> bool:
    return any(settings.can_write_and_judge(role) for role in ("", *settings.role_models))


def snapshot(task: Task, settings: Settings, project: str, blobs: Blobs) -> Blob | None:
    """Frozen into the run, so that no later change to the library reaches it or its replay."""
    if not _is_hosted(settings) and not task.adaptation:
        return None
    found = Library().retrieve(
        " ".join([task.goal, *task.design.metrics]),
        Record if task.adaptation else ReadyGraph,
        project,
        content_hash(task),
    )
    return blobs.put_value(found) if found else None


def check_private(state: State, settings: Settings, blobs: Blobs) -> None:
    retrieved = blobs.value(state.library, list[Retrieved]) if state.library else []
    if _is_hosted(settings) and (private := [found.id for found in retrieved if found.private]):
        raise InputError(
            f"this run holds records of another project ({', '.join(private)}), which no hosted "
            "model may see; start a new run with that model"
        )


def contribute(state: State, blobs: Blobs) -> None:
    research = state.research
    items: list[Record | ReadyGraph]
    if research.trajectory:
        from evigraph_actors.studies.adaptation.library_records import records

        items = list(records(research, blobs))
    else:
        helped = (t.issue for t in research.repairs if t.weak_roots_after < t.weak_roots_before)
        design = research.screening.registered.design
        items = [ReadyGraph(research.task.goal, design, research.staged(), tuple(helped))]
    for item in items:
        Library().add(
            Entry(LIBRARY_FORMAT, state.project, content_hash(research.task), item), blobs
        )
