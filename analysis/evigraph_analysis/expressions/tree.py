"""An expression after parsing: names checked, generators unrolled. Nothing here is code."""

import json
import keyword
import operator
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, assert_never, cast

import msgspec

from evigraph_events.values import Level

FAILURE_RATE = "failure_rate"
"""A metric that every study has: 1 for a cell that failed, 0 for one that did not."""

Aggregator = Literal[
    "mean",
    "median",
    "std",
    "min",
    "max",
    "agreement",
    "quantile",
    "pstd",
    "sem",
    "total",
    "size",
    "slope",
    "corr",
    "rank",
]
Operator = Literal["+", "-", "*", "/", "**"]
Relation = Literal["<", "<=", ">", ">=", "==", "!="]

TESTS: dict[Relation, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


class Node(msgspec.Struct, frozen=True, cache_hash=True):
    pass


class Number(Node, frozen=True):
    value: float


class Variable(Node, frozen=True):
    """A metric or a numeric factor, or its logarithm, row by row."""

    name: str
    log: bool = False


class Among(Node, frozen=True):
    """One level, to be ranked among all of its factor's."""

    factor: str
    level: Level
    highest_first: bool


class Statistic(Node, frozen=True):
    aggregator: Aggregator
    metric: str
    filters: tuple[tuple[str, Level], ...]
    """In the order of the design's factors. The factors left out are pooled."""
    q: float | None = None
    """Which quantile."""
    log: bool = False
    """It is taken over the logarithms of the metric."""
    x: Variable | None = None
    """What a slope or a correlation is against."""
    among: Among | None = None
    without: bytes = b""
    """Rows that the other side of its comparison has no match for, as 64-bit integers."""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.metric, self.x.name) if self.x else (self.metric,)


class Arithmetic(Node, frozen=True):
    operator: Operator
    left: "Quantity"
    right: "Quantity"


class Absolute(Node, frozen=True):
    operand: "Quantity"


class Logarithm(Node, frozen=True):
    operand: "Quantity"


class Reduction(Node, frozen=True):
    function: Literal["min", "max", "mean"]
    items: tuple["Quantity", ...]
    guards: tuple["Truth", ...] = ()
    """One for each item, where a generator's `if` depends on results."""


class Count(Node, frozen=True):
    items: tuple["Truth", ...]


class Compare(Node, frozen=True):
    relation: Relation
    left: "Quantity"
    right: "Quantity"


class Not(Node, frozen=True):
    operand: "Truth"


class Logic(Node, frozen=True):
    function: Literal["any", "all"]
    items: tuple["Truth", ...]
    guards: tuple["Truth", ...] = ()


Quantity = Number | Statistic | Arithmetic | Absolute | Logarithm | Reduction | Count
Truth = Compare | Not | Logic
Term = Quantity | Truth

TRUE, FALSE = Logic("all", ()), Logic("any", ())


def negative(quantity: Quantity) -> Quantity:
    if isinstance(quantity, Number):
        return Number(-quantity.value)
    return Arithmetic("*", Number(-1.0), quantity)


def children(term: Term) -> tuple[Term, ...]:
    match term:
        case Number() | Statistic():
            return ()
        case Arithmetic() | Compare():
            return term.left, term.right
        case Absolute() | Logarithm() | Not():
            return (term.operand,)
        case Reduction() | Logic():
            return term.guards + term.items
        case Count():
            return term.items
    assert_never(term)


def walk(term: Term) -> Iterator[Term]:
    """The term and all below it, from left to right."""
    stack = [term]
    while stack:
        yield (current := stack.pop())
        stack.extend(reversed(children(current)))


def statistics(term: Term) -> tuple[Statistic, ...]:
    return tuple(dict.fromkeys(part for part in walk(term) if isinstance(part, Statistic)))


def has_cases(term: Term) -> bool:
    """Whether there is a comparison somewhere below it."""
    return any(isinstance(part, Compare) for child in children(term) for part in walk(child))


def has_counts(term: Term) -> bool:
    return any(isinstance(part, Count) for part in walk(term))


def mapped(part: Any, change: Callable[[Term], Term | None]) -> Any:
    """The term with the outermost parts that `change` has something for replaced."""
    if isinstance(part, Term):
        if (changed := change(part)) is not None:
            return changed
        if children(part):
            return type(part)(*mapped(msgspec.structs.astuple(part), change))
    return tuple(mapped(item, change) for item in part) if isinstance(part, tuple) else part


def narrowed(term: Term, level: tuple[str, Level]) -> Any:
    """The same term with one more filter on each statistic."""

    def narrow(part: Term) -> Term | None:
        if isinstance(part, Statistic):
            return msgspec.structs.replace(part, filters=(*part.filters, level))
        return None

    return mapped(term, narrow)


def is_plain(name: str) -> bool:
    """Whether Python's parser reads the name as itself."""
    unchanged = unicodedata.is_normalized("NFKC", name)
    return name.isidentifier() and not keyword.iskeyword(name) and unchanged


def literal(level: Level) -> str:
    return json.dumps(level, ensure_ascii=False) if isinstance(level, str) else repr(level)


def describe(condition: Mapping[str, Level]) -> str:
    """A condition as messages name it: `method="raw", k=5`."""
    return ", ".join(f"{factor}={literal(level)}" for factor, level in condition.items())


def statistic_text(aggregator: str, metric: str, filters: Mapping[str, Level]) -> str:
    """The expression for one statistic, whatever characters its names hold."""
    return source(Statistic(cast(Aggregator, aggregator), metric, tuple(filters.items())))


def _arguments(statistic: Statistic) -> Iterator[str]:
    for variable in filter(None, (Variable(statistic.metric, statistic.log), statistic.x)):
        name = variable.name if is_plain(variable.name) else literal(variable.name)
        yield f"log({name})" if variable.log else name
    if statistic.q is not None:
        yield repr(statistic.q)
    ranked = [(among.factor, among.level)] if (among := statistic.among) else []
    for factor, level in (*ranked, *statistic.filters):
        name, value = literal(factor), literal(level)
        yield f"{factor}={value}" if is_plain(factor) else f"**{{{name}: {value}}}"


def source(term: Term) -> str:
    """Text that parses to a term of the same value."""
    match term:
        case Number(value):
            return repr(value).removesuffix(".0")
        case Statistic():
            return f"{term.aggregator}({', '.join(_arguments(term))})"
        case Arithmetic(symbol, left, right):
            binding = _BINDING[symbol]
            first = _operand(left, binding + (symbol == "**"))
            return f"{first} {symbol} {_operand(right, binding + 1)}"
        case Absolute(operand):
            return f"abs({source(operand)})"
        case Logarithm(operand):
            return f"log({source(operand)})"
        case Compare(relation, left, right):
            return f"{source(left)} {relation} {source(right)}"
        case Not(operand):
            return f"not {source(operand)}"
        case Count(items):
            return f"count([{', '.join(map(source, items))}])"
        case Reduction(function, items, guards) | Logic(function, items, guards):
            listed = list(map(source, items))
            if not guards:
                return f"{function}([{', '.join(listed)}])"
            pairs = (f"({x}, {source(g)})" for x, g in zip(listed, guards, strict=True))
            return f"{function}(value for value, wanted in [{', '.join(pairs)}] if wanted)"
    assert_never(term)


_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "**": 3}


def _operand(term: Quantity, binding: int) -> str:
    loose = isinstance(term, Arithmetic) and _BINDING[term.operator] < binding
    signed = isinstance(term, Number) and term.value < 0 and binding > _BINDING["**"]
    return f"({source(term)})" if loose or signed else source(term)
