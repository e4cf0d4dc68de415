"""Stand-ins for the files that lie beside the user's code and that the task does not give.

A program that lists its folder, or asks whether a file exists, gets the answer that it would get
by hand. If it then reads such a file, in whatever language, inotify tells us.
"""

import contextlib
import errno
import os
import stat
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from evigraph_sandbox.cell import SandboxError, StandIn
from evigraph_sandbox.scratch import read_within, remove

if TYPE_CHECKING:
    from inotify_simple import INotify

_MARK = b"\0 this file is not among the task's inputs"
LONG_AGO = 987_654_321
"""Older than any source, so `make` builds anew. A cell cannot set this time, so a change shows."""
# From linux/inotify.h.
_ACCESS, _MODIFY, _ATTRIB, _CLOSE_WRITE, _CLOSE_NOWRITE = 1, 2, 4, 8, 16
_MOVE_SELF, _IS_FOLDER = 0x800, 0x40000000
_USED = _ACCESS | _CLOSE_NOWRITE | _CLOSE_WRITE


class StandIns:
    """They outlive a cell, and only those that it touched are made again."""

    def __init__(self, root: Path, folder: Path, stand_ins: Mapping[str, StandIn]) -> None:
        """`folder` is the cell's working folder, within the scratch folder `root`."""
        self._root, self._folder = root, folder
        self._stand_ins = {folder / name: entry for name, entry in stand_ins.items()}
        self._children: defaultdict[Path, dict[str, Path]] = defaultdict(dict)
        for path in self._stand_ins:
            while path != root and path.name not in self._children[path.parent]:
                self._children[path.parent][path.name] = path
                path = path.parent
        self._subfolders: defaultdict[Path, list[Path]] = defaultdict(list)
        for path in (path for paths in self._children.values() for path in paths.values()):
            if stat.S_ISDIR(self._entry(path).mode):
                self._subfolders[path.parent].append(path)
        self._inodes: dict[Path, int] = {}
        self._watches: dict[int, Path] = {}
        self._watch_of: dict[Path, int] = {}
        self._touched: set[Path] = set()
        self._written: set[Path] = set()
        self._read_back: set[Path] = set()
        self.read: set[Path] = set()
        """Those that the cell has read, before it wrote to them."""
        self.events: INotify | None = None

    def restore(self) -> None:
        """Leaves nothing in the scratch folder but the stand-ins."""
        self._root.mkdir(exist_ok=True)
        for path in self._touched:
            self._inodes.pop(path, None)
        self._restore(self._root, {path.parent for path in self._touched})
        self.notice()
        for paths in (self._touched, self._written, self._read_back, self.read):
            paths.clear()

    def _restore(self, folder: Path, changed: set[Path]) -> None:
        children = self._children.get(folder, {})
        if folder in changed or folder.stat().st_mtime != LONG_AGO:
            kept = set()
            for entry in list(os.scandir(folder)):
                if self._is_ours(children.get(entry.name), entry):
                    kept.add(entry.name)
                else:
                    remove(Path(entry.path))
            for name in children.keys() - kept:
                self._make(children[name])
            os.utime(folder, (LONG_AGO, LONG_AGO))
        for path in self._subfolders[folder]:
            self._restore(path, changed)

    def _is_ours(self, path: Path | None, entry: os.DirEntry[str]) -> bool:
        return bool(path and not entry.is_symlink() and self._inodes.get(path) == entry.inode())

    def others(self) -> Iterator[Path]:
        """What the scratch folder holds besides untouched stand-ins, without reading them all."""
        self.notice()
        changed = {path.parent for path in self._touched}
        for folder in (folders := [self._root]):
            if folder not in changed and folder.stat().st_mtime == LONG_AGO:
                folders += self._subfolders[folder]
                continue
            for entry in list(os.scandir(folder)):
                path = self._children[folder].get(entry.name)
                if not self._is_ours(path, entry) or (path in self._touched and entry.is_file()):
                    yield Path(entry.path)
                elif path and entry.is_dir():
                    folders.append(path)
        self.forget_listings()

    @staticmethod
    def is_unwritten(status: os.stat_result) -> bool:
        """Whether this is a stand-in, under whatever name."""
        return status.st_mtime == LONG_AGO

    def added_from(self, path: Path) -> int:
        """Where the cell's own bytes begin, if it has added them to a stand-in."""
        size = self._entry(path).size if path in self._written else 0
        mark = _MARK[:size]
        return size if size and read_within(path, self._root, most=len(mark)) == mark else 0

    def _entry(self, path: Path) -> StandIn:
        return self._stand_ins.get(path, StandIn(stat.S_IFDIR, 0))

    def _make(self, path: Path) -> None:
        mode, size = self._entry(path)
        if stat.S_ISDIR(mode):
            path.mkdir()
        else:
            with path.open("xb") as file:
                file.write(_MARK)
                file.truncate(size)
            path.chmod(0o755 if mode & stat.S_IXUSR else 0o644)
            os.utime(path, (LONG_AGO, LONG_AGO))
        self._inodes[path] = path.stat().st_ino
        changes = _ATTRIB | _MOVE_SELF | (0 if stat.S_ISDIR(mode) else _MODIFY)
        self._watch(path, changes | (_USED if size else 0))

    def _watch(self, path: Path, mask: int) -> None:
        from inotify_simple import INotify

        try:
            self.events = self.events or INotify()
            # The cell may have moved the last one to `{out}`, where anybody may read it.
            if self._watches.pop(last := self._watch_of.get(path, 0), None):
                with contextlib.suppress(OSError):
                    self.events.rm_watch(last)
            self._watch_of[path] = self.events.add_watch(path, mask)
            self._watches[self._watch_of[path]] = path
        except OSError as error:
            if error.errno not in (errno.EMFILE, errno.ENOSPC):
                raise
            raise SandboxError(
                "inotify is used up, so the files that a cell reads cannot be watched; raise"
                " fs.inotify.max_user_instances and max_user_watches with sysctl, then resume"
            ) from error

    def notice(self, ignored: int = 0) -> None:
        """Take in what has happened since the last call."""
        for watch, mask, _, child in self.events.read(0) if self.events else ():
            if child or mask & ignored or not (path := self._watches.get(watch)):
                continue
            self._touched.add(path)
            if mask & _MODIFY:
                self._written.add(path)
            elif mask & _USED and path not in self._written:
                self.read.add(path)
            elif mask & _ACCESS:
                self._read_back.add(path)

    def forget_listings(self) -> None:
        """For after the worker has listed the folders itself."""
        self.notice(ignored=_IS_FOLDER)

    def needed(self) -> list[str]:
        """Those that the cell read. One that it only added to still holds the mark."""
        self.notice()
        self.read.update(filter(self.added_from, self._read_back))
        return sorted(str(path.relative_to(self._folder)) for path in self.read)

    def close(self) -> None:
        if self.events:
            self.events.close()
