"""Which cells' pictures are worth storing, whatever the order in which the cells end."""

from evigraph_analysis.validity.returned_values import misfit
from evigraph_events.effects import CellsRequested, Failed, Measured


class PictureChoice:
    """A condition is shown by its first seed that did not fail."""

    def __init__(self, request: CellsRequested) -> None:
        self._request = request
        self._first = dict.fromkeys(request.pictured, request.size)
        """For each condition that is to be shown, the first cell so far that did not fail."""

    def may_show(self, index: int) -> bool:
        return index <= self._first.get(index // len(self._request.seeds), -1)

    def note(self, index: int, outcome: Measured | Failed) -> None:
        if isinstance(outcome, Measured) and self.may_show(index):
            condition, seed = self._request.cell(index)
            if not misfit(outcome.rows, {**condition, "seed": seed}, self._request.study.design):
                self._first[index // len(self._request.seeds)] = index
