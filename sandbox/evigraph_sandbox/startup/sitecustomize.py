"""Notes what a cell asks for and cannot have, even if it carries on.

This informs, and protects nothing: the kernel does the refusing. Runs in any Python from 3.8.
"""
# pathlib would slow the start of every command, and calls the `os.stat` that is wrapped here.
# ruff: noqa: PTH100, PTH123

from __future__ import annotations

import atexit
import contextlib
import json
import os
import re
import signal
import sys
from collections.abc import Callable, Container
from types import FrameType, SimpleNamespace
from typing import Any

VARIABLE = "EVIGRAPH_WATCH"
NO_ROOM, MADE, READ = "no room", "made", "read"

DATA = re.compile(
    r"(\.(csv|tsv|parquet|feather|arrow|npy|npz|jsonl|xlsx?|h5|hdf5|arff|data|mat|sqlite|nc)"
    r"(\.(gz|bz2|xz|zip|zst))?|(^|/)data(sets?)?/?)$",
    re.IGNORECASE,
)
_READS = frozenset(("open", "os.listdir", "os.scandir"))
_GO_BETWEENS = ("pathlib", "genericpath", "os", "glob", "configparser", "codecs", "shutil")
_IMPORTERS = ("importlib", "_frozen_importlib", "_frozen_importlib_external")
_MOST = 50


def _is_called_from(
    folders: tuple[str, ...], frame: FrameType | None, through: Container[str] = _GO_BETWEENS
) -> bool:
    """Whether the cell's code is asking, and not a library that is probing."""
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in through:
        frame = frame.f_back
    return frame is not None and frame.f_code.co_filename.startswith(folders)


def watch(watch_variables: Callable[..., None]) -> None:
    terms = json.loads(os.environ[VARIABLE])
    granted = tuple(path + "/" for path in terms["readable"])
    own = tuple(path + "/" for path in terms["own"])
    code, report = tuple(terms["code"]), terms["report"]
    libraries = tuple(folder for folder in granted if not folder.startswith(code))
    stat, access = os.stat, os.access
    installed = tuple(terms["installed"])
    ahead: set[str] = set()
    noted: dict[str, set[str]] = {}

    def note(kind: str, name: str) -> None:
        if name not in (names := noted.setdefault(kind, set())) and len(names) < _MOST:
            names.add(name)
            with open(report, "a") as file:
                file.write(json.dumps([kind, name]) + "\n")

    def check(path: str, as_data: bool, by_code: bool) -> None:
        # Watching must never change what the cell does, whatever it passes as a path.
        with contextlib.suppress(OSError, ValueError):
            real = os.path.realpath(path) + "/"
            if real.startswith(own):
                return
            if access(path, os.F_OK):
                kind, in_vain = "file", terms["isolated"] and not real.startswith(granted)
            else:
                kind, in_vain = "missing", real.startswith(code) or not real.startswith(granted)
            if in_vain and as_data:
                note(kind, os.path.abspath(path))
            if in_vain and by_code:
                note(f"sought {kind}", os.path.abspath(path))

    def used(kind: str, path: Any) -> None:
        with contextlib.suppress(OSError, TypeError, ValueError):
            name = os.path.abspath(os.fsdecode(path))
            if kind == MADE:
                is_news = any(name in noted.get(x, ()) for x in ("missing", "sought missing"))
            else:
                is_source = name.endswith((".py", ".pyc")) or "/site-packages/" in name
                is_news = name.startswith(code) and not is_source and access(name, os.R_OK)
            if is_news:
                note(kind, name)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("os.mkdir", "os.rename"):
            used(MADE, arguments[event == "os.rename"])
        elif event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT):
            used(MADE, arguments[0])
        elif event in _READS and isinstance(arguments[0], (str, bytes, os.PathLike)):
            path = os.fsdecode(arguments[0])
            if event == "open":
                used(READ, path)
            by_code = _is_called_from(code, sys._getframe().f_back)
            if by_code or DATA.search(path):
                check(path, True, by_code)
        elif event == "socket.getaddrinfo" and terms["offline"] and all(arguments[:2]):
            note("address", f"{os.fsdecode(arguments[0])}:{arguments[1]}")

    def watched_stat(path: Any, *args: Any, **options: Any) -> os.stat_result:
        # `if os.path.exists(...)` is the usual way to fall back, and it raises no audit event.
        try:
            return stat(path, *args, **options)
        except FileNotFoundError:
            if options.get("dir_fd") is None:
                is_data = bool(DATA.search(name := os.fsdecode(path)))
                if (by_code := _is_called_from(code, sys._getframe().f_back)) or is_data:
                    check(name, is_data, by_code)
            raise

    def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
        if path is not None or not _is_called_from(code, sys._getframe().f_back, _IMPORTERS):
            return None
        note_import_path()
        for other in sys.meta_path:
            find: Any = getattr(other, "find_spec", find_spec)
            if find is not find_spec and (spec := find(name, path, target)):
                # An editable install may know of a file that the cell cannot read.
                if spec.has_location:
                    check(spec.origin, False, True)
                return spec
        note("sought module", name)
        for folder in map(str, sys.path):
            if not f"{os.path.realpath(folder)}/".startswith((*own, *libraries)):
                note("sought import path", os.path.abspath(folder))
        return None

    def note_import_path() -> None:
        for folder in map(str, sys.path):
            if folder in installed:
                break
            ahead.add(folder)

    def note_installed_modules() -> None:
        """By hand, a folder ahead of them on the path may have a module of the same name."""
        note_import_path()
        for folder in map(os.path.abspath, ahead):
            if not f"{folder}/".startswith((*own, *libraries)):
                note("sought early import path", folder)
        modules = [item for item in list(sys.modules.items()) if "." not in item[0]]
        files = {name: vars(x).get("__file__") for name, x in modules if type(x) is type(sys)}
        names = (name for name, file in files.items() if str(file).startswith(installed[1:]))
        note("sought installed modules", " ".join(sorted(names)))

    atexit.register(note_installed_modules)
    watch_variables(terms, note, noted.setdefault(READ, set()))
    sys.meta_path.insert(0, SimpleNamespace(find_spec=find_spec))
    for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        abilities.add(watched_stat)
    os.stat = watched_stat
    sys.addaudithook(audit)
    # Python ignores the signal for a file at its size limit, and libraries reword the error.
    with contextlib.suppress(ValueError):  # Only the main interpreter may handle signals.
        signal.signal(signal.SIGXFSZ, lambda *_: note(NO_ROOM, ""))


if __name__ == "sitecustomize" and VARIABLE in os.environ:
    watch(__import__("evigraph_variables").watch_variables)
    __import__("evigraph_splitters").watch_splitters(json.loads(os.environ[VARIABLE])["folds"])
