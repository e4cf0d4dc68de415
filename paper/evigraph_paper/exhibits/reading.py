"""Reads the values of one figure or table, and says in its caption how they were read."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from evigraph_analysis.evaluation import UndefinedError
from evigraph_analysis.expressions import tree
from evigraph_events.exhibits import FigureSpec, TableSpec, Variable
from evigraph_events.messages import series
from evigraph_events.values import Condition
from evigraph_paper.document import Trace
from evigraph_paper.exhibits.specs import ExhibitError, combinations, is_metric, placed, term_of
from evigraph_paper.measurements import Measurements, mean_of
from evigraph_paper.wording.measures import label, measure, where
from evigraph_paper.wording.names import factor_name, level_name, metric_name, with_unit

MOST_NAMED = 4


class Reading:
    def __init__(
        self, measured: Measurements, spec: FigureSpec | TableSpec, path: Sequence[str] = ()
    ) -> None:
        """`path` are factors that are shown though the specification does not place them."""
        self.measured, self.design, self.spec = measured, measured.design, spec
        self.placed = (*placed(spec, self.design), *path)
        self.fixed = {name: own[0] for name, own in spec.where.items() if name not in self.placed}
        self._counts, self._tried = set[int](), set[int]()
        self._pools: dict[tuple[str, ...], object] = {}
        self.pooled: set[str] = set()
        self._lack = "there are no results at these levels"

    def settings(self, factors: Sequence[str], within: Condition | None = None) -> list[Condition]:
        """Without that of the baseline, whose difference from itself says nothing."""
        kept = self.spec.where | {name: (level,) for name, level in (within or {}).items()}
        found = combinations(self.measured.ran, factors, kept, self.design)
        against = self.spec.against.items()
        return [x for x in found if not (against and against <= x.items())]

    def name(self, variable: Variable) -> str:
        expression, design = variable.expression, self.design
        if variable.label or is_metric(expression, design) or expression in design.returned:
            return variable.label or with_unit(expression, design)
        return measure(tree.statistics(term_of(expression, design))[0], design)

    def heading(self, *variables: Variable) -> str:
        """With none, only what is taken from what."""
        names, against = [self.name(variable) for variable in variables], self.spec.against
        if any("," in name for name in names):
            names = ["; ".join(names)]
        if not against:
            return series(names)
        baseline = label(against.items(), self.design)
        lead = f"difference in {series(names)}" if names else "difference"
        if own := label((x for x in self.fixed.items() if x[0] in against), self.design):
            return f"{lead}: {own} minus {baseline}"
        return f"{lead} from {baseline}"

    def value(self, variable: Variable, condition: Condition) -> tuple[float, Trace] | None:
        """None where it has none."""
        condition = self.fixed | condition
        text = self._at(variable, condition)
        if against := self.spec.against:
            text = f"({text}) - ({self._at(variable, condition | against)})"
        try:
            source = self.measured.value(text)
        except UndefinedError as error:
            self._lack = str(error)
            return None
        for statistic in self.measured.samples(text):
            self.note(statistic)
        return self.measured.estimate(text), source

    def note(self, statistic: tree.Statistic) -> None:
        """That the caption has to account for this."""
        measured = self.measured
        count = len(set(measured.estimates.sample(statistic).replicates.tolist()))
        (self._tried if statistic.metric == tree.FAILURE_RATE else self._counts).add(count)
        named = {*dict(statistic.filters), *statistic.names, *self.placed}
        if pooled := tuple(x for x, own in measured.levels.items() if own[1:] and x not in named):
            self.pooled.update(pooled)
            pool = measured.estimates.pool(statistic, pooled)
            if self._pools.setdefault(pooled, pool) != pool:
                raise ExhibitError(
                    f"its values would be pooled over unlike levels of {series(pooled)}, as not "
                    "all ran everywhere; give that a place, or fix it with `where`"
                )

    @property
    def counts(self) -> set[int]:
        """How many replicates the values read so far rest on, failure rates aside."""
        return self._counts or self._tried

    def _at(self, variable: Variable, condition: Condition) -> str:
        if is_metric(variable.expression, self.design):
            return mean_of(variable.expression, condition)

        def narrow(part: tree.Term) -> tree.Term | None:
            if not isinstance(part, tree.Statistic):
                return None
            own = {*dict(part.filters), *part.names, part.among and part.among.factor}
            more = (level for level in condition.items() if level[0] not in own)
            return replace(part, filters=(*part.filters, *more))

        return tree.source(tree.mapped(term_of(variable.expression, self.design), narrow))

    def nothing(self) -> ExhibitError:
        return ExhibitError(f"it would be empty: {self._lack}")

    @property
    def over(self) -> str:
        """As in "5 to 20 seeds"."""
        fewest, most, kind = min(self.counts), max(self.counts), self.measured.replicates
        if " and " in kind:
            return kind
        return f"{fewest:,} {kind}" if fewest == most else f"{fewest:,} to {most:,} {kind}"

    def scope(self) -> Iterator[str]:
        """Sentences on all that the reader cannot see: what is fixed, pooled or left out."""
        design, levels = self.design, self.measured.levels
        if fixed := [
            x
            for x in self.fixed.items()
            if design.factors[x[0]][1:] and x[0] not in self.spec.against
        ]:
            yield f"All values are {where(fixed, design, subject=True)}."
        if pooled := [factor_name(x, design) for x in levels if x in self.pooled]:
            yield f"Values are pooled over {series(pooled)}."
        for factor, kept in self.spec.where.items():
            baseline = [level for name, level in self.spec.against.items() if name == factor]
            ran = [x for x in levels.get(factor, design.factors[factor]) if x not in baseline]
            if factor in self.placed and (rest := [x for x in ran if x not in kept]):
                names = series([level_name(factor, level, design) for level in rest[:MOST_NAMED]])
                many = f"{len(rest):,} further levels of {factor_name(factor, design)}"
                yield f"Not shown: {names if len(rest) <= MOST_NAMED else many}."
        shown = self.spec.y if isinstance(self.spec, FigureSpec) else self.spec.values
        if (
            (len(self.counts) > 1 or self.measured.failed_cells)
            and design.paired
            and not self.spec.against
            and all(variable.expression in design.reported for variable in shown)
        ):
            yield "Differences in the text use shared replicates, so they may depart from these."
        tuning = design.tuning
        if tuning and (chosen := [x for x in tuning.over if x not in (*self.placed, *self.fixed)]):
            tuned = series([factor_name(x, design) for x in chosen])
            yield f"For each seed, {metric_name(tuning.by, design)} chooses the {tuned}."
        if self.measured.failed_cells:
            is_scored = isinstance(design.on_failure, dict)
            yield f"Failed cells are {'given set scores' if is_scored else 'left out'}."
