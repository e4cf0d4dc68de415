"""What was tried and dropped, and the limits of the study, as the log has them."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from evigraph_analysis.expressions.tree import describe
from evigraph_events.graph.nodes import Hypothesis
from evigraph_events.messages import counted, series
from evigraph_events.state import Screening
from evigraph_events.study import Supplied, Table
from evigraph_events.task import Settings
from evigraph_paper.document import (
    CUT_ROWS,
    Block,
    Bullets,
    Line,
    Listing,
    Quotation,
    line,
    paragraph,
    quotation,
    record,
    some,
)
from evigraph_paper.placeholders import spelt
from evigraph_paper.sections.replication import (
    further_looks,
    limits_of_replication,
    shared_rows,
    unseen_outcomes,
)
from evigraph_paper.sections.unchecked import unchecked
from evigraph_paper.sources import Sources
from evigraph_paper.wording.names import VERDICTS

MOST_FAILURES = 5
MOST_REPAIRS = 10
REASON_CHARACTERS = 240


def _brief(text: str) -> str:
    text = text.strip().rstrip(".")
    return text if len(text) <= REASON_CHARACTERS else f"{text[:REASON_CHARACTERS]}…"


def dropped(sources: Sources) -> list[tuple[Hypothesis, str]]:
    """Each hypothesis that was tried and has no verdict here, with what became of it."""
    research = sources.research
    fates: dict[tuple[str, str], tuple[Hypothesis, str]] = {}

    def note(hypothesis: Hypothesis, fate: str) -> None:
        fates[hypothesis.id, hypothesis.prediction] = hypothesis, fate

    for screening in (*research.superseded, *research.screenings):
        for hypothesis in screening.registered.hypotheses:
            note(hypothesis, _fate(hypothesis, screening, screening in research.superseded))
    for hypothesis in (h for each in research.rounds for x in each.protocols for h in x.hypotheses):
        note(hypothesis, "No valid evidence")
    for repair in research.repairs:
        if repair.replaced and repair.outcome != "rolled back":
            verb = "Dropped" if repair.outcome == "dropped" else "Replaced"
            note(repair.replaced, f"{verb} in repair: {_brief(repair.issue.reason)}")
    for finding, _ in (pair for repair in research.repairs for pair in repair.superseded):
        fates.pop((finding.hypothesis, finding.prediction), None)
    for chain in sources.chains:
        fates.pop((chain.hypothesis.id, chain.hypothesis.prediction), None)
    return list(fates.values())


def _fate(hypothesis: Hypothesis, screening: Screening, superseded: bool) -> str:
    if hypothesis.id in (screening.kept or ()):
        return "Set aside when feedback changed the design" if superseded else "No valid evidence"
    for pilot in screening.pilots.results if screening.pilots else ():
        if pilot.hypothesis == hypothesis.id:
            if pilot.judgement is None:
                return f"Its pilot did not run validly: {_brief(pilot.fault)}"
            if pilot.judgement.holds:
                return "Outranked in the pilots, where its prediction held"
            return "Dropped after the pilots, where its prediction did not hold"
    return "Not selected for full scale"


def tried(sources: Sources) -> Iterator[Block]:
    lost, tested = dropped(sources), len(sources.chains)
    if replaced := list(_superseded(sources)):
        yield paragraph("These verdicts were reached and then superseded. No claim rests on them:")
        yield Quotation((*replaced,))
    if lost:
        text = (
            f"In all, {spelt(len(lost) + tested)} hypotheses were tried. Of these, {spelt(tested)} "
            f"{'has' if tested == 1 else 'have'} a verdict above. What "
            f"became of the {'other' if len(lost) == 1 else 'others'} is listed below."
        )
    else:
        text = "Every hypothesis that was tried is reported above."
    if (pilots := sources.research.screening.pilots) and pilots.results:
        held_back = isinstance(table := pilots.study.source, Table) and table.pilot_share
        apart = "other seeds and rows" if held_back else "other seeds"
        settings = sources.task.pilot.overrides
        text += (
            f" Pilots ran on {apart} than the full study ({counted(len(pilots.seeds), 'seed')}"
            f"{', with ' + describe(settings) if settings else ''}). They only chose what to run, "
            "and no result here comes from them."
        )
    if against := sources.having("unsupported"):
        text += f" Negative results are kept: the evidence contradicts {some(against)}."
    yield paragraph(text)
    if lost:
        items = [
            line(record(h.id, "strong"), f" “{h.statement.strip()}” {why}.") for h, why in lost
        ]
        rest = [line(f"The log has {len(items) - CUT_ROWS:,} more.")] * (len(items) > CUT_ROWS)
        yield Bullets((*items[:CUT_ROWS], *rest))
    yield from _failures(sources)
    if history := tuple(_history(sources)):
        yield paragraph("On the way to these results:")
        yield Bullets(history)


def _superseded(sources: Sources) -> Iterator[Line]:
    for repair in sources.research.repairs:
        for _, claim in repair.superseded:
            yield line(
                f"{claim.hypothesis} was {VERDICTS[claim.verdict]}. {claim.statement} "
                f"The reason for replacing it: “{_brief(repair.issue.reason)}”."
            )


def _failures(sources: Sources) -> Iterator[Block]:
    for measured in sources.executions:
        if failures := measured.execution.failures:
            which = "The errors were" if len(failures) <= MOST_FAILURES else "The first errors were"
            yield paragraph(f"Of {measured.cells:,} cells, {len(failures):,} failed. {which}:")
            errors = (
                f"{measured.label(cell.condition)}, seed {cell.seed}: "
                + _brief(cell.error.strip().rpartition("\n")[2])
                for cell in failures[:MOST_FAILURES]
            )
            yield quotation("\n\n".join(errors))


def _history(sources: Sources) -> Iterator[Line]:
    research = sources.research
    used = {measured.execution.id for measured in sources.tables}
    used |= {execution.extends for execution in research.executions.values()}
    yield from map(line, further_looks(research))
    for execution in research.executions.values():
        if execution.id not in used:
            why = f"“{_brief('; '.join(execution.violations))}”" if execution.violations else ""
            yield line(f"Execution {execution.id} is not used as evidence{why and ': '}{why}.")
    for repair in research.repairs[:MOST_REPAIRS]:
        issue, outcome = repair.issue, repair.outcome
        end = "The hypothesis was dropped" if outcome == "dropped" else f"The repair was {outcome}"
        yield line(f"Inspection found a fault in {issue.node}: “{_brief(issue.reason)}”. {end}.")
    if len(research.repairs) > MOST_REPAIRS:
        yield line(
            f"The log has {counted(len(research.repairs) - MOST_REPAIRS, 'further repair')}."
        )
    for reason in research.discarded:
        yield line(f"The evidence graph was discarded and built again: “{_brief(reason)}”.")
    if research.conclusion and research.conclusion.has_failed:
        yield line(f"A further round was given up: “{_brief(research.conclusion.reason)}”.")
    if research.feedback:
        rounds = counted(len(research.feedback), "round")
        yield line(f"The user gave {rounds} of feedback while or after the study ran.")


def limits(sources: Sources) -> list[str]:
    """What a reader must know to weigh the results."""
    writers = (limits_of_replication, shared_rows, _failed_cells, _timings, _trust)
    texts = (text for write in writers for text in _by_experiment(sources, write))
    return list(
        filter(None, [*texts, _multiplicity(sources), _literature(sources), *unchecked(sources)])
    )


def checks(sources: Sources, settings: Settings, *, by_code: bool) -> Bullets:
    made = _checks(sources, settings, by_code=by_code)
    return Bullets(tuple(map(line, filter(None, [made, unseen_outcomes(sources)]))))


def _by_experiment(sources: Sources, write: Callable[[Sources], str]) -> Iterator[str]:
    """Each text once. One that does not hold for all the experiments names its own."""
    places = defaultdict[str, list[str]](list)
    for each in sources.experiments:
        places[write(each)].append(str(each.place))
    for text, own in places.items():
        if text and len(places) > 1:
            yield f"Experiment{'s' * (len(own) > 1)} {series(own)}: {text}"
        else:
            yield text


def _failed_cells(sources: Sources) -> str:
    design = sources.main.design
    if not any(each.failed_cells for each in sources.executions):
        return ""
    if isinstance(design.on_failure, dict):
        return "Means include the scores that were set for failed cells."
    shared = " Comparisons use only the replicates that all sides have." * design.paired
    return f"Means leave out failed cells, and so flatter what fails on hard cases.{shared}"


def _timings(sources: Sources) -> str:
    is_timed = any(metric.timing for metric in sources.main.design.metrics.values())
    return "Timings hold only for the hardware on which they were taken." * is_timed


def _trust(sources: Sources) -> str:
    match sources.main.study.source:
        case Table():
            return "Each condition ran with the settings given above; others may do better."
        case Supplied():
            return "The results were supplied, so neither the runs nor their selection was checked."
    return ""


def _multiplicity(sources: Sources) -> str:
    if len(sources.chains) == 1:
        return ""
    return (
        f"Each of the {spelt(len(sources.chains))} hypotheses is judged by itself, with no "
        "correction for the others."
    )


def _literature(sources: Sources) -> str:
    literature = sources.literature
    lost = [f"{service} ({_brief(why)})" for service, why in literature.lost.items()]
    failed = f" Coverage was lost at {series(lost)}." if lost else ""
    if sources.task.bibliography is not None:
        text = "No literature search was made; only the supplied bibliography was used."
    elif literature.searched:
        saw = f", saw {counted(literature.seen, 'work')}" if literature.seen else ""
        text = (
            f"The literature search covered {series(list(literature.searched))}{saw} and kept "
            f"{counted(len(literature.references), 'work')}, known by title and abstract at most. "
            "It is not a systematic review."
        )
        return text + failed
    else:
        text = "No literature search was made."
        if lost:
            text = "The literature search failed, so no work was seen."
    return f"{text}{failed} The paper claims no novelty."


def _checks(sources: Sources, settings: Settings, *, by_code: bool) -> str:
    text = "Code checked the evidence chain behind every claim, and filled in every number."
    if not by_code:
        text += (
            " A model that saw no result turned the prose's statements into expressions, which code"
            " evaluated. An explanation that no experiment here tested is a conjecture."
        )
    proposer = settings.model_for("hypotheses")
    is_proposed = any(chain.hypothesis.origin != "user" for chain in sources.chains)
    if proposer != "none" and is_proposed and not sources.task.adaptation:
        if isinstance(sources.task.source, Table) and not settings.can_write_and_judge("analyzer"):
            text += (
                " Code matched the goal to a catalogue of experiments and wrote the hypotheses. "
                f"A model ({proposer}) chose the follow-up directions from that catalogue and "
                "suggested the mechanisms."
            )
        else:
            text += f" A model ({proposer}) turned the goal into hypotheses."
    if sources.research.opinions:
        text += " A model judged whether what models proposed fits the goal; it saw no result."
    return text


def reproduction(sources: Sources) -> Iterator[Block]:
    yield paragraph(
        "The run folder holds the log from which this paper was made, with the inputs and every "
        "result. With RUN for its path:"
    )
    commands = {
        "evigraph verify RUN": "the log is intact and the paper follows from it",
        "evigraph audit RUN/paper.md --results RUN": "every number matches the results",
        "evigraph replay RUN": "make every decision again",
    }
    if not isinstance(sources.main.study.source, Supplied):
        commands["evigraph reproduce RUN"] = "run the cells again and compare"
    yield Listing("\n".join(f"{name:<43}# {what}" for name, what in commands.items()), "sh")
