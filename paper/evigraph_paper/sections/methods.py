"""The Methods section: what ran, as the log has it."""

from collections.abc import Iterable, Iterator, Sequence

from evigraph_analysis.expressions.tree import literal
from evigraph_events.messages import counted, plural, series
from evigraph_events.study import Design, Metric, described_as
from evigraph_paper.document import (
    CUT_ROWS,
    Block,
    Line,
    Quotation,
    line,
    paragraph,
    plain_text,
    quotation,
    record,
    some,
    topic,
)
from evigraph_paper.measurements import Measurements
from evigraph_paper.placeholders import spelt
from evigraph_paper.sections.disclosures import dropped
from evigraph_paper.sections.procedure import environments, procedure
from evigraph_paper.sections.replication import replication
from evigraph_paper.sections.tuning import tuning
from evigraph_paper.sources import Sources
from evigraph_paper.wording.names import (
    capitalised,
    factor_name,
    level_name,
    metric_name,
    own_name,
    spaced,
    with_unit,
)


def setup(sources: Sources, said: set[str]) -> Iterator[Block]:
    """Of one experiment. `said` holds the definitions that earlier ones have given."""
    main = sources.main
    yield topic("Design", _design(sources, main))
    yield from _listed("levels", _level_meanings(main), said)
    yield from tuning(main)
    yield from replication(main)
    yield from procedure(main)
    for other in sources.executions[1:]:
        ids = series([chain.hypothesis.id for chain in sources.chains_of(other)])
        yield topic(
            "After a repair",
            f"The evidence for {ids} comes from execution {other.execution.id}, with "
            f"{counted(other.cells, 'cell')}, and not from execution {main.execution.id}. No "
            "verdict mixes the two.",
        )
    if sources.task.methods.strip() and sources.place <= 1:
        yield paragraph("The author gives this account of the work, which EviGraph did not check:")
        yield quotation(sources.task.methods)
    yield _metrics(sources)
    yield from _listed("metrics", _metric_meanings(sources), said)


def judging(sources: Sources, cache_hits: int) -> Iterator[Block]:
    """For the main text."""
    yield topic(
        "Verdicts",
        f"{_registration(sources, cache_hits)} Code judged each: it is supported if it is true "
        "beyond noise, contradicted if it is false beyond noise, inconclusive if noise could turn "
        "it, and not assessable if there is no valid bound. A verdict rests on one-sided bounds "
        "at a 5% risk, which the appendix gives with each prediction. Other intervals are "
        "two-sided at 95%, so near a threshold the two can disagree. For means they are t "
        "intervals over replicates, widened for skew, for rows that splits share and for a plan "
        "that may add replicates. Even where all replicates tie, they allow for one that would "
        "not. So they may reach beyond the values that a metric can take.",
        *_also_tried(sources),
    )


def _also_tried(sources: Sources) -> Iterator[str]:
    if lost := len(dropped(sources)):
        which = "one hypothesis" if lost == 1 else f"{spelt(lost)} hypotheses"
        yield f" The appendix also lists {which} that we tried and did not take to a verdict."
    if any(repair.superseded for repair in sources.research.repairs):
        yield " Verdicts that a repair superseded are in the appendix."


def bounds(sources: Sources) -> Iterator[Block]:
    """For the appendix."""
    if text := _inference(sources):
        yield topic("Bounds", text)
    if machines := environments(sources):
        yield topic("Environment", machines)


def _design(sources: Sources, measured: Measurements) -> str:
    design, labels = measured.design, measured.results.labels
    factors = [
        f"{factor_name(factor, design)} ({some([measured.level(factor, x) for x in levels])})"
        for factor, levels in measured.levels.items()
    ]
    size, seeds = counted(len(measured.conditions), "condition"), len(labels["seed"])
    if len(factors) > 1:
        text = f"The study varies {series(factors)}, which gives {size}."
    elif list(measured.levels) == ["condition"]:
        text = f"The study has {size}."
    else:
        text = f"The study varies {factors[0]}." if factors else "The study has one condition."
    if design.looks or design.tuning:
        text += f" There are {measured.cells:,} cells (runs) in all."
    elif measured.cells == seeds * len(measured.conditions):
        text += (
            f" Each has one cell (one run) for each of {counted(seeds, 'seed')},"
            if seeds > 1
            else " Each has one cell (one run),"
        )
        text += f" {measured.cells:,} in all."
    else:
        text += f" There are {measured.cells:,} cells (runs), and conditions differ in their seeds."
    if design.unit != "seed":
        units = counted(len(labels[design.unit]), design.unit)
        text += f" What is replicated is the {design.unit}: the cells give values for {units}."
    if seeds > 1 or design.unit != "seed":
        paired = "are paired" if design.paired else "are treated as independent, and not paired,"
        text += f" {plural(design.unit).capitalize()} {paired} across conditions."
    return text


def _listed(what: str, meanings: Iterable[tuple[str, str, str]], said: set[str]) -> Iterator[Block]:
    """Each name, what the results call it, and what it stands for. Not where they are all one."""
    items: list[Line] = []
    for name, key, meaning in meanings:
        meaning = "" if meaning.casefold() == name.casefold() else meaning
        known_as = line(" (", record(key, "code"), ")") * (
            spaced(key).casefold() != name.casefold()
        )
        item = line(record(capitalised(name), "strong"), *known_as, meaning and f": {meaning}")
        if (meaning or known_as) and plain_text(item) not in said:
            said.add(plain_text(item))
            items.append(item)
    if rest := items[CUT_ROWS:]:
        items[CUT_ROWS:] = [line(f"The run's log describes {len(rest):,} more.")]
    if items:
        yield paragraph(f"These are the {what}, in the words of the plan:")
        yield Quotation(tuple(items))


def _level_meanings(measured: Measurements) -> Iterator[tuple[str, str, str]]:
    design = measured.design
    for factor, levels in measured.levels.items():
        yield from [(design.names[factor], factor, "")] if factor in design.names else []
        for level in levels:
            key = described_as(factor, level)
            settings = _settings(key, design) if factor == "condition" else ""
            meaning = "; ".join(filter(None, [design.descriptions.get(key), settings]))
            if meaning or own_name(factor, level, design):
                name = level_name(factor, level, design)
                yield name, key if own_name(factor, level, design) else name, meaning


def _settings(name: str, design: Design) -> str:
    """The first condition in full, and each other one as its change to that."""
    own, (first, base) = (
        design.settings.get(name, {}),
        next(iter(design.settings.items()), ("", {})),
    )
    changed = {key: value for key, value in own.items() if key not in base or base[key] != value}
    given = ", ".join(
        f"{key}={literal(value) if isinstance(value, str) else design.spelled(key, value)}"
        for key, value in (changed or own).items()
    )
    return f"as {first}, with {given}" if changed else given


def _metrics(sources: Sources) -> Block:
    design, names = sources.main.design, sources.metrics(sources.main)
    text = f"We report {series([with_unit(name, design) for name in names])}."
    if further := [with_unit(name, design) for name in (*design.labels, *design.curves)]:
        text += f" Each cell also records {series(further)}."
    return topic("Metrics", text, *_scoring(design, names))


def _metric_meanings(sources: Sources) -> Iterator[tuple[str, str, str]]:
    measured, design = sources.main, sources.main.design

    def entry(key: str, description: str, kind: str) -> tuple[str, str, str]:
        notes = filter(None, [description.strip().rstrip("."), kind])
        return metric_name(key, design), key, "; ".join(notes)

    for name in sources.metrics(measured):
        metric = design.reported[name]
        if isinstance(metric, Metric):
            yield entry(name, metric.description, "a timing" * metric.timing)
        else:
            yield entry(name, metric.description, f"computed as {measured.definition(name)}")
    yield from (entry(name, text, "a label") for name, text in design.labels.items())
    for name, curve in design.curves.items():
        yield entry(name, curve.description, f"a curve over {spaced(curve.x)}")


def _scoring(design: Design, names: Sequence[str]) -> Iterator[str]:
    for direction, word in (("maximize", "Higher"), ("minimize", "Lower")):
        if these := [
            metric_name(x, design) for x in names if design.reported[x].direction == direction
        ]:
            which = "" if len(these) == len(names) else f" for {series(these)}"
            yield f" {word} is better{which}."
    if isinstance(scores := design.on_failure, dict):
        given = series(
            [f"{metric_name(name, design)} = {value:g}" for name, value in scores.items()]
        )
        yield f" By a rule set in advance, a failed cell is scored as {given}."
    elif scores == "exclude":
        yield " By a rule set in advance, a failed cell is counted and left out."


def _registration(sources: Sources, cache_hits: int) -> str:
    late = [chain.hypothesis.id for chain in sources.chains if chain.hypothesis.exploratory]
    if len(late) == len(sources.chains):
        return "No prediction was registered before the results existed, so all are exploratory."
    text = "Each prediction was registered in the run's log before its cells ran"
    if late:
        text += (
            f", except for {some(late)}: made or changed after results existed, and so exploratory"
        )
    if cache_hits:
        text += (
            f". However, {counted(cache_hits, 'cell')} came from a cache of earlier executions of "
            "the same code, so those results may have been known beforehand"
        )
    return f"{text}."


def _inference(sources: Sources) -> str:
    used = {
        method: None
        for chain in sources.chains
        for compared in chain.finding.judgement.comparisons
        for method in compared.method.split("; ")
        if method != "none"
    }
    if not used:
        return ""
    text = (
        "The 5% risk of a verdict is shared out where a prediction chooses among comparisons, and "
        "spread over the looks where replicates are added. So a single comparison has an interval "
        f"of 90% or more. The bounds used here: {'; '.join(used)}."
    )
    if any("skew" in method for method in used):
        text += (
            " Where a metric has one sign and varies by over 10%, its bound is widened away from "
            "zero, for a tail as long as a lognormal's with a sigma of 1."
        )
    if any(measured.design.has_resplits for measured in sources.executions):
        text += (
            " Where n splits of one data set each hold out a share f, the variance is multiplied "
            "by 1 + 1.5 n f / (1 − f): Nadeau and Bengio's correction, with a margin."
        )
    return text
