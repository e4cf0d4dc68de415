"""A draft: prose with placeholders where numbers, claims and citations go.

It enters the state hash, so it holds nothing of the host, the versions or the model.
"""

import re
from typing import Literal, assert_never, cast

from evigraph_events.exhibits import FigureSpec, TableSpec
from evigraph_events.values import Tagged, Value
from evigraph_paper.document import Citation, one_line

Section = Literal[
    "title",
    "subtitle",
    "abstract",
    "introduction",
    "related work",
    "method",
    "heading",
    "overview",
    "caption",
    "finding",
    "discussion",
    "limitations",
    "next steps",
    "conclusion",
]
Form = Literal["plain", "percent", "points", "interval", "percent | interval", "points | interval"]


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


class Judged(Tagged, frozen=True):
    """`{{verdict id}}`: a hypothesis and its verdict, in brackets after a space."""

    hypothesis: str


class Pointer(Tagged, frozen=True):
    """`{{ref id}}`: a figure or a table, by its number."""

    exhibit: str


class Formula(Tagged, frozen=True):
    """Between dollar signs: LaTeX."""

    text: str


class RunIn(Tagged, frozen=True):
    """`**Data.**`: a heading at the start of a paragraph."""

    text: str


Part = str | RunIn | Number | Count | Claimed | Name | Citation | Judged | Pointer | Formula


class Exhibit(Value, frozen=True):
    id: str
    experiment: str
    spec: FigureSpec | TableSpec


class Passage(Value, frozen=True):
    """One paragraph, or a title."""

    section: Section
    parts: tuple[Part, ...]
    hypothesis: str = ""
    """The hypothesis that a `finding` is about, or the key of the experiment that it is about."""
    exhibit: Exhibit | None = None
    """What a `caption` belongs to."""

    @property
    def markup(self) -> str:
        return "".join(map(markup, self.parts))

    @property
    def place(self) -> str:
        """As a model is told it."""
        section = "results" if self.section == "overview" else self.section
        return f"{section} {self.hypothesis}".strip()

    @property
    def equation(self) -> str:
        """Its formula, if it holds nothing else."""
        first, *rest = self.parts
        if isinstance(first, Formula) and rest in ([], ["."], [","]):
            return "".join([first.text, *map(str, rest)])
        return ""


class Draft(Value, frozen=True):
    author: Literal["code", "model"]
    passages: tuple[Passage, ...]
    names: dict[str, str] = {}
    """As `Design.names`, where the task gives none."""

    @property
    def exhibits(self) -> list[Exhibit]:
        return [passage.exhibit for passage in self.passages if passage.exhibit]

    @property
    def labels(self) -> dict[str, str]:
        """Such as "Figure 2", by id. They stand in the paper in the order of their captions."""
        figures = [each.id for each in self.exhibits if isinstance(each.spec, FigureSpec)]
        tables = [each.id for each in self.exhibits if each.id not in figures]
        return {
            id: f"{kind} {place}"
            for kind, ids in (("Figure", figures), ("Table", tables))
            for place, id in enumerate(ids, 1)
        }

    @property
    def judged(self) -> set[str]:
        """The hypotheses whose verdicts the prose on the results gives."""
        parts = (part for x in self.passages if x.section == "overview" for part in x.parts)
        return {part.hypothesis for part in parts if isinstance(part, Judged)}

    @property
    def cited(self) -> list[str]:
        parts = (part for passage in self.passages for part in passage.parts)
        return list(dict.fromkeys(part.key for part in parts if isinstance(part, Citation)))

    def reports(self, hypothesis: str) -> bool:
        """A draft by code, or by a release before 0.4.0, has a `finding` for each."""
        return hypothesis in self.judged or bool(self.section("finding", hypothesis))

    def section(self, section: Section, hypothesis: str = "") -> list[Passage]:
        return [p for p in self.passages if (p.section, p.hypothesis) == (section, hypothesis)]


# As in Pandoc, no space lies just inside a formula's dollar signs, and no digit follows them.
_FORMULA = r"(?<!\\)\$\$?[^$\s](?:[^$]*[^$\s\\])?\$\$?(?!\d)"
_RUN_IN = r"^\*\*[^*{}$]+\*\*"
_BRACED = r" ?\{\{verdict .+?\}\}|\{\{.+?\}\}"
_PLACEHOLDER = re.compile(rf"({_RUN_IN}|{_BRACED}|\[@[^\]]+\]|`[^`]+`|{_FORMULA})")
_FORM = re.compile(r"(.+?)\s*\|\s*((?:percent|points)(?:\s*\|\s*interval)?|interval)")


def parse_markup(text: str) -> tuple[Part, ...]:
    parts: list[Part] = []
    for index, piece in enumerate(_PLACEHOLDER.split(one_line(text).strip())):
        if index % 2 == 0:
            parts += [piece.replace("\\$", "$")] if piece else []
        elif piece.startswith("*"):
            parts.append(RunIn(piece.strip("* ")))
        elif piece.startswith("$"):
            parts.append(Formula(piece.strip("$")))
        elif piece.startswith("`"):
            parts.append(Name(piece[1:-1]))
        elif piece.startswith("["):
            parts += map(Citation, re.split(r"\s*[;,]\s*@", piece[2:-1].strip()))
        else:
            parts.append(_placeholder(piece.strip()[2:-2].strip()))
    return tuple(parts)


def _placeholder(text: str) -> Part:
    keyword, _, rest = text.partition(" ")
    if keyword == "claim":
        return Claimed(rest.strip())
    if keyword == "verdict":
        return Judged(rest.strip())
    if keyword == "ref":
        return Pointer(rest.strip())
    if keyword == "count" and not rest.startswith("("):
        return Count(rest.strip())
    if found := _FORM.fullmatch(text):
        return Number(found[1], cast(Form, " | ".join(map(str.strip, found[2].split("|")))))
    return Number(text)


def markup(part: Part) -> str:
    match part:
        case str():
            return part.replace("$", "\\$")
        case RunIn(text):
            return f"**{text}**"
        case Formula(text):
            return f"${text}$"
        case Judged(hypothesis):
            return " {{verdict " + hypothesis + "}}"
        case Pointer(exhibit):
            return "{{ref " + exhibit + "}}"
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
