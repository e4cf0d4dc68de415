"""What becomes of goals about a table: each runs, offers its plan, or is refused. No model is used.

    python bench/goals.py [SET ...]
    python bench/goals.py --new questions.json

A plan is right if its arms, metric, direction and margin are the label's. The goals in
bench/goals are model-written and model-labelled, and each set was used to mend the reader.

Framing sees no row, so tables.json holds only profiles. Those of iris, California housing and
product reviews are model-written. Nine are of real tables: Palmer penguins, Titanic passengers,
credit scoring, Sacramento house sales, telecom churn, fast-food nutrition, and scikit-learn's wine,
breast cancer and diabetes tables.

A file of new questions is a list. Each names a profile of tables.json, or a file (relative to the
list) with its target and perhaps a `group`:

    [{"question": "Does scaling help kNN?", "table": "penguins"},
     {"question": "Is age of any use?", "data": "heart.csv", "target": "disease"}]
"""

import argparse
import functools
import json
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from evigraph.tasks.loader import load_task
from evigraph_actors.studies.table.framing import Framing, planned, read_goal
from evigraph_actors.turn import BlockedError
from evigraph_events.blobs import Blobs
from evigraph_events.errors import InputError
from evigraph_events.study import Design, Table
from tests.support.goal_sets import SETS, TABLES, goals, mark


def labelled(names: list[str]) -> None:
    counts: Counter[tuple[bool, str, bool]] = Counter()
    for row in (row for name in names for row in goals(name)):
        outcome, is_right, read = mark(row)
        counts[len(row) > 2, outcome, is_right] += 1
        if not is_right and (len(row) > 2 or outcome == "runs"):
            print(f"{outcome}: {row[1]}\n    {read}")
    for (is_within, outcome, is_right), count in sorted(counts.items(), reverse=True):
        plan = "" if outcome == "refuses" else " the right plan" if is_right else " another plan"
        print(f"{'within' if is_within else 'beyond'} the catalogue, {outcome}{plan}: {count}")


@functools.cache
def table_in(data: Path, target: str, group: str | None) -> Table:
    table = load_task("A table", Blobs(), data=data, target=target, group=group).task.source
    assert isinstance(table, Table)
    return table


def unlabelled(path: Path) -> None:
    counts, design = Counter[str](), Design({}, {}, ())
    for number, entry in enumerate(json.loads(path.read_text(encoding="utf-8")), 1):
        try:
            table = (
                TABLES[entry["table"]]
                if "table" in entry
                else table_in(path.parent / entry["data"], entry["target"], entry.get("group"))
            )
            reading = read_goal(entry["question"], design, table)
            plan = planned(reading.comparisons, Framing(design, table))
            outcome = "offers" if reading.doubts else "runs"
            lines = [h.statement for h in plan.asked] + [f"({doubt})" for doubt in reading.doubts]
        except BlockedError as error:
            outcome, lines = "refuses", [str(error)]
        except InputError as error:
            outcome, lines = "cannot load its table", [str(error)]
        counts[outcome] += 1
        print(f"{number}. {outcome}: {entry['question']}", *lines, sep="\n    ")
    print(", ".join(f"{outcome}: {count}" for outcome, count in counts.most_common()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--new", type=Path, metavar="FILE")
    arguments = parser.parse_args()
    if arguments.new:
        unlabelled(arguments.new)
    else:
        labelled(arguments.sets)
