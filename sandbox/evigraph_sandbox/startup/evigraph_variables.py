"""Notes the variables that a cell's Python code asks for in vain. Runs in any Python from 3.8."""
# pathlib would slow the start of every command.
# ruff: noqa: PTH123

from __future__ import annotations

import contextlib
import opcode
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from types import FrameType
from typing import Any

_GO_BETWEENS = ("os", "collections", "_collections_abc", "posixpath", "string")
_STORES = ("STORE_SUBSCR", "DELETE_SUBSCR", "DICT_UPDATE", "DICT_MERGE", "MAP_ADD")
_WORD = re.compile(r"[a-z0-9]+")
_LARGEST_TEXT = 2**18


class _Tripwire(str):
    """A key that a dict compares with `name` whenever that is looked up, as their hashes agree.

    So it shows what is read from a copy of `os.environ`, in which `name` stays unset.
    """

    name: str
    tripped: Callable[[], None]

    def __new__(cls, key: str, name: str, tripped: Callable[[], None]) -> _Tripwire:
        self = super().__new__(cls, key)
        self.name, self.tripped = name, tripped
        return self

    def __hash__(self) -> int:
        return hash(self.name)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str) and str.__eq__(self.name, other):
            caller = sys._getframe(1)
            if opcode.opname[caller.f_code.co_code[caller.f_lasti]] not in _STORES:
                self.tripped()
        return str.__eq__(self, other)

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)

    def lower(self) -> _Tripwire:
        return _Tripwire(super().lower(), self.name.lower(), self.tripped)

    def upper(self) -> _Tripwire:
        return _Tripwire(super().upper(), self.name.upper(), self.tripped)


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
    settled: set[str] = set()

    def text_of(file: str) -> str:
        if file not in texts:
            texts[file] = ""
            with contextlib.suppress(OSError), open(file, errors="replace") as stream:
                texts[file] = stream.read(_LARGEST_TEXT)
        return texts[file]

    def spelled(names: Iterable[str]) -> list[str]:
        """Those whose every part is in the cell's text, as a prefix and a field's name are."""
        modules = [x for x in list(sys.modules.values()) if type(x) is type(sys)]
        for file in (*read, *(str(vars(module).get("__file__")) for module in modules)):
            if file.startswith(code) and file not in texts:
                words.update(_WORD.findall(text_of(file).lower()))
        return [name for name in names if words.issuperset(_WORD.findall(name.lower()))]

    def asked(name: str) -> None:
        if (libraries := _libraries_called_by(code)) is None:
            return
        if libraries:
            # A library's own variables, such as NETRC, are written in its code.
            if name in settled or any(name in frame.f_code.co_consts for frame in libraries):
                return
            settled.add(name)
        if not libraries or spelled([name]):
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
        wires = {}
        if variables is os.environ and (libraries := _libraries_called_by(code)) is not None:
            note("sought environment", "")
            unset = text_of(terms["unset"]).split()
            names = spelled({*unset} - {*iterate(variables)})
            if not libraries:
                # A wire is no plain `str`, which some serialisers mind, so there should be few.
                own = "".join(text for file, text in texts.items() if file != terms["unset"])
                names = [name for name in names if name.partition("_")[0] in own]
            for name in names:
                key = f"EVIGRAPH_UNSET_{unset.index(name)}"
                variables[key] = "unset"
                wires[key] = _Tripwire(key, name, lambda name=name: asked(name))  # type: ignore[misc]
        return (wires.get(key, key) for key in iterate(variables))

    environ.__getitem__ = watched_lookup  # type: ignore[method-assign]
    environ.__iter__ = watched_iterate  # type: ignore[method-assign]
