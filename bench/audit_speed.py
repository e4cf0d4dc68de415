"""How long `evigraph audit` takes from the command line, on 10 pages and on 100.

    python bench/audit_speed.py

The papers are two of the studies in tests/studies with their body repeated, so they hold far more
numbers a page than a real paper does. A page is 500 words.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import typst

STUDIES = Path(__file__).parent.parent / "tests" / "studies"
WORDS_A_PAGE = 500


def repeated(body: str, pages: int) -> str:
    return body * -(-pages * WORDS_A_PAGE // len(body.split()))


def papers(folder: Path, pages: int):
    markdown = (STUDIES / "regression" / "paper.md").read_text()
    (folder / "paper.md").write_text(repeated(markdown + "\n", pages))
    yield folder / "paper.md", STUDIES / "regression"
    head, begin, rest = (STUDIES / "forecasting" / "paper.tex").read_text().partition("\\maketitle")
    body, end, tail = rest.partition("\\begin{thebibliography}")
    (folder / "paper.tex").write_text(head + begin + repeated(body, pages) + end + tail)
    yield folder / "paper.tex", STUDIES / "forecasting"
    prose = "\n\n".join(p for p in markdown.split("\n\n") if p[0] not in "#|").replace("<", "\\<")
    (folder / "paper.typ").write_text(repeated(prose + "\n", pages))
    typst.compile(folder / "paper.typ", output=folder / "paper.pdf")
    yield folder / "paper.pdf", STUDIES / "regression"


def seconds(paper: Path, study: Path) -> tuple[float, float]:
    """Wall and CPU time."""
    command = [sys.executable, "-m", "evigraph", "audit", paper, "--results", study / "results.csv"]
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert finished.returncode in (0, 3), finished.stderr
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for pages in (10, 100):
            for paper, study in papers(Path(scratch), pages):
                wall, cpu = min(seconds(paper, study) for _ in range(3))
                print(f"{pages:3} pages of {paper.suffix:4}: {wall:.2f} s ({cpu:.2f} s of CPU)")


if __name__ == "__main__":
    main()
