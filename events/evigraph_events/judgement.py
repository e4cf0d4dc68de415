"""What code concluded from results. These values are recorded in Findings."""

from typing import Literal

from evigraph_events.values import Value

Verdict = Literal["supported", "unsupported", "mixed", "not_assessable"]


class Ratio(Value, frozen=True):
    value: float
    low: float | None
    high: float | None


class Wins(Value, frozen=True):
    """In how many paired replicates the first of two means is the higher, and the lower."""

    higher: int
    lower: int
    of: int
    unit: str


class Comparison(Value, frozen=True):
    """One comparison in a prediction, with its generators' variables filled in."""

    left: str
    """An expression that can be evaluated by itself."""
    operator: Literal["<", "<=", ">", ">=", "==", "!="]
    right: str
    left_value: float
    right_value: float
    effect: float
    """Left minus right."""
    low: float | None
    high: float | None
    """The effect's bounds, each one-sided at `alpha`. None where there is no valid bound."""
    alpha: float
    replicates: int
    method: str
    holds: bool
    verdict: Verdict
    observed: tuple[float, ...] = ()
    """Where it reads just two statistics: their values, in the order in which they are written."""
    ratio: Ratio | None = None
    """For `a >= 2 * b` and the like: `a / b`, with its bounds at the same `alpha`."""
    wins: Wins | None = None


class Tally(Value, frozen=True):
    """How the cases of a compound prediction came out."""

    cases: int
    held: int
    supported: int
    unsupported: int


class Judgement(Value, frozen=True):
    holds: bool | None
    """The prediction on the point estimates. None when it has no value."""
    verdict: Verdict
    comparisons: tuple[Comparison, ...]
    strength: float
    """How well the results bear the prediction out, for ranking pilots. Higher is better."""
    scope: str
    """What the verdict covers, as a phrase: "across 5 seeds"."""
    note: str = ""
    """Why the verdict is `not_assessable`, when it is."""
    tally: Tally | None = None
    needs: int | None = None
    """About how many replicates in all would settle a `mixed` verdict, if any number would."""
    outlook: str = ""
    """For a `mixed` verdict, a clause that says so, or why none would."""
    exact: bool = False
    """The task says that its values have no noise."""
