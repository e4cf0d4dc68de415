"""Rows that belong together, such as one patient's visits, in a table whose task names no group.

Split by row, such a table scores how well a model recognises its subjects.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from evigraph.tasks.categories import Codes
from evigraph.tasks.id_parts import packed_parts, shared_parts
from evigraph.tasks.leaks import is_named_as_id, is_prose
from evigraph.tasks.occasions import runs_of
from evigraph_analysis.results import Floats
from evigraph_sandbox.tables.splits import FEWEST_UNITS

NEAR_COPIES = "near copies"
"""The name of the group where no column tells it."""
PART_OF = "part of "

_MOST_COMPARED = 50
_MOST_PAIRS = 20_000
_MOST_DISTANCES = 4_000_000
_FEWEST_REPEATS = 20
_FINE = 30
"""Among fewer distinct values than this, rows are close by chance."""


class _Pairs(NamedTuple):
    """Rows with one value of a column, and rows with neighbouring values."""

    same: Codes
    neighbouring: Codes

    def against_chance(self) -> "_Pairs":
        return _Pairs(self.same, np.array([self.same[0], np.roll(self.same[1], 1)]))

    def likeness(self, column: pd.Series) -> float:
        """1 if the first never differ in `column`, and 0 if they differ as much as the second.

        Neighbouring values of a measurement have like rows. Those of an identifier do not.
        """
        within, between = (_distances(column, pairs).mean() for pairs in self)
        return float(1 - within / between) if between else 0.0


def find_subjects(
    columns: pd.DataFrame, target: pd.Series, kept: Collection[str], timed: bool
) -> pd.Series | None:
    """Each row's subject: one of `columns` that is not `kept`, a part or runs of one, or copies."""
    varied = columns.loc[:, columns.nunique() > 1].iloc[:, :_MOST_COMPARED]
    others = pd.DataFrame({name: _comparable(column) for name, column in varied.items()})
    outcome = _comparable(target)
    scores = {
        str(name): score
        for name, column in columns.items()
        if name not in kept and (score := _score(column, others, outcome, timed))
    }
    best = max(scores, key=lambda name: (is_named_as_id(name), scores[name]), default=None)
    if best and (timed or not _is_measurement(columns[best])):
        return columns[best]
    parts = [
        part.rename(f"{PART_OF}{name}")
        for name, column in columns.items()
        if name not in kept
        for part in _parts(column, outcome)
        # The name vouches for the whole identifier only. With `time`, nothing else makes groups.
        if _score(part.rename(str(name) if timed else ""), others, outcome, timed)
        and _is_recognisable(part, others.drop(columns=[name], errors="ignore"), outcome)
    ]
    parts = parts or [
        runs
        for name in varied
        if name not in kept
        and (runs := runs_of(str(name), varied)) is not None
        and runs.name not in kept
        and _score(runs.rename(""), others, outcome, timed)
        and _is_recognisable(runs, others.drop(columns=[name]), outcome)
    ]
    if parts or timed:
        # A subject, and not each of its sessions.
        return min(parts, key=lambda part: part.nunique(), default=None)
    copies = _near_copies(others.loc[:, others.nunique() >= _FINE].select_dtypes(float), outcome)
    return columns[best] if best and copies is None else copies


def is_label(subjects: pd.Series) -> bool:
    """Whether it only names them. A height that is one for each subject is a feature as well."""
    if is_named_as_id(str(subjects.name)) or subjects.dtype.kind not in "if":
        return True
    return (
        not _is_measurement(subjects) and subjects.max() - subjects.min() < 1.2 * subjects.nunique()
    )


def _parts(column: pd.Series, target: pd.Series) -> Iterator[pd.Series]:
    """Of a column that names the rows."""
    is_text = column.dtype == "str" and not is_prose(column)
    is_whole = column.dtype.kind in "if" and not _is_measurement(column)
    if (is_text or is_whole) and column.nunique() > len(column) / 2:
        yield from packed_parts(column)
        if is_text:
            yield from shared_parts(column, lambda sample: _shares_target(sample, target))


def _shares_target(part: pd.Series, target: pd.Series) -> bool:
    return _pairs(pd.factorize(part)[0]).against_chance().likeness(target.loc[part.index]) > 0.2


def _is_recognisable(part: pd.Series, others: pd.DataFrame, target: pd.Series) -> bool:
    """Whether rows that share it are more alike than their targets explain.

    Those of one class are not, nor those of a batch that holds one class.
    """
    by_target = target.groupby(part).mean().rank(method="first") - 1
    pairs = _pairs(part.map(by_target).fillna(-1).to_numpy().astype(np.int64))
    if target.dtype.kind != "f":
        one_class = _distances(target, pairs.neighbouring) == 0
        if not one_class.any():
            return False
        pairs = _Pairs(*(each[:, one_class] for each in pairs))
    likeness = [pairs.likeness(other) for _, other in others.items()] or [0]
    return bool(np.mean(likeness) > 0.2 or max(likeness) > 0.7)


def _is_measurement(column: pd.Series) -> bool:
    return column.dtype.kind == "f" and bool((column % 1 > 0).any())


def _comparable(column: pd.Series) -> pd.Series:
    """Ranks from 0 to 1 for numbers and dates, and a whole number for each category."""
    if column.dtype.kind in "ifM":
        return column.rank(pct=True).fillna(0.5).astype(float)
    return pd.Series(pd.factorize(column)[0], column.index)


def _distances(column: pd.Series, pairs: Codes) -> Floats:
    first, second = column.to_numpy()[pairs]
    found: Floats = np.square(first - second) if column.dtype.kind == "f" else first != second
    return found


def _pairs(codes: Codes) -> _Pairs:
    # The same shuffle each time, so that the order of the rows is no evidence of anything.
    random = np.random.default_rng(0)
    rows = random.permutation(np.flatnonzero(codes >= 0))
    rows = rows[np.argsort(codes[rows], kind="stable")]
    sizes = np.bincount(codes[rows])
    starts = sizes.cumsum() - sizes
    # Each value counts alike, so that one common value, such as 0, decides nothing.
    values = random.choice(np.flatnonzero(sizes > 1), min(_MOST_PAIRS, 4 * len(rows)))
    first = random.integers(sizes[values])
    second = (first + random.integers(1, sizes[values])) % sizes[values]
    beside = np.where(values > 0, values - 1, 1)
    third = starts[beside] + random.integers(sizes[beside])
    own = rows[starts[values] + first]
    return _Pairs(np.array([own, rows[starts[values] + second]]), np.array([own, rows[third]]))


def _score(column: pd.Series, others: pd.DataFrame, target: pd.Series, timed: bool) -> float:
    """How much a row resembles others with its value. It is 0 unless the values are subjects."""
    named, codes = is_named_as_id(str(column.name)), pd.factorize(column, sort=True)[0]
    sizes = np.bincount(codes[codes >= 0])
    repeats = sizes.sum() - len(sizes)
    if column.dtype.kind == "M" or len(sizes) < 3 or (codes < 0).mean() > 0.2:
        return 0
    if repeats < max(_FEWEST_REPEATS, 0.02 * len(codes)) or sizes.max() > len(codes) / 3:
        return 0
    # Measurements tie now and then, and most often in rows that are alike.
    ties = column.dtype.kind in "if" and repeats < len(codes) / 4
    if not named and (ties or (sizes > 1).sum() < FEWEST_UNITS):
        return 0
    pairs = _pairs(codes)
    # Subjects may be numbered class by class, so that neighbours are alike too.
    outcome, shared = pairs.likeness(target), pairs.against_chance().likeness(target)
    is_fixed, in_blocks = shared > 0.99, (np.diff(codes) != 0).sum() < len(sizes)
    if not (named or in_blocks or shared > 0.3):
        return 0
    rest = [pairs.likeness(other) for name, other in others.items() if name != column.name]
    features = float(np.mean(rest or [0]))
    if timed or len(sizes) < FEWEST_UNITS:
        # A forecast for subjects that are known already is fair, unless their target is fixed.
        found = named and is_fixed
    elif named:
        found = len(sizes) > 50 or shared > 0.1 or features > 0.5
    elif in_blocks and is_label(column) and _has_occasions(codes, others):
        found = True
    elif len(sizes) < sizes.mean():
        # A few large groups are an ordinary category, unless their rows are all but the same.
        found = (is_fixed and outcome > 0.9) or (shared > 0.3 and features > 0.9)
    else:
        is_regular = in_blocks or sizes.min() == sizes.max()
        found = outcome > (0.3 if is_regular else 0.9) or (shared > 0.3 and features > 0.5)
    if not found or _restates(column, target):
        return 0
    return max(features, 0) + max(shared, 0.01)


def _has_occasions(codes: Codes, others: pd.DataFrame) -> bool:
    """Whether a column, such as the week, has the same few values once in each group."""
    few = others.loc[:, others.nunique() <= np.bincount(codes + 1).max()]
    return any(not pd.DataFrame({0: codes, 1: few[name]}).duplicated().any() for name in few)


def _restates(column: pd.Series, target: pd.Series) -> bool:
    """Whether it is the target under other names, on another scale, or cut into bands."""
    if target.dtype.kind != "f":
        return column.nunique() <= 1.5 * target.nunique()
    bands = target.groupby(column).agg(["min", "max"]).sort_values(["min", "max"])
    if not (bands["max"].to_numpy()[:-1] < bands["min"].to_numpy()[1:]).all():
        return False
    is_ordered = bands.index.is_monotonic_increasing or bands.index.is_monotonic_decreasing
    return is_ordered or bool((bands["min"] < bands["max"]).any())


def _gap(points: pd.DataFrame) -> float | None:
    """A distance at which rows have met their copies and not yet the other rows.

    Among independent rows, the count of neighbours grows ever more slowly with the distance.
    Among copies it stalls, and then grows again.
    """
    from scipy.spatial.distance import cdist

    rows = len(points)
    sample = points.sample(min(rows, max(_MOST_DISTANCES // rows, 50)), random_state=0)
    radii = np.geomspace(1e-3, 1, 74) * np.sqrt(points.shape[1])
    pairs = np.histogram(cdist(sample, points), [0, *radii])[0].cumsum() - len(sample)
    growth = np.log(np.maximum(pairs[2:], 1) / np.maximum(pairs[:-2], 1))
    later = np.maximum.accumulate(growth[::-1])[::-1]
    # Had it not stalled, this many pairs would have been added, give or take their root.
    expected = pairs[:-2] * np.expm1(later)
    # Rounded values leave a gap around each of them, which sets no rows apart.
    step = max(np.square(column.value_counts(normalize=True)).sum() for _, column in points.items())
    stalls = np.flatnonzero(
        (growth < later / 2)
        & (radii[1:-1] > 3 * step)
        & (expected - (pairs[2:] - pairs[:-2]) > 7 * np.sqrt(expected))
        & (pairs[:-2] > len(sample) / 10)
        & (pairs[:-2] < len(sample) * rows / FEWEST_UNITS / 2)
    )
    return float(radii[1:-1][stalls[np.argmin(growth[stalls])]]) if len(stalls) else None


def _near_copies(ranks: pd.DataFrame, target: pd.Series) -> pd.Series | None:
    """Small clusters of rows, far apart for their size, whose targets are alike."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree
    from scipy.special import ndtri

    rows = len(ranks)
    # Ranks alone would stretch the crowded middle of a column, and copies there with it.
    points = pd.DataFrame(ndtri(ranks.to_numpy() - 0.5 / rows) / np.sqrt(12), ranks.index)
    if points.shape[1] < 2 or not (radius := _gap(points)):
        return None
    near = KDTree(points).query_pairs(radius, output_type="ndarray").T
    lengths = np.linalg.norm(np.subtract(*points.to_numpy()[near]), axis=1)
    # The longest links may chain many subjects into one.
    for share in (1, 0.9, 0.8, 0.7):
        short = near[:, lengths <= share * radius]
        links = coo_array((np.ones(short.shape[1]), tuple(short)), shape=(rows, rows))
        clusters = connected_components(links, directed=False)[1]
        if (sizes := np.bincount(clusters)).max() <= rows / 5:
            break
    if (sizes > 1).sum() < FEWEST_UNITS or sizes.max() > rows / 5:
        return None
    if _pairs(clusters).against_chance().likeness(target) < 0.3:
        return None
    # Well separated classes are tight clusters too, and a split by class could predict none.
    large = sizes >= np.median(sizes[clusters]) / 2
    if target.dtype.kind != "f" and _restates(pd.Series(clusters[large[clusters]]), target):
        return None
    return pd.Series(clusters, points.index, name=NEAR_COPIES)
