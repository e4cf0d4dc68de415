"""Whether the first cells of a grid failed in a way that the others would too."""

import re
from collections.abc import Collection

from evigraph_analysis.expressions.tree import describe
from evigraph_analysis.validity.returned_values import NOT_FINITE, failure_of
from evigraph_events.effects import CellFinished, CellsRequested
from evigraph_events.state import State
from evigraph_events.study import Code, Command

FIRST_CELLS = 2
WHERE_CELLS_MAY_FAIL = 10


def has_worked(state: State, request: CellsRequested) -> bool:
    """Whether this code has measured these conditions before, so that seeds are only added."""
    assert state.open
    executions = state.research.executions.values()
    earlier = [(x.study, x.conditions) for x in executions if not x.violations]
    for effect in state.open.effects.values():
        if isinstance(effect, CellsRequested) and state.open.is_done(effect):
            cells = state.open.outcomes[effect.id].values()
            if any(isinstance(x, CellFinished) and not failure_of(effect, x) for x in cells):
                earlier.append((effect.study, effect.conditions))
    return any(
        study.source == request.study.source and all(x in conditions for x in request.conditions)
        for study, conditions in earlier
    )


def shared_fault(request: CellsRequested, finished: Collection[CellFinished]) -> str | None:
    """Only in the user's own code, since a model mends its own from the whole grid's errors."""
    study, source, count = request.study, request.study.source, len(finished)
    if not isinstance(source, Code | Command) or study.is_model_written or source.variants:
        return None
    if request.stage not in ("pilot", "full") or not FIRST_CELLS <= count < request.size:
        return None
    errors = {}
    for cell in finished:
        if (error := failure_of(request, cell)) is None or NOT_FINITE in error:
            return None
        errors[cell.index] = error
    causes = {re.sub(r"\d+|'.*", "", error.partition("\n")[0]) for error in errors.values()}
    failed, conditions = len({x // len(request.seeds) for x in errors}), len(request.conditions)
    # A pilot may drop the candidates that fail, and go on with the rest.
    if study.design.on_failure == "block" and (request.stage == "full" or conditions == 1):
        is_enough = failed >= min(FIRST_CELLS, conditions)
    else:
        is_enough = failed == conditions and count >= WHERE_CELLS_MAY_FAIL
    if len(causes) > 1 or not is_enough:
        return None
    condition, seed = request.cell(first := min(errors))
    return (
        f"the first {count:,} of {request.size:,} cells failed alike, so the grid was stopped. Fix"
        " the cause and start a new run; if only the way of reading the metrics changes, finished"
        " cells are read again from the cache. `resume` runs the rest as they are. At"
        f" {describe({**condition, 'seed': seed})}:\n{errors[first].strip()}"
    )
