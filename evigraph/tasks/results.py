"""Results that exist already: wide or long, a file or a folder, or a tracker's export."""

import keyword
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.typing import NDArray

from evigraph.tasks.factors import Coded, Codes, combined, infer_factors, is_bookkeeping
from evigraph.tasks.gathering import PATH_COLUMNS, Columns, gather, short_name
from evigraph.tasks.measures import LONG_VALUES, Measures, find_measures, seeds_as_rows
from evigraph.tasks.suggestions import listed
from evigraph.tasks.values import Sheet, as_text, gist
from evigraph_events.errors import InputError
from evigraph_events.results.table import FAILED, Results
from evigraph_events.study import Design, Metric
from evigraph_events.values import Level

Mask = NDArray[np.bool_]

_SEEDS = ("seed", "random_seed", "random_state", "rep", "repeat", "repetition", "replicate")
_COUNTERS = ("run", "trial")
_FINISHED = ("finished", "completed", "complete", "success", "succeeded", "done", "ok")
_UNFINISHED = ("failed", "killed", "crashed", "running", "scheduled", "preempted", "error")
_SHOWN = 3


def read_results(
    path: str | Path,
    design: Design | None = None,
    columns: Mapping[str, str] | None = None,
    where: Mapping[str, Level | Sequence[Level]] | None = None,
    *,
    mentioned: Collection[str] = (),
) -> tuple[Design, Results, dict[str, int]]:
    """The design with what the file adds to it, the results, and the rows left out, by reason.

    `mentioned` are the names that predictions use. With no design at all, the file is read only
    to be looked up in: every numeric column is a metric, and seeds need not be there or pair.
    """
    stated, renamed = design or Design({}, {}, ()), columns or {}
    needs = [renamed.get(name, name) for name in stated.metrics]
    sheet, unrelated = gather(Path(path), [*needs, *LONG_VALUES, "seed_0"] if needs else ())
    reading = _Reading(seeds_as_rows(sheet, list(stated.metrics)), stated, renamed, design is None)
    reading.left_out["its file has none of the metrics"] = unrelated
    for name, wanted in (where or {}).items():
        one = isinstance(wanted, str) or not isinstance(wanted, Sequence)
        reading.keep_only(name, (wanted,) if one else tuple(wanted))  # type: ignore[arg-type]
    design, results = reading.results(mentioned)
    return design, results, dict(+reading.left_out)


class _Reading:
    """A sheet on its way to results. Every row that is dropped is counted."""

    def __init__(
        self, sheet: Sheet, design: Design, renamed: Mapping[str, str], lenient: bool
    ) -> None:
        self.sheet, self.design, self.lenient = sheet, design, lenient
        self.columns = Columns(sheet.path, list(sheet.frame.columns), renamed)
        self.left_out: Counter[str] = Counter()

    def refuse(self, problem: str) -> InputError:
        return InputError(f"{self.sheet.path}: {problem}")

    def drop(self, rows: Mask, reason: str) -> None:
        if rows.all():
            raise self.refuse(f"no row is left; in each, {reason}")
        if rows.any():
            self.left_out[reason] += int(rows.sum())
            self.sheet = self.sheet.rows(~rows)

    def keep_only(self, name: str, wanted: tuple[Level, ...], each: bool = False) -> None:
        found = Coded.of(self.sheet, self.columns.one(name))
        places = found.places(wanted)
        absent = [wanted[place] for place in np.setdiff1d(range(len(wanted)), places)]
        if len(absent) == len(wanted) or (each and absent):
            raise self.refuse(
                f"no row has {name} {listed(absent)}; there is {listed(found.levels)}"
            )
        for code in np.unique(found.codes[places < 0])[:_SHOWN]:
            self.left_out[f"{name} is {found.levels[code]}"] += int((found.codes == code).sum())
            places[found.codes == code] = -2
        self.left_out[f"{name} has another value"] += int((places == -1).sum())
        self.sheet = self.sheet.rows(places >= 0)

    def results(self, mentioned: Collection[str]) -> tuple[Design, Results]:
        design, seed = self.design, self.seed_column()
        for name, levels in design.factors.items():
            self.keep_only(name, levels, each=True)
        if seed:
            seedless = (as_text(self.sheet.frame[seed]) == "").to_numpy()
            self.drop(seedless & self.unfinished(), "the run stopped before it recorded a seed")
        if seed and design.seeds:
            self.keep_only(seed, design.seeds, each=True)
        units = {} if design.unit == "seed" else {design.unit: self.columns.one(design.unit)}
        measures = find_measures(self.sheet, self.columns, list(design.metrics))
        keys = {"seed": self.seeds(seed) if seed else Coded([0], self.zeros())}
        keys |= {name: self.complete(column) for name, column in units.items()}
        used = {seed or "", *units.values(), *measures.columns}
        replicates = combined(*(one.codes for one in keys.values()), measures.kinds(self.sheet))
        factors = self.factors(used, replicates, mentioned)
        used |= {column for column, _ in factors.values()}
        keys = {name: coded for name, (_, coded) in factors.items()} | keys
        if not design.metrics:
            measures = measures.inferred(self.sheet, used)
        if not seed and (self.lenient or not design.paired) and not units:
            keys["seed"] = _numbered(
                combined(*(k.codes for k in keys.values()), measures.kinds(self.sheet))
            )
            design = replace(design, paired=False)

        values, kept = self.cells(keys, measures, bool(seed))
        rows = {name: np.array(k.levels, object)[k.codes[kept]] for name, k in keys.items()}
        levels = {name: tuple(keys[name].levels) for name in factors}
        seeds = tuple(sorted(set(rows["seed"].tolist())))
        conditions = combined(self.zeros(), *(keys[name].codes for name in factors))[kept]
        if self.lenient and len(kept) < (conditions.max() + 1) * len(seeds):
            design = replace(design, paired=False)
        metrics = design.metrics or dict.fromkeys(measures.names, Metric("report"))
        design = replace(design, factors=levels, seeds=design.seeds or seeds, metrics=metrics)
        failed = self.unfinished()[kept] | _failed(values, conditions, self.lenient)
        return design, Results.from_columns(design, rows | values | {FAILED: failed})

    def zeros(self) -> Codes:
        return np.zeros(len(self.sheet.frame), np.int64)

    def seed_column(self) -> str | None:
        if "seed" in self.columns.renamed:
            return self.columns.one("seed")
        taken = {*self.design.factors, *self.design.metrics, self.design.unit} - {"seed"}
        # Folds share their training rows, so they are no independent replicates for a verdict.
        counters = (*_COUNTERS, "fold", "split") if self.lenient else _COUNTERS
        numeric = [
            name
            for name in counters
            if (found := self.columns.find(name)) and not self.sheet.try_numbers(found[0])[1].any()
        ]
        found_seed = self.columns.first([n for n in (*_SEEDS, *numeric) if n not in taken])
        return found_seed or (self.columns.one("seed") if len(self.design.seeds) > 1 else None)

    def complete(self, column: str) -> Coded:
        coded = Coded.of(self.sheet, column)
        if None in coded.levels:
            empty = pd.Series(coded.codes == coded.levels.index(None), self.sheet.frame.index)
            raise self.sheet.refuse(column, empty, "is empty; fill it in, or delete the row")
        return coded

    def seeds(self, column: str) -> Coded:
        levels, codes = self.complete(column)
        if all(isinstance(level, str) and not level.isdigit() for level in levels):
            return Coded(np.argsort(np.argsort(np.array(levels))).tolist(), codes)
        whole = [re.fullmatch(r"(-?\d{1,18})(\.0)?", str(level)) for level in levels]
        if None in whole:
            wrong = pd.Series(codes == whole.index(None), self.sheet.frame.index)
            raise self.sheet.refuse(
                column, wrong, "is not a seed; delete rows of units, means and totals"
            )
        seeds, places = np.unique([int(one[1]) for one in whole if one], return_inverse=True)
        return Coded(seeds.tolist(), places[codes])

    def unfinished(self) -> Mask:
        """The rows of runs that a tracker, or a `failed` column, says did not finish."""
        rows = self.zeros() > 0
        for name in {"status", "state", FAILED} - {*self.design.factors, *self.design.metrics}:
            for column in self.columns.find(name):
                words = as_text(self.sheet.frame[column]).str.lower()
                if name == FAILED:
                    rows |= words.isin(["true", "1"]).to_numpy()
                elif words.isin(_FINISHED).any():
                    rows |= words.isin(_UNFINISHED).to_numpy()
        return rows

    def factors(
        self, used: set[str], replicates: Codes, mentioned: Collection[str]
    ) -> dict[str, tuple[str, Coded]]:
        """For each factor, its column and its levels."""
        if self.design.factors:
            columns = {name: self.columns.one(name) for name in self.design.factors}
            return {
                name: (column, Coded(list(levels), Coded.of(self.sheet, column).places(levels)))
                for (name, column), levels in zip(
                    columns.items(), self.design.factors.values(), strict=True
                )
            }
        named = {
            self.columns.one(name): name
            for name in (*mentioned, *self.columns.renamed)
            if name in self.columns.renamed or len(self.columns.find(name)) == 1
        }
        free = [column for column in self.columns.every if column not in used]
        free = [column for column in free if not column.lower().startswith("metrics.")]
        certain = {column: Coded.of(self.sheet, column) for column in free if column in named}
        paths = PATH_COLUMNS if self.sheet.path.is_dir() else ()
        candidates = [c for c in free if c not in (*certain, *paths) and not is_bookkeeping(c)]
        if self.lenient:
            candidates += [column for column in paths if column in free]
        # A restarted run repeats a cell, and says nothing about the design.
        finished = ~self.unfinished()
        rows = finished if finished.any() else ~finished
        sample, known = self.sheet.rows(rows), {k: v.codes[rows] for k, v in certain.items()}
        found = infer_factors(sample, candidates, known, replicates[rows])
        fallback = [column for column in (*paths, *self.columns.find("name")) if column in free]
        found = found or infer_factors(sample, fallback, {}, replicates[rows])
        factors = {}
        for column in found:
            name = named.get(column, short_name(column))
            name += "_" if keyword.iskeyword(name) or name in factors else ""
            factors[name] = column, certain.get(column) or Coded.of(self.sheet, column)
            self.check_spellings(*factors[name])
        return factors

    def check_spellings(self, column: str, coded: Coded) -> None:
        spellings: dict[str, Level] = {}
        for level in coded.levels:
            first = spellings.setdefault(gist(str(level)), level)
            if first != level:
                raise self.refuse(
                    f'column "{column}" has both "{first}" and "{level}"; spell one level one way,'
                    " or list the levels under `factors`"
                )

    def cells(
        self, keys: dict[str, Coded], measures: Measures, seeded: bool
    ) -> tuple[dict[str, NDArray[np.float64]], Codes]:
        """Each metric's value for each cell, and a row of each cell."""
        cells = combined(*(one.codes for one in keys.values()))
        kinds = measures.kinds(self.sheet)
        entries, unfinished = combined(cells, kinds), self.unfinished()
        # Of several attempts at one cell, those that did not finish give way.
        order = np.argsort(unfinished, kind="stable")
        repeats = np.empty_like(unfinished)
        repeats[order] = pd.Series(entries[order]).duplicated().to_numpy()
        if (duplicates := repeats & ~unfinished).any():
            raise self.duplicates(keys, entries, duplicates, seeded)
        restarted = unfinished & (repeats | np.isin(cells, cells[~unfinished]))
        self.left_out["the run did not finish, and was started again"] += int(restarted.sum())
        rows = np.flatnonzero(~restarted)
        _, first, places = np.unique(cells[rows], return_index=True, return_inverse=True)
        return measures.values(self.sheet.rows(rows), places), rows[first]

    def duplicates(
        self, keys: dict[str, Coded], entries: Codes, duplicates: Mask, seeded: bool
    ) -> InputError:
        named, repeated = [], pd.unique(entries[duplicates])
        for entry in repeated[:_SHOWN]:
            rows = np.flatnonzero(entries == entry)
            cell = (f"{name}={one.levels[one.codes[rows[0]]]}" for name, one in keys.items())
            places = listed(map(self.sheet.place, self.sheet.frame.index[rows]))
            named.append(f"{', '.join(cell)} ({places})")
        more = f"; and {len(repeated) - _SHOWN:,} more" if len(repeated) > _SHOWN else ""
        advice = (
            "Keep one row for each, select rows with `where`, or list every factor in `factors`"
        )
        if not seeded:
            advice = "There is no seed column: name it under `columns`, or say `paired: false`"
        if self.sheet.path.is_dir():
            advice += ". If paths tell the rows apart, say `columns: {method: folder}` (or `file`)"
        return self.refuse(f"duplicate rows for one cell: {'; '.join(named)}{more}. {advice}")


def _numbered(groups: Codes) -> Coded:
    """Rows counted from 0 within each group."""
    codes = pd.Series(groups).groupby(groups).cumcount().to_numpy()
    return Coded(list(range(codes.max() + 1)), codes)


def _failed(values: dict[str, NDArray[np.float64]], conditions: Codes, lenient: bool) -> Mask:
    """A cell failed if it has no value, or lacks one that its condition otherwise has."""
    present = np.isfinite(np.array(list(values.values())))
    failed: Mask = ~present.any(axis=0)
    for has in () if lenient else present:
        failed |= ~has & np.isin(conditions, conditions[has])
    return failed
