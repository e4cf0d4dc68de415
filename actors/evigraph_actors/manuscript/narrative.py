"""The draft that code writes where there is no capable model."""

from collections.abc import Iterator

from evigraph_actors.manuscript.binding import spelt
from evigraph_actors.manuscript.draft import Claimed, Draft, Number, Part, Passage, Section
from evigraph_actors.manuscript.headline import duels, headline, where
from evigraph_actors.manuscript.sources import VERDICTS, Chain, Sources
from evigraph_events.results import tree
from evigraph_events.results.names import factor_name, level_name, metric_name, plural, series
from evigraph_events.study import Supplied, Table
from evigraph_events.values import Condition

TITLE_CHARACTERS = 130
"""A longer goal is quoted in the introduction alone."""
ABSTRACT_CLAIMS = 3


def narrate(sources: Sources) -> Draft:
    goal, answer = " ".join(sources.task.goal.split()), headline(sources)
    is_question = goal.endswith("?") and len(goal) <= TITLE_CHARACTERS

    def passage(section: Section, *parts: Part) -> Passage:
        return Passage(section, tuple(part for part in parts if part))

    passages = [
        passage("title", goal if is_question else answer),
        passage("subtitle", answer if is_question else ""),
        passage("abstract", *_abstract(sources, answer)),
        *(passage("overview", *parts) for parts in _overview(sources)),
        *(Passage("finding", tuple(_reading(c)), c.hypothesis.id) for c in sources.chains),
        passage("conclusion", *_conclusion(sources, answer)),
    ]
    return Draft("code", tuple(each for each in passages if each.parts))


def _abstract(sources: Sources, answer: str) -> Iterator[Part]:
    yield f"{_setting(sources)} "
    for chain in sources.chains[:ABSTRACT_CLAIMS]:
        yield from (Claimed(chain.claim.id), " ")
    yield outcomes(sources)
    if isinstance(sources.main.study.source, Supplied):
        yield " The results existed before the predictions, so the analysis is exploratory."


def _setting(sources: Sources) -> str:
    """What was compared, on what, and by which measure."""
    measured = sources.main
    source, design = measured.study.source, measured.design

    def named(factor: str, most: int) -> str:
        levels = measured.levels[factor]
        if not all(isinstance(level, str) for level in levels):
            return f"{spelt(len(levels))} {'value' if len(levels) == 1 else 'values'} of {factor_name(factor)}"
        names = series([level_name(factor, level, design) for level in levels])
        many = f"{spelt(len(levels))} {plural(factor_name(factor))}"
        if len(levels) == 1:
            return f"one {factor_name(factor)} ({names})"
        return f"{many} ({names})" if len(levels) <= most and len(names) < 200 else many

    metrics = [metric_name(metric) for metric in sources.metrics(measured)]
    measures = series(metrics) if len(metrics) <= 4 else f"{metrics[0]} and other metrics"
    if not sources.compared:
        return f"We measure {measures} under one condition."
    verb = "use existing results to compare" if isinstance(source, Supplied) else "compare"
    text = f"We {verb} {named(sources.compared, 5)}"
    if contexts := [named(f, 4) for f in measured.levels if f != sources.compared]:
        text += f" across {series(contexts)}"
    if isinstance(source, Table):
        text += f" at predicting {source.target} from the {source.rows:,} rows of {source.name}"
    return f"{text}, measuring {measures}."


def outcomes(sources: Sources) -> str:
    """Every hypothesis with its verdict, in one sentence."""
    if len(sources.chains) == 1:
        return f"The hypothesis is therefore {VERDICTS[sources.chains[0].claim.verdict]}."
    parts = []
    for verdict, word in VERDICTS.items():
        if ids := sources.having(verdict):
            which = series(ids) if len(ids) <= 4 else spelt(len(ids))
            parts.append(f"{which} {'is' if len(ids) == 1 else 'are'} {word}")
    joined = series(parts) if all(" and " not in part for part in parts) else "; ".join(parts)
    return f"Of the {spelt(len(sources.chains))} hypotheses tested, {joined}."


def _overview(sources: Sources) -> Iterator[list[Part]]:
    """The two ends of each metric, as observed: a paragraph a metric and a sentence a context."""
    measured, chain = sources.main, sources.chains[0]
    groups = sources.groups(measured)
    if len(groups) > 4:
        groups = [({}, measured.conditions)]
    for index, metric in enumerate(sources.metrics(measured)[: 3 if len(groups) > 1 else 4]):
        parts: list[Part] = []
        for context, conditions in groups:
            means = {
                tree.statistic_text("mean", metric, condition): condition
                for condition in conditions
                if measured.count(metric, condition)
            }
            if len(means) < 2:
                continue
            low, high = min(means, key=measured.estimate), max(means, key=measured.estimate)
            place = where(tuple(context.items()), chain).strip()
            lead = f"{place[0].upper()}{place[1:]}, mean" if place else "Mean"
            parts.append(f"{' ' * bool(parts)}{lead} {metric_name(metric)} ")

            def name(condition: Condition, context: Condition = context) -> str:
                return measured.label({f: x for f, x in condition.items() if f not in context})

            if measured.estimate(low) == measured.estimate(high):
                parts += ["is ", Number(low), " throughout."]
                continue
            verb, link = ("is", "and") if len(means) == 2 else ("ranges from", "to")
            parts += [f"{verb} ", Number(low), f" with {name(means[low])} {link} "]
            parts += [Number(high), f" with {name(means[high])}."]
        if parts:
            yield parts


def _reading(chain: Chain) -> Iterator[Part]:
    """How to read a verdict. The claim itself stands just before it."""
    judgement, found = chain.finding.judgement, duels(chain)
    if len(found) == len(chain.comparisons) == 1 and found[0].outcome in ("higher", "lower"):
        duel, measured = found[0], chain.measured
        direction = getattr(measured.design.metrics.get(duel.first.metric), "direction", "minimize")
        if direction != "report":
            wins = (duel.outcome == "higher") == (direction == "maximize")
            better = measured.label(dict(duel.sides[0 if wins else 1]))
            good = "higher" if direction == "maximize" else "lower"
            yield f"Since {good} {metric_name(duel.first.metric)} is better, this favours {better}. "
    match judgement.verdict:
        case "supported":
            yield "The prediction holds by more than noise would explain."
        case "unsupported":
            yield "This is a negative result: the prediction fails by more than noise would explain."
        case "mixed":
            yield (
                f"The prediction {'holds' if judgement.holds else 'fails'} on the point estimates, "
                "but noise could reverse that, so the study neither confirms nor refutes it."
            )
        case "not_assessable":
            yield "These results therefore neither confirm nor refute the hypothesis."


def _conclusion(sources: Sources, answer: str) -> Iterator[Part]:
    lead = sources.chains[0]
    yield f"{answer}. "
    if len(sources.chains) > 1 and " predictions" not in answer:
        yield f"{outcomes(sources)} "
    source = sources.main.study.source
    ground = f"{source.name} alone" if isinstance(source, Table) else "the conditions that were run"
    yield f"The answer was obtained {lead.claim.scope}, and it covers {ground}."
    if unsettled := sources.having("mixed") + sources.having("not_assessable"):
        design = sources.main.design
        # Further splits of one table share its rows, so they add little.
        more = "data" if design.test_fraction else plural(design.unit)
        which = series(unsettled) if len(unsettled) <= 4 else "the open hypotheses"
        yield f" More {more} would be the next step towards settling {which}."
