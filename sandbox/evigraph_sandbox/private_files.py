"""The place outside the run for those files of a cell that hold a secret, or may."""

import contextlib
import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from evigraph_sandbox.output import LOG, open_log


def set_aside(out: Path, private: Path) -> None:
    """For a cell whose worker was killed. The log was redacted as it was written, so it stays."""
    with _locked(out):
        if files := [path for path in out.iterdir() if path.name != LOG]:
            private.mkdir(0o700, parents=True, exist_ok=True)
            place = place_of(out, private)
            for path in files:
                _merge(path, place / path.name)
            note = f"[the run was killed; until the cell runs again, its files are in {place}]\n"
            with open_log(out) as log:
                log.write(os.fsencode(note))


@contextlib.contextmanager
def _locked(out: Path) -> Iterator[None]:
    """A resumed run must not take files back while they are still being set aside."""
    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):
            held.callback(os.close, folder := os.open(out, os.O_RDONLY))
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield


def give_back(out: Path, private: Path) -> None:
    """A cell that runs again finds its folder as it left it."""
    with _locked(out):
        if (place := place_of(out, private)).exists():
            _merge(place, out)


def _merge(source: Path, target: Path) -> None:
    # The cell may have left a link anywhere, so none is followed.
    if target.is_symlink():
        target.unlink()
    if source.is_dir() and not source.is_symlink() and target.is_dir():
        for path in source.iterdir():
            _merge(path, target / path.name)
        source.rmdir()
    else:
        move(source, target)


def place_of(out: Path, private: Path) -> Path:
    return private / hashlib.sha256(bytes(out)).hexdigest()[:16]


def move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)
