"""Which files of a folder belong to an experiment."""

import logging
import os
import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from pathlib import Path

from evigraph_actors.effects.home import home
from evigraph_events.errors import InputError
from evigraph_sandbox.credential_files import is_credential_file

MOST_FILES = 20_000
TO_GRANT = " To let cells read the file in place, list it under `inputs` with `shared: true`."

_NEVER = re.compile(r"(\.(git|hg|svn|.*_cache|ipynb_checkpoints|DS_Store)|__pycache__)$")


def left_out(why: str) -> None:
    logging.getLogger("evigraph").warning("%s, and is left out of the run.%s", why, TO_GRANT)


def is_foreign(folder: Path) -> bool:
    """Whether this is a run, a virtual environment or our own cache."""
    names = {path.name for path in folder.glob("*")}
    return _is_foreign(names, folder.resolve(), home().resolve())


def _is_foreign(names: Collection[str], real: Path, own: Path) -> bool:
    is_run = "events.jsonl" in names and "blobs" in names
    return is_run or "pyvenv.cfg" in names or "conda-meta" in names or real == own


def files_under(
    root: Path,
    skip: Callable[[Path], bool] = lambda _: False,
    most: int = MOST_FILES,
    *,
    once: bool = False,
) -> list[Path]:
    """Plain files, in order. A link is followed only if it stays inside `root`.

    With `once`, a file is not listed through a link if it is listed without one.
    """
    inside, own = root.resolve(), home().resolve()

    def walk(folder: Path, above: tuple[Path, ...], linked: bool) -> Iterator[tuple[Path, bool]]:
        with os.scandir(folder) as scan:
            entries = {entry.name: entry for entry in scan}
        if folder is not root and _is_foreign(entries, above[-1], own):
            return
        for name, entry in sorted(entries.items()):
            path, is_link = folder / name, entry.is_symlink()
            target = Path(os.path.realpath(path)) if is_link else None
            if target and (not target.is_relative_to(inside) or target in above):
                continue
            if _NEVER.match(name) or skip(path):
                continue
            kind = path if is_link else entry
            if is_credential_file(path):
                left_out(f"{path} is a credential file")
            elif kind.is_file():
                yield path, linked or is_link
            elif kind.is_dir():
                yield from walk(path, (*above, target or above[-1] / name), linked or is_link)

    try:
        found = dict(islice(walk(root, (inside,), False), most + 1))
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from None
    if len(found) > most:
        advice = "; give large data under `inputs` with `shared: true`" * (most == MOST_FILES)
        raise InputError(f"{root} has more than {most:,} files{advice}")
    return [
        path
        for path, linked in found.items()
        if not (once and linked and root / path.resolve().relative_to(inside) in found)
    ]


def repository_files(root: Path, without: Collection[Path]) -> list[Path]:
    """The project's files, but for what git ignores and the paths in `without`."""
    ignored = _ignored_by_git(root)
    left_out = {path.resolve() for path in without}
    return files_under(root, lambda path: path.resolve() in left_out or ignored(path))


def _ignored_by_git(root: Path) -> Callable[[Path], bool]:
    from dulwich.errors import NotGitRepository
    from dulwich.ignore import IgnoreFilterManager
    from dulwich.repo import Repo

    here = root.resolve()
    top, rules = here, IgnoreFilterManager(str(here), [], ignorecase=False)
    tracked: set[Path] = set()
    try:
        with Repo.discover(here) as repo:
            outer = IgnoreFilterManager.from_repo(repo)
            prefix = here.relative_to(repo.path)
            # A project may lie in a folder that an unrelated repository above it ignores.
            if not prefix.parts or not outer.is_ignored(f"{prefix}/"):
                top, rules = Path(repo.path), outer
                names = [Path(os.fsdecode(name)) for name in repo.open_index()]
                tracked = {path for name in names for path in (name, *name.parents)}
    except NotGitRepository:
        pass

    def ignored(path: Path) -> bool:
        name = (here / path.relative_to(root)).relative_to(top)
        if name in tracked:
            return False
        return bool(rules.is_ignored(name.as_posix() + ("/" if path.is_dir() else "")))

    return ignored
