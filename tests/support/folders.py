"""Tasks on disk, and the command line, for tests of whole runs."""

import json
import os
import subprocess
import sys

CODE = """import random
import time

SHIFT = {"plain": 0.0, "wide": 0.5}


def run(method, seed):
    time.sleep(%s)
    rng = random.Random(f"{method}{seed}")
    return {"score": sum(rng.gauss(SHIFT[method], 1) for _ in range(400)) / 400}
"""

TASK = """goal: Does the wide method score above the plain one?
factors: {method: [plain, wide]}
seeds: %d
metrics: {score: maximize}
code: experiment.py
hypotheses:
  - id: H1
    statement: The wide method scores higher.
    prediction: mean(score, method="wide") > mean(score, method="plain")
"""


def write_task(folder, seeds=3, sleep=0, more=""):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "experiment.py").write_text(CODE % sleep)
    (folder / "task.yaml").write_text(TASK % seeds + more)
    return folder / "task.yaml"


def command(*arguments):
    return [sys.executable, "-m", "evigraph", *map(str, arguments)]


def cli(*arguments, code=0, cwd=None, env=None, **options):
    """Run the real command and check its exit code. With --json, its output comes back parsed."""
    done = subprocess.run(
        command(*arguments),
        capture_output=True,
        text=True,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        **options,
    )
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return json.loads(done.stdout) if "--json" in arguments else done
