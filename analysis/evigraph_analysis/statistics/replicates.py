"""What the replicates say about the noise in a statistic."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from evigraph_analysis.evaluation import Estimates
from evigraph_analysis.expressions.tree import Statistic
from evigraph_analysis.regression import fitted
from evigraph_analysis.results import Floats, Integers
from evigraph_analysis.scaling import scale_of
from evigraph_events.study import Design
from evigraph_events.values import Condition

OVERLAP_MARGIN = 1.5
"""Nadeau and Bengio's term is right for stable learners. For nearest neighbours it leaves 7% of
false claims supported, and half as much again brings that under 5% (bench/verdicts_splits.py)."""


@dataclass(frozen=True)
class Grouped:
    """A sample with one value for each replicate of each condition: the mean of its rows."""

    values: Floats
    sizes: Integers
    """How many rows each value stands for."""
    ids: Integers
    """Equal for values that share their noise: by replicate, and by condition unless paired."""
    conditions: Integers
    """Numbered from zero within the sample."""
    counts: Integers
    """The replicates of each condition."""

    def by_condition(self) -> list[Floats]:
        return np.split(self.values, self.counts.cumsum()[:-1])

    @property
    def deviation(self) -> float:
        return _within(self.values, self.conditions)

    @property
    def steady(self) -> bool:
        """Whether each condition gave the same value every time, but for rounding."""
        firsts = self.values[self.counts.cumsum() - self.counts][self.conditions]
        return bool(np.allclose(self.values, firsts, rtol=1e-13, atol=0))


@dataclass(frozen=True)
class Influence:
    """A mean, and what each independent replicate adds to its error."""

    mean: float
    ids: Integers
    errors: Floats


class Replicates:
    def __init__(self, estimates: Estimates, design: Design) -> None:
        self.estimates = estimates
        self.results = estimates.results
        self.design = design
        self.grouped = cache(self._grouped)
        self.influence = cache(self._influence)
        self.seed_influences = cache(self._seed_influences)
        self.conditions = cache(self._conditions)
        self.is_binary = cache(self._is_binary)
        self.ceiling = cache(self._ceiling)
        self.usual_deviation = cache(self._usual_deviation)
        self.stride = max(len(self.results.labels[name]) for name in ("seed", self.results.unit))

    def unit(self, statistic: Statistic) -> str:
        return "seed" if self.results.counts_cells(statistic.metric) else self.results.unit

    def fewest(self, statistic: Statistic) -> int:
        counts = self.grouped(statistic).counts
        return int(counts.min()) if len(counts) else 0

    def growing(self, statistic: Statistic) -> int:
        """How many there are of what a further look would add: seeds or, with just one, units."""
        is_crossed = self.unit(statistic) != "seed" and self.seeds(statistic) > 1
        return self.seeds(statistic) if is_crossed else self.fewest(statistic)

    def by_replicate(self, statistic: Statistic) -> tuple[Integers, Floats]:
        """Each replicate's id, and its mean over the pooled conditions."""
        group = self.grouped(statistic)
        ids, places, counts = np.unique(group.ids, return_inverse=True, return_counts=True)
        return ids, np.bincount(places, group.values / counts[places]).astype(float)

    def is_share(self, statistic: Statistic) -> bool:
        return statistic.aggregator == "mean" and self.is_binary(statistic.metric)

    def is_steady(self, statistic: Statistic) -> bool:
        """Whether its seeds all gave the same values."""
        others = (Statistic("mean", name, statistic.filters) for name in statistic.names[1:])
        read = [statistic, *(x for x in others if x.metric in self.design.metrics)]
        return self.unit(statistic) == "seed" and all(self.grouped(x).steady for x in read)

    def is_exact(self, statistic: Statistic) -> bool:
        """Whether the task says that it has no noise, and the seeds do not show otherwise."""
        metrics = [self.design.metrics[x] for x in statistic.names if x in self.design.metrics]
        declared = self.design.deterministic or (metrics and all(x.deterministic for x in metrics))
        return bool(declared) and not any(x.timing for x in metrics) and self.is_steady(statistic)

    def test_fraction(self, statistic: Statistic) -> float:
        if not self.design.resplits:
            return self.design.test_fraction or 0.0
        return max(map(self.design.test_fraction_at, self.conditions(statistic)), default=0.0)

    def overlap(self, statistic: Statistic) -> float:
        """Nadeau and Bengio's factor on a variance, for replicates that re-split one data set."""
        fraction, splits = self.test_fraction(statistic), self.grouped(statistic).counts.max()
        return float(1 + OVERLAP_MARGIN * splits * fraction / (1 - fraction))

    def _conditions(self, statistic: Statistic) -> list[Condition]:
        rows = self.estimates.sample(statistic).rows
        firsts = rows[np.unique(self.results.condition_numbers[rows], return_index=True)[1]]
        return [self.results.key(row, self.results.factors) for row in firsts]

    def _grouped(self, statistic: Statistic) -> Grouped:
        sample = self.estimates.sample(statistic)
        keys = sample.conditions * self.stride + sample.replicates
        values, sizes = sample.values, np.ones(len(keys), dtype=np.int64)
        if (np.diff(keys) <= 0).any():
            keys, inverse, sizes = np.unique(keys, return_inverse=True, return_counts=True)
            values = np.bincount(inverse, values) / sizes
        conditions = (np.diff(keys // self.stride, prepend=-1) != 0).cumsum() - 1
        ids = keys % self.stride if self.design.paired else keys
        return Grouped(values, sizes, ids, conditions, np.bincount(conditions))

    def _influence(self, statistic: Statistic, balanced: bool) -> Influence:
        """`balanced` weighs the pooled conditions equally, and not by their rows."""
        if statistic.x:
            return self.jackknife(statistic, self.results.unit)
        group = self.grouped(statistic)
        rows = np.bincount(group.conditions, group.sizes)
        means = np.bincount(group.conditions, group.sizes * group.values) / rows
        weights = np.full(len(rows), 1 / len(rows)) if balanced else rows / rows.sum()
        scales = weights / rows * np.sqrt(group.counts / (group.counts - 1))
        errors = (group.values - means[group.conditions]) * group.sizes * scales[group.conditions]
        if len(rows) == 1:
            return Influence(float(means[0]), group.ids, errors)
        return _summed(float(weights @ means), group.ids, errors)

    def _seed_influences(self, statistic: Statistic, balanced: bool) -> tuple[Influence, ...]:
        """Where units are measured under several seeds: what each seed adds, and each row alone.

        The rows' own noise is in the influence of both units and seeds, and must count once.
        """
        sample, mean = self.estimates.sample(statistic), self.influence(statistic, balanced).mean
        seeds = self.results.codes["seed"][sample.rows]
        if self.unit(statistic) == "seed" or self.seeds(statistic) < 2:
            return ()
        if statistic.x:
            return self.jackknife(statistic, "seed"), Influence(mean, seeds[:0], sample.values[:0])
        conditions = np.unique(sample.conditions, return_inverse=True)[1]
        by_seed, by_unit = (
            np.unique(conditions * self.stride + x, return_inverse=True)[1]
            for x in (seeds, sample.replicates)
        )
        rows = np.bincount(conditions)
        weights = (1 / (len(rows) * rows) if balanced else np.full(len(rows), 1 / rows.sum()))[
            conditions
        ]
        bessel = _bessel(conditions, by_seed)
        errors = _centred(sample.values, conditions) * weights * bessel
        own = _centred(_centred(sample.values, by_unit), by_seed) * weights
        own *= bessel * _bessel(conditions, by_unit)
        ids = self._ids(statistic, "seed")
        return _summed(mean, ids, errors), _summed(mean, ids * self.stride + sample.replicates, own)

    def seeds(self, statistic: Statistic) -> int:
        """The fewest of any condition that has several. 1 if none has."""
        sample = self.estimates.sample(statistic)
        cells = np.unique(sample.conditions * self.stride + self.results.codes["seed"][sample.rows])
        counts = np.unique_counts(cells // self.stride).counts
        return int(counts[counts > 1].min()) if (counts > 1).any() else 1

    def jackknife(self, statistic: Statistic, replicate: str) -> Influence:
        """Of a slope, or of a correlation on Fisher's scale."""
        sample = self.estimates.sample(statistic)
        assert sample.against is not None
        ids, clusters = np.unique(self._ids(statistic, replicate), return_inverse=True)
        fits = fitted(statistic.aggregator, sample.against, sample.values, clusters)
        if statistic.aggregator == "corr":
            fits = np.arctanh(np.clip(fits, -1 + 1e-15, 1 - 1e-15))
        errors = (fits[1:].mean() - fits[1:]) * np.sqrt(1 - 1 / len(ids))
        if statistic.x and statistic.x.name not in self.results.factors:
            # Against a metric, a few extreme rows carry the fit, and a small sample may lack them.
            errors *= np.sqrt(1 + 4 / len(ids))
        return Influence(float(fits[0]), ids, errors)

    def _ids(self, statistic: Statistic, replicate: str) -> Integers:
        sample = self.estimates.sample(statistic)
        codes = self.results.codes[replicate][sample.rows]
        return codes if self.design.paired else sample.conditions * self.stride + codes

    def _is_binary(self, metric: str) -> bool:
        column = self.results.column(metric)
        return bool(((column == 0) | (column == 1) | np.isnan(column)).all())

    def _ceiling(self, metric: str) -> float:
        """A missed tail leaves values under 1 too, so several cells must press against it."""
        column, declared = self.results.column(metric), self.design.metrics.get(metric)
        least, most = np.nanmin(column), float(np.nanmax(column))
        if not declared or declared.timing or least < 0:
            return math.inf
        if declared.direction == "maximize" and most <= 1 and (column > 0.9).sum() > 2:
            return 1.0
        return most if most in (1, 100) and (column == most).sum() > 1 else math.inf

    def _usual_deviation(self, metric: str) -> float:
        """A metric's deviation within a condition, over all the conditions in the results."""
        column = self.results.column(metric)
        known = ~np.isnan(column)
        return _within(column[known], self.results.condition_numbers[known])


def _summed(mean: float, ids: Integers, errors: Floats) -> Influence:
    ids, inverse = np.unique(ids, return_inverse=True)
    return Influence(mean, ids, np.bincount(inverse, errors).astype(float))


def _centred(values: Floats, groups: Integers) -> Floats:
    return values - (np.bincount(groups, values) / np.bincount(groups))[groups]


def _bessel(conditions: Integers, clusters: Integers) -> Floats:
    """For each row, the correction for its condition's number of clusters."""
    counts = np.bincount(conditions[np.unique(clusters, return_index=True)[1]])
    return np.sqrt(counts / np.maximum(counts - 1, 1))[conditions]


def _within(values: Floats, conditions: Integers) -> float:
    """The standard deviation within conditions."""
    counts, scale = np.bincount(conditions), scale_of(values)
    # From the first value, so that equal values have no deviation, even by rounding.
    values = values / scale - values[0] / scale
    deviations = values - (np.bincount(conditions, values) / np.maximum(counts, 1))[conditions]
    freedom = max(len(values) - np.count_nonzero(counts), 1)
    return float(np.sqrt(np.square(deviations).sum() / freedom)) * scale
