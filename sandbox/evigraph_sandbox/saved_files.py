"""Keeps what a cell saved outside its own folder, since by hand it would still be there."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from evigraph_sandbox.scratch import Scratch, remove
from evigraph_sandbox.stand_ins import StandIns

WORKING_FOLDER, PARENT_FOLDER = "working-folder", "parent-folder"


def saved_in(scratch: Scratch, stand_ins: StandIns) -> list[Path]:
    """The files and links that the cell made or changed, but for its home and for caches."""
    ours = (scratch.home, scratch.report, scratch.rehearsal, scratch.out)
    files = _files(str(path) for path in stand_ins.others() if path not in ours)
    return [
        Path(path)
        for path, status in files
        if not scratch.is_as_given(path, status) and not stand_ins.is_unwritten(status)
    ]


def _files(paths: Iterable[str]) -> Iterator[tuple[str, os.stat_result]]:
    """As text, since pathlib is slow for a large repository."""
    for path in (pending := list(paths)):
        try:
            status = os.lstat(path)
            if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                yield path, status
            elif stat.S_ISDIR(status.st_mode) and not _is_cache(Path(path)):
                pending += [entry.path for entry in os.scandir(path)]
        except OSError:
            continue


def _is_cache(folder: Path) -> bool:
    """Cargo, pytest and others tag theirs: https://bford.info/cachedir/."""
    return folder.name == "__pycache__" or (folder / "CACHEDIR.TAG").exists()


def keep(saved: list[Path], scratch: Scratch, stand_ins: StandIns, out: Path) -> None:
    places = {scratch.folder: out / WORKING_FOLDER, scratch.root: out / PARENT_FOLDER}
    for place in places.values() if saved else ():
        remove(place)  # An earlier attempt's.
    for path in saved:
        origin = next(filter(path.parent.is_relative_to, places))
        target = places[origin] / path.relative_to(origin)
        target.parent.mkdir(parents=True, exist_ok=True)
        if start := stand_ins.added_from(path):
            with path.open("rb") as source, target.open("xb") as copy:
                source.seek(start)
                shutil.copyfileobj(source, copy)
        else:
            shutil.move(path, target)
