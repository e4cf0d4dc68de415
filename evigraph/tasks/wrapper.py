"""The user's own files beside the task file, which join the copy of a `repository`."""

from collections.abc import Collection
from pathlib import Path

from evigraph.tasks.imports import with_imports
from evigraph.tasks.packing import Packer
from evigraph_events.errors import InputError
from evigraph_events.values import Blob


def with_wrapper(
    files: dict[str, Blob], named: Collection[Path], folder: Path, packer: Packer
) -> dict[str, Blob]:
    """Those that are `named` keep their paths from `folder`, and bring their local imports."""
    python = [path for path in named if path.suffix == ".py"]
    added = packer.files({*named, *with_imports(python, folder)}, folder)
    for name in added:
        if files.get(name, added[name]) != added[name]:
            raise InputError(f"the repository has a {name} too; rename {folder / name}")
    return files | added
