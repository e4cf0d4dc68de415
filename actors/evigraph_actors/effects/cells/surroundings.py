"""The user's folder, as far as a program that is run there by hand would see more than a cell."""

import contextlib
import itertools
import os
from collections.abc import Collection, Iterator
from importlib.machinery import all_suffixes
from pathlib import Path, PurePosixPath

import msgspec

from evigraph_events.errors import UnavailableError
from evigraph_sandbox.cell import Sought, StandIn, not_given_error
from evigraph_sandbox.installation import Installation


class Surroundings(msgspec.Struct, frozen=True):
    folder: Path | None = None
    """None where nobody runs the code by hand, as with a model's."""
    stand_ins: dict[str, StandIn] = {}
    accounted: frozenset[str] = frozenset()
    """What the task gives, and what is no input to any experiment."""
    import_path: tuple[str, ...] = ()
    """The shell's PYTHONPATH."""
    variables: dict[str, str] = {}
    """Those of the shell that cells get without a grant."""
    unset: frozenset[str] = frozenset()
    """The names of the others that the task does not grant."""

    def beside(self, files: Collection[str]) -> dict[str, StandIn]:
        """Those for cells that get these files, since a round may add any name."""
        taken = {str(path) for name in files for path in _lineage(name)}
        return {
            name: entry
            for name, entry in self.stand_ins.items()
            if name not in taken and not any(str(path) in files for path in _lineage(name))
        }

    def check(self, sought: Collection[Sought], installation: Installation) -> None:
        if missed := self.missed(sought, installation):
            kind = missed[0].kind
            names = [name for other, name in missed if other == kind]
            raise UnavailableError(str(not_given_error(names, kind)))

    def missed(self, sought: Collection[Sought], installation: Installation) -> list[Sought]:
        """What a cell would find by hand and has no stand-in for, such as a file in the home."""
        if self.folder is None:
            return []
        missed = (self._found(*one, sought, installation) for one in sought)
        return list(dict.fromkeys(itertools.chain.from_iterable(missed)))

    def _found(
        self, kind: str, name: str, sought: Collection[Sought], installation: Installation
    ) -> list[Sought]:
        match kind:
            case "module":
                searched = [folder for other, folder in sought if other == "import path"]
                by_hand = [*self.import_path, *installation.editable]
                paths = [
                    *filter(self._is_withheld, _module_paths(name, searched, "")),
                    *filter(self._exists, _module_paths(name, by_hand, "")),
                ]
                return [Sought(kind, path) for path in paths]
            case "installed modules":
                early = [folder for other, folder in sought if other == "early import path"]
                folders = sorted({*self.import_path, *early} - {*installation.libraries})
                return [Sought("module", path) for path in self._shadows(name.split(), folders)]
            case "variable":
                return [Sought(kind, name)] if name in self.unset else []
            case "repository":
                above = range(len(self._path(".").resolve().parts))
                paths = [*filter(self._exists, (f"{'../' * n}{name}" for n in above))]
                return [Sought(kind, path) for path in paths[:1]]
            case "import path" | "early import path":
                return []
        if not self._is_withheld(name) or (kind == "plain file" and self._path(name).is_dir()):
            return []
        return [Sought(kind if kind == "program" and name.startswith("/") else "file", name)]

    def _shadows(self, modules: list[str], folders: list[str]) -> Iterator[str]:
        """A folder with no `__init__.py` gives way to an installed package."""
        for folder in folders:
            with contextlib.suppress(OSError):
                present = {path.name.partition(".")[0] for path in self._path(folder).iterdir()}
                for module in sorted(present.intersection(modules)):
                    yield from filter(self._exists, _module_paths(module, [folder], "/__init__.py"))

    def _is_withheld(self, path: str) -> bool:
        return (
            path not in self.stand_ins
            and self.accounted.isdisjoint(map(str, _lineage(path)))
            and self._exists(path)
        )

    def _path(self, name: str) -> Path:
        assert self.folder is not None
        return self.folder / os.path.expanduser(name)  # noqa: PTH111

    def _exists(self, name: str) -> bool:
        return os.path.exists(self._path(name))  # noqa: PTH110


def _module_paths(name: str, folders: list[str], package: str) -> list[str]:
    endings = (package, *all_suffixes())
    return [os.path.normpath(f"{folder}/{name}{end}") for folder in folders for end in endings]


def _lineage(name: str) -> list[PurePosixPath]:
    return [PurePosixPath(name), *PurePosixPath(name).parents]
