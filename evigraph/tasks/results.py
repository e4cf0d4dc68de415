"""Results that exist already: wide or long, a file or a folder, or a tracker's export."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.typing import NDArray

from evigraph.tasks.categories import Coded, Codes, Mask, combined
from evigraph.tasks.column_types import Sheet, as_text
from evigraph.tasks.factors import find_factors, levels_in, named_columns, parts_of_runs
from evigraph.tasks.gathering import Gathered, Wanted, gather
from evigraph.tasks.measures import Measures, are_folds, find_measures, seeds_as_rows
from evigraph.tasks.replicates import numbered, seed_column, seeds_in, units_in
from evigraph.tasks.restatements import check_one_file_each
from evigraph.tasks.result_files import Columns, Location
from evigraph.tasks.selection import STATUS_COLUMNS, Selection, changing_statuses, stops_in
from evigraph.tasks.step_rows import StepRows
from evigraph_analysis.results import FAILED, Floats, Results
from evigraph_events.errors import InputError
from evigraph_events.messages import listing
from evigraph_events.study import Design, Metric
from evigraph_events.values import Level

Filters = Mapping[str, Level | Sequence[Level]]
_Kept = Mapping[str, tuple[Level, ...]]

_SHOWN = 3


class Reading(NamedTuple):
    design: Design
    """With what the files add to it."""
    results: Results
    left_out: dict[str, int]
    """Rows, by reason."""
    unfinished: dict[str, int]
    """Rows that count as failed cells, by their status."""
    steps: tuple[float, ...]
    """The first and the last of the steps that counted."""
    files: list[Path]
    parts: list[str]
    """Factors that were inferred, and that tell apart the measurements of one run."""


def read_results(
    source: str | Path | Location,
    design: Design,
    columns: Mapping[str, str] | None = None,
    where: Filters | None = None,
    *,
    mentioned: Collection[str] = (),
    sheet: str | None = None,
) -> Reading:
    """`mentioned` are the factors that predictions name."""
    location = source if isinstance(source, Location) else Location(Path(source))
    renamed = {name: x.name for name, x in design.metrics.items() if x.name} | dict(columns or {})
    named = [x for x in (*mentioned, *(renamed if design.metrics else ())) if x != "seed"]
    named = list(design.factors) or [x for x in named if x not in (*design.metrics, design.unit)]
    labels = [*named, *(where or ()), *({design.unit, *renamed} - set(design.metrics))]
    wanted = Wanted(
        [renamed.get(name, name) for name in design.metrics],
        [renamed.get(name, name) for name in labels if name != "seed" or name in renamed],
        design.steps is not None,
        sheet,
    )
    gathered = gather(location, wanted)
    filters = {
        name: (x,) if isinstance(x, str) or not isinstance(x, Sequence) else tuple(x)
        for name, x in (where or {}).items()
    }
    rows = _selected(gathered, design, renamed, filters)
    seed = seed_column(rows.sheet, rows.columns, design)
    if seed:
        seedless = (as_text(rows.sheet.frame[seed]) == "").to_numpy()
        rows.drop(seedless & rows.unfinished, "the run stopped before it recorded a seed")
        if design.seeds:
            rows.keep_only(seed, design.seeds, need_each=True)

    measures = find_measures(rows.sheet, rows.columns, list(design.metrics))
    measures = dataclasses.replace(measures, words={n: m.values for n, m in design.metrics.items()})
    unit = rows.columns.one(design.unit) if design.unit != "seed" else None
    stated = [*filter(None, (seed, unit)), *named_columns(rows, named)]
    log = StepRows(rows, measures, stated)
    _select_by_final_status(log, design, filters)
    design, measures, steps = _one_row_for_each_run(log, design)

    keys = {"seed": seeds_in(rows.sheet, seed) if seed else Coded([0], rows.zeros())}
    used = {seed or "", *measures.columns}
    if unit:
        used.add(unit)
        keys[design.unit] = units_in(rows.sheet, unit)
    kinds = measures.kinds(rows.sheet)
    are_numbered = not (seed or unit or design.paired)

    if design.factors:
        used.update(map(rows.columns.one, design.factors))
        factors = {name: _declared(rows, name, levels) for name, levels in design.factors.items()}
    else:
        replicates = combined(kinds, *(key.codes for key in keys.values()))
        found = find_factors(rows, used, named, replicates, unpaired=are_numbered)
        used.update(found.values())
        factors = {name: levels_in(rows, column) for name, column in found.items()}
        for name, column in found.items():
            others = (key.codes for other, key in (factors | keys).items() if other != name)
            _check_twins(rows, column, factors[name], combined(*others))
    if not design.metrics:
        measures = measures.inferred(rows.sheet, rows.columns, used)
    conditions = combined(rows.zeros(), *(factor.codes for factor in factors.values()))
    cells = combined(conditions, kinds, *(key.codes for key in keys.values()))
    StepRows(rows, measures, used).check_not_steps(cells, are_numbered=are_numbered)
    check_one_file_each(rows.sheet, cells, has_steps=bool(design.steps))
    if are_numbered:
        keys["seed"] = numbered(combined(conditions, kinds))

    inferred = {} if design.factors else factors
    parts = parts_of_runs(rows.sheet, inferred, keys["seed"].codes, is_log=bool(design.steps))
    keys = factors | keys
    values, kept = _cells(rows, keys, measures, seeded=bool(seed), has_steps=bool(design.steps))
    table = {name: np.array(key.levels, object)[key.codes[kept]] for name, key in keys.items()}
    seeds = tuple(sorted(set(table["seed"].tolist())))
    design = replace(
        design,
        factors={name: tuple(factor.levels) for name, factor in factors.items()},
        metrics=design.metrics or dict.fromkeys(measures.names, Metric("report")),
        seeds=design.seeds or seeds,
        spellings=design.spellings
        | {name: odd for name, factor in factors.items() if (odd := factor.spellings())},
    )
    failed = rows.unfinished[kept] | _failed(values, conditions[kept])
    results = Results.from_columns(design, table | values | {FAILED: failed})
    unfinished = dict(Counter(filter(None, rows.stops[kept])))
    used.update(x for name in (*(where or ()), *STATUS_COLUMNS) for x in rows.columns.find(name))
    files = gathered.behind(used)
    return Reading(design, results, dict(+rows.left_out), unfinished, steps, files, parts)


def _selected(
    gathered: Gathered, design: Design, renamed: Mapping[str, str], where: _Kept
) -> Selection:
    sheet = seeds_as_rows(gathered.sheet, [renamed.get(name, name) for name in design.metrics])
    headings = set(gathered.sheet.frame.columns) - set(sheet.frame.columns)
    if are_folds(headings) and design.test_fraction is None:
        raise InputError(
            f"{sheet.path} has a column for each fold. Folds share rows, so say what share each"
            " holds out, as in `test_fraction: 0.2` for five"
        )
    columns = Columns(sheet.path, list(sheet.frame.columns), renamed)
    rows = Selection(sheet, columns, _stops(sheet, design, where), gathered.left_out)
    for name, wanted in where.items():
        # Rows that were written while a run went on stay until it is known how it ended.
        early = changing_statuses(rows.sheet).get(columns.one(name)) if design.steps else None
        rows.keep_only(name, wanted, need_each=False, spared=early)
    for name, levels in design.factors.items():
        rows.keep_only(name, levels, need_each=True)
    return rows


def _stops(sheet: Sheet, design: Design, where: _Kept) -> NDArray[np.object_]:
    accepted = [str(level).lower() for levels in where.values() for level in levels]
    return stops_in(sheet, {*design.factors, *design.metrics}, accepted)


def _select_by_final_status(log: StepRows, design: Design, where: _Kept) -> None:
    """A status belongs to the run, though a log may say `running` until its last row."""
    if design.steps is None or not design.metrics:
        return
    rows, taken = log.rows, {*log.keys, *log.measures.columns}
    if statuses := [name for name in changing_statuses(rows.sheet) if name not in taken]:
        log.spread(statuses, design.steps, factors_are_listed=bool(design.factors))
        rows.stops = _stops(rows.sheet, design, where)
    for name, wanted in where.items():
        if rows.columns.one(name) in changing_statuses(rows.sheet).keys() | statuses:
            rows.keep_only(name, wanted, need_each=False)


def _one_row_for_each_run(
    log: StepRows, design: Design
) -> tuple[Design, Measures, tuple[float, ...]]:
    if design.steps is None:
        log.join()
        return design, log.measures, ()
    if not design.metrics:
        raise log.rows.refuse("`step` and `at` need `metrics`, to say what is read at that step")
    rule, steps = log.reduce(design.steps, factors_are_listed=bool(design.factors))
    span = (float(steps.min()), float(steps.max())) if len(steps) else ()
    return replace(design, steps=rule), Measures(log.measures.names), span


def _declared(rows: Selection, name: str, levels: tuple[Level, ...]) -> Coded:
    return Coded(list(levels), Coded.of(rows.sheet, rows.columns.one(name)).places(levels))


def _check_twins(rows: Selection, column: str, factor: Coded, replicates: Codes) -> None:
    """3.1 and 3.10 are two levels for certain only if one replicate has a row for each."""
    for same in factor.twins():
        first, *others = (replicates[factor.codes == code] for code in same)
        if not all(np.isin(other, first).any() for other in others):
            raise rows.refuse_twins(column, factor, same)


def _cells(
    rows: Selection, keys: dict[str, Coded], measures: Measures, seeded: bool, has_steps: bool
) -> tuple[dict[str, Floats], Codes]:
    """Each metric's value for each cell, and a row of each cell."""
    cells, unfinished = combined(*(key.codes for key in keys.values())), rows.unfinished
    entries = combined(cells, measures.kinds(rows.sheet))
    # Of several attempts at one cell, those that did not finish give way.
    order = np.argsort(unfinished, kind="stable")
    repeats = np.empty_like(unfinished)
    repeats[order] = pd.Series(entries[order]).duplicated().to_numpy()
    if (duplicates := repeats & ~unfinished).any():
        raise _duplicates(rows, keys, entries, duplicates, seeded, has_steps)
    restarted = unfinished & (repeats | np.isin(cells, cells[~unfinished]))
    rows.left_out["the run did not finish, and was started again"] += int(restarted.sum())
    kept = np.flatnonzero(~restarted)
    _, first, places = np.unique(cells[kept], return_index=True, return_inverse=True)
    return measures.values(rows.sheet.rows(kept), places), kept[first]


def _duplicates(
    rows: Selection,
    keys: dict[str, Coded],
    entries: Codes,
    duplicates: Mask,
    seeded: bool,
    has_steps: bool,
) -> InputError:
    named, repeated = [], pd.unique(entries[duplicates])
    for entry in repeated[:_SHOWN]:
        same = np.flatnonzero(entries == entry)
        cell = (f"{name}={key.levels[key.codes[same[0]]]}" for name, key in keys.items())
        places = listing(map(rows.sheet.place, rows.sheet.frame.index[same]))
        named.append(f"{', '.join(cell)} ({places})")
    more = f"; and {len(repeated) - _SHOWN:,} more" if len(repeated) > _SHOWN else ""
    pair = rows.sheet.frame.iloc[np.flatnonzero(entries == repeated[0])]
    differing = pair.columns[pair.nunique(dropna=False) > 1]
    how = f"The first differ in {listing(differing)}" if len(differing) else "The first are copies"
    advice = "If they are steps of one run, say `at: last`, with their column as `step`. "
    if has_steps:
        advice = (
            "`at` reads each file as a run. If one continues another, join them in one file; if"
            " each holds one step, write that step in it, as in its path. "
        )
    if seeded:
        advice += "Otherwise keep one row for each, select rows with `where`, or list every factor"
        advice += " in `factors`"
    else:
        advice += "There is no seed column: name one in `columns`, list every factor in `factors`,"
        advice += " or say `paired: false` if each row is a run of its own"
    if rows.sheet.has_files:
        advice += ". If paths tell the rows apart, say `columns: {method: folder}` (or `file`)"
    return rows.refuse(f"duplicate rows for one cell: {'; '.join(named)}{more}. {how}. {advice}")


def _failed(values: dict[str, Floats], conditions: Codes) -> Mask:
    """A cell failed if it has no value, or lacks one that its condition otherwise has."""
    present = np.isfinite(np.array(list(values.values())))
    failed: Mask = ~present.any(axis=0)
    for has in present:
        failed |= ~has & np.isin(conditions, conditions[has])
    return failed
