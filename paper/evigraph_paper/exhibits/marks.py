"""The marks of one series, for each kind of figure."""

import math
from collections.abc import Iterator

import numpy as np

from evigraph_analysis.curves import spaced_places
from evigraph_analysis.expressions import tree
from evigraph_analysis.scaling import scale_of
from evigraph_events.exhibits import FigureSpec, Variable
from evigraph_events.values import Condition
from evigraph_paper.document import Trace
from evigraph_paper.exhibits.reading import Reading
from evigraph_paper.exhibits.specs import is_numeric, kind_of, placed, position, x_factor
from evigraph_paper.measurements import Measurements
from evigraph_paper.plots.plot import Mark, Range
from evigraph_paper.wording.names import number

MOST_DOTS = 400
"""Of one category or series. Of more, evenly spaced ones are drawn."""
MOST_STEPS = 300
LONGEST_PATH = 12


class Marks:
    def __init__(self, measured: Measurements, spec: FigureSpec) -> None:
        design = measured.design
        self.measured, self.spec, self.kind = measured, spec, kind_of(spec, design)
        taken = (*placed(spec, design), *spec.where)
        varied = (x for x, levels in measured.levels.items() if 1 < len(levels) <= LONGEST_PATH)
        free = [x for x in varied if x not in taken and is_numeric(x, design)]
        self.path = tuple(free[:1]) if self.kind == "tradeoff" else ()
        """The factor along which a trade-off's points are joined."""
        self.reading = Reading(measured, spec, self.path)
        is_line = self.kind == "lines" and is_numeric(spec.x, design)
        self.categories = [] if is_line else self.reading.settings(x_factor(spec, design))
        self.sources: list[Trace] = []
        self.is_thinned = False

    def of(self, y: Variable, at: Condition) -> Iterator[Mark]:
        match self.kind:
            case "distribution" | "scatter":
                return self._cells(y, at)
            case "tradeoff":
                return self._tradeoff(y, at)
            case "curves":
                return self._curve(y.expression, at)
            case "ranks":
                return self._ranks(y.expression, at)
        return self._estimates(y, at)

    def _source(self, trace: Trace) -> int:
        self.sources.append(trace)
        return len(self.sources) - 1

    def _interval(self, source: Trace) -> Range | None:
        found = self.measured.interval(source.expression)
        return found if found and all(map(math.isfinite, found)) else None

    def _place(self, level: Condition) -> float:
        if self.categories:
            return self.categories.index(level)
        return position(level[self.spec.x]) or 0.0

    def _estimates(self, y: Variable, at: Condition) -> Iterator[Mark]:
        against = self.spec.against.items()
        for level in self.reading.settings([self.spec.x], at):
            is_baseline = against and against <= (at | level).items()
            if not is_baseline and (found := self.reading.value(y, at | level)):
                value, source = found
                bounds = None if self.kind == "heatmap" else self._interval(source)
                yield Mark(self._place(level), value, y_range=bounds, source=self._source(source))

    def _tradeoff(self, y: Variable, at: Condition) -> Iterator[Mark]:
        for step in self.reading.settings(self.path, at):
            across, up = (self.reading.value(own, at | step) for own in (Variable(self.spec.x), y))
            if across and up:
                text = "".join(self.measured.level(*level) for level in step.items())
                ranges = self._interval(across[1]), self._interval(up[1])
                yield Mark(across[0], up[0], *ranges, text=text, source=self._source(up[1]))

    def _cells(self, y: Variable, at: Condition) -> Iterator[Mark]:
        results, is_scatter = self.measured.results, self.kind == "scatter"
        for level in [{}] if is_scatter else self.reading.settings([self.spec.x], at):
            if not (found := self.reading.value(y, at | level)):
                continue
            (sample,) = self.measured.samples(found[1].expression).values()
            rows, source = sample.rows, self._source(found[1])
            ys = results.column(y.expression)[rows]
            xs = results.column(self.spec.x)[rows] if is_scatter else ys * 0 + self._place(level)
            pairs = [(a, b) for a, b in zip(xs.tolist(), ys.tolist(), strict=True) if a == a]
            # In order of size, so that thinning keeps the quantiles and both extremes.
            pairs.sort(key=lambda pair: pair[1])
            self.is_thinned |= len(pairs) > MOST_DOTS
            yield from (
                Mark(*pairs[x], source=source) for x in spaced_places(len(pairs), MOST_DOTS)
            )

    def _curve(self, name: str, at: Condition) -> Iterator[Mark]:
        measured, condition = self.measured, self.reading.fixed | at
        if not (curves := measured.results.curves_at(name, condition)).size:
            return
        self.reading.note(
            tree.Statistic("mean", next(iter(measured.design.metrics)), (*condition.items(),))
        )
        means, scale = measured.results.mean_curve(name, condition).tolist(), scale_of(curves)
        spreads = np.std(curves / scale, axis=0, ddof=min(1, len(curves) - 1)).tolist()
        xs = measured.design.curves[name].positions(len(means))
        cells = tuple(x for x in measured.ran if condition.items() <= x.items())
        source = self._source(
            Trace("curve", name, execution=measured.execution.id, conditions=cells)
        )
        for step in spaced_places(len(means), MOST_STEPS):
            band = means[step] - spreads[step] * scale, means[step] + spreads[step] * scale
            is_drawn = len(curves) > 1 and all(map(math.isfinite, band))
            yield Mark(xs[step], means[step], y_range=band if is_drawn else None, source=source)

    def _rank(self, metric: str, level: Condition) -> tree.Statistic:
        (factor, own), direction = *level.items(), self.measured.design.metrics[metric].direction
        return tree.Statistic(
            "rank", metric, (), among=tree.Among(factor, own, direction == "maximize")
        )

    def _ranks(self, metric: str, at: Condition) -> Iterator[Mark]:
        for place, level in enumerate(self.categories):
            if found := self.reading.value(Variable(tree.source(self._rank(metric, level))), at):
                yield Mark(place, found[0], text=number(found[0]), source=self._source(found[1]))

    def critical_difference(self, mark: Mark) -> tuple[float, int]:
        """Of Nemenyi's test at 5%, and how many settings the ranks are over."""
        from scipy.stats import studentized_range

        (statistic,) = self.measured.parse(self.sources[mark.source or 0].expression).statistics
        ranks, k = self.measured.estimates.ranks(statistic)
        q = float(studentized_range.ppf(0.95, k, math.inf))
        return q * math.sqrt(k * (k + 1) / (12 * len(ranks))), len(ranks)
