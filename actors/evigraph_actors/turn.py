"""A role's turn: its only way to the outside world.

A role is a plain function of its request and the outcomes in the log. Where an outcome is not
there yet, `Suspended` unwinds the role; the effect is appended, and the role runs again from its
start once the outcome has been recorded. Crashes, outside answers and replay all rest on this.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar, cast

import msgspec

from evigraph_events.blobs import Blobs
from evigraph_events.effects import Effect, ModelAnswered, ModelCallRequested, Outcome, Prompt
from evigraph_events.records import Retrieved
from evigraph_events.state import OpenRequest, Research, Spending
from evigraph_events.task import Settings
from evigraph_events.values import Blob

T = TypeVar("T")
R = TypeVar("R")
Out = TypeVar("Out", bound=Outcome)


class Suspended(BaseException):
    def __init__(self, effects: Sequence[Effect]) -> None:
        self.effects = effects


class BlockedError(Exception):
    """The role cannot give a sound answer. The message is the reason that the user sees."""


@dataclass(frozen=True)
class Turn:
    role: str
    open: OpenRequest
    research: Research
    settings: Settings
    blobs: Blobs
    library: Blob | None = None
    spent: Spending = field(default_factory=Spending)

    @property
    def cpu_left(self) -> float:
        """Under the budget, and under any limit that the goal sets. It only ever falls."""
        analysis = self.research.analysis
        limits = (self.settings.budget.cpu_seconds, analysis.cpu_seconds if analysis else None)
        return min((x for x in limits if x is not None), default=math.inf) - self.spent.cpu_seconds

    @property
    def cells_left(self) -> float:
        limit = self.settings.budget.cells
        return math.inf if limit is None else limit - self.spent.cells

    def has_begun(self, step: str) -> bool:
        """Whether it has asked for an effect of this step, which it then has to go through with."""
        return any(name.startswith(f"{self.effect_id(step)}.") for name in self.open.effects)

    @property
    def retrieved(self) -> list[Retrieved]:
        """What the library held on related tasks when the run began, the most similar first."""
        return self.blobs.value(self.library, list[Retrieved]) if self.library else []

    @property
    def has_model(self) -> bool:
        return self.settings.model_for(self.role) != "none"

    @property
    def can_write_and_judge(self) -> bool:
        return self.settings.can_write_and_judge(self.role)

    @property
    def attempts(self) -> range:
        return range(1, self.settings.budget.retries + 2)

    def effect_id(self, step: str) -> str:
        return f"{self.open.id}.{step}"

    def answer(self, step: str, prompt: Prompt, max_tokens: int) -> ModelAnswered:
        if not self.has_model:
            raise BlockedError(
                f"the {self.role} needs a model for this task; give one with --model"
            )
        call = model_call(self.effect_id(step), self.role, prompt, max_tokens, self.blobs)
        return self.outcomes(call, ModelAnswered)[0]

    def outcomes(self, effect: Effect, kind: type[Out]) -> list[Out]:
        """The recorded outcomes of an effect, in cell order."""
        if effect.id not in self.open.effects:
            raise Suspended([effect])
        recorded = self.open.outcomes[effect.id]
        return [cast(Out, recorded[index]) for index in range(len(recorded))]


def model_call(
    id: str, role: str, prompt: Prompt, max_tokens: int, blobs: Blobs
) -> ModelCallRequested:
    sent = msgspec.json.encode(prompt)
    return ModelCallRequested(id, role, blobs.put(sent), len(sent), max_tokens)


def together(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Map `work` over `items`, with all their effects performed at the same time."""
    done: list[R] = []
    wanted: dict[str, Effect] = {}
    for item in items:
        try:
            done.append(work(item))
        except Suspended as suspended:
            wanted |= {effect.id: effect for effect in suspended.effects}
    if wanted:
        raise Suspended(list(wanted.values()))
    return done


def both(first: Callable[[], T], second: Callable[[], R]) -> tuple[T, R]:
    """Two pieces of work, with their effects performed at the same time."""
    works: list[Callable[[], object]] = [first, second]
    return cast(tuple[T, R], tuple(together(lambda work: work(), works)))
