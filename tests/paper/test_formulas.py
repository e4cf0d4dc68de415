"""Maths in a model's prose."""

import pytest

from evigraph_paper.draft import Formula, Passage, parse_markup
from evigraph_paper.formulas import FormulaError, mathml
from evigraph_paper.release import paper_files
from tests.support.papers import pages, with_every_command


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (r"at $p = n$.", ("at ", Formula("p = n"), ".")),
        (r"$$\frac{a}{b}$$", (Formula(r"\frac{a}{b}"),)),
        ("from $5 to $8 each", ("from $5 to $8 each",)),
        (r"in \$a\$", ("in $a$",)),
    ],
)
def test_dollar_signs_hold_maths_or_stay_text(text, parts):
    assert parse_markup(text) == parts
    assert parse_markup(Passage("method", parts).markup) == parts


@pytest.mark.parametrize(
    "formula",
    [
        r"\input{/etc/hostname}",
        r"^^5cinput x",
        r"a % b",
        r"a & b",
        r"{a",
        r"a}{",
        r"\frac{a}",
        r"\left( a",
        r"a^b^c",
        r"\text{<b>x</b>}",
        r"\text{a_b}",
        r"a \\ b",
        r"x = {{mean(a)}}",
        "α",
        "x" * 501,
    ],
)
def test_what_some_format_could_not_set_is_refused(formula):
    with pytest.raises(FormulaError):
        mathml(formula)


def test_the_pdf_sets_every_command():
    run = with_every_command()
    files = paper_files(run.state, run.blobs)
    text = "".join(pages(files["paper.pdf"]))
    assert all(symbol in text for symbol in "𝜆≤∑√𝑏") and "\\" not in text
    assert b"\n**Ridge.** With $b=1$, it is:\n" in files["paper.md"]
    assert rb"$$\hat{w} = (X^\top X + \lambda I)^{-1} X^\top y.$$" in files["paper.md"]
