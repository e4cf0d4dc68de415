"""Notes the data files and addresses that a cell asks for and cannot have, even if it carries on.

This informs, and protects nothing: the kernel does the refusing. Runs in any Python from 3.8.
"""
# pathlib would slow the start of every command, and calls the `os.stat` that is wrapped here.
# ruff: noqa: PTH100, PTH123

from __future__ import annotations

import contextlib
import json
import os
import re
import sys
from types import FrameType
from typing import Any

VARIABLE = "EVIGRAPH_WATCH"

_DATA = re.compile(
    r"(\.(csv|tsv|parquet|feather|arrow|npy|npz|jsonl|xlsx?|h5|hdf5|arff|data|mat|sqlite|nc)"
    r"(\.(gz|bz2|xz|zip|zst))?|(^|/)data(sets?)?/?)$",
    re.IGNORECASE,
)
_READS = frozenset(("open", "os.listdir", "os.scandir"))
_MOST = 50


def _is_called_from(folders: tuple[str, ...], frame: FrameType | None) -> bool:
    """Whether the cell's code is asking, and not a library that is probing."""
    while frame and frame.f_globals.get("__name__", "").startswith("pathlib"):
        frame = frame.f_back
    return frame is not None and frame.f_code.co_filename.startswith(folders)


def watch() -> None:
    terms = json.loads(os.environ[VARIABLE])
    granted = tuple(os.path.realpath(path) + "/" for path in terms["readable"])
    own = tuple(os.path.realpath(path) + "/" for path in terms["own"])
    code, report = tuple(terms["code"]), terms["report"]
    stat = os.stat
    noted: set[tuple[str, str]] = set()

    def note(kind: str, name: str) -> None:
        if (kind, name) not in noted and len(noted) < _MOST:
            noted.add((kind, name))
            with open(report, "a") as file:
                file.write(json.dumps([kind, name]) + "\n")

    def check(path: str) -> None:
        # Watching must never change what the cell does, whatever it passes as a path.
        with contextlib.suppress(OSError, ValueError):
            real = os.path.realpath(path) + "/"
            if real.startswith(own):
                return
            if not os.access(path, os.F_OK):
                if real.startswith(code) or not real.startswith(granted):
                    note("missing", os.path.abspath(path))
            elif terms["isolated"] and not real.startswith(granted):
                note("file", os.path.abspath(path))

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _READS and isinstance(arguments[0], (str, bytes, os.PathLike)):
            if event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT):
                return
            path = os.fsdecode(arguments[0])
            if _DATA.search(path) or _is_called_from(code, sys._getframe().f_back):
                check(path)
        elif event == "socket.getaddrinfo" and terms["offline"] and all(arguments[:2]):
            note("address", f"{os.fsdecode(arguments[0])}:{arguments[1]}")

    def watched_stat(path: Any, *args: Any, **options: Any) -> os.stat_result:
        # `if os.path.exists(...)` is the usual way to fall back, and it raises no audit event.
        try:
            return stat(path, *args, **options)
        except FileNotFoundError:
            if options.get("dir_fd") is None and _DATA.search(name := os.fsdecode(path)):
                check(name)
            raise

    for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        abilities.add(watched_stat)
    os.stat = watched_stat
    sys.addaudithook(audit)


if __name__ == "sitecustomize" and VARIABLE in os.environ:
    watch()
