"""An adaptation: rounds of changes to a repository, and the claims that they qualify for."""

from typing import Literal

from evigraph_events.judgement import Judgement
from evigraph_events.values import Blob, Condition, Level, Value

Gate = Literal["fidelity", "execution", "evaluation", "mechanism"]
Outcome = Literal["beneficial", "neutral", "harmful"]


class Edit(Value, frozen=True):
    """Put `new` where `old` stands. A `new` of None deletes the file."""

    file: str
    old: str
    new: str | None
    line: int | None = None
    """Where `old` stood when the edit was made, which tells equal passages apart."""


class Check(Value, frozen=True):
    """A condition that code can test on what is observed of a target."""

    observation: str
    operator: Literal["<", "<=", ">", ">=", "==", "!="]
    value: Level


class Attempt(Value, frozen=True):
    """What one round changes, and why. Round 0 is the baseline."""

    intervention: str
    locus: str
    edits: tuple[Edit, ...]
    parent: int = 0
    trigger: str = ""
    when: tuple[Check, ...] = ()
    """The trigger as code can check it. Empty where it was given only in prose."""
    boundary: tuple[Check, ...] = ()
    """Empty for the default: the conditions that were tested."""
    author: Literal["user", "model", "library"] = "user"
    record: str = ""
    """The record that the round applies."""


class Adaptation(Value, frozen=True):
    paper: Blob | None = None
    """Its text."""
    rounds: tuple[Attempt, ...] = ()
    observations: Condition = {}
    probe: str | None = None
    """A quick command whose last line of output is a JSON object of observations."""
    protect: tuple[str, ...] = ()
    """Patterns for the files that no round may change."""


class Target(Value, frozen=True):
    """What is known of the repository before any round."""

    observations: Condition
    meanings: dict[str, str] = {}
    mechanism: str = ""
    """The paper's defining mechanism, as a span of the paper."""


class Round(Value, frozen=True):
    number: int
    results: Blob
    score: float | None
    """The mean of the deciding metric."""
    failed: dict[Gate, str] = {}
    """The gates that it did not pass, with the reasons. Such a round supports nothing."""
    gain: Judgement | None = None
    """Whether it beats its parent. None for the baseline and for an invalid round."""
    outcome: Outcome | None = None


class QualifiedClaim(Value, frozen=True):
    intervention: str
    locus: str
    kind: Literal["repair", "guard", "withheld"]
    reason: str
    rounds: tuple[int, ...]
    decisive: int | None = None
    """The round that shows the gain or the failure most clearly."""
    reference: int | None = None
    """The round without the intervention that it is held against."""


class Reuse(Value, frozen=True):
    record: str
    kind: Literal["repair", "guard"]
    intervention: str
    decision: Literal["apply", "defer", "reject"]
    reason: str


def level(number: int) -> str:
    """A round's name as a level of `condition`."""
    return f"round_{number}" if number else "baseline"
