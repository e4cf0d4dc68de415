"""Whether a cell has run out of disk.

A write that fails leaves the disk full, or its file at the size limit, until the cell frees the
space. So it is enough to look before each call that can free space, and at the end.
"""

import contextlib
import fcntl
import os
import shutil
import signal
import stat
from dataclasses import dataclass, field
from pathlib import Path

_MOST_HELD = 64


def free(*folders: Path) -> int:
    # A cell may have removed its own folder.
    return min(shutil.disk_usage(f if f.exists() else f.parent).free for f in folders)


@dataclass
class Room:
    folders: tuple[Path, ...]
    limit: int
    """For one file, and for all together."""
    is_feigned: bool = False
    """Whether a cell that asks is told that there is plenty."""
    was_asked_for: bool = False
    has_run_out: bool = False
    _held: list[int] = field(default_factory=list)
    """Files with no name, which would otherwise vanish unseen when the cell closes them."""

    def look(self, size: int = 0) -> None:
        """`size` is that of a file that is about to go, or one that a file is to have."""
        sizes = [size, *(os.fstat(held).st_size for held in self._held)]
        # A file system may refuse a write while it still counts a few blocks as free.
        if max(sizes) >= self.limit or free(*self.folders) < self.limit / 100:
            self.has_run_out = True

    def before_freeing(self, file: Path) -> None:
        with contextlib.suppress(OSError):
            status = file.stat()
            is_own = status.st_size >= self.limit and self._is_own(file)
            self.look(status.st_size if is_own else 0)

    def before_removing(self, file: Path) -> None:
        self.release()
        self.before_freeing(file)
        with contextlib.suppress(OSError):
            status = file.lstat()
            # A temporary file loses its name while it is empty. Opening a stand-in would read it.
            is_new = stat.S_ISREG(status.st_mode) and not status.st_size
            if is_new and len(self._held) < _MOST_HELD and self._is_own(file):
                self._held.append(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK))
                if not _is_written(self._held[-1]):
                    os.close(self._held.pop())

    def release(self, everything: bool = False) -> None:
        """Lets go of the files that the cell has closed."""
        if closed := [held for held in self._held if everything or not _is_written(held)]:
            self.look()
        for held in closed:
            self._held.remove(held)
            os.close(held)

    def _is_own(self, file: Path) -> bool:
        return any(map(file.resolve().is_relative_to, self.folders))


def _is_written(descriptor: int) -> bool:
    """The kernel refuses a lease while anybody has the file open for writing."""
    try:
        # If the lease is broken in the meantime, the default signal would end this process.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
