"""The one executor of a run. It performs effects, and it alone holds the keys."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from evigraph_actors.effects.budget import affordable, overrun, reasoning_room
from evigraph_actors.effects.cells.shared_fault import has_worked, shared_fault
from evigraph_actors.effects.cells.surroundings import Surroundings
from evigraph_actors.effects.external import is_outside
from evigraph_actors.effects.host import Host
from evigraph_events.blobs import Blobs
from evigraph_events.catalogue import Body, RunPaused
from evigraph_events.effects import (
    CellFinished,
    CellsRequested,
    ModelCallRequested,
    SearchFinished,
    SearchRequested,
)
from evigraph_events.errors import UnavailableError
from evigraph_events.state import State
from evigraph_events.study import Study
from evigraph_events.task import Settings

if TYPE_CHECKING:
    from evigraph_actors.effects.models.gateway import Gateway


class Executor:
    def __init__(
        self,
        host: Host,
        blobs: Blobs,
        settings: Settings,
        work: Path | None,
        surroundings: Callable[[Study], Surroundings],
    ) -> None:
        self._surroundings = surroundings
        self._host, self._blobs, self._settings, self._work = host, blobs, settings, work

    @cached_property
    def _gateway(self) -> "Gateway":
        from evigraph_actors.effects.models.gateway import Gateway

        return Gateway(self._blobs, self._settings.offline)

    def close(self) -> None:
        if "_gateway" in vars(self):
            self._gateway.close()

    def perform(self, state: State) -> Iterator[Sequence[Body]]:
        assert state.open
        effects, refusal = affordable(state, state.open.pending, self._price)
        ours = [effect for effect in effects if not is_outside(effect, self._settings)]
        if not effects:
            yield [RunPaused("incomplete", refusal)]
        elif not ours:
            count = f"{len(effects)} requests" if len(effects) > 1 else "a request"
            yield [RunPaused("waiting", f"waiting for an answer to {count}")]
        try:
            yield from self._call(state, [e for e in ours if isinstance(e, ModelCallRequested)])
            for effect in ours:
                if isinstance(effect, SearchRequested) and self._settings.offline:
                    yield [SearchFinished(effect.id, (), ())]
                elif isinstance(effect, SearchRequested):
                    from evigraph_actors.effects.literature.search import search

                    yield [search(effect)]
                elif isinstance(effect, CellsRequested):
                    yield from self._run_cells(state, effect)
        except UnavailableError as error:
            yield [RunPaused("incomplete", str(error))]

    def _price(self, call: ModelCallRequested) -> float | None:
        if is_outside(call, self._settings):
            return 0.0
        return self._gateway.most_usd(call, self._settings.model_for(call.role))

    def _call(self, state: State, calls: Sequence[ModelCallRequested]) -> Iterator[Sequence[Body]]:
        if calls:
            model = self._settings.model_for(calls[0].role)
            room = reasoning_room(state, calls, self._price)
            yield from ([answer] for answer in self._gateway.answers(calls, model, room))

    def _run_cells(self, state: State, request: CellsRequested) -> Iterator[Sequence[Body]]:
        assert state.open
        done = state.open.outcomes[request.id]
        todo = [index for index in range(request.size) if index not in done]
        dearest = max((getattr(cell, "usd", 0.0) for cell in done.values()), default=0.0)

        def check_cost() -> None:
            # A cell's cost is known only afterwards, so the dearest so far stands for the next.
            then = msgspec.structs.replace(state.spent, usd=state.spent.usd + dearest)
            if len(done) < request.size and (reason := overrun(then, self._settings.budget)):
                raise UnavailableError(reason)
            limit = self._settings.budget.cpu_seconds
            if len(done) < request.size and limit is not None and then.cpu_seconds >= limit:
                raise UnavailableError(
                    f"the budget is spent: cells took {then.cpu_seconds:,.0f} CPU seconds, and "
                    f"the limit is {limit:g}; raise it with `resume --budget cpu_seconds=N`"
                )

        check_cost()
        # Whoever resumes a grid that was stopped wants the rest of it.
        first: list[CellFinished] | None = None if done or has_worked(state, request) else []
        cells = self._host.cells(
            request,
            todo,
            self._blobs,
            settings=self._settings,
            work=self._work,
            cache=self._settings.cache,
            surroundings=self._surroundings(request.study),
        )
        with closing(cells):
            for finished in cells:
                if finished:
                    yield finished
                    if first is not None:
                        first += finished
                        if fault := shared_fault(request, first):
                            raise UnavailableError(fault)
                    dearest = max(dearest, *(cell.usd for cell in finished))
                    check_cost()
