"""Where a sheet keeps its metrics: in a column each, or in rows of a name and a value."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from evigraph.tasks.categories import Codes, Mask
from evigraph.tasks.column_types import Sheet, as_text
from evigraph.tasks.factors import SETTING_PREFIX, is_bookkeeping
from evigraph.tasks.result_files import Columns, short_name
from evigraph.tasks.sheets import folded
from evigraph_analysis.results import Floats
from evigraph_events.errors import InputError
from evigraph_events.messages import listing, suggestion

LONG_VALUES = ("value", "metric_value", "score", "result", "values")
LONG_NAMES = ("metric", "metric_name", "measure", "variable", "key", "name")
_REPLICATE = re.compile(
    r"((?P<before>.+)_)?(?P<kind>seed|split|fold|rep|replicate)_?(?P<n>\d{1,18})(_(?P<after>.+))?"
)


@dataclass(frozen=True)
class Measures:
    names: dict[str, str]
    """For each metric, its column; or, in a long table, what its rows are labelled."""
    long: tuple[str, str] | None = None
    """The column of labels, and that of values."""
    words: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For each metric, the words that stand for numbers."""

    @property
    def columns(self) -> Collection[str]:
        return self.long or self.names.values()

    def kinds(self, sheet: Sheet) -> Codes:
        """What tells apart the rows of one cell."""
        if self.long is None:
            return np.zeros(len(sheet.frame), np.int64)
        return pd.factorize(as_text(sheet.frame[self.long[0]]))[0]

    def values(self, sheet: Sheet, cells: Codes) -> dict[str, Floats]:
        """Each metric for each cell, given the cell of each row."""
        values = {name: np.full(cells.max() + 1, np.nan) for name in self.names}
        for name, source in self.names.items():
            if source in sheet.shared:
                raise InputError(
                    f'{sheet.path}: "{source}" is one number beside several rows, so it has no'
                    " replicates; take a metric that each row has"
                )
            rows, numbers = self.logged(sheet, name)
            values[name][cells[rows]] = numbers
            if np.isnan(values[name]).all():
                raise InputError(f'{sheet.path}: "{source}" has no values')
        return values

    def logged(self, sheet: Sheet, name: str) -> tuple[Mask, Floats]:
        """The rows that have the metric, and its values there. NaN is a value, and NA is none."""
        column = self.long[1] if self.long else self.names[name]
        rows = sheet.filled(column).copy()
        if self.long:
            rows &= (as_text(sheet.frame[self.long[0]]) == self.names[name]).to_numpy()
        own = sheet if rows.all() else sheet.rows(rows)
        numbers = own.numbers(column, self.words.get(name, {})).to_numpy()
        absent = np.isnan(numbers)
        text = as_text(own.frame[column][absent])
        absent[absent.copy()] = ~text.str.fullmatch("(?i)-?nan").to_numpy(bool)
        rows[np.flatnonzero(rows)[absent]] = False
        return rows, numbers[~absent]

    def inferred(self, sheet: Sheet, columns: Columns, used: Collection[str]) -> "Measures":
        """Every metric that the sheet has, where the task names none."""
        if self.long:
            found = list(filter(None, as_text(sheet.frame[self.long[0]]).unique()))
        else:
            free = [name for name in sheet.frame.columns if name not in used]
            tracked = [name for name in free if name.startswith("metrics.")]
            found = [name for name in tracked or free if _is_measurement(sheet, name)]
        if not found:
            raise InputError(
                f"{sheet.path} has no column of numbers to take for a metric; it has"
                f" {listing(sheet.frame.columns)}"
            )
        names: dict[str, str] = {}
        given = {column: name for name, column in columns.renamed.items()}
        for source in found:
            name = given.get(source) or short_name(source)
            while name in names:
                name += "_"
            names[name] = source
        return replace(self, names=names)


def _is_measurement(sheet: Sheet, name: str) -> bool:
    if is_bookkeeping(name) or name in sheet.shared | sheet.settings or SETTING_PREFIX.match(name):
        return False
    values, stray = sheet.try_numbers(name)
    return bool(values.count() > stray.sum())


def find_measures(sheet: Sheet, columns: Columns, metrics: list[str]) -> Measures:
    label, value = columns.first(LONG_NAMES), columns.first(LONG_VALUES)
    if not (label and value) or any(map(columns.find, metrics)):
        return Measures({name: columns.one(name) for name in metrics})
    if not metrics and short_name(label) in ("key", "name"):
        return Measures({})
    labels = Columns(sheet.path, list(as_text(sheet.frame[label]).unique()), columns.renamed)
    for name in metrics:
        if not labels.find(name):
            raise InputError(
                f'{sheet.path} has no metric "{name}"{suggestion(name, labels.every)}; its column'
                f' "{label}" has {listing(labels.every)}'
            )
    return Measures({name: labels.one(name) for name in metrics}, (label, value))


def replicate_columns(columns: Iterable[str]) -> dict[str, dict[int, str]]:
    """For what `acc_seed0` or `split0_acc` measures, its column for each replicate.

    Columns such as `seed 0` do not say what they measure, and are under "".
    """
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for name in columns:
        if parts := _REPLICATE.fullmatch(folded(name)):
            found["_".join(filter(None, parts.group("before", "after")))][int(parts["n"])] = name
    return {stem: each for stem, each in found.items() if len(each) > 1}


def are_folds(columns: Iterable[str]) -> bool:
    found = (_REPLICATE.fullmatch(folded(name)) for name in columns)
    return any(parts["kind"] in ("split", "fold") for parts in found if parts)


def seeds_as_rows(sheet: Sheet, metrics: list[str]) -> Sheet:
    """A sheet with a column for each replicate gets a row for each."""
    frame = sheet.frame
    columns, across = Columns(sheet.path, list(frame.columns), {}), replicate_columns(frame.columns)
    is_named = metrics and all(map(columns.find, metrics))
    if not across or ("" not in across and (is_named or columns.find("seed"))):
        return sheet
    if "" in across:
        labelled = columns.first(LONG_NAMES[:3])
        if len(metrics) > 1 and not labelled:
            raise InputError(
                f'{sheet.path} has a column for each seed, so it needs a column "metric"'
            )
        across["value" if labelled or not metrics else metrics[0]] = across.pop("")
    rest = frame.drop(columns=[name for each in across.values() for name in each.values()])
    cells: dict[str, pd.Series] = {}
    for each in across.values():
        # Text stays text, so that the values of one metric are read together.
        is_text = any(frame[name].dtype == "str" for name in each.values())
        cells |= {name: as_text(frame[name]) if is_text else frame[name] for name in each.values()}
    parts = [
        rest.assign(seed=str(n), **{x: cells[each[n]] for x, each in across.items() if n in each})
        for n in sorted({n for each in across.values() for n in each})
    ]
    shared = sheet.shared | (set(rest.columns) - {"seed", *across})
    return replace(sheet, frame=pd.concat(parts), shared=frozenset(shared))
