"""The usual ways of comparing two quantities, however the comparison was arranged."""

from dataclasses import dataclass, replace
from typing import Literal

from evigraph_analysis.expressions.tree import (
    Absolute,
    Arithmetic,
    Compare,
    Number,
    Quantity,
    Reduction,
    Relation,
)

MIRRORED: dict[Relation, Relation] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
NEGATED: dict[Relation, Relation] = {
    "<": ">=",
    "<=": ">",
    ">": "<=",
    ">=": "<",
    "==": "!=",
    "!=": "==",
}


@dataclass(frozen=True)
class Contrast:
    """`a - b`, `abs(a - b)`, `(a - b) / b` or the multiple that `a` is of `b`, against a margin."""

    kind: Literal["difference", "distance", "change", "multiple"]
    a: Quantity
    b: Quantity
    relation: Relation
    margin: float
    sign: int = 1
    """-1 where the contrast falls as the comparison's left side rises above its right."""
    is_quotient: bool = False
    """It divides by `b` itself, which turns it round where `b` is negative."""


def mirrored(relation: Relation) -> Relation:
    return MIRRORED.get(relation, relation)


def constant_last(comparison: Compare) -> Compare:
    if isinstance(comparison.left, Number):
        return Compare(mirrored(comparison.relation), comparison.right, comparison.left)
    return comparison


def contrast(comparison: Compare) -> Contrast | None:
    """None where one quantity is set against a constant."""
    if isinstance(comparison.left, Number) and not isinstance(comparison.right, Number):
        turned = contrast(constant_last(comparison))
        return turned and replace(turned, sign=-turned.sign)
    relation = comparison.relation
    found: Contrast
    match comparison.left, comparison.right:
        case Arithmetic("-", Number(1), Arithmetic("/", a, b)), Number(c):
            found = Contrast("change", a, b, mirrored(relation), -c, sign=-1, is_quotient=True)
        case Arithmetic("-", Reduction("max", items), Reduction("min", same)), Number() if (
            items == same
        ):
            return None
        case Arithmetic("-", a, b), Number(c):
            found = Contrast("difference", a, b, relation, c)
        case Absolute(Arithmetic("-", a, b)), Number(c):
            found = Contrast("distance", a, b, relation, c)
        case Arithmetic("/", Arithmetic("-", a, b), over), Number(c) if over in (b, Absolute(b)):
            found = Contrast("change", a, b, relation, c, is_quotient=over == b)
        case Arithmetic("/", Arithmetic("-", b, a), over), Number(c) if over in (b, Absolute(b)):
            found = Contrast("change", a, b, mirrored(relation), -c, -1, is_quotient=over == b)
        case Arithmetic("/", a, b), Number(c):
            found = Contrast("multiple", a, b, relation, c, is_quotient=True)
        case _, Number():
            return None
        case a, Arithmetic("+" | "-" as symbol, b, Number(c)):
            found = Contrast("difference", a, b, relation, c if symbol == "+" else -c)
        case Arithmetic("+" | "-" as symbol, a, Number(c)), b:
            found = Contrast("difference", a, b, relation, -c if symbol == "+" else c)
        case a, Arithmetic("*", Number(c), b) | Arithmetic("*", b, Number(c)):
            found = Contrast("multiple", a, b, relation, c)
        case Arithmetic("*", Number(c), b) | Arithmetic("*", b, Number(c)), a:
            found = Contrast("multiple", a, b, mirrored(relation), c, sign=-1)
        case a, b:
            found = Contrast("difference", a, b, relation, 0.0)
    return None if isinstance(found.a, Number) or isinstance(found.b, Number) else found
