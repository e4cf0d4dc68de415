"""The x of curves that were read from logs, which say at which steps they were written."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from evigraph_events.effects import CellFinished, Measured
from evigraph_events.study import Curve, Design, steps_key


def observed_curves(design: Design, finished: Sequence[CellFinished]) -> dict[str, Curve]:
    curves = dict(design.curves)
    for name, (longest, *_) in _logged_steps(design, finished).items():
        step = longest[1] - longest[0] if len(longest) > 1 else 1
        even = replace(curves[name], start=longest[0], step=step)
        is_even = even.positions(len(longest)) == list(longest)
        curves[name] = even if is_even else replace(curves[name], at=longest)
    return curves


def unlike_steps(design: Design, finished: Sequence[CellFinished]) -> Iterator[str]:
    for name, (longest, *others) in _logged_steps(design, finished).items():
        if any(steps != longest[: len(steps)] for steps in others):
            yield (
                f"the cells logged the curve {name} at different values of {design.curves[name].x},"
                " so it has no one axis; to count its points from 1, give it an `x` that is not"
                " logged, such as `x: evaluation`"
            )


def _logged_steps(
    design: Design, finished: Sequence[CellFinished]
) -> dict[str, list[tuple[float, ...]]]:
    """The longest first. Positions that the task states stand."""
    found = {}
    for name in (x for x, c in design.curves.items() if (c.start, c.step, c.at) == (1, 1, ())):
        rows = (row for x in finished if isinstance(x.outcome, Measured) for row in x.outcome.rows)
        logged = (row.get(steps_key(name)) for row in rows)
        each = {tuple(x for x in xs if x is not None) for xs in logged if isinstance(xs, tuple)}
        if each := each - {()}:
            found[name] = sorted(each, key=lambda steps: (-len(steps), steps))
    return found
