"""The state of a run. It is a fold of the log, and there is no other."""

from typing import Literal

import msgspec
from msgspec.structs import replace

from evigraph_events.adaptation import Attempt, QualifiedClaim, Reuse, Round, Target, level
from evigraph_events.bindings import Binding
from evigraph_events.catalogue import (
    Action,
    ExperimentsAdded,
    ExperimentsRegistered,
    FeedbackTriaged,
    HypothesesRegistered,
    PilotsRan,
    PreflightDone,
    Request,
    StudyConcluded,
    TaskAnalyzed,
)
from evigraph_events.effects import CellFinished, CellsRequested, Effect, Outcome
from evigraph_events.exhibits import Picture
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.inspection import Checkpoint, Inspection, Issue, RepairGroup
from evigraph_events.graph.nodes import (
    Claim,
    Experiment,
    Finding,
    Gap,
    Hypothesis,
    Node,
    is_pending,
)
from evigraph_events.judgement import Judgement
from evigraph_events.research import Direction, Execution, Look, Protocol, ReviewIssue
from evigraph_events.study import SharedInput, Study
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
    superseded: tuple[tuple[Finding, Claim], ...] = ()
    """The verdicts that it took out of the graph. The paper still gives them."""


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
    rounds: list[ExperimentsRegistered | ExperimentsAdded] = []
    """All experiments but the first, which the screenings hold."""
    revised: dict[str, Study] = {}
    """By experiment, code that was repaired before it ran."""
    amended: list[Hypothesis] = []
    """Those that were repaired before their experiment ran."""
    wanted: str = ""
    """What feedback asks of a round that has yet to be planned."""
    conclusion: StudyConcluded | None = None
    """Why the planner opened no further round, when it was last asked."""
    prepared: dict[str, dict[str, Blob]] = {}
    """What each set-up saved, by the hash of the study that it ran as."""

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
    def protocols(self) -> list[tuple[Gap, Protocol]]:
        """Every experiment that has been registered, with its latest code."""
        found = [(each.gap, protocol) for each in self.rounds for protocol in each.protocols]
        if self.screenings:
            registered, pilots = self.screening.registered, self.screening.pilots
            if source := pilots.study.source if pilots else registered.source:
                study = Study(registered.design, source, self.task.runtime)
                study = study.with_code_of(pilots.study) if pilots else study
                first = Protocol(
                    study, (*self.kept,), self.task.purpose, pilots.seeds if pilots else ()
                )
                found.insert(0, (registered.gap, first))
        latest = self.revised | {x.study.design.name: x.study for x in self.executions.values()}
        return [
            (gap, replace(x, study=x.study.with_code_of(latest.get(x.name, x.study))))
            for gap, x in found
        ]

    def protocol_of(self, hypothesis: str) -> Protocol:
        protocols = [protocol for _, protocol in self.protocols]
        own = (x for x in protocols if any(each.id == hypothesis for each in x.hypotheses))
        return next(own, protocols[0])

    def protocol_for(self, experiment: Experiment) -> Protocol:
        """The one whose cells it holds."""
        named = (protocol for _, protocol in self.protocols if protocol.name == experiment.part)
        return next(named, None) or self.protocol_of(experiment.hypothesis)

    def executions_of(self, protocol: Protocol) -> list[Execution]:
        return [x for x in self.executions.values() if x.study.design.name == protocol.name]

    @property
    def unread(self) -> set[str]:
        """The user's hypotheses whose words no model has held against their predictions."""
        is_read = self.preflight and "predictions" not in self.task.overruled
        read = {stated.id for stated in self.task.stated if is_read or not stated.prediction}
        return {each.id for each in self.registered if each.origin == "user"} - read

    @property
    def registered(self) -> list[Hypothesis]:
        """Every hypothesis that was ever given an id."""
        screened = (x.registered for x in (*self.superseded, *self.screenings))
        later = (protocol for each in self.rounds for protocol in each.protocols)
        return [h for group in (screened, later) for x in group for h in x.hypotheses]

    @property
    def round(self) -> int:
        return max((each.gap.round for each in self.rounds), default=1)

    @property
    def fresh_seed(self) -> int:
        """No cell has had this seed or a later one, and none is planned to."""
        screenings = (*self.superseded, *self.screenings)
        protocols = [protocol for _, protocol in self.protocols]
        used = [x.registered.design.seeds for x in screenings]
        used += [x.pilots.seeds for x in screenings if x.pilots]
        used += [x.study.design.seeds + x.scratch_seeds for x in protocols]
        used += [x.study.design.seeds for x in self.executions.values()]
        return max((max(seeds) for seeds in used if seeds), default=-1) + 1

    @property
    def pending(self) -> list[Experiment]:
        """The graph's experiments that have no cells yet."""
        return [node for node in (self.graph or Graph()).of(Experiment) if is_pending(node)]

    def is_waiting(self, hypothesis: str) -> bool:
        return any(experiment.hypothesis == hypothesis for experiment in self.pending)

    @property
    def is_graph_behind(self) -> bool:
        """Whether it lacks a round that has been registered, or results that have come in."""
        if self.graph is None or any(x.gap.id not in self.graph.by_id for x in self.rounds):
            return True
        return any(self.executions_of(self.protocol_for(x)) for x in self.pending)

    @property
    def leading_round(self) -> Round | None:
        """The valid round with the best mean of the deciding metric, the earliest of equals."""
        valid = self.trajectory.valid if self.trajectory else []
        return max(valid, key=self._merit, default=None)

    @property
    def confirmations(self) -> dict[int, str]:
        """For each round that was registered against the baseline, the id of its hypothesis."""
        return {
            done.number: protocol.hypotheses[0].id
            for _, protocol in self.protocols
            for done in (self.trajectory.valid if self.trajectory else ())
            if level(done.number) in protocol.study.design.factors["condition"]
        }

    @property
    def best_round(self) -> Round | None:
        """A later leader that fails on fresh seeds does not displace one that won there."""
        winners = filter(self._has_won, self.trajectory.valid if self.trajectory else ())
        return max(winners, key=self._merit, default=self.leading_round)

    def _merit(self, done: Round) -> float:
        sign = -1 if next(iter(self.task.design.metrics.values())).direction == "minimize" else 1
        return sign * (done.score or 0)

    @property
    def has_improved(self) -> bool:
        return self.best_round is not None and self._has_won(self.best_round)

    def confirmation_of(self, done: Round) -> Judgement | None:
        found = self.staged().below(self.confirmations.get(done.number, ""), Finding)
        return found[0].judgement if found else None

    def _has_won(self, done: Round) -> bool:
        """Whether it beat the baseline on fresh seeds, beyond noise.

        Where no noise can be measured, as with one seed, it must have been ahead both times.
        """
        if not self.trajectory or not (found := self.confirmation_of(done)):
            return False
        was_ahead = self._merit(done) > self._merit(self.trajectory.rounds[0])
        is_ahead = found.verdict == "not_assessable" and bool(found.holds)
        return found.verdict == "supported" or (is_ahead and was_ahead)

    @property
    def weak_roots(self) -> tuple[RepairGroup, ...]:
        return self.inspection.weak_roots if self.inspection else ()

    @property
    def repairs_tried(self) -> int:
        return sum(trace.outcome != "dropped" for trace in self.repairs)

    @property
    def evidence(self) -> list[Execution]:
        """The executions that the graph rests on; before there is a graph, all of them."""
        used = {x.execution for x in (self.graph or Graph()).of(Experiment) if not is_pending(x)}
        ran = (x for x in self.executions.values() if not x.study.design.parts)
        return [x for x in ran if x.id in used or not used]

    @property
    def failed_look(self) -> str:
        """Why the seeds that the user asked for are not evidence, if they are not."""
        latest = {each.study.design.name: each for each in self.executions.values()}
        faults = (fault for each in latest.values() if each.extends for fault in each.violations)
        return next(faults, "") if self.looks else ""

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
    cached_evidence: int = 0
    """The hits among full-scale cells."""
    cpu_seconds: float = 0.0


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
        # Two fields describe a machine, and the third repeats what the hashes of 0.2.0 leave out.
        without = {(Execution, "environments"), (SharedInput, "path"), (RepairTrace, "superseded")}
        # A picture is no evidence, and its pixels may depend on fonts or on the clock.
        return content_hash(self.research, {*without, (Picture, "image")})
