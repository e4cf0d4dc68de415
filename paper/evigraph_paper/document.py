"""The paper as a value. Markdown, the PDF and LaTeX are all rendered from it."""

import re
from typing import Literal

from msgspec.structs import replace

from evigraph_events.messages import series
from evigraph_events.task import Reference
from evigraph_events.values import Condition, Tagged, Value
from evigraph_paper.plots.plot import Plot

CUT_ROWS = 24
"""What a table or a list of the record is cut to."""

Style = Literal["plain", "strong", "code", "math"]
Language = Literal["python", "sh", "diff", "text"]


class Trace(Value, frozen=True):
    """Where a piece of the paper comes from."""

    kind: Literal["value", "interval", "claim", "count", "sentence", "curve", "record"]
    """A `record` is text that code made from the log, or that the log holds as it is.

    A `curve` is behind a line of a figure, and its expression is the curve's name.
    """
    expression: str = ""
    value: float | tuple[float, float] | str | None = None
    """Unrounded. A claim's value is its verdict, and a sentence's its strengths."""
    claim: str = ""
    finding: str = ""
    execution: str = ""
    conditions: tuple[Condition, ...] = ()
    text: str = ""
    start: int = 0
    end: int = 0
    line: int = 0
    """`text` is `paper.md[start:end]`, on this line. The Markdown renderer fills in all four."""


class Span(Tagged, frozen=True):
    """Text on one line, in which no renderer reads markup. A model's words have no trace.

    In the style `math` it is a formula that `formulas.mathml` has accepted.
    """

    text: str
    style: Style = "plain"
    trace: Trace | None = None


class Citation(Tagged, frozen=True):
    key: str


Line = tuple[Span | Citation, ...]


class Heading(Tagged, frozen=True):
    text: Line
    level: Literal[1, 2, 3] = 1
    numbered: bool = True


class Paragraph(Tagged, frozen=True):
    text: Line


class Equation(Tagged, frozen=True):
    """A formula on a line of its own."""

    formula: str


class Quotation(Tagged, frozen=True):
    """Somebody else's words, which the paper does not claim."""

    paragraphs: tuple[Line, ...]


class Bullets(Tagged, frozen=True):
    items: tuple[Line, ...]


class Listing(Tagged, frozen=True):
    code: str
    language: Language


class Tabular(Tagged, frozen=True):
    caption: Line
    header: tuple[Line, ...]
    rows: tuple[tuple[Line, ...], ...]
    labels: int
    """How many columns, from the left, hold words. The others hold numbers."""
    contexts: int = 0
    """How many of those name a group of rows, and may be set once above it."""
    subject: str = ""
    """What it shows, as a noun phrase."""


class Figure(Tagged, frozen=True):
    name: str
    caption: Line
    plot: Plot
    sources: tuple[Trace, ...] = ()
    """What each mark's `source` points to."""
    subject: str = ""
    """What it shows, as a noun phrase."""


class Appendix(Tagged, frozen=True):
    """The place where the main text ends, and the record begins."""


class Bibliography(Tagged, frozen=True):
    """The place of the reference list."""


Block = (
    Heading
    | Paragraph
    | Equation
    | Quotation
    | Bullets
    | Listing
    | Tabular
    | Figure
    | Bibliography
    | Appendix
)


class Document(Value, frozen=True):
    title: Line
    subtitle: Line
    stamp: Line
    abstract: Line
    blocks: tuple[Block, ...]
    references: tuple[Reference, ...]

    @property
    def figures(self) -> list[Figure]:
        return [block for block in self.blocks if isinstance(block, Figure)]

    def without_plots(self) -> "Document":
        """For a renderer that is given the drawings, and so needs none of their marks."""
        empty = Plot("lines", ())
        blocks = (replace(x, plot=empty) if isinstance(x, Figure) else x for x in self.blocks)
        return replace(self, blocks=tuple(blocks))

    @property
    def formulas(self) -> list[str]:
        lines = [self.title, self.abstract, *(x for block in self.blocks for x in prose_of(block))]
        spans = (part for text in lines for part in text if isinstance(part, Span))
        displayed = (block.formula for block in self.blocks if isinstance(block, Equation))
        return list(dict.fromkeys([*(x.text for x in spans if x.style == "math"), *displayed]))


def prose_of(block: Block) -> tuple[Line, ...]:
    """The lines of it that a writer may have written."""
    if isinstance(block, Heading | Paragraph):
        return (block.text,)
    return (block.caption,) if isinstance(block, Figure | Tabular) else ()


_RECORD = Trace("record")
# White space, control characters, and the marks that change the direction of text.
_BLANK = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def one_line(text: str) -> str:
    return _BLANK.sub(" ", text)


def printable(code: str) -> str:
    """Source code with its lines and indentation, and no control character."""
    lines = code.expandtabs(4).strip("\n").splitlines()
    return "\n".join(_BLANK.sub(lambda blank: " " * len(blank[0]), text) for text in lines)


def record(text: str, style: Style = "plain") -> Span:
    return Span(one_line(text), style, _RECORD)


def line(*parts: str | Span | Citation) -> Line:
    """A line in which bare strings are code's words."""
    return tuple(record(part) if isinstance(part, str) else part for part in parts if part)


def paragraph(*parts: str | Span | Citation) -> Paragraph:
    return Paragraph(line(*parts))


def topic(name: str, *parts: str | Span) -> Paragraph:
    """A paragraph with a run-in heading."""
    return paragraph(record(f"{name}.", "strong"), " ", *parts)


def quotation(text: str, label: str = "") -> Quotation:
    """`text` as it was written, with a paragraph for each of its paragraphs and list items."""
    pieces = re.split(r"\n\s*\n|\n(?=\s*(?:[-*#]|\d+\.\s))", text.strip())
    first, *rest = [_with_code(piece.strip()) for piece in pieces]
    return Quotation((line(record(label, "strong"), " ", *first) if label else first, *rest))


def _with_code(text: str) -> Line:
    """Backticks are the one markup that is read: a star or an underscore may be arithmetic."""
    pieces = re.split(r"(?<!`)`([^`\s](?:[^`]*[^`\s])?)`(?!`)", text)
    return line(*(record(x, "code") if place % 2 else x for place, x in enumerate(pieces)))


def reference_text(reference: Reference) -> str:
    authors = ", ".join(reference.authors[:6]) + (" et al" if len(reference.authors) > 6 else "")
    link = f"doi:{reference.doi}" if reference.doi else reference.url
    parts = (authors, reference.title, reference.venue, str(reference.year or ""))
    sentences = [part if part[-1] in ".?!" else f"{part}." for part in parts if part]
    return one_line(" ".join([*sentences, link])).strip()


def plain_text(text: Line) -> str:
    def written(part: Span | Citation) -> str:
        if isinstance(part, Citation):
            return f"[@{part.key}]"
        return f"${part.text}$" if part.style == "math" else part.text

    return "".join(map(written, text))


def some(names: list[str], most: int = 10) -> str:
    """A list in words, cut short where it is long."""
    if len(names) > most:
        names = [*names[: most - 2], f"{len(names) - most + 2:,} others"]
    return "; ".join(names) if any(", " in name for name in names) else series(names)
