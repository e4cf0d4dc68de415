"""Which project a run belongs to, as a hash that tells no path."""

import os
import re
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path

import msgspec

from evigraph_actors.effects.home import private_folder
from evigraph_events.repository import SOURCE
from evigraph_events.values import content_hash

_MOST_FILES, _MOST_READ = 2000, 2**16


class _Sighting(msgspec.Struct, frozen=True):
    """A folder without git, as its last run found it."""

    project: str
    files: list[bytes]
    lines: dict[int, int]
    """For the checksum of each line of code, its length."""
    marks: set[str]
    """Of the goal, the code as a whole, and each file's last change."""

    def continues_in(self, later: "_Sighting") -> bool:
        """Projects that come from one template share much code, but none of the marks."""
        shared = sum(self.lines[line] for line in self.lines.keys() & later.lines.keys())
        size = min(sum(self.lines.values()), sum(later.lines.values()))
        return not self.files or (bool(self.marks & later.marks) and 2 * shared >= size)


def project_of(folder: Path, goal: str, files: Collection[Path]) -> str:
    """The git repository that holds a folder, or else the folder. `files` are the task's."""
    folder = folder.resolve()
    # A repository of the home folder keeps settings, and does not make one project of all in it.
    holders = (above for above in (folder, *folder.parents) if above != Path.home().resolve())
    root = next((above for above in holders if (above / ".git").exists()), folder)
    # A path, and even an inode, may go to another project. Git writes `description` once.
    made = [path.stat().st_mtime_ns for path in root.glob(".git/description")]
    place = content_hash((ascii(root), root.stat().st_ino, made))[:12]
    return place if (root / ".git").exists() else _occupant(place, goal, files)


def _occupant(place: str, goal: str, files: Collection[Path]) -> str:
    """Only its contents tell a folder that was edited from one that another project took over."""
    note = private_folder("projects") / place
    try:
        last = msgspec.msgpack.decode(note.read_bytes(), type=_Sighting)
    except (FileNotFoundError, msgspec.DecodeError):
        last = _Sighting(place, [], {}, set())
    # With the files of earlier runs, since two tasks of one project may share none.
    now = _sight(last.project, goal, [*files, *(Path(os.fsdecode(x)) for x in last.files)])
    if not last.continues_in(now):
        now = _sight(content_hash((last.project, sorted(now.marks)))[:12], goal, files)
    (draft := note.with_suffix(f".{os.urandom(4).hex()}")).write_bytes(msgspec.msgpack.encode(now))
    draft.replace(note)
    return now.project


def _sight(project: str, goal: str, files: Iterable[Path]) -> _Sighting:
    readable = (x for x in dict.fromkeys(files) if os.access(x, os.R_OK) and x.is_file())
    paths = sorted(readable, key=lambda path: not _is_code(path))[:_MOST_FILES]
    lines: dict[int, int] = {}
    for path in filter(_is_code, paths):
        with path.open("rb") as file:
            # Without what a formatter changes.
            text = re.sub(rb"[^\w\n]+", b"", file.read(_MOST_READ))
        lines |= {zlib.crc32(line): len(line) for line in text.split()}
    changes = [(ascii(path), path.stat().st_mtime_ns) for path in paths]
    marks = {content_hash(mark)[:16] for mark in (goal, sorted(lines), *changes) if mark}
    return _Sighting(project, list(map(os.fsencode, paths)), lines, marks)


def _is_code(path: Path) -> bool:
    return path.suffix.lower() in SOURCE
