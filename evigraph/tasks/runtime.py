"""What a task grants its cells: inputs, variables, an interpreter, packages and resources."""

import os
import re
import shutil
from pathlib import Path

from evigraph.tasks.files import MEGABYTE, read_text
from evigraph.tasks.folders import files_under
from evigraph.tasks.keys import TaskKeys
from evigraph.tasks.packing import Packer, absolute, located
from evigraph.tasks.yaml_document import YamlDocument
from evigraph_actors.effects.cells.inputs import fingerprint
from evigraph_actors.effects.secrets import check_no_secret
from evigraph_events.errors import InputError
from evigraph_events.study import Runtime, SharedInput
from evigraph_events.values import Blob

_LEAST_MEMORY = 64 * MEGABYTE


def input_paths(keys: TaskKeys, document: YamlDocument) -> list[Path]:
    """From the task file or else, as a cell's errors name them, from the repository."""
    paths, top = [], document.folder / os.path.expanduser(keys.repository or "")  # noqa: PTH111
    for index, entry in enumerate(keys.inputs):
        is_inside = not (document.folder / entry.path).exists() and (top / entry.path).exists()
        with document.at("inputs", index):
            paths.append(located(top if is_inside else document.folder, entry.path))
    return paths


def stated_runtime(keys: TaskKeys, document: YamlDocument, root: Path, packer: Packer) -> Runtime:
    """`root` is the folder in whose copy cells run."""
    inputs: dict[str, Blob] = {}
    shared: dict[str, SharedInput] = {}
    places: dict[str, Path] = {}
    for index, path in enumerate(input_paths(keys, document)):
        with document.at("inputs", index):
            base = _base(path, [root, document.folder])
            name = absolute(path).relative_to(base).as_posix()
            if places.setdefault(name, path) != path:
                raise InputError(f"{path} and {places[name]} would both be {name} in a cell")
            if name == ".":
                raise InputError("name the files that cells need, or use `repository` for them all")
            if keys.inputs[index].shared:
                shared[name] = _shared(path.resolve())
            else:
                files = files_under(absolute(path)) if path.is_dir() else [absolute(path)]
                inputs |= packer.files(files, base)
    for index, name in enumerate(keys.env):
        if name not in os.environ:
            # A key that was pasted here by mistake must not be shown.
            shown = name if name.isupper() else "this variable"
            raise document.error(f"{shown} is not set; export it in your shell", "env", index)
    if (memory := keys.resources.memory) is not None and memory < _LEAST_MEMORY:
        problem = f"no cell can run in {memory:,} bytes; give `memory` with a unit, such as 4GB"
        raise document.error(problem, "resources", "memory")
    with document.at("python"):
        python = _interpreter(keys.python, document.folder) if keys.python else None
    with document.at("requirements"):
        requirements = _requirements(keys.requirements or [], document.folder)
        check_no_secret("\n".join(requirements), "a requirement")
    # Which files of a checkout have equal times is chance, so ties go by name.
    by_name = sorted(packer.times)
    by_time = sorted(by_name, key=packer.times.__getitem__)
    return Runtime(
        inputs=inputs,
        shared_inputs=shared,
        network=keys.network,
        env=tuple(dict.fromkeys(keys.env)),
        python=python,
        requirements=tuple(requirements),
        cpus=keys.resources.cpus,
        gpus=keys.resources.gpus,
        memory=int(memory) if memory else None,
        max_parallel=keys.max_parallel,
        oldest_first=() if by_time == by_name else tuple(by_time),
        executables=tuple(sorted(packer.executables)),
    )


def _shared(path: Path) -> SharedInput:
    try:
        return SharedInput(str(path), fingerprint(path))
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from None


def _base(path: Path, folders: list[Path]) -> Path:
    """An input keeps its path from the first folder that holds it, or else only its name."""
    holders = [absolute(one) for one in folders if absolute(path).is_relative_to(absolute(one))]
    return holders[0] if holders else absolute(path).parent


def _interpreter(name: str, folder: Path) -> str:
    beside = folder / Path(name).expanduser()
    for candidate in (beside, beside / "bin" / "python"):
        if candidate.is_file() and os.access(candidate, os.X_OK):
            return str(absolute(candidate))
    if "/" not in name and (found := shutil.which(name)):
        return str(absolute(Path(found)))
    raise InputError(f'no interpreter "{name}"; give one such as .venv/bin/python or python3.12')


def _requirements(given: str | list[str], folder: Path, above: tuple[Path, ...] = ()) -> list[str]:
    if isinstance(given, str):
        if (path := located(folder, given)) in above:
            raise InputError(f"{path} includes itself")
        if path.suffix in (".toml", ".yml", ".yaml", ".lock", ".py", ".cfg"):
            raise InputError(f"{path} is not a pip requirements file; export one, or set `python`")
        lines = read_text(path).replace("\\\n", " ").splitlines()
        return _requirements(lines, path.parent, (*above, path))
    found = []
    for line in filter(None, (re.sub(r"(^|\s)#.*", "", text).strip() for text in given)):
        if included := re.fullmatch(r"(?:-r|--requirement)[\s=]*(.+)", line):
            found += _requirements(included[1], folder, above)
        elif re.search(r"://(?!git@)[^/\s]*@", line):
            raise InputError(
                "a requirement has a password in its address, which the run would store"
            )
        elif re.match(r"-e|--editable|-c|--constraint|[./~]|.*\bfile:", line):
            raise InputError(
                f'"{line}" needs files that the run does not hold; remove it, or install it'
                " yourself and name that interpreter under `python`"
            )
        else:
            found.append(line)
    return found
