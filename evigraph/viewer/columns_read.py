"""Which columns of an execution's results each expression reads."""

from collections.abc import Iterable
from contextlib import suppress

from evigraph_analysis.expressions.expression import ExpressionError
from evigraph_analysis.named_results import NamedResults
from evigraph_analysis.queries import Queries
from evigraph_analysis.results import Results
from evigraph_events.blobs import Blobs
from evigraph_events.research import Execution


def columns_read(execution: Execution, texts: Iterable[str], blobs: Blobs) -> dict[str, list[str]]:
    """A summary reads the metric or label that it is of."""
    results = Results.decode(blobs.get(execution.results))
    queries = Queries(NamedResults(execution.id, results, execution.study.design))
    return {text: _names(text, queries) for text in texts}


def _names(text: str, queries: Queries) -> list[str]:
    """A sentence has an expression on each line, and some may be about another execution."""
    for expressions in ([text], text.splitlines()):
        names: list[str] = []
        for expression in expressions:
            with suppress(ExpressionError):
                names += [x for each in queries.parse(expression).statistics for x in each.names]
        if names:
            break
    return list(dict.fromkeys(names))
