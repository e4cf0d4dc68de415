"""Result files, read and sorted by their shape."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evigraph.auditing.results.columns import Column, read_column
from evigraph.auditing.results.names import distinct, identifier, table_name
from evigraph.tasks.column_types import Sheet
from evigraph.tasks.formats import json_frame
from evigraph.tasks.measures import seeds_as_rows
from evigraph.tasks.nested_json import are_alike
from evigraph.tasks.result_files import PATH_COLUMNS, Columns, in_path
from evigraph.tasks.run_settings import run_settings, varying
from evigraph.tasks.selection import stops_in
from evigraph.tasks.sheets import as_sheet
from evigraph.tasks.stacks import RowStack, Stack
from evigraph_analysis.records.record import Record
from evigraph_events.messages import counted, listing


@dataclass(frozen=True)
class Batch:
    """The rows of files with the same headings."""

    files: pd.Series
    """The name of each row's file."""
    columns: dict[str, Column]
    headings: dict[str, str]
    origins: dict[str, pd.Series]
    """For a column that repeats what the file says once: which statement each row has."""
    inner: str = ""
    """The name of the list in a JSON file, if these are not the file's main rows."""
    lists: dict[str, set[str]] = field(default_factory=dict)
    """The names in each key's lists."""
    settings: frozenset[str] = frozenset()
    """The columns that were joined from files of settings."""

    @cached_property
    def metrics(self) -> set[str]:
        return {
            name
            for name, column in self.columns.items()
            if column.numbers and not column.is_label and not (self.inner and name in self.origins)
        }

    @cached_property
    def _row_labels(self) -> set[str]:
        """The text that differs within a file."""
        labels = {name: column.cells for name, column in self.columns.items() if column.is_label}
        return {n for n, cells in labels.items() if cells.groupby(self.files).nunique().max() > 1}

    def is_like(self, other: "Batch") -> bool:
        return (
            self.inner == other.inner
            and are_alike(self.metrics, other.metrics)
            and self._row_labels <= other.columns.keys()
            and other._row_labels <= self.columns.keys()
        )


def settings_by_file(files: list[str], settings: Mapping[str, Record]) -> pd.DataFrame:
    """The settings beside each file, as far as they differ between those that have any."""
    files = list(dict.fromkeys(files))
    joined = run_settings(files, settings)
    stated = {
        x: a | b for x, a, b in zip(files, joined.inherited, joined.own, strict=True) if a | b
    }
    table = pd.DataFrame(list(stated.values()), list(stated), dtype=object)
    return table[varying(table)]


def stack_batch(stack: Stack, stated: pd.DataFrame) -> tuple[Batch, list[str]]:
    """With the settings of its files, and a note on any rows of runs that did not finish."""
    if isinstance(stack, RowStack):
        return _json_batch(stack, stated)
    sheet, frame = stack.sheet, stack.sheet.frame
    codes, names = sheet.files
    files = np.array(names, object)[codes]
    if _is_data(frame.columns):
        # The file has no header, and its first row was taken for one.
        first = pd.DataFrame([frame.columns], columns=frame.columns)
        frame = pd.concat([first, frame]).set_axis(distinct("column" for _ in frame), axis=1)
        frame = as_sheet(sheet.path, frame.set_axis(range(1, len(frame) + 1))).frame
        sheet, files = replace(sheet, frame=frame), np.append(files[:1], files)
    sheet = _with_settings(sheet, files, stated)
    return _batch(sheet, files + f":{stack.inner}" if stack.inner else files, pd.DataFrame())


def _with_settings(sheet: Sheet, files: NDArray[np.object_], stated: pd.DataFrame) -> Sheet:
    in_paths = in_path(files[0]).keys() - set(PATH_COLUMNS)
    own = Columns(sheet.path, [*sheet.frame.columns, *in_paths], {})
    table = stated.reindex(pd.unique(files)).dropna(axis=1, how="all")
    table = table[[name for name in table.columns if not own.outright(name)]]
    if table.empty:
        return sheet
    added = as_sheet(sheet.path, table).frame.reindex(files).set_axis(sheet.frame.index)
    frame = pd.concat([sheet.frame, added], axis=1)
    return replace(sheet, frame=frame, settings=frozenset(added.columns))


def _is_data(headings: Iterable[str]) -> bool:
    """Whether these are measurements. Levels, such as 0.01, 256 or 2019, have few digits."""
    is_number = {text: re.fullmatch(r"[-+.\deE]*\d", text) for text in headings}
    numbers = [text for text in is_number if is_number[text]]
    digits = {text: len(re.sub(r"[eE].*|\D", "", text).strip("0")) for text in numbers}
    if len(numbers) == len(is_number) and "." in "".join(numbers):
        return True
    fine = [text for text in numbers if digits[text] >= (3 if "." in text else 5)]
    return 2 * len(fine) > len(numbers) and 2 * len(numbers) >= len(is_number)


def _json_batch(stack: RowStack, stated: pd.DataFrame) -> tuple[Batch, list[str]]:
    path, files = stack.path, stack.rows
    # A list has a table of its own, and as text it would show its values in a level.
    rows = [
        {name: value for name, value in row.items() if not isinstance(value, list)}
        for each in files.values()
        for row in each
    ]
    frame, origins = json_frame(path, rows)
    names = np.array([name for name, each in files.items() for _ in each], object)
    if frame.empty:
        return Batch(pd.Series(names), {}, {}, {}), []
    sheet = as_sheet(path, frame)
    spelled = dict(zip(frame.columns, sheet.frame.columns, strict=True))
    sheet = _with_settings(sheet, names, stated)
    batch, notes = _batch(sheet, names, origins.rename(columns=spelled), stack.inner)
    for key, value in (item for each in files.values() for row in each for item in row.items()):
        if isinstance(value, list) and all(isinstance(x, str) for x in value):
            batch.lists.setdefault(key, set()).update(value)
    return batch, notes


def _batch(
    sheet: Sheet, files: NDArray[np.object_], origins: pd.DataFrame, inner: str = ""
) -> tuple[Batch, list[str]]:
    notes = []
    if 0 < (stopped := (stops := stops_in(sheet)).astype(bool)).sum() < len(stops):
        name, words = table_name(list(pd.unique(files))), listing(pd.unique(stops[stopped]))
        rows_left = counted(int(stopped.sum()), "row")
        notes.append(f"{name}: left out {rows_left} of runs that did not finish ({words})")
        sheet, files = sheet.rows(~stopped), files[~stopped]
        origins = origins[~stopped] if len(origins.columns) else origins
    frame = sheet.frame
    if {"seed", "value"}.isdisjoint(frame.columns):
        sheet = seeds_as_rows(sheet, [])
    rows = frame.index.get_indexer(sheet.frame.index)
    sources = {str(name): column.to_numpy()[rows] for name, column in origins.items()}
    if len(rows) > len(frame):
        sources = {name: rows for name in frame.columns if name in sheet.frame} | sources
    headings = dict(
        zip(distinct(map(identifier, sheet.frame.columns)), sheet.frame.columns, strict=True)
    )
    batch = Batch(
        pd.Series(files[rows], dtype="category"),
        {name: read_column(sheet, heading) for name, heading in headings.items()},
        headings,
        {name: pd.Series(sources[h]) for name, h in headings.items() if h in sources},
        inner,
        settings=frozenset(name for name, x in headings.items() if x in sheet.settings),
    )
    return batch, notes


def by_shape(batches: Sequence[Batch]) -> list[list[Batch]]:
    groups: list[list[Batch]] = []
    for batch in batches:
        if group := next((group for group in groups if group[0].is_like(batch)), None):
            group.append(batch)
        else:
            groups.append([batch])
    return groups
