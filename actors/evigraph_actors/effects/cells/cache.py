"""Results of earlier cells, by everything that a cell is given."""

import contextlib
import functools
import hashlib
import logging
import sqlite3
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from evigraph_actors.effects.cells.kept_files import KeptFiles
from evigraph_actors.effects.home import home
from evigraph_events.effects import Failed, Measured
from evigraph_sandbox.access import PACKAGE
from evigraph_sandbox.cell import Sought, Split

LARGEST = 256 * 2**20
"""Bytes."""


class Result(msgspec.Struct, frozen=True):
    """A cell's record, apart from the run that asked for it."""

    outcome: Measured | Failed
    seconds: float
    hardware: str
    isolation: str
    output: bytes = b""
    denied: tuple[str, ...] = ()
    sought: tuple[Sought, ...] = ()
    unchanged_since: int = 0
    files: KeptFiles | None = None
    splits: tuple[Split, ...] = ()
    missing_data: tuple[str, ...] = ()
    cpu_seconds: float = 0.0
    pictures: dict[str, bytes] = {}
    """Only of a cell that might have been shown, as they would crowd the rest out."""
    readout: str = ""
    """Tells apart the ways of reading that `outcome` may have come from."""
    is_unread: bool = False


@functools.cache
def harness_version() -> str:
    """The code that calls, splits and scores is part of what a cell is given."""
    sources = b"".join(path.read_bytes() for path in sorted(PACKAGE.rglob("*.py")))
    return hashlib.sha256(sources).hexdigest()


class Cache:
    """Safe for several runs at once. One that cannot be used is passed over, with a warning."""

    def __init__(self, *, enabled: bool) -> None:
        self.enabled = enabled
        self._path = home() / "cells.sqlite"
        self._database: sqlite3.Connection | None = None
        if enabled:
            with self._or_do_without():
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._path.touch(0o600)
                self._database = sqlite3.connect(self._path, timeout=60, check_same_thread=False)
                self._database.execute(
                    "CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, result BLOB)"
                )

    def get(self, keys: Sequence[str]) -> dict[str, Result]:
        with self._or_do_without():
            if self._database:
                query = f"SELECT * FROM results WHERE key IN ({','.join('?' * len(keys))})"
                rows = self._database.execute(query, keys).fetchall()
                return {key: msgspec.json.decode(data, type=Result) for key, data in rows}
        return {}

    def put(self, results: Mapping[str, Result]) -> None:
        with self._or_do_without():
            if self._database and results:
                rows = [(key, msgspec.json.encode(result)) for key, result in results.items()]
                with self._database:
                    self._database.executemany("REPLACE INTO results VALUES (?, ?)", rows)
                while self._path.stat().st_size > LARGEST and self._halve(self._database):
                    self._database.execute("VACUUM")

    @staticmethod
    def _halve(database: sqlite3.Connection) -> int:
        """A hit is put again, so the first rows are those that have been unused for longest."""
        with database:
            return database.execute(
                "DELETE FROM results WHERE rowid IN (SELECT rowid FROM results ORDER BY rowid"
                " LIMIT (SELECT (count(*) + 1) / 2 FROM results))"
            ).rowcount

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    @contextlib.contextmanager
    def _or_do_without(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            logging.getLogger(__name__).warning(
                "The cell cache %s is not used: %s. It is safe to delete.", self._path, error
            )
            self.close()
