"""What a paper may rest on: the valid chains, their results, and the recorded literature."""

import copy
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from msgspec.structs import replace

from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.expression import Expression
from evigraph_events.blobs import Blobs
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.nodes import Claim, Finding, Gap, Hypothesis
from evigraph_events.judgement import Verdict
from evigraph_events.research import Literature, Protocol
from evigraph_events.state import Research
from evigraph_events.task import Reference
from evigraph_events.values import Condition, Level
from evigraph_paper.document import Trace
from evigraph_paper.draft import Draft
from evigraph_paper.measurements import Measurements
from evigraph_paper.wording.cases import Case, cases_of
from evigraph_paper.wording.claims import claim_sentence, sole_case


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
        if self.is_unread:
            return f"`{' '.join(self.finding.prediction.split())}`"
        return self.hypothesis.statement.strip()

    @cached_property
    def sentence(self) -> str:
        """Its claim, in the paper's names."""
        finding, design = self.finding, self.measured.design
        return claim_sentence(finding.prediction, finding.judgement, design, in_paper=True)

    @property
    def is_simple(self) -> bool:
        """Whether its sentence says what was compared."""
        sole, _ = sole_case(self.prediction.term, self.cases)
        return bool(sole and sole.sides)

    @property
    def prediction(self) -> Expression:
        return self.measured.parse(self.finding.prediction)

    @cached_property
    def cases(self) -> list[Case]:
        return cases_of(self.finding.judgement, self.measured.design)

    def deciding_cases(self, most: int) -> list[Case]:
        """In their order. Of too many, the closest calls that went as the verdict did."""
        verdict = self.claim.verdict
        ranked = sorted(self.cases, key=lambda x: (x.record.verdict != verdict, x.clearance))
        return [case for case in self.cases if case in ranked[:most]]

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
    def __init__(self, research: Research, blobs: Blobs, draft: Draft | None = None) -> None:
        """With a `draft`, things have its names, and its figures and tables their numbers."""
        self.draft = draft = draft or Draft("code", ())
        self.research, self.task, self.blobs = research, research.task, blobs
        self.graph = graph = research.graph or Graph()
        self.literature = research.analysis.literature if research.analysis else Literature()
        self._keys = _citable_keys(self.literature.references)
        self.references = {
            self._keys[work.key]: replace(work, key=self._keys[work.key])
            for work in self.literature.references
        }
        weak = {node for group in research.weak_roots for node in (group.root, *group.subordinates)}
        unread = research.unread
        names = draft.names | self.task.design.names
        measured = cache(lambda x: Measurements.read(research.executions[x], blobs, names))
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

    def of_draft(self, draft: Draft) -> "Sources":
        return self if draft == self.draft else Sources(self.research, self.blobs, draft)

    @property
    def names(self) -> dict[str, str]:
        return {key: name for x in self.executions for key, name in x.design.names.items()}

    def named(self, experiment: str) -> "Sources | None":
        return next((x for x in self.experiments if x.main.design.name == experiment), None)

    @property
    def main(self) -> Measurements:
        """The execution behind the first chain, which is the one nearest to the goal."""
        return self.executions[0]

    @property
    def tables(self) -> list[Measurements]:
        """All that an expression can be read from."""
        curves = (curve for measured in self.executions for curve in measured.curves)
        return list(dict.fromkeys([*self.executions, *(x.measured for x in self.across), *curves]))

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
            for case in chain.cases:
                filters = {pair for read in tree.statistics(case.term) for pair in read.filters}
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
