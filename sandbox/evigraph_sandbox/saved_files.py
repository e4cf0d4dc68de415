"""Keeps what a cell saved outside its own folder, since by hand it would still be there."""

import os
import shutil
import stat
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from evigraph_sandbox.scratch import Scratch, remove
from evigraph_sandbox.stand_ins import StandIns

WORKING_FOLDER, HOME_FOLDER, PARENT_FOLDER = "working-folder", "home-folder", "parent-folder"


def name_of(kept: Path) -> str:
    """What the cell called the file that is kept at this path in its folder."""
    places = {WORKING_FOLDER: "", HOME_FOLDER: "~/", PARENT_FOLDER: "../"}
    top, _, rest = kept.as_posix().partition("/")
    return places[top] + rest if rest and top in places else f"{{out}}/{kept.as_posix()}"


def saved_in(scratch: Scratch, stand_ins: StandIns) -> list[Path]:
    """The files and links that the cell made or changed, but for temporary ones and caches."""
    ours = (scratch.temporary, scratch.cache, scratch.report, scratch.rehearsal, scratch.out)
    files = _files(map(str, stand_ins.others()), {*map(str, ours)})
    return [
        Path(path)
        for path, status in files
        if not scratch.is_as_given(path, status) and not stand_ins.is_unwritten(status)
    ]


def _files(
    paths: Iterable[str], skipped: Container[str] = ()
) -> Iterator[tuple[str, os.stat_result]]:
    """As text, since pathlib is slow for a large repository."""
    for path in (pending := list(paths)):
        if path in skipped:
            continue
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
    places = {
        scratch.folder: out / WORKING_FOLDER,
        scratch.home: out / HOME_FOLDER,
        scratch.root: out / PARENT_FOLDER,
    }

    def moved(path: Path) -> Path:
        origin = next(filter(path.is_relative_to, places), None)
        return places[origin] / path.relative_to(origin) if origin else path

    for place in places.values() if saved else ():
        remove(place)  # An earlier attempt's.
    links = [*saved, *(Path(path) for path, _ in _files([str(out)]))]
    # A link may lead through another, so all are followed before anything moves.
    ends = {moved(link): Path(os.path.realpath(link)) for link in links if link.is_symlink()}
    for path in saved:
        target = moved(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        if start := stand_ins.added_from(path):
            with path.open("rb") as source, target.open("xb") as copy:
                source.seek(start)
                shutil.copyfileobj(source, copy)
        else:
            shutil.move(path, target)
    for link, end in ends.items():
        if end.is_relative_to(scratch.tree) or not moved(end).exists():
            # An input or a temporary file, which is about to go.
            is_own = any(map(end.is_relative_to, (scratch.root, scratch.tree)))
            if is_own and end.is_file() and not stand_ins.is_unwritten(end.stat()):
                link.unlink()
                shutil.copy2(end, link)
        else:
            is_kept = moved(end).is_relative_to(out)
            link.unlink()
            link.symlink_to(os.path.relpath(moved(end), link.parent) if is_kept else end)
