"""How often the embedded model's path frames the experiment that a goal asks for.

    python bench/goals.py [SET ...]

A reading is right if its arms, metric, direction and margin are the label's. The goals in
bench/goals are model-written and model-labelled. Each set was used to mend the reader, so only
the first-try figure at its head says how unseen goals fare.

Framing sees no row, so tables.json holds only profiles. Those of iris, California housing and
product reviews are model-written. Nine are of real tables: Palmer penguins, Titanic passengers,
credit scoring, Sacramento house sales, telecom churn, fast-food nutrition, and scikit-learn's wine,
breast cancer and diabetes tables.
"""

import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from evigraph_actors.effects.models.local import DEFAULT_MODEL, LocalModel
from tests.support.goal_sets import SETS, goals, mark


def main(names: list[str]) -> None:
    with closing(LocalModel(DEFAULT_MODEL, offline=False)) as model:
        for name in names:
            marks: dict[str, Counter[str]] = {"within": Counter(), "beyond": Counter()}
            for row in goals(name):
                verdict, read = mark(row, lambda prompt, most: model.complete(prompt, most)[0])
                marks["within" if len(row) > 2 else "beyond"][verdict] += 1
                if verdict != "right":
                    print(f"  {verdict}: {row[1]}\n    {read}", flush=True)
            for side, counts in marks.items():
                print(
                    f"{name}, {side} the catalogue: {counts['right']} of {counts.total()} right, "
                    f"{counts['refused']} refused, {counts['wrong']} wrong"
                )


if __name__ == "__main__":
    main(sys.argv[1:] or SETS)
