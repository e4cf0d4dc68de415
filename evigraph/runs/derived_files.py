"""The files that follow from the log: the results table, the paper and the report."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from evigraph.snapshots.snapshot import Snapshot
from evigraph_events.blobs import Blobs
from evigraph_events.catalogue import FilesDerived
from evigraph_events.errors import DamageError, UnavailableError
from evigraph_events.journal import Journal
from evigraph_events.research import Execution
from evigraph_events.state import State
from evigraph_events.study import Design
from evigraph_events.values import Blob, Level

if TYPE_CHECKING:
    from evigraph_analysis.results import Results

Columns = dict[str, list[Level]]

RESULTS = "results.csv"
CURVES = "curves.csv"
REPORT = "report.html"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def result_columns(state: State, blobs: Blobs) -> Columns:
    """The full-scale cells. Where the claims rest on several executions, a column says which."""
    research = state.research
    if not (executions := research.evidence):
        design = (research.analysis or research.task).design
        return {name: [] for name in (*design.factors, "seed", *design.metrics)}
    return _joined(executions, [results.columns() for results in _decoded(executions, blobs)])


def _decoded(executions: Sequence[Execution], blobs: Blobs) -> Iterator["Results"]:
    from evigraph_analysis.results import Results

    return (Results.decode(blobs.get(execution.results)) for execution in executions)


def _curve_columns(execution: Execution, results: "Results") -> Columns:
    """A row for each value of each curve."""
    values = [
        (*results.key(row, results.codes).values(), name, x, y)
        for name, curve in execution.study.design.curves.items()
        for row, ys in enumerate(results.curves[name])
        for x, y in zip(curve.positions(len(ys)), ys.tolist(), strict=True)
    ]
    # No factor's name has a space, so these cannot be taken.
    names = (*results.codes, "curve name", "curve x", "curve value")
    return {name: [row[place] for row in values] for place, name in enumerate(names)}


def _joined(executions: Sequence[Execution], tables: list[Columns]) -> Columns:
    if len(tables) == 1:
        return tables[0]
    has_several = len({execution.study.design.name for execution in executions}) > 1
    columns: Columns = {"experiment": []} if has_several else {}
    columns |= {name: [] for table in tables for name in table}
    for execution, table in zip(executions, tables, strict=True):
        rows = len(next(iter(table.values())))
        table["execution"] = [execution.id] * rows
        if has_several:
            table.setdefault("experiment", [execution.study.design.name] * rows)
        for name in {**columns, "execution": None}:
            columns.setdefault(name, []).extend(table.get(name, [None] * rows))
    return columns


def _as_text(values: Collection[Level]) -> Iterable[Level]:
    """A spreadsheet must not take a level for a formula."""
    if str not in set(map(type, values)):
        return values
    return [f"'{v}" if isinstance(v, str) and v.startswith(_FORMULA_STARTS) else v for v in values]


def results_csv(state: State, blobs: Blobs) -> str:
    return _csv(result_columns(state, blobs), state.research.task.design)


def _csv(columns: Columns, design: Design) -> str:
    for name in design.spellings.keys() & design.factors.keys() & columns.keys():
        columns = columns | {name: [design.spelled(name, level) for level in columns[name]]}
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_as_text(columns))
    writer.writerows(zip(*map(_as_text, columns.values()), strict=True))
    return text.getvalue()


def derived_files(state: State, blobs: Blobs, *, ready: bool = False) -> dict[str, bytes]:
    """With `ready`, the files of a run that is about to be."""
    files = {RESULTS: results_csv(state, blobs).encode()}
    if curved := [x for x in state.research.evidence if x.study.design.curves]:
        tables = list(map(_curve_columns, curved, _decoded(curved, blobs)))
        files[CURVES] = _csv(_joined(curved, tables), state.research.task.design).encode()
    return files | _rendered(state, blobs) if ready or state.status == "ready" else files


def stored(files: dict[str, bytes], blobs: Blobs) -> FilesDerived:
    return FilesDerived({name: blobs.put(data) for name, data in files.items()})


def _rendered(state: State, blobs: Blobs) -> dict[str, bytes]:
    from evigraph_paper.release import paper_files
    from evigraph_paper.sections.rounds import best_patch

    try:
        files = paper_files(state, blobs)
    # Typst and matplotlib have errors of their own, and none may cost the user the results.
    except Exception as error:
        raise UnavailableError(
            f"the paper could not be rendered ({type(error).__name__}: {error}). {RESULTS} has the "
            "results, and `resume` tries again"
        ) from error
    if state.research.has_improved:
        files["best.patch"] = best_patch(state.research, blobs, with_data=True)
    return files


def derive(journal: Journal) -> None:
    """Record the derived files if the log lacks them, and write out those that the folder lacks."""
    state, blobs = journal.state, journal.blobs
    if state.files is None and (state.research.executions or state.status == "incomplete"):
        journal.append(stored(derived_files(state, blobs), blobs))
        write_out(journal.folder, state.files or {}, blobs)
    else:
        missing = {
            n: b for n, b in (state.files or {}).items() if not (journal.folder / n).exists()
        }
        write_out(journal.folder, missing, blobs)


def write_out(folder: Path, files: dict[str, Blob], blobs: Blobs) -> None:
    withdraw(folder, files)
    for name, blob in files.items():
        _write(folder, name, blobs.get(blob))


def write_report(run: Snapshot) -> None:
    """The report shows the whole log, so unlike the other files it cannot be recorded in it."""
    from evigraph.viewer.report import report_html

    _write(run.folder, REPORT, report_html(run).encode())


def _write(folder: Path, name: str, data: bytes) -> None:
    path, partial = inside(folder, name), inside(folder, f"{name}.partial")
    path.parent.mkdir(exist_ok=True)
    partial.write_bytes(data)
    partial.replace(path)


def withdraw(folder: Path, names: Iterable[str]) -> None:
    """Remove derived files. One that the user has edited is not in the log, so it is set aside."""
    for name in names:
        if (path := inside(folder, name)).is_file():
            digest = Blob.of(path.read_bytes()).blob
            if (folder / "blobs" / digest).exists():
                path.unlink()
            else:
                path.replace(path.with_name(f"edited-{digest[:8]}-{path.name}"))


def inside(folder: Path, name: str) -> Path:
    path = folder / name
    if path.resolve() != folder.resolve() / name:
        raise DamageError(f"{name} is a link; a run's files are plain files in its folder")
    return path
