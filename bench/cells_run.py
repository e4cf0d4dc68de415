"""A whole `evigraph run`, start-up and paper included: a tiny grid, and one against a plain loop.

python bench/cells_run.py [SECONDS that the loop should take, 120 by default]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from cells import EXPERIMENT, loaded, seconds_of, trees_for

TASK = """
goal: Do more trees help?
factors: {{x: [{few}, {many}]}}
seeds: {seeds}
metrics: {{y: maximize}}
code: experiment.py
hypotheses:
  - id: H1
    statement: The larger forest is more accurate.
    prediction: mean(y, x={many}) > mean(y, x={few})
"""


def whole_run(code, ray, **grid):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "experiment.py").write_text(code)
        Path(folder, "task.yaml").write_text(TASK.format(**grid))
        command = [sys.executable, "-m", "evigraph", "run", "task.yaml", "--ray", ray]
        options = {"cwd": folder, "env": {**os.environ, "EVIGRAPH_HOME": f"{folder}/home"}}
        return seconds_of(
            lambda: subprocess.run(command, capture_output=True, check=True, **options)
        )[0]


def main(target=120):
    tiny = "def run(x, seed): return {'y': x + (seed * x) % 3}"
    off, local = (
        min(whole_run(tiny, ray, few=1, many=5, seeds=3) for _ in range(3))
        for ray in ("off", "local")
    )
    print(f"tiny run, best of 3: {off:.1f} s off, {local:.1f} s on Ray, {local - off:.1f} s more")

    few, many = (trees_for(seconds, loaded()) for seconds in (0.5, 1.5))
    seeds = int(target) // 2
    loop = f"{EXPERIMENT}\n[run(x, seed) for x in {few, many} for seed in range({seeds})]"
    plain, _ = seconds_of(lambda: subprocess.run([sys.executable, "-c", loop], check=True))
    ours = whole_run(EXPERIMENT, "local", few=few, many=many, seeds=seeds)
    print(f"{2 * seeds} cells: loop {plain:.1f} s, run on Ray {ours:.1f} s, {plain / ours:.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
