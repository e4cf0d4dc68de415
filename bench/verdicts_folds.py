"""False `supported` when each cell averages k folds of one table, drawn anew for each seed.

    python bench/verdicts_folds.py [--trials 2000]

The tables are those of verdicts_splits.py, on which "this learner beats that one" is false.
"""

import argparse
from collections import Counter

import numpy as np
from verdicts_splits import DESIGN, ROWS, Learner, Trial, beats, least_squares, nearest_neighbours

from evigraph_analysis.results import Results
from evigraph_analysis.validity.resplits import held_out_share
from evigraph_events.effects import Split


def cross_validated(rng: np.random.Generator, learner: Learner, folds: int, seeds: int) -> Results:
    trial, rows = Trial(rng, learner), []
    for seed in range(seeds):
        tests = rng.permutation(ROWS) % folds == np.arange(folds)[:, None]
        for index in (0, 1):
            x, y = trial.x[index], trial.y
            right = sum((learner(x[~test], y[~test], x[test]) == y[test]).sum() for test in tests)
            rows.append({"m": index, "seed": seed, "acc": right / ROWS})
    return Results.from_rows(DESIGN, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    for learner in (least_squares, nearest_neighbours):
        for folds, seeds in ((3, 5), (5, 5), (10, 5), (5, 20)):
            rng = np.random.default_rng([folds, seeds])
            observed = held_out_share(Split("", "", 1 / folds, folds, is_partition=True))
            wrong: Counter[float] = Counter()
            for _ in range(trials):
                results = cross_validated(rng, learner, folds, seeds)
                for share in (0, 1 / folds, observed):
                    wrong[share] += beats(1, results, share).verdict == "supported"
            rates = ", ".join(f"{n / trials:.1%} at {share:.3f}" for share, n in wrong.items())
            print(f"{learner.__name__}, {folds} folds, {seeds} seeds: {rates}", flush=True)


if __name__ == "__main__":
    main()
