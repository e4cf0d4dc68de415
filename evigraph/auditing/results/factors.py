"""Which columns label the rows of somebody's results, when no task says so.

The model that binds sentences sees a factor's levels. So a column of numbers is a factor only if
rows cannot be told apart without it, and it has the name or the layout of a setting.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from evigraph.tasks.categories import Codes, combined
from evigraph.tasks.factors import FAMILIAR, SETTINGS, is_bookkeeping
from evigraph.tasks.nested_json import POSITION, is_step
from evigraph.tasks.replicates import COUNTERS, SEEDS

FILE = "path.file"
"""The columns that a path gives have a prefix, which sets them apart from the file's own."""
FOLDS = ("fold", "split")
_SETTING = re.compile(rf"(h?params?|config|args)[._].+|{POSITION}(_\d+)?|path\..+")
_PROVENANCE = re.compile(r"(.*[._])?(dir|path|date|datetime|timestamp)(_.*)?")
_MOST = 0.75
"""The share of a grid that must be filled, since runs fail or are left out."""


@dataclass(frozen=True)
class Layout:
    """A table's columns other than its seed. `FILE` is among the cells if it has several files."""

    cells: pd.DataFrame
    labels: Collection[str]
    numbers: dict[str, pd.Series]
    seeds: Codes | None
    settings: Collection[str]
    """The columns from files of settings, which say more than a name that a tracker made up."""

    def factors(self) -> list[str]:
        text = [n for n in self.labels if self._count([n]) > 1 and not self._is_time(n)]
        incidental = list(filter(self._is_incidental, text))
        chosen = [name for name in text if name not in incidental]
        if FILE in self.cells:
            # Files named run_1, run_2, … may each hold the settings and the seed of one run.
            inside = self._with_settings(chosen) if self.seeds is not None else chosen
            is_told = self._tell_file(inside)
            chosen = inside if is_told else [*chosen, FILE]
        chosen = self._with_settings(chosen)
        for name in incidental:
            is_needed = self.seeds is not None or not chosen or self._is_crossed(name, chosen)
            if is_needed and self._splits(name, chosen) and not _PROVENANCE.fullmatch(name):
                chosen.append(name)
        for name in sorted(chosen, key=lambda name: (name in FAMILIAR, -chosen.index(name))):
            others = [other for other in chosen if other != name]
            if name != FILE and self._is_determined(name, others):
                chosen = others
        return [name for name in self.cells if name in chosen]

    @cached_property
    def _codes(self) -> dict[str, Codes]:
        return {}

    def _column(self, name: str) -> Codes:
        if name not in self._codes:
            self._codes[name] = pd.factorize(self.cells[name], use_na_sentinel=False)[0]
        return self._codes[name]

    def _groups(self, names: Iterable[str], *, seeded: bool = False) -> Codes:
        start = self.seeds if seeded and self.seeds is not None else np.zeros(len(self.cells), int)
        return combined(start, *map(self._column, names))

    def _count(self, names: Iterable[str], *, seeded: bool = False) -> int:
        return int(self._groups(names, seeded=seeded).max()) + 1

    def _splits(self, name: str, chosen: list[str]) -> bool:
        return self._count([*chosen, name], seeded=True) > self._count(chosen, seeded=True)

    def _is_time(self, name: str) -> bool:
        return bool(self.cells[name].head(1000).str.contains(r"\d:\d\d:\d\d").mean() > 0.5)

    def _is_incidental(self, name: str) -> bool:
        """A note, a path or a run's own name would make each replicate a condition."""
        if name.startswith("unnamed_") or name in FAMILIAR:
            return False
        names_runs = self._count([], seeded=True) > 1 and self._count([name]) == len(self.cells)
        return names_runs or is_bookkeeping(name) or bool(_PROVENANCE.fullmatch(name))

    def _is_determined(self, name: str, others: list[str]) -> bool:
        if self._count([*others, name]) == self._count(others):
            # A method keeps its name, though a setting that only it has would give it away.
            words = [other for other in others if other == FILE or other in self.labels]
            return self._count([*words, name]) == self._count(words)
        # Where conditions have seeds of their own, the seed tells the condition and is not one.
        return not self._splits(name, others) and self._splits(name, [])

    def _tell_file(self, names: list[str]) -> bool:
        """Whether these factors make `FILE` needless."""
        stems = pd.factorize(self.cells[FILE].str.replace(r"\d+", "", regex=True))[0]
        groups = self._groups(names)
        if self._count([*names, FILE]) > groups.max() + 1:
            by_seed = bool(names) and not self._splits(FILE, names)
            is_stated = any(name in self.settings for name in names)
            return by_seed and (is_stated or combined(groups, stems).max() == groups.max())
        # A file's own name says more than a detail that happens to differ, such as the device.
        telling = [name for name in names if self._count([name, FILE]) == self._count([FILE])]
        is_detail = len(telling) == 1 and not telling[0].startswith((*FAMILIAR, "path."))
        return not (is_detail and stems.any())

    def _with_settings(self, chosen: list[str]) -> list[str]:
        chosen = list(chosen)
        free = [name for name in self.numbers if name not in (*self.labels, *chosen)]
        for name in sorted(free, key=lambda name: not _is_setting(name)):
            if self._count(chosen, seeded=True) == len(self.cells):
                break
            measured = [other for other in free if other not in chosen]
            if not self._splits(name, chosen) or measured == [name]:
                continue
            leads = name == next((n for n in measured if not is_bookkeeping(n)), None)
            if (
                _is_setting(name)
                or self._is_crossed(name, chosen)
                or (leads and self._is_swept(name, chosen))
            ):
                chosen.append(name)
        return chosen

    def _is_crossed(self, name: str, chosen: list[str]) -> bool:
        """Whether the same levels recur, equally often, in each condition or for each seed."""
        rows = self.numbers[name].notna().to_numpy() if name in self.numbers else slice(None)
        levels, cells = combined(self._column(name)[rows]), self._groups(chosen, seeded=True)[rows]
        if not 1 < levels.max() + 1 <= len(levels) / 2:
            return False
        sizes = np.bincount(combined(cells, levels))
        # With seeds, each condition may have levels of its own.
        blocks = self._groups(chosen if self._count([], seeded=True) > 1 else [])[rows]
        counts = pd.DataFrame({"cells": cells, "levels": levels}).groupby(blocks).nunique()
        is_filled = len(sizes) >= _MOST * counts.prod(axis=1).sum()
        recurs = len(levels) >= 2 * _MOST * counts["levels"].sum()
        splits = len(sizes) > counts["cells"].sum()
        return bool(
            is_filled and recurs and splits and np.bincount(sizes).max() >= _MOST * len(sizes)
        )

    def _is_swept(self, name: str, chosen: list[str]) -> bool:
        """Whether round numbers rise through each condition, over a range wider than noise."""
        values = self.numbers[name]
        if FILE in self.cells and FILE not in chosen:
            chosen = [*chosen, FILE]
        runs = values.groupby(self._groups(chosen, seeded=True))
        if (runs.diff() < 0).any() or runs.size().max() < 3 or (runs.max() < 2 * runs.min()).any():
            return False
        distinct = values.dropna().unique().tolist()
        is_round = all(x.is_integer() or x == float(f"{x:.2g}") for x in distinct)
        numbers_rows = runs.ngroups > 1 and len(distinct) == len(values)
        return is_round and runs.nunique().max() > 2 and not numbers_rows


def _is_setting(name: str) -> bool:
    last = name.rpartition(".")[2]
    is_counter = last in (*SEEDS, *COUNTERS, *FOLDS)
    return is_counter or is_step(name) or bool(SETTINGS.fullmatch(last) or _SETTING.fullmatch(name))
