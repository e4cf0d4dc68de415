"""What the processes of a cell, in any language, ask for in vain. The broker reports each path.

Programs also probe for settings of their own, such as `~/.gitconfig` or `/etc/passwd`, which are
no input to an experiment. So in the home and elsewhere on the machine, a path counts only if a
shell asks for it, or if the cell's own text names it.
"""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from evigraph_sandbox.access import PACKAGE
from evigraph_sandbox.cell import Setup, Sought
from evigraph_sandbox.scratch import Scratch, read_within

# This runs for each call of a cell, and pathlib is several times slower.
# ruff: noqa: PTH110, PTH115, PTH118, PTH123

_SHELL = re.compile(r"(ba|da|k|mk|z|fi|c|tc)?sh|busybox")
_INTERPRETER = re.compile(
    rf"({_SHELL.pattern}|g?make|[gmn]?awk|perl|ruby|node|deno|bun|R|julia|lua|php|python)[\d.t]*"
)
_GIT = re.compile(r"(?<![\w.])\.?git\b")
_COMMENT = re.compile(r"^[ \t]*(#|//).*|[ \t;](#|//) .*", re.MULTILINE)
_VARIABLE = re.compile(r"""(?:\$[{(]*[!#]?|\benv\.|\bprintenv |["'{\0](?=\w+["'}\0]))(\w+)""")
"""As in `${NAME:-a}` or `getenv("NAME")`. Nothing outside a process shows which it reads."""
_KERNEL = ("/proc/", "/sys/", "/dev/")
_SYSTEM = ("/etc/", "/usr/", "/var/", "/run/")
_STARTUP = f"{PACKAGE}/startup/"
_MOST_PATHS, _MOST_PROCESSES, _MOST_ASKERS = 5000, 1000, 20
_MOST_SCRIPTS, _LARGEST_SCRIPT = 200, 2**20


@dataclass(eq=False)
class _Process:
    program: str
    arguments: str
    variables: set[str]
    is_watched: bool
    """Whether it is a Python that notes its own modules and variables."""
    is_runner: bool = False
    opened: set[str] = field(default_factory=set)
    """The cell's own files."""

    @property
    def name(self) -> str:
        return self.program.rpartition("/")[2]


class Places(NamedTuple):
    """The beginnings of the paths that a cell may read."""

    own: tuple[str, ...]
    software: tuple[str, ...]

    @classmethod
    def of(cls, setup: Setup, scratch: Scratch, readable: Iterable[str]) -> "Places":
        given = {setup.tree, *setup.grants.shared.values()}
        return cls(_prefixes((scratch.root, *given)), _prefixes({*readable} - given) + _KERNEL)


class Lookups:
    def __init__(self, places: Places, scratch: Scratch, out: Path) -> None:
        self.count = 0
        self._own, self._software = places
        ignored = (out, scratch.rehearsal, scratch.report, scratch.cache, scratch.temporary)
        self._ignored = tuple(f"{folder}/" for folder in ignored)
        self._scratch, self._own_folders = scratch, [*map(Path, self._own)]
        self._started: set[int] = set()
        self._processes: dict[int, _Process] = {}
        self._runners: list[_Process] = []
        """Interpreters, and the cell's own programs. To the others, what they open is mere data."""
        self._scripts: set[str] = set()
        self._in_vain: dict[tuple[str, bool], set[_Process]] = {}
        """By path and whether it is missing. The others exist, and were denied."""
        self._relative: set[str] = set()

    def starts(self, pid: int) -> None:
        self._started.add(pid)
        self._processes.pop(pid, None)

    def note(self, pid: int, asked: str, opens: bool) -> None:
        self.count += 1
        with contextlib.suppress(OSError, ValueError):
            process = self._processes.get(pid) or self._meet(pid)
            if asked.startswith(_STARTUP):
                process.is_watched = True
            elif asked and not f"{asked}/".startswith(self._software):
                self._look(process, pid, asked, opens)

    def _meet(self, pid: int) -> _Process:
        program = os.readlink(f"/proc/{pid}/exe")
        arguments, environment = (_read(f"/proc/{pid}/{part}") for part in ("cmdline", "environ"))
        variables = {entry.partition("=")[0] for entry in environment.split("\0")}
        process = _Process(program, arguments.replace("\0", "\n"), variables, False)
        process.is_watched = process.name.startswith("python") and pid not in self._started
        self._started.discard(pid)
        if len(self._processes) == _MOST_PROCESSES:
            del self._processes[next(iter(self._processes))]
        is_own = program.startswith(self._own)
        if (is_own or _INTERPRETER.fullmatch(process.name)) and len(
            self._runners
        ) < _MOST_PROCESSES:
            process.is_runner = True
            self._runners.append(process)
        if is_own:
            self._opened(process, program)
        return self._processes.setdefault(pid, process)

    def _opened(self, process: _Process, file: str) -> None:
        if process.is_runner and (file in self._scripts or len(self._scripts) < _MOST_SCRIPTS):
            self._scripts.add(file)
            process.opened.add(file)

    def _look(self, process: _Process, pid: int, asked: str, opens: bool) -> None:
        is_relative = not asked.startswith("/")
        whole = os.path.join(os.readlink(f"/proc/{pid}/cwd"), asked) if is_relative else asked
        path, is_missing = os.path.normpath(whole), not os.access(whole, os.F_OK)
        if f"{path}/".startswith(self._ignored) or not (opens or is_missing):
            return
        goes_up = ".." in asked.split("/")
        if not is_missing and not (goes_up and path == str(self._scratch.root)):
            if f"{path}/".startswith(self._own):
                self._opened(process, path)
                return
            if f"{os.path.realpath(whole)}/".startswith(self._software + self._own):
                return
        if len(self._in_vain) < _MOST_PATHS:
            if len(askers := self._in_vain.setdefault((path, is_missing), set())) < _MOST_ASKERS:
                askers.add(process)
            if is_relative or goes_up:
                self._relative.add(path)

    def sought(self, command: str, unset: Iterable[str]) -> Iterator[Sought]:
        """Once the cell has ended. Paths are named as from the working folder."""
        texts = {file: self._text(file) for file in self._scripts}
        own_text = "\n".join([command, *texts.values()])
        for (path, is_missing), askers in self._in_vain.items():
            if is_missing and os.path.exists(path):
                continue  # It was the cell's own to make.
            if ".git" in (name := self._name(path)).split("/"):
                if name == ".git" and _GIT.search(own_text):
                    yield Sought("repository", name)
            elif askers := {x for x in askers if self._is_meant(path, name, x, own_text)}:
                # Python looks into each folder of its import path, whatever it imports.
                yield Sought("plain file" if all(x.is_watched for x in askers) else "file", name)
        for process in self._runners:
            if not process.is_watched:
                scripts = [process.arguments, *map(texts.__getitem__, process.opened)]
                names = {*_VARIABLE.findall("\n".join(scripts))} - process.variables
                yield from (Sought("variable", name) for name in names.intersection(unset))

    def _text(self, file: str) -> str:
        data = read_within(Path(file), *self._own_folders, most=_LARGEST_SCRIPT) or b""
        is_data = b"\0" in data and not data.startswith(b"\x7fELF")
        return "" if is_data else _COMMENT.sub("", os.fsdecode(data))

    def _name(self, path: str) -> str:
        folder, home = self._scratch.folder, self._scratch.home
        if path.startswith(f"{home}/"):
            return f"~{path.removeprefix(str(home))}"
        is_near = path.startswith(f"{self._scratch.root.parent}/") or path in self._relative
        return os.path.relpath(path, folder) if is_near else path

    def _is_meant(self, path: str, name: str, asker: _Process, own_text: str) -> bool:
        if not name.startswith(("/", "~/")):
            return True
        text = f"{own_text}\n{asker.arguments}"
        if path.startswith(_SYSTEM):
            return path in text
        if _SHELL.fullmatch(asker.name):
            return True
        # A name is often computed, so its folders will do, if they say more than /home/me.
        start, *folders, file = name.split("/")
        is_telling = len(folders) >= (1 if start == "~" else 3)
        return all(_has_word(text, part) for part in (folders if is_telling else [*folders, file]))


def _has_word(text: str, word: str) -> bool:
    alone = rf"(?<![\w.*}}-]){re.escape(word)}(?![\w.-])"
    return bool(word and word in text and re.search(alone, text))


def _prefixes(paths: Iterable[str | Path]) -> tuple[str, ...]:
    return tuple({f"{form}/" for path in paths for form in (path, os.path.realpath(path))})


def _read(path: str) -> str:
    with open(path, "rb", 0) as file:
        return os.fsdecode(file.readall())
