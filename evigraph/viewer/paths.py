"""Keeps the folders of the machine, and so its users' names, out of a report."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from evigraph.snapshots.snapshot import Snapshot
from evigraph.viewer.history import History

# Neither the tail of a longer path or of a URL, nor the head of a longer name.
_START = r"(?:file://|(?<![\w./~)\]}-])|(?<=\\n)|(?<=\blocal/))"
_END = r"(?![\w-]|\.\w)"


def known_folders(run: Snapshot, history: History) -> Iterator[str]:
    """Those that the run is known to have had. Other text may only look like a path."""
    research, folder = run.state.research, os.path.abspath(run.folder)  # noqa: PTH100
    runtimes = [each.runtime for each in (research.task, *research.task.experiments)]
    runtimes += [protocol.study.runtime for _, protocol in research.protocols]
    files = [os.path.normpath(f"{folder}/{name}") for name in history.originals]
    files += [shared.path for runtime in runtimes for shared in runtime.shared_inputs.values()]
    files += [name.removeprefix("local/") for name in history.models]
    for batch in history.batches.values():
        files += [name for cell in batch.finished for name in (*cell.denied, *cell.missing_data)]
    # The reason for a stop may name a file that no event lists, which the disk can confirm.
    files += filter(os.path.exists, re.findall(r"/[^\s,;:'\"`]+", " ".join(history.stops)))
    yield from (folder, os.path.expanduser("~"))  # noqa: PTH111
    yield from (str(PurePosixPath(name).parent) for name in set(files))
    # An interpreter lies in its environment's `bin`.
    yield from (str(PurePosixPath(x.python).parent.parent) for x in runtimes if x.python)


class Folders:
    """Puts `[folder 1]` for each of these folders. Paths that differ still differ."""

    def __init__(self, folders: Iterable[str]) -> None:
        # One such as /tmp or /data names nobody, and may as well be the start of a route.
        deep = {folder for folder in folders if folder.startswith("/") and folder.count("/") > 1}
        # Prompts and replies hold them as JSON.
        self._spelt = {x: folder for folder in deep for x in (folder, json.dumps(folder)[1:-1])}
        longest_first = "|".join(map(re.escape, sorted(self._spelt, reverse=True))) or "(?!)"
        self._pattern = re.compile(f"{_START}({longest_first}){_END}")
        self._numbers: dict[str, int] = {}

    def hidden(self, value: object) -> object:
        """A copy of plain data, with none of the folders in any of its strings."""
        if isinstance(value, str):
            return self._pattern.sub(self._label, value) if "/" in value else value
        if isinstance(value, dict):
            return {self.hidden(key): self.hidden(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            is_numbers = set(map(type, value)) <= {int, float, bool, type(None)}
            return list(value if is_numbers else map(self.hidden, value))
        return value

    def _label(self, found: re.Match[str]) -> str:
        number = self._numbers.setdefault(self._spelt[found[1]], len(self._numbers) + 1)
        return f"[folder {number}]"
