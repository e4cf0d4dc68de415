"""The numbers in a column of results, with or without markup, units and a spread beside them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evigraph.tasks.column_types import Sheet, as_text
from evigraph.tasks.measures import LONG_NAMES
from evigraph.tasks.result_files import Columns

_MARKUP = r"\\[a-z]*color\{[^}]*\}|\^(?!\{?[-\d])\{?[a-z]*|\\[A-Za-z]+|</?\w+>|[\\{}$*†‡`~]|^_+|_+$"
_NUMBER = r"(?:(?<![\d%])[-+−])?(?:\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d*\.?\d+)(?:[eE][-+]?\d+)?%?"
_CELL = re.compile(
    rf"({_NUMBER})\s*([^\W\d_]{{0,8}}|×)\s*((?:[±(\[_][^A-Za-z]*|/\s*[\d.]+)?)\s*([^\W\d_]{{0,8}})"
)
_MOSTLY_WORDS = 0.75
_TRUTH = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Column:
    cells: pd.Series
    """As the file has them."""
    numbers: dict[str, pd.Series]
    """By what is added to the name: nothing, a unit, or `_2` for the second number in a cell."""
    is_label: bool
    unread: pd.Series
    """Which cells hold text that gave no number."""


def read_column(sheet: Sheet, name: str) -> Column:
    cells = sheet.frame[name].reset_index(drop=True)
    if name in sheet.settings:
        return Column(as_text(cells), {}, True, pd.Series(False, cells.index))
    if cells.dtype.kind in "iuf":
        return Column(cells, {"": cells.astype(float)}, False, pd.Series(False, cells.index))
    codes = pd.factorize(cells := as_text(cells))[0]
    # Each distinct text is read once.
    kinds = sheet.rows(np.unique(codes, return_index=True)[1])
    values, stray = (found.to_numpy(copy=True) for found in kinds.try_numbers(name))
    text = as_text(kinds.frame[name])
    places = np.flatnonzero(stray & text.str.contains(r"(?i)^(?:true|false)$|^[\W\d_].*\d|^\d"))
    split = dict(zip(places, map(_numbers_in, text.iloc[places].tolist()), strict=True))
    figures = pd.DataFrame.from_dict({k: v for k, v in split.items() if v}, orient="index")
    numbers = {"": values}
    for suffix in figures.columns:
        read = Sheet(sheet.path, as_text(figures[suffix]).to_frame(name)).try_numbers(name)[0]
        numbers.setdefault(suffix, np.full(len(text), np.nan))[figures.index] = read
    unread = stray.copy()
    unread[figures.index.to_numpy(int)] = False
    # `7B` or `5 shots` may name a condition. Past the first column, `1.25 s` was measured.
    measured = ~np.isnan(values)
    if name != sheet.frame.columns[0]:
        measured |= stray & ~unread & text.str.contains(".", regex=False).to_numpy()
    is_label = measured.sum() < (stray & ~measured).sum()
    if is_label and unread.mean() > _MOSTLY_WORDS:
        numbers = {}
    if not is_label:
        _check_units(sheet, name, pd.Series(values[codes]))
    return Column(
        cells,
        {k: pd.Series(v[codes], cells.index) for k, v in numbers.items() if not np.isnan(v).all()},
        is_label,
        pd.Series(unread[codes], cells.index),
    )


def _check_units(sheet: Sheet, name: str, values: pd.Series) -> None:
    """Where each row names its metric, each metric may have a unit of its own."""
    label = Columns(sheet.path, list(sheet.frame.columns), {}).first(LONG_NAMES[:4])
    metrics = pd.factorize(sheet.frame[label])[0] if label else np.zeros(len(values))
    for _, part in values.groupby(metrics):
        sheet.rows(part.index.to_numpy()).check_units(name, part)


def _numbers_in(cell: str) -> dict[str, str]:
    if cell.lower() in _TRUTH:
        return {"": _TRUTH[cell.lower()]}
    plain = re.sub(r"\\pm|\+/?-", "±", cell).replace("\\%", "%")
    if not (found := _CELL.fullmatch(re.sub(_MARKUP, " ", plain).strip())):
        return {}
    # Each unit is a metric of its own, so that 900 ms is never averaged with 1.2 s.
    unit = f"_{word}" if (word := found[2] or found[4]) else ""
    others = enumerate(re.findall(_NUMBER, found[3]), 2)
    return {unit: found[1]} | {f"{unit}_{place}": number for place, number in others}
