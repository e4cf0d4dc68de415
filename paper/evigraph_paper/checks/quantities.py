"""Whether a written number is the value that it stands for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from evigraph_analysis.evaluation import UndefinedError
from evigraph_analysis.expressions import tree
from evigraph_analysis.queries import Query
from evigraph_events.bindings import Relation
from evigraph_paper.checks.numerals import Numeral, has_digits
from evigraph_paper.checks.outcomes import Result, Right, Unknown, Wrong, shortened
from evigraph_paper.checks.statements import WrittenNumber
from evigraph_paper.wording.names import number as formatted

Printed = Mapping[tree.Statistic, float]
"""Statistics as a paper rounds them."""
_UNIT_FACTORS = (60, 100, 1000, 3600)
_ROUGHEST = 0.15
_SIGNIFICANT = 0.05
_SAID: dict[Relation, str] = {"is": "", "about": "about ", "above": "above ", "below": "below "}


def agrees(value: float, numeral: Numeral, relation: Relation = "is") -> bool:
    written, slack = numeral.value, 1e-9 * numeral.step
    if relation in ("above", "below"):
        return (value - written) * (1 if relation == "above" else -1) >= -slack
    allowed = numeral.step / 2
    digits = round(min(abs(written) / numeral.step, 1e15))
    unit = max(x for x in (1, 5, *(10**n for n in range(1, 16))) if digits % x == 0) * numeral.step
    if relation == "about":
        # A round number is a rounding to its last digit that is not zero, or to a multiple of five.
        allowed = max(min(unit / 2, _ROUGHEST * abs(written)), numeral.step)
    elif numeral.step == 1 and digits >= 1000 and unit >= 100:
        # Its zeros may only hold the place, but the first two digits count.
        allowed = min(unit, 10 ** (len(str(digits)) - 2)) / 2
    return abs(value - written) <= allowed + slack


def check_quantity(
    number: WrittenNumber,
    relation: Relation,
    readings: Sequence[Query],
    unless: Sequence[Query],
    printed: Sequence[Printed],
) -> Result:
    """`readings` are what the text may mean, the likeliest first."""
    claim, numeral = f"{_SAID[relation]}{number.written}", number.numeral
    try:
        value = readings[0].value()
    except UndefinedError as error:
        return Unknown(claim, str(error))
    for query in readings:
        if _gives(query, numeral, relation):
            return Right(claim, f"{query.text} is {query.value():.6g}")
    query = readings[0]
    if (balanced := query.balanced) and _gives(query, numeral, relation, balanced):
        return Right(claim, f"{query.text} is that, with each condition counted once")
    if _gives(query.on_shared_replicates, numeral, relation):
        return Right(claim, f"{query.text} is that, on the replicates that all its sides have")
    is_derived = len(set(query.statistics)) > 1 and not query.function
    if is_derived and any(_gives(query, numeral, relation, rounded) for rounded in printed):
        return Right(claim, f"{query.text} is {value:.6g}, or that from the paper's rounded values")
    if other := next((x for x in unless if _gives(x, numeral, relation)), None):
        return Unknown(claim, f"it is {other.text}, and the text may or may not mean that")
    for factor in _UNIT_FACTORS if relation in ("is", "about") and has_digits(numeral, 2) else ():
        is_possible = factor != 100 or min(abs(value), abs(numeral.value)) <= 1
        if is_possible and any(
            agrees(x, numeral, relation) for x in (value * factor, value / factor)
        ):
            return Unknown(claim, f"{query.text} is {formatted(value)}, off by a unit of {factor}")
    expected = _like(value, numeral)
    # A gain that is now a loss needs other words, and a bound was the author's choice.
    pivot = _SIGNIFICANT if query.part in ("p", "p_greater") else 0
    is_turned = (value - pivot) * (numeral.value - pivot) < 0 or (is_derived and not value)
    rewritten = replace(numeral, value=value - math.remainder(value, numeral.step))
    is_sure = all(_gives(other, rewritten, "is") for other in readings[1:])
    is_plain = relation in ("is", "about") and is_sure and not is_turned
    return Wrong(
        "difference" if is_derived else "value",
        f"{shortened(query.text)} is {expected}, not {claim}",
        expected,
        value if is_plain else None,
    )


def _gives(
    query: Query, numeral: Numeral, relation: Relation, given: Printed | None = None
) -> bool:
    try:
        return agrees(query.value(given), numeral, relation)
    except UndefinedError:
        return False


def _like(value: float, numeral: Numeral) -> str:
    """To as many decimals as the paper writes, unless those would hide the value."""
    decimals = max(-round(math.log10(numeral.step)), 0)
    if abs(value) < 10 * numeral.step or decimals > 8:
        return formatted(value, 2)
    return f"{value:.{decimals}f}"
