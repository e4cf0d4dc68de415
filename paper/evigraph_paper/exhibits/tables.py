"""A table from its specification."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from evigraph_analysis.evaluation import UndefinedError
from evigraph_analysis.expressions import tree
from evigraph_events.exhibits import TableSpec, Variable
from evigraph_events.messages import series
from evigraph_events.values import Condition
from evigraph_paper.document import Line, Span, Tabular, Trace, line
from evigraph_paper.exhibits.reading import Reading
from evigraph_paper.exhibits.specs import checked, is_numeric
from evigraph_paper.measurements import Measurements
from evigraph_paper.placeholders import interval_span
from evigraph_paper.wording.names import (
    MOST_DIGITS,
    apart,
    capitalised,
    factor_name,
    level_name,
    metric_name,
    number,
)

_ARROWS = {"maximize": " ↑", "minimize": " ↓", "report": ""}


class _Cell(NamedTuple):
    variable: Variable
    condition: Condition
    value: float
    source: Trace


def table(spec: TableSpec, measured: Measurements, compared: str | None) -> Tabular:
    """The best level of the `compared` factor is bold. Raises `InputError`."""
    return _Table(checked(spec, measured.design, measured.ran), measured, compared).tabular()


class _Table:
    def __init__(self, spec: TableSpec, measured: Measurements, compared: str | None) -> None:
        self.spec, self.measured, self.design = spec, measured, measured.design
        self.reading = reading = Reading(measured, spec)
        placed = reading.placed
        self.rows = reading.settings(spec.rows)
        self.columns = [(v, x) for v in spec.values for x in reading.settings(spec.columns)]
        self.compared = (
            compared if compared in placed and not is_numeric(compared, self.design) else None
        )
        self.cells = {
            (down, across): _Cell(variable, row | column, *found)
            for down, row in enumerate(self.rows)
            for across, (variable, column) in enumerate(self.columns)
            if variable.expression not in self.design.labels
            and (found := reading.value(variable, row | column))
        }
        self.rivals = defaultdict[object, list[_Cell]](list)
        for cell in self.cells.values():
            for factor in placed:
                self.rivals[self._context(cell, factor)].append(cell)
        self.decimals = {variable: self._decimals(variable) for variable in spec.values}
        self.best = {place for place, cell in self.cells.items() if self._is_best(cell)}
        self.has_spreads = not (spec.against or reading.pooled)
        """Over pooled levels, a standard deviation would not be that between replicates."""
        self.has_intervals = False

    def _context(self, cell: _Cell, factor: str) -> object:
        """The same for the cells that differ in this factor alone, which a reader compares."""
        return cell.variable, factor, *(x for x in cell.condition.items() if x[0] != factor)

    def _is_best(self, cell: _Cell) -> bool:
        metric = self.design.reported.get(cell.variable.expression)
        if not (metric and self.compared) or metric.direction == "report" or self.spec.against:
            return False
        rivals = self.rivals[self._context(cell, self.compared)]
        values = {rival.value for rival in rivals}
        best = max(values) if metric.direction == "maximize" else min(values)
        conditions = (self.reading.fixed | rival.condition for rival in rivals)
        is_fair = self.measured.are_comparable(cell.variable.expression, conditions)
        return cell.value == best and len(values) > 1 and is_fair

    def _decimals(self, variable: Variable) -> int | None:
        """For all its cells: three digits of most, and one more if need be. None if sizes vary."""
        cells = [cell for cell in self.cells.values() if cell.variable == variable]
        sizes = sorted(math.floor(math.log10(abs(cell.value))) for cell in cells if cell.value)
        if not sizes or not -4 <= (middle := sizes[len(sizes) // 2]) <= 8:
            return None
        if sizes[-1] - middle > 2 or middle - sizes[len(sizes) // 4] > 2:
            return None
        if all(cell.value.is_integer() for cell in cells):
            return 0
        usual = max(0, 2 - middle)
        return usual + any(self._needed(cell, usual) > usual for cell in cells)

    def _others(self, cell: _Cell) -> list[float]:
        rivals = (
            x.value for factor in cell.condition for x in self.rivals[self._context(cell, factor)]
        )
        return [x for x in rivals if not math.isclose(x, cell.value, rel_tol=10.0**-MOST_DIGITS)]

    def _needed(self, cell: _Cell, decimals: int) -> int:
        """No difference is rounded away."""
        others = self._others(cell)
        return next(
            n for n in count(decimals) if all(round(x, n) != round(cell.value, n) for x in others)
        )

    def tabular(self) -> Tabular:
        spec, design = self.spec, self.design
        if not self.cells and not any(x.expression in design.labels for x in spec.values):
            raise self.reading.nothing()
        header = [capitalised(factor_name(factor, design)) for factor in spec.rows]
        header += [self._heading(*column) for column in self.columns]
        has_counts = not (spec.columns or spec.against) and (
            len(self.reading.counts) > 1 or self.measured.failed_cells
        )
        if has_counts:
            header += ["n", "Failed"] if self.measured.failed_cells else ["n"]
        rows = tuple(
            (
                *(line(self.measured.level(*level)) for level in row.items()),
                *(self._entry(down, across) for across in range(len(self.columns))),
                *(self._counts(down) if has_counts else ()),
            )
            for down, row in enumerate(self.rows)
        )
        groups = {tuple(row.values())[:-1] for row in self.rows}
        contexts = len(spec.rows) - 1 if spec.rows and len(rows) >= 3 * len(groups) else 0
        placed = [factor_name(factor, design) for factor in self.reading.placed]
        subject = self.reading.heading(*spec.values)
        subject += f"{',' * bool(spec.against)} by {series(placed)}" if placed else ""
        caption = " ".join(
            [f"{capitalised(subject)}.", *self._description(), *self.reading.scope()]
        )
        heads = tuple(map(line, header))
        return Tabular(line(caption), heads, rows, len(spec.rows), contexts, subject)

    def _heading(self, variable: Variable, column: Condition) -> str:
        metric = self.design.reported.get(variable.expression)
        name = self.reading.name(variable) + (_ARROWS[metric.direction] if metric else "")
        levels = [level_name(*level, self.design) for level in column.items()]
        return capitalised(", ".join(levels + [name] * (len(self.spec.values) > 1 or not levels)))

    def _entry(self, down: int, across: int) -> Line:
        variable, column = self.columns[across]
        if variable.expression in self.design.labels:
            return self._commonest(variable.expression, self.rows[down] | column)
        if not (cell := self.cells.get((down, across))):
            return line("–")
        decimals, measured = self.decimals[variable], self.measured
        is_tiny = decimals is not None and not round(cell.value, decimals + 2)
        if decimals is None or (is_tiny and self._needed(cell, decimals) > decimals):
            text = number(cell.value, max(apart([cell.value, x]) for x in [*self._others(cell), 0]))
        else:
            text = f"{cell.value:z,.{self._needed(cell, decimals)}f}".replace("-", "−")
        value = Span(text, "strong" if (down, across) in self.best else "plain", cell.source)
        if not self.has_spreads or variable.expression not in self.design.reported:
            if not (bounds := measured.interval(cell.source.expression)):
                return (value,)
            self.has_intervals = True
            return line(value, " (", interval_span(cell.source, bounds), ")")
        if variable.expression in self.design.metrics:
            std = tree.statistic_text(
                "std", variable.expression, self.reading.fixed | cell.condition
            )
            with suppress(UndefinedError):  # Of one value, or past the largest float.
                spread = measured.estimate(std)
                spread *= spread > abs(cell.value) * 10.0**-MOST_DIGITS
                is_lost = decimals is None or (spread and not round(spread, decimals))
                text = (
                    number(spread, 2 if decimals is None else 1)
                    if is_lost
                    else f"{spread:,.{decimals}f}"
                )
                return line(value, " ± ", Span(text, trace=measured.value(std)))
        return (value,)

    def _commonest(self, label: str, condition: Condition) -> Line:
        texts = self.measured.label_counts(label, self.reading.fixed | condition)
        return next(
            (line(f"{x} ({n} of {texts.total()})") for x, n in texts.most_common(1)), line("–")
        )

    def _counts(self, down: int) -> Iterator[Line]:
        measured, condition = self.measured, self.reading.fixed | self.rows[down]
        cells = tuple(x for x in measured.ran if condition.items() <= x.items())

        def span(name: str, many: int) -> Span:
            trace = Trace("count", name, many, execution=measured.execution.id, conditions=cells)
            return Span(f"{many:,}", trace=trace)

        own = (self.cells.get((down, across)) for across in range(len(self.columns)))
        read = (measured.samples(cell.source.expression) for cell in own if cell)
        samples = [pair for each in read for pair in each.items()]
        sizes = [len(x.values) for by, x in samples if by.metric != tree.FAILURE_RATE] or [0]
        fewest, most = span("n", min(sizes)), span("n", max(sizes))
        yield (most,) if fewest == most else line(fewest, " to ", most)
        if measured.failed_cells:
            yield line(span("failed", measured.failures(condition)))

    def _description(self) -> Iterator[str]:
        spec, design, reading = self.spec, self.design, self.reading
        names = [variable.expression for variable in spec.values]
        if reading.counts == {1}:
            yield "Each value is from one run."
        elif self.has_spreads and any(name in design.metrics for name in names):
            yield f"Mean ± standard deviation over {reading.over}."
        elif reading.counts:
            yield f"Estimates over {reading.over}."
        if self.has_intervals:
            yield "Brackets hold 95% intervals."
        for name in names:
            if name in design.summaries:
                meaning = self.measured.definition(name)
                yield f"{capitalised(metric_name(name, design))} is {meaning}."
            elif name in design.labels:
                yield f"Of {metric_name(name, design)}, the most common is given."
        if self.best and self.compared:
            name = f"levels of {factor_name(self.compared, design)}"
            yield f"Bold marks the best value across {name}, which is not a test."
            if len(reading.counts) > 1 and design.paired:
                yield "Nothing is marked where those levels differ in their replicates."
