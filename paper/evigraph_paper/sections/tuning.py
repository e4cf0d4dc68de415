"""What was tuned, and what was chosen."""

from collections import Counter
from collections.abc import Iterator

from evigraph_events.messages import series
from evigraph_events.values import Condition
from evigraph_paper.document import Block, Tabular, line, some, topic
from evigraph_paper.sections.result_tables import CUT_ROWS, capitalised
from evigraph_paper.sources import Measurements
from evigraph_paper.wording.names import factor_name, metric_name


def tuning(measured: Measurements) -> Iterator[Block]:
    if not (tuned := measured.design.tuning):
        return
    best = "lowest" if tuned.direction == "minimize" else "highest"
    yield topic(
        "Tuning",
        f"For each condition and seed, code chose the {series(map(factor_name, tuned.over))} with "
        f"the {best} {metric_name(tuned.by)}. Results are those of the chosen cells, so the values "
        f"of {metric_name(tuned.by)} itself are optimistic.",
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
    searched = [name for name in over if len(levels[name]) > 1]
    yield capitalised(measured.label(condition)) or "All"
    yield "; ".join(f"{factor_name(x)}: {some(list(levels[x]))}" for x in searched) or "nothing"
    chosen = Counter(
        ", ".join(f"{factor_name(x)} = {measured.level(x, level)}" for x, level in setting.items())
        for row in results.chosen_rows(filters)
        if results.cell_starts[row] and (setting := results.key(row, searched))
    )
    yield next(
        (f"{text} ({n} of {chosen.total()} seeds)" for text, n in chosen.most_common(1)), "–"
    )
