"""What a run would do and cost, before anything is spent."""

from contextlib import closing
from pathlib import Path
from typing import Unpack

import msgspec
import numpy as np

from evigraph.runs.confirmation import offer_for
from evigraph.runs.start import Options, prepare
from evigraph_actors.decide import needs_preflight
from evigraph_actors.effects.models.gateway import Gateway
from evigraph_actors.steps.design import is_open
from evigraph_actors.steps.execution import conditions_of, union
from evigraph_analysis.results import Results
from evigraph_events.blobs import Blobs
from evigraph_events.effects import ModelCallRequested
from evigraph_events.study import DEFAULT_SEEDS, Steps, Supplied, Table
from evigraph_events.task import Budget, Settings, Task, lack
from evigraph_events.values import Level

TYPICAL_TOKENS = 3000, 1000
"""Of a call's prompt and its reply."""
SHOWN_ROWS = 20


class SuppliedTable(msgspec.Struct, frozen=True):
    """Existing results, as they were understood."""

    columns: dict[str, list[Level]]
    """Of the first rows of each of the first conditions."""
    rows: int
    steps: Steps | None
    left_out: dict[str, int]
    unfinished: dict[str, int]


class Estimate(msgspec.Struct, frozen=True):
    goal: str
    model: str
    left_to_model: str | None
    factors: dict[str, tuple[Level, ...]]
    metrics: list[str]
    hypotheses: list[str]
    pilot_cells: int | None
    full_cells: int | None
    """At most. None where a model has yet to design the study."""
    model_calls: int
    """If every reply is accepted and nothing needs repair."""
    usd: float | None
    """None when the price is unknown."""
    budget: Budget
    group: str | None = None
    """What keeps a table's rows on one side of each split."""
    to_confirm: str = ""
    """The plan that was guessed from the goal, which a run would ask about."""
    results: SuppliedTable | None = None


def estimate(task: str | Path, *, adapt: bool = False, **options: Unpack[Options]) -> Estimate:
    """Check a task as `run` or `adapt` would, and say what it would do. Nothing is called."""
    prepared = prepare(task, options, adapting=adapt)
    loaded, settings = prepared.loaded.task, prepared.settings
    calls = _calls(loaded, settings) + needs_preflight(loaded, settings)
    typical = ModelCallRequested("", "", prepared.inputs.put(b""), *TYPICAL_TOKENS)
    with closing(Gateway(prepared.inputs, settings.offline)) as gateway:
        price = gateway.most_usd(typical, settings.model) if calls else 0.0
    return Estimate(
        loaded.goal,
        settings.model,
        lack(loaded),
        {
            name: tuple(loaded.design.spelled(name, level) for level in levels)
            for name, levels in loaded.design.factors.items()
        },
        list(loaded.design.reported),
        [stated.id for stated in loaded.stated],
        *_cells(loaded, settings),
        calls,
        None if price is None else round(price * calls, 4),
        settings.budget,
        loaded.source.group if isinstance(loaded.source, Table) else None,
        str(offer_for(prepared.loaded, settings) or ""),
        _supplied(loaded, prepared.inputs),
    )


def _supplied(task: Task, blobs: Blobs) -> SuppliedTable | None:
    if not isinstance(source := task.source, Supplied):
        return None
    results = Results.decode(blobs.get(source.results))
    conditions = results.condition_numbers
    places = np.arange(len(results)) - np.searchsorted(conditions, conditions)
    each = max(2, SHOWN_ROWS // (conditions.max() + 1))
    shown = np.flatnonzero(places < each)[:SHOWN_ROWS]
    columns = {name: [values[row] for row in shown] for name, values in results.columns().items()}
    return SuppliedTable(
        columns, len(results), task.design.steps, source.left_out, source.unfinished
    )


def _rounds(task: Task, settings: Settings) -> int:
    given = len(task.adaptation.rounds) if task.adaptation else 0
    most = settings.budget.experiments
    return most if settings.can_write_and_judge("hypotheses") else min(given, most)


def _cells(task: Task, settings: Settings) -> tuple[int | None, int | None]:
    design, seeds = task.design, len(task.design.seeds or DEFAULT_SEEDS)
    if isinstance(task.source, Supplied):
        return 0, 0
    if task.adaptation:
        return (1 + _rounds(task, settings)) * len(design.first_seeds), 2 * seeds
    if task.source is None or not design.factors:
        return None, None
    full = len(design.conditions()) * seeds
    full += sum(
        each.design.size for each in task.experiments if not isinstance(each.source, Supplied)
    )
    if lack(task):
        return None, full
    piloted = union(design, *(conditions_of(h.prediction or "", design) for h in task.candidates))
    return len(piloted) * task.pilot.seeds, full


def _calls(task: Task, settings: Settings) -> int:
    if not settings.can_write_and_judge("analyzer"):
        return 0 if not lack(task) else 3 if isinstance(task.source, Table) else 1
    paper = 4
    if task.adaptation:
        return 4 + 2 * _rounds(task, settings) + paper
    searches = not settings.offline and task.bibliography is None
    registers = bool(lack(task) or searches or task.bibliography)
    reads = any(stated.prediction is None for stated in task.stated)
    first = 2 * is_open(task) + searches + registers + reads + (task.source is None)
    return first + 2 * (settings.budget.rounds - 1) + paper
