"""Levels that YAML reads as numbers, though their digits may be a name, as in Python 3.10."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from evigraph.tasks.keys import TaskKeys
from evigraph.tasks.yaml_document import Key, YamlDocument


class _Number(NamedTuple):
    holder: Any
    """The list or mapping that has it, at the last part of `key`."""
    key: Key
    value: float
    text: str


def keep_spellings(keys: TaskKeys, document: YamlDocument) -> dict[str, dict[str, str]]:
    """A design's `spellings`. Where a number is written in two ways, `keys` gets text."""
    if keys.data:
        return {}
    by_name, texts = defaultdict(list), set()
    for name, holder, key in _places(keys):
        # One level may stand without its list.
        text = document.written.get(key) or document.written.get(key[:-1])
        if type(value := holder[key[-1]]) in (int, float) and text:
            by_name[name].append(_Number(holder, key, value, text.replace("_", "")))
        elif isinstance(value, str):
            texts.add((name, value))
    spellings = {}
    for name, numbers in by_name.items():
        for number in numbers:
            if (name, number.text) in texts and number.text != repr(number.value):
                problem = f'"{name}" has {number.text} with and without quotes; write it one way'
                raise document.error(problem, *number.key)
        has_twins = len({x.text for x in numbers}) > len({x.value for x in numbers})
        if not (keys.command or keys.results):
            _check_for_function(numbers, document)
        elif has_twins:
            for number in numbers:
                number.holder[number.key[-1]] = number.text
            continue
        if odd := {repr(x.value): x.text for x in numbers if repr(x.value) != x.text}:
            spellings[name] = odd
    return spellings


def _places(keys: TaskKeys) -> Iterator[tuple[str, Any, Key]]:
    for section, lists in (("factors", keys.factors), ("where", keys.where)):
        for name, levels in lists.items():
            yield from ((name, levels, (section, name, place)) for place in range(len(levels)))
    for condition, settings in keys.conditions.items():
        yield from ((name, settings, ("conditions", condition, name)) for name in settings or ())
    yield from ((name, keys.pilot.set, ("pilot", "set", name)) for name in keys.pilot.set)


def _check_for_function(numbers: list[_Number], document: YamlDocument) -> None:
    """`run` gets a number or a text, never both. In [0.05, 0.10] the zero only pads a number."""
    shortest = min(len(number.text) for number in numbers)
    for number in numbers:
        pads = number.value < 1 and len(number.text) == shortest
        if re.fullmatch(r"\d+\.[1-9]\d*0", number.text) and not pads:
            raise document.error(
                f"`run` would get {number.text} as {number.value}; write {number.value} for that"
                f' number, or "{number.text}" in quotes for a name such as a version',
                *number.key,
            )
