"""The metrics and curves in the records of one run."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from evigraph_analysis.records.record import Record
from evigraph_analysis.records.steps import Series, counted_values, one_per_step
from evigraph_events.errors import InputError
from evigraph_events.messages import listing, suggestion
from evigraph_events.study import Steps
from evigraph_events.values import Level


def ending_in(name: str, names: Collection[str]) -> list[str]:
    """The name itself, or else the dotted names that end in it."""
    return [name] if name in names else [x for x in names if x.endswith(f".{name}")]


def logged(
    records: Sequence[Record],
    name: str,
    step: str,
    source: str,
    words: Mapping[str, float] | None = None,
) -> Series:
    """One name's values. With no `step`, each is a step of its own, counted from 1."""
    names = dict.fromkeys(key for record in records for key in record)
    if len(found := ending_in(name, names)) > 1:
        raise InputError(f'"{name}" could mean {listing(found)} in {source}; give one as `name`')
    if not found:
        near = suggestion(name, names)
        raise InputError(f'{source} has no "{name}"{near}; it has {listing(names) or "nothing"}')
    column = found[0]
    rows = [record for record in records if record.get(column) is not None]
    values = [_number(row[column], column, source, words or {}) for row in rows]
    steps = [
        _step(row, column, step, source) if step else place for place, row in enumerate(rows, 1)
    ]
    return Series(np.zeros(len(rows), np.int64), np.array(steps, float), np.array(values, float))


def values_that_count(
    series: Mapping[str, Series], rule: Steps | None, source: str
) -> dict[str, float]:
    """Of one run. With no rule, a metric may have only one value."""
    if rule is None:
        for name, each in series.items():
            if len(np.unique(each.values)) > 1:
                raise InputError(
                    f'{source} has {len(each.values):,} values of "{name}"; say which counts, with'
                    " `at: last` or `at: {best: METRIC}`"
                )
    elif rule.best and not rule.column:
        count = len(series[rule.best].values)
        for name, each in series.items():
            if len(each.values) != count:
                raise InputError(
                    f'{source} has {count:,} values of "{rule.best}" and {len(each.values):,} of'
                    f' "{name}"; name what numbers the steps in `step`'
                )
    counted = counted_values(series, rule or Steps(), 1, lambda _: source)
    for name, (steps, _) in counted.items():
        if np.isnan(steps[0]) and not np.isnan(series[name].steps).all():
            raise InputError(f'{source} has no "{name}" at the step that counts')
    return {name: float(each.values[0]) for name, each in counted.items()}


def read_curve(
    records: Sequence[Record], name: str, step: str, source: str
) -> tuple[list[float], list[float]]:
    """The steps in order, and the value at each."""
    series = logged(records, name, step, source)
    stepped = series.where(~np.isnan(series.steps))
    curve = one_per_step(stepped, name, Steps(step), lambda _: source)
    return curve.steps.tolist(), curve.values.tolist()


def _step(record: Record, column: str, step: str, source: str) -> float:
    """`val.loss` goes with `val.epoch`, and otherwise with the `epoch` of what encloses it."""
    parts = column.split(".")
    nearest = (".".join([*parts[:size], step]) for size in reversed(range(len(parts))))
    key = next((key for key in nearest if record.get(key) is not None), None)
    return _number(record[key], key, source, {}) if key else np.nan


def _number(value: Level, name: str, source: str, words: Mapping[str, float]) -> float:
    try:
        return words[str(value)] if str(value) in words else float(value)  # type: ignore[arg-type]
    except ValueError:
        raise InputError(
            f'{source}: "{name}" is "{value}", which is not a number; if it stands for'
            " one, say so in the metric's `values`"
        ) from None
