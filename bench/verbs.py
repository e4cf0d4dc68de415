"""Time every command and Python verb, on a small run and on one with a million results.

python -m bench.verbs
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas

import evigraph
from tests.support.folders import command

TASK = """goal: Which method scores best?
results: results.csv
metrics: {score: maximize}
hypotheses:
"""
HYPOTHESIS = """  - statement: Method {0} beats the first.
    prediction: mean(score, method="m{0}") > mean(score, method="m0")
"""
QUERY = "SELECT method, avg(score) FROM results GROUP BY ALL"


def write_task(folder, methods, seeds):
    method, seed = np.divmod(np.arange(methods * seeds), seeds)
    score = np.random.default_rng(0).normal(0.5 + method / 500, 0.05).round(5)
    table = pandas.DataFrame({"method": [f"m{m}" for m in method], "seed": seed, "score": score})
    table.to_csv(folder / "results.csv", index=False)
    (folder / "task.yaml").write_text(TASK + "".join(map(HYPOTHESIS.format, range(1, methods))))
    return folder / "task.yaml"


def verbs(task, run):
    """Each as its arguments on the command line, and as a call."""
    return {
        "run": (
            [task, "--out", run, "--ray", "off"],
            lambda: evigraph.run(task, out=f"{run}2", ray="off"),
        ),
        "resume": ([run], lambda: evigraph.resume(run)),
        "status": ([run], lambda: evigraph.status(run)),
        "log": ([run], lambda: list(evigraph.log(run))),
        "graph": ([run], lambda: evigraph.graph(run)),
        "pending": ([run], lambda: evigraph.pending(run)),
        "sql": ([run, QUERY], lambda: evigraph.sql(run, QUERY)),
        "replay": ([run], lambda: evigraph.replay(run)),
        "verify": ([run], lambda: evigraph.verify(run)),
        "fork": (
            [run, "--at", 9, "--out", f"{run}3"],
            lambda: evigraph.fork(run, at=9, out=f"{run}4"),
        ),
        "export": (
            [run, "--format", "latex", "--out", f"{run}5"],
            lambda: evigraph.export(run, "latex", f"{run}6"),
        ),
        "audit": (
            [run / "paper.md", "--results", run],
            lambda: evigraph.audit(run / "paper.md", run),
        ),
        "records": (["list"], lambda: evigraph.records.list()),
        "--help": ([], lambda: None),
    }


def seconds(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


if __name__ == "__main__":
    rows = {}
    for methods, seeds in [(3, 5), (51, 20_000)]:
        with tempfile.TemporaryDirectory() as name:
            os.environ["EVIGRAPH_HOME"] = name
            task = write_task(Path(name), methods, seeds)
            for verb, (arguments, call) in verbs(task, Path(name, "run")).items():
                whole = seconds(
                    subprocess.run, command(verb, *arguments), capture_output=True, check=True
                )
                rows.setdefault(verb, []).extend([whole, seconds(call)])
    print(f"{'seconds':<9}{'small: CLI':>11}{'Python':>8}{'large: CLI':>12}{'Python':>8}")
    for verb, times in rows.items():
        print(f"{verb:<9}{times[0]:>11.2f}{times[1]:>8.2f}{times[2]:>12.2f}{times[3]:>8.2f}")
