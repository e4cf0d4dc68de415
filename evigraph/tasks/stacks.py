"""The one reader of result files, for tasks and audits. Files of one shape are read as one table,
since a table costs more than a small file does.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from evigraph.tasks import formats
from evigraph.tasks.column_types import Sheet
from evigraph.tasks.containers import ARCHIVES, DATABASES, archive_members, database_members
from evigraph.tasks.files import read_bytes, read_text
from evigraph.tasks.nested_json import Row, Tables, tables_in, tables_of_rows
from evigraph.tasks.sheets import BINARY, SUFFIXES, TOTAL, delimited_sheet, json_sheet, open_sheets
from evigraph_analysis.records.files import JSON, YAML, is_event_file, json_value, yaml_value
from evigraph_analysis.records.record import Record, plain_values
from evigraph_analysis.records.text import decoded
from evigraph_events.errors import InputError

MOST_RESULT_FILES = 200_000
ERROR_FILE = "error.txt"
_SECONDARY = (*YAML, *DATABASES, ".wandb")
_OPEN_NUMBER = re.compile(r"[\d.]([eE][-+]?)?$")
_MOST_SETTINGS = 2000
"""A file with more is a vocabulary or the like."""


def holds_no_results(path: Path) -> bool:
    if path.name.startswith((".", "~$")) and path.name != ".hydra":
        return True
    return not (
        path.suffix.lower() in (*SUFFIXES, *ARCHIVES) or is_secondary(path) or path.is_dir()
    )


def is_secondary(path: Path) -> bool:
    """Settings, or a tracker's own store, which an export or a plain log beside it repeats."""
    name = path.name
    return name.lower().endswith(_SECONDARY) or is_event_file(name) or name == ERROR_FILE


@dataclass(frozen=True)
class SheetStack:
    sheet: Sheet
    """Its index is the file and the row."""
    files: list[str]
    inner: str = ""
    """The name of a workbook's sheet, if it has several."""

    @property
    def columns(self) -> list[str]:
        return list(self.sheet.frame.columns)

    @cached_property
    def sizes(self) -> dict[str, int]:
        codes, files = self.sheet.files
        return dict(zip(files, np.bincount(codes).tolist(), strict=True))

    def only(self, files: list[str]) -> "SheetStack":
        rows = self.sheet.frame.index.isin(files, level=0)
        return replace(self, sheet=self.sheet.rows(rows), files=files)


@dataclass(frozen=True)
class RowStack:
    path: Path
    rows: dict[str, list[Row]]
    """By file."""
    columns: list[str]
    """Those that hold plain values."""
    inner: str = ""
    """The name of the list or table, if these are not the file's main rows."""

    @property
    def files(self) -> list[str]:
        return list(self.rows)

    @cached_property
    def sizes(self) -> dict[str, int]:
        return {name: len(rows) for name, rows in self.rows.items()}

    @property
    def sheet(self) -> Sheet:
        sheet = json_sheet(self.path, list(chain.from_iterable(self.rows.values())))
        sizes = np.array(list(self.sizes.values()))
        return _indexed(sheet, self.files, np.cumsum(sizes) - sizes)

    def only(self, files: list[str]) -> "RowStack":
        return replace(self, rows={name: self.rows[name] for name in files})


Stack = SheetStack | RowStack


@dataclass
class Contents:
    """What is in an archive or a database is named as if that were a folder."""

    stacks: list[Stack] = field(default_factory=list)
    settings: dict[str, Record] = field(default_factory=dict)
    """What each file states once."""
    paths: dict[str, Path] = field(default_factory=dict)
    errors: dict[str, InputError] = field(default_factory=dict)

    def place(self, name: str) -> tuple[str, int]:
        """A file's format and its depth, which the files that one program writes share."""
        kind = "tfevents" if is_event_file(name) else self.paths[name].suffix.lower()
        return kind, name.count("/")


def read_contents(files: Mapping[str, Path], needs: Collection[str] = ()) -> Contents:
    """`files` are by name. Nested JSON is laid out so that the names in `needs` are columns."""
    reader = _Reader(needs, Contents(paths=dict(files)))
    for name, path in files.items():
        with reader.noting_errors(name):
            reader.read(name, path)
    return reader.finish()


@dataclass
class _Reader:
    needs: Collection[str]
    contents: Contents
    texts: dict[tuple[object, str], dict[str, str]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    """Delimited files, by their place and their first line."""
    rows: dict[tuple[object, ...], RowStack] = field(default_factory=dict)

    @contextmanager
    def noting_errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.contents.errors[name] = error

    def read(self, name: str, path: Path) -> None:
        suffix = path.suffix.lower()
        if suffix in (*JSON, *YAML):
            parse = yaml_value if suffix in YAML else json_value
            self._value(name, path, parse(read_text(path, formats.MOST_BYTES), str(path)))
        elif suffix in BINARY:
            for title, sheet in open_sheets(path).items():
                self.contents.stacks.append(SheetStack(_indexed(sheet, [name]), [name], title))
        elif suffix in ARCHIVES:
            for member, data in archive_members(path):
                if member.lower().endswith(JSON):
                    where = f"{path}/{member}"
                    self._value(f"{name}/{member}", path, json_value(decoded(data, where), where))
        elif suffix in DATABASES:
            self._database(name, path)
        elif suffix == ".wandb" or is_event_file(name):
            self._stream(name, path)
        elif path.name == ERROR_FILE:
            self.contents.settings[name] = {"status": "error"} if path.stat().st_size else {}
        else:
            text = read_text(path, formats.MOST_BYTES)
            self.texts[self.contents.place(name), text.partition("\n")[0]][name] = text

    def finish(self) -> Contents:
        for (_, header), every in self.texts.items():
            texts = self._whole(every)
            alike = {name: text for name, text in texts.items() if _can_be_stacked(text)}
            stack = self._stacked(header, alike) if len(alike) > 1 else None
            self.contents.stacks += [stack] if stack else []
            for name in (name for name in texts if not (stack and name in alike)):
                with self.noting_errors(name):
                    sheet = delimited_sheet(self.contents.paths[name], texts[name])
                    self.contents.stacks.append(SheetStack(_indexed(sheet, [name]), [name]))
        self.contents.stacks += self.rows.values()
        return self.contents

    def _whole(self, texts: dict[str, str]) -> dict[str, str]:
        """Where a program ends its lines, a number with no line end after it may lack digits."""
        if not any(text.endswith("\n") for text in texts.values()):
            return texts
        for name, text in texts.items():
            before, _, last = text.rpartition("\n")
            if before and _OPEN_NUMBER.search(last):
                line = text.count("\n") + 1
                self.contents.errors[name] = InputError(
                    f'{self.contents.paths[name]}:{line}: "{last[-60:]}" may be cut off, since it'
                    " has no line end and other files like it do; delete the line, or end it if it"
                    " is whole"
                )
        return {name: text for name, text in texts.items() if name not in self.contents.errors}

    def _stacked(self, header: str, texts: dict[str, str]) -> SheetStack | None:
        """None where the files must be read one by one, to find each header or to name a fault."""
        bodies = [text[len(header) + 1 :].removesuffix("\n") for text in texts.values()]
        sizes = np.array([body.count("\n") + 1 for body in bodies])
        try:
            path = self.contents.paths[next(iter(texts))]
            sheet = delimited_sheet(path, "\n".join([header, *bodies]))
        except InputError:
            return None
        if sheet.frame.index[0] != 2 or not re.search(r"[^\W\deE]", header):
            return None
        stacked = _indexed(sheet, list(texts), np.cumsum(sizes) - sizes, header=1)
        return SheetStack(stacked, list(stacked.frame.index.unique(0)))

    def _value(self, name: str, path: Path, value: object) -> None:
        self.contents.paths[name] = path
        if isinstance(value, list) and value and all(map(_is_assignment, value)):
            value = dict(item.lstrip("+").split("=", 1) for item in value)
        if isinstance(value, dict) and len(settings := plain_values(value)) <= _MOST_SETTINGS:
            self.contents.settings[name] = settings
        self._tables(name, path, tables_in(value, self.needs))

    def _stream(self, name: str, path: Path) -> None:
        from evigraph_analysis.records.tensorboard import event_records
        from evigraph_analysis.records.wandb import wandb_records

        read = event_records if is_event_file(name) else wandb_records
        records, settings = read(read_bytes(path, formats.MOST_BYTES), str(path))
        self._tables(name, path, {"": records})
        self.contents.settings[f"{name}:settings"] = settings
        self.contents.paths[f"{name}:settings"] = path

    def _database(self, name: str, path: Path) -> None:
        for (folder, table), rows in database_members(path).items():
            self.contents.paths[member := f"{name}/{folder}/{table}"] = path
            if rows[0].keys() == {"key", "value"}:
                rows = [{f"{table}.{row['key']}": row["value"] for row in rows}]
            if len(rows) == 1:
                self.contents.settings[member] = plain_values(rows[0])
            self._tables(member, path, {table: tables_of_rows(rows)[""]})

    def _tables(self, name: str, path: Path, tables: Tables) -> None:
        for inner, rows in tables.items():
            if not rows:
                continue
            keys = dict.fromkeys(chain.from_iterable(rows))
            plain = [key for key in keys if not isinstance(rows[0].get(key), list)]
            shape = (self.contents.place(name), inner, frozenset(keys), frozenset(plain))
            self.rows.setdefault(shape, RowStack(path, {}, plain, inner)).rows[name] = rows


def _is_assignment(item: object) -> bool:
    return isinstance(item, str) and "=" in item


def _can_be_stacked(text: str) -> bool:
    """Whether each of its lines is one row, and none is a row of totals."""
    is_open = '"' in text and any(line.count('"') % 2 for line in text.split("\n"))
    last = text.rstrip().rpartition("\n")[2]
    return "\n" in text.rstrip() and not is_open and not TOTAL.search(last)


def _indexed(
    sheet: Sheet, files: list[str], starts: Collection[int] = (0,), header: int = 0
) -> Sheet:
    """With the file, and the row in it, as the index. `starts` count the rows before each file."""
    rows, before = sheet.frame.index.to_numpy(), np.array(starts)
    owners = np.searchsorted(before, rows - header - 1, "right") - 1
    numbers = rows - before[owners]
    index = pd.MultiIndex([files, list(range(numbers.max() + 1))], [owners, numbers])
    return replace(sheet, frame=sheet.frame.set_axis(index))
