"""The table of a compound prediction's cases. A simple one is said in full by its claim."""

from collections.abc import Iterator

from evigraph_analysis.expressions import tree
from evigraph_events.messages import exact
from evigraph_paper.document import Line, Span, Tabular, Trace, line
from evigraph_paper.placeholders import interval_span
from evigraph_paper.sources import Chain
from evigraph_paper.wording.cases import Case, coverage, has_guards, split
from evigraph_paper.wording.measures import where
from evigraph_paper.wording.names import VERDICTS, capitalised

MOST_CASES = 8

_SIGNS = {"<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}


def case_table(chain: Chain) -> Iterator[Tabular]:
    if len(cases := chain.cases) < 2:
        return
    shown = chain.deciding_cases(MOST_CASES)
    understood = split(chain.prediction.statistics)[0]
    context = where(understood, chain.measured.design, subject=True)
    caption = f"The comparisons of {chain.hypothesis.id}, in its order{context and ', '}{context}."
    caption += " Each interval has the coverage that the verdict needed."
    if has_guards(chain.prediction.term):
        caption += " They include those of its condition, and the cases that this leaves out."
    if len(shown) < len(cases):
        caption += f" Shown are {len(shown)} of {len(cases):,}: by preference the closest calls"
        caption += " among those with the verdict's own outcome."
    header = ("Comparison", "Needs", "Outcome", "Estimate", "Interval", "Coverage")
    rows = ((line(capitalised(x.named(understood))), *_cells(chain, x)) for x in shown)
    yield Tabular(line(caption), tuple(map(line, header)), tuple(rows), 3)


def _cells(chain: Chain, case: Case) -> Iterator[Line]:
    """These are the Finding's own numbers, so they are a record and not a 95% interval."""
    effect, text = case.effect, tree.source(case.term)
    conditions = chain.measured.parse(text).conditions
    source = chain.trace(Trace("record", text, effect.value, conditions=conditions))
    sign = _SIGNS.get(effect.relation, effect.relation)
    yield line(f"{effect.name} {sign} {exact(effect.threshold)}")
    yield line(VERDICTS[case.record.verdict])
    yield (Span(effect.printed, trace=source),)
    if effect.low is None or effect.high is None or case.record.method == "no noise":
        yield from (line("–"), line("–"))
    else:
        yield (interval_span(source, (effect.low, effect.high), "record"),)
        yield line(coverage(case.record.alpha))
