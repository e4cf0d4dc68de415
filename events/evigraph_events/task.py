"""What the user asked for, and the settings of the run. No role changes either."""

from typing import Literal

from evigraph_events.adaptation import Adaptation
from evigraph_events.study import Design, Runtime, Source, Table
from evigraph_events.values import Condition, Value

Check = Literal["test_data", "invented_metrics", "substituted_data", "predictions", "directions"]
"""What the user's own work is checked for."""


class Reference(Value, frozen=True):
    """A work that was retrieved or supplied. Nothing else can be cited."""

    key: str
    title: str
    origin: str
    """`bibliography`, or the service that returned it."""
    authors: tuple[str, ...] = ()
    year: int | None = None
    venue: str = ""
    doi: str = ""
    url: str = ""
    abstract: str = ""


class Stated(Value, frozen=True):
    """A hypothesis in the user's words. Without a prediction, a model has to supply one."""

    id: str
    statement: str
    prediction: str | None = None


class Pilot(Value, frozen=True):
    seeds: int = 3
    keep: int = 1
    overrides: Condition = {}


class Task(Value, frozen=True):
    goal: str
    design: Design
    source: Source | None = None
    """None when a model is to write the code."""
    runtime: Runtime = Runtime()
    hypotheses: tuple[Stated, ...] = ()
    candidates: tuple[Stated, ...] = ()
    pilot: Pilot = Pilot()
    bibliography: tuple[Reference, ...] | None = None
    background: str = ""
    methods: str = ""
    """The author's own account of what ran."""
    adaptation: Adaptation | None = None
    overruled: dict[Check, str] = {}
    """Checks that do not stop the run, each with the user's reason. The paper quotes it."""
    experiments: tuple["Task", ...] = ()
    """Further ones, each complete in itself. This task is the first."""
    purpose: str = ""
    """An experiment's own goal."""
    across: tuple[Stated, ...] = ()
    """The hypotheses that read several experiments."""
    confirmed: bool = False
    """Code guessed the conditions and hypotheses from the goal, and the user confirmed them."""

    @property
    def stated(self) -> tuple[Stated, ...]:
        further = (stated for each in self.experiments for stated in each.hypotheses)
        return (*self.hypotheses, *self.candidates, *further, *self.across)


def lack(task: Task) -> str | None:
    """What a model would have to supply."""
    stated = task.hypotheses + task.candidates
    if task.adaptation:
        return None
    if task.source is None:
        return "`code`, `command`, `results` or `data`"
    if not task.stated:
        return "`hypotheses`"
    if isinstance(task.source, Table) and not task.design.factors:
        return "`conditions` for its table"
    return next((f"`prediction` for {h.id}" for h in stated if h.prediction is None), None)


class Budget(Value, frozen=True):
    """Limits for the whole run, except `cell_seconds`. None is no limit."""

    cell_seconds: float = 600
    model_calls: int | None = 200
    tokens: int | None = None
    usd: float | None = None
    cells: int | None = None
    experiments: int = 8
    """Rounds of an adaptation."""
    repairs: int = 25
    """Repair groups that may be attempted."""
    retries: int = 3
    """Further attempts after a first: at a reply, a handoff, pilots, a graph or a draft."""
    rounds: int = 1
    """Of experiments that a model plans, the first included. The user can always add more."""
    cpu_seconds: float | None = None
    """Each executed cell's time, multiplied by its CPUs."""


class Settings(Value, frozen=True):
    model: str
    budget: Budget
    role_models: dict[str, str] = {}
    ray: str = "local"
    offline: bool = False
    approve: bool = False
    """Wait for a person's approval before full-scale cells run."""
    unsandboxed: bool = False
    """Let model-written code run where the platform cannot isolate it."""
    cache: bool = True

    def model_for(self, role: str) -> str:
        model = self.role_models.get(role, self.model)
        if role == "reviewer" and not _can_write_and_judge(model):
            # No model's prose goes out unread, so the writer's model reads it in a new context.
            return self.model_for("writer")
        return model

    def can_write_and_judge(self, role: str) -> bool:
        """Whether a role's model may write code and judge. A local one only chooses."""
        return _can_write_and_judge(self.model_for(role))


def _can_write_and_judge(model: str) -> bool:
    return model != "none" and not model.startswith("local/")
