"""Rows that belong together, such as one patient's visits, in a table whose task names no group.

Split by row, such a table scores how well a model recognises its subjects.
"""

import itertools
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from evigraph.tasks.categories import Codes
from evigraph.tasks.id_parts import packed_parts, shared_parts
from evigraph.tasks.leaks import is_named_as_id, is_prose
from evigraph.tasks.occasions import runs_of
from evigraph.tasks.split_gap import split_gap
from evigraph_analysis.results import Floats
from evigraph_sandbox.tables.splits import FEWEST_UNITS

NEAR_COPIES = "near copies"
"""The name of the group where no column tells it."""
PART_OF = "part of "

_MATTERS = 0.4
"""The least `split_gap` that could change a conclusion."""
_KNOTS = 4
_MOST_COMPARED = 50
_MOST_COMBINED = 8
_MOST_PAIRS = 20_000
_MOST_DISTANCES = 4_000_000
_FEWEST_REPEATS = 20
_FINE = 30
"""Among fewer distinct values than this, rows are close by chance."""


class Subjects(NamedTuple):
    of_rows: pd.Series
    is_certain: bool
    """If not, they may as well be an ordinary category, and the user has to say."""
    gap: float

    @property
    def matters(self) -> bool:
        return self.gap >= _MATTERS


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
    columns: pd.DataFrame,
    target: pd.Series,
    kept: Collection[str],
    left_out: Collection[str],
    timed: bool,
) -> Subjects | None:
    """By a column that is not `kept`, by a part, runs or a pair of such columns, or by copies."""
    varied = columns.loc[:, columns.nunique() > 1]
    features = varied.drop(columns=list(left_out), errors="ignore").iloc[:, :_MOST_COMPARED]
    others = pd.DataFrame({name: _comparable(x) for name, x in features.items()}, target.index)
    outcome = _comparable(target)
    free = varied.drop(columns=list(kept), errors="ignore")
    whole = [
        one
        for name, column in free.items()
        if (one := _judged(column, others, outcome, name in left_out, timed))
    ]
    best = _best(whole)
    if best and best.is_certain and (timed or not _is_measurement(best.of_rows)):
        return best
    # A finer grouping that explains no more than a column does is only that column again.
    to_beat = max(_MATTERS, best.gap + _MATTERS / 2 if best else 0)
    derived = [
        Subjects(groups, True, gap)
        for groups, sources in _derived(free, outcome, timed)
        if groups.name not in kept
        and _repeats(groups)
        and groups.nunique() >= FEWEST_UNITS
        and _shares_target(groups, outcome, 0.99 if timed else 0.3)
        and not _restates(groups, outcome)
        and _is_recognisable(groups, rest := others.drop(columns=sources, errors="ignore"), outcome)
        and (gap := split_gap(groups, rest if len(sources) < 2 else others, outcome)) > to_beat
    ]
    if derived or timed or (best and not best.is_certain):
        return _best(derived) or best
    copies = _near_copies(others.loc[:, others.nunique() >= _FINE].select_dtypes(float), outcome)
    return best if copies is None else Subjects(copies, True, 0)


def _best(found: list[Subjects]) -> Subjects | None:
    """The one that matters most, or a coarser one: a subject, and not each of its sessions."""
    if not found:
        return None
    best = max(found, key=lambda one: (one.is_certain, is_label(one.of_rows), one.gap))
    around = (
        one
        for one in found
        if one.is_certain
        and is_label(one.of_rows)
        and one.of_rows.nunique() >= FEWEST_UNITS
        and one.of_rows.groupby(best.of_rows).nunique().max() == 1
    )
    return min((best, *around), key=lambda one: one.of_rows.nunique())


def _judged(
    column: pd.Series, others: pd.DataFrame, target: pd.Series, is_left_out: bool, timed: bool
) -> Subjects | None:
    named, sizes = is_named_as_id(str(column.name)), column.value_counts()
    is_quantity = column.dtype.kind in "ifM" and not named
    # Measurements tie now and then. One value far commoner than the rest stands for "none".
    is_uneven = (is_quantity and sizes.median() == 1) or (
        not named and sizes.max() > max(len(column) / 5, 3 * sizes.median())
    )
    if len(sizes) < 3 or is_uneven or not _repeats(column):
        return None
    rest = others.drop(columns=[column.name], errors="ignore")
    is_fixed = _shares_target(column, target, 0.9 if is_left_out else 0.99)
    # A forecast for subjects that are known already is fair, unless their target is fixed.
    if timed and not (is_fixed and (named or is_left_out)):
        return None
    gap, are_enough = split_gap(column, rest, target), len(sizes) >= FEWEST_UNITS
    is_recognisable = gap > 0 and _is_recognisable(column, rest, target)
    could_be_few = is_recognisable and len(sizes) >= FEWEST_UNITS / 2
    # A few subjects whose values lie far apart look like bands of the target.
    if _restates(column, target) and not (
        could_be_few and target.dtype.kind == "f" and gap >= _MATTERS
    ):
        return None
    is_identifier = are_enough and (named or sizes.median() == 1)
    if (is_left_out and (is_fixed or is_identifier)) or (is_fixed and (named or not are_enough)):
        return Subjects(column, True, gap)

    has_sign = named or (not _is_measurement(column) and _has_occasions(column, rest))
    if gap > 0 and is_quantity and not (has_sign and is_label(column)):
        # The target follows a quantity along a curve, and jumps from one subject to the next.
        ranks = _comparable(column) * _KNOTS
        curve = pd.DataFrame({knot: ranks.clip(knot) for knot in range(_KNOTS)})
        gap = min(gap, split_gap(column, rest.join(curve), target))
    are_many = are_enough and len(sizes) > 1.5 * sizes.mean()
    if has_sign and are_many and gap > 0:
        return Subjects(column, True, gap)
    if gap < (_MATTERS / 4 if has_sign else _MATTERS):
        return None
    if not is_label(column) and are_many:
        return Subjects(column, True, gap) if is_fixed or is_recognisable else None
    if are_enough and is_label(column):
        return Subjects(column, is_left_out or (is_recognisable and (named or are_many)), gap)
    return Subjects(column, False, gap) if could_be_few and not are_enough else None


def _has_occasions(groups: pd.Series, others: pd.DataFrame) -> bool:
    """Whether they come in blocks, with the same few values, such as weeks, once in each."""
    if (groups != groups.shift()).sum() > groups.nunique():
        return False
    few = others.loc[:, others.nunique() <= groups.value_counts().max()]
    return any(not pd.DataFrame({0: groups, 1: few[name]}).duplicated().any() for name in few)


def is_label(subjects: pd.Series) -> bool:
    """Whether it only names them. A height that is one for each subject is a feature as well."""
    if is_named_as_id(str(subjects.name)) or subjects.dtype.kind not in "ifM":
        return True
    if subjects.dtype.kind == "M" or _is_measurement(subjects):
        return False
    return bool(subjects.max() - subjects.min() < 1.2 * subjects.nunique())


def _repeats(groups: pd.Series) -> bool:
    return groups.count() - groups.nunique() >= max(_FEWEST_REPEATS, 0.02 * len(groups))


def _derived(
    columns: pd.DataFrame, target: pd.Series, timed: bool
) -> Iterator[tuple[pd.Series, list[str]]]:
    """Groupings that no single column spells out, each with the columns that it is made of."""
    labels = []
    for name in columns.columns:
        column = columns[name]
        if timed and not is_named_as_id(name):
            continue
        yield from ((x.rename(f"{PART_OF}{name}"), [name]) for x in _parts(column, target))
        if column.hasnans and column.dropna().is_unique:
            # A spreadsheet names a subject on its first row only.
            yield column.ffill().rename(f"{PART_OF}{name}"), [name]
        if name in columns.columns[:_MOST_COMPARED] and not timed:
            if (runs := runs_of(name, columns.iloc[:, :_MOST_COMPARED])) is not None:
                yield runs, [name]
            labels += [name] if is_label(column) and _repeats(column) else []
    # Each site numbers its own patients.
    finest = sorted(labels, key=lambda name: -columns[name].nunique())[:_MOST_COMBINED]
    for pair in map(sorted, itertools.combinations(finest, 2)):
        yield columns.groupby(pair, dropna=False).ngroup().rename(" and ".join(pair)), pair


def _parts(column: pd.Series, target: pd.Series) -> Iterator[pd.Series]:
    """Of a column that names the rows."""
    is_text = column.dtype == "str" and not is_prose(column)
    is_whole = column.dtype.kind in "if" and not _is_measurement(column)
    if (is_text or is_whole) and column.nunique() > len(column) / 2:
        yield from packed_parts(column)
        if is_text:
            yield from shared_parts(column, lambda sample: _shares_target(sample, target))


def _shares_target(part: pd.Series, target: pd.Series, least: float = 0.2) -> bool:
    pairs = _pairs(pd.factorize(part)[0]).against_chance()
    return pairs.likeness(target.loc[part.index]) > least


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
