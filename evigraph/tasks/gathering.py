"""A task's results as one sheet: the rows that hold its metrics, with their runs' settings."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from evigraph.tasks.column_types import Sheet, as_text
from evigraph.tasks.containers import ARCHIVES
from evigraph.tasks.crashed_runs import crashed_folders, with_empty_rows
from evigraph.tasks.formats import check_size
from evigraph.tasks.measures import LONG_NAMES, LONG_VALUES, replicate_columns
from evigraph.tasks.replicates import SEEDS
from evigraph.tasks.restatements import Measured, without_restatements
from evigraph.tasks.result_files import Columns, Location, in_path, short_name
from evigraph.tasks.run_settings import folder_of, run_settings, varying
from evigraph.tasks.selection import STATUS_COLUMNS
from evigraph.tasks.sheets import as_sheet, open_sheet
from evigraph.tasks.stacks import Contents, RowStack, Stack, is_secondary, read_contents
from evigraph_analysis.records.files import JSON
from evigraph_analysis.records.record import Record
from evigraph_events.errors import InputError
from evigraph_events.messages import listing, suggestion


@dataclass(frozen=True)
class Wanted:
    """The columns that a task names."""

    metrics: Collection[str]
    others: Collection[str]
    has_steps: bool
    sheet: str | None


@dataclass
class Gathered:
    sheet: Sheet
    files: list[Path]
    """Those that hold metrics."""
    left_out: Counter[str] = field(default_factory=Counter)
    sources: dict[str, set[Path]] = field(default_factory=dict)
    """The files of settings behind each joined column."""

    def behind(self, columns: Collection[str]) -> list[Path]:
        """The files of metrics, and those of settings that gave one of these columns."""
        ends = {end for name in columns for end in (name, name.partition(".")[2])}
        return sorted({*self.files, *(x for end in ends for x in self.sources.get(end, ()))})


def gather(location: Location, wanted: Wanted) -> Gathered:
    path = location.path
    is_log = wanted.has_steps and path.suffix.lower() in JSON
    if not (path.is_dir() or is_log or is_secondary(path) or path.suffix.lower() in ARCHIVES):
        needs = [*wanted.metrics, *LONG_VALUES, "seed_0"] if wanted.metrics else ()
        return Gathered(open_sheet(path, needs, wanted.sheet), [path])
    contents = read_contents(location.files(), wanted.metrics)
    stacks = _with_metrics(contents, location, wanted)
    holders = {name for stack, _ in stacks for name in stack.files}
    _check_errors(contents, location, holders)
    tables = [
        Measured(_opened(stack, columns, wanted), columns) for stack, columns in _joined(stacks)
    ]
    sheets, left_out = [table.sheet for table in tables], Counter[str]()
    if "file" not in wanted.others:
        sheets, repeated = without_restatements(tables, [*wanted.others, *SEEDS])
        left_out.update(repeated)
    sheet = _concatenated(path, sheets)
    settings = {name: x for name, x in contents.settings.items() if name not in holders}
    crashed = crashed_folders(settings, holders)
    sheet = with_empty_rows(sheet, crashed, settings, location, wanted.others)
    files = sheet.files[1]
    gathered = Gathered(sheet, list(dict.fromkeys(contents.paths[x] for x in sorted(holders))))
    joined = run_settings(files, settings)
    labels = list(map(in_path, files))
    stated = [a | b | c for a, b, c in zip(joined.inherited, labels, joined.own, strict=True)]
    _add_columns(gathered, stated, {name for each in labels for name in each}, wanted)
    for name in joined.sources:
        for key in settings[name]:
            gathered.sources.setdefault(key, set()).add(contents.paths[name])
    gathered.left_out = left_out + _passed_over(
        contents, location, holders, joined.sources, crashed
    )
    return gathered


def _with_metrics(
    contents: Contents, location: Location, wanted: Wanted
) -> list[tuple[Stack, list[str]]]:
    """One table of each file that has any, with the columns that hold them."""
    admitted = []
    for stack in contents.stacks:
        is_other_sheet = not isinstance(stack, RowStack) and stack.inner and wanted.sheet
        if is_other_sheet and stack.inner != wanted.sheet:
            continue
        if files := list(filter(location.admits, stack.files)):
            admitted.append(stack if files == stack.files else stack.only(files))
    for is_second in (False, True):
        stacks = [x for x in admitted if is_secondary(contents.paths[x.files[0]]) == is_second]
        needs = wanted.metrics or _commonest(stacks)
        if found := _holding(stacks, needs):
            return _one_for_each_file(found, wanted)
    for error in contents.errors.values():
        raise error
    every = dict.fromkeys(name for stack in admitted for name in stack.columns)
    if not every:
        raise InputError(f"{location} holds no results: no table, JSON or tracker's log")
    near = next(filter(None, (suggestion(name, every) for name in wanted.metrics)), "")
    raise InputError(
        f"no file in {location} has a column {' or '.join(wanted.metrics)}{near}; they have"
        f" {listing(every, 30)}. Give a metric's column as its `name`"
    )


def _check_errors(contents: Contents, location: Location, holders: set[str]) -> None:
    """A file that cannot be read is an error where it stands as the files of metrics do."""
    places = set(map(contents.place, holders))
    for name, error in contents.errors.items():
        if location.admits(name) and contents.place(name) in places:
            raise error


def _commonest(stacks: list[Stack]) -> tuple[str, ...]:
    """Where the task names no metrics, results are the kind of file that there is most of."""
    kinds = Counter[tuple[str, ...]]()
    for stack in stacks:
        if not (isinstance(stack, RowStack) and stack.inner):
            numbers = tuple(stack.only(stack.files[:1]).sheet.frame.select_dtypes("number").columns)
            kinds[numbers or tuple(stack.columns)] += len(stack.files)
    return kinds.most_common(1)[0][0] if kinds else ()


def _holding(stacks: list[Stack], needs: Collection[str]) -> list[tuple[Stack, list[str]]]:
    """A name that some file has outright is not looked for at the end of others' dotted names."""
    named = [Columns(Path(), stack.columns, {}) for stack in stacks]
    across = [Columns(Path(), list(replicate_columns(stack.columns)), {}) for stack in stacks]
    held: list[list[str]] = [[] for _ in stacks]
    long = [_long_names(stack, columns) for stack, columns in zip(stacks, named, strict=True)]
    for name in needs:
        for find in (Columns.outright, Columns.find):
            found = [
                find(wide, name)
                or ([x for x in pair if x] if find(labels, name) else [])
                or (wide.every if find(stems, name) or "" in stems.every else [])
                for wide, stems, (labels, pair) in zip(named, across, long, strict=True)
            ]
            if any(found):
                held = [[*old, *new] for old, new in zip(held, found, strict=True)]
                break
    return [(x, list(dict.fromkeys(each))) for x, each in zip(stacks, held, strict=True) if each]


def _long_names(stack: Stack, columns: Columns) -> tuple[Columns, list[str | None]]:
    """The metrics that its rows name, and the columns of names and of values."""
    label, value = columns.first(LONG_NAMES), columns.first(LONG_VALUES)
    names = as_text(stack.sheet.frame[label]).unique() if label and value else []
    return Columns(Path(), list(names), {}), [label, value]


def _one_for_each_file(
    found: list[tuple[Stack, list[str]]], wanted: Wanted
) -> list[tuple[Stack, list[str]]]:
    def fit(place: int) -> tuple[int, bool, bool]:
        stack, columns = found[place]
        has_keys = all(map(Columns(Path(), stack.columns, {}).find, wanted.others))
        is_list = isinstance(stack, RowStack) and bool(stack.inner)
        return len(columns), has_keys, is_list == wanted.has_steps

    chosen: dict[str, int] = {}
    for place in sorted(range(len(found)), key=fit, reverse=True):
        for name in (stack := found[place][0]).files:
            if (first := chosen.setdefault(name, place)) != place and fit(first) == fit(place):
                both = f"{found[first][0].inner}, {stack.inner}"
                key = "a metric's `name`" if isinstance(stack, RowStack) else "`sheet`"
                raise InputError(f"{name} has the metrics in each of {both}; name one with {key}")
    return [
        (stack if files == stack.files else stack.only(files), columns)
        for place, (stack, columns) in enumerate(found)
        if (files := [name for name in stack.files if chosen[name] == place])
    ]


def _joined(found: list[tuple[Stack, list[str]]]) -> list[tuple[Stack, list[str]]]:
    """Files of one row that each have other metrics, and share a folder, are one row."""
    beside = defaultdict(list)
    for place, (stack, _) in enumerate(found):
        for name in stack.files:
            beside[folder_of(name)].append((place, name))
    moved, added = set(), [set[str]() for _ in found]
    for files in (files for files in beside.values() if len(files) > 1):
        stacks = [(found[place][0], name) for place, name in files]
        rows = [x for s, name in stacks if isinstance(s, RowStack) for x in s.rows[name][:2]]
        columns = [short_name(column) for place, _ in files for column in found[place][1]]
        is_plain = all(isinstance(stack, RowStack) for stack, _ in stacks)
        if is_plain and len(rows) == len(files) and len(set(columns)) == len(columns):
            for row, (place, name) in zip(rows[1:], files[1:], strict=True):
                rows[0].update(row | rows[0])
                added[files[0][0]].update(found[place][1])
                moved.add(name)
    return [
        (stack.only(kept) if moved else stack, [*columns, *sorted(more)])
        for (stack, columns), more in zip(found, added, strict=True)
        if (kept := [name for name in stack.files if name not in moved])
    ]


def _opened(stack: Stack, columns: list[str], wanted: Wanted) -> Sheet:
    if isinstance(stack, RowStack) and wanted.has_steps:
        # In a frame, a NaN that was logged would look like a step at which nothing was.
        for row in (row for rows in stack.rows.values() for row in rows):
            for name in columns:
                if (value := row.get(name)) != value:
                    row[name] = math.inf
    sheet = stack.sheet
    is_one_run = all("seed" in in_path(name) for name in stack.files) if sheet.shared else False
    return replace(sheet, shared=frozenset()) if is_one_run else sheet


def _concatenated(path: Path, sheets: list[Sheet]) -> Sheet:
    frames, spellings, shared = [], dict[str, str](), set[str]()
    for sheet in sheets:
        # One file's `Accuracy` is another's `metrics.accuracy`.
        shorts = Counter(map(short_name, sheet.frame.columns))
        alike = [name for name in sheet.frame.columns if shorts[short_name(name)] == 1]
        names = {name: spellings.setdefault(short_name(name), name) for name in alike}
        frames.append(sheet.frame.rename(columns=names))
        shared.update(names.get(name, name) for name in sheet.shared)
    check_size(path, sum(map(len, frames)), len(spellings))
    frame = pd.concat(frames).sort_index(level=0, sort_remaining=False, kind="stable")
    mixed = {name: as_text(frame[name]) for name in frame.columns if frame[name].dtype.kind == "O"}
    separators = {sheet.separator for sheet in sheets}
    separator = ";" if ";" in separators else min(separators)
    frame = frame.assign(**mixed) if len(frames) > 1 else frame
    return Sheet(path, frame, None, frozenset(shared), separator)


def _add_columns(
    gathered: Gathered, stated: list[Record], from_paths: set[str], wanted: Wanted
) -> None:
    """`stated` is for each file. What a file's own rows say comes first."""
    sheet = gathered.sheet
    table = as_sheet(sheet.path, pd.DataFrame(stated, dtype=object)).frame
    given = Columns(sheet.path, list(table.columns), {})
    named = {column for name in (*wanted.others, *STATUS_COLUMNS) for column in given.find(name)}
    own, kept = Columns(sheet.path, list(sheet.frame.columns), {}), {*varying(table), *named}
    codes, added, joined = sheet.files[0], {}, set()
    for name in (name for name in given.every if name in kept or name in from_paths):
        column = table[name].take(codes).set_axis(sheet.frame.index)
        same = own.find(name) if name in from_paths else own.outright(name)
        if not same:
            added[name] = column
            joined |= {name} - from_paths
            continue
        text = as_text(sheet.frame[same[0]])
        is_absent = (text == "").groupby(codes).transform("all")
        if is_absent.any():
            added[same[0]] = text.mask(is_absent, as_text(column))
        elif name in named - from_paths and f"config.{name}" not in own.every:
            added[f"config.{name}"] = column
            joined.add(f"config.{name}")
    new = pd.DataFrame({name: x for name, x in added.items() if name not in own.every})
    frame = sheet.frame.assign(**{name: x for name, x in added.items() if name in own.every})
    frame = pd.concat([frame, new], axis=1) if len(new) else frame
    gathered.sheet = replace(sheet, frame=frame, settings=frozenset(joined))


def _passed_over(
    contents: Contents,
    location: Location,
    holders: set[str],
    joined: Collection[str],
    crashed: set[str],
) -> Counter[str]:
    unread = [name for name in contents.errors if location.admits(name)]
    counts = Counter({f"its file cannot be read: {listing(unread, 3)}": len(unread)})
    used = {folder_of(name) for name in (*holders, *joined)}
    kinds = {name.rpartition("/")[2] for name in joined}
    lone = {folder_of(x) for x in contents.settings if x.rpartition("/")[2] in kinds} - used
    counts["its folder has settings, but none of the metrics"] = len(lone - crashed)
    counts["its run did not finish, and logged none of the metrics"] = len(crashed - used)
    for stack in contents.stacks:
        if isinstance(stack, RowStack) and stack.inner:
            continue
        others = [x for x in stack.files if x not in holders and x not in contents.settings]
        for name in others:
            if not location.admits(name):
                reason = "its file does not match the pattern"
            elif is_secondary(contents.paths[name]):
                reason = "the metrics were read from other files"
            else:
                reason = "its file has none of the metrics"
            counts[reason] += stack.sizes[name]
    return counts
