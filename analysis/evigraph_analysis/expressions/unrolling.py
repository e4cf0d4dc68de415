"""From syntax to a checked term. What is not listed here is not in the language."""

import ast
import itertools
import math
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

from msgspec.structs import replace

from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.syntax import ExpressionError, Syntax
from evigraph_analysis.expressions.tree import FAILURE_RATE, FALSE, TRUE, Quantity, Term, Truth
from evigraph_analysis.expressions.vocabulary import Vocabulary
from evigraph_events.messages import listing, suggestion
from evigraph_events.study import EXPERIMENT, Design
from evigraph_events.values import Level

MAX_TERMS = 200_000

_OPERATORS: dict[type[ast.operator], tree.Operator] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
}
_RELATIONS: dict[type[ast.cmpop], tree.Relation] = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
_AGGREGATORS: dict[str, tree.Aggregator] = {name: name for name in get_args(tree.Aggregator)}
_FUNCTIONS = (*_AGGREGATORS, "abs", "log", "any", "all", "count", FAILURE_RATE)
_SEQUENCES = (ast.GeneratorExp, ast.ListComp, ast.List, ast.Tuple)
_YAML_WORDS: dict[str, Level] = {"true": True, "false": False, "null": None}
_INSTEAD = {"sum": "count", "len": "count", "avg": "mean", "average": "mean", "sd": "std"}


@dataclass(frozen=True)
class Label:
    """A level or a metric's name, with the factor that it was drawn from."""

    value: Level
    factor: str | None = None
    written: str | None = None
    """A number's text, which tells the level "3.10" from "3.1"."""


Scope = Mapping[str, Term | Label]


class _NoCaseError(ExpressionError):
    pass


class UnnamedExperimentError(ExpressionError):
    pass


class Unroller:
    def __init__(
        self,
        syntax: Syntax,
        design: Design,
        has_rows: Callable[[tree.Statistic], bool] | None = None,
    ) -> None:
        """With `has_rows`, a generator passes over the cases that the results do not hold."""
        self.syntax = syntax
        self.has_rows = has_rows
        self.design = design
        self.names = Vocabulary(syntax, design)
        self.terms = 0
        self._variables = cache(self._names_in)
        self._calls: dict[object, tuple[Term, int]] = {}

    def term(self, node: ast.expr, scope: Scope) -> Term:
        found = self.read(node, scope)
        if not isinstance(found, Label):
            return found
        if isinstance(found.value, bool):
            return TRUE if found.value else FALSE
        if isinstance(found.value, int | float):
            return tree.Number(float(found.value))
        if found.value in self.names.metrics:
            example = tree.statistic_text("mean", found.value, {})
            raise self.syntax.error(node, f"a metric has many values; write {example} or the like")
        raise self.syntax.error(node, f"{tree.literal(found.value)} is not a number")

    def quantity(self, node: ast.expr, scope: Scope) -> Quantity:
        if isinstance(found := self.term(node, scope), Truth):
            raise self.syntax.error(node, "a number is needed here; count(...) counts what is true")
        return found

    def truth(self, node: ast.expr, scope: Scope) -> Truth:
        if not isinstance(found := self.term(node, scope), Truth):
            raise self.syntax.error(
                node, "this is a number; compare it with something, as in ... > 0"
            )
        return found

    def spend(self, node: ast.expr, terms: int = 1) -> None:
        self.terms += terms
        if self.terms > MAX_TERMS:
            problem = f"the generators unroll to more than {MAX_TERMS:,} terms; nest fewer of them"
            raise self.syntax.error(node, problem)

    def read(self, node: ast.expr, scope: Scope) -> Term | Label:
        self.spend(node)
        match node:
            case ast.Constant(value=str() | None as value):
                return Label(value)
            case ast.Constant(value=int() | float() as number):
                if abs(number) > sys.float_info.max:
                    raise self.syntax.error(node, "this number is too large")
                return Label(number, written=self.syntax.source(node))
            case ast.Name():
                return self.variable(node, scope)
            case ast.UnaryOp(op=ast.Not()):
                inner = self.truth(node.operand, scope)
                return FALSE if inner == TRUE else TRUE if inner == FALSE else tree.Not(inner)
            case ast.UnaryOp(op=ast.UAdd()):
                return self.quantity(node.operand, scope)
            case ast.UnaryOp(op=ast.USub()):
                signed = tree.negative(self.quantity(node.operand, scope))
                if isinstance(signed, tree.Number):
                    return Label(signed.value, written=self.syntax.source(node))
                return signed
            case ast.BinOp() if type(node.op) in _OPERATORS:
                left, right = self.quantity(node.left, scope), self.quantity(node.right, scope)
                return tree.Arithmetic(_OPERATORS[type(node.op)], left, right)
            case ast.BoolOp():
                items = [self.truth(value, scope) for value in node.values]
                return _joined("all" if isinstance(node.op, ast.And) else "any", items)
            case ast.Compare():
                links = zip(
                    [node.left, *node.comparators], node.ops, node.comparators, strict=False
                )
                return _joined("all", [self.compare(*link, scope) for link in links])
            case ast.Call(func=ast.Name(id=function)):
                return self.call_once(node, function, scope)
        raise self.syntax.error(
            node,
            "this is not part of the language, which has numbers, + - * / **, comparisons, "
            f"and, or, not, and the functions {listing(_FUNCTIONS)}",
        )

    def variable(self, node: ast.Name, scope: Scope) -> Term | Label:
        name = self.syntax.name(node.id)
        if name in scope:
            if not isinstance(bound := scope[name], Label):
                self.spend(node, sum(1 for _ in tree.walk(bound)))
            return bound
        if name in self.names.metrics:
            return Label(name)
        if name in _YAML_WORDS:
            return Label(_YAML_WORDS[name])
        if any(name in levels for levels in self.design.factors.values()):
            return Label(name)
        levels = (str(level) for levels in self.design.factors.values() for level in levels)
        near = suggestion(name, [*scope, *self.names.metrics, *levels])
        raise self.syntax.error(node, f'"{name}" is no metric, level or generator variable{near}')

    def label(self, node: ast.expr, scope: Scope) -> Label | None:
        """The level or constant that is written here. A bare metric is neither."""
        if not _is_atom(node):
            return None
        name, found = self.syntax.spelling(node), self.read(node, scope)
        metric = isinstance(node, ast.Name) and name not in scope and name in self.names.metrics
        return found if isinstance(found, Label) and not metric else None

    def compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr, scope: Scope) -> Truth:
        if isinstance(op, ast.In | ast.NotIn):
            if not isinstance(right, ast.List | ast.Tuple | ast.Set):
                raise self.syntax.error(right, '"in" needs a list of levels, as in m in ["a", "b"]')
            member = _joined("any", [self.compare(left, ast.Eq(), x, scope) for x in right.elts])
            if member not in (TRUE, FALSE):
                raise self.syntax.error(left, '"in" tests a level; compare results with == or <')
            return TRUE if (member == TRUE) == isinstance(op, ast.In) else FALSE
        relation = _RELATIONS.get(type(op), "==" if isinstance(op, ast.Is) else "!=")
        a, b = self.label(left, scope), self.label(right, scope)
        if a is None or b is None:
            return tree.Compare(relation, self.quantity(left, scope), self.quantity(right, scope))
        x, y = a.value, b.value
        if relation in ("==", "!="):
            # A misspelt level would silently select everything or nothing.
            if a.factor and isinstance(right, ast.Constant):
                y = self.level(a.factor, right, scope)
            if b.factor and isinstance(left, ast.Constant):
                x = self.level(b.factor, left, scope)
        try:
            return TRUE if tree.TESTS[relation](x, y) else FALSE
        except TypeError:
            raise self.syntax.error(
                left, f"{tree.literal(x)} and {tree.literal(y)} have no order"
            ) from None

    def _names_in(self, node: ast.expr) -> set[str]:
        return {self.syntax.name(x.id) for x in ast.walk(node) if isinstance(x, ast.Name)}

    def call_once(self, node: ast.Call, function: str, scope: Scope) -> Term:
        """A call inside a generator is often the same for each case, but it counts for each."""
        key = (node, *(repr(scope[name]) for name in scope if name in self._variables(node)))
        if key in self._calls:
            self.spend(node, self._calls[key][1])
        else:
            spent = self.terms
            self._calls[key] = self.call(node, function, scope), self.terms - spent
        return self._calls[key][0]

    def call(self, node: ast.Call, function: str, scope: Scope) -> Term:
        if function not in _FUNCTIONS:
            near = suggestion(_INSTEAD.get(function, function), _FUNCTIONS)
            problem = f'no function "{function}"{near}; there are {listing(_FUNCTIONS)}'
            raise self.syntax.error(node.func, problem)
        listed = any(isinstance(x, _SEQUENCES) for x in node.args)
        arity = 2 if function in ("quantile", "slope", "corr") else 1
        several = listed or len(node.args) > arity
        is_rate = function == FAILURE_RATE and not node.args
        is_statistic = function in _AGGREGATORS and bool(node.args) and not several
        if self.design.parts and (is_rate or is_statistic):
            return self.in_part(node, function, scope)
        if is_rate:
            return tree.Statistic("mean", FAILURE_RATE, self.filters(node, scope))
        if is_statistic:
            return self.statistic(node, _AGGREGATORS[function], scope)
        if not node.keywords:
            match function:
                case "abs" if len(node.args) == 1:
                    return tree.Absolute(self.quantity(node.args[0], scope))
                case "log" if len(node.args) == 1:
                    return tree.Logarithm(self.quantity(node.args[0], scope))
                case "any" | "all" | "count" if several:
                    return self.logic(node, function, scope)
                case "min" | "max" | "mean" if several:
                    return self.reduction(node, function, scope)
        usage = {
            "abs": "one number",
            "log": "one number",
            FAILURE_RATE: "only filters, as in failure_rate(FACTOR=LEVEL)",
        }.get(function, f"a generator, as in {function}(... for x in FACTOR)")
        if function in _AGGREGATORS:
            usage = f"one metric and its filters, as in {function}(METRIC, FACTOR=LEVEL)"
        raise self.syntax.error(node, f"{function} takes {usage}")

    def in_part(self, node: ast.Call, function: str, scope: Scope) -> Term:
        """A statistic of joined experiments is one of the experiment that it names."""
        named = [x.value for x in node.keywords if x.arg and self.syntax.name(x.arg) == EXPERIMENT]
        if not named:
            example = f"{EXPERIMENT}={tree.literal(self.design.parts[0].name)}"
            problem = f"say which experiment this reads, as in {example}"
            raise UnnamedExperimentError(*self.syntax.error(node, problem).args)
        name = self.level(EXPERIMENT, named[0], scope)
        part = next(part for part in self.design.parts if part.name == name)
        read = Unroller(self.syntax, part).call(node, function, scope)
        self.spend(node, sum(1 for _ in tree.walk(read)))

        def placed(term: Term) -> Term | None:
            if not isinstance(term, tree.Statistic):
                return None
            levels = {EXPERIMENT: name, **dict(term.filters)}
            return replace(
                term, filters=(*((x, levels[x]) for x in self.design.factors if x in levels),)
            )

        found: Term = tree.mapped(read, placed)
        return found

    def statistic(self, node: ast.Call, function: tree.Aggregator, scope: Scope) -> Quantity:
        y = self.row_variable(node.args[0], scope)
        metric = self.names.metric(node.args[0], y.name)
        if metric in self.design.summaries:
            return self.summary(node, "log" if y.log else function, metric, scope)
        if metric in self.design.labels and (function != "agreement" or y.log):
            problem = f"{metric} is a label, which has no {function}; use agreement"
            raise self.syntax.error(node, problem)
        statistic = tree.Statistic(function, metric, self.filters(node, scope), log=y.log)
        match function:
            case "quantile":
                return replace(statistic, q=self.probability(node, scope))
            case "slope" | "corr" if len(node.args) == 2:
                x = self.row_variable(node.args[1], scope)
                return replace(statistic, x=self.names.against(node.args[1], x, statistic))
            case "slope" | "corr":
                example = f"{function}(METRIC, log(FACTOR), ...)"
                raise self.syntax.error(node, f"{function} takes two names, as in {example}")
            case "rank":
                return self.names.ranked(node, statistic, list(self.named_levels(node, scope)))
        return statistic

    def row_variable(self, node: ast.expr, scope: Scope) -> tree.Variable:
        match node:
            case ast.Call(ast.Name("log"), [ast.Name() | ast.Constant() as inner], []):
                return replace(self.row_variable(inner, scope), log=True)
        name = self.syntax.spelling(node)
        bound = scope.get(name) if isinstance(node, ast.Name) else None
        return tree.Variable(str(bound.value) if isinstance(bound, Label) else name)

    def probability(self, node: ast.Call, scope: Scope) -> float:
        match [self.quantity(argument, scope) for argument in node.args[1:]]:
            case [tree.Number(q)] if 0 <= q <= 1:
                return q
        problem = "quantile takes a metric and a number from 0 to 1, as in quantile(METRIC, 0.25)"
        raise self.syntax.error(node, problem)

    def summary(self, node: ast.Call, function: str, name: str, scope: Scope) -> Quantity:
        """It has one value for each condition, so conditions are combined and rows never pooled."""
        summary, fixed = self.design.summaries[name], dict(self.filters(node, scope))
        if function != "mean":
            problem = f"{name} has one value for each condition; read it as mean({name}, ...)"
            raise self.syntax.error(node, problem)
        factors = [f for f in self.design.factors if f in fixed or f in self.design.untuned]
        axes = [[fixed[f]] if f in fixed else self.design.factors[f] for f in factors]
        self.spend(node, math.prod(map(len, axes)))
        items = tuple(
            tree.Statistic(summary.statistic, summary.of, tuple(zip(factors, levels, strict=True)))
            for levels in itertools.product(*axes)
        )
        return items[0] if len(items) == 1 else tree.Reduction("mean", items)

    def logic(self, node: ast.Call, function: Literal["any", "all", "count"], scope: Scope) -> Term:
        cases: list[tuple[Truth, Truth]] = []
        for element, inner, guard in self.elements(node, scope):
            if function == "count" and (x := self.label(element, inner)) and x.value is not False:
                cases.append((TRUE, guard))  # As in count(d for d in dataset if ...).
            else:
                cases.append((self.truth(element, inner), guard))
        if function == "count":
            return tree.Count(tuple(_joined("all", [guard, item]) for item, guard in cases))
        items, guards = tuple(item for item, _ in cases), tuple(guard for _, guard in cases)
        if any(guard != TRUE for guard in guards):
            return tree.Logic(function, items, guards)
        return _joined(function, list(items))

    def reduction(
        self, node: ast.Call, function: Literal["min", "max", "mean"], scope: Scope
    ) -> Term:
        items: list[Quantity] = []
        guards = []
        for element, inner, guard in self.elements(node, scope):
            if function == "mean" and isinstance(element, ast.Compare | ast.BoolOp):
                items.append(tree.Count((self.truth(element, inner),)))
            else:
                items.append(self.quantity(element, inner))
            guards.append(guard)
        if not items:
            problem = f"{function} of nothing: no level passes the condition"
            raise _NoCaseError(*self.syntax.error(node, problem).args)
        guarded = any(guard != TRUE for guard in guards)
        return tree.Reduction(function, tuple(items), tuple(guards) if guarded else ())

    def elements(self, node: ast.Call, scope: Scope) -> Iterator[tuple[ast.expr, Scope, Truth]]:
        """Each thing that the call ranges over, its variables, and when it counts."""
        match node.args:
            case [ast.GeneratorExp() | ast.ListComp() as generator]:
                cases: list[tuple[Scope, Truth]] = [(scope, TRUE)]
                for loop in generator.generators:
                    cases = [case for outer in cases for case in self.loop(loop, *outer)]
                for inner, guard in cases:
                    if self.is_held(generator.elt, inner, guard):
                        yield generator.elt, inner, guard
            case [ast.List(elts=listed) | ast.Tuple(elts=listed)] | listed:
                yield from ((element, scope, TRUE) for element in listed)

    def is_held(self, element: ast.expr, scope: Scope, guard: Truth) -> bool:
        if self.has_rows is None:
            return True
        spent = self.terms
        try:
            terms = [x for x in (self.read(element, scope), guard) if not isinstance(x, Label)]
        except _NoCaseError:
            return False
        finally:
            self.terms = spent  # It is read again if it is kept.
        return all(self.has_rows(read) for term in terms for read in tree.statistics(term))

    def loop(
        self, loop: ast.comprehension, scope: Scope, outer: Truth
    ) -> Iterator[tuple[Scope, Truth]]:
        for bound in self.bindings(loop.target, loop.iter, scope):
            inner = {**scope, **bound}
            guard = _joined("all", [outer, *(self.truth(test, inner) for test in loop.ifs)])
            self.spend(loop.iter, sum(1 for _ in tree.walk(guard)))
            if guard != FALSE:
                yield inner, guard

    def bindings(self, target: ast.expr, over: ast.expr, scope: Scope) -> Iterator[Scope]:
        if isinstance(over, ast.List | ast.Tuple | ast.Set):
            yield from (self.bind(target, element, scope) for element in over.elts)
        elif isinstance(target, ast.Name) and _is_atom(over):
            factor = self.names.factor(over, self.syntax.spelling(over))
            for level in self.design.levels(factor):
                yield {self.syntax.name(target.id): Label(level, factor)}
        else:
            raise self.syntax.error(
                over, 'a generator ranges over a factor or a list like ["a", "b"]'
            )

    def bind(self, target: ast.expr, value: ast.expr, scope: Scope) -> Scope:
        match target, value:
            case ast.Name(id=name), _:
                return {self.syntax.name(name): self.read(value, scope)}
            case ast.Tuple(elts=names), ast.Tuple(elts=parts) | ast.List(elts=parts) if len(
                names
            ) == len(parts):
                pairs = zip(names, parts, strict=True)
                return {k: v for pair in pairs for k, v in self.bind(*pair, scope).items()}
        raise self.syntax.error(value, "this does not fit the generator's variables")

    def filters(self, node: ast.Call, scope: Scope) -> tuple[tuple[str, Level], ...]:
        chosen = self.named_levels(node, scope)
        return tuple((name, chosen[name]) for name in self.design.factors if name in chosen)

    def named_levels(self, node: ast.Call, scope: Scope) -> dict[str, Level]:
        """In the order in which they are written."""
        chosen: dict[str, Level] = {}
        for keyword in node.keywords:
            if keyword.arg is not None:
                given = [(self.syntax.name(keyword.arg), keyword.value)]
            elif isinstance(keyword.value, ast.Dict):
                pairs = zip(keyword.value.keys, keyword.value.values, strict=True)
                given = [(self.syntax.spelling(key or value), value) for key, value in pairs]
            else:
                raise self.syntax.error(keyword, "write a filter as FACTOR=LEVEL")
            for name, value in given:
                if name == EXPERIMENT and name not in self.design.factors:
                    bound = scope.get(value.id) if isinstance(value, ast.Name) else None
                    named = bound.value if isinstance(bound, Label) else self.syntax.spelling(value)
                    self.names.experiment(value, named)
                    continue
                if self.names.factor(keyword, name) in chosen:
                    raise self.syntax.error(keyword, f"{name} is given twice; keep one")
                chosen[name] = self.level(name, value, scope)
        return chosen

    def level(self, factor: str, node: ast.expr, scope: Scope) -> Level:
        if isinstance(node, _SEQUENCES):
            example = f"mean(mean(METRIC, {factor}=x) for x in [...])"
            raise self.syntax.error(node, f"a filter takes one level; for several, write {example}")
        if not isinstance(label := self.read(node, scope), Label):
            raise self.syntax.error(node, f"a level of {factor} is needed here")
        is_text = label.written is not None and label.written in self.design.factors[factor]
        return self.names.level(node, factor, label.written if is_text else label.value)


def _is_atom(node: ast.expr) -> bool:
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.operand, ast.Constant)
    return isinstance(node, ast.Name | ast.Constant)


def _joined(function: Literal["any", "all"], items: list[Truth]) -> Truth:
    """The items joined, without those that the levels alone settle."""
    neutral, decisive = (TRUE, FALSE) if function == "all" else (FALSE, TRUE)
    if decisive in items:
        return decisive
    rest = tuple(item for item in items if item != neutral)
    return rest[0] if len(rest) == 1 else tree.Logic(function, rest)
