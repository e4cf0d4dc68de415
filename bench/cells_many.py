"""Very many trivial cells through `evigraph.run` on Ray: the driver's memory, and its cost a cell.

python bench/cells_many.py [CELLS, 100000 by default]
"""

import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import evigraph

TASK = """
goal: Is the last level the highest?
factors: {{x: {levels}}}
seeds: {seeds}
metrics: {{y: maximize}}
code: experiment.py
hypotheses:
  - {{id: H1, statement: It beats the first., prediction: "mean(y, x=9) > mean(y, x=0)"}}
"""


def measure(cells):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EVIGRAPH_HOME"] = f"{folder}/home"
        task = Path(folder, "task.yaml")
        task.write_text(TASK.format(levels=list(range(10)), seeds=cells // 10))
        task.with_name("experiment.py").write_text(
            "def run(x, seed): return {'y': x + seed * (x + 1) % 7}"
        )
        started, spent = time.perf_counter(), time.process_time()
        summary = evigraph.run(task, out=Path(folder, "run")).summary()
        seconds, spent = time.perf_counter() - started, time.process_time() - spent
    assert (summary.status, summary.cells_executed) == ("ready", cells)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{cells:,} cells: {seconds:.0f} s; driver: {spent:.1f} CPU s, peak {peak:.0f} MiB")
    return spent, peak


def main(cells=100_000):
    few, many = int(cells) // 10, int(cells)
    (spent, peak), (more_spent, more_peak) = measure(few), measure(many)
    each = (more_spent - spent) / (many - few)
    print(f"each further cell costs the driver {1000 * each:.2f} ms of CPU", end=" ")
    print(f"and {1024 * (more_peak - peak) / (many - few):.1f} KiB")


if __name__ == "__main__":
    main(*sys.argv[1:])
