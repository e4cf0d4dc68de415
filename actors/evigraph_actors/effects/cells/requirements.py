"""A task's `requirements`, installed once into an environment of their own."""

import subprocess
from pathlib import Path

from filelock import FileLock

from evigraph_actors.effects.home import home
from evigraph_events.errors import UnavailableError
from evigraph_events.values import content_hash


def python_with(requirements: tuple[str, ...], python: str, *, offline: bool) -> str:
    folder = (
        home() / "environments" / content_hash((str(Path(python).resolve()), requirements))[:24]
    )
    interpreter, complete = folder / "bin" / "python", folder / "complete"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not complete.exists():
            _run([python, "-I", "-m", "venv", "--clear", folder], "")
            (listed := folder / "requirements.txt").write_text("\n".join(requirements), "utf-8")
            install = ["-m", "pip", "install", "--disable-pip-version-check", "--no-input"]
            if offline:
                install.append("--no-index")
            advice = "; run once without --offline to download them" if offline else ""
            _run([interpreter, "-I", *install, "-r", listed], advice)
            complete.touch()
    return str(interpreter)


def _run(command: list[str | Path], advice: str) -> None:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).strip().splitlines()[-3:])
        raise UnavailableError(f"the task's `requirements` could not be installed: {said}{advice}")
