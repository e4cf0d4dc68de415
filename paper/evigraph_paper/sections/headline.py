"""Results in a sentence with no number in it, for the title, the abstract and the conclusion."""

import re
from collections.abc import Sequence

from evigraph_analysis.expressions.tree import FAILURE_RATE
from evigraph_events.messages import plural, series
from evigraph_events.study import Design
from evigraph_paper.document import Figure, some
from evigraph_paper.measurements import Measurements
from evigraph_paper.placeholders import spelt
from evigraph_paper.sections.pairwise import (
    Outcome,
    PairwiseComparison,
    is_all_pairwise,
    pairwise_comparisons,
)
from evigraph_paper.sources import Chain, Sources
from evigraph_paper.wording.measures import Filters, where
from evigraph_paper.wording.names import VERDICTS, factor_name, level_name, metric_name, with_unit

MOST_NAMED = 3
MOST_PEERS = 6
"""Of more results than this, any one would be a poor summary."""
LONGEST_HEADLINE = 170

_SUBJECT = re.compile(r"(?:^|(?<=, ))mean [^,;]+?(?= is (?:higher|lower) )")
_CLAUSES: dict[Outcome, str] = {
    "higher": "{mean} is higher {by} {first} than {by} {second}",
    "lower": "{mean} is lower {by} {first} than {by} {second}",
    "short": "the gap in {metric} between {first} and {second} falls short of the prediction",
    "close": "{mean} {by} {first} stays within the set margin of that {by} {second}",
    "apart": "{mean} differs between {first} and {second}",
    "even": "there is no clear difference in {metric} between {first} and {second}",
    "unclear": "the predicted gap in {metric} between {first} and {second} remains open",
    "seen higher": "{metric} came out higher {by} {first} than {by} {second}, but untested",
    "seen lower": "{metric} came out lower {by} {first} than {by} {second}, but untested",
}


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def factored(names: Sequence[str]) -> tuple[str, list[str]]:
    """What names such as "trees with bagging" share before "with", and the rest of each."""
    stems, links, rests = zip(*(name.partition(" with ") for name in names), strict=True)
    shared = len(names) > 1 and len(set(stems)) == 1 and all(links)
    return (stems[0], list(rests)) if shared else ("", list(names))


def headline(sources: Sources) -> tuple[str, list[Chain]]:
    """The answer to the goal, with no full stop, and the chains that it speaks for."""
    best = sources.research.best_round
    chosen = best and sources.research.confirmations.get(best.number)
    lead = next((x for x in sources.chains if x.hypothesis.id == chosen), sources.chains[0])
    standing = (lead.hypothesis.origin, lead.hypothesis.required)
    peers = [
        c
        for c in sources.chains
        if (c.hypothesis.origin, c.hypothesis.required) == standing
        and c.measured.design.name == lead.measured.design.name
    ]
    if whole := summary_clause(peers):
        return sentence_case(whole), peers
    if len(peers) <= MOST_PEERS:
        kin: dict[frozenset[object], list[Chain]] = {}
        for chain in peers:
            pairs = frozenset(
                (pairwise.first.metric, pairwise.sides) for pairwise in pairwise_comparisons(chain)
            )
            kin.setdefault(pairs, []).append(chain)
        first, *_ = groups = list(kin.values())
        # Where there is room, a result that went the other way stands beside the first.
        clauses = [summary_clause(chains) or "" for chains in groups]
        if all(clauses) and len(text := _side_by_side(clauses)) <= LONGEST_HEADLINE:
            return sentence_case(text), peers
        if clauses[0]:
            return sentence_case(clauses[0]), first
        if (text := summary_clause([lead]) or "") and len(text) <= LONGEST_HEADLINE:
            return sentence_case(text), [lead]
    return tally(peers, _topic(peers)), []


def _side_by_side(clauses: Sequence[str]) -> str:
    """A subject that every clause has is "it" after the first."""
    subjects = [_SUBJECT.findall(clause) for clause in clauses]
    if all(len(own) == 1 and own == subjects[0] for own in subjects):
        clauses = [clauses[0], *(_SUBJECT.sub("it", clause) for clause in clauses[1:])]
    return "; ".join(clauses)


def takeaway(sources: Sources, measured: Measurements, figure: Figure) -> str:
    """For a caption: the result of a hypothesis that reads only what the figure shows."""
    shown = {
        x
        for mark in figure.sources
        if mark.kind == "value"
        for x in measured.parse(mark.expression).statistics
    }
    read = [x for x in sources.chains_of(measured) if x.finding.judgement.comparisons]
    # On shared replicates only, a verdict's means are not those that are drawn.
    read = [x for x in read if shown.issuperset(measured.samples(x.finding.prediction))]
    clause = next(filter(None, (summary_clause([chain]) for chain in read)), None)
    verdicts = [f"{x.hypothesis.id} ({VERDICTS[x.claim.verdict]})" for x in read]
    said = [f"{sentence_case(clause)}."] if clause else []
    return " ".join([*said, f"These values decide {some(verdicts, 6)}."]) if read else ""


def summary_clause(chains: Sequence[Chain]) -> str | None:
    """One clause for all that these chains compare. None where no short one would be true."""
    found = [pairwise for chain in chains for pairwise in pairwise_comparisons(chain)]
    if not all(map(is_all_pairwise, chains)):
        return None
    if len({(pairwise.first.metric, pairwise.sides[0]) for pairwise in found}) != 1:
        return None
    rivals = list(dict.fromkeys(pairwise.sides[1] for pairwise in found))
    outcomes = {pairwise.context: pairwise.outcome for pairwise in found}
    if any(pairwise.outcome != outcomes[pairwise.context] for pairwise in found):
        return None
    if len({(pairwise.context, pairwise.sides) for pairwise in found}) != len(rivals) * len(
        outcomes
    ):
        return None
    if len(outcomes) > 1 and len({tuple(dict(context)) for context in outcomes}) > 1:
        return None
    design = chains[0].measured.design
    first = next(
        (pairwise for pairwise in found if pairwise.outcome in ("higher", "lower")), found[0]
    )
    same = [context for context, outcome in outcomes.items() if outcome == first.outcome]
    rest = [context for context in outcomes if context not in same]
    text = f"{_places(same, design, every=not rest)} {_clause(first, rivals, chains[0])}".strip()
    levels = chains[0].measured.levels
    if pooled := [f for f in levels if f not in dict(first.first.filters) and len(levels[f]) > 1]:
        text = f"pooled over {series([factor_name(x, design) for x in pooled])}, {text}"
    if not rest:
        return text
    others = {outcomes[context] for context in rest}
    if {first.outcome, *others} == {"higher", "lower"}:
        remark = f"it is {others.pop()}"
    elif others == {"even"}:
        remark = "there is no clear difference"
    else:
        remark = "that is not shown" if first.outcome in ("higher", "lower") else ""
    elsewhere = _places(rest, design) if len(rest) <= MOST_NAMED else "elsewhere"
    return f"{text}; {elsewhere} {remark}" if remark else None


def _clause(pairwise: PairwiseComparison, rivals: Sequence[Filters], chain: Chain) -> str:
    labels = [chain.measured.label(dict(side)) for side in (pairwise.sides[0], *rivals)]
    stem, (first, *named) = factored(labels)
    by = "for" if any(" with " in name for name in (first, *named)) else "with"
    many = f"each of {spelt(len(named))} alternatives"
    if len(named) > 1 and pairwise.outcome not in ("higher", "lower"):
        second = many
    else:
        second = series(named, "or") if len(named) <= MOST_NAMED else many
    metric = with_unit(pairwise.first.metric, chain.measured.design)
    mean = f"the {metric}" if pairwise.first.metric == FAILURE_RATE else f"mean {metric}"
    return (stem and f"for {stem}, ") + _CLAUSES[pairwise.outcome].format(
        metric=metric, mean=mean, by=by, first=first, second=second
    )


def _places(contexts: Sequence[Filters], design: Design, *, every: bool = False) -> str:
    """Contexts that fix the same factors, as an opening: "on wine and digits,"."""
    first, *rest = contexts
    if not first:
        return ""
    if len(contexts) > MOST_NAMED or (rest and len(first) > 1):
        kind = plural(factor_name(first[0][0], design)) if len(first) == 1 else "settings"
        count = spelt(len(contexts))
        return (
            f"for each of the {count} {kind} compared," if every else f"for {count} of the {kind},"
        )
    return series([where(first, design), *(level_name(*each[0], design) for each in rest)]) + ","


def _topic(chains: Sequence[Chain]) -> str:
    read = (
        (x.metric, chain.measured.design) for chain in chains for x in chain.prediction.statistics
    )
    metrics = list(dict.fromkeys(metric_name(*each) for each in read))
    return f" about {series(metrics)}" if 0 < len(metrics) <= MOST_NAMED else ""


def tally(chains: Sequence[Chain], topic: str = "") -> str:
    """How the verdicts fell, with no full stop."""
    verdicts = [chain.claim.verdict for chain in chains]
    if len(chains) == 1:
        return f"The hypothesis{topic} is {VERDICTS[verdicts[0]]}"
    if set(verdicts) == {"not_assessable"}:
        return f"None of the {spelt(len(chains))} hypotheses{topic} can be assessed"
    if len(set(verdicts)) == 1:
        every = "Both" if len(chains) == 2 else f"All {spelt(len(chains))}"
        return f"{every} hypotheses{topic} are {VERDICTS[verdicts[0]]}"
    counts = [(verdicts.count(verdict), word) for verdict, word in VERDICTS.items()]
    parts = [f"{spelt(n)} {'is' if n == 1 else 'are'} {word}" for n, word in counts if n]
    return f"Of {spelt(len(chains))} hypotheses{topic}, {series(parts)}"
