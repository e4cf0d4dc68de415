"""Notes the variables that a cell's Python code asks for in vain. Runs in any Python from 3.8."""
# pathlib would slow the start of every command.
# ruff: noqa: PTH123

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from types import FrameType
from typing import Any

_GO_BETWEENS = ("os", "collections", "_collections_abc", "posixpath", "string")
_WORD = re.compile(r"\w+")
_LARGEST_TEXT = 2**18


def _libraries_called_by(code: tuple[str, ...]) -> list[FrameType] | None:
    """The frames between the cell's code and here. None if a library is only being imported."""
    frames: list[FrameType] = []
    frame: FrameType | None = sys._getframe()
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        if frame.f_code.co_filename.startswith(code):
            return frames
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package not in _GO_BETWEENS and frame.f_globals is not globals():
            frames.append(frame)
        frame = frame.f_back
    return None


def watch_variables(
    terms: dict[str, Any], note: Callable[[str, str], None], read: Iterable[str]
) -> None:
    """`read` has the cell's files, other than modules, that it has opened so far."""
    code, environ = tuple(terms["code"]), type(os.environ)
    lookup, iterate, removal = environ.__getitem__, environ.__iter__, environ.pop.__code__
    texts: dict[str, str] = {}
    words: set[str] = set()
    parts: set[str] = set()
    settled: set[str] = set()

    def text_of(file: str) -> str:
        if file not in texts:
            texts[file] = ""
            with contextlib.suppress(OSError), open(file, errors="replace") as stream:
                texts[file] = stream.read(_LARGEST_TEXT)
        return texts[file]

    def spell() -> None:
        """Gathers the words of the cell's own text."""
        modules = [x for x in list(sys.modules.values()) if type(x) is type(sys)]
        for file in (*read, *(str(vars(module).get("__file__")) for module in modules)):
            if file.startswith(code) and file not in texts and file != terms["unset"]:
                found = _WORD.findall(text_of(file))
                words.update(found)
                parts.update("_".join(found).lower().split("_"))

    def asked(name: str) -> None:
        if (libraries := _libraries_called_by(code)) is None:
            return
        if libraries:
            # A library's own variables, such as NETRC, are written in its code.
            if name in settled or any(name in frame.f_code.co_consts for frame in libraries):
                return
            settled.add(name)
            spell()
        # A library may join a prefix and a field's name.
        if not libraries or parts.issuperset(name.lower().split("_")):
            note("sought variable", name)

    def watched_lookup(variables: Any, name: Any) -> Any:
        try:
            return lookup(variables, name)
        except KeyError:
            # Code that removes a variable does the same by hand.
            if sys._getframe(1).f_code is not removal:
                asked(os.fsdecode(name))
            raise

    def watched_iterate(variables: Any) -> Iterator[Any]:
        # What is read from a copy cannot be seen, so a name or a prefix in the text has to do.
        if variables is os.environ and (libraries := _libraries_called_by(code)) is not None:
            spell()
            # A library may match the names of fields in any case.
            spelled = words | {word.upper() for word in words if libraries and "_" in word}
            for name in {*text_of(terms["unset"]).split()} - {*iterate(variables)}:
                prefixes = (name[: end + 1] for end in range(1, len(name)) if name[end] == "_")
                if name in spelled or not spelled.isdisjoint(prefixes):
                    note("sought variable", name)
        yield from iterate(variables)

    environ.__getitem__ = watched_lookup  # type: ignore[method-assign]
    environ.__iter__ = watched_iterate  # type: ignore[method-assign]
