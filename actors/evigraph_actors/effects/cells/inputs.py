"""A study's files on a node: each stored once under its hash, and linked into trees."""

import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath

from filelock import FileLock

from evigraph_events.errors import DamageError, UnavailableError
from evigraph_events.study import Runtime
from evigraph_events.values import Blob, content_hash


def fingerprint(path: Path) -> str:
    """Of a shared input, which is too large to hash: each file's name, size and time."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return content_hash([(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files])


def check_shared(runtime: Runtime, node: str) -> None:
    for name, shared in runtime.shared_inputs.items():
        _check_name(name)
        where = f"the shared input {name} ({shared.path}, on {node})"
        try:
            found = fingerprint(Path(shared.path))
        except OSError as error:
            raise UnavailableError(f"{where} cannot be read: {error.strerror}") from error
        if found != shared.fingerprint:
            raise UnavailableError(
                f"{where} has changed since the run began; put it back, or start a new run"
            )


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
