"""The levels in a column of results, and which columns are factors where the task lists none."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evigraph.tasks.gathering import short_name
from evigraph.tasks.values import Sheet, as_text, gist
from evigraph_events.results.levels import Levels
from evigraph_events.values import Level

Codes = NDArray[np.int64]

_ALWAYS = ("method", "model", "condition", "dataset")
_SETTINGS = re.compile(r"lr|k|n|learning_rate|batch_size|epochs|depth|width|alpha|dropout|size")
_BOOKKEEPING = re.compile(
    r"(run_|experiment_)?(id|uuid)|run_?name|unnamed_.*|index|notes?|comments?|user|tags|sweep"
    r"|host(name)?|node|status|state|failed|source_(name|type)|artifact_uri|mlflow_.*|wandb.*"
    r"|(start|end)_time|created(_at)?|updated(_at)?|date|timestamp|commit|step|epoch"
)


class Coded(NamedTuple):
    """A column as its distinct values, and the number of one of them for each row."""

    levels: list[Level]
    codes: Codes

    @classmethod
    def of(cls, sheet: Sheet, name: str) -> Self:
        codes, distinct = pd.factorize(sheet.frame[name], use_na_sentinel=False)
        first = np.unique(codes, return_index=True)[1]
        text = as_text(pd.Series(distinct))
        numbers = sheet.rows(first).try_numbers(name)[0]
        levels = list(map(_level, text.tolist(), numbers.tolist()))
        if any(isinstance(level, float) for level in levels):
            levels = [float(level) if type(level) is int else level for level in levels]
        # Two spellings of one number are one level.
        places = {level: place for place, level in enumerate(dict.fromkeys(levels))}
        return cls(list(places), np.array([places[level] for level in levels], np.int64)[codes])

    def places(self, wanted: tuple[Level, ...]) -> Codes:
        """For each row, which of `wanted` it has, or -1."""
        exact, loose = Levels(wanted), Levels([gist(str(level)) for level in wanted])
        found = [
            place if (place := exact.index(level)) is not None else loose.index(gist(str(level)))
            for level in self.levels
        ]
        return np.array([-1 if place is None else place for place in found], np.int64)[self.codes]


def _level(text: str, number: float) -> Level:
    if re.fullmatch(r"0\d+", text):
        return text
    if re.fullmatch(r"-?\d{1,18}", text):
        return int(text)
    if math.isfinite(number) and not text.isdigit() and not text.endswith("%"):
        return int(number) if number.is_integer() and abs(number) < 2**53 else number
    return {"": None, "true": True, "false": False}.get(text.lower(), text)


def combined(*columns: Codes) -> Codes:
    """A number for each combination of values, counting from 0."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes = pd.factorize(codes * (column.max() + 1) + column)[0]
    return codes


def is_bookkeeping(column: str) -> bool:
    return column.startswith("_") or bool(_BOOKKEEPING.fullmatch(short_name(column)))


def infer_factors(
    sheet: Sheet, candidates: list[str], certain: Mapping[str, Codes], replicates: Codes
) -> list[str]:
    """The columns that set conditions apart, in the order of the file.

    A factor splits the rows into conditions that are each replicated. A note, a time or a second
    measurement does not, and must not be taken for one: it would hide duplicate rows.
    """
    chosen, replicates = set(certain), combined(replicates)
    conditions = combined(np.zeros_like(replicates), *certain.values())
    # Where each run has a seed of its own, seeds say nothing about which rows belong together.
    shared = replicates.max() + 1 <= 0.75 * len(replicates)
    numeric = {name: not sheet.rows(slice(1000)).try_numbers(name)[1].any() for name in candidates}

    def rank(name: str) -> tuple[bool, bool, bool]:
        short = short_name(name)
        return short not in _ALWAYS, numeric[name], not _SETTINGS.fullmatch(short)

    for name in sorted(candidates, key=rank):
        unfamiliar, _, no_setting = rank(name)
        cells = combined(conditions, replicates).max() + 1
        if shared and unfamiliar and cells == len(replicates):
            break
        raw = pd.factorize(sheet.frame[name], use_na_sentinel=False)[0]
        finer = combined(conditions, raw)
        before, after = conditions.max() + 1, finer.max() + 1
        measured = numeric[name] and no_setting and not name.lower().startswith("params.")
        if not unfamiliar and not numeric[name]:
            fits = True
        elif not shared:
            fits = before < after <= len(finer) / 2 and not (measured and after > len(finer) / 3)
        elif replicates.max() == 0:
            fits = after > before and not (measured and raw.max() + 1 > len(raw) / 2)
        else:
            gained = combined(finer, replicates).max() + 1 - cells
            fits = gained > 0 and gained / (after - before) >= max(0.3 * cells / before, 1.5)
        if fits:
            chosen, conditions = chosen | {name}, finer
    return [name for name in sheet.frame.columns if name in chosen]
