"""Runs the experiments of plan.json again, and compares their results with results/metrics.json.

A run of everything replaces that file, and any other run writes results/partial.json.
It needs Python 3.11 or later and requirements.txt, and uses no sandbox.
"""

import argparse
import json
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from evigraph.exports.standalone.cells import run_cell
from evigraph.exports.standalone.comparison import comparison
from evigraph.exports.standalone.metrics import as_json, metrics_document
from evigraph.exports.standalone.plan import Plan, Row, read_plans

CODE = Path(__file__).resolve().parent
METRICS = CODE.parent / "results" / "metrics.json"


def check_files(plan: Plan) -> None:
    """Stop before any cell runs if an input is missing."""
    for folder, names in plan.files.items():
        for path in (CODE / folder / name for name in names):
            if not path.exists():
                sys.exit(f"{path} is missing; put it, or a link to it, there")


def run_plan(plan: Plan, seeds: list[int] | None) -> list[Row]:
    """The rows of an experiment's cells, which run in parallel."""
    if plan.supplied:
        return list(json.loads((CODE / plan.supplied).read_bytes()))
    # As in the recorded run: the number of threads and the order of sets can change a result.
    threads = {f"{name}_NUM_THREADS": str(plan.threads) for name in ("OMP", "OPENBLAS", "MKL")}
    os.environ.update(threads, PYTHONHASHSEED="0", MPLBACKEND="Agg")
    workers = plan.most_at_once or max(1, (os.cpu_count() or 1) // plan.threads)
    cells, rows = plan.cells(seeds), []
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        finished = pool.map(partial(run_cell, CODE, plan), cells)
        for count, (cell, its_rows) in enumerate(zip(cells, finished, strict=True), 1):
            print(f"{plan.name} [{count}/{len(cells)}] {cell.key}", flush=True)
            rows += its_rows
    return rows


def main() -> None:
    """Run what the command line asks for, and write its results."""
    plans = {plan.name: plan for plan in read_plans(CODE)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", help=f"only these, of {', '.join(plans)}")
    parser.add_argument("--seeds", type=int, nargs="+", help="in place of the recorded ones")
    parser.add_argument("--out", type=Path, help="the file to write")
    options = parser.parse_args()
    if unknown := [name for name in options.experiments if name not in plans]:
        parser.error(f"no experiment {unknown[0]}; there are {', '.join(plans)}")
    chosen = [plan for name, plan in plans.items() if name in (options.experiments or plans)]
    for plan in chosen:
        check_files(plan)
    document = metrics_document([(plan, run_plan(plan, options.seeds)) for plan in chosen])
    earlier = json.loads(METRICS.read_bytes()) if METRICS.exists() else {}
    is_whole = len(chosen) == len(plans) and not options.seeds
    out = options.out or (METRICS if is_whole else METRICS.with_name("partial.json"))
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(as_json(document))
    for plan in chosen if earlier else ():
        print(comparison(plan, document, earlier))
    print(f"Wrote {out}")


if __name__ == "__main__":
    main()
