"""What lies beside the user's code and is not part of the run.

The names are the user's own affair, so they are listed afresh and never recorded.
"""

import json
import os
import stat
import sys
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from evigraph.snapshots.snapshot import events_of
from evigraph.tasks.folders import is_foreign
from evigraph_actors.effects.cells.surroundings import Surroundings
from evigraph_actors.effects.cells.variables import of_the_machine, settings_in, withheld
from evigraph_actors.effects.home import home
from evigraph_events.study import Code, Command, Study
from evigraph_events.task import Task
from evigraph_sandbox.cell import StandIn

MOST_STAND_INS = 2000
"""In the folders that a cell does not have. Those that it has are listed whole."""
_OF_TOOLS = (".git", ".hg", ".svn", "__pycache__", "*.egg-info")


def _note(run: Path) -> Path:
    return home() / "origins" / next(events_of(run)).hash


def remember_origin(run: Path, origin: Path) -> None:
    (note := _note(run)).parent.mkdir(exist_ok=True)
    note.write_bytes(bytes(origin))
    (variables := note.with_suffix(".json")).touch(0o600)
    variables.write_text(json.dumps(settings_in(os.environ)))


def surroundings_of(run: Path, task: Task, study: Study) -> Surroundings:
    """Somebody else's run has none, and nobody runs a model's code by hand."""
    source, runtime, note = study.source, study.runtime, _note(run)
    if not isinstance(source, Code | Command) or study.is_model_written or not note.exists():
        return Surroundings()
    origin = Path(os.fsdecode(note.read_bytes()))
    accounted = {*source.files, *runtime.inputs, *runtime.shared_inputs}
    given = {".", *(str(parent) for name in accounted for parent in PurePosixPath(name).parents)}
    stand_ins: dict[str, StandIn] = {}
    room, folders = MOST_STAND_INS, ["."]
    for folder in folders:
        names = _listed(origin / folder)
        if folder not in given:
            if len(names) > room:
                stand_ins[folder] = StandIn(stat.S_IFDIR, len(names))
                continue
            room -= len(names)
        for path in (origin / folder / name for name in names):
            if any(fnmatch(path.name, kind) for kind in _OF_TOOLS):
                accounted.add(path.relative_to(origin).as_posix())
            if (name := path.relative_to(origin).as_posix()) in accounted:
                continue
            try:
                if path.is_file():
                    stand_ins[name] = StandIn((status := path.stat()).st_mode, status.st_size)
                elif path.is_dir() and not is_foreign(path):
                    stand_ins[name] = StandIn(stat.S_IFDIR, 0)
                    folders.append(name)
            except OSError:
                continue  # It could not be read by hand either.
    # Without inotify, a cell could read a stand-in unnoticed.
    return Surroundings(
        origin,
        stand_ins if sys.platform == "linux" else {},
        frozenset(accounted),
        tuple(filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))),
        variables := _variables_of(run, task),
        withheld(os.environ, {*variables, *runtime.env}),
    )


def _variables_of(run: Path, task: Task) -> dict[str, str]:
    """As when the run began, so that all its cells get the same."""
    file = _note(run).with_suffix(".json")
    began: dict[str, str] = json.loads(file.read_text()) if file.exists() else {}
    variables = {name: began[name] for name in began if name not in task.runtime.env}
    # A model may write any round, and the baseline must get what the rounds get.
    return of_the_machine(variables) if task.adaptation else variables


def _listed(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))  # noqa: PTH208
    except OSError:
        return []
