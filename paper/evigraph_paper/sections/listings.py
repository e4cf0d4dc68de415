"""The code that ran, as the appendix lists it and as the writer and its checker read it."""

from collections.abc import Iterable, Iterator

from evigraph_events.study import Code, Command, Table
from evigraph_events.values import Blob
from evigraph_paper.document import (
    Block,
    Language,
    Listing,
    Span,
    paragraph,
    printable,
    record,
    some,
)
from evigraph_paper.measurements import Measurements
from evigraph_paper.sections.rounds import best_patch
from evigraph_paper.sources import Sources

LISTING_LINES = 260
"""Of all the files together."""
SHOWN_CHARACTERS = 48_000


def script(measured: Measurements) -> tuple[str, Blob] | None:
    """The entry file, or the first Python file that a command names."""
    match measured.study.source:
        case Code(entry=entry, files=files):
            return entry, files[entry]
        case Command(template=template, files=files):
            named = (word for word in template.split() if word.endswith(".py") and word in files)
            return next(((word, files[word]) for word in named), None)
    return None


def scripts(measured: Measurements) -> dict[str, Blob]:
    """The main script first, and then any other module that a model wrote."""
    source, main = measured.study.source, dict(filter(None, [script(measured)]))
    if isinstance(source, Code) and source.author == "model":
        return main | {name: blob for name, blob in source.files.items() if name.endswith(".py")}
    return main


def _distinct_files(sources: Sources) -> dict[Blob, str]:
    """Each once, under its name and, where that is taken, its execution."""
    files: dict[Blob, str] = {}
    for measured in sources.executions:
        for name, blob in scripts(measured).items():
            own = f"{name} of execution {measured.execution.id}"
            files.setdefault(blob, own if name in files.values() else name)
    return files


def code_shown(sources: Sources) -> dict[str, str]:
    """The text of each file. If they are too long together, the longest are cut."""
    texts = {name: sources.blobs.text(blob) for blob, name in _distinct_files(sources).items()}
    room, most = SHOWN_CHARACTERS, 0
    for left, size in zip(range(len(texts), 0, -1), sorted(map(len, texts.values())), strict=True):
        most = min(size, room // left)
        room -= most
    return {name: text[:most] + "\n[cut]" * (len(text) > most) for name, text in texts.items()}


def listings(sources: Sources) -> Iterator[Block]:
    room, left_out = LISTING_LINES, []
    for blob, name in _distinct_files(sources).items():
        code = sources.blobs.text(blob)
        if room == LISTING_LINES or len(code.splitlines()) <= room:
            room -= max(len(code.splitlines()), 1)
            yield from _listed(
                (record(name, "code"), f" (SHA-256 {blob.blob[:12]}…)"), code, "python"
            )
        else:
            left_out.append(name)
    for measured in sources.executions:
        if isinstance(source := measured.study.source, Table):
            names = map(str, measured.levels.get("condition", []))
            yield from _built({name: source.recipes[name] for name in names})
        elif isinstance(source, Code | Command) and (shown := scripts(measured)):
            left_out += [name for name in source.files if name not in shown]
    if left_out:
        yield paragraph(f"The run folder also holds {some(list(dict.fromkeys(left_out)))}.")
    if patch := best_patch(sources.research, sources.blobs).decode(errors="replace"):
        change = record("best.patch", "code") if sources.research.has_improved else "this change"
        yield from _listed(("The adapted code is the baseline with ", change), patch, "diff")


def _listed(lead: Iterable[str | Span], code: str, language: Language) -> Iterator[Block]:
    lines = printable(code).splitlines()
    cut = f", the first {LISTING_LINES} of {len(lines):,} lines" * (len(lines) > LISTING_LINES)
    yield paragraph(*lead, f"{cut}:")
    yield Listing("\n".join(lines[:LISTING_LINES]), language)


def _built(recipes: dict[str, str]) -> Iterator[Block]:
    from evigraph_sandbox.tables.recipes import Built, decode

    for name, text in recipes.items():
        if isinstance(recipe := decode(text), Built):
            yield paragraph("The condition ", record(name, "code"), ", written by a model:")
            yield Listing(printable(recipe.code), "python")
