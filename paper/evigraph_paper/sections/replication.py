"""How many seeds ran and why, what they share, and what so many cannot show."""

from collections.abc import Iterator

from evigraph_analysis.statistics.looks import overall
from evigraph_analysis.verdicts import ALPHA
from evigraph_events.messages import counted, exact, plural, series
from evigraph_events.state import Research
from evigraph_events.study import Table
from evigraph_paper.document import Block, some, topic
from evigraph_paper.measurements import Measurements
from evigraph_paper.sources import Sources
from evigraph_paper.wording.measures import where
from evigraph_paper.wording.names import VERDICTS


def replication(measured: Measurements) -> Iterator[Block]:
    if text := " ".join(filter(None, [_looks(measured), _resplits(measured)])):
        yield topic("Seeds", text)


def _looks(measured: Measurements) -> str:
    design, counts = measured.design, sorted(set(measured.execution.seed_counts))
    if not design.looks:
        return ""
    first, *later = design.looks
    text = f"Every condition began with {counted(first, 'seed')}."
    if later:
        text += (
            f" By a plan set in advance, those of an open verdict could go on to "
            f"{series(map(str, later))} until it was settled, out of reach or out of time. "
            "The risk of a wrong verdict is spread over these looks."
        )
    if further := design.further_looks:
        text += (
            f" After seeing the verdicts, the user asked for {series(map(str, further))} seeds, "
            f"which raises that risk to {exact(round(100 * overall(ALPHA, len(further)), 2))}%."
        )
    return f"{text} Conditions ended with {series(map(str, counts), 'or')} seeds."


def _resplits(measured: Measurements) -> str:
    design = measured.design
    if not design.resplits or isinstance(measured.study.source, Table):
        return ""
    counted_on = [x for x in design.resplits if design.test_fraction_at(x.levels)]
    if not counted_on:
        if not any(resplit.observed for resplit in design.resplits):
            return ""
        return (
            "The cells were seen to split the same rows anew for each seed. The task says that "
            "these are no test splits, so the bounds are not widened."
        )
    places = dict.fromkeys(where(x.levels.items(), design) for x in counted_on)
    which = "" if "" in places else f" {some(list(places))}"
    seen = design.test_fraction is None and all(resplit.observed for resplit in counted_on)
    if not seen:
        return f"The seeds split one data set anew{which}, so those bounds allow for shared rows."
    return (
        f"The cells were seen to split the same rows, or row numbers, anew for each seed{which}, "
        "so those bounds allow for shared rows. A task whose seeds each have data of their own can "
        "say so with test_fraction: 0."
    )


def further_looks(research: Research) -> Iterator[str]:
    for look in research.looks:
        before = some(
            [f"{name} was {VERDICTS[verdict]}" for name, verdict in look.before.items()], 20
        )
        yield f"The user asked for a further look, with {look.seeds:,} seeds. Before it, {before}."


def limits_of_replication(sources: Sources) -> str:
    measured = sources.main
    design, labels = measured.design, measured.results.labels
    seeds = len(labels["seed"])
    if all(chain.finding.judgement.exact for chain in sources.chains or sources.across):
        return "The task declares these values free of noise, so they are judged as they are."
    if design.unit != "seed":
        text = (
            f"The verdicts treat these {counted(len(labels[design.unit]), design.unit)} as a "
            f"sample, and extend only to {plural(design.unit)} like them."
        )
        if seeds == 1:
            return f"{text} With one seed, they leave out any variation between runs."
        return f"{text} Variation between the seeds is counted too."
    if seeds == 1:
        return "There is one seed, so nothing here measures run-to-run variation."
    if all(map(design.test_fraction_at, measured.execution.conditions)):
        return (
            "The unit of replication is a split of one data set. Splits share rows, and the bounds "
            "are widened for that; other data may rank the conditions differently."
        )
    return (
        "The unit of replication is the seed. The bounds cover what the seed changes, and say "
        "nothing about what it leaves fixed or about settings that were not run."
    )


def shared_rows(sources: Sources) -> str:
    design, conditions = sources.main.design, sources.main.execution.conditions
    if not design.has_resplits or all(map(design.test_fraction_at, conditions)):
        return ""
    return "Where seeds split one data set anew, bounds are widened for the rows that they share."


def unseen_outcomes(sources: Sources) -> str:
    """The greatest rate at which an event is missed by the fewest seeds with a chance of 5%."""
    counts = (
        compared.replicates
        if chain.measured.design.unit == "seed"
        else len(chain.measured.results.labels["seed"])
        for chain in sources.chains
        for compared in chain.finding.judgement.comparisons
        if not chain.finding.judgement.exact
    )
    if not (seeds := min((count for count in counts if count > 1), default=0)):
        return ""
    return (
        f"With {seeds:,} seeds, an outcome that never appeared, such as a collapse, could still "
        f"occur in up to {100 * (1 - ALPHA ** (1 / seeds)):.2g}% of runs. No bound covers that."
    )
