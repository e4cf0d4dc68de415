"""Times the loading of a task whose results are a folder of 10,000 runs of 100 steps.

Usage: python bench/results_folder.py [csv] [jsonl]
"""

import json
import random
import sys
import tempfile
import time
from pathlib import Path

from evigraph.tasks.loader import load_task
from evigraph_analysis.results import Results
from evigraph_events.blobs import Blobs

RUNS, STEPS, METHODS = 10_000, 100, 10
TASK = """goal: Which method is best?
results: runs
at: last
metrics: {val_acc: maximize}
hypotheses:
  - statement: The second method is more accurate.
    prediction: mean(val_acc, method="m1") > mean(val_acc, method="m0")
"""


def write_runs(folder: Path, form: str) -> float:
    """Each run has a log and a file of settings. Gives the sum of the last accuracies."""
    total, draw = 0.0, random.Random(0).random
    for run in range(RUNS):
        (own := folder / "runs" / f"version_{run}").mkdir(parents=True)
        settings = f"method: m{run % METHODS}\nseed: {run // METHODS}\nlr: 0.001\nwidth: 64\n"
        (own / "hparams.yaml").write_text(settings)
        rows = [
            {"epoch": step, "loss": round(draw(), 6), "val_acc": round(draw(), 6)}
            for step in range(STEPS)
        ]
        lines = [",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]
        text = "\n".join(lines if form == "csv" else map(json.dumps, rows))
        (own / f"metrics.{form}").write_text(text + "\n")
        total += rows[-1]["val_acc"]
    (folder / "task.yaml").write_text(TASK)
    return total


if __name__ == "__main__":
    for form in sys.argv[1:] or ("csv", "jsonl"):
        with tempfile.TemporaryDirectory() as folder:
            total = write_runs(Path(folder), form)
            wall, cpu = time.perf_counter(), time.process_time()
            task = load_task(Path(folder) / "task.yaml", blobs := Blobs()).task
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            values = Results.decode(blobs.get(task.source.results)).metrics["val_acc"]
            assert len(values) == RUNS and abs(values.sum() - total) < 1e-6
            print(f"{form:<6}{wall:6.1f} s, {cpu:.1f} s of CPU", flush=True)
