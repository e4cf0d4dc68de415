"""Nested JSON as tables, by its structure alone.

Sibling keys of one shape are the levels of a factor, other keys join into dotted names, a list of
objects is rows, and equally long lists are columns.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Set
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

Row = dict[str, Any]
Tables = dict[str, list[Row]]
"""The main rows are under "". Lists that do not fit among them are under their own names."""

POSITION = "position"
_STEP = re.compile(
    r"(global_|train(ing)?_|current_)?(step|timestep|epoch|iter|iteration|round)"
    r"(s|_(num|number|no|idx|index))?|ep|itr"
)
_CONTAINERS = frozenset((dict, list))


@dataclass(frozen=True, eq=False)
class Shared:
    """A number that is written once for several rows. It may label each, but is one measurement."""

    value: float


def tables_in(value: Any, needs: Collection[str] = ()) -> Tables:
    """Where a dotted name that the reader `needs` runs through siblings, they are no factor."""
    if value == [] or _holds_objects(value):
        return tables_of_rows(value)
    value = value if isinstance(value, dict) else {"value": value}
    tables, dotted = _object(value), [name for name in needs if "." in name]
    leaves = {name.rpartition(".")[2] for name in needs}
    rows = tables[""]
    holders = (any(key.rpartition(".")[2] in leaves for key in row) for row in rows)
    if len(rows) > 1 and "key" in rows[0] and sum(holders) == 1:
        # Sections that look alike, of which one has the metrics, are no levels of a factor.
        return tables_of_rows([value])
    if lost := [name for name in dotted if not any(name in row for row in tables[""])]:
        flat = tables_of_rows([value])
        return flat if any(name in flat[""][0] for name in lost) else tables
    return tables


def tables_of_rows(rows: Iterable[Row], ordered: int = 0) -> Tables:
    """Each object stays one row of the main table."""
    tables: Tables = defaultdict(list)
    for row in rows:
        if _CONTAINERS.isdisjoint(map(type, row.values())):
            tables[""].append(row)
        else:
            for name, found in _object(row, is_row=True, ordered=ordered).items():
                tables[name] += found
    return tables


def are_alike(*shapes: Set[Any]) -> bool:
    """Whether most of the smallest is in all the others."""
    return 2 * len(set(shapes[0]).intersection(*shapes)) > min(map(len, shapes))


def _object(
    value: Row, prefix: str = "", depth: int = 1, *, is_row: bool = False, ordered: int = 0
) -> Tables:
    """`depth` numbers the factors of keys. `ordered` counts the lists of positions around it."""
    flat, groups = _flattened(value, prefix, grouping=not is_row)
    # What states its seed is one run: its keys are names, and its lists are curves or settings.
    seeded = any(name.endswith("seed") and not isinstance(v, list) for name, v in flat.items())
    if seeded and groups:
        flat, groups = _flattened(value, prefix, grouping=False)
    lists = {name: child for name, child in flat.items() if isinstance(child, list) and child}
    common = {name: child for name, child in flat.items() if not isinstance(child, list)}
    lengths = {len(child) for child in lists.values() if _are_numbers(child)}
    records = {
        name: tables_of_rows(child)
        for name, child in lists.items()
        if _holds_objects(child) and (len(child) not in lengths or _has_labels(child))
    }
    columns = {name: child for name, child in lists.items() if name not in records}
    parts = records | {name: _levels(group, name, depth) for name, group in groups.items()}
    main = list(parts)
    has_order = seeded or ordered or any(isinstance(child[0], list) for child in columns.values())
    parts |= _columns(columns, ordered + 1 if has_order else 0)
    if not main and not has_order and len(set(map(len, columns.values()))) == 1:
        main = list(parts)
    if is_row or len(main) != 1:
        main = []

    tables: Tables = defaultdict(list, {} if main else {"": [flat]})
    shared = {name: Shared(v) if isinstance(v, int | float) else v for name, v in common.items()}
    for name, part in parts.items():
        for inner, rows in part.items():
            key = inner if name in main else inner or name.rstrip(".") or "key"
            tables[key] += (_labelled(row, shared) for row in rows)
    return tables


def _flattened(value: Row, prefix: str, *, grouping: bool) -> tuple[Row, dict[str, Row]]:
    """The values by dotted name, and the groups of siblings by the prefix of their names."""
    flat: Row = {}
    groups: dict[str, Row] = {}
    siblings = {key: child for key, child in value.items() if grouping and _shape(child)}
    if len(siblings) > 1 and are_alike(*map(_shape, siblings.values())):
        groups[prefix] = siblings
    for key, child in value.items():
        if key in groups.get(prefix, ()):
            continue
        if isinstance(child, dict):
            inner, deeper = _flattened(child, f"{prefix}{key}.", grouping=grouping)
            flat |= inner
            groups |= deeper
        else:
            flat[prefix + key] = child
    return flat, groups


def _levels(siblings: Row, prefix: str, depth: int) -> Tables:
    factor = "key" if depth == 1 else f"key_{depth}"
    tables: Tables = defaultdict(list)
    for key, child in siblings.items():
        is_list = isinstance(child, list)
        found = tables_of_rows(child) if is_list else _object(child, prefix, depth + 1)
        for name, rows in found.items():
            tables[name] += (_labelled(row, {factor: key}) for row in rows)
    return tables


def _columns(lists: dict[str, list[Any]], depth: int) -> dict[str, Tables]:
    """Lists side by side. One that labels its places goes only with those of its own length."""
    loose = all(_are_numbers(child) and not is_step(name) for name, child in lists.items())
    together: dict[int, dict[str, list[Any]]] = defaultdict(dict)
    for name, child in lists.items():
        singular = name.removesuffix("s") if name.endswith("seeds") else name
        together[0 if loose else len(child)][singular] = child
    parts = {}
    for group in together.values():
        rows = [dict(zip(group, line, strict=True)) for line in zip_longest(*group.values())]
        if depth:
            position = POSITION if depth == 1 else f"{POSITION}_{depth}"
            rows = [_labelled(row, {position: Shared(place)}) for place, row in enumerate(rows, 1)]
        parts[next(iter(group)) + "[]" * (depth or 1)] = tables_of_rows(rows, depth)
    return parts


def is_step(name: str) -> bool:
    return bool(_STEP.fullmatch(re.split(r"[./]", name)[-1].lower().lstrip("_")))


def _labelled(row: Row, labels: Row) -> Row:
    return {f"outer.{name}" if name in row else name: v for name, v in labels.items()} | row


def _shape(value: Any) -> set[tuple[str, bool]]:
    """The keys of an object, or of the first in a list of objects, and which hold lists."""
    first = value[0] if _holds_objects(value) else value
    if not isinstance(first, dict):
        return set()
    return {(key, isinstance(child, list)) for key, child in first.items()}


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and set(map(type, value)) == {dict}


def _has_labels(objects: list[Row]) -> bool:
    return any(isinstance(v, str) or key.endswith("seed") for key, v in objects[0].items())


def _are_numbers(values: list[Any]) -> bool:
    return {str, dict, list}.isdisjoint(map(type, values))
