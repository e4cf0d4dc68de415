"""The Methods section: what ran, as the log has it."""

from collections.abc import Iterable, Iterator, Sequence

from evigraph_analysis.expressions.tree import literal
from evigraph_events.messages import counted, plural, series
from evigraph_events.study import Design, Metric, described_as
from evigraph_paper.document import (
    Block,
    Tabular,
    line,
    paragraph,
    quotation,
    record,
    some,
    topic,
)
from evigraph_paper.sections.procedure import environments, procedure
from evigraph_paper.sections.replication import replication
from evigraph_paper.sections.result_tables import CUT_ROWS, definition
from evigraph_paper.sections.tuning import tuning
from evigraph_paper.sources import Measurements, Sources
from evigraph_paper.wording.names import factor_name, metric_name, with_unit

MEANINGS_IN_PROSE = 200
"""Characters, for all metrics together."""


def setup(sources: Sources) -> Iterator[Block]:
    """Of one experiment."""
    main = sources.main
    yield topic("Design", _design(sources, main))
    yield from _level_table(main)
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
    yield from _metrics(sources)


def judging(sources: Sources, cache_hits: int) -> Iterator[Block]:
    yield topic("Verdicts", _registration(sources, cache_hits), " ", _inference(sources))
    if machines := environments(sources):
        yield topic("Environment", machines)


def _design(sources: Sources, measured: Measurements) -> str:
    design, labels = measured.design, measured.results.labels
    factors = [
        f"{factor_name(factor)} ({some([measured.level(factor, x) for x in levels])})"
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


def _level_table(measured: Measurements) -> Iterator[Block]:
    """What each level stands for, where its name does not say it all."""
    design, rows = measured.design, []
    for factor, levels in measured.levels.items():
        for name in (described_as(factor, level) for level in levels):
            settings = _settings(name, design) if factor == "condition" else ""
            if meaning := "; ".join(filter(None, [design.descriptions.get(name), settings])):
                rows.append((line(record(name, "code")), line(meaning)))
    if rows:
        caption = "What was varied, under the names that the results use."
        caption += f" The first {CUT_ROWS} of {len(rows):,} are shown." * (len(rows) > CUT_ROWS)
        header = (line("Name"), line("What it stands for"))
        yield Tabular(line(caption), header, tuple(rows[:CUT_ROWS]), 2)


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


def _metrics(sources: Sources) -> Iterator[Block]:
    """Short meanings stand in the paragraph, and long ones in a table."""
    design, names = sources.main.design, sources.metrics(sources.main)
    meanings = dict(_meanings(sources))
    tabled = sum(map(len, meanings.values())) > MEANINGS_IN_PROSE

    def listed(names: Iterable[str]) -> str:
        notes = {x: f" ({meanings[x]})" if meanings[x] and not tabled else "" for x in names}
        return series([with_unit(name, design) + note for name, note in notes.items()])

    text = f"We report {listed(names)}."
    if further := [*design.labels, *design.curves]:
        text += f" Each cell also records {listed(further)}."
    yield topic("Metrics", text, *_scoring(design, names))
    if tabled:
        rows = tuple(
            (line(record(name, "code")), line(meaning))
            for name, meaning in meanings.items()
            if meaning
        )
        yield Tabular(line("What was measured."), (line("Name"), line("What it is")), rows, 2)


def _meanings(sources: Sources) -> Iterator[tuple[str, str]]:
    design = sources.main.design
    for name in sources.metrics(sources.main):
        metric = design.reported[name]
        how = (
            "a timing" * metric.timing
            if isinstance(metric, Metric)
            else f"computed as {definition(sources.main, name)}"
        )
        yield name, _meaning(name, metric.description, how)
    for name, text in design.labels.items():
        yield name, _meaning(name, text, "a label")
    for name, curve in design.curves.items():
        yield name, _meaning(name, curve.description, f"a curve over {curve.x}")


def _meaning(name: str, description: str, kind: str) -> str:
    meaning = description.strip().rstrip(".")
    notes = ["" if meaning.lower() == metric_name(name).lower() else meaning, kind]
    return "; ".join(filter(None, notes))


def _scoring(design: Design, names: Sequence[str]) -> Iterator[str]:
    for direction, word in (("maximize", "Higher"), ("minimize", "Lower")):
        if these := [metric_name(x) for x in names if design.reported[x].direction == direction]:
            which = "" if len(these) == len(names) else f" for {series(these)}"
            yield f" {word} is better{which}."
    if isinstance(scores := design.on_failure, dict):
        given = series([f"{metric_name(name)} = {value:g}" for name, value in scores.items()])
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
    text = (
        "Code computed each verdict. A hypothesis is supported if its prediction is true beyond "
        "noise, contradicted (recorded as “unsupported”) if it is false beyond noise, inconclusive "
        "(“mixed”) if noise could turn it, and not assessable if there is no valid bound."
    )
    if used:
        text += (
            " Bounds are one-sided, at a 5% risk that is shared out where a prediction chooses "
            "among comparisons, so a single comparison is shown with a 90% interval. "
            f"The bounds used here: {'; '.join(used)}."
        )
        if any(measured.design.has_resplits for measured in sources.executions):
            text += " The correction for splits that share rows has a safety margin."
    return text
