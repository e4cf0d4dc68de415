"""The paper's figures as images and as data, with the code that draws one from the other."""

from collections.abc import Iterator, Sequence

import msgspec

from evigraph.exports.harness import PLOTS, script, without_unused
from evigraph.exports.readable_json import readable_json
from evigraph_paper.document import Figure
from evigraph_paper.plots.drawing import draw


def figure_files(figures: Sequence[Figure]) -> Iterator[tuple[str, bytes]]:
    for figure in figures:
        sources = [{"expression": x.expression, "execution": x.execution} for x in figure.sources]
        data = {"plot": msgspec.to_builtins(figure.plot), "sources": sources}
        yield f"results/figures/{figure.name}.json", readable_json(data)
        yield f"charts/{figure.name}.png", draw(figure.plot, "png").image


def drawing_code(figures: Sequence[Figure]) -> dict[str, bytes]:
    styles = [f"{PLOTS}.{figure.plot.style}" for figure in figures]
    files = script("draw_figures", styles) if figures else {}
    return {name: without_unused(code, files.values()) for name, code in files.items()}
