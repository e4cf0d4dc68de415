"""Maths in prose: a part of LaTeX that the PDF, the LaTeX export and the report can all set."""

import re
from itertools import accumulate
from xml.etree import ElementTree

from evigraph_events.values import Value

COMMANDS = frozenset(
    r"""
    alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi
    rho sigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi
    Omega ell infty partial nabla top perp dagger prime star ast circ emptyset
    cdot times div pm mp odot otimes oplus cap cup setminus wedge vee neg forall exists
    le leq ge geq ne neq ll gg approx sim simeq equiv propto lesssim gtrsim in notin subset
    subseteq mid to rightarrow leftarrow gets mapsto Rightarrow dots ldots cdots
    sum prod int min max sup inf lim log ln exp sin cos tan tanh det Pr bmod operatorname
    frac tfrac binom sqrt hat widehat bar overline tilde vec dot
    text mathrm mathbf mathbb mathcal boldsymbol
    left right langle rangle lvert rvert lVert rVert lfloor rfloor lceil rceil
    quad qquad , ; ! | { } %
    """.split()  # noqa: SIM905
) | {" "}
"""Any other could read a file in LaTeX, or needs a package that a basic installation lacks."""
LONGEST = 500

_COMMAND = re.compile(r"\\([A-Za-z]+|.?)")
_FOREIGN = re.compile(r"[^ -~]|[%#&$`~\"]|\^\^|\{\{.*\(")
_IN_TEXT = re.compile(r"\\text\s*(?!\{[A-Za-z0-9 ,.()/-]*\})")
_ARITY = dict.fromkeys(("msub", "msup", "mover", "munder", "mfrac", "mroot"), 2)
_ARITY |= {"msubsup": 3, "munderover": 3}
_TAGS = {*_ARITY, "math", "mrow", "mstyle", "msqrt", "mi", "mn", "mo", "mtext", "mspace"}
_ATTRIBUTES = ("accent", "stretchy", "mathvariant", "linethickness", "width")


class FormulaError(Exception):
    """The message tells the writer what to change."""


class MathML(Value, frozen=True):
    tag: str
    text: str
    attributes: dict[str, str]
    children: tuple["MathML", ...]


def mathml(formula: str) -> MathML:
    """Raises `FormulaError`."""
    from latex2mathml.converter import convert

    if len(formula) > LONGEST:
        raise FormulaError(f"a formula may have {LONGEST} characters")
    if unknown := [name for name in _COMMAND.findall(formula) if name not in COMMANDS]:
        raise FormulaError(
            f"\\{unknown[0]} cannot be set; use a commoner command, or \\operatorname"
        )
    bare = _COMMAND.sub(" ", formula)
    if foreign := _FOREIGN.search(bare):
        raise FormulaError(f'a formula holds plain LaTeX and no placeholder, so not "{foreign[0]}"')
    if _IN_TEXT.search(formula):
        raise FormulaError("\\text{...} holds only words and digits")
    depths = list(accumulate((x == "{") - (x == "}") for x in bare))
    if depths[-1] or min(depths) < 0:
        raise FormulaError("its braces do not match")
    try:
        converted = ElementTree.fromstring(convert(formula))
    # The converter's errors have no common class.
    except Exception as error:
        raise FormulaError(f"this is not valid LaTeX ({type(error).__name__})") from error
    return _element(converted)


def _element(element: ElementTree.Element) -> MathML:
    tag, text = element.tag.rpartition("}")[2], element.text or ""
    if tag not in _TAGS or "\\" in text or len(element) != _ARITY.get(tag, len(element)):
        raise FormulaError("this is not valid LaTeX, or a command lacks an argument")
    attributes = {name: element.attrib[name] for name in _ATTRIBUTES if name in element.attrib}
    return MathML(tag, text, attributes, tuple(map(_element, element)))
