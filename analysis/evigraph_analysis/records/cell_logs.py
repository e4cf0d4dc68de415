"""A cell's metrics and curves, from what it printed and the files that it wrote."""

import contextlib
import json
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from evigraph_analysis.records.files import is_event_file, read_records
from evigraph_analysis.records.patterns import LINE, matched_records
from evigraph_analysis.records.record import Record, flat_records
from evigraph_analysis.records.run_log import ending_in, logged, read_curve, values_that_count
from evigraph_analysis.records.steps import Series
from evigraph_events.errors import InputError
from evigraph_events.messages import listing, suggestion
from evigraph_events.study import Curve, Design, Metric, Steps, steps_key

Row = dict[str, object]
Files = Mapping[str, Callable[[], bytes]]
"""By their paths from the working folder, or from `{out}`."""


class CellLogs(NamedTuple):
    """What a cell left."""

    printed: str
    files: Files
    returned: Sequence[Mapping[str, object]] | None = None
    """By `run`. A command returns nothing."""


class NotLoggedError(InputError):
    """Some metrics or curves are not where the task looks for them."""

    def __init__(self, problems: Mapping[str, str]) -> None:
        super().__init__("\n".join(dict.fromkeys(problems.values())))
        self.names = list(problems)


class _Source(NamedTuple):
    records: Sequence[Record]
    column: str
    title: str


def matching(wanted: str, names: Iterable[str]) -> list[str]:
    """`wanted` may have wildcards. A folder stands for the TensorBoard events in it."""
    path = posixpath.normpath(wanted)
    return sorted(
        name
        for name in names
        if name == path
        or fnmatchcase(name, path)
        or (is_event_file(name) and (path == "." or fnmatchcase(name, f"{path}/*")))
    )


def printed_records(printed: str) -> list[Record]:
    """Of the lines that are JSON objects, or lists of them."""
    records = []
    for line in printed.split("\n"):
        if line.lstrip("[ ").startswith('{"'):
            with contextlib.suppress(ValueError, RecursionError):
                records += flat_records(json.loads(line))
    return records


def file_records(files: Files, names: Iterable[str]) -> dict[str, list[Record]]:
    """For each file, or for each folder of event files, which are one log."""
    found: dict[str, list[Record]] = defaultdict(list)
    for name in names:
        place = (posixpath.dirname(name) or ".") if is_event_file(name) else name
        found[place] += read_records(files[name](), name)
    return found


def read_cell(design: Design, logs: CellLogs, paths: Mapping[str, str]) -> list[Row]:
    """One row, or one for each unit.

    `paths` has each `file` with the cell's values put in, and any `metrics_file` under "".
    """
    reader = _Reader(design, logs, paths)
    sources, absent = {}, {}
    for name, entry in (design.measures | dict.fromkeys(design.labels, Metric("report"))).items():
        try:
            sources[name] = reader.source(name, entry)
        except NotLoggedError as error:
            absent[name] = str(error)
    if absent:
        raise NotLoggedError(absent)
    rows = [_row(design, own) | unit for unit, own in _by_unit(sources, design.unit)]
    return [reader.cost() | rows[0], *rows[1:]]


class _Reader:
    def __init__(self, design: Design, logs: CellLogs, paths: Mapping[str, str]) -> None:
        self._design, self._logs, self._paths = design, logs, paths
        self._read: dict[str, dict[str, list[Record]]] = {}

    def source(self, name: str, entry: Metric | Curve) -> _Source:
        if entry.pattern:
            keys = self._design.keys_of(entry)
            words = entry.values if isinstance(entry, Metric) else {}
            if records := matched_records(self._logs.printed, entry.pattern, name, keys, words):
                return _Source(records, name, "the output")
            raise NotLoggedError({name: f"the `pattern` of {name} matches nothing in the output"})
        column, places = entry.name or name, self._places(entry.file)
        if not places:
            written = listing(self._logs.files, 8) or "none"
            problem = f"the cell wrote no {self._paths[entry.file]}; its files are: {written}"
            raise NotLoggedError({name: problem})
        holders = [place for place in places if ending_in(column, _columns(places[place]))]
        if len(holders) > 1:
            raise InputError(f'{listing(holders, 5)} each have "{column}"; name one in `file`')
        if not holders:
            known = _columns([record for records in places.values() for record in records])
            has = f"{suggestion(column, known)}; it has {listing(known) or 'nothing'}"
            raise NotLoggedError({name: f'{listing(places, 5)} has no "{column}"{has}'})
        return _Source(places[holders[0]], column, holders[0])

    def cost(self) -> Row:
        """Only what the cell returns, as it would with no logs to read."""
        records = [record for own in self._places("").values() for record in own]
        costs = [usd for record in records if isinstance(usd := record.get("usd"), int | float)]
        if not costs or "usd" in self._design.metrics:
            return {}
        return {"usd": costs[-1] if self._design.unit == "seed" else sum(costs)}

    def _places(self, file: str) -> dict[str, list[Record]]:
        logs = self._logs
        if file in self._read:
            return self._read[file]
        if file in self._paths:
            found = file_records(logs.files, matching(self._paths[file], logs.files))
        elif logs.returned is None:
            found = {"the printed JSON": printed_records(logs.printed)}
        else:
            found = {"what `run` returned": flat_records(list(logs.returned))}
        return self._read.setdefault(file, found)


def _columns(records: Sequence[Record]) -> list[str]:
    return list(dict.fromkeys(key for record in records for key in record))


def _by_unit(sources: dict[str, _Source], unit: str) -> list[tuple[Row, dict[str, _Source]]]:
    if unit == "seed":
        return [({}, sources)]
    groups: dict[str, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    levels = {}
    for name, (records, column, title) in sources.items():
        own = ending_in(column, _columns(records))
        for record in (record for record in records if record.keys() & own):
            if (level := record.get(unit)) is None:
                raise InputError(f'{title} has "{column}" with no "{unit}"; each row names its own')
            levels[str(level)] = level
            groups[str(level)][name].append(record)
    return [
        (
            {unit: levels[level]},
            {
                name: _Source(own[name], source.column, f"{source.title}, for {unit} {level},")
                for name, source in sources.items()
            },
        )
        for level, own in groups.items()
    ]


def _row(design: Design, sources: Mapping[str, _Source]) -> Row:
    row: Row = dict(_metrics(design, sources))
    for name in design.labels:
        records, column, title = sources[name]
        keys = ending_in(column, _columns(records))
        texts = {record[key] for record in records for key in keys if key in record}
        if len(texts) != 1:
            raise InputError(f"{title} has {len(texts)} values of the label {name}; log one")
        row[name] = texts.pop()
    for name, curve in design.curves.items():
        records, column, title = sources[name]
        keys = ending_in(column, _columns(records))
        beside = _columns([record for record in records if record.keys() & keys])
        step = curve.x if ending_in(curve.x, beside) else ""
        steps, row[name] = read_curve(records, column, step, title)
        row |= {steps_key(name): steps} if step else {}
    return row


def _metrics(design: Design, sources: Mapping[str, _Source]) -> dict[str, float]:
    rule, values, stepped = design.steps, dict[str, float](), dict[str, Series]()
    for name, metric in design.metrics.items():
        records, column, title = sources[name]
        step = rule.column if rule else ""
        is_in_order = not step or (metric.pattern and not ending_in(step, _columns(records)))
        series = logged(records, column, "" if is_in_order else step, title, metric.values)
        is_once = is_in_order and len(series.values) == 1
        if not rule or not rule.best or is_once:
            # The last value is each metric's own, and one that is logged once is the whole run's.
            values |= values_that_count({name: series}, rule and Steps(rule.column), title)
        elif step and is_in_order:
            raise InputError(
                rf"the `pattern` of {name} does not say at which {step} it matches; add the group"
                rf" (?P<{step}>\d+) to it"
            )
        else:
            stepped[name] = series
        if rule and name == rule.best:
            stepped[name] = series._replace(steps=np.zeros(1)) if is_once else series
    if rule and stepped:
        values |= values_that_count(stepped, rule, "the cell's log")
        for name in () if rule.column else stepped:
            _check_alternate(sources, name, rule.best)
    return values


def _check_alternate(sources: Mapping[str, _Source], name: str, best: str) -> None:
    """Equally many matches are the same steps only if they were printed in turns."""
    ours, theirs = (
        [line for record in sources[x].records if isinstance(line := record.get(LINE), int)]
        for x in (name, best)
    )
    first, second = sorted((ours, theirs))
    turns = [line for pair in zip(first, second, strict=False) for line in pair]
    if turns != sorted(turns):
        raise InputError(
            f"{name} and {best} are not printed in turns, so their steps cannot be matched; give"
            r" each `pattern` a group such as (?P<epoch>\d+), with `step: epoch`"
        )
