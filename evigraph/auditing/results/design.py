"""Files of one shape as one table, with the design that their layout implies."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self, cast

import numpy as np
import pandas as pd

from evigraph.auditing.results.factors import FILE, FOLDS, Layout
from evigraph.auditing.results.names import distinct, file_levels, identifier, table_name
from evigraph.auditing.results.shapes import Batch
from evigraph.tasks.categories import Coded, Codes, combined
from evigraph.tasks.column_types import Sheet, as_text
from evigraph.tasks.replicates import COUNTERS, SEEDS, numbered
from evigraph.tasks.result_files import PATH_COLUMNS, in_path
from evigraph_analysis.named_results import NamedResults
from evigraph_analysis.results import Results
from evigraph_events.messages import listing
from evigraph_events.study import Design, Metric
from evigraph_events.values import Level

_ROW = "path.row"
_NUMBERED_SEED = r"(?i:seed|fold|rep|trial)[-_= ]?(\d{1,18})"


@dataclass
class _Table:
    """The batches, one below the other."""

    files: pd.Series
    cells: pd.DataFrame
    labels: list[str]
    numbers: dict[tuple[str, str], pd.Series]
    """By column and suffix."""
    headings: dict[str, str]

    @classmethod
    def of(cls, batches: list[Batch]) -> Self:
        files = pd.concat([batch.files for batch in batches], ignore_index=True).astype("category")
        frames = [pd.DataFrame({n: c.cells for n, c in b.columns.items()}) for b in batches]
        cells = pd.concat(frames, ignore_index=True)
        mixed = (name for name in cells.columns if cells[name].dtype == object)
        cells = cells.assign(**{name: as_text(cells[name]) for name in mixed})
        parts = [
            pd.DataFrame({(n, s): v for n, c in b.columns.items() for s, v in c.numbers.items()})
            for b in batches
        ]
        stacked = pd.concat(parts, ignore_index=True)
        numbers = {cast(tuple[str, str], key): values for key, values in stacked.items()}
        # What one file has numbers in is no label, even if another has only "failed" there.
        measured = set().union(*(batch.metrics for batch in batches))
        text = {n for batch in batches for n, column in batch.columns.items() if column.is_label}
        labels = [name for name in cells.columns if name in text - measured]
        headings = {n: h for batch in reversed(batches) for n, h in batch.headings.items()}
        return cls(files, cells, labels, numbers, headings)

    def add_label(self, name: str, cells: pd.Series) -> None:
        self.cells[name] = as_text(cells)
        self.labels.append(name)


def tabulate(batches: list[Batch]) -> tuple[NamedResults, list[str]]:
    """The table, and notes on what its reader might not expect."""
    table = _Table.of(batches)
    name = table_name(list(table.files.cat.categories))
    if inner := batches[0].inner:
        name += f":{inner.rstrip('[]')}"
    _add_path_settings(table)
    seeds = _take_seeds(table)
    _add_file(table, seeds)
    plain = {column: values for (column, suffix), values in table.numbers.items() if not suffix}
    settings = {name for batch in batches for name in batch.settings}
    found = Layout(table.cells, table.labels, plain, seeds and seeds.codes, settings).factors()
    factors = {column: _levels(Sheet(Path(name), table.cells), column) for column in found}
    conditions = combined(
        np.zeros(len(table.cells), np.int64), *(f.codes for f in factors.values())
    )
    values = _measurements(table, batches, found, conditions)
    notes = _unread(batches, {column for column, _ in values})

    frame = pd.DataFrame(dict(enumerate(values.values())), table.cells.index)
    frame = _joined(frame, combined(conditions, seeds.codes) if seeds else conditions)
    kept = frame.index.to_numpy()
    conditions = conditions[kept]
    keys = {column: each._replace(codes=each.codes[kept]) for column, each in factors.items()}
    replicates, paired = numbered(conditions), False
    if seeds:
        repeats = numbered(combined(conditions, seeds.codes[kept]))
        if repeats.codes.astype(bool).mean() >= 0.5:
            # Many rows for each seed are its steps or items, and no further replicates.
            keys[_ROW] = Coded(list(range(1, len(repeats.levels) + 1)), repeats.codes)
            conditions = combined(conditions, repeats.codes)
        if _ROW in keys or len(repeats.levels) == 1:
            replicates = Coded(seeds.levels, seeds.codes[kept])
            paired = len(kept) == (conditions.max() + 1) * len(seeds.levels)
        else:
            notes.append("some rows repeat a seed; each is taken for a replicate")
    elif len(replicates.levels) > 1:
        notes.append("rows that repeat a condition are taken for unpaired replicates")

    wanted = [column.removeprefix("path.") for column in keys]
    wanted += [identifier(column + suffix) for column, suffix in values]
    names = distinct(wanted, ["seed"])
    factor_names, metric_names = names[: len(keys)], names[len(keys) :]
    design = Design(
        {n: _sorted(key.levels) for n, key in zip(factor_names, keys.values(), strict=True)},
        {
            n: Metric("report", description=_description(n, table.headings[column], suffix))
            for n, (column, suffix) in zip(metric_names, values, strict=True)
        },
        tuple(sorted(int(str(seed)) for seed in replicates.levels)),
        paired=paired,
        spellings={n: key.spellings() for n, key in zip(factor_names, keys.values(), strict=True)},
    )
    coded = zip((*factor_names, "seed"), (*keys.values(), replicates), strict=True)
    columns = {n: np.array(key.levels, object)[key.codes] for n, key in coded}
    columns |= {n: frame[place].to_numpy() for place, n in enumerate(metric_names)}
    results = Results.from_columns(design, columns)
    named = NamedResults(name, results, design, _lists(batches))
    return named, [f"{name}: {note}" for note in notes]


def _lists(batches: list[Batch]) -> dict[str, list[str]]:
    """Sorted, since the file's own order may be a ranking."""
    keys = dict.fromkeys(key for batch in batches for key in batch.lists)
    return {key: sorted({x for b in batches for x in b.lists.get(key, ())}) for key in keys}


def _add_path_settings(table: _Table) -> None:
    """What paths such as `lr=0.1/seed3.json` say, in columns whose names begin with `path.`."""
    given = pd.DataFrame([in_path(file) for file in table.files.cat.categories])
    for name in given.columns.drop(list(PATH_COLUMNS)):
        cells = pd.Series(given[name].to_numpy()[table.files.cat.codes])
        table.add_label(f"path.{identifier(name)}", cells)


def _take_seeds(table: _Table) -> Coded | None:
    """Takes the column that numbers the replicates out of the table."""
    columns = table.cells
    counts = [n for (n, suffix), v in table.numbers.items() if not (suffix or (v % 1 > 0).any())]
    named = [name for seed in SEEDS for name in columns.columns if name.rpartition(".")[2] == seed]
    named += [name for name in (*COUNTERS, *FOLDS) if name in counts and name not in table.labels]
    named += [name for name in table.labels if columns[name].str.fullmatch(_NUMBERED_SEED).all()]
    if not named:
        return None
    name = next((name for name in named if columns[name].nunique() > 1), named[0])
    codes, kinds = pd.factorize(columns.pop(name), use_na_sentinel=False)
    table.numbers = {key: values for key, values in table.numbers.items() if key[0] != name}
    table.labels = [label for label in table.labels if label != name]
    text = as_text(pd.Series(kinds))
    digits = text.str.replace(f"^{_NUMBERED_SEED}$", r"\1", regex=True)
    whole = digits.str.fullmatch(r"-?\d{1,18}(\.0)?")
    if not whole.any():
        return Coded(list(range(len(kinds))), codes)
    # A row such as "mean" below the seeds is no replicate of them.
    table.add_label(f"{name}_summary", pd.Series(text.mask(whole, "").to_numpy()[codes]))
    numbers = [int(x.removesuffix(".0")) for x in digits.where(whole, "-1")]
    seeds, places = np.unique(numbers, return_inverse=True)
    return Coded(seeds.tolist(), places[codes])


def _add_file(table: _Table, seeds: Coded | None) -> None:
    files, codes = list(table.files.cat.categories), table.files.cat.codes.to_numpy()
    if seeds:
        # As in `ours_3.json`, a path may end in the seed that the file states.
        stated = pd.Series(np.array(seeds.levels)[seeds.codes]).groupby(codes).unique()
        parts = [re.fullmatch(r"(.*?)(\d+)(\D*)", file) for file in files]
        if all(p and list(own) == [int(p[2])] for p, own in zip(parts, stated, strict=True)):
            files = [p[1].rstrip("_-") + p[3] for p in parts if p]
    levels = file_levels(files)
    folders, _, names = zip(*(level.rpartition("/") for level in levels), strict=True)
    if all(folders) and 1 < len(set(names)) <= len(set(levels)) / 2:
        # The same names recur in each folder, so a path says two things.
        cells = pd.Series(folders, dtype="str").iloc[codes].set_axis(table.cells.index)
        table.add_label("path.folder", cells)
        levels = list(names)
    if len(set(levels)) > 1:
        table.cells.insert(
            0, FILE, pd.Series(levels, dtype="str").iloc[codes].set_axis(table.cells.index)
        )


def _levels(sheet: Sheet, column: str) -> Coded:
    if column != FILE:
        return Coded.of(sheet, column)
    # As numbers, the folders 1.1 and 1.10 would be one.
    codes, levels = pd.factorize(sheet.frame[FILE])
    return Coded(levels.tolist(), codes)


def _measurements(
    table: _Table, batches: list[Batch], factors: list[str], conditions: Codes
) -> dict[tuple[str, str], pd.Series]:
    """Every number that is no level. One that stands for several rows counts once a condition."""
    values = {key: each for key, each in table.numbers.items() if key[0] not in factors}
    owners = np.repeat(range(len(batches)), [len(batch.files) for batch in batches])
    for key in [key for key in values if any(key[0] in batch.origins for batch in batches)]:
        origins = [b.origins.get(key[0], b.files.index).to_numpy() for b in batches]
        statements = combined(conditions, owners, np.concatenate(origins))
        values[key] = values[key].mask(pd.Series(statements).duplicated())
        if batches[0].inner:
            del values[key]  # The file's main table has it.
    return values


def _joined(values: pd.DataFrame, cells: Codes) -> pd.DataFrame:
    """A log may give each metric of a step a row of its own. These become one row."""
    if cells.max() + 1 == len(cells) or values.empty:
        return values
    patterns = combined(cells, *values.isna().to_numpy(np.int64).T)
    groups = values.groupby(cells, sort=False)
    if patterns.max() + 1 < len(cells) or (groups.nunique() > 1).any(axis=None):
        return values
    return groups.first().set_axis(np.flatnonzero(~pd.Series(cells).duplicated()))


def _unread(batches: list[Batch], metrics: set[str]) -> list[str]:
    """Text is not quoted, since it may show a result."""
    headings = {
        batch.headings[name]: None
        for batch in batches
        for name, column in batch.columns.items()
        if name in metrics and column.unread.any()
    }
    return [f"text among the numbers of {listing(headings)} counts as missing"] if headings else []


def _sorted(levels: list[Level]) -> tuple[Level, ...]:
    """The file's own order may be a ranking."""
    return tuple(sorted(levels, key=lambda x: (x is None, isinstance(x, str), x)))


def _description(name: str, heading: str, suffix: str) -> str:
    if place := re.search(r"_(\d+)$", suffix):
        return f"{heading} (number {place[1]} in each cell)"
    return "" if name == heading else heading
