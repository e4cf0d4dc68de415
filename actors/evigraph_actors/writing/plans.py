"""The writer's choice of names, figures and tables."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal

from pydantic import Field

from evigraph_actors.ask import Reply
from evigraph_events.errors import InputError
from evigraph_events.exhibits import FigureSpec, Kind, ReferenceLine, Selection, TableSpec, Variable
from evigraph_events.study import FIRST_EXPERIMENT
from evigraph_events.values import Condition
from evigraph_paper.draft import Exhibit
from evigraph_paper.exhibits.blocks import exhibit_block
from evigraph_paper.sources import Sources
from evigraph_paper.wording.names import name_faults


class Named(Reply):
    key: str
    name: str = Field(min_length=1, max_length=60)


class Shown(Reply):
    expression: str
    label: str = ""


class Kept(Reply):
    factor: str
    levels: list[str | float | bool] = Field(min_length=1)


class Line(Reply):
    axis: Literal["x", "y", "diagonal"]
    at: float = Field(0, allow_inf_nan=False)
    label: str = ""


class _ExhibitPlan(Reply):
    id: str = Field(pattern=r"^[\w-]+$")
    experiment: str = FIRST_EXPERIMENT
    where: list[Kept] = []
    against: list[Kept] = []

    def _levels(self) -> tuple[Selection, Condition]:
        where: Selection = {kept.factor: tuple(kept.levels) for kept in self.where}
        return where, {kept.factor: kept.levels[0] for kept in self.against}


class FigurePlan(_ExhibitPlan):
    kind: Kind
    y: list[Shown] = Field(min_length=1)
    x: str = ""
    by: list[str] = []
    panels: list[str] = []
    log: list[Literal["x", "y"]] = []
    lines: list[Line] = Field([], description="Reference lines.")
    overlay: str = Field("", description="The name of one axis that all y share.")

    def as_exhibit(self) -> Exhibit:
        where, against = self._levels()
        spec = FigureSpec(
            _variables(self.y),
            self.x,
            tuple(self.by),
            tuple(self.panels),
            where,
            self.kind,
            against,
            tuple(self.log),
            tuple(ReferenceLine(line.axis, line.at, line.label) for line in self.lines),
            bool(self.overlay),
            self.overlay,
        )
        return Exhibit(self.id, self.experiment, spec)


class TablePlan(_ExhibitPlan):
    values: list[Shown] = Field(min_length=1)
    rows: list[str] = []
    columns: list[str] = []

    def as_exhibit(self) -> Exhibit:
        spec = TableSpec(_variables(self.values), (*self.rows,), (*self.columns,), *self._levels())
        return Exhibit(self.id, self.experiment, spec)


def _variables(shown: Iterable[Shown]) -> tuple[Variable, ...]:
    return tuple(Variable(each.expression, each.label) for each in shown)


class Choices(Reply):
    names: list[Named] = []
    figures: list[FigurePlan] = []
    tables: list[TablePlan] = []

    @property
    def named(self) -> dict[str, str]:
        return {each.key: each.name for each in self.names}

    @property
    def exhibits(self) -> list[Exhibit]:
        return [x.as_exhibit() for x in self.figures] + [x.as_exhibit() for x in self.tables]


class Skeleton(Choices):
    queries: list[TablePlan] = Field([], max_length=8)
    citations: list[str] = []


def choice_faults(
    choices: Choices, sources: Sources, more: Sequence[Exhibit] = ()
) -> Iterator[str]:
    """`sources` have the names that were chosen."""
    designs = [measured.design for measured in sources.executions]
    yield from (f"names: {fault}" for _, fault in name_faults(choices.named, designs))
    variables = (
        (x for plan in choices.figures for x in plan.y),
        (x for plan in choices.tables for x in plan.values),
    )
    lines = (x for plan in choices.figures for x in (plan.overlay, *(y.label for y in plan.lines)))
    for text in (*choices.named.values(), *(x.label for x in chain(*variables)), *lines):
        yield from [f'"{text}" has an underscore or LaTeX; write it in words or Unicode'] * bool(
            {"_", "$", "\\"} & {*text}
        )
    ids = [exhibit.id for exhibit in choices.exhibits]
    yield from (f'the id "{id}" is used twice' for id in dict.fromkeys(ids) if ids.count(id) > 1)
    for exhibit in (*choices.exhibits, *more):
        try:
            exhibit_block(exhibit, sources)
        except InputError as error:
            yield f"{exhibit.id}: {error}"
