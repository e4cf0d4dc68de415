"""The answer in one sentence with no number in it, for the title, abstract and conclusion."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from evigraph_actors.manuscript.binding import spelt
from evigraph_actors.manuscript.sources import VERDICTS, Chain, Sources
from evigraph_events.results import tree
from evigraph_events.results.judgement import Comparison
from evigraph_events.results.names import factor_name, level_name, metric_name, plural, series
from evigraph_events.results.prose.contrasts import contrast
from evigraph_events.results.prose.phrases import Phrases
from evigraph_events.values import Level

Filters = tuple[tuple[str, Level], ...]
Outcome = Literal["higher", "lower", "short", "close", "apart", "even", "unclear", "untested"]


@dataclass(frozen=True)
class Duel:
    """A recorded comparison of one metric's mean under two settings, in a shared context."""

    first: tree.Statistic
    second: tree.Statistic
    record: Comparison
    outcome: Outcome
    """What the verdict lets the paper say of `first`, set against `second`."""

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


def duels(chain: Chain) -> list[Duel]:
    found = (_duel(chain, record, term) for record, term in chain.comparisons)
    return [duel for duel in found if duel and all(duel.sides)]


def _duel(chain: Chain, record: Comparison, term: tree.Compare) -> Duel | None:
    found = contrast(term)
    if not (found and isinstance(found.a, tree.Statistic) and isinstance(found.b, tree.Statistic)):
        return None
    a, b, above = found.a, found.b, found.relation in (">", ">=")
    if (a.aggregator, b.aggregator, a.metric) != ("mean", "mean", b.metric):
        return None
    if found.relation in ("==", "!="):
        return None
    margin = found.margin - (found.kind == "multiple")
    # A negative margin only allows `a` to fall a little short.
    reach = margin if above else -margin
    gap = chain.measured.estimate(tree.source(tree.Arithmetic("-", a, b)))
    observed: Outcome = "higher" if gap > 0 else "lower"
    outcome: Outcome
    # A case that is settled inside an open prediction was not corrected for being singled out.
    if "not_assessable" in (record.verdict, chain.claim.verdict):
        outcome = "untested"
    elif chain.claim.verdict == "mixed" and len(chain.comparisons) > 1:
        outcome = "unclear"
    elif record.verdict == "mixed":
        outcome = "unclear" if margin or found.kind == "distance" else "even"
    elif found.kind == "distance":
        outcome = "apart" if above == record.holds else "close"
    elif gap and (not margin or (reach > 0) == record.holds):
        outcome = observed
    elif reach > 0:
        outcome = "short"
    else:
        return None
    return Duel(a, b, record, outcome)


def headline(sources: Sources) -> str:
    """With a capital and no full stop. It says no more than the verdicts of the leading chains."""
    lead = sources.chains[0]
    standing = (lead.hypothesis.origin, lead.hypothesis.required)
    peers = [c for c in sources.chains if (c.hypothesis.origin, c.hypothesis.required) == standing]
    own = duels(lead)
    whole = own and len(own) == len(lead.comparisons)
    if whole and len({(duel.first.metric, duel.sides[0]) for duel in own}) == 1:
        sides = {duel.sides for duel in own}
        alike = [
            duel
            for chain in peers
            for duel in duels(chain)
            if duel.sides in sides and duel.first.metric == own[0].first.metric
        ]
        if text := _across(alike if len(sides) == 1 else own, lead):
            return text[0].upper() + text[1:]
    return _tally(peers)


def _across(found: Sequence[Duel], lead: Chain) -> str | None:
    """One clause for the first outcome, and a remark on the contexts in which it was another."""
    rivals = list(dict.fromkeys(duel.sides[1] for duel in found))
    outcomes = {duel.context: duel for duel in reversed(found)}
    if len(rivals) > 1:
        uniform = len({duel.outcome for duel in found}) == 1
        if not uniform or len(found) != len(rivals) * len(outcomes):
            return None
    first = next((duel for duel in found if duel.outcome in ("higher", "lower")), found[0])
    contexts = list(dict.fromkeys(duel.context for duel in found))
    same = [c for c in contexts if any((d.context, d.outcome) == (c, first.outcome) for d in found)]
    rest = [context for context in contexts if context not in same]
    text = _clause(first, rivals, lead) + _places(same, lead)
    if not rest:
        return text
    others = {outcomes[context].outcome for context in rest}
    if len(same) > 3 or len(rest) > 3:
        return text
    if {first.outcome, *others} == {"higher", "lower"}:
        return f"{text}, but {others.pop()}{_places(rest, lead)}"
    if all(outcomes[context].record.verdict == "mixed" for context in rest):
        return f"{text}; the evidence{_places(rest, lead)} is inconclusive"
    if all(outcomes[context].record.verdict == "unsupported" for context in rest):
        return f"{text}; the prediction fails{_places(rest, lead)}"
    return (
        f"{text}, and not shown to be{_places(rest, lead)}"
        if first.outcome in ("higher", "lower")
        else None
    )


def _clause(duel: Duel, rivals: Sequence[Filters], lead: Chain) -> str:
    metric, label = metric_name(duel.first.metric), lead.measured.label
    first = label(dict(duel.sides[0]))
    named = [label(dict(rival)) for rival in rivals]
    second = series(named, "or") if len(named) <= 3 else f"any of {spelt(len(named))} alternatives"
    clauses: dict[Outcome, str] = {
        "higher": f"mean {metric} is higher with {first} than with {second}",
        "lower": f"mean {metric} is lower with {first} than with {second}",
        "short": f"the predicted gap in {metric} between {first} and {second} is not reached",
        "close": f"mean {metric} with {first} stays within the set margin of that with {second}",
        "apart": f"mean {metric} differs between {first} and {second}",
        "even": f"the evidence shows no clear difference in {metric} between {first} and {second}",
        "unclear": f"the predicted gap in {metric} between {first} and {second} is left open",
        "untested": f"the difference in {metric} between {first} and {second} could not be tested",
    }
    return clauses[duel.outcome]


def _places(contexts: Sequence[Filters], lead: Chain) -> str:
    """Where it was so, with a space in front."""
    measured = lead.measured
    if len(contexts) <= 3:
        phrases = [where(context, lead) for context in contexts]
        if (
            len(contexts[0]) == 1
            and len({phrase.split(" ", 2)[1] for phrase in phrases if phrase}) == 1
        ):
            names = [
                level_name(*context[0], measured.design) for context in contexts[1:] if context
            ]
            return series([phrases[0], *names])
        return series([phrase.strip() if i else phrase for i, phrase in enumerate(phrases)])
    factors = {factor for context in contexts for factor, _ in context}
    kind = plural(factor_name(factors.pop())) if len(factors) == 1 else "settings"
    return f" in {spelt(len(contexts))} of the {kind} tested"


def where(context: Filters, chain: Chain) -> str:
    """As claims put it, with a space in front: " with k = 5 on wine"."""
    return Phrases(chain.measured.design)._where(context, subject=False)


def _tally(chains: Sequence[Chain]) -> str:
    metrics = list(dict.fromkeys(m for chain in chains for m in chain.prediction.metrics))
    topic = f" about {series(list(map(metric_name, metrics)))}" if 0 < len(metrics) <= 3 else ""
    verdicts = [chain.claim.verdict for chain in chains]
    if len(chains) == 1:
        return f"The prediction{topic} is {VERDICTS[verdicts[0]]}"
    if len(set(verdicts)) == 1:
        every = "Both" if len(chains) == 2 else f"All {spelt(len(chains))}"
        return f"{every} predictions{topic} are {VERDICTS[verdicts[0]]}"
    counts = [(verdicts.count(verdict), word) for verdict, word in VERDICTS.items()]
    parts = [f"{spelt(n)} {'is' if n == 1 else 'are'} {word}" for n, word in counts if n]
    return f"Of {spelt(len(chains))} predictions{topic}, {series(parts)}"
