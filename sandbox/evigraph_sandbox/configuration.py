"""The settings of a configuration file or a shell script, read by its format's own parser."""

import configparser
import contextlib
import json
import shlex
import tomllib
from collections.abc import Callable, Iterator
from pathlib import PurePath
from xml.etree import ElementTree

Section = dict[str, str]
"""Settings that stand side by side."""


def sections_of(name: str, text: str) -> Iterator[Section]:
    """Nothing for code or prose. `name` may end in a further suffix, as `db.yaml.bak` does."""
    import yaml

    suffixes = PurePath(name.lower()).suffixes or [""]
    if suffixes == [""] and text.startswith("#!"):
        suffixes = [".sh"] if text.partition("\n")[0].strip().endswith("sh") else []
    if parse := next(filter(None, map(_PARSERS.get, reversed(suffixes))), None):
        # A template is not yet valid in its format, but mostly has a setting on each line.
        for attempt in (parse, _ini):
            with contextlib.suppress(*_INVALID, yaml.YAMLError):
                yield from _sections(attempt(text), set())
                return


def _sections(value: object, seen: set[int]) -> Iterator[Section]:
    if isinstance(value, str):
        # Such as a command, or a variable in a container's list.
        with contextlib.suppress(ValueError):
            yield from _shell(value) if "=" in value else ()
    # YAML's aliases can repeat a value without end.
    elif isinstance(value, dict | list) and id(value) not in seen:
        seen.add(id(value))
        if isinstance(value, dict):
            yield {key: str(x) for key, x in value.items() if type(x) in (str, int)}
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _sections(inner, seen)


def _yaml(text: str) -> object:
    import yaml

    class Loader(yaml.BaseLoader):
        """Every value is text, and one with a tag, such as `!env NAME`, is only a reference."""

    Loader.add_multi_constructor("!", lambda *_: None)
    return list(yaml.load_all(text, Loader))


def _ini(text: str) -> object:
    parser = configparser.RawConfigParser(
        strict=False, allow_no_value=True, inline_comment_prefixes=("#", ";")
    )
    parser.read_string("\n".join(["[top]", *map(str.strip, text.splitlines())]))
    return [{key: (x or "").strip("\"'") for key, x in own.items()} for own in parser.values()]


def _shell(text: str) -> list[Section]:
    words = shlex.shlex(text, posix=True, punctuation_chars=";&|")
    words.whitespace_split = True
    return [{key: value} for key, _, value in (word.partition("=") for word in words) if value]


def _xml(text: str) -> object:
    return [
        element.attrib | {child.tag.rpartition("}")[2]: child.text for child in element}
        for element in ElementTree.fromstring(text).iter()
    ]


_INVALID = (ValueError, SyntaxError, RecursionError, AttributeError, configparser.Error)
_PARSERS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys((".yaml", ".yml"), _yaml),
    **dict.fromkeys((".ini", ".cfg", ".conf", ".cnf", ".properties", ""), _ini),
    **dict.fromkeys((".sh", ".bash", ".slurm", ".sbatch"), _shell),
    ".json": json.loads,
    ".toml": tomllib.loads,
    ".xml": _xml,
}
