"""The folders of one cell."""

import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from evigraph_sandbox.cell import Setup
from evigraph_sandbox.output import LARGEST_RESULT

LARGEST_COPY = 2**20


class Scratch:
    """Made anew for each cell, at the same place."""

    def __init__(self, root: Path, setup: Setup) -> None:
        self.root = root
        self.folder, self.home, self.report = root / "cell", root / "home", root / "report"
        self.temporary, self.cache = root / "temporary", self.home / ".cache"
        self.rehearsal = root / "rehearsal"
        """A warm-up's `out`."""
        self.out = root / "out"
        """For a cell whose files are not kept."""
        self._setup = setup
        self._given: dict[str, tuple[int, int, int]] = {}
        self.tree = tree = Path(setup.tree)
        self._files = [
            (str(path.relative_to(tree)), path.stat()) for path in tree.rglob("*") if path.is_file()
        ]
        names = [*(name for name, _ in self._files), *setup.grants.shared]
        self._folders = sorted({self.folder, *((self.folder / name).parent for name in names)})
        # A folder is as new as the newest file in it.
        self._folder_times = {
            self.folder / parent: _times(status)
            for name, status in sorted(self._files, key=lambda file: file[1].st_mtime_ns)
            for parent in Path(name).parents
        }

    def lay_out(self) -> None:
        """Small files are copied, so a cell may change them. Large ones are linked, read-only."""
        for folder in (self.home, self.temporary, self.report, self.rehearsal, *self._folders):
            folder.mkdir(parents=True, exist_ok=True)
        for name, status in self._files:
            source, target = Path(self._setup.tree, name), self.folder / name
            is_program = name in self._setup.executables
            if status.st_size > LARGEST_COPY and not is_program:
                target.symlink_to(source)
            else:
                shutil.copyfile(source, target)
                if is_program:
                    target.chmod(0o755)
            os.utime(target, ns=_times(status), follow_symlinks=False)
            self._given[str(target)] = _version(target.lstat())
        for name, path in self._setup.grants.shared.items():
            remove(self.folder / name)
            (self.folder / name).symlink_to(path)
            self._given[str(self.folder / name)] = _version((self.folder / name).lstat())
        for folder, times in self._folder_times.items():
            os.utime(folder, ns=times)

    def is_as_given(self, path: str, status: os.stat_result) -> bool:
        return self._given.get(path) == _version(status)


def _times(status: os.stat_result) -> tuple[int, int]:
    return status.st_mtime_ns, status.st_mtime_ns


def _version(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def remove(path: Path) -> None:
    """Remove what a cell made, even a folder that it made unreadable."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
    else:
        try:
            shutil.rmtree(path)
        except PermissionError:
            for entry, status in _entries(path):
                if stat.S_ISDIR(status.st_mode):
                    Path(entry).chmod(0o700)
            shutil.rmtree(path)


def _entries(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            try:
                yield (path := f"{parent}/{name}"), os.lstat(path)
            except OSError:
                continue


def disk_used(*folders: Path) -> int:
    return sum(512 * status.st_blocks for folder in folders for _, status in _entries(folder))


def read_within(path: Path, *folders: Path, most: int = LARGEST_RESULT + 1) -> bytes | None:
    """A file that the cell wrote. A link must not make us read what the cell could not."""
    real = Path(os.path.realpath(path))
    if not any(map(real.is_relative_to, folders)) or not real.is_file():
        return None
    with real.open("rb") as file:
        return file.read(most)
