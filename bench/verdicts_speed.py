"""The CPU time to load a table of results and judge 50 hypotheses, at two sizes and three shapes.

python bench/verdicts_speed.py
"""

import time
from collections import Counter

import numpy as np

from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_analysis.results import Results
from evigraph_analysis.verdicts import judge
from evigraph_events.study import Design, Metric
from evigraph_paper.wording.claims import claim_sentence

METHODS = 10
PREDICTIONS = (
    "mean(y, method={m}, dataset=0) - mean(y, method=0, dataset=0) >= 0.01",
    "mean(y, method={m}) / mean(y, method=0) > 1.01",
    "count(mean(y, method={m}, dataset=d) > mean(y, method=0, dataset=d) for d in dataset) >= 2",
    "max(mean(y, method=m) for m in method) - min(mean(y, method=m) for m in method) >= 0.{m}",
    "abs(median(y, method={m}, dataset=1) - median(y, method=0, dataset=1)) < 0.02",
)


def measure(datasets: int, replicates: int, unit: str) -> None:
    factors = {"method": tuple(range(METHODS)), "dataset": tuple(range(datasets))}
    design = Design(factors, {"y": Metric("maximize")}, (0,), unit=unit)
    rng = np.random.default_rng(0)
    grid = np.indices((METHODS, datasets, replicates)).reshape(3, -1)
    method, dataset, replicate = rng.permutation(grid, axis=1)
    y = rng.normal(0.5 + method / 100, 0.1)
    columns = {"method": method, "dataset": dataset, "seed": 0 * method, unit: replicate}
    start = time.process_time()
    results = Results.from_columns(design, {**columns, "y": y if unit == "seed" else y > 0.5})
    results = Results.decode(results.encode())
    loaded = time.process_time()
    verdicts: Counter[str] = Counter()
    for text in (form.format(m=m) for form in PREDICTIONS for m in range(METHODS)):
        judgement = judge(parse_prediction(text, design), results, design)
        claim_sentence(text, judgement, design)
        verdicts[judgement.verdict] += 1
    print(
        f"{len(results):>9,} rows ({METHODS * datasets:,} conditions, {replicates:,} {unit}s): "
        f"loaded in {loaded - start:.2f} s, judged in {time.process_time() - loaded:.2f} s",
        dict(verdicts),
        flush=True,
    )


if __name__ == "__main__":
    for scale in (1, 10):
        measure(10, 1000 * scale, "seed")
        measure(100 * scale, 100, "seed")
        measure(2, 5000 * scale, "question")
