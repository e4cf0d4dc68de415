"""Reads what a cell left. None of it is trusted: it is parsed as plain JSON and nothing more."""

import contextlib
import hashlib
import json
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from evigraph_sandbox.cell import Reading, Split
from evigraph_sandbox.output import LARGEST_RESULT
from evigraph_sandbox.redaction import Redaction
from evigraph_sandbox.startup.sitecustomize import DATA, MADE, READ

Rows = tuple[dict[str, Reading], ...]

LONGEST_LIST = 10_000
_MOST_SPLITS = 20
_OWN = ("~", "..", "{out}")
_SETTINGS = ("", ".cfg", ".env", ".gin", ".ini", ".json", ".toml", ".yaml", ".yml")


class UnreadableError(Exception):
    """The message is the cell's error."""


def parse(data: bytes, origin: str, redaction: Redaction) -> object:
    if len(data) > LARGEST_RESULT:
        raise UnreadableError(f"{origin} is larger than {LARGEST_RESULT:,} bytes")
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        shown = redaction.data(data)[:200].decode(errors="replace")
        raise UnreadableError(f"{origin} is not a JSON object of metrics: {shown!r}") from None


def rows(returned: object, origin: str, redaction: Redaction) -> Rows:
    listed: list[Any] = returned if isinstance(returned, list) else [returned]
    if not listed or not all(isinstance(row, dict) for row in listed):
        shown = redaction.text(json.dumps(returned))[:200]
        raise UnreadableError(f"{origin} is {shown}, not a dict of metrics or a list of them")
    return tuple(
        {redaction.name(key): _reading(value, redaction) for key, value in row.items()}
        for row in listed
    )


def _reading(value: object, redaction: Redaction) -> Reading:
    match value:
        case str():
            return redaction.text(value)
        case float():
            return value if math.isfinite(value) else None
        case int() | None:
            return value
        case list() if len(value) <= LONGEST_LIST and all(
            isinstance(x, int | float | None) for x in value
        ):
            largest = sys.float_info.max
            return tuple(float(x) if x is not None and abs(x) <= largest else None for x in value)
        case _:
            return f"<{type(value).__name__}>"


def with_cost_of(warm_up: Rows, kept: Rows) -> Rows:
    """A warm-up's measurements are dropped, but it was paid for."""
    costs = [usd for row in (*warm_up, kept[0]) if isinstance(usd := row.get("usd"), int | float)]
    return ({**kept[0], "usd": sum(costs)}, *kept[1:]) if costs else kept


def denials(notes: bytes) -> list[tuple[str, str]]:
    """A file that was missing, and was written or is there now, was the cell's own to make."""
    found = set()
    for line in notes.splitlines()[:1000]:
        with contextlib.suppress(ValueError, TypeError, OSError, RecursionError):
            kind, name = map(str, json.loads(line))
            if not kind.endswith("missing") or not Path(name).exists():
                found.add((kind, name))
    made = {name for kind, name in found if kind == MADE}
    return sorted((kind, name) for kind, name in found if name not in made)


def missing_data(notes: Sequence[tuple[str, str]]) -> tuple[str, ...]:
    """The data files that a cell asked for in vain. With other data to read, it needed none."""
    read = (name for kind, name in notes if kind == READ and not name.startswith(_OWN))
    if any(_is_data(name) or Path(name).suffix not in _SETTINGS for name in read):
        return ()
    in_vain = {name for kind, name in notes if kind.endswith(("missing", "file"))}
    return tuple(sorted(filter(_is_data, in_vain)))


def _is_data(name: str) -> bool:
    """By its format, or by its folder among the cell's files."""
    folders = () if Path(name).is_absolute() else Path(name).parents
    return any(DATA.search(str(path)) for path in (name, *folders))


def splits(notes: bytes) -> tuple[Split, ...]:
    """One for each data set and kind of splitter. A fold that was drawn twice counts once."""
    found: dict[tuple[int, int, bool], dict[int, float]] = {}
    for line in notes.splitlines()[:5000]:
        with contextlib.suppress(msgspec.DecodeError):
            data, rows, fold, held_out, is_partition = msgspec.json.decode(
                line, type=tuple[int, int, int, int, bool]
            )
            if 0 < held_out < rows < 2**63:
                found.setdefault((data, rows, is_partition), {})[fold] = held_out / rows
    return tuple(
        Split(
            _digest(data),
            rows,
            _digest(sorted(folds)),
            round(sum(folds.values()) / len(folds), 6),
            len(folds),
            is_partition,
        )
        for (data, rows, is_partition), folds in list(found.items())[:_MOST_SPLITS]
    )


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]
