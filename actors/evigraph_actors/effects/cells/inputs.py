"""A study's files on a node: each stored once under its hash, and linked into trees."""

import hashlib
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from filelock import FileLock

from evigraph_actors.effects.cells.changes import last_change
from evigraph_events.errors import DamageError, UnavailableError
from evigraph_events.study import Runtime, SharedInput
from evigraph_events.values import Blob, content_hash
from evigraph_sandbox.scratch import LARGEST_COPY

_MOST_HASHED, _MOST_FILES_HASHED = 64 * 2**20, 2000
_CHANGED = "has changed since the run began; put it back and resume, or start a new run"
_EPOCH, _STRIDE = 1_200_000_000, 100_000
"""Seconds. The time of the oldest large file, and from each large file to the next."""


def fingerprint(path: Path, *, by_content: bool = True) -> str:
    """Of a shared input: its content, or if that is large, each file's name, size and time."""
    files = {file: file.stat() for file in (sorted(path.rglob("*")) if path.is_dir() else [path])}
    size = sum(status.st_size for status in files.values())
    if by_content and size <= _MOST_HASHED and len(files) <= _MOST_FILES_HASHED:
        return content_hash(
            [
                (str(file.relative_to(path)), Blob.of(file.read_bytes() if file.is_file() else b""))
                for file in files
            ]
        )
    return content_hash([(f.name, s.st_size, s.st_mtime_ns) for f, s in files.items()])


def check_shared(runtime: Runtime, node: str) -> None:
    for name, shared in runtime.shared_inputs.items():
        _check_name(name)
        # Runs of earlier releases have the second kind for small inputs too.
        found = (fingerprint(Path(shared.path), by_content=kind) for kind in (True, False))
        try:
            if shared.fingerprint not in found:
                raise _fault(name, shared, node, _CHANGED)
        except OSError as error:
            raise _fault(name, shared, node, f"cannot be read: {error.strerror}") from error


def shared_changes(runtime: Runtime) -> dict[str, float]:
    return {name: last_change(shared.path) for name, shared in runtime.shared_inputs.items()}


def check_untouched(runtime: Runtime, node: str, before: Mapping[str, float]) -> None:
    """Unlike a fingerprint, this sees a change that was undone before the cell ended."""
    for name, changed in shared_changes(runtime).items():
        if changed != before[name]:
            raise _fault(name, runtime.shared_inputs[name], node, _CHANGED)


def _fault(name: str, shared: SharedInput, node: str, what: str) -> UnavailableError:
    return UnavailableError(f"the shared input {name} ({shared.path}, on {node}) {what}")


def _check_name(name: str) -> None:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise DamageError(f"the run names a file outside its cell's folder: {name}")


def stored(root: Path, blob: Blob) -> Path:
    return root / "blobs" / blob.blob


def tree_at(root: Path, tree: str) -> Path:
    return root / "trees" / tree


def lay_tree(root: Path, files: Mapping[str, Blob], fetch: Callable[[Blob], bytes]) -> str:
    """Returns the tree's hash. Only what is not under `root` yet is fetched."""
    tree = content_hash(files)
    (root / "blobs").mkdir(parents=True, exist_ok=True)
    with FileLock(root / "lock"):
        if not (folder := tree_at(root, tree)).exists():
            draft = tree_at(root, "draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            for name, blob in files.items():
                _check_name(name)
                if not stored(root, blob).exists():
                    (arriving := root / "arriving").write_bytes(fetch(blob))
                    arriving.replace(stored(root, blob))
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                os.link(stored(root, blob), draft / name)
            draft.replace(folder)
    return tree


def dated_tree(root: Path, tree: str, oldest_first: Sequence[str]) -> Path:
    """A copy of the tree whose files have times in this order, a second or more apart.

    A large file's time depends only on its rank among the large, so trees can share it.
    """
    if (folder := tree_at(root, content_hash((tree, oldest_first)))).exists():
        return folder
    with FileLock(root / "lock"):
        if not folder.exists():
            shutil.rmtree(draft := tree_at(root, "draft"), ignore_errors=True)
            draft.mkdir()
            time, large = _EPOCH - _STRIDE, 0
            for name in oldest_first:
                source, target = tree_at(root, tree) / name, draft / name
                target.parent.mkdir(parents=True, exist_ok=True)
                if source.stat().st_size > LARGEST_COPY:
                    os.link(_copy_for(large, source, root) if large else source, target)
                    time, large = _EPOCH + large * _STRIDE, large + 1
                else:
                    shutil.copyfile(source, target)
                    time += 1
                os.utime(target, (time, time))
            draft.replace(folder)
    return folder


def _copy_for(rank: int, source: Path, root: Path) -> Path:
    """The links to one file cannot have different times."""
    with source.open("rb") as file:
        copy = root / "blobs" / f"{hashlib.file_digest(file, 'sha256').hexdigest()}.{rank}"
    if not copy.exists():
        shutil.copyfile(source, root / "arriving").replace(copy)
    return copy
