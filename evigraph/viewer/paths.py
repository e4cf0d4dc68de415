"""Keeps the folders of the machine, and so its users' names, out of a report."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

# Not the tail of a word, a relative path, a URL, a closing tag or a `#!` line.
_START = r"(?:file://|(?<![\w./~*<#!)\]}-])|(?<=\\n))"
_FOLDERS = (
    r"/(?:home|Users)/[\w.-]+(?![\w. -]*/)",
    # A folder may hold spaces only where quotes show its end, as they do in a traceback.
    r"""(?<=["'])/[\w.][^"'\n]*(?=/[^"'\n/]*["'])""",
    r"(?!/dev/null)(?:/[\w.@+~-]+)+(?=/)",
)


class Folders:
    """Puts `[folder 1]` for each absolute folder. Paths that differ still differ."""

    def __init__(self, known: Iterable[str]) -> None:
        """`known` paths are found wherever they stand, whatever characters they hold."""
        parents = {str(PurePosixPath(path).parent) for path in known} - {"/", "."}
        exact = [f"{re.escape(parent)}(?=/)" for parent in sorted(parents, reverse=True)]
        self._pattern = re.compile(f"{_START}(?:{'|'.join([*exact, *_FOLDERS])})")
        self._numbers: dict[str, int] = {}

    def hidden(self, value: object) -> object:
        """A copy of plain data, with no absolute path in any of its strings."""
        if isinstance(value, str):
            return self._pattern.sub(self._label, value) if "/" in value else value
        if isinstance(value, dict):
            return {self.hidden(key): self.hidden(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            is_numbers = set(map(type, value)) <= {int, float, bool, type(None)}
            return list(value if is_numbers else map(self.hidden, value))
        return value

    def _label(self, found: re.Match[str]) -> str:
        return f"[folder {self._numbers.setdefault(found[0], len(self._numbers) + 1)}]"
