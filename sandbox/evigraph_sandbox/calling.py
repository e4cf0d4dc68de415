"""Calls a cell's `run` and writes down what it returned. Also a script, for any Python from 3.8."""

from __future__ import annotations

import importlib.util
import inspect
import json
import sys
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

RESULT, ERROR, FOLDS = "result", "error", "folds"

_loaded: list[str] = []


def unload() -> None:
    """Forget the modules of the last call's own code."""
    while _loaded:
        sys.modules.pop(_loaded.pop(), None)


def call(entry: str, arguments: dict[str, Any], optional: dict[str, Any]) -> bytes:
    """The module is loaded afresh, so that a warm-up leaves no memo behind."""
    unload()
    path = Path(entry).absolute()
    folders = [
        folder for folder in (path.parent, Path.cwd(), Path.cwd() / "src") if folder.is_dir()
    ]
    sys.path[:0] = map(str, folders)
    sys.argv, sys.dont_write_bytecode = [entry], True
    local = {file.stem for folder in folders for file in folder.iterdir() if file.suffix == ".py"}
    for name in (local - {"__main__"}) & sys.modules.keys():
        del sys.modules[name]
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    before = set(sys.modules)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not callable(run := getattr(module, "run", None)):
        raise TypeError(f"{entry} defines no function `run`")
    parameters = inspect.signature(run).parameters
    named = {name: value for name, value in optional.items() if name in parameters}
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        named["seed"] = optional["seed"]
    if "out" in named:
        named["out"] = Path(named["out"])
    returned = run(**{**named, **arguments})
    if inspect.iscoroutine(returned):
        returned = importlib.import_module("asyncio").run(returned)
    for name in sys.modules.keys() - before:
        file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
        if str(file).startswith(tuple(map(str, folders))):
            _loaded.append(name)
    return json.dumps(returned, default=_plain, skipkeys=True).encode()


def _plain(value: Any) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "to_dict"):
        return value.to_dict("records") if hasattr(value, "columns") else value.to_dict()
    if hasattr(value, "tolist") and type(plain := value.tolist()) is not type(value):
        return plain
    return float(value) if hasattr(value, "__float__") else f"<{type(value).__name__}>"


def report(folder: str, work: Callable[[], bytes]) -> None:
    try:
        Path(folder, RESULT).write_bytes(work())
    except BaseException as error:  # noqa: BLE001  A cell's `sys.exit` is its failure too.
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename.startswith(
            (str(Path(__file__).parent), "<frozen")
        ):
            frames = frames.tb_next
        text = "".join(traceback.format_exception(type(error), error, frames))
        sys.stderr.write(text)
        Path(folder, ERROR).write_text(text, errors="replace")


def call_each(entry: str, arguments: dict[str, Any], rounds: list[dict[str, Any]]) -> bytes:
    """A JSON list of what each round returned. All but the last are warm-ups."""
    return b"[" + b",".join(call(entry, arguments, optional) for optional in rounds) + b"]"


if __name__ == "__main__":
    del sys.path[0]
    folder, terms = sys.argv[1:]
    report(folder, lambda: call_each(*json.loads(terms)))
