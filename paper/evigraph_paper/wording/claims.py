"""A verdict in words. It says what was observed and what the prediction needed, in that order.

Only a simple comparison is put into English. Of any other prediction, the cases are counted.
"""

import math
from collections.abc import Sequence

from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.contrasts import NEGATED
from evigraph_analysis.expressions.expression import parse
from evigraph_analysis.statistics.inference import ONE_REPLICATE
from evigraph_events.judgement import Judgement, Verdict, Wins
from evigraph_events.messages import counted, exact, series
from evigraph_events.study import Design
from evigraph_paper.wording.cases import Case, cases_of, coverage, has_guards, noun, pooling, split
from evigraph_paper.wording.measures import measure, where
from evigraph_paper.wording.names import VERDICTS, apart, number

WORDING = 2
"""Raised whenever these sentences change, so that a stored Claim is not held to the new ones."""
MOST_NAMED = 3
LONGEST_QUOTED = 400

_AMOUNT: dict[tree.Relation, str] = {
    ">": "above",
    ">=": "of at least",
    "<": "below",
    "<=": "of at most",
    "==": "of exactly",
    "!=": "other than",
}
_ORDER: dict[tree.Relation, str] = {
    ">": "the first is higher",
    ">=": "the first is no lower",
    "<": "the first is lower",
    "<=": "the first is no higher",
    "==": "the two are equal",
    "!=": "the two differ",
}
_OUTCOMES: dict[Verdict, tuple[str, str]] = {
    "supported": ("holds", "hold"),
    "unsupported": ("fails", "fail"),
    "mixed": ("is open", "are open"),
    "not_assessable": ("has no valid bound", "have no valid bound"),
}


def claim_sentence(
    prediction: str, judgement: Judgement, design: Design, *, in_paper: bool = False
) -> str:
    """A paper quotes the expression by itself, and has no use for advice to the user."""
    cases, term = cases_of(judgement, design), parse(prediction, design).term
    scope = judgement.scope[0].upper() + judgement.scope[1:]
    note = judgement.note
    if in_paper and note.endswith(ONE_REPLICATE):
        some = any(case.record.verdict != "not_assessable" for case in cases)
        note = f"{'in some of its comparisons ' * some}every seed gave the same value"
        note += ", which leaves no bound"
    verdict = f"is {VERDICTS[judgement.verdict]}"
    verdict += f", because {note}" if judgement.verdict == "not_assessable" else ""
    sole, is_negated = sole_case(term, cases)
    if sole and sole.sides:
        text = f"{scope}, {_observed(sole)}. The prediction, {_needs(sole, is_negated)}, {verdict}."
    else:
        quoted = " ".join(prediction.split())
        quoted = "" if in_paper or len(quoted) > LONGEST_QUOTED else f" `{quoted}`"
        text = f"{scope}, the prediction{quoted} {verdict}."
        if sole:
            text += f" It needs {_amount(sole, is_negated)}, and the results give {_effect(sole)}."
        elif cases and not has_guards(term):
            text += f" {_counted(cases, judgement)}"
    # What our bounds would need to settle it is advice, and no fact about the effect.
    forecast = "" if in_paper else judgement.outlook
    outlook = "; ".join(filter(None, [_ruled_out(cases), forecast]))
    is_open = judgement.verdict == "mixed" and outlook
    return f"{text} {outlook[:1].upper()}{outlook[1:]}." if is_open else text


def sole_case(prediction: tree.Term, cases: Sequence[Case]) -> tuple[Case | None, bool]:
    """The one comparison that a prediction is, and whether it says that this is false."""
    match prediction:
        case tree.Not(operand):
            case, is_negated = sole_case(operand, cases)
            return case, not is_negated
        case tree.Logic(_, (item,), ()):
            return sole_case(item, cases)
        case tree.Compare() if len(cases) == 1 and not tree.has_cases(prediction):
            return cases[0], False
    return None, False


def _observed(case: Case) -> str:
    design, (first, *others) = case.design, case.sides
    if not others:
        return f"the {noun(first, design)} is {case.effect.printed}{_evidence(case)}"
    (second,), (shared, own) = others, split(case.sides)
    values = [case.values[side] for side in case.sides]
    a, b = (number(value, apart(values)) for value in values)
    measures = {(measure(x, design), pooling(x, design)) for x in case.sides}
    if len(measures) == 1 and all(own):
        here, there = (where(levels, design, subject=True) for levels in own)
        context = where(shared, design, subject=not here.startswith("for "))
        subject = f"{measure(first, design)} {context}".strip() + pooling(first, design)
        return f"the {subject} is {a} {here} and {b} {there}: {_effect(case)}"
    return (
        f"the {noun(first, design)} is {a} and the {noun(second, design)} is {b}: {_effect(case)}"
    )


def _effect(case: Case) -> str:
    effect = case.effect
    return f"a {effect.name} of {effect.printed}{_evidence(case)}"


def _evidence(case: Case) -> str:
    """The interval, and how often it went that way."""
    record, effect = case.record, case.effect
    parts = (
        [] if record.method == "no noise" else [_interval(effect.low, effect.high, record.alpha)]
    )
    if record.wins and len(case.sides) == 2:
        parts.append(_wins(record.wins, turned=case.sides[0] != tree.statistics(case.term)[0]))
    text = "; ".join(filter(None, parts))
    return text and f" ({text})"


def _amount(case: Case, is_negated: bool) -> str:
    effect = case.effect
    relation = NEGATED[effect.relation] if is_negated else effect.relation
    return f"a {effect.name} {_AMOUNT[relation]} {exact(effect.threshold)}"


def _needs(case: Case, is_negated: bool) -> str:
    effect = case.effect
    if effect.name == "difference" and not effect.threshold:
        return f"that {_ORDER[NEGATED[effect.relation] if is_negated else effect.relation]}"
    return _amount(case, is_negated)


def _counted(cases: Sequence[Case], judgement: Judgement) -> str:
    """How its comparisons came out, naming the few that did not go as most did."""
    groups = {x: own for x in _OUTCOMES if (own := [c for c in cases if c.record.verdict == x])}
    parts = []
    for verdict, own in groups.items():
        is_tested = verdict in ("supported", "unsupported") and not judgement.exact
        parts.append(
            f"{len(own):,} {_OUTCOMES[verdict][len(own) > 1]}" + " beyond noise" * is_tested
        )
    if len(groups) == 1:
        outcome = parts[0].partition(" ")[2]
        every = {1: "Its one comparison", 2: "Both of its comparisons"}
        return f"{every.get(len(cases), f'All {len(cases):,} of its comparisons')} {outcome}."
    text = f"Of its {counted(len(cases), 'comparison')}, {series(parts)}."
    understood = split(tuple(x for case in cases for x in tree.statistics(case.term)))[0]
    for verdict, own in groups.items():
        if verdict != "supported" and len(own) <= MOST_NAMED:
            names = "; ".join(
                f"{case.named(understood)} (needs {_amount(case, False)})" for case in own
            )
            which = "one" if len(own) == 1 else "ones"
            text += f" The {which} that {_OUTCOMES[verdict][len(own) > 1]}: {names}."
    return text


def _ruled_out(cases: Sequence[Case]) -> str:
    """What the open comparisons exclude, if they all measure the same thing."""
    unsettled = [case for case in cases if case.record.verdict == "mixed"]
    kinds = {
        (case.effect.name, frozenset((x.aggregator, x.names, x.log) for x in read))
        for case in unsettled
        for read in [tree.statistics(case.term)]
    }
    if len(kinds) != 1:
        return ""
    name, effects = unsettled[0].effect.name, [case.effect for case in unsettled]
    lows, highs = [x.low for x in effects], [x.high for x in effects]
    ends = [
        f"{side} {number(pick(known))}"
        for side, pick, own in (("below", min, lows), ("above", max, highs))
        if len(known := [x for x in own if x is not None]) == len(own)
        and (name, side, min(known)) != ("gap", "below", 0)
    ]
    each = f"in {'each' if len(unsettled) > 1 else 'the'} open case, " * (len(cases) > 1)
    return f"{each}a {name} {' or '.join(ends)} is ruled out" if ends else ""


def _wins(wins: Wins, *, turned: bool) -> str:
    higher, lower = (wins.lower, wins.higher) if turned else (wins.higher, wins.lower)
    ties, of = wins.of - higher - lower, counted(wins.of, wins.unit)
    if ties == wins.of:
        return f"tied on all {of}"
    text = f"higher on {higher:,}" if higher >= lower else f"lower on {lower:,}"
    return f"{text} of {of}" + f", tied on {ties:,}" * bool(ties)


def _interval(low: float | None, high: float | None, alpha: float) -> str:
    if low is None:
        return "" if high is None else f"{coverage(alpha, 1)} upper bound {number(high)}"
    if high is None:
        return f"{coverage(alpha, 1)} lower bound {number(low)}"
    if math.isclose(low, high):
        return "with no variation"
    return f"{coverage(alpha)} interval {between(low, high)}"


def between(low: float, high: float) -> str:
    digits = apart([low, high])
    return f"{number(low, digits)} to {number(high, digits)}"
