"""A document as CommonMark with pipe tables, and where each traced piece of it stands."""

import re
from typing import assert_never

from msgspec.structs import replace

from evigraph_paper.document import (
    Appendix,
    Bibliography,
    Block,
    Bullets,
    Citation,
    Document,
    Equation,
    Figure,
    Heading,
    Line,
    Listing,
    Paragraph,
    Quotation,
    Span,
    Tabular,
    Trace,
    line,
    record,
    reference_text,
)

# An underscore inside a word is left alone, since it cannot start emphasis.
_INLINE_MARKUP = re.compile(r"[\\`*\[\]<|~$#@]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_MARKUP = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+>]))")


def escape(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", text)


def _fence(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def _formula(text: str) -> str:
    """Where Markdown knows no maths, this must not be a tag or a link. LaTeX skips the spaces."""
    return re.sub(r"<(?! )|\](?=[(\[:])", r"\g<0> ", text).strip()


def _span(span: Span, *, first: bool, in_table: bool) -> str:
    if span.style == "code":
        fence, pad = _fence(span.text, 1), " " * ("`" in span.text)
        code = span.text.replace("|", r"\|") if in_table else span.text
        return f"{fence}{pad}{code}{pad}{fence}"
    if span.style == "math":
        return f"${_formula(span.text)}$"
    text = escape(span.text)
    if span.style == "strong":
        return f"**{text.strip()}**"
    return _BLOCK_MARKUP.sub(r"\1\\", text.lstrip()) if first and not in_table else text


class _Page:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.traces: list[Trace] = []
        self.offset, self.line_number = 0, 1
        self.sections = self.tables = self.figures = 0

    def put(self, text: str, trace: Trace | None = None) -> None:
        end = self.offset + len(text)
        if trace and text.strip():
            placed = replace(trace, text=text, start=self.offset, end=end, line=self.line_number)
            self.traces.append(placed)
        self.pieces.append(text)
        self.offset, self.line_number = end, self.line_number + text.count("\n")

    def write(self, before: str, text: Line, after: str = "\n\n") -> None:
        self.put(before)
        for index, part in enumerate(text):
            if isinstance(part, Citation):
                self.put(f"[@{part.key}]", Trace("record"))
            else:
                self.put(_span(part, first=index == 0, in_table=after == " |"), part.trace)
        self.put(after)

    def table(self, table: Tabular) -> None:
        self.tables += 1
        self.write("", line(f"Table {self.tables}: ", *table.caption))
        rule = "|---" * table.labels + "|--:" * (len(table.header) - table.labels) + "|\n"
        for index, row in enumerate((table.header, *table.rows)):
            self.put("|")
            for cell in row:
                self.write(" ", cell, " |")
            self.put("\n" if index else f"\n{rule}")
        self.put("\n")

    def block(self, block: Block, document: Document) -> None:
        match block:
            case Heading(text, level, numbered):
                self.sections += numbered and level == 1
                number = f"{self.sections} " if numbered and level == 1 else ""
                self.write("#" * (level + 1) + " ", line(number, *text))
            case Paragraph(text):
                self.write("", text)
            case Equation(formula):
                self.put(f"$${_formula(formula)}$$\n\n")
            case Appendix():
                pass
            case Quotation(paragraphs):
                for index, text in enumerate(paragraphs):
                    self.write(">\n> " if index else "> ", text, "\n")
                self.put("\n")
            case Bullets(items):
                for item in items:
                    self.write("- ", item, "\n")
                self.put("\n")
            case Listing(code, language):
                fence = _fence(code, 3)
                self.put(f"{fence}{language}\n{code}\n{fence}\n\n")
            case Tabular():
                self.table(block)
            case Figure(name, caption):
                self.figures += 1
                self.put(f"![Figure {self.figures}](figures/{name}.svg)\n\n")
                self.write("", line(f"Figure {self.figures}: ", *caption))
            case Bibliography():
                entries = [
                    line(Citation(work.key), " ", record(reference_text(work)))
                    for work in document.references
                ]
                self.block(Bullets(tuple(entries)), document)
            case _:
                assert_never(block)


def to_markdown(document: Document) -> tuple[str, list[Trace]]:
    page = _Page()
    page.write("# ", line(*document.title, " " * bool(document.subtitle), *document.subtitle))
    page.write("", document.stamp)
    page.put("## Abstract\n\n")
    page.write("", document.abstract)
    for block in document.blocks:
        page.block(block, document)
    return "".join(page.pieces).removesuffix("\n"), page.traces
