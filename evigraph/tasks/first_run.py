"""`init`: a task file to start from, if need be from one run of the user's command."""

import contextlib
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from evigraph.tasks.folders import is_foreign
from evigraph.tasks.starter import script_task, starter_text
from evigraph_actors.effects.secrets import check_no_secret
from evigraph_analysis.records.candidates import Candidate, candidates
from evigraph_analysis.records.cell_logs import CellLogs
from evigraph_analysis.records.patterns import as_shown
from evigraph_events.errors import InputError
from evigraph_sandbox.command_line import filled
from evigraph_sandbox.redaction import Redaction

_SEED = r"(?:[\w.-]*[_.+-])?seed"


def init(file: str | Path = "task.yaml", command: str | Sequence[str] = ()) -> Path:
    """Write a task file. A `command` is run once, here and as by hand, to see what it logs."""
    path = Path(file)
    if os.path.lexists(path):
        raise InputError(f"cannot write {path}: File exists")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: {path.parent} is no folder")
    text = starter_text()
    if words := shlex.split(command) if isinstance(command, str) else list(command):
        check_no_secret(shlex.join(words), "the command")
        words = _with_seed(words)
        text = script_task(words, _observed(words), os.path.relpath(Path(), path.parent))
    try:
        with path.open("x", encoding="utf-8") as new:
            new.write(text)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return path


def _with_seed(words: list[str]) -> list[str]:
    """With `{seed}` for the number of its seed option, which is added if the script spells one."""
    if any("{seed}" in word for word in words):
        return words
    marked = {}
    for place, word in enumerate(words):
        if joined := re.fullmatch(rf"({_SEED}=)\d+", word, re.IGNORECASE):
            marked[place] = joined[1] + "{seed}"
        elif word.isdigit() and re.fullmatch(rf"-{_SEED}", words[place - 1], re.IGNORECASE):
            marked[place] = "{seed}"
    if len(marked) > 1:
        raise InputError("the command has several seeds; write {seed} for those that are to vary")
    if marked:
        return [marked.get(place, word) for place, word in enumerate(words)]
    scripts = [Path(word) for word in words[:2] if word.endswith(".py") and Path(word).is_file()]
    source = "".join(script.read_text(errors="replace") for script in scripts)
    # The run that follows shows whether the script takes it.
    options = set(re.findall(rf"""["'](-{_SEED})["']""", source, re.IGNORECASE))
    return [*words, *options, "{seed}"] if len(options) == 1 else words


def _observed(words: list[str]) -> list[Candidate]:
    before = _times(Path())
    with tempfile.TemporaryDirectory(prefix="evigraph-") as out:
        printed = _execute([out.join(filled(word, {"seed": 0})) for word in words])
        written = [path for path, time in _times(Path()).items() if before.get(path) != time]
        files = {path.as_posix(): path.read_bytes for path in written}
        files |= {f"{{out}}/{x.relative_to(out)}": x.read_bytes for x in _times(Path(out))}
        found = candidates(CellLogs(as_shown(printed), files))
    hidden = Redaction(os.environ, {})
    found = [x for x in found if hidden.text(shown := x.entry(x.name) + x.seen) == shown]
    if not found:
        raise InputError(
            "the command printed no number with a label, and wrote none here as JSON, CSV or"
            " TensorBoard events; if it takes a folder for its results, give it {out}"
        )
    return found


def _execute(command: list[str]) -> bytes:
    """Its output is shown as it comes, on stderr."""
    shown, printed = shlex.join(command), bytearray()
    print(f"Running once: {shown}", file=sys.stderr, flush=True)
    variables = os.environ | {"PYTHONUNBUFFERED": "1"}
    try:
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=variables
        )
    except OSError as error:
        raise InputError(f"{command[0]} cannot be run: {error.strerror}") from None
    with process:
        assert process.stdout
        while chunk := os.read(process.stdout.fileno(), 2**16):
            printed += chunk
            sys.stderr.write(chunk.decode(errors="replace"))
            sys.stderr.flush()
    if process.returncode:
        raise InputError(f"`{shown}` exited with status {process.returncode}; no task was written")
    return bytes(printed)


def _times(root: Path) -> dict[Path, int]:
    times = {}
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(x for x in folders if x != ".git" and not is_foreign(Path(folder, x)))
        for path in (Path(folder, name) for name in sorted(names)):
            with contextlib.suppress(OSError):
                times[path] = path.stat().st_mtime_ns
    return times
