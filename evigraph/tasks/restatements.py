"""Several files of one run: those that repeat another give way, and the rest are refused."""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
import pandas as pd

from evigraph.tasks.categories import Codes, Mask, combined
from evigraph.tasks.column_types import Sheet, as_text
from evigraph.tasks.containers import DATABASES
from evigraph.tasks.factors import step_columns
from evigraph.tasks.result_files import PATH_COLUMNS, in_path
from evigraph.tasks.run_settings import folder_of, lineage
from evigraph_events.errors import InputError
from evigraph_events.messages import listing

_MOST_SHAPES = 30
_COMPARED = 64
"""Characters of a text. A summary may cut a long one short."""


class Measured(NamedTuple):
    sheet: Sheet
    measures: Collection[str]
    """The columns that hold the metrics."""


def without_restatements(
    tables: Sequence[Measured], keys: Collection[str]
) -> tuple[list[Sheet], dict[str, int]]:
    """What is left, and how many rows repeat another file. `keys` are columns that tell rows apart.

    One shape gives way to another only if it repeats it in every run that has both.
    """
    if not 1 < len(tables) <= _MOST_SHAPES:
        return [table.sheet for table in tables], {}
    kept: dict[int, Measured] = {}
    repeated = 0
    for place in sorted(range(len(tables)), key=lambda n: _fullness(tables[n].sheet), reverse=True):
        table = tables[place]
        for other in kept.values():
            if len(table.sheet.frame) and (rows := _repeated(table, other, keys)).any():
                repeated += int(rows.sum())
                table = table._replace(sheet=table.sheet.rows(~rows))
        if len(table.sheet.frame):
            kept[place] = table
    reason = "another file of the run has the same values"
    return [kept[place].sheet for place in sorted(kept)], {reason: repeated}


def check_one_file_each(sheet: Sheet, cells: Codes, *, has_steps: bool) -> None:
    """Where run after run has `best.json` and `last.json`, or `train/` and `val/`, it is one."""
    codes, files = sheet.files
    if len(files) == 1 or cells.max() + 1 == len(cells):
        return
    folders = list(map(folder_of, files))
    holding = set(folders) - {""}
    topmost = [[folder, *(x for x in lineage(folder) if x in holding)][-1] for folder in folders]
    for homes in (topmost, list(map(folder_of, folders))):
        names = [file[len(home) :].lstrip("/") for file, home in zip(files, homes, strict=True)]
        kinds = [re.sub(r"\d+|(?<=tfevents).*", "*", name) for name in names]
        runs = combined(cells, pd.factorize(np.array(homes, object))[0][codes])
        own = pd.Series(np.array(kinds, object)[codes]).groupby(runs).unique()
        shown = next((list(each) for each in own if len(each) > 1), None)
        if shown and len({x for x, kind in zip(homes, kinds, strict=True) if kind == shown[0]}) > 1:
            above = "*/" * len(PurePosixPath(homes[kinds.index(shown[0])]).parts)
            advice = (
                f"name the files that count, as in `results: {sheet.path.name}/{above}{shown[0]}`"
            )
            if has_steps:
                advice = (
                    "if one continues the other, as after a crash, join them in one file, since a"
                    f" pattern would read only a part of the run. Otherwise {advice}"
                )
            raise InputError(
                f"{sheet.path}: one run has the metrics in {listing(shown)}; {advice}. If each is a"
                " run of its own, say `columns: {seed: file}` (or `folder`)"
            )


def _fullness(sheet: Sheet) -> tuple[int, int, int]:
    codes, files = sheet.files
    return int(np.bincount(codes).max()), -files[0].count("/"), len(sheet.frame.columns)


def _repeated(table: Measured, other: Measured, keys: Collection[str]) -> Mask:
    mine, theirs = table.sheet, other.sheet
    nowhere = np.zeros(len(mine.frame), bool)
    (codes, files), (other_codes, other_files) = mine.files, theirs.files
    is_sibling = _kind(files[0]) == _kind(other_files[0]) and set(mine.frame) == set(theirs.frame)
    if (is_sibling and mine.path.suffix not in DATABASES) or not set(table.measures) <= set(
        other.measures
    ):
        return nowhere
    folders = {folder: n for n, folder in enumerate(map(folder_of, other_files))}
    owners = np.array([_owner(file, folders) for file in files])[codes]
    if (owners < 0).all():
        return nowhere
    shared = [
        name for name in mine.frame.columns if name in theirs.frame and name not in PATH_COLUMNS
    ]
    steps = step_columns(mine)
    # Equal curves say enough. What a log states once, such as its best checkpoint, may change.
    is_log = bool(steps) and len(codes) > len(files)
    compared = [
        name
        for name in shared
        if name in (*table.measures, *keys, *steps) or not (is_log or mine.is_numeric(name))
    ]
    own_folders = np.array([folders[folder_of(file)] for file in other_files])[other_codes]
    found = np.isin(_hashes(mine, compared, owners), _hashes(theirs, compared, own_folders))
    blank = pd.DataFrame({x: as_text(mine.frame[x]) == "" for x in table.measures}).all(axis=1)
    rows: Mask = owners >= 0
    return rows if (found | blank.to_numpy())[rows].all() else nowhere


def _kind(file: str) -> tuple[str, int]:
    return PurePosixPath(file).suffix, file.count("/")


def _owner(file: str, folders: dict[str, int]) -> int:
    """The nearest of `folders` that holds the file, unless the path from there names a run."""
    folder = next((x for x in lineage(folder_of(file)) if x in folders), None)
    if folder is None or in_path(file[len(folder) :]).keys() - set(PATH_COLUMNS):
        return -1
    return folders[folder]


def _hashes(sheet: Sheet, names: list[str], owners: np.ndarray) -> np.ndarray:
    frame = pd.DataFrame({"": owners})
    for name in names:
        if sheet.is_numeric(name):
            frame[name] = sheet.try_numbers(name)[0].to_numpy(np.float32)
        else:
            frame[name] = as_text(sheet.frame[name]).str[:_COMPARED].to_numpy()
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()
