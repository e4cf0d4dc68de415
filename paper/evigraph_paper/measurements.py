"""One execution's results, as a paper reads and names them."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from typing import Self

from msgspec.structs import replace

from evigraph_analysis.curves import curve_table
from evigraph_analysis.evaluation import Estimates, UndefinedError, evaluate
from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.expression import Expression, parse_recorded
from evigraph_analysis.named_results import NamedResults
from evigraph_analysis.pairing import matched
from evigraph_analysis.results import Results, Sample
from evigraph_analysis.verdicts import interval
from evigraph_events.blobs import Blobs
from evigraph_events.messages import plural
from evigraph_events.research import Execution
from evigraph_events.values import Condition, Level
from evigraph_paper.document import Trace
from evigraph_paper.wording.measures import label
from evigraph_paper.wording.names import level_alone, metric_name, number


def mean_of(metric: str, condition: Condition) -> str:
    return tree.statistic_text("mean", metric, condition)


class Measurements:
    def __init__(self, execution: Execution, table: NamedResults) -> None:
        self.execution, self.study, self.table = execution, execution.study, table
        self.design, self.results = table.design, table.results
        self.parse = cache(self._parse)
        self.value = cache(self._value)
        self.interval = cache(self._interval)
        self.estimates = Estimates(self.results)

    @classmethod
    def read(cls, execution: Execution, blobs: Blobs, names: Mapping[str, str] = {}) -> Self:
        """`names` are a draft's, which give way to the task's own."""
        design = execution.study.design
        own = {key: name for x in (design, *design.parts) for key, name in x.names.items()}
        results = Results.decode(blobs.get(execution.results))
        named = replace(design, names={**names, **own})
        return cls(execution, NamedResults(execution.id, results, named))

    @cached_property
    def curves(self) -> list["Measurements"]:
        """Each curve as a table of its own, for what sentences say of it."""
        tables = (curve_table(self.table, name) for name in self.design.curves)
        return [Measurements(self.execution, table) for table in tables if table]

    def _parse(self, text: str) -> Expression:
        return parse_recorded(text, self.design)

    def _value(self, text: str) -> Trace:
        """Raises `ExpressionError`."""
        expression = self.parse(text)
        value = float(evaluate(expression, self.results))
        conditions = self.as_run(expression.conditions)
        return Trace("value", text, value, execution=self.execution.id, conditions=conditions)

    def as_run(self, conditions: Iterable[Condition]) -> tuple[Condition, ...]:
        """Without what is a factor only in a query: a curve's x, or the seed."""
        factors = [name for name in self.study.design.factors if name in self.design.factors]
        distinct = dict.fromkeys(tuple((name, x[name]) for name in factors) for x in conditions)
        return tuple(map(dict, distinct))

    def estimate(self, text: str) -> float:
        value = self.value(text).value
        assert isinstance(value, float)
        return value

    def _interval(self, text: str) -> tuple[float, float] | None:
        return interval(self.parse(text), self.results, self.design)

    def samples(self, text: str) -> dict[tree.Statistic, Sample]:
        """What its value rests on, which may be only the replicates that all its parts share."""
        term = matched(self.parse(text).term, self.results, self.design)
        return {statistic: self.estimates.sample(statistic) for statistic in tree.statistics(term)}

    def count(self, metric: str, condition: Condition) -> int:
        """How many values its mean or summary rests on. 0 if they are too few to give one."""
        statistic = self._statistic(metric, condition)
        count = len(self.estimates.sample(statistic).values)
        return 0 if (statistic.aggregator, count) == ("std", 1) else count

    def mean(self, metric: str, condition: Condition) -> float:
        """The value of `mean(metric, ...)`, with nothing parsed: every condition can be ranked."""
        return self.estimates.value(self._statistic(metric, condition))

    def _statistic(self, metric: str, condition: Condition) -> tree.Statistic:
        if summary := self.design.summaries.get(metric):
            return tree.Statistic(summary.statistic, summary.of, tuple(condition.items()))
        return tree.Statistic("mean", metric, tuple(condition.items()))

    def are_comparable(self, metric: str, conditions: Iterable[Condition]) -> bool:
        """Means over other replicates can be in another order than their paired difference."""
        samples = (self.estimates.sample(self._statistic(metric, x)) for x in conditions)
        return (
            not self.design.paired or len({frozenset(x.replicates.tolist()) for x in samples}) < 2
        )

    def summary(self, metric: str, condition: Condition) -> str:
        """The mean and the standard deviation, as a model is shown them."""
        if not self.count(metric, condition):
            return "-"
        text = number(self.mean(metric, condition), 4)
        if metric in self.design.metrics:
            with suppress(UndefinedError):
                spread = tree.Statistic("std", metric, tuple(condition.items()))
                text += f"±{number(self.estimates.value(spread), 2)}"
        return text

    def label_counts(self, label: str, condition: Condition) -> Counter[str]:
        rows = self.results.chosen_rows(tuple(condition.items()))
        return Counter(filter(None, (self.results.texts[label][row] for row in rows)))

    def failures(self, condition: Condition) -> int:
        rows = self.results.rows(tuple(condition.items()))
        return int((self.results.failed[rows] & self.results.cell_starts[rows]).sum())

    @cached_property
    def cells(self) -> int:
        return int(self.results.cell_starts.sum())

    @cached_property
    def failed_cells(self) -> int:
        return self.failures({})

    @cached_property
    def ran(self) -> list[Condition]:
        """The conditions that have a row. Supplied results may leave holes in the grid."""
        return [c for c in self.execution.conditions if len(self.results.rows(tuple(c.items())))]

    @cached_property
    def conditions(self) -> list[Condition]:
        return self.untuned(self.ran)

    def untuned(self, conditions: Iterable[Condition]) -> list[Condition]:
        """Without the tuned factors, whose best level stands for them all."""
        factors = self.design.untuned
        distinct = dict.fromkeys(tuple(c[name] for name in factors) for c in conditions)
        return [dict(zip(factors, levels, strict=True)) for levels in distinct]

    @cached_property
    def levels(self) -> dict[str, list[Level]]:
        """The levels that ran, which after pilots may be fewer than the design has."""
        return {
            factor: list(dict.fromkeys(condition[factor] for condition in self.conditions))
            for factor in self.design.untuned
        }

    @property
    def replicates(self) -> str:
        design = self.design
        if design.unit != "seed" and len(self.results.labels["seed"]) > 1:
            return f"{plural(design.unit)} and seeds"
        is_resplit = all(map(design.test_fraction_at, self.conditions))
        return "splits" if is_resplit and design.unit == "seed" else plural(design.unit)

    def definition(self, summary: str) -> str:
        """What a metric across seeds is, as code computes it."""
        own = self.design.summaries[summary]
        return {
            "std": "the standard deviation of {of} over {over}",
            "median": "the median of {of} over {over}",
            "agreement": "the share of {over} with the most common {of}",
        }[own.statistic].format(of=metric_name(own.of, self.design), over=self.replicates)

    def label(self, condition: Condition, understood: Container[str] = ()) -> str:
        return label(((f, x) for f, x in condition.items() if f not in understood), self.design)

    def level(self, factor: str, level: Level) -> str:
        return level_alone(factor, level, self.design)
