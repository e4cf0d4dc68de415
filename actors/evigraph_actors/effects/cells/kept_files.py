"""A cell's `{out}`. Checkpoints are large, so the cache only points to where they are."""

import contextlib
import shutil
from pathlib import Path

import msgspec

from evigraph_actors.effects.cells.changes import last_change
from evigraph_events.errors import UnavailableError
from evigraph_sandbox.output import LOG
from evigraph_sandbox.saved_files import WORKING_FOLDER
from evigraph_sandbox.scratch import remove

MOST_SAVED = 2**30


class KeptFiles(msgspec.Struct, frozen=True):
    folder: str
    changed: int | float


def kept_in(out: Path, output: bytes) -> KeptFiles | None:
    """None if the folder holds no more than the record's `output`."""
    if not out.exists():
        return None
    if [(path.name, path.lstat().st_size) for path in out.iterdir()] == [(LOG, len(output))]:
        return None
    return KeptFiles(str(out), last_change(out))


def bring_back(kept: KeptFiles | None, output: bytes, out: Path) -> bool:
    """Whether `out` now holds just what the cell left."""
    if kept is None:
        remove(out)
        if output:
            out.mkdir(parents=True)
            (out / LOG).write_bytes(output)
        return True
    if last_change(kept.folder) != kept.changed:
        return False
    if Path(kept.folder) == out:
        return True
    remove(out)
    with contextlib.suppress(OSError):
        shutil.copytree(kept.folder, out, symlinks=True)
        return True
    remove(out)
    return False


def take_saved(out: Path) -> dict[str, bytes]:
    """What a set-up saved in its working folder. The run keeps it among its blobs instead."""
    folder = out / WORKING_FOLDER
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and path.resolve().is_relative_to(folder.resolve())
    )
    if (size := sum(path.stat().st_size for path in files)) > MOST_SAVED:
        raise UnavailableError(
            f"the set-up saved {size / 2**20:,.0f} MB, and the limit is {MOST_SAVED // 2**20:,}; "
            "make such files beforehand, and list them under `inputs` with `shared: true`"
        )
    saved = {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
    remove(folder)
    return saved
