"""One reader for every table that a user brings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import pandas as pd

from evigraph.tasks import formats
from evigraph.tasks.column_types import NO_NUMBER, Sheet, as_text
from evigraph.tasks.files import read_text
from evigraph.tasks.nested_json import Row
from evigraph_analysis.records.files import JSON
from evigraph_events.errors import InputError
from evigraph_events.messages import listing, suggestion

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
BINARY = (*_WORKBOOKS, *_PARQUET)
SUFFIXES = (".csv", ".tsv", *BINARY, *JSON)
TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)

UNNAMED = "unnamed "
"""How the name of a column that has none begins."""

_REPEATED = re.compile(r" \(column \d+\)$")
"""How the name of a column ends whose heading another has too."""
_NUMBER = r"[-+]?[\d.,]*\d([eE][-+]?\d+)?"


def read_sheet(path: str | Path, needs: Collection[str] = ()) -> pd.DataFrame:
    """The table, with numbers, dates, truth values and missing values read as such.

    Its index is the row in the file. `needs` are columns that choose among a workbook's sheets.
    """
    sheet = open_sheet(Path(path), needs)
    return pd.DataFrame({name: sheet.typed(name) for name in sheet.frame.columns})


def open_sheet(path: Path, needs: Collection[str] = (), title: str | None = None) -> Sheet:
    """The table with its values still unread, so that a column nobody uses can do no harm."""
    suffix = path.suffix.lower()
    if suffix in _WORKBOOKS:
        return as_sheet(path, _chosen_sheet(path, needs, title))
    if title:
        raise InputError(f"{path} is no workbook, so it has no sheets; remove `sheet`")
    if suffix in _PARQUET:
        return as_sheet(path, formats.read_parquet(path))
    if suffix in JSON:
        return json_sheet(path, formats.read_json(path, needs)[""])
    return delimited_sheet(path, read_text(path, formats.MOST_BYTES))


def json_sheet(path: Path, rows: list[Row]) -> Sheet:
    frame, origins = formats.json_frame(path, rows)
    shared = frozenset(str(name) for name, column in origins.items() if not column.is_unique)
    is_one_run = any(name.endswith("seed") for name in shared)
    return replace(as_sheet(path, frame), shared=frozenset() if is_one_run else shared)


def delimited_sheet(path: Path, text: str) -> Sheet:
    grid, separator = formats.read_delimited(path, text)
    table = _under_header(path, grid)
    if len(table.columns) and table.columns[-1].startswith(UNNAMED):
        raise formats.too_many_fields(path, (as_text(table.iloc[:, -1]) != "").idxmax())
    return replace(as_sheet(path, table), separator=separator)


def open_sheets(path: Path) -> dict[str, Sheet]:
    """Each table of a workbook by its sheet's name. A file's only table has no name."""
    if path.suffix.lower() not in _WORKBOOKS:
        return {"": open_sheet(path)}
    tables = {name: table for name, table in _workbook_tables(path).items() if not table.empty}
    return {name if len(tables) > 1 else "": as_sheet(path, tables[name]) for name in tables}


def as_sheet(path: Path, frame: pd.DataFrame) -> Sheet:
    if frame.empty:
        raise InputError(f"{path} has no rows of data")
    names = [" ".join(unicodedata.normalize("NFC", name).split()) for name in frame.columns]
    counts = Counter(names)
    names = [f"{x} (column {n})" if counts[x] > 1 else x for n, x in enumerate(names, 1)]
    columns = (_uniform(column) for _, column in frame.items())
    return Sheet(path, pd.DataFrame(dict(zip(names, columns, strict=True))))


@lru_cache(100_000)
def folded(name: str) -> str:
    """A name without what differs between two people's spellings of it."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


def matching(name: str, columns: Collection[str]) -> list[str]:
    if name in columns:
        return [name]
    wanted = folded(name).replace("_", "")
    return [x for x in columns if folded(_REPEATED.sub("", x)).replace("_", "") == wanted]


def only(name: str, found: list[str], columns: Collection[str], path: Path) -> str:
    """The one column that `name` was found to mean."""
    if len(found) > 1:
        raise InputError(f'"{name}" could mean {listing(found)} in {path}; give its exact name')
    if not found:
        near = suggestion(name, columns)
        raise InputError(f'{path} has no column "{name}"{near}; it has {listing(columns)}')
    return found[0]


def _workbook_tables(path: Path) -> dict[str, pd.DataFrame]:
    grids = formats.read_workbook(path)
    return {name: _under_header(path, grid) for name, grid in grids.items() if min(grid.shape) > 1}


def _chosen_sheet(path: Path, needs: Collection[str], title: str | None) -> pd.DataFrame:
    if title:
        grids = formats.read_workbook(path)
        if not (found := matching(title, grids)):
            near = suggestion(title, grids)
            raise InputError(f'{path} has no sheet "{title}"{near}; it has {listing(grids)}')
        return _under_header(path, grids[found[0]])
    tables = _workbook_tables(path)
    fits = {
        name: sum(bool(matching(needed, list(table.columns))) for needed in needs)
        for name, table in tables.items()
    }
    best = [name for name in tables if fits[name] == max(fits.values())]
    if len(best) > 1:
        raise InputError(f"{path} has tables on the sheets {listing(best)}; name one with `sheet`")
    return tables[best[0]] if best else pd.DataFrame()


def _under_header(path: Path, grid: pd.DataFrame) -> pd.DataFrame:
    """Without titles, blank rows and columns, or the header again where files were joined."""
    text = pd.DataFrame({place: as_text(column) for place, column in grid.items()})
    filled = text != ""
    rows, columns = filled.any(axis=1), filled.any(axis=0)
    if not rows.any():
        return pd.DataFrame()
    text = text.loc[rows, columns]
    start = _header_position(text.head(formats.HEAD))
    header, body = text.iloc[start], text.iloc[start + 1 :]
    alike = body.loc[body.iloc[:, -1] == header.iloc[-1]]
    body = body.drop(alike.index[(alike == header).all(axis=1)])
    used = [place for place in body.columns if header[place] or (body[place] != "").any()]
    if len(body) > 1:
        label = next(value for value in body.iloc[-1] if value)
        if TOTAL.fullmatch(label) and (body == label).sum().sum() == 1:
            raise InputError(f'{path}: row {body.index[-1]} is a "{label}" row; delete it')
    if _has_units(header[used], body[used].head(formats.HEAD)):
        body = body.iloc[1:]
    names = [header[place] or f"{UNNAMED}{number}" for number, place in enumerate(used, 1)]
    return grid.loc[body.index, used].set_axis(names, axis=1)


def _has_units(header: pd.Series, head: pd.DataFrame) -> bool:
    """Whether the first row has only words, and has them only above numbers that have a heading."""
    if len(head) < 2 or any(re.fullmatch(rf"\W*{_NUMBER}\W*", text) for text in head.iloc[0]):
        return False
    first, rest = head.iloc[0], head.iloc[1:]
    numeric = [
        place
        for place in head.columns
        if rest[place].str.fullmatch(_NUMBER).any()
        and rest[place].str.fullmatch(f"{NO_NUMBER}|{_NUMBER}").all()
    ]
    said = [place for place in head.columns if not re.fullmatch(NO_NUMBER, first[place])]
    # With no label to leave out, `failed, failed` may be a run.
    is_no_run = len(numeric) < len(head.columns) or first[said].nunique() > 1
    is_marked = said or (first[numeric] == "-").any()
    return bool(is_no_run and is_marked) and all(
        header[place] and place in numeric for place in said
    )


def _header_position(head: pd.DataFrame) -> int:
    """Titles are narrower than the table. So is a header that leaves a column unnamed."""
    rows = head.to_numpy().tolist()
    counts = [sum(map(bool, row)) for row in rows]
    wordy = [not any(re.fullmatch(_NUMBER, value) for value in row) for row in rows]
    fullest = counts.index(width := max(counts))
    wide = [place for place in range(fullest) if counts[place] >= width / 2]
    over_index = [p for p in range(fullest) if counts[p] == width - 1 and not rows[p][0]]
    if over_index or wordy[fullest]:
        return (*over_index, fullest)[0]
    return next((place for place in reversed(wide) if wordy[place]), fullest)


def _uniform(column: pd.Series) -> pd.Series:
    """Numbers and dates where the file itself says so, and text otherwise."""
    if column.dtype.kind in "iufM":
        return column
    if column.dtype == object:
        if pd.api.types.infer_dtype(column, skipna=False) == "integer":
            with suppress(OverflowError):
                return column.astype("int64")
        present = column.mask(column.isna() | (column.to_numpy() == ""))
        if pd.api.types.infer_dtype(present) in ("floating", "mixed-integer-float", "decimal"):
            return present.astype(float)
    return as_text(column)
