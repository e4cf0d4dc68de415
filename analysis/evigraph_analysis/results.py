"""Results in columns, in one order whatever the order they came in."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from evigraph_analysis.expressions.tree import FAILURE_RATE, Statistic, describe, literal
from evigraph_analysis.levels import Levels, as_number
from evigraph_analysis.scaling import scale_of
from evigraph_analysis.tuning import is_chosen, numbered
from evigraph_events.errors import InputError
from evigraph_events.messages import listing
from evigraph_events.study import Design, Tuning
from evigraph_events.values import Condition, Level, Value

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

FAILED = "failed"


class Sample(NamedTuple):
    """The values that one statistic is taken over, sorted by condition."""

    rows: Integers
    values: Floats
    conditions: Integers
    replicates: Integers
    """For each value, the number of its seed or unit."""
    against: Floats | None = None
    """For a slope or a correlation, the other value of each row."""


class _Stored(Value, frozen=True, omit_defaults=True):
    factors: tuple[str, ...]
    keys: tuple[tuple[str, tuple[Level, ...], bytes], ...]
    metrics: tuple[tuple[str, bytes], ...]
    failed: bytes
    texts: dict[str, list[str | None]] = {}
    curves: dict[str, list[bytes]] = {}
    tuning: Tuning | None = None
    is_joint: bool = False


@dataclass(frozen=True, eq=False)
class Results:
    """One row for each cell, or for each unit of each cell. A missing value is NaN."""

    factors: dict[str, tuple[Level, ...]]
    labels: dict[str, tuple[Level, ...]]
    """What the codes stand for: of each factor, then `seed`, then the unit if there is one."""
    codes: dict[str, Integers]
    metrics: dict[str, Floats]
    failed: NDArray[np.bool_]
    texts: dict[str, list[str | None]] = field(default_factory=dict)
    """Each of the design's labels, row by row."""
    curves: dict[str, list[Floats]] = field(default_factory=dict)
    """Row by row. A failed cell's is empty."""
    tuning: Tuning | None = None
    is_joint: bool = False
    """They are of several experiments."""

    @classmethod
    def from_rows(cls, design: Design, rows: Iterable[Mapping[str, Any]]) -> Self:
        rows = list(rows)
        names = (*design.factors, "seed", design.unit, *design.returned, FAILED)
        return cls.from_columns(design, {name: [row.get(name) for row in rows] for name in names})

    @classmethod
    def from_columns(cls, design: Design, columns: Mapping[str, Any]) -> Self:
        """Each column is a list or an array. Raises `InputError` for two rows of one cell."""
        keys = dict.fromkeys((*design.factors, "seed", design.unit))
        if absent := [name for name in (*keys, *design.returned) if name not in columns]:
            raise InputError(f"the results have no column {listing(absent)}")
        labels, codes = {}, {}
        for name in keys:
            labels[name], codes[name] = _coded(name, columns[name], design.factors.get(name))
        order = np.lexsort(list(codes.values())[::-1])
        failed = np.zeros(len(order), dtype=bool)
        if FAILED in columns and FAILED not in (*keys, *design.metrics):
            failed = np.asarray(columns[FAILED], dtype=bool)[order]
        scores = design.on_failure if isinstance(design.on_failure, dict) else {}
        metrics = {}
        for name in design.metrics:
            values = np.asarray(columns[name], dtype=np.float64)[order]
            values[failed] = scores.get(name, math.nan)
            metrics[name] = np.where(np.isfinite(values), values, math.nan)
        codes = {name: column[order] for name, column in codes.items()}
        texts = {
            name: [None if (text := columns[name][row]) is None else str(text) for row in order]
            for name in design.labels
        }
        curves = {
            name: [np.array(columns[name][row] or (), dtype="<f8") for row in order]
            for name in design.curves
        }
        results = cls(
            dict(design.factors),
            labels,
            codes,
            metrics,
            failed,
            texts,
            curves,
            design.tuning,
            bool(design.parts),
        )
        if len(repeats := np.flatnonzero(~results._starts(keys))):
            named = dict.fromkeys(describe(results.key(row, keys)) for row in repeats[:5])
            raise InputError(f"more than one row for {'; '.join(named)}; keep one for each")
        return results

    def encode(self) -> bytes:
        keys = tuple((k, self.labels[k], v.astype("<u4").tobytes()) for k, v in self.codes.items())
        metrics = tuple((k, v.astype("<f8").tobytes()) for k, v in self.metrics.items())
        failed = np.packbits(self.failed).tobytes()
        curves = {name: [row.tobytes() for row in rows] for name, rows in self.curves.items()}
        stored = _Stored(
            tuple(self.factors),
            keys,
            metrics,
            failed,
            self.texts,
            curves,
            self.tuning,
            self.is_joint,
        )
        return msgspec.json.encode(stored)

    @classmethod
    def decode(cls, data: bytes) -> Self:
        stored = msgspec.json.decode(data, type=_Stored)
        labels = {name: levels for name, levels, _ in stored.keys}
        codes = {name: np.frombuffer(raw, "<u4").astype(np.int64) for name, _, raw in stored.keys}
        metrics = {name: np.frombuffer(raw, "<f8") for name, raw in stored.metrics}
        failed = np.unpackbits(np.frombuffer(stored.failed, np.uint8), count=len(codes["seed"]))
        factors = {name: labels[name] for name in stored.factors}
        curves = {k: [np.frombuffer(raw, "<f8") for raw in v] for k, v in stored.curves.items()}
        return cls(
            factors,
            labels,
            codes,
            metrics,
            failed.astype(bool),
            stored.texts,
            curves,
            stored.tuning,
            stored.is_joint,
        )

    def __len__(self) -> int:
        return len(self.failed)

    def columns(self) -> dict[str, list[Any]]:
        """All but curves. None is a missing value, and there is `failed` if any cell failed."""
        columns = {
            name: np.array(self.labels[name], dtype=object)[codes].tolist()
            for name, codes in self.codes.items()
        }
        for name, values in self.metrics.items():
            columns[name] = np.ma.masked_invalid(values).tolist()
        columns |= {name: list(texts) for name, texts in self.texts.items()}
        if self.tuning:
            is_best = np.isin(np.arange(len(self)), self.chosen_rows(()))
            columns.setdefault("chosen", is_best.tolist())
        if self.failed.any():
            columns.setdefault(FAILED, self.failed.tolist())
        return columns

    def as_rows(self) -> list[dict[str, Any]]:
        """What `from_rows` takes, curves included."""
        curves = {name: [row.tolist() for row in rows] for name, rows in self.curves.items()}
        columns = self.columns() | curves
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    @property
    def unit(self) -> str:
        return next(reversed(self.codes))

    def key(self, row: int | np.integer[Any], names: Iterable[str]) -> Condition:
        return {name: self.labels[name][self.codes[name][row]] for name in names}

    def counts_cells(self, metric: str) -> bool:
        """Whether this is the built-in failure rate, which has one value for each cell."""
        return metric == FAILURE_RATE and metric not in self.metrics

    def column(self, metric: str) -> Floats:
        """A label's values are numbers that stand for its texts."""
        if metric in self.texts:
            return self._text_codes[metric]
        if metric in self.factors:
            return np.array(list(map(as_number, self.labels[metric])), float)[self.codes[metric]]
        return self._failure_rate if self.counts_cells(metric) else self.metrics[metric]

    def rows(self, filters: Sequence[tuple[str, Level]]) -> Integers:
        """The rows at these levels, in order. The work is in proportion to their conditions."""
        starts, ends = self._conditions
        if filters and len(filters) == len(self.factors):
            levels = dict(filters)
            key = tuple(known.index(levels[factor]) for factor, known in self._levels.items())
            return np.arange(*self._spans.get(key, (0, 0)))
        chosen = None
        for factor, level in filters:
            code = self._levels[factor].index(level)
            if chosen is None:
                chosen = np.flatnonzero(self._condition_codes[factor] == code)
            else:
                chosen = chosen[self._condition_codes[factor][chosen] == code]
        if chosen is not None:
            starts, ends = starts[chosen], ends[chosen]
        sizes = ends - starts
        offsets: Integers = np.repeat(starts - (sizes.cumsum() - sizes), sizes)
        return offsets + np.arange(len(offsets))

    def chosen_rows(self, filters: Sequence[tuple[str, Level]], swept: str = "") -> Integers:
        """The rows at these levels, with each tuned factor that they leave open at its best."""
        rows, held = self.rows(filters), {swept, *dict(filters)}
        if not self.tuning or held.issuperset(self.tuning.over):
            return rows
        apart = [x for x in (*self.factors, "seed") if x in held or x not in self.tuning.over]
        contests = numbered([self.codes[name][rows] for name in apart], len(rows))
        cells = numbered([self.condition_numbers[rows], self.codes["seed"][rows]], len(rows))
        sign = -1 if self.tuning.direction == "minimize" else 1
        chosen = is_chosen(contests, cells, sign * self.metrics[self.tuning.by][rows])
        rows = rows[chosen]
        return rows[np.argsort(contests[chosen], kind="stable")]

    def sample(self, statistic: Statistic) -> Sample:
        x, counts_cells = statistic.x, self.counts_cells(statistic.metric)
        swept = x.name if x else ""
        rows = (
            self.rows(statistic.filters)
            if counts_cells
            else self.chosen_rows(statistic.filters, swept)
        )
        for name in statistic.names:
            rows = rows[~np.isnan(self.column(name)[rows])]
        if statistic.without:
            rows = rows[~np.isin(rows, np.frombuffer(statistic.without, np.int64))]
        is_tuned = self.tuning and not counts_cells and swept not in self.tuning.over
        return Sample(
            rows,
            _logged(self.column(statistic.metric)[rows], statistic.log),
            (self.untuned_numbers if is_tuned else self.condition_numbers)[rows],
            self.codes["seed" if counts_cells else self.unit][rows],
            _logged(self.column(x.name)[rows], x.log) if x else None,
        )

    def seeds_tried(self, statistic: Statistic) -> int:
        """By the condition that has the fewest, failed cells included."""
        rows = self.rows(statistic.filters)
        cells = self.condition_numbers[rows[self.cell_starts[rows]]]
        return int(np.unique_counts(cells).counts.min()) if len(cells) else 0

    def curves_at(self, name: str, condition: Condition) -> Floats:
        """A row for each, cut to the shortest: those that went on would be of other seeds."""
        rows = self.chosen_rows(tuple(condition.items()))
        curves = [self.curves[name][row] for row in rows[~self.failed[rows]]]
        length = min(map(len, curves), default=0)
        return np.array([curve[:length] for curve in curves]).reshape(len(curves), length)

    def mean_curve(self, name: str, condition: Condition) -> Floats:
        if not (values := self.curves_at(name, condition)).size:
            return np.empty(0)
        scale = scale_of(values)
        return np.asarray(np.mean(values / scale, axis=0) * scale)

    @cached_property
    def condition_numbers(self) -> Integers:
        return np.cumsum(self._starts(self.factors), dtype=np.int64) - 1

    @property
    def untuned(self) -> list[str]:
        return [x for x in self.factors if not self.tuning or x not in self.tuning.over]

    @cached_property
    def untuned_numbers(self) -> Integers:
        """Like `condition_numbers`, and the same for all the settings that tuning chooses among."""
        if not self.tuning:
            return self.condition_numbers
        return numbered([self.codes[name] for name in self.untuned], len(self))

    @cached_property
    def is_complete(self) -> bool:
        """Whether every condition that has a row has every value of every replicate."""
        replicates = math.prod(len(self.labels[name]) for name in {"seed", self.unit})
        return len(self) == len(self._conditions[0]) * replicates and not any(
            np.isnan(values).any() for values in self.metrics.values()
        )

    @cached_property
    def cell_starts(self) -> NDArray[np.bool_]:
        """Which rows are the first of their cell."""
        return self._starts((*self.factors, "seed"))

    @cached_property
    def _conditions(self) -> tuple[Integers, Integers]:
        starts = np.flatnonzero(self._starts(self.factors))
        return starts, np.append(starts[1:], len(self))[: len(starts)]

    @cached_property
    def _condition_codes(self) -> dict[str, Integers]:
        return {factor: self.codes[factor][self._conditions[0]] for factor in self.factors}

    @cached_property
    def _spans(self) -> dict[tuple[int | None, ...], tuple[int, int]]:
        keys = zip(*(codes.tolist() for codes in self._condition_codes.values()), strict=True)
        spans = zip(*(edges.tolist() for edges in self._conditions), strict=True)
        return dict(zip(keys, spans, strict=True))

    @cached_property
    def _text_codes(self) -> dict[str, Floats]:
        def coded(texts: list[str | None]) -> Floats:
            code = {text: math.nan if text is None else row for row, text in enumerate(texts)}
            return np.array([code[text] for text in texts], dtype=np.float64)

        return {name: coded(texts) for name, texts in self.texts.items()}

    @cached_property
    def _levels(self) -> dict[str, Levels]:
        return {factor: Levels(levels) for factor, levels in self.factors.items()}

    @cached_property
    def _failure_rate(self) -> Floats:
        return np.where(self.cell_starts, self.failed, math.nan)

    def _starts(self, names: Iterable[str]) -> NDArray[np.bool_]:
        """Which rows differ from the one before in any of these columns."""
        starts = np.zeros(len(self), dtype=bool)
        starts[:1] = True
        for name in names:
            starts[1:] |= self.codes[name][1:] != self.codes[name][:-1]
        return starts


def _logged(values: Floats, log: bool) -> Floats:
    with np.errstate(all="ignore"):
        return np.log(values) if log else values


def _coded(
    name: str, column: Any, levels: tuple[Level, ...] | None
) -> tuple[tuple[Level, ...], Integers]:
    values = column.tolist() if hasattr(column, "tolist") else column
    seen = {x: x.item() if isinstance(x, np.generic) else x for x in dict.fromkeys(values)}
    if levels is None:
        levels = tuple(sorted(seen.values(), key=lambda x: (x is None, isinstance(x, str), x)))
    known = Levels(levels)
    code = {value: known.index(plain) for value, plain in seen.items()}
    if strangers := [literal(seen[value]) for value, index in code.items() if index is None]:
        raise InputError(
            f"the results have {name} {listing(strangers)}, which the task does not list; "
            f"it has {listing(map(literal, levels))}"
        )
    return levels, np.fromiter(map(code.__getitem__, values), np.int64, len(values))
