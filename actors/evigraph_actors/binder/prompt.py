"""What the binding model sees: the text with its digits hidden, and the shape of the results."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from evigraph_actors.ask import render
from evigraph_analysis.named_results import NamedResults
from evigraph_events.study import Design
from evigraph_events.values import Level
from evigraph_paper.checks.evidence import Aliases, Evidence
from evigraph_paper.checks.numerals import numerals
from evigraph_paper.checks.statements import ListedBlock, Statement, list_paragraph, statements_of

CONTEXT_CHARACTERS = 60_000
_CAPITALISED = re.compile(r"\b[A-Z][a-z]+\.? $")
"""As before the number of a table, a figure or a run."""
MOST_TABLES = 60
FEW = 30
_LONGEST_NAME = 80
MOST_NAMES = 400
"""Of one table's metrics, of one factor's levels, and of the conditions that are listed."""


class Blinded:
    def __init__(self, blocks: Sequence[ListedBlock], evidence: Evidence) -> None:
        self.blocks, self.evidence = blocks, evidence
        self.ids = {each: f"s{at}" for at, each in enumerate(statements_of(blocks), 1)}
        self.tables = {
            f"T{at}": name for at, name in enumerate([*evidence.tables][:MOST_TABLES], 1)
        }
        designs = [table.design for table in evidence.tables.values()]
        self.levels = {str(x): x for d in designs for levels in d.factors.values() for x in levels}
        # Among hundreds of names, some would hold the digits of any result.
        few = [x for d in designs for own in d.factors.values() if len(own) <= FEW for x in own]
        self._named = {float(x) for level in few for x in re.findall(r"\d+(?:\.\d+)?", str(level))}
        self._named |= {float(level) for level in few if isinstance(level, int | float)}

    def prompt(self, batch: Sequence[Statement], aliases: Aliases, may_name: bool) -> str:
        return render(
            "binder/bind.jinja",
            tables={id: _shape(self.evidence.tables[name]) for id, name in self.tables.items()},
            hypotheses={id: said for id, (said, _) in self.evidence.hypotheses.items()},
            record=self.evidence.record,
            aliases=aliases,
            may_name=may_name,
            has_lists=any(map(_lists, self.evidence.tables.values())),
            has_rows=any(statement.cells for statement in batch),
            blocks=list(self._shown(set(batch))),
        )

    def _shown(self, wanted: Collection[Statement]) -> Iterator[list[str]]:
        """The blocks to bind, and as much of the opening and of their surroundings as fits."""
        lines = [self._lines(block, wanted) for block in self.blocks]
        own = [at for at, b in enumerate(self.blocks) if any(x in wanted for x in b.statements)]
        room, kept = CONTEXT_CHARACTERS, set(own)
        for at in sorted(
            range(len(lines)), key=lambda at: min(at, abs(own[0] - at), abs(own[-1] - at))
        ):
            if at not in kept and (room := room - sum(map(len, lines[at]))) > 0:
                kept.add(at)
        return (lines[at] for at in sorted(kept))

    def _lines(self, block: ListedBlock, wanted: Collection[Statement]) -> list[str]:
        lines = []
        for statement in block.statements:
            shown = self._numbers(statement, statement in wanted)
            text = _row(statement, shown) if statement.cells else statement.with_numbers(shown)
            lead = f"{self.ids[statement]}: " * (statement in wanted)
            lines.append(f"{lead}{'# ' * (block.kind == 'heading')}{text}")
        if block.kind == "table":
            caption = list_paragraph(block.caption).statements
            hidden = (each.with_numbers(self._numbers(each, False)) for each in caption)
            lines.insert(0, f"Table: {' '.join(hidden)}")
        return lines

    def _numbers(self, statement: Statement, with_ids: bool) -> dict[int, str]:
        """Digits stay where they name something: a level, a table, or a column."""
        shown = {}
        for at, number in enumerate(statement.numbers):
            text, numeral = number.written, number.numeral
            if statement.pieces[at + 1].lstrip().startswith("%"):
                is_shown = not {numeral.value, numeral.value / 100}.isdisjoint(self._named)
            else:
                is_named = len(text) == 1 and _CAPITALISED.search(statement.pieces[at])
                is_label = text.isdecimal() and bool(is_named or statement.is_header)
                is_shown = is_label or numeral.value in self._named
            # 5.0 is a rounded result, even beside a level 5.
            is_rounded = "." in text and text.endswith("0") and text not in self.levels
            text = text if is_shown and not is_rounded else _hidden(text)
            shown[at] = f"⟦n{at + 1} {text}⟧" if with_ids else text
        return shown


def _hidden(text: str) -> str:
    return re.sub(r"\d|[⁰¹²³⁴-⁹]", "#", text)


def _row(row: Statement, shown: dict[int, str]) -> str:
    cells = []
    for column, cell in enumerate(row.cells):
        own = [shown[at] for at, number in enumerate(row.numbers) if number.column == column]
        text, found = cell.text, numerals(cell.text)
        # A cell that is shared with the row above has no numbers of its own.
        own += [
            x if x.isdecimal() else _hidden(x)
            for x in (text[n.start : n.end] for n in found[len(own) :])
        ]
        for numeral, replacement in reversed(list(zip(found, own, strict=False))):
            text = text[: numeral.start] + replacement + text[numeral.end :]
        cells.append(f"[{column + 1}] " * row.is_header + (f"**{text}**" if cell.is_bold else text))
    return " | ".join(cells)


def _shape(table: NamedResults) -> dict[str, object]:
    """Levels are sorted, since a file's own order may be a ranking."""
    results, design = table.results, table.design
    metrics = {}
    for name, metric in list(design.reported.items())[:MOST_NAMES]:
        better = {"maximize": "higher is better", "minimize": "lower is better", "report": ""}
        facts = [metric.description, getattr(metric, "unit", ""), better[metric.direction]]
        facts.append(_scale(table, name) if name in design.metrics else "one value a condition")
        metrics[name] = "; ".join(filter(None, facts))
    sizes = np.bincount(results.condition_numbers)
    shape: dict[str, object] = {
        "name": table.name,
        "factors": {name: _sorted(levels) for name, levels in design.factors.items()},
        "levels in words": design.descriptions,
        "the paper's names": _names(design),
        "metrics": metrics,
        "text metrics": design.labels,
        "lists": _lists(table),
        "rows a condition": f"{sizes.min()} to {sizes.max()}, by {design.unit}",
        "not pooled when left out, but at their tuned level": design.tuning and design.tuning.over,
        "paired": "yes" if design.paired else "no",
    }
    if len(sizes) < math.prod(map(len, design.factors.values())) and len(sizes) <= 4 * MOST_NAMES:
        shape["the only conditions with rows"] = _conditions(table)
    return {key: value for key, value in shape.items() if value}


def _names(design: Design) -> dict[str, str]:
    """Of its own factors, levels and metrics."""
    own = {*design.factors, *design.reported, *design.labels}
    own |= {str(level) for levels in design.factors.values() for level in levels}
    return {key: name for key, name in design.names.items() if key.partition("=")[0] in own}


def _lists(table: NamedResults) -> dict[str, list[str]]:
    """A long list is data, and the text in any may hold a result."""
    short = {key: names for key, names in table.lists.items() if 0 < len(names) <= FEW}
    return {key: [_hidden(x[:_LONGEST_NAME]) for x in short[key]] for key in [*short][:FEW]}


def _sorted(levels: Sequence[Level]) -> list[Level]:
    numbers = sorted(x for x in levels if isinstance(x, int | float))
    ordered = [*numbers, *sorted((x for x in levels if not isinstance(x, int | float)), key=str)]
    if len(ordered) > MOST_NAMES:
        return [*ordered[:FEW], f"... and {len(ordered) - FEW:,} more, up to {ordered[-1]}"]
    return ordered


def _scale(table: NamedResults, metric: str) -> str:
    """Enough to tell a fraction from a percentage, or seconds from hours."""
    values = table.results.metrics[metric]
    if np.isin(values[~np.isnan(values)], (0, 1)).all():
        return "0 or 1"
    largest = np.nanmax(np.abs(values))
    return f"at most {10.0 ** math.ceil(math.log10(max(largest, 1))):g} in size"


def _conditions(table: NamedResults) -> dict[str, list[Level]]:
    results, grouped = table.results, defaultdict[str, list[Level]](list)
    *outer, inner = sorted(results.factors, key=lambda name: len(results.factors[name]))
    for row in np.unique(results.condition_numbers, return_index=True)[1]:
        key = results.key(row, results.factors)
        grouped[", ".join(f"{name}={key[name]}" for name in outer)].append(key[inner])
    return {f"{where}, {inner} in": _sorted(grouped[where]) for where in sorted(grouped)}
