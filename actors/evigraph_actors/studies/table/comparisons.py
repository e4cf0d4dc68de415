"""Comparisons of conditions, and the hypothesis that code writes for each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from evigraph_events.graph.nodes import Hypothesis
from evigraph_events.messages import series
from evigraph_events.study import Design, Table

Arm = TypeVar("Arm")
Other = TypeVar("Other")

_OPPOSITES = {">": "<=", ">=": "<", "<": ">=", "<=": ">"}


@dataclass(frozen=True)
class Comparison(Generic[Arm]):
    """`arm` does better than each of its `rivals`. With none, it does better than `amount`."""

    arm: Arm
    rivals: tuple[Arm, ...]
    metric: str
    amount: float = 0
    """The margin. A negative one is how far `arm` may fall short."""
    is_relative: bool = False
    versus: tuple[Arm, Arm] | None = None
    """Another arm and its rival. The claim is then that the first gain is the larger."""
    is_denied: bool = False
    """The claim is that this does not hold."""

    @property
    def arms(self) -> tuple[Arm, ...]:
        return (self.arm, *self.rivals, *(self.versus or ()))

    def named(self, name: Callable[[Arm], Other]) -> "Comparison[Other]":
        versus = self.versus and (name(self.versus[0]), name(self.versus[1]))
        rivals = tuple(map(name, self.rivals))
        return Comparison(
            name(self.arm),
            rivals,
            self.metric,
            self.amount,
            self.is_relative,
            versus,
            self.is_denied,
        )


@dataclass(frozen=True)
class Framing:
    design: Design
    table: Table
    asked: tuple[Hypothesis, ...] = ()


def prediction(comparison: Comparison[str], design: Design) -> str:
    def mean(name: str) -> str:
        return f"mean({comparison.metric}, condition={name!r})".replace("'", '"')

    rises = design.metrics[comparison.metric].direction == "maximize"
    arm, amount = mean(comparison.arm), comparison.amount

    def gain(first: str, second: str) -> str:
        return f"{mean(first)} - {mean(second)}" if rises else f"{mean(second)} - {mean(first)}"

    def holds(left: str, sign: str, right: str) -> str:
        return f"{left} {_OPPOSITES[sign] if comparison.is_denied else sign} {right}"

    def against(rival: str) -> str:
        if comparison.versus:
            return holds(gain(comparison.arm, rival), ">", gain(*comparison.versus))
        if comparison.is_relative:
            factor = 1 + amount if rises else 1 - amount
            return holds(arm, ">=" if rises else "<=", f"{factor:.12g} * {mean(rival)}")
        if amount:
            return holds(gain(comparison.arm, rival), ">=", f"{amount:.12g}")
        return holds(arm, ">" if rises else "<", mean(rival))

    if not comparison.rivals:
        return holds(arm, ">=" if rises else "<=", f"{amount:.12g}")
    return (" or " if comparison.is_denied else " and ").join(map(against, comparison.rivals))


def statement(comparison: Comparison[str], design: Design) -> str:
    metric, words = design.metrics[comparison.metric], design.descriptions
    rises, amount = metric.direction == "maximize", comparison.amount
    arm, measure = words[comparison.arm], metric.description
    size = f"{abs(amount) * 100:g}%" if comparison.is_relative else f"{abs(amount):.12g}"
    rivals = series([words[rival] for rival in comparison.rivals] or [""])
    be, gains, has = (
        ("is not", "does not gain", "does not have")
        if comparison.is_denied
        else ("is", "gains", "has")
    )
    if not comparison.rivals:
        text = f"the {measure} of {arm} {be} {'at least' if rises else 'at most'} {amount:.12g}"
    elif comparison.versus:
        other, its_rival = (words[name] for name in comparison.versus)
        text = f"{arm} {gains} more in {measure} over {rivals} than {other} does over {its_rival}"
    elif amount < 0:
        bound = "more than" if comparison.is_denied else "at most"
        text = f"the {measure} of {arm} is {bound} {size} worse than that of {rivals}"
    else:
        each = "each of " if len(comparison.rivals) > 1 else ""
        text = f"{arm} {has} {'higher' if rises else 'lower'} {measure} than {each}{rivals}"
        text += f", by at least {size}" if amount else ""
    return f"{text[0].upper()}{text[1:]}."


def hypotheses(
    comparisons: Sequence[Comparison[str]],
    design: Design,
    table: Table,
    origin: Literal["goal", "model"],
    first: int = 1,
) -> tuple[Hypothesis, ...]:
    boundary = f"Predicting {table.target} in {table.name}, with the recorded settings."
    return tuple(
        Hypothesis(
            f"H{number}",
            statement(comparison, design),
            prediction(comparison, design),
            origin,
            origin == "goal",
            boundary=boundary,
        )
        for number, comparison in enumerate(comparisons, first)
    )
