"""The settings of a configuration file or a shell script, read by its format's own parser."""

import configparser
import contextlib
import json
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator
from pathlib import PurePath
from xml.etree import ElementTree

Section = dict[str, str]
"""Settings that stand side by side."""

# A space marks an option whose value may be the next word. After `mysql -p` comes the database.
_PASSWORD_OPTIONS = {
    **dict.fromkeys(("mysql", "mysqldump", "mysqladmin", "mysqlimport", "mariadb"), "-p"),
    **dict.fromkeys(("sshpass", "login", "mongo", "mongosh", "mongodump", "mongoexport"), "-p "),
    **dict.fromkeys(("sqlcmd", "bcp"), "-P "),
    "redis-cli": "-a ",
}
_SWITCHES = ("--no-", "--ask-", "--prompt-")
_DEFAULT = re.compile(r"\$\{(\w+):?[-=]([^${}]+)\}")
_JSON_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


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
        yield from _defaults(value)
        # Such as a command, or a variable in a container's list.
        yield from _shell(value) if "=" in value or " -" in value else ()
    # YAML's aliases can repeat a value without end.
    elif isinstance(value, dict | list) and id(value) not in seen:
        seen.add(id(value))
        if isinstance(value, dict):
            own = {str(key): str(x) for key, x in value.items() if type(x) in (str, int)}
            yield {key: _DEFAULT.sub(r"\2", x) for key, x in own.items()}
            if "value" in own and (key := own.get("name") or own.get("key")):
                yield {key: own["value"]}
        elif all(isinstance(word, str) for word in value):
            yield from _arguments(value)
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
    found = list(_defaults(text))
    # Line by line, so that a stray quote hides no more than its own line.
    for line in text.replace("\\\n", " ").splitlines():
        words = shlex.shlex(line, posix=True, punctuation_chars=";&|")
        words.whitespace_split = True
        with contextlib.suppress(ValueError):
            found += _arguments(list(words))
    return found


def _defaults(text: str) -> Iterator[Section]:
    return ({key: default} for key, default in _DEFAULT.findall(text))


def _arguments(words: list[str]) -> Iterator[Section]:
    """The variables that a command line sets, and its options with their values."""
    short = None
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        key, _, value = word.partition("=")
        following = "" if after.startswith(("-", ";", "&", "|", ">")) else after
        program = word.rpartition("/")[2]
        if program in _PASSWORD_OPTIONS or word[:1] in ";&|":
            short = _PASSWORD_OPTIONS.get(program)
        elif short and word.startswith(short.strip()):
            yield {"password": word[2:] or (following if short.endswith(" ") else "")}
            short = None
        elif " " in word and (before in ("-c", "-lc") or " -" in word):
            yield from _shell(word)
        if value:
            yield {key: value}
        elif before == "ENV" or (word.startswith("--") and not word.startswith(_SWITCHES)):
            yield {word: following}


def _json(text: str) -> object:
    """Editors allow comments and a last comma. YAML reads what is left."""
    try:
        return json.loads(text)
    except ValueError:
        return _yaml(_JSON_COMMENT.sub(lambda found: found[1] or "", text).expandtabs())


def _recipes(text: str) -> object:
    """A file such as a Makefile has both settings and commands."""
    with contextlib.suppress(*_INVALID):
        return [_ini(text), _shell(text)]
    return _shell(text)


def _xml(text: str) -> object:
    return [
        element.attrib | {child.tag.rpartition("}")[2]: child.text for child in element}
        for element in ElementTree.fromstring(text).iter()
    ]


_INVALID = (ValueError, SyntaxError, RecursionError, AttributeError, configparser.Error)
_PARSERS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys((".yaml", ".yml"), _yaml),
    **dict.fromkeys((".ini", ".cfg", ".conf", ".cnf", ".properties", ".txt"), _ini),
    **dict.fromkeys(("", ".mk", ".dockerfile"), _recipes),
    **dict.fromkeys((".sh", ".bash", ".zsh", ".slurm", ".sbatch"), _shell),
    **dict.fromkeys((".json", ".jsonc", ".json5"), _json),
    ".toml": tomllib.loads,
    ".xml": _xml,
}
