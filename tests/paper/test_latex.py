"""The LaTeX export."""

import shutil
import subprocess

import pytest

from evigraph_paper.release import latex_files
from tests.support import scripted
from tests.support.papers import WORKS, finished, hostile, pages, with_every_command

needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="no TeX is installed")


def compiled(run, folder):
    """The text of the PDF."""
    files = latex_files(run.state, run.blobs)
    for name, data in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    latex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper"]
    for command in (latex, *[["bibtex", "paper"], latex] * ("references.bib" in files), latex):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-1500:]
    assert "undefined" not in done.stdout
    return "".join(pages((folder / "paper.pdf").read_bytes()))


def test_the_export_has_the_source_its_figure_and_what_it_cites():
    run = finished(bibliography=WORKS)
    files = latex_files(run.state, run.blobs)
    assert list(files) == ["paper.tex", "references.bib", "figures/figure-1.pdf"]
    assert rb"\cite{cover1967}" in files["paper.tex"]
    assert files["references.bib"].startswith(b"@misc{cover1967,")
    assert files == latex_files(run.state, run.blobs)


def test_outside_text_holds_no_command():
    run = hostile()
    source = latex_files(run.state, run.blobs)["paper.tex"].decode()
    assert r"\input" not in source
    assert source.count(r"\end{alltt}") == source.count(r"\begin{alltt}")


@needs_tex
def test_a_paper_compiles_with_its_references(tmp_path):
    text = compiled(finished(answer=scripted.reply, bibliography=WORKS), tmp_path)
    assert "[1]T.CoverandP.Hart" in text
    assert "0.961" in text


@needs_tex
def test_outside_text_compiles_as_text(tmp_path):
    assert r"\input{x}" in compiled(hostile(), tmp_path)


@needs_tex
def test_every_command_that_a_formula_may_hold_compiles(tmp_path):
    assert "λ" in compiled(with_every_command(), tmp_path)


@needs_tex
def test_a_name_with_subscripts_and_symbols_is_set(tmp_path):
    text = compiled(finished(design={"names": {"accuracy": "log₁₀ R² of λ ≥ √n ∈ x⁻¹"}}), tmp_path)
    assert "[U+" not in text and "log10" in text
