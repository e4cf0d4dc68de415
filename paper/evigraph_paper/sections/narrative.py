"""The draft that code writes where there is no capable model."""

from collections.abc import Iterator, Sequence
from functools import partial

from evigraph_analysis.expressions import tree
from evigraph_events.messages import plural, series
from evigraph_events.study import Supplied, Table
from evigraph_events.values import Condition
from evigraph_paper.draft import Claimed, Draft, Number, Part, Passage, Section
from evigraph_paper.measurements import Measurements, mean_of
from evigraph_paper.placeholders import spelt
from evigraph_paper.sections.disclosures import dropped
from evigraph_paper.sections.headline import (
    factored,
    headline,
    sentence_case,
    summary_clause,
    tally,
)
from evigraph_paper.sections.pairwise import pairwise_comparisons
from evigraph_paper.sections.rounds import chosen_changes
from evigraph_paper.sources import Chain, Sources
from evigraph_paper.wording.cases import noun
from evigraph_paper.wording.measures import where
from evigraph_paper.wording.names import (
    VERDICTS,
    capitalised,
    factor_name,
    level_name,
    metric_name,
    spaced,
    with_unit,
)

TITLE_CHARACTERS = 130
"""The answer is the title. It follows the question, or the change, only if both fit in this."""
MOST_RESULTS = 4
"""How many results the abstract and the conclusion spell out."""
MOST_CONTEXTS = 4
LONGEST_QUOTATION = 200


def narrate(sources: Sources) -> Draft:
    goal, (answer, answering) = " ".join(sources.task.goal.split()), headline(sources)
    is_question = goal.endswith("?") and "_" not in goal
    is_question &= len(f"{goal} {answer * bool(answering)}") <= TITLE_CHARACTERS
    title = goal if is_question else answer if answering else _subject(sources.experiments[0])
    if (change := chosen_changes(sources.research)) and answering and not is_question:
        titled = f"{answer}: {change}"
        title = titled if len(titled) <= TITLE_CHARACTERS else answer

    def passage(section: Section, *parts: Part) -> Passage:
        return Passage(section, tuple(part for part in parts if part))

    passages = [
        passage("title", title),
        passage("subtitle", answer if is_question or not answering else ""),
        passage("abstract", *_abstract(sources)),
        *(
            Passage("overview", tuple(filter(None, parts)), each.key)
            for each in sources.experiments
            for parts in _overview(each)
        ),
        *(Passage("finding", tuple(_reading(c)), c.hypothesis.id) for c in sources.chains),
        passage("conclusion", *_conclusion(sources, answer, answering)),
    ]
    return Draft("code", tuple(each for each in passages if each.parts))


def _subject(sources: Sources) -> str:
    """For a title, where no short sentence gives the answer."""
    measured, design = sources.main, sources.main.design
    metric = capitalised(metric_name(sources.metrics(measured)[0], design))
    varied = [factor_name(x, design) for x, levels in measured.levels.items() if levels[1:]]
    return f"{metric} by {series(varied)}:" if varied else f"{metric}:"


def _result(chain: Chain) -> Iterator[Part]:
    """Its claim where that says what was compared, and otherwise the author's words."""
    if chain.is_simple:
        yield from (Claimed(chain.claim.id), " ")
        return
    words = " ".join(chain.hypothesis.statement.split()).rstrip(".")
    quoted = f", which is worded as “{words}”," * (
        len(words) <= LONGEST_QUOTATION and "_" not in words
    )
    verdict = VERDICTS[chain.claim.verdict]
    yield f"The prediction registered as {chain.hypothesis.id}{quoted} is {verdict}. "


def _abstract(sources: Sources) -> Iterator[Part]:
    lead, *others = sources.chains[:MOST_RESULTS]
    first, *further = sources.experiments
    yield f"{_setting(first)} "
    if further:
        verb = "experiment follows" if len(further) == 1 else "experiments follow"
        yield f"{spelt(len(further)).capitalize()} further {verb}. "
    if lost := len(dropped(sources)):
        tried, kept = spelt(lost + len(sources.chains)), spelt(len(sources.chains))
        yield f"We tried {tried} hypotheses and took {kept} through to a verdict at full scale. "
    if len(lead.cases) > 1 and (text := summary_clause([lead])):
        yield f"{sentence_case(lead.claim.scope)}, {text}{_ending(lead)}"
    else:
        yield from _result(lead)
    for chain in others:
        yield from _in_brief(chain, sources)
    yield f"{_favoured(lead) if not others else ''}{tally(sources.chains)}."
    if isinstance(sources.main.study.source, Supplied):
        yield " The results existed before any prediction, so the analysis is exploratory."


def _in_brief(chain: Chain, sources: Sources) -> Iterator[Part]:
    """A further result. The first claim has given the scope, so only another scope is repeated."""
    alike = (chain.claim.scope, chain.measured) == (sources.chains[0].claim.scope, sources.main)
    # On shared replicates only, a claim's means are not those of the table.
    alike &= chain.measured.results.is_complete and len(sources.experiments) == 1
    if not (alike and (text := summary_clause([chain]))):
        yield from _result(chain)
        return
    yield sentence_case(text)
    if len(found := pairwise_comparisons(chain)) == 1:
        first, second = (Number(tree.source(side)) for side in (found[0].first, found[0].second))
        yield from (" (", first, " against ", second, ")")
    yield _ending(chain)


def _ending(chain: Chain) -> str:
    one_way = {pairwise.outcome for pairwise in pairwise_comparisons(chain)} in (
        {"higher"},
        {"lower"},
    )
    return (
        ", contrary to the prediction. "
        if one_way and chain.claim.verdict == "unsupported"
        else ". "
    )


def _setting(sources: Sources) -> str:
    """What was compared, on what, and by which measure."""
    measured, source = sources.main, sources.main.study.source
    metrics = [metric_name(metric, measured.design) for metric in sources.metrics(measured)]
    measures = series(metrics) if len(metrics) <= 4 else f"{metrics[0]} and other metrics"
    if (trajectory := sources.research.trajectory) and (change := chosen_changes(sources.research)):
        tried = (
            f"{spelt(rounds := len(trajectory.attempts))} {'round' if rounds == 1 else 'rounds'}"
        )
        verb = "keep" if sources.research.has_improved else "try"
        return (
            f"We adapt a repository in {tried}, {verb} {change}, and test the adapted code against "
            f"the baseline on fresh seeds, measuring {measures}."
        )
    if not sources.compared or len(measured.conditions) == 1:
        return f"We measure {measures} under one condition."
    verb = "use existing results to compare" if isinstance(source, Supplied) else "compare"
    text = f"We {verb} {_levels(measured, sources.compared)}"
    if contexts := [_levels(measured, f) for f in measured.levels if f != sources.compared]:
        text += f" across {series(contexts)}"
    if isinstance(source, Table):
        target, name = spaced(source.target), spaced(source.name)
        text += f" at predicting {target} from the {source.rows:,} rows of {name}"
    return f"{text}, measuring {measures}."


def _levels(measured: Measurements, factor: str) -> str:
    levels, name = measured.levels[factor], factor_name(factor, measured.design)
    if not all(isinstance(level, str) for level in levels):
        return f"{spelt(len(levels))} {'value' if len(levels) == 1 else 'values'} of {name}"
    name = "model" if isinstance(measured.study.source, Table) else name
    many = f"{spelt(len(levels))} {name if len(levels) == 1 else plural(name)}"
    stem, named = factored([level_name(factor, level, measured.design) for level in levels[:7]])
    names = series([f"with {name}" if stem else name for name in named])
    many = f"{spelt(len(levels))} variants of {stem}" if stem and len(levels) <= 6 else many
    return f"{many} ({names})" if len(levels) <= 6 and len(names) <= 130 else many


def _overview(sources: Sources) -> Iterator[list[Part]]:
    """The two ends of each metric, as observed, with a sentence for each context."""
    measured = sources.main
    groups, metrics = sources.groups(measured), sources.metrics(measured)
    if len(groups) > MOST_CONTEXTS:
        groups = [({}, measured.conditions)]
    paragraphs = [
        [part for group in groups for part in _extremes(measured, metric, *group)]
        for metric in metrics[: 4 if len(groups) == 1 else 2]
    ]
    if len(groups) == 1:
        paragraphs = [[part for parts in paragraphs for part in parts]]
    yield from (parts[1:] for parts in paragraphs)


def _extremes(
    measured: Measurements, metric: str, context: Condition, conditions: Sequence[Condition]
) -> Iterator[Part]:
    """A sentence, after a space."""
    valued = [condition for condition in conditions if measured.count(metric, condition)]
    if len(valued) < 2 or not measured.are_comparable(metric, valued):
        return
    ends = (pick(valued, key=partial(measured.mean, metric)) for pick in (min, max))
    stem, names = factored([measured.label(condition, context) for condition in valued])
    (low, first), (high, last) = ((mean_of(metric, x), names[valued.index(x)]) for x in ends)
    measure = "mean " * (metric in measured.design.metrics) + with_unit(metric, measured.design)
    place = where(tuple(context.items()), measured.design)
    yield from (" ", sentence_case(f"{place}{place and ', '}{measure} "))
    if measured.estimate(low) == measured.estimate(high):
        yield from ("is ", Number(low), " throughout.")
    else:
        verb, link = ("is ", "and") if len(names) == 2 else ("ranges from ", "to")
        by = "with" if stem else "for"
        yield from (verb, Number(low), f" {by} {first} {link} ", Number(high), f" {by} {last}.")


def _favoured(chain: Chain) -> str:
    """Which side a settled difference speaks for, with a space after it. Else nothing."""
    found, measured = pairwise_comparisons(chain), chain.measured
    if not len(found) == len(chain.cases) == 1 or found[0].outcome not in ("higher", "lower"):
        return ""
    pairwise, metric = found[0], measured.design.metrics.get(found[0].first.metric)
    if metric is None or metric.direction == "report":
        return ""
    wins = (pairwise.outcome == "higher") == (metric.direction == "maximize")
    _, names = factored([measured.label(dict(side)) for side in pairwise.sides])
    return f"This favours {names[0 if wins else 1]}. "


def _reading(chain: Chain) -> Iterator[Part]:
    """What the claim, which stands just before it, leaves out."""
    judgement, design = chain.finding.judgement, chain.measured.design
    read = chain.prediction.statistics
    for statistic in (
        read if len(read) <= 2 and judgement.comparisons and not chain.is_simple else ()
    ):
        value = Number(tree.source(statistic), "interval")
        yield from (f"The {noun(statistic, design)} is ", value, ". ")
    match judgement.verdict:
        case "supported" | "unsupported":
            margin = "" if judgement.exact else " by more than noise would explain"
            verb = "holds" if judgement.holds else "fails"
            yield _favoured(chain).strip() or f"The prediction {verb}{margin}."
        case "mixed":
            yield (
                f"The prediction {'holds' if judgement.holds else 'fails'} on the point estimates, "
                "but noise could reverse that, so the study neither confirms nor refutes it."
            )
        case "not_assessable":
            yield "These results therefore neither confirm nor refute the hypothesis."


def _conclusion(sources: Sources, answer: str, answering: Sequence[Chain]) -> Iterator[Part]:
    further = [summary_clause([chain]) for chain in sources.chains if chain not in answering]
    said = [sentence_case(text) for text in further[: MOST_RESULTS - 1] if text]
    if answering:
        said.insert(0, answer)
    else:
        yield from _result(sources.chains[0])
    if len(sources.chains) > 1:
        said.append(tally(sources.chains))
    yield from (f"{text}. " for text in dict.fromkeys(said))
    source, design = sources.main.study.source, sources.main.design
    ground = "the conditions described above"
    if isinstance(source, Table) and len(sources.experiments) == 1:
        ground = source.name
    scopes = [chain.claim.scope for chain in sources.chains]
    found = f"was found {scopes[0]}, and " if answering and len(set(scopes)) == 1 else ""
    yield f"This {found}speaks only for {ground}."
    if unsettled := sources.having("mixed"):
        can_settle = any(chain.finding.judgement.needs for chain in sources.chains)
        more = "data" if not can_settle else "seeds" if design.unit == "seed" else "replicates"
        which = series(unsettled) if len(unsettled) <= MOST_RESULTS else "the open hypotheses"
        yield f" More {more} would be the next step towards settling {which}."
