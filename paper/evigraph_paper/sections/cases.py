"""The table of a compound prediction's cases. A simple one is said in full by its claim."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from evigraph_analysis.expressions import tree
from evigraph_events.judgement import Comparison
from evigraph_events.values import Condition
from evigraph_paper.document import (
    Line,
    Span,
    Tabular,
    line,
)
from evigraph_paper.placeholders import interval_span
from evigraph_paper.sections.result_tables import capitalised
from evigraph_paper.sources import Chain
from evigraph_paper.wording.claims import coverage, in_words
from evigraph_paper.wording.names import number

MOST_CASES = 15

_OUTCOMES = {
    "supported": "holds",
    "unsupported": "fails",
    "mixed": "open",
    "not_assessable": "untested",
}


def case_table(chain: Chain) -> Iterator[Tabular]:
    if len(chain.comparisons) < 2:
        return
    shown, measured = chain.comparisons[:MOST_CASES], chain.measured
    terms = [term for _, term in shown]
    caption = f"The cases of {chain.hypothesis.id}."

    def words(term: tree.Compare) -> str:
        return in_words(tree.source(term), measured.design, measured.results)

    if varied := _varied_levels(terms):
        labels = [measured.label(levels) for levels in varied]
        caption += f" The first asks whether {words(terms[0])}."
    else:
        labels = [capitalised(words(term)) for term in terms]
    gaps = not any(isinstance(x, tree.Number) for term in terms for x in (term.left, term.right))
    caption += " Differences are the first quantity minus the second." * gaps
    caption += " Each interval has the coverage that the verdict needed."
    if len(shown) < len(chain.comparisons):
        caption += f" Shown are {len(shown)} of {len(chain.comparisons):,} cases."
    header = ("Case", "Outcome", "Difference" if gaps else "Estimate", "Interval", "Coverage")
    rows = ((line(label), *_cells(chain, *case)) for label, case in zip(labels, shown, strict=True))
    yield Tabular(line(caption), tuple(map(line, header)), tuple(rows), 2)


def _varied_levels(terms: Sequence[tree.Compare]) -> list[Condition] | None:
    """What tells each case from the others, where one level of some factors does."""
    shapes = {tuple(map(_shape, tree.walk(term))) for term in terms}
    read = [[pair for x in tree.statistics(term) for pair in x.filters] for term in terms]
    common = set(read[0]).intersection(*read)
    own = [tuple(dict.fromkeys(pair for pair in pairs if pair not in common)) for pairs in read]
    single = all(pairs and len(dict(pairs)) == len(pairs) for pairs in own)
    distinct = len(set(own)) == len(own)
    return [dict(pairs) for pairs in own] if single and distinct and len(shapes) == 1 else None


def _shape(term: tree.Term) -> object:
    match term:
        case tree.Statistic():
            return replace(term, filters=())
        case tree.Compare(name) | tree.Arithmetic(name) | tree.Reduction(name) | tree.Logic(name):
            return name
    return term if isinstance(term, tree.Number) else type(term)


def _cells(chain: Chain, compared: Comparison, term: tree.Compare) -> Iterator[Line]:
    measured = chain.measured
    text, shift, sign = tree.source(tree.Arithmetic("-", term.left, term.right)), 0.0, 1
    if isinstance(term.right, tree.Number):
        text, shift = compared.left, compared.right_value
    elif isinstance(term.left, tree.Number):
        text, shift, sign = compared.right, compared.left_value, -1
    source = chain.trace(measured.value(text))
    yield line(_OUTCOMES[compared.verdict])
    yield (Span(number(measured.estimate(text)), trace=source),)
    if compared.low is None or compared.high is None:
        yield from (line("–"), line("–"))
    else:
        # These are the Finding's own bounds, so they are a record and not a 95% interval.
        low, high = sorted(sign * end + shift for end in (compared.low, compared.high))
        yield (interval_span(source, (low, high), "record"),)
        yield line(coverage(compared.alpha))
