"""The released paper as LaTeX with BibTeX, which needs no more than a basic TeX installation."""

import re
import textwrap
import unicodedata
from importlib.resources import files
from string import Template
from typing import assert_never

from pylatexenc.latexencode import unicode_to_latex

from evigraph_events.task import Reference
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
    one_line,
    plain_text,
)
from evigraph_paper.formulas import COMMANDS
from evigraph_paper.plots.drawing import draw

# Braces are spelt as commands, because BibTeX counts even escaped ones.
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_"}
    | {
        "\\": r"\textbackslash{}",
        "{": r"\textbraceleft{}",
        "}": r"\textbraceright{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "[": "{[}",
        "]": "{]}",
    }
)
_LIGATURE = re.compile(r"([-<>,'])(?=\1)")
_LINE_CHARACTERS = 96
_CELL_CHARACTERS = 45
_LINE_POINTS = 350
"""Less than the page has, since the small sizes of TeX's fonts run wide."""
_CHARACTER_EMS = 0.55
_FLOAT_ROWS = 25
"""A longer table may break across pages."""


def escape(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", text.translate(_ESCAPES))


def _inline(text: Line) -> str:
    return "".join(
        f"\\cite{{{part.key}}}" if isinstance(part, Citation) else _span(part) for part in text
    )


def _span(span: Span) -> str:
    if span.style == "math":
        return f"${span.text}$"
    text = escape(span.text)
    if span.style == "code":
        return "\\texttt{" + re.sub(r"[,(=](?! )", r"\g<0>\\allowbreak{}", text) + "}"
    return f"\\textbf{{{text}}}" if span.style == "strong" else text


def _environment(name: str, body: str, arguments: str = "") -> str:
    return f"\\begin{{{name}}}{arguments}\n{body}\n\\end{{{name}}}"


def _columns(table: Tabular) -> tuple[str, float]:
    """The columns, and their width in ems. Long text shares what the others leave of the page."""
    texts = [list(map(plain_text, x)) for x in zip(table.header, *table.rows, strict=True)]
    lengths = [max(map(len, column)) + 3 for column in texts]
    long = [length for length in lengths[: table.labels] if length > _CELL_CHARACTERS]
    room = max(0.4, 1 - (sum(lengths) - sum(long)) / _LINE_CHARACTERS)
    columns, width = "", 0.0
    for place, (heading, *cells) in enumerate(texts):
        ems = _CHARACTER_EMS * max(map(len, [*heading.split(), *cells]), default=0)
        if place >= table.labels:
            columns += f"R{{{ems:.1f}em}}" if len(heading) * _CHARACTER_EMS > ems else "r"
        elif lengths[place] in long:
            columns, ems = columns + f"L{{{room / len(long):.2f}}}", 0
        else:
            columns += "l"
        width += ems + 1
    return f"{{{columns}}}", width


def _tabular(table: Tabular) -> str:
    header, *rows = (
        "{}" + " & ".join(_inline(cell) for cell in row) + r" \\"
        for row in (table.header, *table.rows)
    )
    caption, (columns, ems) = f"\\caption{{{_inline(table.caption)}}}", _columns(table)
    head, body = [r"\toprule", header, r"\midrule"], [*rows, r"\bottomrule"]
    if len(rows) <= _FLOAT_ROWS:
        tabular = _environment("tabular", "\n".join(head + body), columns)
        return _environment("table", f"{caption}\n\\fitted{{{tabular}}}", "[!htbp]")
    lines = [caption + r" \\", *head, r"\endfirsthead", *head, r"\endhead", *body]
    size = min(8, _LINE_POINTS / ems)
    font = f"\\fontsize{{{size:.1f}}}{{{1.2 * size:.1f}}}\\selectfont"
    return f"{{{font}\n" + _environment("longtable", "\n".join(lines), columns) + "}"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level, numbered):
            command = "sub" * (level - 1) + "section" + "*" * (level > 1 or not numbered)
            return f"\\{command}{{{_inline(text)}}}"
        case Paragraph(text):
            return _inline(text)
        case Equation(formula):
            return f"\\[{formula}\\]"
        case Appendix():
            return "\\clearpage\n\\small"
        case Quotation(paragraphs):
            return _environment("quote", "\n\n".join(_inline(text) for text in paragraphs))
        case Bullets(items):
            return _environment("itemize", "\n".join(f"\\item {_inline(i)}" for i in items))
        case Listing(code):
            lines = [
                piece
                for text in code.splitlines()
                for piece in textwrap.wrap(text, _LINE_CHARACTERS, subsequent_indent="    ") or [""]
            ]
            listing = _environment("alltt", escape("\n".join(lines)))
            return f"{{\\footnotesize\n{listing}}}"
        case Tabular():
            return _tabular(block)
        case Figure(name, caption):
            image = f"\\fitted{{\\includegraphics{{figures/{name}.pdf}}}}"
            return _environment("figure", f"{image}\n\\caption{{{_inline(caption)}}}", "[!htbp]")
        case Bibliography():
            return "\\bibliographystyle{unsrt}\n\\bibliography{references}"
        case _:
            assert_never(block)


def _entry(work: Reference) -> str:
    def text(value: str) -> str:
        return escape(one_line(value))

    fields = {
        "author": " and ".join(f"{{{text(author)}}}" for author in work.authors),
        "title": f"{{{text(work.title)}}}",
        "howpublished": text(work.venue),
        "year": str(work.year or ""),
        "note": text(f"DOI: {work.doi}" if work.doi else work.url and f"URL: {work.url}"),
    }
    lines = [f"  {name} = {{{value}}},\n" for name, value in fields.items() if value]
    return f"@misc{{{work.key},\n{''.join(lines)}}}\n"


def _stand_in(character: str) -> str:
    place, _, plain = unicodedata.decomposition(character).partition(" ")
    if place in ("<sub>", "<super>") and " " not in plain:
        return f"\\text{place[1:-1]}script{{{chr(int(plain, 16))}}}"
    symbol: str = unicode_to_latex(character, unknown_char_warning=False)
    # Other symbols need packages that a basic installation lacks.
    command = re.fullmatch(r"\\ensuremath\{(?:\\(\w+)|[-<>|])\}", symbol)
    if command and command[1] in {None, *COMMANDS} - {"sqrt"}:
        return symbol
    return {"√": "\\ensuremath{\\surd}"}.get(character, f"[U+{ord(character):04X}]")


def _stand_ins(source: str) -> str:
    """What pdfLaTeX prints for a character that it has no glyph for: a symbol, or its code."""
    lines = []
    for character in sorted({c for c in source + "−" if not c.isascii()}):
        code, stand_in = f"{ord(character):04X}", _stand_in(character)
        lines.append(f"  \\standin{{{character}}}{{{code}}}{{{stand_in}}}")
    return "\n".join(lines)


def to_latex(document: Document) -> dict[str, bytes]:
    bibliography = "\n".join(map(_entry, document.references))
    parts = {
        "title": _inline(document.title),
        "subtitle": _inline(document.subtitle),
        "stamp": _inline(document.stamp),
        "abstract": _inline(document.abstract),
        "body": "\n\n".join(_block(block) for block in document.blocks),
    }
    template = Template(files(__package__).joinpath("latex.tex").read_text(encoding="utf-8"))
    source = template.substitute(
        parts, stand_ins=_stand_ins("".join([bibliography, *parts.values()]))
    )
    made = {"paper.tex": source.encode()}
    if bibliography:
        made["references.bib"] = bibliography.encode()
    return made | {f"figures/{f.name}.pdf": draw(f.plot, "pdf").image for f in document.figures}
