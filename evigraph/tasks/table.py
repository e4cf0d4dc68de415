"""A task's `data` and `target` as a table that the harness can split and score."""

import io
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
from msgspec.structs import replace
from pyarrow.parquet import write_table

from evigraph.tasks.column_types import Sheet, as_text, normalized
from evigraph.tasks.keys import TaskKeys
from evigraph.tasks.leaks import is_named_as_id, is_prose, unusable
from evigraph.tasks.packing import Packer, located
from evigraph.tasks.sheets import folded, matching, only, open_sheet
from evigraph.tasks.subjects import PART_OF, find_subjects, is_label
from evigraph.tasks.yaml_document import YamlDocument
from evigraph_actors.effects.secrets import secret_in, way_past
from evigraph_actors.studies.table.conditions import check_table, completed, table_design
from evigraph_events.blobs import Blobs
from evigraph_events.errors import InputError
from evigraph_events.messages import listing
from evigraph_events.study import Column, Design, Table
from evigraph_sandbox.tables.metrics import metrics_for
from evigraph_sandbox.tables.recipes import Kind
from evigraph_sandbox.tables.splits import FEWEST_UNITS

MOST_CLASSES = 200
_NO_GROUP = "none"
_MOST_BLANK = 0.05


class _Roles(NamedTuple):
    """The columns that the task names, as the file spells them."""

    target: str
    group: str | None
    time: str | None
    dropped: list[str]
    kept: list[str]
    by_row: bool = False


def load_table(
    keys: TaskKeys, design: Design, document: YamlDocument, packer: Packer
) -> tuple[Design, Table]:
    assert keys.data and keys.target
    with document.at("data"):
        sheet = open_sheet(located(document.folder, keys.data), [keys.target], keys.sheet)
    packer.remember(sheet.path, sheet.path.read_bytes())
    roles = _roles(keys, keys.target, sheet, document)
    for_numbers = set(metrics_for("regression")) - set(metrics_for("classification"))
    problem = keys.problem or ("regression" if for_numbers.intersection(keys.metrics) else None)
    with document.at("target"):
        labels, classes = _labels(sheet, roles.target, problem)
    with document.at("data"):
        table = _table(sheet, roles, labels, classes, packer.blobs)
    design, table = _designed(design, table, document)
    with document.at("data"):
        check_table(table, design, packer.blobs)
    return design, table


def _roles(keys: TaskKeys, target: str, sheet: Sheet, document: YamlDocument) -> _Roles:
    every, taken = list(sheet.frame.columns), set()

    def column(name: str, key: str) -> str:
        with document.at(key):
            if (found := only(name, matching(name, every), every, sheet.path)) in taken:
                raise InputError(f'the column "{found}" is given two roles; keep one')
        taken.add(found)
        return found

    by_row = keys.group == _NO_GROUP and _NO_GROUP not in every
    return _Roles(
        column(target, "target"),
        column(keys.group, "group") if keys.group and not by_row else None,
        keys.time and column(keys.time, "time"),
        [column(name, "drop_columns") for name in keys.drop_columns],
        [column(name, "keep_columns") for name in keys.keep_columns],
        by_row,
    )


def _table(sheet: Sheet, roles: _Roles, labels: pd.Series, classes: bool, blobs: Blobs) -> Table:
    splits = {
        name: _split_column(sheet, name, labels, ordered=name == roles.time)
        for name in filter(None, (roles.group, roles.time))
    }
    # By name, so that the order of a file's columns changes no result.
    names = sorted(sheet.frame.columns.drop([roles.target, *splits, *roles.dropped]), key=folded)
    frame = pd.DataFrame({name: sheet.typed(name) for name in names}, labels.index)
    left_out = dict.fromkeys(roles.dropped, "is left out by the task")
    left_out |= unusable(frame.drop(columns=roles.kept), labels, classes)
    group = roles.group
    if (subjects := _subjects(sheet, frame, labels, roles, left_out)) is not None:
        group = str(subjects.name)
        if group not in frame or group in left_out or is_label(subjects):
            splits[group] = _categories(subjects)
        if group in frame and group in splits:
            left_out[group] = "tells which rows belong together"
        elif group not in frame and (whole := group.removeprefix(PART_OF)) in frame:
            left_out.setdefault(whole, "tells which rows belong together")
    kinds = {name: _kind(frame[name]) for name in names if name not in left_out}
    if not kinds:
        reasons = listing(f'"{name}" {reason}' for name, reason in left_out.items())
        advice = reasons and f": {reasons}. To use one all the same, list it under `keep_columns`"
        raise InputError(f"{sheet.path} has no column to predict from{advice}")
    features = {name: _stored(frame[name], kind) for name, kind in kinds.items()}
    columns = features | splits | {roles.target: labels}
    for name, values in columns.items():
        texts = [] if values.dtype.kind in "biufM" else map(str, values.unique())
        found = secret_in("\n".join(texts).encode(errors="replace"))
        if found and (mark := way_past(sheet.path, f"{sheet.path.name}:{found[1]}:{name}")):
            raise InputError(
                f'the column "{name}" of {sheet.path} holds a secret ({found[1]}), which the run'
                f" would store; take it out, or list the column under `drop_columns`.{mark}"
            )
    return Table(
        name=sheet.path.name,
        data=blobs.put(_parquet(columns)),
        rows=len(labels),
        features=tuple(
            Column(name, kinds[name], int(values.isna().sum()), values.nunique())
            for name, values in features.items()
        ),
        target=roles.target,
        problem="classification" if classes else "regression",
        class_counts=tuple(labels.value_counts().tolist()) if classes else (),
        left_out=left_out,
        unlabelled_rows=len(sheet.frame) - len(labels),
        group=group,
        time=roles.time,
        pilot_share=0.0,
    )


def _subjects(
    sheet: Sheet, frame: pd.DataFrame, labels: pd.Series, roles: _Roles, left_out: dict[str, str]
) -> pd.Series | None:
    """Leaving an identifier out of the features does not make its rows independent."""
    if roles.group or roles.by_row:
        return None
    dropped = {name: as_text(sheet.frame[name]).replace("", None) for name in roles.dropped}
    found = find_subjects(frame.assign(**dropped), labels, roles.kept, left_out, bool(roles.time))
    if found is None:
        return None
    subjects = found.of_rows
    name, count, blank = subjects.name, subjects.nunique(), subjects.isna()
    if count < FEWEST_UNITS:
        if_subjects = f"there are too few to test on new ones, which takes {FEWEST_UNITS}"
    elif found.matters and is_label(subjects) and blank.mean() > _MOST_BLANK:
        if_subjects = (
            f"fill it in where it is blank ({blank.sum():,} rows), and say `group: {name}`"
        )
    elif not found.is_certain:
        if_subjects = f"say `group: {name}`"
    else:
        return subjects
    keep = "" if name in left_out else "list it under `keep_columns`, or "
    raise InputError(
        f'{sheet.path}: "{name}" has {count:,} values, and the rows of each have like targets, so'
        " the result depends on whether they may be on both sides of a split. If it names subjects,"
        f" such as patients, {if_subjects}. If it is an ordinary category, {keep}say"
        f" `group: {_NO_GROUP}` to split by row. On the command line, `group` is --group"
    )


def _designed(stated: Design, table: Table, document: YamlDocument) -> tuple[Design, Table]:
    """With the recipes of the user's conditions. The catalogue knows each metric's direction."""
    with document.at("metrics"):
        known = completed(stated, table).metrics
    for name, metric in stated.metrics.items():
        if metric.direction != known[name].direction:
            raise document.error(
                f'"{name}" is a metric to {known[name].direction}', "metrics", name
            )
    if not stated.settings:
        return stated, table
    with document.at("conditions"):
        design, table = table_design(
            table, stated.seeds, stated.settings, stated.metrics, stated.test_fraction
        )
    return replace(design, on_failure=stated.on_failure, ties_expected=stated.ties_expected), table


def _labels(sheet: Sheet, name: str, problem: str | None) -> tuple[pd.Series, bool]:
    """The target where it has a value, and whether it is a class."""
    values = sheet.numbers(name) if problem == "regression" else sheet.typed(name)
    values = values[values.abs() < float("inf")] if values.dtype.kind == "f" else values.dropna()
    distinct = values.nunique()
    if distinct < 2:
        raise InputError(f'"{name}" has {"only one value" if distinct else "no values"} to predict')
    if values.dtype.kind == "M":
        raise InputError(f'"{name}" holds dates; predict a number of days, or a class')
    if values.dtype.kind in "if":
        numbered = values.min() in (0, 1) and values.max() - values.min() + 1 == distinct
        # A count, such as of visits, has rare high values. Numbered classes are all well filled.
        filled = numbered and distinct <= 30 and values.value_counts(True).min() > 0.5 / distinct
        few = distinct == 2 or ((values % 1 == 0).all() and (distinct <= 10 or filled))
        if problem == "regression" or not (problem or few):
            return values.astype(float), False
    if distinct > MOST_CLASSES or distinct > max(len(values) / 2, 10):
        raise InputError(
            f'"{name}" has {distinct:,} different values in {len(values):,} rows, such as'
            f" {listing(values.drop_duplicates().head(3))}: too many for classes (at most"
            f" {MOST_CLASSES}, each in several rows). For a number, say `problem: regression`"
        )
    return _categories(_as_names(sheet, name, values)), True


def _as_names(sheet: Sheet, name: str, values: pd.Series) -> pd.Series:
    """As a class or a group, 3.10 is not 3.1."""
    is_decimal = values.dtype.kind == "f" and (values % 1 > 0).any()
    return sheet.frame[name].loc[values.index] if is_decimal else values


def _categories(values: pd.Series) -> pd.Series:
    """As text, with "Yes" and "yes" one category under its most common spelling."""
    text = as_text(values).where(values.notna())
    gists = {str(word): normalized(str(word)) for word in text.value_counts().index[::-1]}
    usual = {key: word for word, key in gists.items()}
    return text.map({word: usual[key] for word, key in gists.items()}).astype("str")


def _split_column(sheet: Sheet, name: str, labels: pd.Series, ordered: bool) -> pd.Series:
    values = sheet.typed(name).loc[labels.index]
    if values.isna().any():
        raise sheet.refuse(name, values.isna(), "has no value, and the split needs one in each row")
    if ordered and values.dtype.kind not in "ifM":
        raise sheet.refuse(name, values.notna(), "is not a number or a date such as 2024-01-31")
    return values if ordered else _categories(_as_names(sheet, name, values))


def _kind(values: pd.Series) -> Kind:
    distinct = values.nunique()
    if values.dtype.kind == "M":
        return "date"
    if values.dtype.kind in "if" and not (is_named_as_id(str(values.name)) and distinct <= 50):
        return "number"
    varied = distinct > max(30, values.count() / 10)
    return "text" if varied and is_prose(values) else "category"


def _stored(values: pd.Series, kind: Kind) -> pd.Series:
    if kind == "number":
        return values.astype(float)
    return _categories(values) if kind == "category" else values


def _parquet(columns: dict[str, pd.Series]) -> bytes:
    file = io.BytesIO()
    write_table(pa.table({name: pa.array(values) for name, values in columns.items()}), file)
    return file.getvalue()
