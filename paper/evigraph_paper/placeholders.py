"""Fills a passage's placeholders from the record. Nothing else puts a result into prose."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, assert_never

from msgspec.structs import replace

from evigraph_analysis.expressions import tree
from evigraph_analysis.expressions.expression import ExpressionError
from evigraph_events.messages import series
from evigraph_paper.document import Citation, Line, Span, Trace, one_line, record
from evigraph_paper.draft import (
    Claimed,
    Count,
    Formula,
    Judged,
    Name,
    Number,
    Part,
    Passage,
    Pointer,
    RunIn,
)
from evigraph_paper.formulas import FormulaError, mathml
from evigraph_paper.measurements import Measurements
from evigraph_paper.sources import Chain, Sources
from evigraph_paper.wording.claims import between
from evigraph_paper.wording.names import VERDICTS, apart, number

_UNITS = {"percent": (100, "%"), "points": (100, " percentage points")}
_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


class PlaceholderError(Exception):
    """A placeholder has no value. The message tells the writer why."""


def spelt(count: int) -> str:
    return _WORDS[count] if count < len(_WORDS) else f"{count:,}"


def claim_span(chain: Chain) -> Span:
    claim = chain.claim
    source = Trace("claim", claim.expression, claim.verdict, conditions=chain.prediction.conditions)
    return Span(one_line(chain.sentence), trace=chain.trace(source))


def interval_span(
    source: Trace, bounds: tuple[float, float], kind: Literal["interval", "record"] = "interval"
) -> Span:
    return Span(between(*bounds), trace=replace(source, kind=kind, value=bounds))


def verdict_span(chain: Chain) -> Span:
    mark = ", exploratory" * chain.hypothesis.exploratory
    text = f" ({chain.hypothesis.id}: {VERDICTS[chain.claim.verdict]}{mark})"
    return replace(claim_span(chain), text=one_line(text))


def fill(passage: Passage, sources: Sources, *, by_code: bool = False) -> Line:
    """Raises `PlaceholderError`."""
    filled = (span for part in passage.parts for span in fill_part(part, passage, sources))
    return tuple(
        record(span.text) if by_code and isinstance(span, Span) and not span.trace else span
        for span in filled
    )


def fill_part(part: Part, passage: Passage, sources: Sources) -> Iterator[Span | Citation]:
    match part:
        case str():
            yield Span(one_line(part))
        case RunIn(text):
            yield Span(text, "strong")
        case Name(text):
            yield record(text, "code")
        case Citation(key):
            if key not in sources.references:
                raise PlaceholderError(f'no recorded work has the key "{key}"')
            yield part
        case Count(of):
            sources = sources.about(passage.hypothesis) if of != "hypotheses" else sources
            if of not in sources.counts:
                raise PlaceholderError(f'"{of}" cannot be counted; {", ".join(sources.counts)} can')
            source = Trace("count", of, sources.counts[of], execution=sources.main.execution.id)
            yield Span(spelt(sources.counts[of]), trace=source)
        case Judged(hypothesis):
            judged = {chain.hypothesis.id: chain for chain in sources.chains}
            if hypothesis not in judged:
                raise PlaceholderError(f'"{hypothesis}" has no verdict; {", ".join(judged)} have')
            yield verdict_span(judged[hypothesis])
        case Pointer(exhibit):
            if exhibit not in (labels := sources.draft.labels):
                raise PlaceholderError(f'no figure or table "{exhibit}"; there are {[*labels]}')
            yield record(labels[exhibit])
        case Formula(text):
            try:
                mathml(text)
            except FormulaError as error:
                raise PlaceholderError(str(error)) from None
            yield Span(text, "math")
        case Claimed(claim):
            chains = {chain.claim.id: chain for chain in sources.chains}
            if claim not in chains:
                raise PlaceholderError(
                    f'no retained claim "{claim}"; there are {", ".join(chains)}'
                )
            yield claim_span(chains[claim])
        case Number():
            yield from _number(part, passage, sources)
        case _:
            assert_never(part)


def locate(part: Number, passage: Passage, sources: Sources) -> tuple[Measurements, Chain | None]:
    """The execution that a number is read from, and the chain that reads the same results."""
    own = [
        chain
        for chain in sources.chains
        if chain.hypothesis.id == passage.hypothesis or Claimed(chain.claim.id) in passage.parts
    ]
    near = [chain.measured for chain in own]
    if (about := sources.about(passage.hypothesis)).place:
        near += [table for each in about.executions for table in (each, *each.curves)]
    errors, able = [], list[Measurements]()
    for measured in dict.fromkeys([*near, *sources.tables]):
        try:
            measured.value(part.expression)
        except ExpressionError as error:
            errors.append(
                f"in {measured.design.name}, " * (len(sources.experiments) > 1) + str(error)
            )
        else:
            able.append(measured)
    if not able:
        raise PlaceholderError("; ".join(errors[: len(sources.experiments) + bool(sources.across)]))
    measured, names = (
        able[0],
        list(dict.fromkeys(x.design.name for x in able if not x.design.parts)),
    )
    if len(names) > 1 and measured not in near:
        raise PlaceholderError(
            f'{series(names)} each have this; add a filter, as in experiment="{names[0]}"'
        )
    read = set(measured.parse(part.expression).statistics)
    chains = (c for c in (*own, *sources.chains) if c.measured is measured)
    return measured, next((c for c in chains if read <= set(c.prediction.statistics)), None)


def _number(part: Number, passage: Passage, sources: Sources) -> Iterator[Span]:
    measured, chain = locate(part, passage, sources)
    _check_measured(measured.parse(part.expression).term)
    value, source = measured.estimate(part.expression), measured.value(part.expression)
    source = chain.trace(source) if chain else source
    scale, unit = _UNITS.get(part.form.partition(" ")[0], (1, ""))
    bounds = measured.interval(part.expression) if part.form.endswith("interval") else None
    digits = max(apart([value, other]) for other in _beside(part, passage, sources))
    yield Span(number(scale * value, max(digits, apart(bounds or ()))) + unit, trace=source)
    if bounds:
        span = interval_span(source, bounds)
        text = between(scale * bounds[0], scale * bounds[1]) + "%" * (unit == "%")
        yield from (record(" (95% interval "), replace(span, text=text), record(")"))


def _beside(part: Number, passage: Passage, sources: Sources) -> Iterator[float]:
    """Its value, and those of the numbers on either side, which a reader will compare it with."""
    numbers = [each for each in passage.parts if isinstance(each, Number)]
    at = numbers.index(part)
    for each in numbers[max(at - 1, 0) : at + 2]:
        with suppress(PlaceholderError):
            yield locate(each, passage, sources)[0].estimate(each.expression)


def _check_measured(term: tree.Term) -> None:
    """A constant would let any number pass as a result. Only a comparison may hold one."""
    if isinstance(term, tree.Truth):
        raise PlaceholderError("this is true or false, and a placeholder needs a number")
    if not tree.statistics(term):
        raise PlaceholderError("this reads no metric, so it is a typed-in number")
    if not isinstance(term, tree.Count):
        for child in tree.children(term):
            if isinstance(child, tree.Number):
                raise PlaceholderError("this holds a constant; for a percentage, use `| percent`")
            if not isinstance(child, tree.Truth):
                _check_measured(child)
