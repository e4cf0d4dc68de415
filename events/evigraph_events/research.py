"""What the roles hand to each other on the way to the graph and the paper."""

from collections.abc import Iterator
from typing import Literal

from evigraph_events.exhibits import Picture
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.nodes import Hypothesis
from evigraph_events.judgement import Judgement, Verdict
from evigraph_events.study import Joined, Study
from evigraph_events.task import Check, Reference
from evigraph_events.values import Blob, Condition, Value


class Literature(Value, frozen=True):
    references: tuple[Reference, ...] = ()
    searched: tuple[str, ...] = ()
    lost: dict[str, str] = {}
    seen: int = 0


class Objection(Value, frozen=True):
    """What a model holds against the user's own work."""

    check: Check
    place: str
    """A file and line, a hypothesis or a metric."""
    reason: str


class Direction(Value, frozen=True):
    """Candidates that one pilot speaks for."""

    id: str
    members: tuple[str, ...]
    conditions: tuple[Condition, ...]


class PilotResult(Value, frozen=True):
    hypothesis: str
    judgement: Judgement | None
    """None when the pilot did not run validly."""
    fault: str = ""


class FailedCell(Value, frozen=True):
    condition: Condition
    seed: int
    error: str


class Protocol(Value, frozen=True):
    """An experiment as it was registered: what runs, and what is predicted of it."""

    study: Study
    hypotheses: tuple[Hypothesis, ...]
    purpose: str = ""
    scratch_seeds: tuple[int, ...] = ()
    """Its code was tried on these."""
    kind: str = ""
    """Such as "ablation", where a planner chose it."""

    @property
    def name(self) -> str:
        return self.study.design.name

    def in_graph(self, graph: Graph) -> list[Hypothesis]:
        """Its hypotheses as they stand after repairs."""
        names = {hypothesis.id for hypothesis in self.hypotheses}
        return [hypothesis for hypothesis in graph.of(Hypothesis) if hypothesis.id in names]


class Execution(Value, frozen=True):
    """One version of the study, executed once over some of its conditions."""

    id: str
    study: Study
    conditions: tuple[Condition, ...]
    seeds: tuple[int, ...]
    results: Blob
    failures: tuple[FailedCell, ...] = ()
    violations: tuple[str, ...] = ()
    """Why its results are not evidence. Empty for a valid execution."""
    environments: tuple[Blob, ...] = ()
    counts: tuple[int, ...] = ()
    """How many of the seeds each condition ran, where not all ran them all."""
    extends: str = ""
    """The execution whose cells it holds too."""
    pictures: tuple[Picture, ...] = ()

    @property
    def rests_on(self) -> tuple[str, ...]:
        """The executions that ran its cells."""
        source = self.study.source
        return source.executions if isinstance(source, Joined) else (self.id,)

    @property
    def seed_counts(self) -> tuple[int, ...]:
        return self.counts or (len(self.seeds),) * len(self.conditions)

    def grids(self) -> Iterator[tuple[tuple[Condition, ...], tuple[int, ...]]]:
        """Its cells, as conditions that each ran all of some seeds."""
        counted = list(zip(self.conditions, self.seed_counts, strict=True))
        for count in sorted(set(self.seed_counts)):
            yield tuple(condition for condition, own in counted if own == count), self.seeds[:count]


class Look(Value, frozen=True):
    """A look at the open verdicts that the user asked for after seeing them."""

    seeds: int
    before: dict[str, Verdict]
    """By hypothesis."""


Criterion = Literal[
    "STRUCTURAL_INTEGRITY", "NOVELTY_FRAMING", "CITATION_CONSISTENCY", "GRAPH_FAITHFULNESS"
]


class ReviewIssue(Value, frozen=True):
    criterion: Criterion
    span: str
    diagnosis: str
    found_by: Literal["code", "model"] = "code"
