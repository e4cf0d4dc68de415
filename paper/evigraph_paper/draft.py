"""A draft: prose with placeholders where numbers, claims and citations go.

It enters the state hash, so it holds nothing of the host, the versions or the model.
"""

import re
from typing import Literal, assert_never, cast

from evigraph_events.values import Tagged, Value
from evigraph_paper.document import Citation, one_line

Section = Literal[
    "title",
    "subtitle",
    "abstract",
    "introduction",
    "method",
    "overview",
    "finding",
    "discussion",
    "limitations",
    "conclusion",
]
Form = Literal["plain", "percent", "points", "interval"]


class Number(Tagged, frozen=True):
    """`{{ expression }}`, or `{{ expression | form }}`."""

    expression: str
    form: Form = "plain"


class Count(Tagged, frozen=True):
    """`{{count of}}`: how many levels a factor has, or how many seeds, metrics or hypotheses."""

    of: str


class Claimed(Tagged, frozen=True):
    """`{{claim id}}`: the Claim's own sentence."""

    id: str


class Name(Tagged, frozen=True):
    """In backticks: a name, as the record spells it."""

    text: str


Part = str | Number | Count | Claimed | Name | Citation


class Passage(Value, frozen=True):
    """One paragraph, or a title."""

    section: Section
    parts: tuple[Part, ...]
    hypothesis: str = ""
    """The hypothesis that a `finding` is about, or the first of the experiment that it is about."""

    @property
    def markup(self) -> str:
        return "".join(map(markup, self.parts))


class Draft(Value, frozen=True):
    author: Literal["code", "model"]
    passages: tuple[Passage, ...]

    @property
    def cited(self) -> list[str]:
        parts = (part for passage in self.passages for part in passage.parts)
        return list(dict.fromkeys(part.key for part in parts if isinstance(part, Citation)))

    def section(self, section: Section, hypothesis: str = "") -> list[Passage]:
        return [p for p in self.passages if (p.section, p.hypothesis) == (section, hypothesis)]


_PLACEHOLDER = re.compile(r"(\{\{.+?\}\}|\[@[^\]]+\]|`[^`]+`)")
_FORM = re.compile(r"(.+?)\s*\|\s*(percent|points|interval)")


def parse_markup(text: str) -> tuple[Part, ...]:
    parts: list[Part] = []
    for index, piece in enumerate(_PLACEHOLDER.split(one_line(text).strip())):
        if index % 2 == 0:
            parts += [piece] if piece else []
        elif piece.startswith("`"):
            parts.append(Name(piece[1:-1]))
        elif piece.startswith("["):
            parts += map(Citation, re.split(r"\s*[;,]\s*@", piece[2:-1].strip()))
        else:
            parts.append(_placeholder(piece[2:-2].strip()))
    return tuple(parts)


def _placeholder(text: str) -> Part:
    keyword, _, rest = text.partition(" ")
    if keyword == "claim":
        return Claimed(rest.strip())
    if keyword == "count" and not rest.startswith("("):
        return Count(rest.strip())
    found = _FORM.fullmatch(text)
    return Number(found[1], cast(Form, found[2])) if found else Number(text)


def markup(part: Part) -> str:
    match part:
        case str():
            return part
        case Number(expression, form):
            return "{{" + expression + ("" if form == "plain" else f" | {form}") + "}}"
        case Count(of):
            return "{{count " + of + "}}"
        case Claimed(claim):
            return "{{claim " + claim + "}}"
        case Name(text):
            return f"`{text}`"
        case Citation(key):
            return f"[@{key}]"
    assert_never(part)
