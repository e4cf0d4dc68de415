"""A document as a PDF. Typst gets it as JSON, so none of its text is ever read as markup."""

import re
from collections.abc import Mapping
from importlib.resources import files

import msgspec
import typst

from evigraph_paper.document import Document, reference_text
from evigraph_paper.formulas import mathml

# Anything but Latin, Greek, Cyrillic and common symbols, which Typst's own fonts cover.
_OTHER_SCRIPT = re.compile(r"[^\x00-\u052f\u1e00-\u230b\u27e8\u27e9\U0001d400-\U0001d7ff]")


def to_pdf(document: Document, figures: Mapping[str, bytes]) -> bytes:
    """`figures` holds the SVG of each figure, by name."""
    paper = msgspec.json.encode(
        {
            "document": document.without_plots(),
            "formulas": {formula: mathml(formula) for formula in document.formulas},
            "references": {work.key: reference_text(work) for work in document.references},
            "figures": {name: svg.decode() for name, svg in figures.items()},
        }
    ).decode()
    return typst.compile(
        files(__package__).joinpath("paper.typ").read_bytes(),
        sys_inputs={"paper": paper},
        ignore_system_fonts=not _OTHER_SCRIPT.search(paper),
    )
