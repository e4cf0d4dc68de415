"""Every kind of event. Requests end in `Requested`; what happened is in the past tense."""

from typing import Annotated, Literal

import msgspec

from evigraph_events.adaptation import Attempt, QualifiedClaim, Reuse, Round, Target
from evigraph_events.bindings import Binding
from evigraph_events.effects import Effect, Outcome
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.inspection import Inspection, Issue, RepairGroup
from evigraph_events.graph.nodes import Gap, Hypothesis, Node, Problem
from evigraph_events.research import (
    Direction,
    Execution,
    Literature,
    Look,
    Objection,
    PilotResult,
    Protocol,
    ReviewIssue,
)
from evigraph_events.study import Design, Source, Study, Table
from evigraph_events.task import Settings, Task
from evigraph_events.values import Blob, Tagged, Value

FORMAT = 1


# What comes from the user and the machine.


class RunStarted(Tagged, frozen=True):
    format: int
    version: str
    task: Task
    settings: Settings
    originals: dict[str, str] = {}
    """SHA-256 of each file that the task was read from, by its path from the run folder."""
    library: Blob | None = None
    """The frozen snapshot of what the library held on related tasks: a list of `Retrieved`."""
    project: str = ""


class RunResumed(Tagged, frozen=True):
    settings: Settings
    version: str = ""
    """The release that went on with the run. 0.1.0 did not record it."""
    retry_timeouts: bool = False
    """The research goes back to the first cells that ran out of time, and they run again."""
    retry_drafts: bool = False
    """The drafts that failed review no longer count against `budget.retries`."""


class FeedbackGiven(Tagged, frozen=True):
    text: str


class ExperimentsAdded(Tagged, frozen=True):
    """A round of the user's own."""

    gap: Gap
    protocols: tuple[Protocol, ...]


class RoundsAdded(Tagged, frozen=True):
    """Patches of the user's own, as further rounds of an adaptation."""

    attempts: tuple[Attempt, ...]


class SeedsRaised(Tagged, frozen=True):
    """The open verdicts are to have this many seeds in all."""

    seeds: int


class RunPaused(Tagged, frozen=True):
    """The run stopped for a cause outside the research, and `resume` takes it up there."""

    status: Literal["incomplete", "waiting", "interrupted"]
    reason: str


class FilesDerived(Tagged, frozen=True):
    """The results table and the paper as they were handed over, whichever version reads them."""

    files: dict[Annotated[str, msgspec.Meta(pattern=r"^(\w[\w-]*/)?\w[\w.-]*$")], Blob]


Input = (
    RunStarted
    | RunResumed
    | FeedbackGiven
    | ExperimentsAdded
    | RoundsAdded
    | SeedsRaised
    | RunPaused
    | FilesDerived
)


# What `decide` asks of the roles. A request's inputs are the research as the log has it there.


class AnalysisRequested(Tagged, frozen=True):
    pass


class PreflightRequested(Tagged, frozen=True):
    pass


class HypothesesRequested(Tagged, frozen=True):
    pass


class GroupingRequested(Tagged, frozen=True):
    pass


class PilotsRequested(Tagged, frozen=True):
    pass


class SelectionRequested(Tagged, frozen=True):
    pass


class EvaluationRequested(Tagged, frozen=True):
    pass


class FollowUpRequested(Tagged, frozen=True):
    pass


class LookRequested(Tagged, frozen=True):
    seeds: int


class GraphRequested(Tagged, frozen=True):
    pass


class InspectionRequested(Tagged, frozen=True):
    pass


class PlanRequested(Tagged, frozen=True):
    group: RepairGroup


class Action(Value, frozen=True):
    """Make one node of a repair group again, under these parents."""

    node: str
    kind: str
    """The name of its node type."""
    parents: tuple[str, ...]
    part: str = ""
    """For an Experiment, as in the node."""


class RepairRequested(Tagged, frozen=True):
    action: Action


class TriageRequested(Tagged, frozen=True):
    feedback: str


class DraftRequested(Tagged, frozen=True):
    pass


class ReviewRequested(Tagged, frozen=True):
    pass


class ObservationRequested(Tagged, frozen=True):
    pass


class ReuseRequested(Tagged, frozen=True):
    pass


class RoundRequested(Tagged, frozen=True):
    pass


class RoundExecutionRequested(Tagged, frozen=True):
    number: int


class ConfirmationRequested(Tagged, frozen=True):
    pass


class QualificationRequested(Tagged, frozen=True):
    pass


Request = (
    AnalysisRequested
    | PreflightRequested
    | HypothesesRequested
    | GroupingRequested
    | PilotsRequested
    | SelectionRequested
    | EvaluationRequested
    | FollowUpRequested
    | LookRequested
    | GraphRequested
    | InspectionRequested
    | PlanRequested
    | RepairRequested
    | TriageRequested
    | DraftRequested
    | ReviewRequested
    | ObservationRequested
    | ReuseRequested
    | RoundRequested
    | RoundExecutionRequested
    | ConfirmationRequested
    | QualificationRequested
)


# What the roles answer.


class TaskAnalyzed(Tagged, frozen=True):
    problem: Problem
    design: Design
    source: Source | None
    literature: Literature
    asked: tuple[Hypothesis, ...] = ()
    """The comparisons that the goal itself asks for."""
    survey: str = ""
    """What a model found out about the user's files and interpreter."""
    cpu_seconds: float | None = None
    """A limit that the goal sets in words."""


class PreflightDone(Tagged, frozen=True):
    """A model has read the user's code, predictions and directions."""

    objections: tuple[Objection, ...]
    read: tuple[str, ...]
    unread: tuple[str, ...]
    """Source files that it saw in part or not at all."""


class PreflightSkipped(Tagged, frozen=True):
    """The run was resumed without a model that could do it."""


class HypothesesRegistered(Tagged, frozen=True):
    gap: Gap
    hypotheses: tuple[Hypothesis, ...]
    design: Design
    source: Source | None
    """The design and source, with any conditions that the hypotheses add."""

    @property
    def follow_ups(self) -> tuple[str, ...]:
        """What a model adds to the question that was asked about a table."""
        if isinstance(self.source, Table) and any(h.required for h in self.hypotheses):
            return tuple(h.id for h in self.hypotheses if h.origin == "model" and not h.required)
        return ()


class ExperimentsRegistered(Tagged, frozen=True):
    """A round that the planner opens, or the further experiments of the task's first."""

    gap: Gap
    protocols: tuple[Protocol, ...]


class StudyConcluded(Tagged, frozen=True):
    reason: str
    has_failed: bool = False
    """A further round was wanted."""


class CodeRevised(Tagged, frozen=True):
    """Before the experiment has run."""

    study: Study


class DirectionsGrouped(Tagged, frozen=True):
    directions: tuple[Direction, ...]


class PilotsRan(Tagged, frozen=True):
    study: Study
    seeds: tuple[int, ...]
    results: tuple[PilotResult, ...]
    violations: tuple[str, ...] = ()


class HypothesesSelected(Tagged, frozen=True):
    kept: tuple[str, ...]


class EvidenceFoundInsufficient(Tagged, frozen=True):
    reason: str


class StudyExecuted(Tagged, frozen=True):
    execution: Execution


class GraphBuilt(Tagged, frozen=True):
    graph: Graph


class LookTaken(Tagged, frozen=True):
    look: Look
    graph: Graph


class GraphInspected(Tagged, frozen=True):
    inspection: Inspection
    opinions: dict[str, str] = {}
    """A model's new objection to each edge it was shown, by content hash. Empty text is none."""


class RepairPlanned(Tagged, frozen=True):
    group: RepairGroup
    actions: tuple[Action, ...]


class NodeRepaired(Tagged, frozen=True):
    node: Node
    parents: tuple[str, ...]


class FeedbackTriaged(Tagged, frozen=True):
    objections: dict[str, str]
    """What the feedback holds against nodes, by their content hash."""
    wording: str
    """What it asks of the paper's text."""
    redesign: bool = False
    """The study starts over, with another design. Since 0.3.0, only if it has no graph yet."""
    declined: str = ""
    """What it asks that no role may do."""
    experiments: str = ""
    """What it asks of a further round."""


class DraftWritten(Tagged, frozen=True):
    draft: Blob


class DraftReviewed(Tagged, frozen=True):
    issues: tuple[ReviewIssue, ...]
    bindings: tuple[Binding, ...] = ()
    """Of the sentences that no earlier review bound."""


class RoleBlocked(Tagged, frozen=True):
    reason: str


class TargetObserved(Tagged, frozen=True):
    target: Target


class RecordsJudged(Tagged, frozen=True):
    decisions: tuple[Reuse, ...]


class RoundRegistered(Tagged, frozen=True):
    """Its prediction is always that it beats its parent on the deciding metric."""

    attempt: Attempt


class RoundsEnded(Tagged, frozen=True):
    reason: str


class RoundExecuted(Tagged, frozen=True):
    round: Round


class ClaimsQualified(Tagged, frozen=True):
    claims: tuple[QualifiedClaim, ...]


AdaptationAnswer = (
    TargetObserved | RecordsJudged | RoundRegistered | RoundsEnded | RoundExecuted | ClaimsQualified
)

Answer = (
    TaskAnalyzed
    | PreflightDone
    | PreflightSkipped
    | HypothesesRegistered
    | ExperimentsRegistered
    | StudyConcluded
    | CodeRevised
    | DirectionsGrouped
    | PilotsRan
    | HypothesesSelected
    | EvidenceFoundInsufficient
    | StudyExecuted
    | GraphBuilt
    | LookTaken
    | GraphInspected
    | RepairPlanned
    | NodeRepaired
    | FeedbackTriaged
    | DraftWritten
    | DraftReviewed
    | RoleBlocked
)


# What `decide` settles by itself.


class RepairAccepted(Tagged, frozen=True):
    pass


class GraphRolledBack(Tagged, frozen=True):
    step: int
    """The checkpoint of this repair that is kept. 0 is its base."""
    reason: str


class GraphDiscarded(Tagged, frozen=True):
    """An anchor was broken, so the graph is built again from the task and the literature."""

    reason: str


class HypothesisDropped(Tagged, frozen=True):
    """An optional hypothesis whose chain could not be repaired. The paper discloses it."""

    hypothesis: str
    issue: Issue


class PaperReleased(Tagged, frozen=True):
    draft: Blob


class RunEnded(Tagged, frozen=True):
    status: Literal["ready", "incomplete"]
    reason: str


Decision = (
    RepairAccepted | GraphRolledBack | GraphDiscarded | HypothesisDropped | PaperReleased | RunEnded
)

Body = Input | Request | Answer | AdaptationAnswer | Decision | Effect | Outcome
