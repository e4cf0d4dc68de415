"""Deciding a truth value beyond noise, so that either wrong answer has a set chance at most."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import assert_never

import numpy as np

from evigraph_analysis.evaluation import ROUNDING, Estimates, UndefinedError
from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.contrasts import contrast
from evigraph_analysis.expressions.tree import FALSE, TRUE, Compare, Truth
from evigraph_analysis.statistics.algebra import Algebra
from evigraph_analysis.statistics.bounds import Bounds
from evigraph_analysis.statistics.forecast import replicates_needed
from evigraph_analysis.statistics.intervals import Intervals
from evigraph_analysis.statistics.looks import nominal
from evigraph_analysis.statistics.replicates import Replicates
from evigraph_events.judgement import Comparison, Ratio, Tally, Verdict, Wins
from evigraph_events.study import Design

STRONGEST = 1e9
ONE_REPLICATE = (
    "every seed gave the same values, so the seed may be ignored and they are one replicate; "
    "use the seed, or set `deterministic: true` if there is no noise"
)

_OPPOSITE: dict[Verdict, Verdict] = {"supported": "unsupported", "unsupported": "supported"}


@dataclass(frozen=True)
class Risks:
    """The chances allowed of a false `supported` and of a false `unsupported`."""

    support: float
    denial: float

    def __invert__(self) -> "Risks":
        return Risks(self.denial, self.support)


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    holds: bool
    strength: float
    note: str = ""
    tally: Tally | None = None
    needs: float = math.inf
    """About how many replicates would settle it on the side of `holds`. Zero once it is settled."""

    def __invert__(self) -> "Decision":
        verdict = _OPPOSITE.get(self.verdict, self.verdict)
        return replace(self, verdict=verdict, holds=not self.holds, strength=-self.strength)


def _finite(end: float) -> float | None:
    return end if math.isfinite(end) else None


def _tally(decisions: Sequence[Decision]) -> Tally:
    verdicts = [decision.verdict for decision in decisions]
    held = sum(decision.holds for decision in decisions)
    return Tally(len(decisions), held, verdicts.count("supported"), verdicts.count("unsupported"))


class Inference:
    def __init__(self, estimates: Estimates, design: Design) -> None:
        self.estimates = estimates
        self.algebra = Algebra(estimates)
        self.replicates = Replicates(estimates, design)
        self.design = design
        self.intervals = Intervals(
            self.algebra, self.replicates, lambda x, a: self.decide(x, Risks(a, a)).verdict
        )
        self.comparisons: dict[Compare, Comparison] = {}
        self.needs: dict[Compare, float] = {}

    def bounds(self, quantity: tree.Quantity, alpha: float) -> Bounds:
        """At the level that this look may use. They always hold the estimate."""
        read, value = tree.statistics(quantity), self.estimates.value(quantity)
        if read and not tree.has_counts(quantity):
            if all(map(self.replicates.is_exact, read)):
                return Bounds.by("no noise", value, value)
            if self._is_one_replicate(read):
                return Bounds.lacking(ONE_REPLICATE)
            alpha = self._nominal(alpha, read)
        bounds = self.intervals.bounds(quantity, alpha)
        return replace(bounds, low=min(bounds.low, value), high=max(bounds.high, value))

    def _nominal(self, alpha: float, read: Sequence[tree.Statistic]) -> float:
        seeds = min(map(self.estimates.results.seeds_tried, read)) if self.design.looks else 0
        return nominal(alpha, seeds, self.design)

    def _is_one_replicate(self, read: Sequence[tree.Statistic]) -> bool:
        """Seeds that all agree may have been ignored, unless they are known to change something."""
        replicates = self.replicates
        if any(x.among or replicates.fewest(x) < 2 or not replicates.is_steady(x) for x in read):
            return False
        if any(resplit.observed for resplit in self.design.resplits):
            return False
        # Among few outcomes, such as failed or not, agreeing is common, and their bounds are exact.
        has_few = all(replicates.is_share(x) or x.aggregator == "agreement" for x in read)
        untimed = (name for name, metric in self.design.metrics.items() if not metric.timing)
        return not (has_few and any(map(replicates.usual_deviation, untimed)))

    def decide(self, truth: Truth, risks: Risks) -> Decision:
        match truth:
            case tree.Not(operand):
                return ~self.decide(operand, ~risks)
            case tree.Logic("all", items, guards) if guards:
                if not self.estimates.passing(items, guards):
                    note = "no case meets the prediction's condition, so it says nothing"
                    return Decision("not_assessable", True, 0.0, note)
                pairs = zip(guards, items, strict=True)
                cases = [tree.Logic("any", (tree.Not(guard), item)) for guard, item in pairs]
                return self._at_least(len(cases), cases, risks, guards)
            case tree.Logic("any", items, guards) if guards:
                cases = [tree.Logic("all", pair) for pair in zip(guards, items, strict=True)]
                return self._at_least(1, cases, risks, guards)
            case tree.Logic(function, items):
                return self._at_least(len(items) if function == "all" else 1, items, risks)
            case Compare():
                try:
                    return self._counted(truth, risks) or self._compared(truth, risks)
                except UndefinedError as error:  # In a case that an `if` passes over.
                    return Decision("not_assessable", False, -STRONGEST, str(error))
        assert_never(truth)

    def _at_least(
        self, wanted: int, cases: Sequence[Truth], risks: Risks, guards: tuple[Truth, ...] = ()
    ) -> Decision:
        """The partial conjunction test of Benjamini and Heller (2008), in both directions.

        If fewer than `wanted` are true, at least `spare + 1` are false, and one of any such set
        must be wrongly supported. So that, and not the number of cases, divides the risk.
        """
        noisy = sum(case not in (TRUE, FALSE) for case in cases)
        needed = wanted - cases.count(TRUE)
        spare = noisy - needed
        each = Risks(risks.support / max(spare + 1, 1), risks.denial / max(needed, 1))
        decisions = [self.decide(case, each) for case in cases]
        verdicts = [decision.verdict for decision in decisions]
        held = sum(decision.holds for decision in decisions)
        ranked = [STRONGEST, *sorted((x.strength for x in decisions), reverse=True), -STRONGEST]
        verdict: Verdict = "mixed" if "mixed" in verdicts else "not_assessable"
        if verdicts.count("supported") >= wanted:
            verdict = "supported"
        elif len(cases) - verdicts.count("unsupported") < wanted:
            verdict = "unsupported"
        tally = _tally(self.estimates.passing(tuple(decisions), guards))
        notes = [x.note for x in decisions if x.note and verdict == "not_assessable"]
        note = next(iter(notes), "")
        if note == ONE_REPLICATE and notes.count(note) < len(decisions):
            note = f"in some of its cases {note}"
        holds = held >= wanted
        needs = [0.0, *sorted(x.needs for x in decisions if x.holds == holds)]
        enough = max(wanted if holds else len(cases) - wanted + 1, 0)
        return Decision(verdict, holds, ranked[wanted], note, tally, needs[enough])

    def _counted(self, comparison: Compare, risks: Risks) -> Decision | None:
        """A count against a constant, as a statement that so many cases are true."""
        form = self.algebra.linear(tree.Arithmetic("-", comparison.left, comparison.right))
        match list(form.terms.items()):
            case [(tree.Count(cases), weight)]:
                pass
            case _:
                return None
        if comparison.relation == "!=":
            return ~self.decide(Compare("==", comparison.left, comparison.right), ~risks)
        effects = (form.constant + weight * k for k in range(len(cases) + 1))
        test, settle = tree.TESTS[comparison.relation], self.estimates.settle
        fits = [k for k, effect in enumerate(effects) if test(settle(comparison, effect), 0)]
        if not fits or fits[-1] == len(cases):
            return self._at_least(fits[0] if fits else len(cases) + 1, cases, risks)
        if fits[0] == 0:
            return ~self._at_least(fits[-1] + 1, cases, ~risks)
        count, exactly = tree.Count(cases), tree.Number(fits[0])
        sides = Compare(">=", count, exactly), Compare("<=", count, exactly)
        tally = self.decide(sides[0], Risks(risks.support, risks.denial / 2)).tally
        return replace(self._at_least(2, sides, risks), tally=tally)

    def _compared(self, comparison: Compare, risks: Risks) -> Decision:
        relation, estimates = comparison.relation, self.estimates
        difference = tree.Arithmetic("-", comparison.left, comparison.right)
        holds = estimates.holds(comparison)
        effect = estimates.settle(comparison, estimates.value(difference))
        # Only the side on which the estimate lies can be shown, so only its risk is at stake.
        alpha = risks.support if holds else risks.denial
        equality = relation in ("==", "!=")
        if equality and effect:
            alpha /= 2
        bounds = self.bounds(difference, alpha)
        low = min(estimates.settle(comparison, bounds.low), effect)
        high = max(estimates.settle(comparison, bounds.high), effect)
        if equality:
            sure = low > 0 or high < 0 or low == high
        else:
            sure = tree.TESTS[relation](low, 0) == tree.TESTS[relation](high, 0)
        verdict: Verdict = (
            "mixed" if math.isfinite(low if effect > 0 else high) else "not_assessable"
        )
        if sure:
            verdict = "supported" if holds else "unsupported"
        needs = 0.0
        if read := tree.statistics(comparison):
            if not sure:
                level, count = self._nominal(alpha, read), min(map(self.replicates.growing, read))
                reach = effect - low if effect > 0 else high - effect
                needs = replicates_needed(abs(effect), reach, bounds.fixed, count, level, alpha)
            self.needs.setdefault(comparison, needs)
            record = Comparison(
                left=tree.source(comparison.left),
                operator=relation,
                right=tree.source(comparison.right),
                left_value=estimates.value(comparison.left),
                right_value=estimates.value(comparison.right),
                effect=effect,
                low=_finite(low),
                high=_finite(high),
                alpha=alpha,
                replicates=min(map(self.replicates.fewest, read)),
                method="; ".join(sorted(bounds.methods)) or "none",
                holds=holds,
                verdict=verdict,
                observed=tuple(map(estimates.value, read)) if len(read) == 2 else (),
                ratio=self._ratio(comparison, alpha),
                wins=self._wins(read),
            )
            self.comparisons.setdefault(comparison, record)
        strength = min(abs(effect) / self._noise(difference), STRONGEST) if effect else 0.0
        if read and not self.algebra.linear(difference).terms:
            strength = STRONGEST
        note = bounds.lack if verdict == "not_assessable" else ""
        return Decision(verdict, holds, strength if holds else -strength, note, needs=needs)

    def _wins(self, read: Sequence[tree.Statistic]) -> Wins | None:
        kinds = {(x.aggregator, x.metric, x.log) for x in read}
        if len(read) != 2 or len(kinds) > 1 or read[0].aggregator not in ("mean", "median"):
            return None
        (ids, a), (others, b) = map(self.replicates.by_replicate, read)
        if (
            len(ids) < 2
            or not np.array_equal(ids, others)
            or all(map(self.replicates.is_steady, read))
        ):
            return None
        apart = ~np.isclose(a, b, rtol=ROUNDING, atol=0)
        higher, lower = (int((side & apart).sum()) for side in (a > b, a < b))
        return Wins(higher, lower, len(ids), self.replicates.unit(read[0]))

    def _ratio(self, comparison: Compare, alpha: float) -> Ratio | None:
        found = contrast(comparison)
        if found is None or found.kind != "multiple":
            return None
        ratio = tree.Arithmetic("/", found.a, found.b)
        try:
            value = self.estimates.value(ratio)
        except UndefinedError:
            return None
        bounds = self.bounds(ratio, alpha)
        positive = self.estimates.value(found.b) > 0
        return Ratio(value, _finite(bounds.low), _finite(bounds.high)) if positive else None

    def _noise(self, difference: tree.Quantity) -> float:
        """A scale for ranking effects, steadier than the standard error of three replicates.

        A condition whose few values happen to agree is still given the metric's usual variance.
        """
        errors = []
        for statistic, slope in self.algebra.slopes({difference: 1.0}).items():
            group = self.replicates.grouped(statistic)
            usual = self.replicates.usual_deviation(statistic.metric)
            if statistic.x or statistic.among or statistic.log:
                # The metric's usual deviation is not in the unit of these.
                width = self.intervals.bounds(statistic, 0.16)
                errors.append(slope * min((width.high - width.low) / 2, STRONGEST))
                continue
            errors.append(slope * max(usual, group.deviation) / math.sqrt(len(group.values)))
        return max(self.estimates.magnitude(difference) * 1e-6, math.hypot(*errors))
