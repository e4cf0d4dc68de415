"""Columns that must not be features: identifiers, and those that give away the target."""

import re

import numpy as np
import pandas as pd

from evigraph.tasks.sheets import UNNAMED, folded

_SAMPLE = 20_000
_FEW_ROWS = 300
_SLIPS = 0.045
"""Of the changes of class that chance would give, the share that a copy may have: 1 row in 100."""
_ID_WORDS = {"id", "uid", "uuid", "guid", "idx", "rowid", "rownames", "unnamed"}
_WEAK_ID_WORDS = {"index", "key", "no", "nr", "number", "code", "name", "email", "phone", "url"}
_CLOCK_WORDS = {"year", "month", "week", "day", "hour", "time", "age"}
_EARLIER_WORDS = {"lag", "prev", "previous", "prior", "last", "past", "yesterday", "baseline"}


def words_of(name: str) -> list[str]:
    return folded(re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", name)).split("_")


def is_named_as_id(name: str) -> bool:
    words = words_of(name)
    return name.startswith(UNNAMED) or bool({words[0], words[-1]} & _ID_WORDS)


def is_prose(column: pd.Series) -> bool:
    return column.dtype == "str" and column.dropna().head(_SAMPLE).str.count(r"\s+").mean() >= 2


def unusable(features: pd.DataFrame, target: pd.Series, classes: bool) -> dict[str, str]:
    """For each column to leave out, the reason."""
    # The same shuffle each time, so that the order of the rows is no evidence of anything.
    rows = target.sample(min(len(target), _SAMPLE), random_state=0).index
    # Nor is it evidence that a row agrees with its own copy.
    copies = pd.concat([features.loc[rows], target.loc[rows]], axis=1).duplicated()
    if (~copies).sum() >= 50:
        rows = rows[~copies]
    reasons = {}
    for name, column in features.items():
        if column.nunique(dropna=False) == 1:
            reasons[str(name)] = "has no values" if column.isna().all() else "has only one value"
        elif _is_identifier(str(name), column):
            reasons[str(name)] = "is an identifier"
        elif (_gives_away_class if classes else _gives_away_number)(
            column.loc[rows], target.loc[rows]
        ):
            reasons[str(name)] = "gives away the target"
    if not classes:
        rest = features.drop(columns=list(reasons)).select_dtypes("number")
        parts = _parts_of(target.loc[rows], rest.loc[rows])
        reasons |= dict.fromkeys(parts, "is one of the columns that the target is computed from")
    return reasons


def _is_identifier(name: str, column: pd.Series) -> bool:
    present = column.dropna()
    whole = column.dtype.kind in "if" and (present % 1 == 0).all()
    if not (whole or column.dtype == "str"):
        return False
    distinct, words = present.nunique(), words_of(name)
    if is_named_as_id(name):
        return distinct > min(50, len(present) / 2)
    if distinct < max(0.95 * len(present), 20):
        return False
    if words[-1] in _WEAK_ID_WORDS:
        return True
    if not whole:
        return not is_prose(column)
    counts_rows = distinct == len(column) and present.max() - present.min() < 1.2 * distinct
    return counts_rows and not _CLOCK_WORDS.intersection(words)


def _is_named_after(column: pd.Series, target: pd.Series) -> bool:
    words = set(words_of(str(column.name)))
    return words > set(words_of(str(target.name))) and not words & _EARLIER_WORDS


def _gives_away_class(column: pd.Series, target: pd.Series) -> bool:
    """Whether rows with neighbouring values hardly ever differ in their class."""
    labels, names = pd.factorize(target)
    codes, values = pd.factorize(column, sort=True)
    order = np.argsort(codes, kind="stable")
    changes = np.diff(labels[order]) != 0
    chance = 1 - np.square(np.bincount(labels) / len(labels)).sum()
    named = _is_named_after(column, target)
    if column.dtype.kind not in "ifM" or len(values) <= 2 * len(names):
        alike = np.diff(codes[order]) == 0
        # Classes that are seen only beside values of their own say nothing either way.
        varied = len(set(labels[order][1:][alike])) > 1
        limit = 0.2 if named else _SLIPS
        return bool(alike.mean() > 0.5 and varied and changes[alike].mean() <= limit * chance)
    surplus = (changes.sum() - (len(names) - 1)) / len(changes)
    if named or len(column) > _FEW_ROWS:
        return bool(surplus <= (0.1 if named else _SLIPS) * chance)
    return bool(surplus <= _SLIPS / 2 * chance) and not _are_natural_clusters(column, target)


def _are_natural_clusters(column: pd.Series, target: pd.Series) -> bool:
    """In a small sample an honest measurement can part the classes, as petals do two irises.

    A target that was cut from the column leaves no gap, and a copy of it has next to no spread.
    """
    if column.dtype.kind == "M" or column.isna().any():
        return False
    groups = column.groupby(target).agg(["mean", "std"]).sort_values("mean")
    distance = (groups["mean"].diff() / groups["std"].rolling(2).sum()).max()
    return bool((groups["std"] > 0).all() and 2 < distance < 4.5)


def _gives_away_number(column: pd.Series, target: pd.Series) -> bool:
    """Whether the column is the target on another scale, or cut into bands."""
    if _EARLIER_WORDS.intersection(words_of(str(column.name))):
        return False
    known = column.notna()
    if column.dtype.kind in "if" and known.sum() >= 20:
        pair = pd.DataFrame({"column": column[known], "target": target[known]})
        agreement = np.fmax(*(abs(one.corr().to_numpy()[0, 1]) for one in (pair, pair.rank())))
        if agreement >= (0.98 if _is_named_after(column, target) else 0.998):
            return True
    bands = target.groupby(column).agg(["min", "max", "size"]).sort_values(["min", "max"])
    apart = (bands["max"].to_numpy()[:-1] < bands["min"].to_numpy()[1:]).all()
    return bool(apart and len(bands) <= known.sum() / 10 and (bands["size"] >= 5).sum() > 1)


def _parts_of(target: pd.Series, numbers: pd.DataFrame) -> list[str]:
    """The columns of which the target is exactly a sum, difference, product or ratio."""
    whole = numbers.loc[:, numbers.notna().mean() > 0.5].dropna().head(2000)
    known = target.loc[whole.index]
    scales = [(whole, known)]
    if (known > 0).all():
        scales.append((np.log(whole.loc[:, (whole > 0).all()]), np.log(known)))  # type: ignore[arg-type]
    for columns, values in scales:
        if 1 < columns.shape[1] < len(columns) / 2:
            matrix, wanted = columns.to_numpy(float), values.to_numpy(float)
            weights = np.linalg.lstsq(matrix, wanted)[0].round().clip(-1, 1)
            if np.abs(matrix @ weights - wanted).max() < 1e-3 * wanted.std():
                return list(columns.columns[weights != 0])
    return []
