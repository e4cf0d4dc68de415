"""Puts a cell's values into the template of a command."""

import re
import shlex
from collections.abc import Iterable, Mapping

PLACEHOLDER = re.compile(r"(?<!\$)\{([^\W\d]\w*)\}")


def as_written(
    spellings: Mapping[str, Mapping[str, str]], values: Mapping[str, object]
) -> dict[str, object]:
    """A command gets text, so it gets the level 3.10 with its last digit."""
    return {name: spellings.get(name, {}).get(repr(value), value) for name, value in values.items()}


def filled(word: str, values: Mapping[str, object]) -> tuple[str, ...]:
    """The word with its values put in, cut where `{out}` stands. A value is never read again."""
    pieces = [""]
    for position, part in enumerate(PLACEHOLDER.split(word)):
        if position % 2 == 0:
            pieces[-1] += part
        elif part in values:
            pieces[-1] += _spelled(values[part])
        elif part == "out":
            pieces.append("")
        else:
            pieces[-1] += f"{{{part}}}"
    return tuple(pieces)


def filled_paths(
    files: Iterable[str], metrics_file: str | None, values: Mapping[str, object]
) -> dict[str, str]:
    """Each file by its template, and the `metrics_file` by "". `{out}` stays as it is."""
    templates = {"": metrics_file, **{file: file for file in files}}
    return {key: "{out}".join(filled(path, values)) for key, path in templates.items() if path}


def command_words(template: str, values: Mapping[str, object]) -> tuple[tuple[str, ...], ...]:
    """Split before it is filled, so that a value is one word whatever it holds.

    A word that its values leave empty is left out, so that a level can switch a bare flag off.
    """
    words = ((word, filled(word, values)) for word in shlex.split(template))
    return tuple(pieces for word, pieces in words if pieces != ("",) or not word)


def _spelled(value: object) -> str:
    """As a task file spells it."""
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, bool) else str(value)
