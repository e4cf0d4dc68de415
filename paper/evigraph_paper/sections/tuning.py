"""What was tuned, and what was chosen."""

from collections import Counter
from collections.abc import Iterator

from evigraph_events.messages import series
from evigraph_events.values import Condition
from evigraph_paper.document import CUT_ROWS, Block, Tabular, line, some, topic
from evigraph_paper.measurements import Measurements
from evigraph_paper.wording.names import capitalised, factor_name, metric_name


def tuning(measured: Measurements) -> Iterator[Block]:
    if not (tuned := measured.design.tuning):
        return
    design = measured.design
    over, by = series([factor_name(x, design) for x in tuned.over]), metric_name(tuned.by, design)
    best = "lowest" if tuned.direction == "minimize" else "highest"
    yield topic(
        "Tuning",
        f"For each condition and seed, code chose the {over} with "
        f"the {best} {by}. Results are those of the chosen cells, so the values "
        f"of {by} itself are optimistic.",
    )
    shown = measured.conditions[:CUT_ROWS]
    caption = "The settings that were searched."
    caption += f" The first {CUT_ROWS} conditions are shown." * (shown != measured.conditions)
    header = tuple(map(line, ("Condition", "Searched", "Chosen most often")))
    rows = (tuple(map(line, _row(measured, condition, tuned.over))) for condition in shown)
    yield Tabular(line(caption), header, tuple(rows), 3)


def _row(measured: Measurements, condition: Condition, over: tuple[str, ...]) -> Iterator[str]:
    results, filters = measured.results, tuple(condition.items())
    tried = [results.key(row, over) for row in results.rows(filters) if results.cell_starts[row]]
    levels = {name: dict.fromkeys(measured.level(name, x[name]) for x in tried) for name in over}
    names = {name: factor_name(name, measured.design) for name in over}
    searched = [name for name in over if len(levels[name]) > 1]
    yield capitalised(measured.label(condition)) or "All"
    yield "; ".join(f"{names[x]}: {some(list(levels[x]))}" for x in searched) or "nothing"
    chosen = Counter(
        ", ".join(f"{names[x]} = {measured.level(x, level)}" for x, level in setting.items())
        for row in results.chosen_rows(filters)
        if results.cell_starts[row] and (setting := results.key(row, searched))
    )
    yield next(
        (f"{text} ({n} of {chosen.total()} seeds)" for text, n in chosen.most_common(1)), "–"
    )
