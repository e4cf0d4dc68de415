"""Rows that are the steps of one run. They become one row, and are never replicates."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evigraph.tasks.categories import Codes, Mask, combined
from evigraph.tasks.column_types import Sheet, as_text
from evigraph.tasks.factors import FAMILIAR, find_factors, is_bookkeeping, is_setting, step_columns
from evigraph.tasks.measures import Measures
from evigraph.tasks.replicates import numbered
from evigraph.tasks.result_files import PATH_COLUMNS, short_name
from evigraph.tasks.run_settings import folder_of
from evigraph.tasks.selection import Selection
from evigraph_analysis.records.files import is_event_file
from evigraph_analysis.records.steps import (
    Counted,
    Series,
    counted_values,
    one_per_step,
    rewound_runs,
)
from evigraph_analysis.results import Floats
from evigraph_events.errors import InputError
from evigraph_events.messages import exact
from evigraph_events.study import Steps

_RUN_NAME = re.compile(r"(run|trial)_?(id|uuid|name)|name|id|uuid|number")
_HISTORY = re.compile(r"(?<![a-z])(hist(ory)?|curves?|progress)(?![a-z])[^/]*$", re.IGNORECASE)
_LOSSES = frozenset(("loss", "val_loss"))
_WHICH = "say which counts, with `at: last` or `at: {best: METRIC}`"


@dataclass(frozen=True)
class StepRows:
    rows: Selection
    measures: Measures
    keys: Collection[str]
    """The columns of the seed, the unit and the factors that the task names."""

    @property
    def sheet(self) -> Sheet:
        return self.rows.sheet

    def counters(self) -> list[str]:
        """The columns that may number steps."""
        taken = {*self.keys, *self.measures.columns, *self.sheet.settings, *self.sheet.shared}
        return [name for name in step_columns(self.sheet) if name not in taken]

    def join(self) -> None:
        """Rows of one step that each have other columns, as for training and validation."""
        if self.measures.long or not (counters := self.counters()):
            return
        filled = pd.DataFrame({name: self.sheet.filled(name) for name in self.sheet.frame.columns})
        if filled.all(axis=None):
            return
        labels = [
            name
            for name in filled.columns
            if filled[name].all() and not self.sheet.is_numeric(name)
        ]
        groups = self._groups(self.sheet.files[0], [*self.keys, *counters, *labels])
        values = self.sheet.frame.where(filled.to_numpy()).groupby(groups)
        agree = (values.nunique() <= 1).all(axis=1).to_numpy()[groups]
        copies = pd.Series(combined(groups, *filled.to_numpy(np.int64).T)).duplicated().to_numpy()
        joinable = agree & ~np.isin(groups, groups[copies])
        first = values.transform("first")
        frame = pd.DataFrame(
            {
                name: self.sheet.frame[name].mask(joinable, first[name].array)
                for name in filled.columns
            }
        )
        self.rows.sheet = replace(self.sheet, frame=frame)
        self.rows.keep(~(joinable & pd.Series(groups).duplicated().to_numpy()))

    def check_not_steps(self, cells: Codes, *, are_numbered: bool) -> None:
        """Refuses rows of one cell that differ in a step. `are_numbered`: they have no seed."""
        if are_numbered and not self.counters():
            self._check_not_histories()
        if cells.max() + 1 == len(cells):
            return
        for counter in self.counters():
            steps = self.sheet.try_numbers(counter)[0].to_numpy()
            runs = combined(cells, self._sources(steps))
            if are_numbered:
                runs = self._groups(runs, self._run_names())
            counts = pd.Series(steps).groupby(runs).nunique()
            if counts.max() > 1:
                own = steps[runs == counts.idxmax()]
                raise self.rows.refuse(
                    f"{len(own):,} rows are steps of one run ({counter} {exact(np.nanmin(own))} to"
                    f" {exact(np.nanmax(own))}), and no replicates; {_WHICH}. To compare steps,"
                    f" list {counter} in `factors`. If each row is a run of its own, name the"
                    " column that numbers the runs: `columns: {seed: COLUMN}`"
                )

    def _check_not_histories(self) -> None:
        """Keras saves a list for each metric, and no epochs."""
        codes, files = self.sheet.files
        columns = set(self.sheet.frame.columns)
        are_curves = _LOSSES.issubset(columns) and len(files) > 1 and not self.sheet.separator
        keys = columns.intersection(self.keys) - {*self.measures.columns, *_LOSSES}
        runs = combined(codes, self.measures.kinds(self.sheet))
        repeats = pd.Series(self._groups(runs, [*keys, *self._run_names()])).duplicated()
        for code in np.unique(codes[repeats.to_numpy()]):
            if are_curves or _HISTORY.search(files[code]):
                raise self.rows.refuse(
                    f"the rows of {files[code]} look like the steps of one run, and no replicates;"
                    f" {_WHICH}. If each is a run of its own, give them a column `seed`"
                )

    def spread(self, statuses: Collection[str], rule: Steps, *, factors_are_listed: bool) -> None:
        """Gives each row the status of the last step of its run that has one."""
        _, steps, runs = self._steps_and_runs(self._logged(), rule, factors_are_listed)
        order, final = np.argsort(steps, kind="stable"), {}
        for name in statuses:
            text = as_text(self.sheet.frame[name])
            ends = text.mask(text == "").iloc[order].groupby(runs[order]).last()
            final[name] = ends.fillna("").array[runs]
        self.rows.sheet = replace(self.sheet, frame=self.sheet.frame.assign(**final))

    def _logged(self) -> dict[str, tuple[Mask, Floats]]:
        return {name: self.measures.logged(self.sheet, name) for name in self.measures.names}

    def _steps_and_runs(
        self, logged: dict[str, tuple[Mask, Floats]], rule: Steps, factors_are_listed: bool
    ) -> tuple[str, Floats, Codes]:
        """The column of steps, and each row's step and run."""
        scored = np.any([rows for rows, _ in logged.values()], axis=0)
        if not scored.any():
            raise self.rows.refuse("the metrics have no values")
        column = self.rows.columns.one(rule.column) if rule.column else self._finest(scored)
        steps = self.sheet.numbers(column).to_numpy() if column else np.zeros(len(scored))
        sources = self._sources(steps) if column else self.sheet.files[0]
        runs = self._runs(sources, steps if column else None, scored, factors_are_listed)
        if not column:
            steps = numbered(combined(runs, self.measures.kinds(self.sheet))).codes + 1.0
        return column, steps, runs

    def reduce(self, rule: Steps, *, factors_are_listed: bool) -> tuple[Steps, Floats]:
        """Leaves one row for each run. Gives the rule with its column, and the steps that count."""
        logged = self._logged()
        column, steps, runs = self._steps_and_runs(logged, rule, factors_are_listed)
        rule = Steps(column, rule.best, rule.direction)
        series = {
            x: Series(runs[rows], steps[rows], values) for x, (rows, values) in logged.items()
        }
        last = len(runs) - 1 - np.unique(runs[::-1], return_index=True)[1]

        def describe(run: int) -> str:
            place = self.sheet.place(self.sheet.frame.index[last[run]])
            return f"{self.sheet.path}: the run that ends in {place}"

        if not (column or rule.best):
            self._check_times(runs, describe)
        for name, own in series.items():
            # A run that was resumed repeats some steps. One that starts again is another run.
            first = pd.Series(own.steps).groupby(own.runs).transform("min").to_numpy()
            one_per_step(own.where(own.steps == first), name, rule, describe)
            if not rule.best:
                _check_order(own, self.sheet.files[0][logged[name][0]], column, describe)
        counted = counted_values(series, rule, len(last), describe)
        for name, own in series.items():
            self._check_stepless(name, own, counted[name], rule, describe)
        ends = np.array(pd.Series(steps).groupby(runs).max(), np.float64)
        values = {}
        for name, each in counted.items():
            if rule.best and np.isnan(each.values).all():
                raise self.rows.refuse(
                    f'no run has "{name}" at the {column} of its best "{rule.best}"; name in `step`'
                    " a column that the two share"
                )
            stopped = _stopped_early(series[name], each, ends) & (not rule.best)
            values[self.measures.names[name]] = np.where(stopped, np.nan, each.values)
        self._one_row_each(runs, last, values)
        chosen = np.concatenate([each.steps for each in counted.values()])
        return rule, chosen[~np.isnan(chosen)]

    def _check_times(self, runs: Codes, describe: Callable[[int], str]) -> None:
        """Where the order of the rows numbers the steps, their times must not gainsay it."""
        for name in filter(self._is_text, self.sheet.frame.columns):
            text = as_text(self.sheet.frame[name]).reset_index(drop=True)
            times = pd.to_datetime(text, errors="coerce", format="ISO8601", utc=True).groupby(runs)
            for run in np.flatnonzero(times.last() < times.max())[:1]:
                raise InputError(
                    f'{describe(run)} has a later "{name}" in an earlier row, and no column numbers'
                    " its steps; sort the rows with the oldest first"
                )

    def _check_stepless(
        self,
        name: str,
        series: Series,
        counted: Counted,
        rule: Steps,
        describe: Callable[[int], str],
    ) -> None:
        """A value with no step, in a run whose others have one, may be its final evaluation."""
        passed = np.isnan(series.steps) & ~np.isnan(counted.steps[series.runs])
        passed &= series.values != counted.values[series.runs]
        if not passed.any():
            return
        is_final = ~pd.Series(series.runs).duplicated(keep="last").to_numpy()
        if not rule.best and (final := np.flatnonzero(passed & is_final)).size:
            run, column = series.runs[final[0]], rule.column
            raise InputError(
                f'{describe(run)} has {exact(counted.values[run])} for "{name}" at its last'
                f" {column}, and then {exact(series.values[final[0]])} with no {column}. Keep the"
                f" one that counts: `where: {{{column}: {exact(counted.steps[run])}}}`, or"
                f" `where: {{{column}: null}}`"
            )
        self.rows.left_out[f"its {name} has no {rule.column}"] += int(passed.sum())

    def _one_row_each(self, runs: Codes, last: Codes, values: dict[str, Floats]) -> None:
        """Of the other columns, those stay that no run changes."""
        frame, long = self.sheet.frame, self.measures.long or ()
        of_files = {*self.sheet.settings, *PATH_COLUMNS, *self.keys}
        kept = {}
        for name in (name for name in frame.columns if name not in (*long, *values)):
            rows = last
            if name not in of_files:
                filled = np.flatnonzero(self.sheet.filled(name))
                rows = last.copy()
                rows[runs[filled]] = filled
                if not frame[name].array[filled].equals(frame[name].array[rows[runs[filled]]]):
                    continue
            kept[name] = frame[name].array[rows]
        frame = pd.DataFrame(kept | values, frame.index[last])
        self.rows.become(replace(self.sheet, frame=frame, shared=frozenset()), last)

    def _runs(self, sources: Codes, steps: Floats | None, scored: Mask, is_listed: bool) -> Codes:
        frame = self.sheet.frame
        familiar = [] if is_listed else [x for x in frame.columns if short_name(x) in FAMILIAR]
        ids = [x for x in self._run_names() if frame[x].nunique() <= len(frame) / 2]
        runs = self._groups(sources, [*self.keys, *familiar, *ids])
        if steps is not None:
            self._check_settings(sources, steps)
        if is_listed:
            return runs
        if steps is not None and not np.isnan(steps[scored]).all():
            first = pd.Series(np.where(scored, steps, np.nan)).groupby(runs).transform("min")
            rows = scored & (steps == first.to_numpy())
            kinds, files = self.measures.kinds(self.sheet), self.sheet.files[0]
            starts = combined(runs[rows], kinds[rows], files[rows])
            if starts.max() + 1 < len(starts):
                # Several runs are in one file. At the first step, each has one row.
                start = replace(self.rows)
                start.keep(rows)
                used = {*self.keys, *self.measures.columns, *self.counters()}
                runs = self._groups(runs, find_factors(start, used, (), starts).values())
        for name in self._labels(has_steps=steps is not None):
            rows = scored & self.sheet.filled(name)
            codes = pd.factorize(frame[name])[0][rows]
            if rows.any() and combined(runs[rows], codes).max() > combined(runs[rows]).max():
                raise self.rows.refuse(
                    f'"{name}" changes between the steps of one run. List every factor in'
                    " `factors`, with this one if it tells runs apart"
                )
        return runs

    def _labels(self, *, has_steps: bool) -> list[str]:
        """Columns that may tell runs apart. A time, or a value of its own for each row, cannot."""
        frame = self.sheet.frame
        known = {*self.keys, *self.measures.columns, *self.sheet.settings, *PATH_COLUMNS}
        return [
            name
            for name in frame.columns
            if name not in known and not is_bookkeeping(name)
            if self._is_text(name) or (not has_steps and is_setting(name))
            if frame[name].nunique() <= len(frame) / 2
            if not as_text(frame[name].head(100)).str.contains(r"\d[:-]\d\d[:-]\d\d").any()
        ]

    def _is_text(self, name: str) -> bool:
        values, stray = self.sheet.rows(slice(1000)).try_numbers(name)
        return bool(stray.sum() > values.count())

    def _check_settings(self, sources: Codes, steps: Floats) -> None:
        """A rate that a schedule lowers from step to step is no factor."""
        for name in filter(self.sheet.is_numeric, set(self.keys) - self.sheet.settings):
            others = self._groups(sources, set(self.keys) - {name})
            finer = self._groups(others, [name])
            if finer.max() > others.max() and is_setting(name):
                at = pd.factorize(steps, use_na_sentinel=False)[0]
                filled = self.sheet.filled(name)
                if (
                    combined(finer[filled], at[filled]).max()
                    == combined(others[filled], at[filled]).max()
                ):
                    raise self.rows.refuse(
                        f'"{name}" changes between the steps of one run, so it is no factor; name'
                        f" the setting's own column, as in `columns: {{{name}: config.{name}}}`"
                    )

    def _finest(self, scored: Mask) -> str:
        """Of `epoch` and `step`, the one that the rows of metrics have most values of."""
        counters = self.counters()
        sizes = [
            (numbers.count(), numbers.groupby(self.sheet.files[0][scored]).nunique().sum())
            for name in counters
            for numbers in [self.sheet.try_numbers(name)[0][scored]]
        ]
        return counters[sizes.index(max(sizes))] if counters else ""

    def _sources(self, steps: Floats) -> Codes:
        """Files are one run if they are events in one folder, or their names differ by a step."""
        codes, files = self.sheet.files
        ends = pd.Series(steps).groupby(codes).max().tolist()
        bare = [_without_step(file, end) for file, end in zip(files, ends, strict=True)]
        if len(set(ends)) > 1 and all(bare):
            files = bare
        names = [folder_of(file) if is_event_file(file) else file for file in files]
        sources: Codes = pd.factorize(np.array(names, object))[0][codes]
        return sources

    def _run_names(self) -> list[str]:
        free = (name for name in self.sheet.frame.columns if name not in self.measures.columns)
        return [name for name in free if _RUN_NAME.fullmatch(short_name(name))]

    def _groups(self, start: Codes, names: Collection[str]) -> Codes:
        columns = (pd.factorize(self.sheet.frame[x], use_na_sentinel=False)[0] for x in names)
        return combined(start, *columns)


def _without_step(file: str, step: float) -> str:
    """The path without its last number that is this step. Empty if it has none."""
    numbers = [x for x in re.finditer(r"(?<![\d=])\d+", file) if float(x[0]) == step]
    return file[: numbers[-1].start()] + file[numbers[-1].end() :] if numbers else ""


def _check_order(series: Series, files: Codes, column: str, describe: Callable[[int], str]) -> None:
    for run in rewound_runs(series, files)[:1]:
        steps = series.steps[(series.runs == run) & ~np.isnan(series.steps)]
        raise InputError(
            f"{describe(run)} reaches {column} {exact(steps.max())}, goes back, and ends at"
            f" {exact(steps[-1])}, so either may be its last. If it was resumed or restarted,"
            " delete the rows of the abandoned attempt, or name in `step` a column that keeps"
            f" counting. If the rows are only out of order, sort them by {column}"
        )


def _stopped_early(series: Series, counted: Counted, ends: Floats) -> Mask:
    """Runs that went on with no value where others have one. Some loggers write NaN as nothing."""
    lags = ends - counted.steps
    order = np.lexsort((series.steps, series.runs))
    gaps = np.diff(series.steps[order])[np.diff(series.runs[order]) == 0]
    gap = np.fmax.reduce(gaps, initial=0) or np.inf
    # A metric that reaches the end of no run counts other steps than the rest, such as epochs.
    least = np.fmin.reduce(lags)
    stopped: Mask = (lags - least >= gap) & (least < gap)
    return stopped
