"""Expressions and verdicts in plain English, with names and direction taken from the expression."""

import math
from typing import NamedTuple, assert_never

from evigraph_analysis.evaluation import Estimates
from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.contrasts import contrast
from evigraph_analysis.expressions.expression import Expression, parse, parse_recorded
from evigraph_analysis.results import Results
from evigraph_events.judgement import Comparison, Judgement, Tally, Verdict, Wins
from evigraph_events.messages import counted, exact
from evigraph_events.study import Design
from evigraph_paper.wording.folding import fold
from evigraph_paper.wording.names import number
from evigraph_paper.wording.phrases import Phrases, signs_of

_EFFECTS = {
    "difference": "difference",
    "distance": "gap",
    "change": "relative change",
    "multiple": "ratio",
}


def in_words(expression_text: str, design: Design, results: Results | None = None) -> str:
    """A clause for a truth value and a noun phrase for a number, with no capital or full stop."""
    term = parse_recorded(expression_text, design).term
    phrases = Phrases(design, None if results is None else signs_of(term, Estimates(results)))
    return phrases.clause(term) if isinstance(term, tree.Truth) else phrases.noun(term)


def verdict_clause(prediction: Expression, verdict: Verdict, results: Results) -> str:
    """The prediction, or its negation where it is contradicted."""
    assert isinstance(prediction.term, tree.Truth)
    phrases = Phrases(prediction.design, signs_of(prediction.term, Estimates(results)))
    return phrases.clause(prediction.term, negated=verdict == "unsupported")


def claim_sentence(text: str, judgement: Judgement, design: Design, results: Results) -> str:
    """What the paper may say about a prediction, given its verdict."""
    expression = parse(text, design)
    statement, prediction = verdict_clause(expression, judgement.verdict, results), expression.term
    assert isinstance(prediction, tree.Truth)
    scope = judgement.scope[0].upper() + judgement.scope[1:]
    evidence = _evidence(prediction, judgement)
    bracketed = f" ({evidence})" if evidence else ""
    match judgement.verdict:
        case "supported" | "unsupported":
            return f"{scope}, {statement}{bracketed}."
        case "mixed":
            question = f"{scope}, it is inconclusive whether{_embedded(statement)}{bracketed}."
            outlook = "; ".join(
                filter(None, [_ruled_out(prediction, judgement), judgement.outlook])
            )
            return f"{question} {outlook[:1].upper()}{outlook[1:]}." if outlook else question
        case "not_assessable":
            observed = f" As a description only, {judgement.scope}: {evidence}." if evidence else ""
            question = f"It cannot be assessed whether{_embedded(statement)}"
            return f"{question}, because {judgement.note}.{observed}"
    assert_never(judgement.verdict)


def _embedded(statement: str) -> str:
    return f", {statement}" if statement.startswith(("on ", "for ")) else f" {statement}"


def _evidence(prediction: tree.Truth, judgement: Judgement) -> str:
    negated = judgement.verdict == "unsupported"
    while isinstance(prediction, tree.Not):
        prediction, negated = prediction.operand, not negated
    records = {(x.left, x.operator, x.right): x for x in judgement.comparisons}

    def estimate(part: tree.Truth) -> str | None:
        if not isinstance(part, tree.Compare):
            return None
        record = records.get(_key(part))
        return _estimate(part, record) if record else None

    match prediction:
        case tree.Logic(_, (one, other), ()) if not fold(prediction.items):
            if (first := estimate(one)) and (second := estimate(other)):
                return first if first == second else f"first, {first}; second, {second}"
    if judgement.tally:
        # A count keeps its cases as they are written, whereas "not all" is put as "one is not".
        turned = negated and isinstance(prediction, tree.Logic)
        noun = (
            "part" if isinstance(prediction, tree.Logic) and not fold(prediction.items) else "case"
        )
        tested = judgement.verdict != "not_assessable" and not judgement.exact
        return _tally(judgement.tally, noun, turned, tested)
    return estimate(prediction) or ""


def _tally(tally: Tally, noun: str, turned: bool, tested: bool) -> str:
    """How often the case was true, as the sentence states it."""
    held, sure, contrary = tally.held, tally.supported, tally.unsupported
    if turned:
        held, sure, contrary = tally.cases - held, contrary, sure
    text = f"observed in {held:,} of {counted(tally.cases, noun)}"
    if tested and held:
        text += f", beyond noise in {exact(sure) if sure else 'none'}"
    return text + (f"; false beyond noise in {contrary:,}" if contrary and tested else "")


class Effect(NamedTuple):
    """What a comparison's interval is about, as a reader would name it."""

    name: str
    value: float
    low: float | None
    high: float | None


def effect_of(comparison: tree.Compare, record: Comparison) -> Effect:
    # The record bounds left minus right: `sign` and `shift` turn that into the effect named.
    name, sign, shift = "value", 1, record.right_value
    against_constant = tree.Number in (type(comparison.left), type(comparison.right))
    if isinstance(comparison.left, tree.Number):
        sign, shift = -1, record.left_value
    if found := contrast(comparison):
        name, sign, shift = _EFFECTS[found.kind], found.sign, found.margin
        if record.ratio:
            return Effect(name, record.ratio.value, record.ratio.low, record.ratio.high)
        if found.kind == "multiple" and not against_constant:
            name, shift = "difference from the threshold", 0.0
        observed = dict(zip(tree.statistics(comparison), record.observed, strict=False))
        is_negative = any(x == found.b and value < 0 for x, value in observed.items())
        if found.kind == "change" and found.is_quotient and is_negative:
            sign, shift = -sign, -shift  # A fall is negative, also from below zero.
    elif not against_constant:
        name, shift = "difference", 0.0

    def shown(effect: float) -> float:
        return 0.0 if math.isclose(sign * effect, -shift, rel_tol=1e-12) else sign * effect + shift

    low, high = [None if end is None else shown(end) for end in (record.low, record.high)][::sign]
    return Effect(name, shown(record.effect), low, high)


def _ruled_out(prediction: tree.Truth, judgement: Judgement) -> str:
    """What the open comparisons exclude: all together, if they measure the same thing."""
    records = {(x.left, x.operator, x.right): x for x in judgement.comparisons}
    unsettled = [
        (effect_of(part, record), {(x.aggregator, x.names, x.log) for x in tree.statistics(part)})
        for part in dict.fromkeys(tree.walk(prediction))
        if isinstance(part, tree.Compare)
        and (record := records.get(_key(part)))
        and record.verdict == "mixed"
    ]
    if not unsettled:
        return ""
    first, read = unsettled[0]
    alike = [x for x, own in unsettled if (x.name, own) == (first.name, read)]
    lows, highs = [x.low for x in alike], [x.high for x in alike]
    ends = [
        f"{side} {number(pick(known))}"
        for side, pick, own in (("below", min, lows), ("above", max, highs))
        if len(known := [x for x in own if x is not None]) == len(own)
        and (first.name, side, min(known)) != ("gap", "below", 0)
    ]
    where = "in each open case, " if len(alike) == len(unsettled) else "in the first open case, "
    where *= len(judgement.comparisons) > 1
    return f"{where}a {first.name} {' or '.join(ends)} is ruled out" if ends else ""


def _key(comparison: tree.Compare) -> tuple[str, tree.Relation, str]:
    return tree.source(comparison.left), comparison.relation, tree.source(comparison.right)


def _estimate(comparison: tree.Compare, record: Comparison) -> str:
    """The values compared, the effect with its interval, and how often it went that way."""
    values, wins, read = "", "", tree.statistics(comparison)
    if found := contrast(comparison):
        known: dict[tree.Quantity, float] = {
            comparison.left: record.left_value,
            comparison.right: record.right_value,
        }
        known.update(zip(read, record.observed, strict=False))
        if found.a in known and found.b in known:
            values = f"{_pair(known[found.a], known[found.b], 'against')}; "
        if record.wins and {found.a, found.b} == set(read):
            wins = _wins(record.wins, turned=found.a != read[0])
    name, value, low, high = effect_of(comparison, record)
    interval = "" if record.method == "no noise" else _interval(low, high, record.alpha)
    return f"{values}{name} {number(value)}{interval}{wins}"


def _wins(wins: Wins, *, turned: bool) -> str:
    higher, lower = (wins.lower, wins.higher) if turned else (wins.higher, wins.lower)
    ties, of = wins.of - higher - lower, counted(wins.of, wins.unit)
    if ties == wins.of:
        return f"; tied on all {of}"
    text = f"; higher on {higher:,}" if higher >= lower else f"; lower on {lower:,}"
    return f"{text} of {of}" + f", tied on {ties:,}" * bool(ties)


def coverage(alpha: float, sides: int = 2) -> str:
    return f"{exact(min(round(100 * (1 - sides * alpha), 1), 99.9))}%"


def _interval(low: float | None, high: float | None, alpha: float) -> str:
    if low is None:
        return "" if high is None else f", {coverage(alpha, 1)} upper bound {number(high)}"
    if high is None:
        return f", {coverage(alpha, 1)} lower bound {number(low)}"
    if math.isclose(low, high):
        return ", with no variation"
    return f", {coverage(alpha)} interval {_pair(low, high, 'to')}"


def _pair(a: float, b: float, word: str) -> str:
    """With enough digits to tell the two apart."""
    digits = next((n for n in range(3, 8) if number(a, n) != number(b, n)), 3)
    return f"{number(a, digits)} {word} {number(b, digits)}"
