"""A figure from its specification: panels of marks, and a caption that says what they are."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from typing import Literal

from msgspec.structs import replace

from evigraph_events.blobs import Blobs
from evigraph_events.exhibits import FigureSpec, Kind, Picture, ReferenceLine, Variable
from evigraph_events.messages import counted, exact, series
from evigraph_events.values import Condition
from evigraph_paper.document import Figure, line, one_line
from evigraph_paper.exhibits import axes
from evigraph_paper.exhibits.marks import MOST_DOTS, Marks
from evigraph_paper.exhibits.specs import ExhibitError, checked, is_numeric, kind_of
from evigraph_paper.measurements import Measurements
from evigraph_paper.plots.plot import Axis, Panel, Plot, Series
from evigraph_paper.wording.names import apart, capitalised, factor_name, number, own_name, spaced

COLOURS = 5
"""So many are easy to tell apart. A new series takes one that no other has had, if it can."""

_STYLES: dict[Kind, str] = {
    "lines": "lines",
    "curves": "lines",
    "points": "points",
    "distribution": "distribution",
    "scatter": "scatter",
    "tradeoff": "scatter",
    "heatmap": "heatmap",
    "ranks": "ranks",
}


def figure(spec: FigureSpec, measured: Measurements, blobs: Blobs) -> Figure:
    """It has no name yet. Raises `InputError`."""
    spec = checked(spec, measured.design, measured.ran)
    if kind_of(spec, measured.design) == "picture":
        return _pictures(spec, measured, blobs)
    return _Drawn(spec, measured).figure()


def in_known_colours(plot: Plot, known: dict[str, int]) -> Plot:
    """A series keeps the colour that it had in an earlier figure, which `known` is told of."""
    if plot.is_ordered or len(plot.palette) < 2:
        return plot
    kept = {known[label]: label for label in reversed(plot.palette) if label in known}
    colours = {label: colour for colour, label in kept.items()}
    unused = [colour for colour in range(COLOURS) if colour not in known.values()]
    unused *= len(unused) >= len(plot.palette) - len(kept)
    free = chain(unused, (x for x in count() if x not in kept and x not in unused))
    own = tuple(colours[label] if label in colours else next(free) for label in plot.palette)
    known.update(dict(zip(plot.palette, own, strict=True)) | known)
    return replace(plot, colours=own)


def _columns(panels: int, a_row: int = 0) -> int:
    """`a_row` panels belong together, if there are several such groups."""
    if 1 < a_row <= 4 and a_row < panels:
        return a_row
    return {1: 1, 2: 2, 4: 2, 8: 4}.get(panels, 3)


def _title(measured: Measurements, setting: Condition) -> str:
    design, parts = measured.design, []
    for factor, level in setting.items():
        name = measured.level(factor, level)
        stands_alone = own_name(factor, level, design) or (factor == "dataset" and name == level)
        link = ": " if isinstance(level, str) else " = "
        parts.append(name if stands_alone else f"{factor_name(factor, design)}{link}{name}")
    return one_line(capitalised(", ".join(parts)))


def _pictures(spec: FigureSpec, measured: Measurements, blobs: Blobs) -> Figure:
    names, design = [variable.expression for variable in spec.y], measured.design
    shown: dict[object, Picture] = {}
    for picture in measured.execution.pictures:
        if picture.name in names and all(picture.condition[f] in x for f, x in spec.where.items()):
            shown.setdefault((picture.name, *map(picture.condition.get, spec.panels)), picture)
    if not shown:
        raise ExhibitError("no cell at these levels handed in this picture")
    pictures = sorted(shown.values(), key=lambda picture: names.index(picture.name))
    varied = [x for x in design.factors if len({p.condition[x] for p in pictures}) > 1]
    panels = tuple(
        Panel(title, Axis(), Axis(), (), picture=blobs.get(picture.image))
        for picture in pictures
        for title in [_title(measured, {x: picture.condition[x] for x in varied})]
    )
    said = (x.label or design.pictures[x.expression] or spaced(x.expression) for x in spec.y)
    fixed = {f: x for f, x in pictures[0].condition.items() if f not in varied}
    caption = f"{capitalised(series([text.rstrip('.') for text in said]))}"
    caption += f", for {measured.label(fixed)}." if fixed else "."
    caption += " Each picture was made by one cell. It illustrates, and no verdict rests on it."
    columns = _columns(len(panels), len(panels) // len(names))
    return Figure(
        "", line(caption), Plot("picture", panels, columns), (), "pictures that cells made"
    )


class _Drawn:
    def __init__(self, spec: FigureSpec, measured: Measurements) -> None:
        self.spec, self.measured, self.design = spec, measured, measured.design
        self.marks = Marks(measured, spec)
        self.kind, self.reading = self.marks.kind, self.marks.reading
        self.has_own_scales = False

    def figure(self) -> Figure:
        spec = self.spec
        rows = [self._row(each) for each in ([spec.y] if spec.overlay else zip(spec.y))]
        if not all(rows):
            raise self.reading.nothing()
        panels = tuple(axes.in_drawable_units(panel) for row in rows for panel in row)
        drawn = {own.label for panel in panels for own in panel.series}
        labels = (self._label(y, by) for by in self.reading.settings(spec.by) for y in spec.y)
        palette = tuple(label for label in dict.fromkeys(labels) if label in drawn)
        is_stepped = len(spec.by) == 1 and is_numeric(spec.by[0], self.design) and not spec.overlay
        plot = Plot(
            _STYLES[self.kind],
            panels,
            self._columns(panels, len(rows[0])),
            one_line(capitalised(", ".join(factor_name(x, self.design) for x in spec.by))),
            palette,
            is_stepped and len(palette) > 3,
        )
        caption = " ".join([*self._description(panels), *self.reading.scope()])
        return Figure("", line(caption), plot, tuple(self.marks.sources), self._subject())

    def _columns(self, panels: Sequence[Panel], a_row: int) -> int:
        columns = _columns(len(panels), a_row)
        if self.kind == "heatmap":
            return min(columns, 1 if len(self.marks.categories) > 7 else 2)
        return 1 if self.kind == "ranks" else columns

    def _label(self, y: Variable, by: Condition) -> str:
        names = [self.measured.level(*level) for level in by.items()]
        names += [self.reading.name(y)] * self.spec.overlay
        return self._cased(", ".join(names), by)

    def _cased(self, name: str, factors: Iterable[str]) -> str:
        """With a capital, unless only that tells two levels apart."""
        names = ([self.measured.level(f, x) for x in self.design.factors[f]] for f in factors)
        is_safe = all(len({*map(capitalised, own)}) == len(own) for own in names)
        return one_line(capitalised(name) if is_safe else name)

    def _row(self, variables: Sequence[Variable]) -> list[Panel]:
        """The panels that show the same values."""
        spec, panels = self.spec, []
        for setting in self.reading.settings(spec.panels):
            found = (
                Series(self._label(y, by), tuple(self.marks.of(y, setting | by)))
                for by in self.reading.settings(spec.by, setting)
                for y in variables
            )
            if drawn := tuple(own for own in found if own.marks):
                panels.append(Panel(_title(self.measured, setting), Axis(), Axis(), drawn))
        if not panels:
            return []
        marks = [mark for panel in panels for mark in panel.marks]
        x = self._x_axis(variables[0], [mark.x for mark in marks])
        y = self._y_axis(variables, [mark.y for mark in marks])
        is_shared = axes.can_share(panels, log=y.log, are_differences=bool(spec.against))
        self.has_own_scales |= not is_shared
        diagonal = any(own.axis == "diagonal" for own in spec.lines)
        scale = y.label * is_shared
        return [self._styled(replace(p, x=x, y=y, scale=scale, diagonal=diagonal)) for p in panels]

    def _styled(self, panel: Panel) -> Panel:
        if self.kind == "ranks":
            critical, _ = self.marks.critical_difference(panel.marks[0])
            return replace(panel, critical_difference=critical)
        if self.kind != "heatmap":
            return panel
        values = axes.values_of(panel)
        digits = apart([min(values), max(values)], 2) + 1
        rows = [self._label(self.spec.y[0], by) for by in self.reading.settings(self.spec.by)]
        cells = tuple(
            replace(mark, y=rows.index(own.label), value=mark.y, text=number(mark.y, digits))
            for own in panel.series
            for mark in own.marks
        )
        side = Axis(capitalised(factor_name(self.spec.by[0], self.design)), categories=tuple(rows))
        return replace(panel, y=side, colours=panel.y, series=(Series("", cells),))

    def _lines(self, side: Literal["x", "y"]) -> tuple[tuple[float, str], ...]:
        return tuple((own.at, _line_label(own)) for own in self.spec.lines if own.axis == side)

    def _x_name(self, y: Variable) -> str:
        if self.kind == "curves":
            x = self.design.curves[y.expression].x
            return self.design.names.get(x, spaced(x))
        if self.kind in ("scatter", "tradeoff"):
            return self.reading.heading(Variable(self.spec.x))
        return factor_name(self.spec.x, self.design)

    def _x_axis(self, y: Variable, values: Sequence[float]) -> Axis:
        name, log = one_line(capitalised(self._x_name(y))), self.spec.log
        if names := [self.measured.level(*x) for own in self.marks.categories for x in own.items()]:
            return Axis(name, categories=tuple(self._cased(x, [self.spec.x]) for x in names))
        suits = axes.suits_log_x if self.kind in ("lines", "curves") else axes.suits_log_y
        return Axis(name, suits(values) if log is None else "x" in log, lines=self._lines("x"))

    def _y_axis(self, variables: Sequence[Variable], values: Sequence[float]) -> Axis:
        name, log = self.reading.heading(*variables), self.spec.log
        if variables[1:] and self.spec.against:
            name = self.reading.heading(*[Variable("", self.spec.label)] * bool(self.spec.label))
        elif variables[1:]:
            endings = {self.reading.name(y).rpartition(" ")[2] for y in variables}
            name = self.spec.label or (endings.pop() if len(endings) == 1 else name)
        if self.kind == "ranks":
            return Axis(one_line(f"Mean rank in {name} (1 is best)"))
        lines = ((0.0, ""),) * bool(self.spec.against) + self._lines("y")
        is_log = axes.suits_log_y(values) if log is None else "y" in log
        return Axis(one_line(capitalised(name)), is_log, lines=lines)

    def _subject(self) -> str:
        spec = self.spec
        what, x = self.reading.heading(*spec.y), self._x_name(spec.y[0])
        each = [factor_name(factor, self.design) for factor in (*spec.by, *spec.panels)]
        what = "mean rank in " * (self.kind == "ranks") + what
        what += "," * bool(spec.against or spec.y[1:])
        if self.kind in ("lines", "curves", "scatter", "tradeoff"):
            return f"{what} against {x}" + (f", by {series(each)}" if each else "")
        return f"{what} by {series([x, *each])}"

    def _description(self, panels: Sequence[Panel]) -> Iterator[str]:
        spec, reading, kind = self.spec, self.reading, self.kind
        yield f"{capitalised(self._subject())}."
        marks = [mark for panel in panels for mark in panel.marks]
        if kind == "ranks":
            critical, settings = self.marks.critical_difference(marks[0])
            yield (
                f"Ranks are over {counted(settings, 'setting')}. A bar joins those closer than the "
                f"critical difference of Nemenyi's test at 5%, {critical:.2f}. No verdict rests on "
                "that test."
            )
        elif kind in ("distribution", "scatter"):
            over = "one run" if reading.counts == {1} else reading.over
            yield f"Each dot is one value, from {over}."
            yield from ["A box spans the middle half, with the median."] * (kind == "distribution")
            yield from [f"Of a larger group, {MOST_DOTS} are drawn."] * self.marks.is_thinned
        elif reading.counts == {1}:
            yield "Each value is from one run, so it has no interval."
        else:
            are_means = all(
                y.expression in (*self.design.metrics, *self.design.curves) for y in spec.y
            )
            paired = "Paired differences" if self.design.paired else "Differences"
            lead = f"{paired} of means" if spec.against else "Means"
            bounded = sum(bool(mark.y_range) for mark in marks)
            band = "one standard deviation each way" if kind == "curves" else "95% intervals"
            band += " where there are valid ones" * (bounded < len(marks) and kind != "curves")
            yield f"{lead if are_means else 'Estimates'} over {reading.over}" + (
                f", with {band}." if bounded else "."
            )
        curves = (self.measured.results.curves.get(y.expression, ()) for y in spec.y)
        if any(len({*map(len, rows)} - {0}) > 1 for rows in curves):
            yield "Each mean ends where the shortest of its curves does."
        for factor in self.marks.path:
            yield f"Points are labelled with their {factor_name(factor, self.design)}."
        if axes.is_cut(panels):
            yield "An interval that reaches the edge may go on beyond it."
        if self.has_own_scales:
            yield "Each panel has its own scale."


def _line_label(line: ReferenceLine) -> str:
    """It always gives the value, so that a line claims no more than where it is."""
    label, value = one_line(capitalised(line.label)), exact(line.at)
    words = {word.lstrip("+").replace("−", "-") for word in label.split()}
    return label if not label or value.replace("−", "-") in words else f"{label} ({value})"
