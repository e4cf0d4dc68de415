"""For each kind of source: what a cell runs, what its result depends on, and how it is read."""

import dataclasses
import math
import re
from typing import TYPE_CHECKING, Protocol

from evigraph_analysis.python_imports import libraries
from evigraph_events.blobs import Blobs
from evigraph_events.effects import CellsRequested, Failed, Measured
from evigraph_events.study import Code, Command, Joined, Supplied, Table
from evigraph_events.values import Blob, Condition
from evigraph_sandbox.access import program_names
from evigraph_sandbox.arguments import arguments
from evigraph_sandbox.cell import Call, Execute, Fit, Record
from evigraph_sandbox.command_line import as_written, command_words, filled, filled_paths
from evigraph_sandbox.explaining import without_data

if TYPE_CHECKING:
    from evigraph_sandbox.tables.sealing import SealedCell

# These are imported once, outside the sandbox: they take long, touch nothing, and survive a fork.
_WARM = re.compile(
    r"(numpy|scipy|pandas|sklearn|matplotlib|joblib|statsmodels|xgboost|lightgbm|networkx|sympy"
    r"|seaborn|PIL|torch|torchvision)(\.(?!_|tests?\b|conftest|experimental|f2py|distutils)\w+)*"
)


class Programs(Protocol):
    files: dict[str, Blob]
    preload: tuple[str, ...]
    by_model: bool
    """Whether a model wrote any of the code."""
    common: object
    """What the results of all cells depend on."""

    def own(self, index: int) -> object:
        """What else the result of this cell depends on."""

    def names(self, index: int) -> list[str]:
        """Of the programs on the PATH that this cell may start."""

    def logs(self, index: int) -> dict[str, str]:
        """The files from which this cell's metrics are read."""

    def program(self, index: int) -> Call | Execute | Fit | Failed: ...

    def outcome(self, index: int, record: Record) -> Measured | Failed: ...


def programs_of(request: CellsRequested, blobs: Blobs) -> Programs:
    match source := request.study.source:
        case Code() | Command():
            return _Reported(request, source, blobs)
        case Table():
            return _Scored(request, source, blobs)
        case Supplied() | Joined():
            raise ValueError("these results have no cells to run")


class _Reported:
    """Code or a command, which reports its own metrics."""

    def __init__(self, request: CellsRequested, source: Code | Command, blobs: Blobs) -> None:
        self._request, self._source = request, source
        self.files = source.files
        self.by_model = request.study.is_model_written or any(
            variant.by_model for variant in source.variants.values()
        )
        pictures = sorted(request.study.design.pictures)
        self.common: object = (source.files, request.study.executables, pictures)
        self.preload = _preload(source, blobs) if isinstance(source, Code) else ()

    def own(self, index: int) -> object:
        program = self.program(index)
        # Where the metrics are read from changes nothing that the cell does.
        return type(program).__name__, program.words if isinstance(program, Execute) else program

    def names(self, index: int) -> list[str]:
        return program_names(self.program(index)) if isinstance(self._source, Command) else []

    def logs(self, index: int) -> dict[str, str]:
        metrics_file = self._source.metrics_file if isinstance(self._source, Command) else None
        return filled_paths(self._request.study.design.files, metrics_file, self._values(index))

    def program(self, index: int) -> Call | Execute:
        if isinstance(source := self._source, Code):
            return Call(source.entry, *self._arguments(index))
        values = self._values(index)
        metrics_file = filled(source.metrics_file, values) if source.metrics_file else None
        return Execute(command_words(source.template, values), metrics_file)

    def _arguments(self, index: int) -> tuple[Condition, Condition]:
        """Those that the cell must take, and those that it may."""
        request = self._request
        condition, seed = request.cell(index)
        given = arguments(request.study.design.settings, condition) | request.overrides
        optional = {name: level for name, level in condition.items() if name not in given}
        return given, optional | {"seed": seed}

    def _values(self, index: int) -> dict[str, object]:
        given, optional = self._arguments(index)
        return as_written(self._request.study.design.spellings, optional | given)

    def outcome(self, index: int, record: Record) -> Measured | Failed:
        assert not isinstance(record.result, bytes)
        return Failed(record.result) if isinstance(record.result, str) else Measured(record.result)


def _preload(code: Code, blobs: Blobs) -> tuple[str, ...]:
    """The heavy libraries that the code imports."""
    return tuple(sorted(filter(_WARM.fullmatch, libraries(code.files, blobs))))


class _Scored:
    """A table. It is split and scored in the driver, so test labels reach no node."""

    def __init__(self, request: CellsRequested, table: Table, blobs: Blobs) -> None:
        from evigraph_actors.studies.table.conditions import layout
        from evigraph_sandbox.tables import recipes, sealing

        self._request, self._table = request, table
        plan = layout(table, request.study.design)
        self._sealed = sealing.SealedTable(blobs.get(table.data), plan)
        self._open: dict[int, SealedCell] = {}
        self.files: dict[str, Blob] = {}
        self.preload: tuple[str, ...] = ("evigraph_sandbox.tables.fitting",)
        used = (table.recipes[str(condition["condition"])] for condition in request.conditions)
        self.by_model = any(isinstance(recipes.decode(text), recipes.Built) for text in used)
        origins = request.seeds if table.time else ()
        self.common: object = (table.data, plan, list(plan.features), request.stage, origins)

    def own(self, index: int) -> tuple[str, int]:
        condition, seed = self._request.cell(index)
        return self._table.recipes[str(condition["condition"])], seed

    def names(self, index: int) -> list[str]:
        return []

    def logs(self, index: int) -> dict[str, str]:
        return {}

    def program(self, index: int) -> Fit | Failed:
        from evigraph_sandbox.tables.layout import TableError

        recipe, seed = self.own(index)
        try:
            cell = self._sealed.cell(
                recipe,
                "pilot" if self._request.stage == "pilot" else "full",
                seed,
                self._request.seeds,
            )
        except TableError as error:
            return Failed(str(error))
        self._open[index] = dataclasses.replace(cell, question=b"")
        return Fit(cell.question)

    def outcome(self, index: int, record: Record) -> Measured | Failed:
        from evigraph_sandbox.tables.layout import TableError

        cell = self._open.pop(index)
        if not isinstance(record.result, bytes):
            known = " ".join((self.own(index)[0], *self._sealed.layout.features))
            return Failed(without_data(str(record.result), known))
        try:
            scores = cell.score(record.result)
        except TableError as error:
            return Failed(str(error))
        return Measured(({k: v if math.isfinite(v) else None for k, v in scores.items()},))
