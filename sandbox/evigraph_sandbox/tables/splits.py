"""Which rows train and which are scored. Units (groups, or else rows) are never divided."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evigraph_sandbox.tables.layout import LATE_SHARE, Layout, TableError

Stage = Literal["pilot", "full"]
Mask = NDArray[np.bool_]
Codes = NDArray[np.intp]

FEWEST_UNITS = 10


class Splitter:
    def __init__(self, frame: pd.DataFrame, layout: Layout, classes: Codes | None) -> None:
        """`classes` are numbered from the most common."""
        self.layout = layout
        self.units = _units(frame, layout)
        count = int(self.units.max()) + 1
        if count < FEWEST_UNITS:
            raise TableError(
                f'"{layout.group}" has {count} groups, and splitting by group needs {FEWEST_UNITS}'
            )
        self.strata = np.zeros(count, np.intp)
        if classes is not None:
            # A group goes with its rarest class, so that each side gets some of that class.
            np.maximum.at(self.strata, self.units, classes)
        self.held_back = np.zeros(count, bool)
        if layout.pilot_share:
            every = np.ones(count, bool)
            self.held_back = self._draw(every, layout.pilot_share, np.random.default_rng(0))
        if layout.time:
            self.times = _ranks(frame[layout.time])
            self.starts = np.full(count, len(frame))
            np.minimum.at(self.starts, self.units, self.times)

    def split(self, stage: Stage, seed: int, seeds: tuple[int, ...]) -> tuple[Mask, Mask]:
        """The training rows and the test rows of one of a stage's seeds."""
        if self.layout.time:
            return self._rolling(stage, seeds.index(seed), len(seeds))
        is_apart = stage == "pilot" and self.layout.pilot_share > 0
        pool = self.held_back if is_apart else ~self.held_back
        test = self._draw(pool, self.layout.test_fraction, np.random.default_rng([1, seed % 2**64]))
        train = ~test & pool if is_apart else ~test
        return train[self.units], test[self.units]

    def _draw(self, pool: Mask, share: float, random: np.random.Generator) -> Mask:
        """That share of each stratum, leaving some on both sides where it has two units."""
        drawn = np.zeros_like(pool)
        for stratum in np.unique(self.strata[pool]):
            members = np.flatnonzero(pool & (self.strata == stratum))
            size = min(max(round(share * len(members)), 1), len(members) - 1)
            drawn[random.choice(members, size, replace=False)] = True
        return drawn

    def _rolling(self, stage: Stage, position: int, windows: int) -> tuple[Mask, Mask]:
        """Score the units that start in one window, having trained on all that came before it."""
        moments = np.unique(self.starts)
        turn = round(len(moments) * (1 - LATE_SHARE))
        tiled = moments[turn // 2 : turn] if stage == "pilot" else moments[turn:]
        if len(tiled) < windows:
            what = f'groups of "{self.layout.group}" start' if self.layout.group else "rows fall"
            raise TableError(
                f'{what} at {len(moments)} distinct values of "{self.layout.time}", '
                f"which is too few for {windows} rolling origins"
            )
        window = np.array_split(tiled, windows)[position]
        return self.times < window[0], np.isin(self.starts, window)[self.units]


def _units(frame: pd.DataFrame, layout: Layout) -> Codes:
    if layout.copies_together:
        return pd.factorize(pd.util.hash_pandas_object(frame[list(layout.features)], index=False))[
            0
        ]
    if layout.group is None:
        return np.arange(len(frame))
    # Rows with no group might belong together, so they stay together.
    return pd.factorize(frame[layout.group], use_na_sentinel=False)[0]


def _ranks(times: "pd.Series[float]") -> Codes:
    if missing := int(times.isna().sum()):
        raise TableError(
            f'"{times.name}" is empty in {missing} rows, so they have no place in time'
        )
    return pd.factorize(times, sort=True)[0]
