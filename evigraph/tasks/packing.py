"""Puts the user's files into the run, and remembers where each came from."""

import hashlib
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from evigraph.tasks.files import MEGABYTE, must_exist, read_bytes
from evigraph.tasks.folders import TO_GRANT, left_out
from evigraph_actors.effects.secrets import SecretError, check_file
from evigraph_events.blobs import Blobs
from evigraph_events.errors import InputError
from evigraph_events.values import Blob
from evigraph_sandbox.credential_files import is_credential_file

MOST_BYTES = 1024 * MEGABYTE


def located(folder: Path, name: str | Path) -> Path:
    """The path that a task file in `folder` means by `name`. It must exist."""
    path = Path(os.path.normpath(folder / os.path.expanduser(name)))  # noqa: PTH111
    if not os.path.lexists(path):
        # A task that was written on Windows.
        forward = folder / str(name).replace("\\", "/")
        path = forward if os.path.lexists(forward) else path
    must_exist(path)
    return path


def absolute(path: Path) -> Path:
    """Links stay as they are: a virtual environment's interpreter is one."""
    return Path(os.path.normpath(path.absolute()))


@dataclass
class Packer:
    blobs: Blobs
    originals: dict[Path, str] = field(default_factory=dict)
    shared: list[Path] = field(default_factory=list)
    """What cells read in place, and so may hold a secret."""
    times: dict[str, int] = field(default_factory=dict)
    """When each file that cells get was last written, by its name there."""
    executables: set[str] = field(default_factory=set)

    def file(self, path: Path, advice: str = "") -> Blob:
        return self.blobs.put(self.note(path, advice))

    def note(self, path: Path, advice: str = "") -> bytes:
        """For a file that the run holds in another form. One with a secret is refused."""
        data = read_bytes(path, MOST_BYTES)
        check_file(data, path, advice)
        self.remember(path, data)
        return data

    def remember(self, path: Path, data: bytes) -> None:
        self.originals[absolute(path)] = hashlib.sha256(data).hexdigest()

    def files(
        self, needed: Collection[Path], root: Path, project: Iterable[Path] = ()
    ) -> dict[str, Blob]:
        """By their names from `root`. A file of the `project` with a secret is left out."""
        sizes = {path: path.stat().st_size for path in sorted({*needed, *project})}
        if (total := sum(sizes.values())) > MOST_BYTES:
            raise InputError(
                f"these files have {total // MEGABYTE:,} MB, and the limit is"
                f" {MOST_BYTES // MEGABYTE:,} MB. The largest is"
                f" {max(sizes, key=sizes.__getitem__)}; give large data under `inputs` with"
                " `shared: true`"
            )
        packed = {}
        for path in sizes:
            try:
                if is_credential_file(path):
                    raise SecretError(f"{path} holds credentials", TO_GRANT)
                name = path.relative_to(root).as_posix()
                packed[name], self.times[name] = self.file(path, TO_GRANT), path.stat().st_mtime_ns
                if os.access(path, os.X_OK):
                    self.executables.add(name)
            except SecretError as error:
                if any(path.resolve().is_relative_to(one.resolve()) for one in self.shared):
                    continue
                if path in needed:
                    raise
                left_out(error.where)
        return packed
