"""A critical-difference diagram: mean ranks, with bars that join those which it leaves together."""

from evigraph_paper.plots.frame import Frame, Placed
from evigraph_paper.plots.looks import wrapped
from evigraph_paper.plots.plot import Panel


def height(panel: Panel, _: float) -> float:
    """Of the axes, in inches."""
    return 0.7 + 0.17 * len(panel.marks)


def cliques(ranks: list[float], critical: float) -> list[tuple[float, float]]:
    """The longest runs of sorted ranks whose ends are less than `critical` apart."""
    runs: dict[float, float] = {}
    for at, low in enumerate(ranks):
        if close := [high for high in ranks[at + 1 :] if high - low < critical]:
            runs.setdefault(close[-1], low)
    return [(low, high) for high, low in runs.items()]


def draw(frame: Frame) -> Placed:
    """The better half is named on the left, and the rest on the right."""
    axes, panel = frame.axes, frame.panel
    marks, count = sorted(panel.marks, key=lambda mark: mark.y), len(panel.marks)
    joined, half = cliques([mark.y for mark in marks], panel.critical_difference), (count + 1) // 2
    first = 0.9 + 0.45 * len(joined)
    for at, mark in enumerate(marks):
        is_left = at < half
        depth, end = first + (at if is_left else count - 1 - at), 0.9 if is_left else count + 0.1
        axes.plot([mark.y, mark.y, end], [0, depth, depth], color="0.25", lw=0.8, clip_on=False)
        axes.annotate(
            wrapped(f"{panel.x.categories[round(mark.x)]} ({mark.text})", 1.7, 2),
            (end, depth),
            xytext=(-3 if is_left else 3, 0),
            textcoords="offset points",
            ha="right" if is_left else "left",
            va="center",
            annotation_clip=False,
        )
    for at, (low, high) in enumerate(joined):
        label = f"Closer than the critical difference, {panel.critical_difference:.2f}"
        axes.plot([low, high], [0.5 + 0.45 * at] * 2, color="#0072B2", lw=3.5, label=label)
    axes.set(xlim=(0.9, count + 0.1), ylim=(first + half - 0.5, 0), yticks=[])
    axes.set_xticks(range(1, count + 1))
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.set_xlabel(panel.y.label)
    axes.spines[:].set_visible(False)
    axes.spines["top"].set_visible(True)
    return [(mark, (mark.y, 0)) for mark in marks]
