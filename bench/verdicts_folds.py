"""False `supported` when each cell averages k folds of one table, drawn anew for each seed.

    python bench/verdicts_folds.py [--trials 2000]

The tables are like those of verdicts_splits.py, on which "this learner beats that one" is false.
"""

import argparse
from collections import Counter

import numpy as np
from verdicts_splits import DESIGN, Learner, beats, least_squares, nearest_neighbours

from evigraph_analysis.results import Results
from evigraph_analysis.validity.resplits import held_out_share
from evigraph_events.effects import Split

STUDIES = [
    (learner, 300, folds, seeds)
    for learner in (least_squares, nearest_neighbours)
    for folds, seeds in ((3, 5), (5, 5), (10, 5), (5, 20))
] + [(least_squares, 3000, 5, 5), (least_squares, 30_000, 5, 5)]


def cross_validated(
    rng: np.random.Generator, learner: Learner, rows: int, folds: int, seeds: int
) -> Results:
    y, cells = rng.integers(2, size=rows), []
    views = rng.normal(size=(2, rows, 2)) + 0.8 * y[:, None]
    for seed in range(seeds):
        fold = rng.permutation(rows) % folds
        splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(folds)]
        for index, x in enumerate(views):
            right = sum((learner(x[a], y[a], x[b]) == y[b]).sum() for a, b in splits)
            cells.append({"m": index, "seed": seed, "acc": right / rows})
    return Results.from_rows(DESIGN, cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    for learner, rows, folds, seeds in STUDIES:
        rng = np.random.default_rng([rows, folds, seeds])
        observed = held_out_share(Split("", rows, "", 1 / folds, folds, is_partition=True))
        wrong: Counter[float] = Counter()
        for _ in range(trials):
            results = cross_validated(rng, learner, rows, folds, seeds)
            for share in (0, 1 / folds, observed):
                wrong[share] += beats(1, results, share).verdict == "supported"
        rates = ", ".join(f"{n / trials:.1%} at {share:.3f}" for share, n in wrong.items())
        print(f"{learner.__name__}, {rows} rows, {folds} folds, {seeds} seeds: {rates}", flush=True)


if __name__ == "__main__":
    main()
