"""A run's settings, from the task and the caller's options."""

import os
from collections.abc import Mapping

import msgspec

from evigraph_actors.effects.models.gateway import check_model
from evigraph_actors.hosts import check_host
from evigraph_events.catalogue import RunResumed
from evigraph_events.errors import InputError
from evigraph_events.state import State
from evigraph_events.task import Budget, Settings, Task, lack

Limits = Mapping[str, float | None]
"""Changes to a budget, by the names of the task file's `budget`. None lifts a limit."""

_LIFTABLE = ("model_calls", "tokens", "usd", "cells", "cpu_seconds")


def choose_model(task: Task, given: str | None) -> str:
    """A key that happens to be in the environment is never a reason to use its provider."""
    if name := given or os.environ.get("EVIGRAPH_MODEL"):
        return name
    from evigraph_actors.effects.models.local import DEFAULT_MODEL

    return DEFAULT_MODEL if lack(task) else "none"


def check_settings(task: Task, settings: Settings) -> None:
    models = dict.fromkeys([settings.model, *settings.role_models.values()])
    if list(models) == ["none"] and (missing := lack(task)):
        raise InputError(f"with no model the task must supply everything, and it has no {missing}")
    check_host(settings.ray)
    for model in models:
        check_model(model, settings.offline)


def with_limits(budget: Budget, limits: Limits | None) -> Budget:
    known = msgspec.structs.asdict(budget)
    for name, value in (limits or {}).items():
        if name not in known:
            raise InputError(f'no budget "{name}"; the budgets are {", ".join(known)}')
        if value is None and name not in _LIFTABLE:
            raise InputError(f"the budget {name} cannot be lifted; give a large number")
        if value is not None and not 0 <= value < float("inf"):
            raise InputError(f"the budget {name} is {value}; it must be a number from 0 up")
    try:
        return msgspec.convert({**known, **(limits or {})}, Budget, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"bad budget: {error}") from None


def changed(
    settings: Settings, *, model: str | None, budget: Limits | None, **others: object
) -> Settings:
    """A run's recorded settings, with what the caller gave in their place."""
    given = {name: value for name, value in others.items() if value is not None}
    if model:
        given |= {"model": model, "role_models": {}}
    return msgspec.structs.replace(settings, budget=with_limits(settings.budget, budget), **given)


def resumption(state: State, settings: Settings) -> RunResumed:
    """Cells that ran out of time run again once they have more."""
    has_more = settings.budget.cell_seconds > state.settings.budget.cell_seconds
    return RunResumed(settings, retry_timeouts=has_more and state.has_timeouts)
