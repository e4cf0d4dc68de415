"""What a paper may rest on: the valid chains, their results, and the recorded literature."""

import copy
import re
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from msgspec.structs import replace

from evigraph_analysis.evaluation import Estimates, evaluate
from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.expression import Expression, parse_recorded
from evigraph_analysis.results import Results
from evigraph_analysis.verdicts import interval
from evigraph_events.blobs import Blobs
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.nodes import Claim, Finding, Gap, Hypothesis
from evigraph_events.judgement import Comparison, Verdict
from evigraph_events.research import Execution, Literature, Protocol
from evigraph_events.state import Research
from evigraph_events.study import Design
from evigraph_events.task import Reference
from evigraph_events.values import Condition, Level
from evigraph_paper.document import Trace
from evigraph_paper.wording.claims import in_words
from evigraph_paper.wording.names import level_name
from evigraph_paper.wording.phrases import Phrases


def where(levels: Iterable[tuple[str, Level]], design: Design, *, subject: bool = False) -> str:
    """Levels as claims put them: "with k = 5 on wine", or with a subject "of raw on wine"."""
    return Phrases(design).where(list(levels), subject).strip()


class Measurements:
    """One execution, with its results read once."""

    def __init__(self, execution: Execution, blobs: Blobs) -> None:
        self.execution, self.study, self.design = execution, execution.study, execution.study.design
        self.results = Results.decode(blobs.get(execution.results))
        self.parse = cache(self._parse)
        self.value = cache(self._value)
        self.estimates = Estimates(self.results)

    def _parse(self, text: str) -> Expression:
        return parse_recorded(text, self.design)

    def _value(self, text: str) -> Trace:
        """Raises `ExpressionError`."""
        expression = self.parse(text)
        value = float(evaluate(expression, self.results))
        return Trace(
            "value", text, value, execution=self.execution.id, conditions=expression.conditions
        )

    def estimate(self, text: str) -> float:
        value = self.value(text).value
        assert isinstance(value, float)
        return value

    def interval(self, text: str) -> tuple[float, float] | None:
        return interval(self.parse(text), self.results, self.design)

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
    def conditions(self) -> list[Condition]:
        """Those that have a row. Supplied results may leave holes in the grid."""
        ran = self.untuned(self.execution.conditions)
        return [c for c in ran if len(self.results.rows(tuple(c.items())))]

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

    def label(self, condition: Condition, understood: Container[str] = ()) -> str:
        named = ((f, level) for f, level in condition.items() if f not in understood)
        return where(named, self.design, subject=True).partition(" ")[2]

    def level(self, factor: str, level: Level) -> str:
        """Its name where the factor has been named already."""
        if isinstance(level, str):
            return level_name(factor, level, self.design)
        return str(self.design.spelled(factor, level))


@dataclass(frozen=True)
class Chain:
    hypothesis: Hypothesis
    finding: Finding
    claim: Claim
    measured: Measurements
    is_unread: bool
    """No model has held the prediction against the user's words, which may say the opposite."""

    @property
    def statement(self) -> str:
        """What the verdict is about."""
        if not self.is_unread:
            return self.hypothesis.statement.strip()
        words = in_words(self.finding.prediction, self.measured.design, self.measured.results)
        return f"{words[0].upper()}{words[1:]}."

    @property
    def prediction(self) -> Expression:
        return self.measured.parse(self.finding.prediction)

    @cached_property
    def comparisons(self) -> list[tuple[Comparison, tree.Compare]]:
        """Each recorded comparison with its term, but for those that only count the others."""
        found = []
        for record in self.finding.judgement.comparisons:
            term = self.measured.parse(f"{record.left} {record.operator} {record.right}").term
            if isinstance(term, tree.Compare):
                found.append((record, term))
        return [
            (record, term)
            for record, term in found
            if not any(isinstance(part, tree.Count) for part in tree.walk(term))
        ]

    def trace(self, source: Trace) -> Trace:
        """`source`, marked as part of this chain."""
        execution = self.finding.execution
        return replace(source, claim=self.claim.id, finding=self.finding.id, execution=execution)


def _citable_keys(works: Iterable[Reference]) -> dict[str, str]:
    """Each work's own key where Markdown and BibTeX, which ignores case, can both take it."""
    keys: dict[str, str] = {}
    taken = set[str]()
    for index, work in enumerate(works, start=1):
        plain = re.fullmatch(r"[A-Za-z0-9]+(?:[:./+_-][A-Za-z0-9]+)*", work.key)
        keys[work.key] = work.key if plain and work.key.lower() not in taken else f"work:{index}"
        taken.add(keys[work.key].lower())
    return keys


class Sources:
    def __init__(self, research: Research, blobs: Blobs) -> None:
        self.research, self.task, self.blobs = research, research.task, blobs
        self.graph = graph = research.graph or Graph()
        self.literature = research.analysis.literature if research.analysis else Literature()
        self._keys = _citable_keys(self.literature.references)
        self.references = {
            self._keys[work.key]: replace(work, key=self._keys[work.key])
            for work in self.literature.references
        }
        weak = {node for group in research.weak_roots for node in (group.root, *group.subordinates)}
        is_read = research.preflight and "predictions" not in self.task.overruled
        read = {stated.id for stated in self.task.stated if is_read or not stated.prediction}
        unread = {x.id for x in research.registered if x.origin == "user"} - read
        measured = cache(lambda name: Measurements(research.executions[name], blobs))
        self.chains: list[Chain] = []
        for hypothesis in graph.of(Hypothesis):
            for claim in graph.below(hypothesis.id, Claim):
                if claim.retained and claim.id not in weak:
                    finding = graph.above(claim.id, Finding)[0]
                    own = measured(finding.execution)
                    self.chains.append(
                        Chain(hypothesis, finding, claim, own, hypothesis.id in unread)
                    )
                    break
        self.chains.sort(key=lambda c: (c.hypothesis.origin != "goal", not c.hypothesis.required))
        order = [protocol.name for _, protocol in research.protocols]
        self.chains.sort(key=lambda chain: order.index(chain.measured.design.name))
        self.across = [chain for chain in self.chains if chain.measured.design.parts]
        """Those that read several experiments."""
        ran = dict.fromkeys(x for chain in self.chains for x in chain.measured.execution.rests_on)
        self.executions = sorted(map(measured, ran), key=lambda x: order.index(x.design.name))
        self.place = 0
        """Among several experiments, counted from 1. Zero for the whole study."""

    @property
    def main(self) -> Measurements:
        """The execution behind the first chain, which is the one nearest to the goal."""
        return self.executions[0]

    @property
    def tables(self) -> list[Measurements]:
        """All that an expression can be read from."""
        return list(dict.fromkeys([*self.executions, *(chain.measured for chain in self.across)]))

    @cached_property
    def experiments(self) -> list["Sources"]:
        """Each experiment that a verdict rests on, as if it were the whole study."""
        names = dict.fromkeys(measured.design.name for measured in self.executions)
        if len(names) == 1:
            return [self]
        parts = [copy.copy(self) for _ in names]
        for place, (part, name) in enumerate(zip(parts, names, strict=True), 1):
            for cached in ("compared", "counts"):
                vars(part).pop(cached, None)
            part.chains = [chain for chain in self.chains if chain.measured.design.name == name]
            part.executions = [each for each in self.executions if each.design.name == name]
            part.place = place
        return parts

    def about(self, subject: str) -> "Sources":
        """The experiment that has this key or this hypothesis, or else the whole study."""
        for each in self.experiments:
            if subject in (each.key, *(chain.hypothesis.id for chain in each.chains)):
                return each
        return self

    @property
    def key(self) -> str:
        """What a passage about this experiment has for its hypothesis."""
        return f"of experiment {self.main.design.name}" if self.place else ""

    @property
    def protocol(self) -> Protocol:
        return next(x for _, x in self.research.protocols if x.name == self.main.design.name)

    @property
    def gap(self) -> Gap:
        gap = self.graph.of(Gap)[0]
        return replace(gap, source=self._keys.get(gap.source or ""))

    def chains_of(self, measured: Measurements) -> list[Chain]:
        return [chain for chain in self.chains if chain.measured is measured]

    def having(self, verdict: Verdict) -> list[str]:
        return [chain.hypothesis.id for chain in self.chains if chain.claim.verdict == verdict]

    @cached_property
    def compared(self) -> str | None:
        """The factor whose levels the predictions set against each other. Others are context."""
        varied: Counter[str] = Counter()
        for chain in self.chains:
            for _, term in chain.comparisons:
                filters = {pair for read in tree.statistics(term) for pair in read.filters}
                levels = Counter(factor for factor, _ in filters)
                varied.update(sorted(factor for factor, count in levels.items() if count > 1))
        levels_run = self.main.levels
        return max(levels_run, key=lambda f: (varied[f], len(levels_run[f]) > 1), default=None)

    def metrics(self, measured: Measurements) -> list[str]:
        """Every metric and summary of an execution, those that predictions read first."""
        chains = [*self.chains_of(measured), *self.across]
        read = [
            x for chain in chains for x in chain.prediction.metrics if x in measured.design.metrics
        ]
        return list(dict.fromkeys([*read, *measured.design.reported]))

    def groups(self, measured: Measurements) -> list[tuple[Condition, list[Condition]]]:
        """Each setting of the context factors, with the conditions that are compared in it."""
        grouped: dict[tuple[tuple[str, Level], ...], list[Condition]] = {}
        for condition in measured.conditions:
            context = tuple(pair for pair in condition.items() if pair[0] != self.compared)
            grouped.setdefault(context, []).append(condition)
        return [(dict(context), conditions) for context, conditions in grouped.items()]

    @cached_property
    def counts(self) -> dict[str, int]:
        """What `{{count ...}}` can count."""
        labels = self.main.results.labels
        return {
            "hypotheses": len(self.chains),
            "metrics": len(self.main.design.reported),
            "conditions": len(self.main.conditions),
            **{name: len(levels) for name, levels in labels.items()},
            **{factor: len(levels) for factor, levels in self.main.levels.items()},
        }
