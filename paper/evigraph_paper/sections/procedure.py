"""What ran in each cell, and where it ran."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import assert_never

from evigraph_analysis.python_imports import libraries
from evigraph_events.effects import Environment
from evigraph_events.messages import counted, exact, series
from evigraph_events.study import Code, Command, Design, Joined, Supplied, Table
from evigraph_paper.document import (
    Block,
    Listing,
    Span,
    printable,
    record,
    some,
    topic,
)
from evigraph_paper.measurements import Measurements
from evigraph_paper.placeholders import spelt
from evigraph_paper.sections.listings import scripts
from evigraph_paper.sources import Sources

_DISTRIBUTIONS = {"sklearn": "scikit-learn", "skimage": "scikit-image", "PIL": "pillow"}
_HARNESS = ("numpy", "pandas", "scikit-learn", "scipy")
_ASSURANCE = {
    "scored": "the harness split the data and computed every metric, and the code under test "
    "never saw a test label.",
    "reported": "the cells ran under EviGraph, and the metrics are what the experiment's own "
    "code returned.",
    "supplied": "the results were taken as given, and EviGraph did not see them being produced.",
}


def procedure(measured: Measurements) -> Iterator[Block]:
    study = measured.study
    level = f" The assurance level is “{study.assurance}”: {_ASSURANCE[study.assurance]}"
    source = study.source
    assert not isinstance(source, Joined)
    match source:
        case Code(entry, _, author):
            whose = "the user supplied" if author == "user" else "a model wrote for this study"
            yield topic(
                "Procedure",
                *("Each cell called ", record("run", "code"), " in ", record(entry, "code")),
                f", which {whose}.",
                *_grants(measured),
                *_readout(measured),
                level,
            )
        case Command(template):
            yield topic(
                "Procedure",
                level.strip(),
                *_grants(measured),
                *_readout(measured),
                " Each cell ran:",
            )
            yield Listing(printable(template), "sh")
        case Table():
            # The protocol's module loads the recipe catalogue, which other studies do not need.
            from evigraph_paper.sections.table_protocol import protocol

            yield topic("Data", _table(source))
            yield topic("Procedure", protocol(source, study.design), level)
        case Supplied(name=name, left_out=left_out):
            dropped = [f"{counted(count, 'row')} ({reason})" for reason, count in left_out.items()]
            yield topic(
                "Procedure",
                f"Nothing was run. We read {counted(len(measured.results), 'row')} from ",
                record(name, "code"),
                f". Left out were {series(dropped)}."
                if dropped
                else "."
                if source.unfinished or study.design.steps
                else ", and none was left out.",
                _steps(study.design, source.steps),
                _unfinished(source),
                level,
            )
        case _:
            assert_never(source)
    if not isinstance(source, Supplied) and any(m.timing for m in study.design.metrics.values()):
        warmed = "the first of each condition" if isinstance(source, Command) else "each"
        yield topic(
            "Timing",
            f"Timed cells ran alone on one node, in shuffled order, {warmed} after a warm-up run "
            "whose results were dropped. None came from a cache.",
        )


def _steps(design: Design, span: tuple[float, ...]) -> str:
    if not (rule := design.steps):
        return ""
    which = f"step with its best {rule.best}" if rule.best else "last step that has them"
    ends = " to ".join(map(exact, dict.fromkeys(span)))
    where = f" ({rule.column or 'row'} {ends})" if span else ""
    return f" Each row holds one run's metrics at the {which}{where}."


def _unfinished(source: Supplied) -> str:
    stops = [f"{counted(count, 'row')} ({word})" for word, count in source.unfinished.items()]
    lead = " Runs that did not finish count as failed cells, and their values were left out:"
    return f"{lead} {series(stops)}." if stops else ""


def harness(measured: Measurements) -> Iterator[str]:
    """What ran where there is no code to read: a command, or a table's protocol and recipes."""
    source, design = measured.study.source, measured.design
    if isinstance(source, Command):
        yield source.template
    if isinstance(source, Table):
        from evigraph_paper.sections.table_protocol import protocol

        yield from (_table(source), protocol(source, design), *source.recipes.values())


def _grants(measured: Measurements) -> Iterator[str | Span]:
    runtime = measured.study.runtime
    for names, how in ((runtime.inputs, "."), (runtime.shared_inputs, ", read in place.")):
        if names:
            yield from (" Cells were given ", *_names(list(names)), how)
    if isinstance(source := measured.study.source, Code | Command) and source.setup:
        yield from (" Before them, ", record(source.setup.command, "code"), " ran once and made ")
        yield from (*_names(list(runtime.prepared)), ", which no seed varies.")
    if runtime.network:
        yield " Cells could use the network."
    if runtime.env:
        yield from (" Cells got ", *_names(runtime.env), " from the environment.")


def _readout(measured: Measurements) -> Iterator[str | Span]:
    """How metrics were read from a script's logs, and at which step."""
    design, source = measured.study.design, measured.study.source
    if not design.reads_logs:
        return
    default = source.metrics_file if isinstance(source, Command) else None
    places = defaultdict(list)
    for name, metric in design.metrics.items():
        places["" if metric.pattern else metric.file or default].append(name)
    yield " We read "
    for count, (place, names) in enumerate(places.items()):
        yield from (", and " if count else "", *_names(names), " from ")
        if place:
            yield record(place, "code")
        else:
            is_printed = place == "" or isinstance(source, Command)
            yield "what each cell printed" if is_printed else "what each cell returned"
    if (steps := design.steps) and steps.best:
        extreme = "highest" if steps.direction == "maximize" else "lowest"
        yield from (", at the step with the ", extreme, " ", record(steps.best, "code"))
        yield " (a metric that was logged for the whole run has no step)" * (
            len(design.metrics) > 1
        )
    elif steps:
        yield ", each at its last step"
    yield "."


def _names(names: Sequence[str], most: int = 5) -> Iterator[str | Span]:
    """A list in words, with each name set as code."""
    items: list[str | Span] = [record(name, "code") for name in names[:most]]
    items += [f"{len(names) - most:,} more"] * (len(names) > most)
    for place, item in enumerate(items):
        yield from ("" if not place else " and " if place == len(items) - 1 else ", ", item)


def _table(table: Table) -> str:
    kinds = [column.kind for column in table.features]
    mix = series([counted(kinds.count(kind), kind) for kind in dict.fromkeys(kinds)])
    text = f"{table.name} has {table.rows:,} rows and {counted(len(kinds), 'feature')} ({mix}). "
    if table.problem == "regression":
        text += f"The target, {table.target}, is a number."
    else:
        sizes = some([f"{count:,}" for count in table.class_counts])
        classes = spelt(len(table.class_counts))
        text += f"The target, {table.target}, has {classes} classes, of {sizes} rows."
    if gaps := [column.name for column in table.features if column.missing]:
        text += f" Values are missing in {some(gaps, 6)}."
    if table.unlabelled_rows:
        text += f" Left out for lack of a target: {counted(table.unlabelled_rows, 'further row')}."
    if table.left_out:
        reasons = [f"{column} ({reason})" for column, reason in table.left_out.items()]
        text += f" Not used as features: {some(reasons, 20)}."
    return text


def environments(sources: Sources) -> str:
    sentences: dict[str, None] = {}
    used = {name for measured in sources.executions for name in _packages(sources, measured)}
    timed = any(m.timing for x in sources.executions for m in x.design.metrics.values())
    for measured in sources.executions:
        for blob in measured.execution.environments:
            found = sources.blobs.value(blob, Environment)
            packages = [
                f"{name} {v}" for name, v in found.packages.items() if _normal(name) in used
            ]
            text = f"Cells ran with {some([f'Python {found.python}', *packages], 14)}"
            text += f", on {found.hardware}" if timed else ""
            sentences[f"{text} (isolation: {found.isolation})."] = None
    return " ".join([*sentences, "The log has the version of every package."] if sentences else [])


def _normal(distribution: str) -> str:
    return distribution.lower().replace("_", "-")


def _packages(sources: Sources, measured: Measurements) -> set[str]:
    """Those that a reader looks for: what the listed code imports, and what the task requires."""
    source, imported = measured.study.source, []
    if isinstance(source, Table):
        return set(_HARNESS)
    if isinstance(source, Code | Command) and (listed := scripts(measured)):
        imported = [x.partition(".")[0] for x in libraries(source.files, sources.blobs, listed)]
    required = [re.split(r"[^\w.-]", line)[0] for line in measured.study.runtime.requirements]
    return {_normal(_DISTRIBUTIONS.get(name, name)) for name in (*imported, *required)}
