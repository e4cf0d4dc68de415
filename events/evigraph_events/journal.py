"""A run folder that is open for writing: its log, its blobs and the state that follows."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from evigraph_events.blobs import Blobs
from evigraph_events.catalogue import Body, Input, Request
from evigraph_events.fold import fold
from evigraph_events.log import LOG, Event, LogWriter, Position, read_batches
from evigraph_events.state import State


def cause_of(state: State, batch: Sequence[Body]) -> str:
    if isinstance(batch[0], Request):
        return f"r{state.requests + 1}"
    return state.open.id if state.open and not isinstance(batch[0], Input) else ""


class Journal:
    def __init__(self, folder: Path, first: Body | None = None) -> None:
        """Become the run's writer. `first` begins an empty log."""
        self.folder = folder
        self._writer = LogWriter(folder / LOG)
        try:
            self.blobs = Blobs(folder / "blobs")
            if first:
                self._writer.append(Position(), "", [first])
            self.recover()
        except BaseException:
            self.close()
            raise

    def recover(self) -> State:
        """Take the state from the disk, since an append that was cut short may have torn it."""
        self._position = Position()
        self.state = fold(chain.from_iterable(read_batches(self.folder / LOG, self._position)))
        self._writer.drop_torn_batch(self._position)
        return self.state

    def append(self, *batch: Body) -> list[Event]:
        events = self._writer.append(self._position, cause_of(self.state, batch), batch)
        fold(events, self.state)
        return events

    def close(self) -> None:
        self._writer.close()
