"""Nested values as flat records with dotted names."""

from collections import defaultdict
from collections.abc import Iterator

from evigraph_events.values import Level

Record = dict[str, Level]

_LONGEST_SETTING = 16
CUT_OFF: Record = {"status": "interrupted"}
"""The settings of a log that ends before its run did."""


def plain_values(value: object) -> Record:
    """What it states once. A short list of plain values is text, as `[64, 64]` is one setting."""
    return {
        name: _level(leaf)
        for name, leaf in _leaves(value, "")
        if not isinstance(leaf, list)
        or (len(leaf) <= _LONGEST_SETTING and {dict, list}.isdisjoint(map(type, leaf)))
    }


def flat_records(value: object, prefix: str = "") -> list[Record]:
    """One record of the plain values, then one for each place in a list.

    Equally long lists of plain values stand side by side.
    """
    plain: Record = {}
    listed: list[Record] = []
    columns: dict[int, dict[str, list[Level]]] = defaultdict(dict)
    for name, leaf in _leaves(value, prefix):
        if not isinstance(leaf, list):
            plain[name or "value"] = _level(leaf)
        elif any(isinstance(item, dict | list) for item in leaf):
            listed += (record for item in leaf for record in flat_records(item, name))
        else:
            columns[len(leaf)][name or "value"] = list(map(_level, leaf))
    for group in columns.values():
        listed += (dict(zip(group, row, strict=True)) for row in zip(*group.values(), strict=True))
    return [plain, *listed] if plain else listed


def _leaves(value: object, name: str) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _leaves(child, f"{name}.{key}" if name else str(key))
    else:
        yield name, value


def _level(value: object) -> Level:
    return value if value is None or isinstance(value, str | int | float) else str(value)
