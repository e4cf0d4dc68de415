"""The Methods section and the code appendix: what ran, as the log has it."""

from collections.abc import Iterator
from typing import assert_never

from evigraph_actors.manuscript.binding import spelt
from evigraph_actors.manuscript.document import (
    Block,
    Heading,
    Listing,
    Span,
    Tabular,
    line,
    paragraph,
    printable,
    quotation,
    record,
)
from evigraph_actors.manuscript.exhibits import CUT_ROWS
from evigraph_actors.manuscript.sources import Measurements, Sources
from evigraph_events.effects import Environment
from evigraph_events.results.names import (
    counted,
    factor_name,
    level_name,
    metric_name,
    plural,
    series,
)
from evigraph_events.results.tree import describe
from evigraph_events.study import Code, Command, Supplied, Table
from evigraph_events.values import Level

MOST_NAMED = 10
LISTING_LINES = 220

_DIRECTIONS = {"maximize": "higher is better", "minimize": "lower is better", "report": ""}
_ASSURANCE = {
    "scored": "the harness split the data and computed every metric, and the code under test "
    "never saw a test label.",
    "reported": "the cells ran under EviGraph, and the metrics are what the experiment's own "
    "code returned.",
    "supplied": "the results were taken as given, and EviGraph did not see them being produced.",
}


def some(names: list[str], most: int = MOST_NAMED) -> str:
    """A list in words, cut short where it is long."""
    if len(names) <= most:
        return series(names)
    return series([*names[: most - 2], f"{len(names) - most + 2:,} more"])


def _topic(name: str, *parts: str | Span) -> Block:
    return paragraph(record(f"{name}.", "strong"), " ", *parts)


def methods(sources: Sources, cache_hits: int) -> Iterator[Block]:
    main = sources.main
    yield _topic("Design", _design(sources, main))
    yield from _level_tables(main)
    yield from _procedure(main)
    for other in sources.executions[1:]:
        ids = series([chain.hypothesis.id for chain in sources.chains_of(other)])
        yield _topic(
            "After a repair",
            f"The evidence for {ids} comes from execution {other.execution.id}, with "
            f"{counted(other.cells, 'cell')}, and not from execution {main.execution.id}. No "
            "verdict mixes the two.",
        )
    if sources.task.methods.strip():
        yield paragraph("The author gives this account of the work, which EviGraph did not check:")
        yield quotation(sources.task.methods)
    yield _topic("Metrics", *_metrics(sources))
    yield _topic("Verdicts", _registration(sources, cache_hits), " ", _inference(sources))
    if machines := _environments(sources):
        yield _topic("Environment", machines)


def _design(sources: Sources, measured: Measurements) -> str:
    design, labels = measured.design, measured.results.labels
    factors = [
        f"{factor_name(factor)} ({some([_level(measured, factor, x) for x in levels])})"
        for factor, levels in measured.levels.items()
    ]
    size, seeds = counted(len(measured.conditions), "condition"), len(labels["seed"])
    if len(factors) > 1:
        text = f"The study varies {series(factors)}, which gives {size}."
    elif list(measured.levels) == ["condition"]:
        text = f"The study has {size}."
    else:
        text = f"The study varies {factors[0]}." if factors else "The study has one condition."
    if measured.cells == seeds * len(measured.conditions):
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


def _level(measured: Measurements, factor: str, level: Level) -> str:
    return level_name(factor, level, measured.design) if isinstance(level, str) else str(level)


def _level_tables(measured: Measurements) -> Iterator[Block]:
    """What each level stands for, where its name does not say it all."""
    design = measured.design
    for factor, levels in measured.levels.items():
        meanings = {}
        for name in map(str, levels):
            settings = describe(design.settings.get(name, {})) if factor == "condition" else ""
            meanings[name] = "; ".join(filter(None, [design.descriptions.get(name), settings]))
        if any(meanings.values()):
            rows = [(line(record(name, "code")), line(text)) for name, text in meanings.items()]
            caption = f"The {plural(factor_name(factor))}, under the names that the results use."
            if len(rows) > CUT_ROWS:
                caption += f" The first {CUT_ROWS} of {len(rows):,} are shown."
            header = (line("Name"), line("What it stands for"))
            yield Tabular(line(caption), header, tuple(rows[:CUT_ROWS]), 2)


def _procedure(measured: Measurements) -> Iterator[Block]:
    study = measured.study
    level = f" The assurance level is “{study.assurance}”: {_ASSURANCE[study.assurance]}"
    match source := study.source:
        case Code(entry, _, author):
            whose = "the user supplied" if author == "user" else "a model wrote for this study"
            yield _topic(
                "Procedure",
                *("Each cell called ", record("run", "code"), " in ", record(entry, "code")),
                f", which {whose} and the appendix lists.{_grants(measured)}{level}",
            )
        case Command(template):
            yield _topic("Procedure", f"{level.strip()}{_grants(measured)} Each cell ran:")
            yield Listing(printable(template), "sh")
        case Table():
            # The protocol's module loads the recipe catalogue, which other studies do not need.
            from evigraph_actors.tables.protocol import protocol

            yield _topic("Data", _table(source))
            yield _topic("Procedure", protocol(source, study.design), level)
        case Supplied(name, _, left_out):
            dropped = [f"{counted(count, 'row')} ({reason})" for reason, count in left_out.items()]
            yield _topic(
                "Procedure",
                f"Nothing was run: {counted(len(measured.results), 'row')} of results were read from ",
                record(name, "code"),
                f". Left out were {series(dropped)}." if dropped else ", and none was left out.",
                level,
            )
        case _:
            assert_never(source)


def _grants(measured: Measurements) -> str:
    runtime, text = measured.study.runtime, ""
    if inputs := [*runtime.inputs, *runtime.shared_inputs]:
        text += f" Cells could read {some(inputs, 5)}."
    if runtime.network:
        text += " Cells could use the network."
    if runtime.env:
        text += f" They were given {series(list(runtime.env))} from the environment."
    return text


def _table(table: Table) -> str:
    kinds = [column.kind for column in table.features]
    mix = series([counted(kinds.count(kind), kind) for kind in dict.fromkeys(kinds)])
    text = f"{table.name} has {table.rows:,} rows and {counted(len(kinds), 'feature')} ({mix}). "
    if table.problem == "regression":
        text += f"The target, {table.target}, is a number."
    else:
        sizes = some([f"{count:,}" for count in table.class_counts])
        text += f"The target, {table.target}, has {spelt(len(table.class_counts))} classes, of {sizes} rows."
    if gaps := [column.name for column in table.features if column.missing]:
        text += f" Values are missing in {some(gaps, 6)}."
    if table.unlabelled_rows:
        text += f" Left out for lack of a target: {counted(table.unlabelled_rows, 'further row')}."
    if table.left_out:
        reasons = [f"{column} ({reason})" for column, reason in table.left_out.items()]
        text += f" Not used as features: {some(reasons, 20)}."
    return text


def _metrics(sources: Sources) -> Iterator[str]:
    described = []
    for name in sources.metrics(sources.main):
        metric = sources.main.design.metrics[name]
        meaning = metric.description.strip().rstrip(".")
        notes = ["" if meaning.lower() == metric_name(name).lower() else meaning]
        notes += ["a timing" * metric.timing, _DIRECTIONS[metric.direction]]
        note = "; ".join(filter(None, notes))
        described.append(metric_name(name) + (f" ({note})" if note else ""))
    yield f"We report {series(described)}."
    if isinstance(scores := sources.main.design.on_failure, dict):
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
            f"{'The method was' if len(used) == 1 else 'The methods were'}: {'; '.join(used)}."
        )
    return text


def _environments(sources: Sources) -> str:
    blobs = dict.fromkeys(
        b for measured in sources.executions for b in measured.execution.environments
    )
    timed = any(metric.timing for metric in sources.main.design.metrics.values())
    sentences = {}
    for environment in (sources.blobs.value(blob, Environment) for blob in blobs):
        packages = [f"{name} {version}" for name, version in environment.packages.items()]
        text = f"Cells ran with {some([f'Python {environment.python}', *packages], 14)}"
        text += f", on {environment.hardware}" if timed else ""
        sentences[f"{text} (isolation: {environment.isolation})."] = None
    return " ".join(sentences)


def appendix(sources: Sources) -> Iterator[Block]:
    listings = [block for measured in sources.executions for block in _code(sources, measured)]
    if listings:
        yield Heading(line("Appendix: the code that ran"), numbered=False)
        yield from listings


def _code(sources: Sources, measured: Measurements) -> Iterator[Block]:
    source = measured.study.source
    if isinstance(source, Table):
        names = map(str, measured.levels.get("condition", []))
        yield from _built({name: source.recipes[name] for name in names})
    if not isinstance(source, Code):
        return
    lines = printable(sources.blobs.text(source.files[source.entry])).splitlines()
    which = f" in execution {measured.execution.id}" if len(sources.executions) > 1 else ""
    cut = f", the first {LISTING_LINES} of its {len(lines):,} lines" * (len(lines) > LISTING_LINES)
    digest = source.files[source.entry].blob[:12]
    yield paragraph(record(source.entry, "code"), f"{which} (SHA-256 {digest}…){cut}:")
    yield Listing("\n".join(lines[:LISTING_LINES]), "python")
    if others := [name for name in source.files if name != source.entry]:
        yield paragraph(f"The run folder also holds {some(others)}.")


def _built(recipes: dict[str, str]) -> Iterator[Block]:
    from evigraph_sandbox.tables.recipes import Built, decode

    for name, text in recipes.items():
        if isinstance(recipe := decode(text), Built):
            yield paragraph("The condition ", record(name, "code"), ", written by a model:")
            yield Listing(printable(recipe.code), "python")
