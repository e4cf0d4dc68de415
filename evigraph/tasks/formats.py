"""The file formats of tables. Each gives rows numbered as the user's own program shows them."""

import io
import itertools
import re
import zipfile
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from evigraph.tasks.files import MEGABYTE, read_bytes, read_text
from evigraph.tasks.nested_json import Row, Shared, Tables, tables_in
from evigraph_analysis.records.files import json_value
from evigraph_analysis.records.text import separator_of
from evigraph_events.errors import InputError

MOST_BYTES = 512 * MEGABYTE
MOST_VALUES = 100_000_000
MOST_COLUMNS = 20_000
HEAD = 50
"""The first rows, from which the separator and the header are told."""


def check_size(path: Path, rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS or rows * columns > MOST_VALUES:
        raise InputError(
            f"{path} has {rows:,} rows and {columns:,} columns; the limit is {MOST_COLUMNS:,}"
            f" columns and {MOST_VALUES:,} values"
        )


def too_many_fields(path: Path, row: object) -> InputError:
    return InputError(
        f"{path}: row {row} has more fields than the header; name each column, and put quotes"
        " around a value that holds the separator, such as a number with a decimal comma"
    )


def read_delimited(path: Path, text: str) -> tuple[pd.DataFrame, str]:
    """Every field as text, with the header and any titles among the rows; and the separator."""
    text = text.replace("\0", "")
    if not text.strip():
        raise InputError(f"{path} is empty")
    head = text[:MEGABYTE].split("\n", HEAD)[:HEAD]
    separator = separator_of(head)
    width = max(line.count(separator) for line in head) + 1
    check_size(path, text.count("\n"), width)
    try:
        # The added first line fixes the width, which a title above the table would not.
        grid = pd.read_csv(
            io.BytesIO(f"{separator * width}\n{text}".encode()),
            sep=separator,
            header=None,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        if long := re.search(r"fields in line (\d+)", str(error)):
            raise too_many_fields(path, int(long[1]) - 1) from None
        begun = re.search(r"starting at row (\d+)", str(error))
        problem = f"a quote in row {begun[1]} is never closed" if begun else str(error)
        raise InputError(f"{path}: {problem}") from None
    return grid.iloc[1:], separator


def read_workbook(path: Path) -> dict[str, pd.DataFrame]:
    """Each visible sheet, with the header and any titles still among the rows."""
    data = io.BytesIO(read_bytes(path, MOST_BYTES))
    try:
        if zipfile.is_zipfile(data):
            size = sum(part.file_size for part in zipfile.ZipFile(data).infolist())
            if size > 2 * MOST_BYTES:
                raise InputError(f"{path} unpacks to {size // MEGABYTE:,} MB; save it as Parquet")
        data.seek(0)
        merged = path.suffix.lower() != ".ods"
        book = CalamineWorkbook.from_filelike(data)
        return {
            sheet.name: _grid(book.get_sheet_by_name(sheet.name, load_merged_cells=merged), merged)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a workbook that can be read: {error}") from None


def _grid(sheet: CalamineSheet, merged: bool) -> pd.DataFrame:
    rows = sheet.to_python(skip_empty_area=False)
    # A value that is merged down a column stands for each of its rows. Titles are merged across.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merged else ():
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row) and rows[top][left] != "":
                row[left] = rows[top][left]
    return pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object)


def read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(io.BytesIO(read_bytes(path, MOST_BYTES)))
        check_size(path, file.metadata.num_rows, file.metadata.num_columns)
        table = file.read().flatten()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a Parquet file that can be read: {error}") from None
    named = [name for name in table.column_names if not name.startswith("__index_level_")]
    frame: pd.DataFrame = table.select(named).to_pandas(ignore_metadata=True)
    return frame.set_axis(range(1, len(frame) + 1))


def read_json(path: Path, needs: Collection[str] = ()) -> Tables:
    """JSON Lines, or one JSON value."""
    return tables_in(json_value(read_text(path, MOST_BYTES), str(path)), needs)


def json_frame(path: Path, rows: list[Row]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows, and for each column with `Shared` numbers, which of them each row has."""
    check_size(path, len(rows), len(set(itertools.chain.from_iterable(rows))))
    frame = pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object)
    origins = {}
    for name in frame.columns:
        if Shared in set(map(type, cells := frame[name].to_numpy())):
            sources = [id(x) if isinstance(x, Shared) else -row for row, x in enumerate(cells)]
            origins[name] = pd.factorize(np.array(sources))[0]
            plain = [cell.value if isinstance(cell, Shared) else cell for cell in cells]
            frame[name] = pd.Series(plain, frame.index, object)
    return frame, pd.DataFrame(origins, frame.index)
