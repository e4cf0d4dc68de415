"""A task's `command`: its placeholders, and the files that it names."""

import itertools
import os
import re
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path

from evigraph.tasks.arguments import Parameters, check_arguments
from evigraph.tasks.files import MEGABYTE, must_exist, read_bytes
from evigraph.tasks.folders import files_under, is_foreign
from evigraph.tasks.imports import module_files, with_imports
from evigraph.tasks.packing import Packer
from evigraph.tasks.wrapper import with_wrapper
from evigraph_events.errors import InputError
from evigraph_events.study import Command, Design
from evigraph_sandbox.arguments import arguments
from evigraph_sandbox.command_line import PLACEHOLDER, as_written, filled

_SHELL = re.compile(r"&&?|\|\|?|;|<|\d?>>?\S*")
_SCRIPTS = (".sh", ".bash", ".r", ".jl", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".lua")


def check_command(template: str, design: Design, pilot: Collection[str]) -> None:
    names = PLACEHOLDER.findall(template)
    check_arguments("the command", "{{{}}}", Parameters(names, names), design, pilot)


def pack_command(
    template: str,
    metrics_file: str | None,
    design: Design,
    root: Path,
    project: Collection[Path],
    granted: Collection[Path],
    packer: Packer,
    beside: Path,
    has_setup: bool = False,
) -> Command:
    """Without a `project`, it takes the files that the command names, but for those `granted`.

    What it names that the project lacks, such as a wrapper, comes from the folder `beside` it.
    """
    # A script that is named by its whole path has to be found in the cell's copy.
    for word in _words(template):
        if _is_script(word) and word.startswith(f"{root}/"):
            template = template.replace(word, word.replace(str(root), ".", 1))
    words = _words(template)
    if not Path(words[0]).is_absolute() and any(
        is_foreign(root / up) for up in Path(words[0]).parents[:-1]
    ):
        raise InputError(f"begin the command with `python`, and add the key `python: {words[0]}`")
    # The set-up may be what builds the program.
    is_built = has_setup and words[0].startswith("./") and not _is_script(words[0])
    if is_built and not (root / words[0]).exists():
        words = words[1:] or [""]
    outside = _beside(words, design, root, beside, granted)
    brought = {path.relative_to(beside) for path in outside}
    named = _scripts([word for word in words if Path(word) not in brought], root, granted)
    if not project:
        for word in _expanded(words, design):
            named += _named_by(word, root, granted)
        named += _called_by(named, root)
    else:
        # These are not left out for holding a secret, as the command would miss them.
        mentioned = {root / word.rpartition("=")[2] for word in _expanded(words, design)}
        named += {*mentioned, *_called_by(named, root)}.intersection(project)
    python = [path for path in dict.fromkeys(named) if path.suffix == ".py"]
    files = packer.files({*named, *with_imports(python, root)}, root, project)
    files = with_wrapper(files, outside, beside, packer)
    executables = tuple(name for name in files if name in packer.executables)
    return Command(template, files, executables, metrics_file)


def pack_setup(
    command: str,
    design: Design,
    root: Path,
    project: Collection[Path],
    granted: Collection[Path],
    packer: Packer,
    beside: Path,
) -> Command:
    if names := [x for x in PLACEHOLDER.findall(command) if x in {*design.factors, "seed", "out"}]:
        raise InputError(f"`setup` runs once for all cells, so it has no {{{names[0]}}}")
    design = Design({}, {}, (0,))
    return pack_command(command, None, design, root, project, granted, packer, beside)


def _beside(
    words: list[str], design: Design, root: Path, folder: Path, granted: Collection[Path]
) -> list[Path]:
    """The files that the command names, and that lie in `folder` and not in `root`."""
    named = (
        path
        for word in _expanded(words, design)
        if not os.path.lexists(root / (name := word.rpartition("=")[2]))
        and os.path.isfile(folder / name)  # noqa: PTH113
        for path in _named_by(word, folder, granted)
    )
    return _called_by([path for path in named if not path.is_relative_to(root)], folder)


def _is_script(name: str) -> bool:
    return Path(name).suffix.lower() in (".py", *_SCRIPTS)


def _words(template: str) -> list[str]:
    """The command's words, and those of a script that it hands to a shell."""
    try:
        words = shlex.split(template)
        if shell := [word for word in shlex.split(template, posix=False) if _SHELL.fullmatch(word)]:
            raise InputError(f"{shell[0]} needs a shell, and the command has none; use sh -c '...'")
        if re.match(r"\w+=", words[0]):
            raise InputError("to set a variable, begin with `env`, as in env N=1 python train.py")
        if words[0] in ("sh", "bash") and words[1:2] == ["-c"]:
            return [part for word in words[2:] for part in shlex.split(word.replace(";", " "))]
    except ValueError as error:
        raise InputError(f"the command cannot be read: {str(error).lower()}") from None
    return words


def _scripts(words: list[str], root: Path, granted: Collection[Path]) -> list[Path]:
    """The programs that the command starts. Each must be there, and able to travel."""
    found: list[Path] = []
    for before, word in itertools.pairwise(["", *words]):
        if before == "cd":
            break  # What follows is named from another folder.
        if before == "-m" and word.replace(".", "_").isidentifier():
            for folder in (root, root / "src"):
                found += module_files(f"{word}.__main__", folder)
        script = _is_script(word) and not before.startswith("--")
        if not (script or (word.startswith("./") and not before)) or re.search(r"[\s{$=*]", word):
            continue
        path = Path(os.path.normpath(root / word))
        if any(path.resolve().is_relative_to(other.resolve()) for other in granted):
            continue
        must_exist(path)
        if Path(word).is_absolute() and not before:
            continue  # A program that is installed.
        if Path(word).is_absolute() or not path.is_relative_to(root):
            raise InputError(
                f"cells run in a copy of {root}, from which {word} cannot be reached; set"
                " `repository` to the script's project, and name the script from there, or a"
                " wrapper from the task file's folder"
            )
        found.append(path)
    return found


def _expanded(words: list[str], design: Design) -> Iterator[str]:
    """Each word, once for each value that its placeholders take."""
    given = (one | arguments(design.settings, one) for one in design.conditions())
    settings = [as_written(design.spellings, one) for one in given]
    for word in words:
        seeds = design.seeds if "{seed}" in word else (0,)
        cells = (one | {"seed": seed} for one in settings for seed in seeds)
        names = (filled(word, cell) for cell in cells) if "{" in word else [(word,)]
        yield from dict.fromkeys(name[0] for name in names if len(name) == 1)


def _named_by(word: str, root: Path, granted: Collection[Path] = ()) -> list[Path]:
    name = Path(os.path.normpath(word.rpartition("=")[2]))
    path = root / name
    if name.is_absolute() or ".." in name.parts or not name.parts or not os.path.exists(path):  # noqa: PTH110
        return []
    if any(is_foreign(root / part) for part in (name, *name.parents[:-1])):
        return []
    shared = [other.resolve() for other in granted]

    def is_granted(candidate: Path) -> bool:
        return any(candidate.resolve().is_relative_to(other) for other in shared)

    if is_granted(path):
        return []
    return files_under(path, is_granted) if path.is_dir() else [path]


def _called_by(files: list[Path], root: Path) -> list[Path]:
    """The scripts that scripts in other languages name, and those that they name in turn."""
    found = list(files)
    for path in found:
        if path.suffix.lower() not in _SCRIPTS and (path.suffix or not os.access(path, os.X_OK)):
            continue
        text = read_bytes(path, 1024 * MEGABYTE)[:MEGABYTE].decode(errors="replace")
        for word in re.findall(r"\w[\w./-]*\.\w+", text):
            if _is_script(word):
                beside = (path.parent.relative_to(root) / word).as_posix()
                called = _named_by(word, root) + _named_by(beside, root)
                found += [other for other in dict.fromkeys(called) if other not in found]
    return found
