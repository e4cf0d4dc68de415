"""Requests to the outside world, and their outcomes.

An effect's `id` is its request, step and attempt, so a role that runs again finds its outcome.
"""

from typing import Literal

from evigraph_events.study import Study
from evigraph_events.task import Reference
from evigraph_events.values import Blob, Condition, Level, Tagged, Value


class Prompt(Value, frozen=True):
    system: str
    """The same for many calls, so that providers can cache it."""
    user: str
    schema: dict[str, object]
    """JSON Schema of the reply."""


class ModelCallRequested(Tagged, frozen=True):
    id: str
    role: str
    prompt: Blob
    prompt_bytes: int
    max_tokens: int


class ModelAnswered(Tagged, frozen=True):
    effect: str
    model: str
    """`external` when the reply came from outside; its token counts are then estimates."""
    reply: Blob
    """The reply's text, without reasoning."""
    prompt_tokens: int
    completion_tokens: int
    usd: float | None
    """None when the price is unknown."""
    seconds: float
    truncated: bool = False
    note: str = ""
    """What the provider said on the way, such as a refusal of the schema."""


class SearchRequested(Tagged, frozen=True):
    id: str
    queries: tuple[str, ...]


class SearchFinished(Tagged, frozen=True):
    effect: str
    references: tuple[Reference, ...]
    searched: tuple[str, ...]
    """The services that answered at least one query."""
    lost: dict[str, str] = {}
    """For each service that failed some query, what was lost and why."""
    seen: int = 0
    """How many distinct works the references were picked from. 0.1.0 did not record it."""


class CellsRequested(Tagged, frozen=True):
    """Every condition with every seed. Cells are numbered with the seed varying fastest."""

    id: str
    stage: Literal["pilot", "full", "tryout", "setup"]
    """Only `full` is evidence."""
    study: Study
    conditions: tuple[Condition, ...]
    seeds: tuple[int, ...]
    overrides: Condition = {}
    """Further arguments for every cell: a pilot's `set`."""
    pictured: tuple[int, ...] = ()
    """The places of the conditions whose pictures are wanted."""

    @property
    def size(self) -> int:
        return len(self.conditions) * len(self.seeds)

    def cell(self, index: int) -> tuple[Condition, int]:
        condition, seed = divmod(index, len(self.seeds))
        return self.conditions[condition], self.seeds[seed]


Reading = Level | tuple[float | None, ...]
"""One value of a cell's row: a metric, a label or a curve."""


class Measured(Tagged, frozen=True):
    rows: tuple[dict[str, Reading], ...]
    """What the cell returned: one row, or one for each unit. A non-finite number is None."""


class Failed(Tagged, frozen=True):
    error: str


class Environment(Value, frozen=True):
    python: str
    packages: dict[str, str]
    hardware: str
    isolation: str


class Split(Value, frozen=True):
    """How a cell was seen to split one data set. Splits of its training rows are left out."""

    data: str
    """A fingerprint of the rows, in whatever order."""
    rows: int
    drawn: str
    """A fingerprint of the rows that each fold held out."""
    held_out: float
    """The share of the rows that one fold held out."""
    folds: int
    is_partition: bool
    """The folds take turns, as in k-fold cross-validation, and are not drawn independently."""


class CellFinished(Tagged, frozen=True, omit_defaults=True):
    effect: str
    index: int
    outcome: Measured | Failed
    seconds: float
    environment: Blob
    cached: bool = False
    output: Blob | None = None
    """What the cell printed."""
    denied: tuple[str, ...] = ()
    """Files and addresses that the cell tried to read and could not, even if it carried on."""
    usd: float = 0.0
    node: str = ""
    splits: tuple[Split, ...] = ()
    missing_data: tuple[str, ...] = ()
    """Data files that it asked for in vain and never made, if it read no other data."""
    saved: dict[str, Blob] = {}
    """The files that a set-up made."""
    cpu_seconds: float = 0.0
    """Of all its processes. Before 0.3.0 it was not measured."""
    pictures: dict[str, Blob] = {}
    """In a condition that is `pictured`, at least the first cell that did not fail has them."""

    @property
    def timed_out(self) -> bool:
        """By the sandbox's own words, which runs of every release have."""
        return isinstance(self.outcome, Failed) and self.outcome.error.startswith(
            "the cell ran past "
        )


class ApprovalRequested(Tagged, frozen=True):
    id: str
    question: str


class ApprovalAnswered(Tagged, frozen=True):
    effect: str
    approved: bool
    comment: str = ""


Effect = ModelCallRequested | SearchRequested | CellsRequested | ApprovalRequested
Outcome = ModelAnswered | SearchFinished | CellFinished | ApprovalAnswered
