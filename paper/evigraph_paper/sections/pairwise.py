"""The recorded comparisons that set one mean against another, and what each lets a paper say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.contrasts import Contrast
from evigraph_events.judgement import Comparison
from evigraph_paper.sources import Chain
from evigraph_paper.wording.cases import Case
from evigraph_paper.wording.measures import Filters

Outcome = Literal[
    "higher", "lower", "short", "close", "apart", "even", "unclear", "seen higher", "seen lower"
]


@dataclass(frozen=True)
class PairwiseComparison:
    """One metric's mean under two settings, in a shared context."""

    first: tree.Statistic
    second: tree.Statistic
    outcome: Outcome
    """What may be said of `first`, set against `second`."""

    @property
    def context(self) -> Filters:
        return tuple(pair for pair in self.first.filters if pair in self.second.filters)

    @property
    def sides(self) -> tuple[Filters, Filters]:
        first, second = (
            tuple(pair for pair in side.filters if pair not in self.context)
            for side in (self.first, self.second)
        )
        return first, second


def pairwise_comparisons(chain: Chain) -> list[PairwiseComparison]:
    return [pairwise for case in chain.cases for pairwise in _pairwise_comparisons(chain, case)]


def is_all_pairwise(chain: Chain) -> bool:
    """Whether its pairwise comparisons say all that its prediction compares."""
    return bool(chain.cases) and all(_pairwise_comparisons(chain, case) for case in chain.cases)


def _pairwise_comparisons(chain: Chain, case: Case) -> list[PairwiseComparison]:
    pair = case.contrast
    if not pair or not (outcome := _outcome(chain, case.record, pair)):
        return []
    rivals: Sequence[tree.Quantity] = [pair.b]
    if isinstance(best := pair.b, tree.Reduction) and best.function != "mean" and not best.guards:
        # To pass the best of several is to pass them all. Any other outcome is about that one.
        value, passed = (
            chain.measured.estimates.value,
            "higher" if best.function == "max" else "lower",
        )
        leaders = [x for x in best.items if value(x) == value(best)]
        rivals = best.items if outcome == passed else leaders[:1]
    found = [
        PairwiseComparison(pair.a, rival, outcome)
        for rival in rivals
        if isinstance(pair.a, tree.Statistic)
        and isinstance(rival, tree.Statistic)
        and not (pair.a.log or rival.log)
        and (pair.a.aggregator, rival.aggregator, rival.metric) == ("mean", "mean", pair.a.metric)
    ]
    return found if len(found) == len(rivals) and all(all(d.sides) for d in found) else []


def _outcome(chain: Chain, record: Comparison, pair: Contrast) -> Outcome | None:
    if pair.relation in ("==", "!="):
        return None
    measured = chain.measured
    if pair.kind in ("change", "multiple") and measured.estimates.value(pair.b) <= 0:
        return None
    gap = measured.estimate(tree.source(tree.Arithmetic("-", pair.a, pair.b)))
    if "not_assessable" in (record.verdict, chain.claim.verdict):
        return "seen higher" if gap > 0 else "seen lower" if gap else None
    # A case that is settled inside an open prediction was not corrected for being singled out.
    if chain.claim.verdict == "mixed" and len(chain.cases) > 1:
        return "unclear"
    margin, above = pair.margin - (pair.kind == "multiple"), pair.relation in (">", ">=")
    if record.verdict == "mixed":
        return "unclear" if margin or pair.kind == "distance" else "even"
    if pair.kind == "distance":
        return "apart" if above == record.holds else "close"
    # With a negative reach, the prediction only allows the first to fall a little short.
    reach = margin if above else -margin
    if gap and (not margin or (reach > 0) == record.holds):
        return "higher" if gap > 0 else "lower"
    return "short" if reach > 0 else None
