"""Find the JSON answer among the reasoning, fences and chatter that models put around it."""

import json
import re
from collections.abc import Collection
from typing import NamedTuple

import pydantic_core

_TAG = r"(?:think|thinking|thought|thoughts|reasoning|reflection|analysis|scratchpad|seed:think)"
_OPEN = rf"<{_TAG}(?:\s[^<>]{{0,100}})?>|\[{_TAG}\]"
_CLOSE = rf"</{_TAG}>|\[/{_TAG}\]"
_NEXT = re.compile(rf'(?P<open>{_OPEN})|(?P<close>{_CLOSE})|(?:\[\s*)?\{{\s*(?:["}}]|\Z)', re.I)
# Some chat templates open the reasoning themselves, so that only its end is in the reply.
_END_OF_REASONING = re.compile(rf'(?:{_CLOSE})(?=\s*(?:```\w*\s*)?\{{\s*")', re.I)
_DECODER = json.JSONDecoder(strict=False)


class Found(NamedTuple):
    text: str
    cut_off: bool


def find_answer(content: str, fields: Collection[str]) -> Found:
    """The last JSON value with the most of `fields`; failing that, the text after the reasoning.

    Tags count only between JSON values, so a string may hold any tag or fence. JSON that is broken
    is returned whole, for the validator to complain of, and never searched for a part that parses.
    """
    values: list[object] = []
    start = position = 0
    while mark := _NEXT.search(content, position):
        if mark["open"]:
            name = re.split(r"[\s>\]]", mark["open"][1:])[0]
            close = re.compile(rf"[<\[]/{name}[>\]]", re.I).search(content, mark.end())
            if close is None:
                return Found(_best(values, fields), False) if values else Found("", True)
            start = position = close.end()
        elif mark["close"]:
            values.clear()
            start = position = mark.end()
        else:
            try:
                value, position = _DECODER.raw_decode(content, mark.start())
            except (ValueError, RecursionError):
                if end := _END_OF_REASONING.search(content, mark.start()):
                    position = end.start()
                    continue
                broken = content[mark.start() :].strip().removesuffix("\n```")
                return Found(broken, _ends_early(broken))
            values.append(value)
    return Found(_best(values, fields) if values else content[start:].strip(), False)


def _best(values: list[object], fields: Collection[str]) -> str:
    def fit(value: object) -> int:
        return sum(name in value for name in fields) if isinstance(value, dict) else 0

    return json.dumps(max(reversed(values), key=fit), ensure_ascii=False)


def _ends_early(text: str) -> bool:
    try:
        pydantic_core.from_json(re.sub(r"\s", " ", text).encode(errors="replace"))
    except ValueError as error:
        return str(error).startswith("EOF")
    return False
