"""Expressions and verdicts in plain English, with names and direction taken from the expression."""

from typing import assert_never

from evigraph_events.results import tree
from evigraph_events.results.contrasts import constant_last, contrast
from evigraph_events.results.expression import parse
from evigraph_events.results.judgement import Comparison, Judgement, Tally
from evigraph_events.results.names import counted, exact, number
from evigraph_events.results.phrases import Phrases
from evigraph_events.study import Design

__all__ = ["claim_sentence", "in_words", "number"]


def in_words(expression_text: str, design: Design) -> str:
    """A clause for a truth value and a noun phrase for a number, with no capital or full stop."""
    term, phrases = parse(expression_text, design).term, Phrases(design)
    return phrases.clause(term) if isinstance(term, tree.Truth) else phrases.noun(term)


def claim_sentence(prediction_text: str, judgement: Judgement, design: Design) -> str:
    """What the paper may say about a prediction, given its verdict."""
    prediction = parse(prediction_text, design).term
    assert isinstance(prediction, tree.Truth)
    statement = Phrases(design).clause(prediction, negated=judgement.verdict == "unsupported")
    scope = judgement.scope[0].upper() + judgement.scope[1:]
    evidence = _evidence(prediction, judgement)
    bracketed = f" ({evidence})" if evidence else ""
    match judgement.verdict:
        case "supported" | "unsupported":
            return f"{scope}, {statement}{bracketed}."
        case "mixed":
            return f"{scope}, it is inconclusive whether{_embedded(statement)}{bracketed}."
        case "not_assessable":
            observed = f" Observed {judgement.scope}, and untested: {evidence}." if evidence else ""
            question = f"It cannot be assessed whether{_embedded(statement)}"
            return f"{question}, because {judgement.note}.{observed}"
    assert_never(judgement.verdict)


def _embedded(statement: str) -> str:
    return f", {statement}" if statement.startswith(("on ", "for ")) else f" {statement}"


def _evidence(prediction: tree.Truth, judgement: Judgement) -> str:
    while isinstance(prediction, tree.Not):
        prediction = prediction.operand
    if judgement.tally:
        return _tally(judgement.tally, judgement)
    if isinstance(prediction, tree.Compare) and judgement.comparisons:
        # Comparisons inside this one, as in a count, were recorded before it.
        return _estimate(prediction, judgement.comparisons[-1])
    return ""


def _tally(tally: Tally, judgement: Judgement) -> str:
    held = f"{tally.held:,} of {counted(tally.cases, 'case')}"
    if judgement.verdict == "not_assessable":
        return f"the predicted comparison held in {held}"
    sure = [(tally.supported, "held"), (tally.unsupported, "failed")]
    beyond = " and ".join(f"{count:,} {outcome}" for count, outcome in sure if count)
    beyond = beyond or "none was settled"
    return f"the predicted comparison held in {held}; {beyond} beyond noise"


def _estimate(comparison: tree.Compare, record: Comparison) -> str:
    """The values compared, and the effect that the interval is about."""
    # The record bounds left minus right. This turns that into the quantity that a reader expects.
    sign, shift = 1.0, record.right_value
    if isinstance(comparison.left, tree.Number):
        sign, shift = -1.0, record.left_value
    found, name, values = contrast(comparison), "", ""
    against_constant = tree.Number in (type(comparison.left), type(comparison.right))
    if found:
        observed = dict(zip(tree.statistics(comparison), record.observed, strict=False))
        if isinstance(found.a, tree.Statistic) and isinstance(found.b, tree.Statistic) and observed:
            values = _pair(observed[found.a], observed[found.b])
        elif not against_constant:
            values = _pair(record.left_value, record.right_value)
        name = {"distance": "gap", "multiple": "ratio"}.get(found.kind, found.kind)
        if found.kind == "difference":
            shift = found.margin
        elif found.kind == "change":
            turned = found.margin != shift or found.relation != _relation(comparison)
            sign, shift, name = -sign if turned else sign, found.margin, "relative change"
        elif not against_constant:
            shift, name = 0.0, "difference from the threshold"
            sign = 1.0 if found.a == comparison.left else -1.0
    text = f"{name or 'value'} {number(sign * record.effect + shift)}"
    if record.low is not None and record.high is not None and record.low != record.high:
        low, high = sorted(sign * end + shift for end in (record.low, record.high))
        if number(low) != number(high) or high - low > 1e-9 * abs(high):
            level = exact(round(100 * (1 - 2 * record.alpha), 1))
            text += f", {level}% interval {_pair(low, high, 'to')}"
    return f"{values}; {text}" if values else text


def _relation(comparison: tree.Compare) -> tree.Relation:
    return constant_last(comparison).relation


def _pair(a: float, b: float, word: str = "against") -> str:
    """With enough digits to tell the two apart."""
    digits = next((n for n in range(3, 8) if number(a, n) != number(b, n)), 3)
    return f"{number(a, digits)} {word} {number(b, digits)}"
