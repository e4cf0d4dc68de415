import pytest

from evigraph_actors.effects.literature.bibtex import parse_bibtex
from evigraph_events.errors import InputError
from evigraph_events.task import Reference


def parse(text):
    return parse_bibtex(text, "refs.bib")


def test_an_entry_is_read_as_plain_text():
    (reference,) = parse(r"""
        Stray text, from me@example.org.
        @Preamble{"\newcommand{\x}{}"}
        @String{Conf = "Conference on Examples"}
        @comment{old, title = {Commented out}}
        % @article{older,
        %   title = {Commented out too}}
        @InProceedings{DBLP:conf/x/Muller20,
          AUTHOR = {M{\"u}ller, Zo{\"e} and van der Berg, Jr., Jan and
                    {Trees and Tables Ltd} and others},
          title = {{Scaling} $k$-{NN} with \texttt{z}: 5\% -- or
                   more}, % a remark
          % year = {1900},
          booktitle = "Proc. " # conf,
          year = 2020, month = mar,
          doi = {https://doi.org/10.5555/A\_1},
          url = {https://example.org/~z/a\_1%20b},
          keywords = {a}, keywords = {b},
          abstract = {R&D rose 50% from $5 to $10, for n = 3 # of runs.},
        }""")
    assert reference == Reference(
        key="DBLP:conf/x/Muller20",
        title="Scaling k-NN with z: 5% – or more",
        origin="bibliography",
        authors=("Zoë Müller", "Jan van der Berg, Jr.", "Trees and Tables Ltd"),
        year=2020,
        venue="Proc. Conference on Examples",
        doi="10.5555/a_1",
        url="https://example.org/~z/a_1%20b",
        abstract="R&D rose 50% from $5 to $10, for n = 3 # of runs.",
    )


def test_biblatex_fields_cross_references_and_odd_types_are_read():
    references = parse(r"""
        @online{a, title = {A}, subtitle = {B}, date = {2021-03-04}, journaltitle = {J}}
        @book_section{b, title = {Part}, crossref = {Whole}, journal = {}}
        @proceedings{whole, title = {Whole}, year = {1999}, editor = {E. Ditor}}
        @misc{c, title = {C}, eprint = {1801.00001}, archivePrefix = {arXiv}, year = {in press}}
        @misc{d, howpublished = {\url{https://example.org}}}
        @misc{e, title = {E}, url = {javascript:alert(1)}}""")
    assert [(r.title, r.year, r.venue, r.url) for r in references] == [
        ("A: B", 2021, "J", ""),
        ("Part", 1999, "Whole", ""),
        ("Whole", 1999, "", ""),
        ("C", None, "arXiv", "https://arxiv.org/abs/1801.00001"),
        ("https://example.org", None, "", "https://example.org"),
        ("E", None, "", ""),
    ]


def test_no_work_is_lost_to_an_empty_or_repeated_key():
    references = parse("""
        @article{, title = {On trees}, author = {Ann Example}, year = {2001}}
        @article{a, title = {One}}
        @article{a, title = {One}}
        @article{a, title = {Two}}
        @article{a-2, title = {Three}}""")
    assert [(r.key, r.title) for r in references] == [
        ("example2001trees", "On trees"),
        ("a", "One"),
        ("a-3", "Two"),
        ("a-2", "Three"),
    ]


@pytest.mark.parametrize("latex", [r"Odd \frac", r"Odd \href{a}", r"Odd $x", r"Odd \begin{x} \'"])
def test_faulty_latex_in_a_field_does_not_stop_the_reading(latex):
    assert parse(f"@misc{{a, title = {{{latex}}}}}")[0].title.startswith("Odd")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("@misc{a, title={A}}\n@misc{b, title={B\n@misc{c, title={C}}", "refs.bib:2: .*braces"),
        ("\n\n@misc{a, title={A} year={2001}}", "refs.bib:3: .*comma is missing"),
        ("@misc{title={A}, year={2001}}", "refs.bib:1: .*no key"),
        ("@misc{a, title=" + "{" * 99 + "}" * 100, "nest"),
        ("@string{a={xx}}" + "@string{a = a # a}\n" * 40, "million"),
        ("TY  - JOUR\nTI  - A title\nER  -", "no BibTeX entry"),
        ("", "no BibTeX entry"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_line(text, said):
    with pytest.raises(InputError, match=said):
        parse(text)
