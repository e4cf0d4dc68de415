"""What a task asks of the paper: its names, figures and tables."""

from collections.abc import Mapping

from msgspec.structs import replace

from evigraph.tasks.keys import FigureKeys, LineKeys, TableKeys, TaskKeys
from evigraph.tasks.yaml_document import YamlDocument
from evigraph_events.exhibits import FigureSpec, ReferenceLine, TableSpec, Variable
from evigraph_events.study import FIRST_EXPERIMENT, Design
from evigraph_paper.exhibits.specs import Spec, checked
from evigraph_paper.wording.names import name_faults, spaced


def with_exhibits(design: Design, keys: TaskKeys, document: YamlDocument) -> Design:
    """Each is checked now, so that no cell runs for a figure that cannot be drawn."""

    def valid(spec: Spec, key: str, place: int) -> Spec:
        if not (design.metrics and design.factors):
            raise document.error(f"`{key}` need the task's own `factors` and `metrics`", key)
        with document.at(key, place):
            return checked(spec, design, design.conditions())

    names = {str(key): name for key, name in keys.names.items()}
    # Named experiments share the task's names, so that each has some which it does not use.
    if design.metrics and design.factors and design.name == FIRST_EXPERIMENT:
        for key, problem in name_faults(names, [design]):
            raise document.error(problem, "names", key)
    # An empty level leaves its argument out, and would leave a gap in a sentence.
    absent = {f"{x}=": f"no {spaced(x)}" for x, levels in design.factors.items() if "" in levels}
    return replace(
        design,
        names=(absent if keys.command else {}) | names,
        figures=tuple(valid(_figure(x), "figures", at) for at, x in enumerate(keys.figures)),
        tables=tuple(valid(_table(x), "tables", at) for at, x in enumerate(keys.tables)),
    )


def _variables(given: Mapping[str, str | None]) -> tuple[Variable, ...]:
    return tuple(Variable(expression, label or "") for expression, label in given.items())


def _line(keys: LineKeys) -> ReferenceLine:
    if keys.x is not None:
        return ReferenceLine("x", keys.x, keys.label)
    return ReferenceLine("diagonal" if keys.y is None else "y", keys.y or 0, keys.label)


def _figure(keys: FigureKeys) -> FigureSpec:
    return FigureSpec(
        _variables(keys.y),
        keys.x,
        tuple(keys.by),
        tuple(keys.panels),
        {factor: tuple(levels) for factor, levels in keys.where.items()},
        keys.kind,
        keys.against,
        None if keys.log is None else tuple(keys.log),
        tuple(map(_line, keys.lines)),
        keys.overlay,
        keys.label,
    )


def _table(keys: TableKeys) -> TableSpec:
    where = {factor: tuple(levels) for factor, levels in keys.where.items()}
    rows, columns = tuple(keys.rows), tuple(keys.columns)
    return TableSpec(_variables(keys.values), rows, columns, where, keys.against)
