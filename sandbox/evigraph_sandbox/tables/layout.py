"""What the harness has to know about a table."""

import msgspec

from evigraph_sandbox.tables.recipes import Kind, Problem

PILOT_SHARE = 0.2
"""Of the rows or groups, the share that is held back for pilots that select."""

LATE_SHARE = 0.5
"""Of the distinct times, the share that the test windows tile."""


class TableError(ValueError):
    """A table cannot be split, or a cell's predictions cannot be scored. The message says why."""


class Layout(msgspec.Struct, frozen=True):
    features: dict[str, Kind]
    target: str
    problem: Problem
    metrics: tuple[str, ...]
    test_fraction: float
    group: str | None = None
    time: str | None = None
    copies_together: bool = False
    """Rows that are equal in every feature stay on one side of a split."""
    pilot_share: float = PILOT_SHARE
