"""The files that `results` names, what their paths say, and the columns that names mean."""

import glob
import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Self

from evigraph.tasks.folders import files_under
from evigraph.tasks.packing import located
from evigraph.tasks.sheets import folded, matching, only
from evigraph.tasks.stacks import MOST_RESULT_FILES, holds_no_results

PATH_COLUMNS = ("folder", "file")
SEED_IN_PATH = re.compile(r"[-_]?(?<![a-z])seed[-_=]?(\d+)", re.IGNORECASE)
_TRACKER_PREFIX = re.compile(r"(h?params|metrics|tags|config|summary)[./:]", re.IGNORECASE)
_FLAT_PREFIX = re.compile(r"^(params?|user_attrs)_", re.IGNORECASE)
_WRAPPED = re.compile(r"\.values?$")


@dataclass(frozen=True)
class Location:
    """A file or a folder, and the pattern that files of metrics in it must match."""

    path: Path
    pattern: tuple[str, ...] = ()

    @classmethod
    def of(cls, folder: Path, written: str) -> Self:
        parts = Path(written.replace("\\", "/")).parts
        wild = [place for place, part in enumerate(parts) if glob.has_magic(part)]
        if not wild or os.path.lexists(folder / written):
            return cls(located(folder, written))
        return cls(located(folder, Path(*parts[: wild[0]])), parts[wild[0] :])

    def __str__(self) -> str:
        return str(self.path.joinpath(*self.pattern))

    def files(self) -> dict[str, Path]:
        """By their names in the folder."""
        return result_files(self.path) if self.path.is_dir() else {self.path.name: self.path}

    def admits(self, name: str) -> bool:
        """A pattern that matches a folder admits all that is in it."""
        return _matches(name.split("/"), self.pattern)


def _matches(parts: list[str], pattern: tuple[str, ...]) -> bool:
    if not (pattern and parts):
        return not pattern
    if pattern[0] == "**":
        return _matches(parts, pattern[1:]) or _matches(parts[1:], pattern)
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])


def result_files(folder: Path, skip: Callable[[Path], bool] = holds_no_results) -> dict[str, Path]:
    """By their names in the folder. A link such as `latest` does not make a run count twice."""
    start = len(folder.parts)
    found = files_under(folder, skip, MOST_RESULT_FILES, once=True)
    return {"/".join(path.parts[start:]): path for path in found}


def in_path(name: str) -> dict[str, str]:
    """What a path such as `lr=0.1/raw_seed3.json` says about its rows."""
    bare = re.sub(r"(?<=[^/])\.[^./]+$", "", name)
    unseeded = SEED_IN_PATH.sub("", bare)
    given = dict(re.findall(r"([A-Za-z]\w*(?:\.[A-Za-z]\w*)*)=([^/,]+)", unseeded))
    if found := SEED_IN_PATH.search(bare):
        given["seed"] = found[1]
    folder, _, file = unseeded.rpartition("/")
    return {"folder": folder.strip("/"), "file": file.strip("-_")} | given


def short_name(column: str) -> str:
    """`metrics.val/acc` is `val_acc`."""
    prefix = _TRACKER_PREFIX.match(column)
    name = folded(column[prefix.end() :] if prefix else column)
    return name if name.isidentifier() else f"_{name}"


@dataclass(frozen=True)
class Columns:
    path: Path
    every: list[str]
    renamed: Mapping[str, str]

    def outright(self, name: str) -> list[str]:
        """In any spelling, and with or without a tracker's prefix."""
        wanted = self.renamed.get(name, name)
        short = short_name(wanted)
        return matching(wanted, self.every) or [x for x in self.every if short_name(x) == short]

    def find(self, name: str) -> list[str]:
        """Failing that, as the end of a dotted name, of which a last `.value` is no part."""
        if found := self.outright(name):
            return found
        wanted = folded(self.renamed.get(name, name)).replace("_", "")
        return [column for column in self.every if wanted in _endings(column)]

    def one(self, name: str) -> str:
        return only(self.renamed.get(name, name), self.find(name), self.every, self.path)

    def first(self, names: Collection[str]) -> str | None:
        """The first of these names that a column has, with no prefix."""
        return next((column for name in names for column in matching(name, self.every)), None)


def _endings(column: str) -> set[str]:
    names = {column, _WRAPPED.sub("", column), _FLAT_PREFIX.sub("", column)}
    parts = [name.split(".") for name in names]
    ends = (".".join(each[start:]) for each in parts for start in range(len(each)))
    return {folded(end).replace("_", "") for end in ends}
