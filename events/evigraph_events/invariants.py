"""What must hold after every event of any log. `verify` and the testing kit both check these."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from evigraph_events import catalogue as c
from evigraph_events.effects import CellFinished, CellsRequested, ModelAnswered, ModelCallRequested
from evigraph_events.fold import fold
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.inspection import Inspection
from evigraph_events.graph.nodes import Claim, Finding, Gap, Hypothesis, Problem
from evigraph_events.graph.roots import structural_issues
from evigraph_events.log import Event
from evigraph_events.state import Repair, State


@dataclass
class Past:
    """What the events before this one have used up."""

    has_rounds: bool = True
    """Before 0.3.0, feedback started a study over, with its ids and seeds."""
    hypotheses: set[str] = field(default_factory=set)
    executions: set[str] = field(default_factory=set)
    tried: set[int] = field(default_factory=set)
    """The seeds of pilots and try-outs."""
    seen: set[int] = field(default_factory=set)

    def add(self, body: c.Body) -> None:
        self.hypotheses.update(hypothesis.id for hypothesis in _registered(body))
        match body:
            case c.RunStarted(version=version):
                self.has_rounds = not version.startswith(("0.1.", "0.2."))
            case c.RunResumed(retry_timeouts=True):
                # The research goes back, so what followed is made again.
                for used in (self.hypotheses, self.executions, self.tried, self.seen):
                    used.clear()
            case c.FeedbackTriaged(redesign=True):
                self.tried.clear()  # Nothing has a verdict yet, and the code is written anew.
            case c.StudyExecuted(execution):
                self.executions.add(execution.id)
            case CellsRequested(stage="full", seeds=seeds):
                self.seen.update(seeds)
            case CellsRequested(study=study, seeds=seeds) if study.design.name:
                self.tried.update(seeds)


def _registered(body: c.Body) -> list[Hypothesis]:
    if isinstance(body, c.ExperimentsRegistered | c.ExperimentsAdded):
        return [hypothesis for protocol in body.protocols for hypothesis in protocol.hypotheses]
    return list(body.hypotheses) if isinstance(body, c.HypothesesRegistered) else []


@dataclass(frozen=True, slots=True)
class Moment:
    """An event, the state just after it, and what the research held just before it."""

    event: Event
    state: State
    graph_before: Graph | None
    inspection_before: Inspection | None
    repair_before: Repair | None
    past: "Past"

    @property
    def change(self) -> tuple[Graph, Graph] | None:
        """The graph before and after, if this event changed an existing graph."""
        if isinstance(self.event.body, c.RunResumed):
            return None  # It can only go back to a graph that has been checked.
        before, after = self.graph_before, self.state.research.graph
        return (before, after) if before and after and before is not after else None


Invariant = Callable[[Moment], Iterable[str]]
"""Yields a sentence for each way in which it is broken."""


@dataclass(frozen=True)
class Violation:
    seq: int
    invariant: str
    message: str

    def __str__(self) -> str:
        return f"event {self.seq} breaks {self.invariant}: {self.message}"


def graph_is_typed_and_acyclic(moment: Moment) -> Iterator[str]:
    graph = moment.state.research.graph
    if graph and graph is not moment.graph_before:
        yield from (f"{issue.node}: {issue.reason}" for issue in structural_issues(graph))


def anchors_never_change(moment: Moment) -> Iterator[str]:
    if change := moment.change:
        before, after = ([*graph.of(Problem), *graph.of(Gap)] for graph in change)
        if before != after[: len(before)]:
            yield "the Problem or a Gap changed without a new graph"


def repairs_stay_in_their_group(moment: Moment) -> Iterator[str]:
    if (change := moment.change) and (repair := moment.repair_before):
        before, after = change
        group = {repair.group.root, *repair.group.subordinates}
        group |= {action.node for action in repair.actions if action.node not in before.by_id}
        if before.without(group) != after.without(group):
            yield f"something outside the group of {repair.group.root} changed"


def repairs_never_degrade(moment: Moment) -> Iterator[str]:
    before, after = moment.inspection_before, moment.state.research.inspection
    if isinstance(moment.event.body, c.RepairAccepted | c.GraphRolledBack) and before and after:
        if len(after.weak_roots) > len(before.weak_roots):
            yield "the count of weak roots rose"
        if set(before.valid_chains) - set(after.valid_chains):
            yield "a valid chain was lost"


def rollback_keeps_the_best_checkpoint(moment: Moment) -> Iterator[str]:
    """Found by trying every checkpoint, apart from the rule that `decide` uses."""
    body, base, repair = moment.event.body, moment.inspection_before, moment.repair_before
    if isinstance(body, c.GraphRolledBack) and base and repair:
        best, fewest = 0, len(base.weak_roots) - 1
        for checkpoint in repair.checkpoints:
            roots, chains = (
                checkpoint.inspection.weak_roots,
                set(checkpoint.inspection.valid_chains),
            )
            if len(roots) <= fewest and chains.issuperset(base.valid_chains):
                best, fewest = checkpoint.step, len(roots)
        if body.step != best:
            yield f"step {body.step} was kept, and step {best} is the best"


def spending_is_within_budget(moment: Moment) -> Iterator[str]:
    body, state = moment.event.body, moment.state
    spent, budget = state.spent, state.settings.budget
    limits: dict[str, tuple[float, float | None]] = {}
    if isinstance(body, CellFinished):
        limits["cells"] = spent.cells, budget.cells
    elif isinstance(body, c.PlanRequested):
        limits["repairs"] = state.research.repairs_tried + 1, budget.repairs
    elif isinstance(body, ModelAnswered):
        limits["model_calls"] = spent.model_calls, budget.model_calls
        if _billed_as_reserved(state):
            limits["tokens"] = spent.prompt_tokens + spent.completion_tokens, budget.tokens
            limits["usd"] = round(spent.usd, 9), budget.usd
    for name, (amount, limit) in limits.items():
        if limit is not None and amount > limit:
            yield f"{name} is {amount}, and the limit is {limit}"


def _billed_as_reserved(state: State) -> bool:
    """No reservation holds against a provider that bills more tokens than a call can have."""
    assert state.open
    return all(
        answer.prompt_tokens <= call.prompt_bytes and answer.completion_tokens <= call.max_tokens
        for call in state.open.effects.values()
        if isinstance(call, ModelCallRequested)
        for answer in state.open.outcomes[call.id].values()
        if isinstance(answer, ModelAnswered)
    )


def predictions_precede_cells(moment: Moment) -> Iterator[str]:
    body, research = moment.event.body, moment.state.research
    # An adaptation's probe and rounds only select; what it confirms is registered like any other.
    is_evidence = isinstance(body, CellsRequested) and (
        body.stage == "full" or (body.stage == "pilot" and not research.task.adaptation)
    )
    if is_evidence and not research.screenings:
        yield "cells were requested before any prediction was registered"


def no_paper_without_readiness(moment: Moment) -> Iterator[str]:
    body, research = moment.event.body, moment.state.research
    is_ready = isinstance(body, c.RunEnded) and body.status == "ready"
    if is_ready or isinstance(body, c.DraftWritten | c.PaperReleased):
        inspection, graph = research.inspection, research.staged()
        if (
            not inspection
            or inspection.status != "READY"
            or inspection.weak_roots
            or research.pending
        ):
            yield "the graph has not been found ready"
        elif not inspection.valid_chains or not any(n.retained for n in graph.of(Claim)):
            yield "the graph has no retained claim with a valid chain"
    if is_ready or isinstance(body, c.PaperReleased):
        drafts, reviews = research.manuscript.drafts, research.manuscript.reviews
        is_clean = bool(reviews) and len(reviews) == len(drafts) and not reviews[-1]
        if not is_clean or research.papers[-1:] != drafts[-1:]:
            yield "the released draft has not passed review"


def ids_are_never_reused(moment: Moment) -> Iterator[str]:
    body, past = moment.event.body, moment.past
    if not past.has_rounds:
        return
    if isinstance(body, c.StudyExecuted) and body.execution.id in past.executions:
        yield f"an earlier execution is called {body.execution.id}"
    for h in _registered(body):
        # The user's own are registered again, with a new reading, when code is written anew.
        is_again = h.origin == "user" and isinstance(body, c.HypothesesRegistered)
        if h.id in past.hypotheses and not is_again:
            yield f"an earlier hypothesis is called {h.id}"


def verdicts_stay(moment: Moment) -> Iterator[str]:
    """In the graph, as superseded, or as they were before a further look. The paper gives all."""
    before, research, body = moment.graph_before, moment.state.research, moment.event.body
    is_void = isinstance(body, c.GraphDiscarded | c.RunResumed)
    if not moment.past.has_rounds or is_void or before is None or before is research.graph:
        return
    kept = {finding.subject for finding in (research.graph or Graph()).of(Finding)}
    kept |= {finding.subject for trace in research.repairs for finding, _ in trace.superseded}
    for finding in before.of(Finding):
        looked = body.look.before if isinstance(body, c.LookTaken) else {}
        is_noted = looked.get(finding.hypothesis) == finding.judgement.verdict
        if before.below(finding.id, Claim) and finding.subject not in kept and not is_noted:
            yield f"the verdict on {finding.hypothesis} is gone"


def evidence_is_fresh(moment: Moment) -> Iterator[str]:
    """No try-out's seed gives evidence, and no later prediction is tested on seeds seen before."""
    body, past = moment.event.body, moment.past
    if not past.has_rounds:
        return
    if isinstance(body, c.ExperimentsRegistered | c.ExperimentsAdded):
        for protocol in body.protocols:
            is_seen = (past.seen | past.tried).intersection(protocol.study.design.seeds)
            if is_seen and not all(h.exploratory for h in protocol.hypotheses):
                yield f"{protocol.name} has the seed {min(is_seen)}, which has run before"
    elif isinstance(body, CellsRequested) and body.stage == "full":
        own = (x for _, x in moment.state.research.protocols if x.name == body.study.design.name)
        is_exploratory = all(h.exploratory for protocol in own for h in protocol.hypotheses)
        if (tried := past.tried.intersection(body.seeds)) and not is_exploratory:
            yield f"the seed {min(tried)} was used for a try-out"


INVARIANTS: tuple[Invariant, ...] = (
    graph_is_typed_and_acyclic,
    anchors_never_change,
    repairs_stay_in_their_group,
    repairs_never_degrade,
    rollback_keeps_the_best_checkpoint,
    spending_is_within_budget,
    predictions_precede_cells,
    no_paper_without_readiness,
    ids_are_never_reused,
    verdicts_stay,
    evidence_is_fresh,
)


def moments(events: Iterable[Event]) -> Iterator[Moment]:
    """Each moment of a log. They share one state, so look at each before taking the next."""
    state, past = None, Past()
    for event in events:
        research = state.research if state else None
        before = (research.graph, research.inspection, research.repair) if research else (None,) * 3
        state = fold([event], state)
        yield Moment(event, state, *before, past)
        past.add(event.body)


def violations(
    events: Iterable[Event], invariants: Iterable[Invariant] = INVARIANTS
) -> Iterator[Violation]:
    invariants = tuple(invariants)
    for moment in moments(events):
        for invariant in invariants:
            for message in invariant(moment):
                yield Violation(moment.event.seq, invariant.__name__, message)
