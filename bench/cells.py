"""Warm throughput on scikit-learn cells, beside a plain loop, joblib and a new interpreter each.

python bench/cells.py
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Every contender gets one thread for a cell, which is also the fastest for the loop.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
sys.path.insert(0, str(Path(__file__).parent.parent))

import joblib

from evigraph_actors.hosts import open_host
from tests.support.cells import Grid

EXPERIMENT = """
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

def run(x, seed):
    a, b, p, q = train_test_split(*load_digits(return_X_y=True), random_state=seed)
    return {"y": RandomForestClassifier(x, random_state=seed).fit(a, p).score(b, q)}
"""
CPUS = joblib.cpu_count()
ROUNDS = 3


def loaded():
    exec(EXPERIMENT, names := {"__name__": "experiment"})
    return names["run"]


def seconds_of(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def trees_for(seconds, run):
    """The size of forest whose cell takes this long here."""
    few, many = (min(seconds_of(lambda n=n: run(n, 0))[0] for _ in range(3)) for n in (10, 110))
    return round(10 + (seconds - few) / (many - few) * 100)


def in_new_interpreter(trees, seed):
    script = f"{EXPERIMENT}\nprint(run({trees}, {seed})['y'])"
    return float(subprocess.check_output([sys.executable, "-c", script]))


def compare(trees, cells, run, hosts):
    grid, seeds = Grid(EXPERIMENT, levels=(trees,), seeds=cells), range(cells)
    parallel = joblib.Parallel(CPUS)
    contenders = {
        "plain loop": lambda: [run(trees, seed)["y"] for seed in seeds],
        "joblib": lambda: [r["y"] for r in parallel(joblib.delayed(run)(trees, s) for s in seeds)],
        **{f"--ray {name}": lambda host=host: grid.values(host) for name, host in hosts.items()},
    }
    # Rounds alternate, so that a slow spell of the machine meets all alike.
    rounds = [{name: seconds_of(work) for name, work in contenders.items()} for _ in range(ROUNDS)]
    expected = rounds[0]["plain loop"][1]
    assert all(values == expected for one in rounds for _, values in one.values())
    rates = {name: cells / min(one[name][0] for one in rounds) for name in contenders}
    with ThreadPoolExecutor(CPUS) as pool:
        few = range(3 * CPUS)
        cold, _ = seconds_of(lambda: list(pool.map(lambda s: in_new_interpreter(trees, s), few)))
    rates["new interpreter"] = len(few) / cold
    print(f"{cells} cells of {1000 / rates['plain loop']:.0f} ms, {CPUS} CPUs, best of {ROUNDS}")
    for name, rate in rates.items():
        against = (
            f"{rate / rates['plain loop']:5.2f}x loop {rate / rates['new interpreter']:5.1f}x new"
        )
        print(f"  {name:16}{rate:7.2f} cells/s {against}")


def main():
    run = loaded()
    sizes = [(trees_for(0.1, run), 30 * CPUS), (trees_for(1, run), 4 * CPUS)]
    with open_host("off") as off, open_host("local") as local:
        hosts = {"off": off, "local": local}
        for host in hosts.values():
            Grid(EXPERIMENT, levels=(5,), seeds=20 * CPUS).run(host)
        for trees, cells in sizes:
            compare(trees, cells, run, hosts)


if __name__ == "__main__":
    main()
