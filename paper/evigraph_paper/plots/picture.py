"""A picture that a cell handed in, as it is."""

import io

from PIL import Image

from evigraph_paper.plots.frame import Frame, Placed
from evigraph_paper.plots.plot import Panel


def height(panel: Panel, width: float) -> float:
    """Of the axes, in inches."""
    image = Image.open(io.BytesIO(panel.picture))
    return min(3.2, width * image.height / image.width)


def draw(frame: Frame) -> Placed:
    """It has no marks, as no value is read from it."""
    frame.axes.imshow(Image.open(io.BytesIO(frame.panel.picture)).convert("RGBA"))
    frame.axes.set_axis_off()
    return []
