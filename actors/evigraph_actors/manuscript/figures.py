"""What the figure shows. plots.py draws it."""

from collections.abc import Iterator

from evigraph_actors.manuscript.document import (
    Figure,
    Panel,
    Point,
    line,
)
from evigraph_actors.manuscript.exhibits import (
    mean_of,
    metric_heading,
    replicates,
    shown_conditions,
)
from evigraph_actors.manuscript.sources import Sources

MOST_PANELS = 6
MOST_POINTS = 16


def means_figure(sources: Sources) -> Iterator[Figure]:
    measured = sources.main
    groups, metrics = sources.groups(measured), sources.metrics(measured)
    cut = len(groups) > MOST_PANELS or any(len(each) > MOST_POINTS for _, each in groups)
    if cut or all(len(each) == 1 for _, each in groups):
        groups = [({}, shown_conditions(sources, measured, MOST_POINTS))]
    across = 3 if len(groups) == 1 else MOST_PANELS // len(groups)
    panels = []
    for metric in metrics[:across]:
        for context, conditions in groups:
            points = tuple(
                Point(
                    measured.label(condition, context),
                    measured.estimate(mean_of(metric, condition)),
                    measured.interval(mean_of(metric, condition)),
                )
                for condition in conditions
                if measured.count(metric, condition)
            )
            axis = metric_heading(measured, metric)
            panels += [Panel(measured.label(context), axis, points)] if points else []
    if not any(len(panel.points) > 1 for panel in panels):
        return
    caption = "The value for each condition. No interval can be given."
    if any(point.interval for panel in panels for point in panel.points):
        caption = f"Means with 95% intervals over {replicates(measured)}."
        if measured.design.paired:
            caption += " Verdicts use paired differences, so overlap here does not decide them."
    if len(groups[0][1]) < len(measured.conditions) and cut:
        caption += (
            " Only the leading conditions, and some that a prediction singles out, are drawn."
        )
    yield Figure("means", line(caption), tuple(panels))
