"""Draws each figure of the paper from its data in results/figures/, into charts/."""

import argparse
from pathlib import Path
from typing import get_args

import msgspec

from evigraph_paper.plots.drawing import Format, draw
from evigraph_paper.plots.plot import Plot

PACKAGE = Path(__file__).resolve().parent.parent


class FigureData(msgspec.Struct):
    """The part of a figure's file that is drawn."""

    plot: Plot


def main() -> None:
    """Write an image for each file of data."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", choices=get_args(Format), default="png")
    parser.add_argument("--out", type=Path, default=PACKAGE / "charts", help="the folder to fill")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    for data in sorted((PACKAGE / "results" / "figures").glob("*.json")):
        plot = msgspec.json.decode(data.read_bytes(), type=FigureData).plot
        image = options.out / f"{data.stem}.{options.format}"
        image.write_bytes(draw(plot, options.format).image)
        print(f"Wrote {image}")


if __name__ == "__main__":
    main()
