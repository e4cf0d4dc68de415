"""As much of the user's code as a prompt can hold, starting from what a cell runs."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from evigraph_events.blobs import Blobs
from evigraph_events.study import Code, Command
from evigraph_events.values import Blob

MOST_CHARACTERS = 100_000
_LONGEST_LINE = 1000
# No data, notes or notebooks, which may hold results.
_SOURCE = re.compile(
    r"\.(py|pyx|sh|bash|r|jl|m|lua|pl|rb|js|ts|c|cc|cpp|cu|h|hpp|rs|go|java|scala|kt|f90)$"
    r"|(^|/)Makefile$",
    re.IGNORECASE,
)


@dataclass
class SourceListing:
    shown: dict[str, list[str]] = field(default_factory=dict)
    """The lines of each file, from its first."""
    unread: list[str] = field(default_factory=list)
    """The source files that are not shown whole."""


def source_listing(
    source: Code | Command, inputs: Mapping[str, Blob], blobs: Blobs
) -> SourceListing:
    start, programs = (
        (source.entry, ()) if isinstance(source, Code) else (source.template, source.executables)
    )
    start += f" {source.setup.command}" if source.setup else ""
    texts = {
        name: blobs.get(blob).decode(errors="replace")
        for name, blob in sorted({**inputs, **source.files}.items())
        if _SOURCE.search(name) or (name in programs and blobs.get(blob).startswith(b"#!"))
    }
    listing, left = SourceListing(), MOST_CHARACTERS
    for name in _nearest_first(start, texts):
        lines, shown = texts[name].split("\n"), list[str]()
        for line in lines:
            # A line also takes room for its number, and a file for its name.
            if (left := left - min(len(line), _LONGEST_LINE) - (8 if shown else len(name) + 8)) < 0:
                break
            shown.append(line[:_LONGEST_LINE])
        if shown:
            listing.shown[name] = shown
        if shown != lines:
            listing.unread.append(name)
    return listing


def _nearest_first(start: str, texts: Mapping[str, str]) -> Iterator[str]:
    """A file follows one that names it. This only orders the files, in whatever language."""
    waiting = {name: _words(name.rpartition(".")[0] or name) for name in texts}
    reached, size = [("", start)], 0
    for name, text in reached:
        if size > MOST_CHARACTERS:
            break
        words = _words(f"src __init__ {PurePosixPath(name).parent} {text}")
        for found in [other for other, parts in waiting.items() if parts <= words]:
            del waiting[found]
            reached.append((found, texts[found]))
            size += len(texts[found])
            yield found
    yield from waiting


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
