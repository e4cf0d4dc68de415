"""What sentences are held against, and the queries that a check makes of it."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from evigraph_analysis.evaluation import Estimates
from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.syntax import ExpressionError, Syntax
from evigraph_analysis.expressions.unrolling import Unroller
from evigraph_analysis.named_results import NamedResults
from evigraph_analysis.queries import Queries, Query
from evigraph_events import bindings as b
from evigraph_events.judgement import Verdict
from evigraph_events.messages import listing, series, suggestion
from evigraph_events.values import Level
from evigraph_paper.checks.numerals import numerals
from evigraph_paper.checks.quantities import agrees
from evigraph_paper.checks.statements import Statement, WrittenNumber

MOST_READINGS = 1000
Aliases = Mapping[str, Sequence[Level]]
Bound = Mapping[Statement, b.Binding]
_STRING = re.compile(r"""(["'])((?:(?!\1).)*)\1""")


class Evidence:
    """What sentences are held against: results, a run's verdicts, and the record of its set-up."""

    def __init__(
        self,
        tables: Iterable[NamedResults],
        hypotheses: Mapping[str, tuple[str, Verdict]] | None = None,
        record: str = "",
    ) -> None:
        self.tables = {table.name: table for table in tables}
        self.hypotheses = hypotheses or {}
        """Each one's statement and verdict."""
        self.record = record
        self._queries = {name: Queries(table) for name, table in self.tables.items()}

    def readings(self, table: str, texts: Sequence[str], aliases: Aliases) -> list[list[Query]]:
        """The queries of `texts`, for each way in which the aliases in them can be meant.

        Raises `ExpressionError` if there is none.
        """
        if table not in self.tables:
            raise ExpressionError(
                f'no table "{table}"{suggestion(table, self.tables)}; '
                f"the results have {listing(self.tables)}"
            )
        names = aliases_in(texts, aliases)
        choices = itertools.product(*(aliases[name] for name in names))
        found, errors = [], [ExpressionError(f"{series(names or [''])} cannot be told apart")]
        for levels in itertools.islice(choices, MOST_READINGS + 1):
            if len(names) == 1 or len(set(levels)) > 1 or all(len(aliases[x]) == 1 for x in names):
                chosen = dict(zip(names, levels, strict=True))
                try:
                    found.append([self._queries[table].parse(_fill(x, chosen)) for x in texts])
                except ExpressionError as error:
                    errors.append(error)
        if not found:
            raise errors[-1]
        if next(choices, None):
            raise ExpressionError(f"{series(names)} may stand for too many levels; narrow them")
        return found

    def fault(self, check: b.Check, aliases: Aliases) -> str | None:
        """Why a check cannot be evaluated. No value is read, so a blind model may be told."""
        try:
            match check:
                case b.Quantity() | b.Assertion():
                    for query in self.readings(check.table, expressions_of(check), aliases)[0]:
                        if query.is_truth != isinstance(check, b.Assertion):
                            wanted = "a number" if query.is_truth else "true or false"
                            return f"{query.text} must be {wanted}"
                case b.Setting():
                    self.setting(check)
                case b.StatedVerdict(hypothesis) if hypothesis not in self.hypotheses:
                    return f'there is no hypothesis "{hypothesis}"'
        except ExpressionError as error:
            return str(error)
        return None

    def exact(self, check: b.Quantity, number: WrittenNumber, aliases: Aliases) -> Query | None:
        """The one query that the number stands for, if it rounds to that number."""
        with suppress(ExpressionError):
            (query,), *others = self.readings(check.table, [check.expression], aliases)
            if check.relation == "is" and not (others or query.is_truth):
                return query if agrees(query.value(), number.numeral) else None
        return None

    def setting(self, check: b.Setting) -> float:
        if "".join(check.source.split()) not in "".join(self.record.split()):
            raise ExpressionError(f'the set-up does not have the words "{check.source}"')
        table = next(iter(self.tables.values()))
        syntax = Syntax(check.expression, table.design)
        term = Unroller(syntax, table.design).quantity(syntax.root, {})
        used = {abs(part.value) for part in tree.walk(term) if isinstance(part, tree.Number)}
        spellings = (check.source.replace("_", x).replace(",", y) for x, y in ("  ", ("", ",")))
        # In code a hyphen is a minus, and does not make a number part of a name.
        texts = (x for text in spellings for x in (text, text.replace("-", " - ")))
        quoted = {abs(numeral.value) for text in texts for numeral in numerals(text)}
        if tree.statistics(term) or used.isdisjoint(quoted):
            raise ExpressionError(f'{check.expression} uses no number of "{check.source}"')
        return Estimates(table.results).value(term)


def aliases_in(texts: Iterable[str], aliases: Aliases) -> list[str]:
    quoted = (found[2] for text in texts for found in _STRING.finditer(text))
    return [name for name in dict.fromkeys(quoted) if name in aliases]


def _fill(text: str, levels: Mapping[str, Level]) -> str:
    return _STRING.sub(lambda x: tree.literal(levels[x[2]]) if x[2] in levels else x[0], text)


def expressions_of(check: b.Quantity | b.Assertion) -> list[str]:
    if isinstance(check, b.Quantity):
        return [check.expression, *check.alternatives, *check.unless]
    return [check.expression, *check.unless]


def checks_of(bound: Bound) -> Iterator[tuple[Statement, b.Check, WrittenNumber | None]]:
    for statement, binding in bound.items():
        places = statement.places(binding) or {}
        for check in binding.checks:
            if not isinstance(check, b.Quantity | b.Setting):
                yield statement, check, None
            elif check.number in places:
                yield statement, check, statement.numbers[places[check.number]]
            else:
                yield statement, b.Unchecked(f"its binding has no number {check.number}"), None
