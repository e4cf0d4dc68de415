"""The state of a run. It is a fold of the log, and there is no other."""

from typing import Literal

import msgspec

from evigraph_events.adaptation import Attempt, QualifiedClaim, Reuse, Round, Target
from evigraph_events.bindings import Binding
from evigraph_events.catalogue import (
    Action,
    FeedbackTriaged,
    HypothesesRegistered,
    PilotsRan,
    PreflightDone,
    Request,
    TaskAnalyzed,
)
from evigraph_events.effects import CellFinished, CellsRequested, Effect, Outcome
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.inspection import Checkpoint, Inspection, Issue, RepairGroup
from evigraph_events.graph.nodes import Experiment, Finding, Hypothesis, Node
from evigraph_events.research import Direction, Execution, Look, ReviewIssue
from evigraph_events.study import SharedInput
from evigraph_events.task import Settings, Task
from evigraph_events.values import Blob, Value, content_hash

Status = Literal["ready", "incomplete", "waiting", "running", "interrupted"]


class Screening(msgspec.Struct):
    """One round of proposing, grouping, piloting and selecting."""

    registered: HypothesesRegistered
    directions: tuple[Direction, ...] | None = None
    pilots: PilotsRan | None = None
    kept: tuple[str, ...] | None = None
    insufficient: str | None = None


class Repair(msgspec.Struct):
    """A repair in progress. Its writes are staged, and reach the graph only when it is settled."""

    group: RepairGroup
    actions: tuple[Action, ...] = ()
    writes: list[tuple[Node, tuple[str, ...]]] = []
    checkpoints: list[Checkpoint] = []
    blocked: str | None = None


class RepairTrace(Value, frozen=True):
    issue: Issue
    outcome: Literal["accepted", "partly kept", "rolled back", "dropped"]
    weak_roots_before: int
    weak_roots_after: int
    reason: str = ""
    replaced: Hypothesis | None = None


class Manuscript(msgspec.Struct):
    drafts: list[Blob] = []
    reviews: list[tuple[ReviewIssue, ...]] = []
    wording: str = ""
    """What feedback asks of the text."""
    bindings: list[Binding] = []


class Trajectory(msgspec.Struct):
    """The rounds of an adaptation. Attempt `n - 1` is round `n`, and round 0 is the baseline."""

    target: Target
    reuse: tuple[Reuse, ...] | None = None
    attempts: list[Attempt] = []
    rounds: list[Round] = []
    ended: str | None = None
    claims: tuple[QualifiedClaim, ...] | None = None

    @property
    def valid(self) -> list[Round]:
        return [done for done in self.rounds[1:] if not done.failed]


class Research(msgspec.Struct):
    """All that a run decided and found: no clock time, host, cache hit or order of completion."""

    task: Task
    analysis: TaskAnalyzed | None = None
    trajectory: Trajectory | None = None
    screenings: list[Screening] = []
    executions: dict[str, Execution] = {}
    graph: Graph | None = None
    inspection: Inspection | None = None
    opinions: dict[str, str] = {}
    objections: dict[str, str] = {}
    repair: Repair | None = None
    repairs: list[RepairTrace] = []
    reopened_at: int = 0
    """How many repairs came before the user last reopened the run."""
    discarded: list[str] = []
    superseded: list[Screening] = []
    """The screenings of designs that feedback replaced after their results were seen."""
    feedback: list[str] = []
    triaged: list[FeedbackTriaged] = []
    manuscript: Manuscript = msgspec.field(default_factory=Manuscript)
    papers: list[Blob] = []
    """The draft of each released paper, the current one last."""
    blocked: str | None = None
    seeds_wanted: int | None = None
    """The user has asked for a further look, which has yet to be taken."""
    looks: list[Look] = []
    preflight: PreflightDone | None = None

    @property
    def screening(self) -> Screening:
        return self.screenings[-1]

    @property
    def kept(self) -> list[Hypothesis]:
        """The hypotheses that reached full scale, as they were registered."""
        if not self.screenings or self.screening.kept is None:
            return []
        kept = set(self.screening.kept)
        return [h for h in self.screening.registered.hypotheses if h.id in kept]

    @property
    def best_round(self) -> Round | None:
        """The valid round with the best mean of the deciding metric, the earliest of equals."""
        return (
            max(self.trajectory.valid, key=self._merit, default=None) if self.trajectory else None
        )

    def _merit(self, done: Round) -> float:
        sign = -1 if next(iter(self.task.design.metrics.values())).direction == "minimize" else 1
        return sign * (done.score or 0)

    @property
    def has_improved(self) -> bool:
        """Whether the best round beat the baseline on fresh seeds, beyond noise.

        Where no noise can be measured, as with one seed, it must have been ahead both times.
        """
        if not self.trajectory or not (best := self.best_round):
            return False
        was_ahead = self._merit(best) > self._merit(self.trajectory.rounds[0])
        return any(
            x.verdict == "supported" or (x.verdict == "not_assessable" and x.holds and was_ahead)
            for x in (finding.judgement for finding in self.staged().of(Finding))
        )

    @property
    def weak_roots(self) -> tuple[RepairGroup, ...]:
        return self.inspection.weak_roots if self.inspection else ()

    @property
    def repairs_tried(self) -> int:
        return sum(trace.outcome != "dropped" for trace in self.repairs)

    @property
    def evidence(self) -> list[Execution]:
        """The executions that the graph rests on; before there is a graph, all of them."""
        used = {experiment.execution for experiment in (self.graph or Graph()).of(Experiment)}
        return [x for x in self.executions.values() if x.id in used or not used]

    def staged(self, step: int | None = None) -> Graph:
        """The graph with the writes of the repair in progress, or with the first `step` of them."""
        graph = self.graph or Graph()
        if self.repair is None or step == 0:
            return graph
        return graph.without(self.repair.group.subordinates).with_nodes(self.repair.writes[:step])


class Spending(msgspec.Struct):
    model_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    usd: float = 0.0
    unpriced_calls: int = 0
    cells: int = 0
    """Cache hits included: they are charged like executions."""
    cells_executed: int = 0


class OpenRequest(msgspec.Struct):
    """The one request that awaits its answer, with the effects that its role has asked for."""

    id: str
    request: Request
    effects: dict[str, Effect] = {}
    outcomes: dict[str, dict[int, Outcome]] = {}
    """By effect, then by cell. An effect that is not a grid has the one outcome 0."""

    def is_done(self, effect: Effect) -> bool:
        wanted = effect.size if isinstance(effect, CellsRequested) else 1
        return len(self.outcomes[effect.id]) == wanted

    @property
    def pending(self) -> list[Effect]:
        return [effect for effect in self.effects.values() if not self.is_done(effect)]

    @property
    def timeouts(self) -> list[CellFinished]:
        """Of its last cells. Any before those ran code that has been rewritten since."""
        grids = [id_ for id_, effect in self.effects.items() if isinstance(effect, CellsRequested)]
        cells = self.outcomes[grids[-1]].values() if grids else ()
        return [cell for cell in cells if isinstance(cell, CellFinished) and cell.timed_out]


class State(msgspec.Struct):
    research: Research
    settings: Settings
    library: Blob | None = None
    project: str = ""
    status: Status = "running"
    reason: str = ""
    ended: bool = False
    open: OpenRequest | None = None
    requests: int = 0
    spent: Spending = msgspec.field(default_factory=Spending)
    events: int = 0
    release: str | None = None
    """The log's hash at the release of the current paper."""
    files: dict[str, Blob] | None = None
    """The derived files. None until they have been made for the run as it stands."""
    first_timeout: tuple[Research, OpenRequest] | None = None
    """The first request that was answered in spite of timeouts, and the research just before."""

    @property
    def has_timeouts(self) -> bool:
        return bool(self.first_timeout or (self.open and self.open.timeouts))

    @property
    def state_hash(self) -> str:
        # These are the two fields of the research that describe a machine.
        return content_hash(self.research, {(Execution, "environments"), (SharedInput, "path")})
