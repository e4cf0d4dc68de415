"""One pass over the log, for what the state forgets: its steps, graphs, calls and cells."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal, NamedTuple

import msgspec

from evigraph.snapshots.descriptions import describe, node_text
from evigraph.viewer.issue_names import with_issue_names
from evigraph_events import catalogue as c
from evigraph_events import effects as e
from evigraph_events.fold import fold
from evigraph_events.graph.inspection import Issue
from evigraph_events.graph.nodes import Edge, Finding, Node
from evigraph_events.log import Event
from evigraph_events.messages import counted
from evigraph_events.state import Research, State
from evigraph_events.values import Value

Mark = Literal["", "built", "repair", "accepted", "rollback", "dropped"]

_MARKS: dict[type, Mark] = {
    c.GraphBuilt: "built",
    c.RepairPlanned: "repair",
    c.RepairAccepted: "accepted",
    c.GraphRolledBack: "rollback",
    c.GraphDiscarded: "dropped",
    c.HypothesisDropped: "dropped",
}
_SERIES: dict[type, str] = {
    e.CellFinished: "cells",
    e.ModelCallRequested: "calls",
    e.ModelAnswered: "calls",
}


class Step(msgspec.Struct, frozen=True):
    """An event, or an unbroken series of cells or model calls, which would bury all the others."""

    first: int
    last: int
    seconds: float
    """Since the run began."""
    kind: str
    text: str
    mark: Mark
    frame: int


class Version(Value, frozen=True):
    node: Node
    text: str


class Frame(msgspec.Struct, frozen=True):
    """The graph after a step. Nodes and edges are numbered, since most frames share most."""

    nodes: tuple[int, ...] = ()
    edges: tuple[int, ...] = ()
    issues: tuple[Issue, ...] = ()
    repairing: tuple[str, ...] = ()
    """The nodes of the repair in progress, whether or not they have been made again yet."""
    staged: tuple[str, ...] = ()
    superseded: int = 0
    """Goes up with each redesign, after which the same ids name other executions."""


class Timeline(msgspec.Struct, frozen=True):
    steps: list[Step]
    frames: list[Frame]
    versions: list[Version]
    edges: list[Edge]


class Exchange(NamedTuple):
    event: int
    call: e.ModelCallRequested
    answer: e.ModelAnswered | None = None


@dataclass
class Batch:
    request: e.CellsRequested
    event: int
    cells: dict[int, tuple[int, e.CellFinished]] = field(default_factory=dict)
    """By index, each with the number of its event."""
    execution: str = ""
    """The execution that it became, if any."""

    @property
    def finished(self) -> list[e.CellFinished]:
        return [cell for _, cell in self.cells.values()]


class History:
    def __init__(self, events: Iterable[Event]) -> None:
        self.exchanges: dict[str, Exchange] = {}
        self.batches: dict[str, Batch] = {}
        self.executed: dict[str, list[Batch]] = {}
        """After a redesign the ids start again, so these are the latest of each."""
        self.originals: list[str] = []
        """The files that the task was read from, by their paths from the run's folder."""
        self.models = set[str]()
        self.stops: list[str] = []
        """Why the run paused or ended, each time."""
        self._steps: list[Step] = []
        self._frames: dict[Frame, int] = {Frame(): 0}
        self._versions: dict[bytes, tuple[int, Node]] = {}
        self._edges: dict[Edge, int] = {}
        state: State | None = None
        frame, began = 0, 0.0
        for _, group in groupby(events, lambda event: _SERIES.get(type(event.body)) or event.seq):
            series = list(group)
            for event in series:
                self._file(event)
            first, last = series[0], series[-1]
            began, kind = began if state else first.time, type(last.body)
            state = fold(series, state)
            # Effects change nothing in the research, and they are most of a long log.
            if not isinstance(last.body, e.Effect | e.Outcome):
                frame = self._frames.setdefault(self._frame(state.research), len(self._frames))
            seconds, text, mark = round(last.time - began, 1), _told(series), _MARKS.get(kind, "")
            self._steps.append(Step(first.seq, last.seq, seconds, kind.__name__, text, mark, frame))

    def _file(self, event: Event) -> None:
        match body := event.body:
            case e.CellFinished():
                batch = self.batches[body.effect]
                # A cell that ran out of time may have run again.
                batch.cells[body.index] = event.seq, body
            case c.RunStarted(settings=settings) | c.RunResumed(settings):
                self.models |= {settings.model, *settings.role_models.values()}
                self.originals += body.originals if isinstance(body, c.RunStarted) else ()
            case c.RunPaused(reason=reason) | c.RunEnded(reason=reason):
                self.stops.append(reason)
            case e.CellsRequested():
                self.batches[body.id] = Batch(body, event.seq)
            case e.ModelCallRequested():
                self.exchanges[body.id] = Exchange(event.seq, body)
            case e.ModelAnswered():
                self.exchanges[body.effect] = self.exchanges[body.effect]._replace(answer=body)
            case c.StudyExecuted(execution):
                base = self.executed.get(execution.extends, [])
                # Its cells ran the same code, since the execution before it was recorded.
                own = [
                    batch
                    for batch in self.batches.values()
                    if not batch.execution
                    and batch.request.stage == "full"
                    and batch.request.study.source == execution.study.source
                    and batch.request.study.design.name == execution.study.design.name
                ]
                self.executed[execution.id] = base + own
                for batch in own:
                    batch.execution = execution.id

    def _frame(self, research: Research) -> Frame:
        graph, repair, roots = research.staged(), research.repair, research.weak_roots
        if repair and repair.checkpoints:
            roots = repair.checkpoints[-1].inspection.weak_roots
        return Frame(
            tuple(map(self._version, graph.nodes)),
            tuple(self._edges.setdefault(edge, len(self._edges)) for edge in graph.edges),
            tuple(group.issue for group in roots),
            (repair.group.root, *repair.group.subordinates) if repair else (),
            tuple(node.id for node, _ in repair.writes) if repair else (),
            len(research.superseded),
        )

    def _version(self, node: Node) -> int:
        return self._versions.setdefault(msgspec.json.encode(node), (len(self._versions), node))[0]

    def timeline(self) -> Timeline:
        versions = [
            Version(node, node.prediction if isinstance(node, Finding) else node_text(node))
            for _, node in self._versions.values()
        ]
        return Timeline(self._steps, list(self._frames), versions, list(self._edges))


def _told(series: list[Event]) -> str:
    """A cell's own line would show its rows, so cells are only counted."""
    body, kinds = series[0].body, Counter(type(event.body) for event in series)
    if isinstance(body, e.CellFinished):
        return f"{counted(len(series), 'cell')} finished"
    if type(body) in _SERIES:
        asked, answered = kinds[e.ModelCallRequested], kinds[e.ModelAnswered]
        return f"{counted(asked, 'model call')} made, {answered:,} answered"
    return with_issue_names(describe(body))
