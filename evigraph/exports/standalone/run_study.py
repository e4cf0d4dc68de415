"""Runs every cell of the study again, and writes results/metrics.json.

The cells are listed in study_harness/plan.json, and the package versions that they first ran with
in study_harness/requirements.txt. It needs Python 3.11 or later, and uses no sandbox.
"""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from evigraph.exports.standalone.cells import run_cell
from evigraph.exports.standalone.metrics import metrics_document
from evigraph.exports.standalone.plan import Plan, Row, as_json, read_plans

CODE = Path(__file__).resolve().parent


def run_plan(plan: Plan) -> list[Row]:
    if missing := [name for name in plan.files if not (CODE / plan.folder / name).exists()]:
        sys.exit(f"{CODE / plan.folder / missing[0]} is missing; put it, or a link to it, there")
    # As in the recorded run: the number of threads and the order of sets can change a result.
    threads = {f"{name}_NUM_THREADS": str(plan.threads) for name in ("OMP", "OPENBLAS", "MKL")}
    os.environ.update(threads, PYTHONHASHSEED="0", MPLBACKEND="Agg")
    workers = plan.most_at_once or max(1, (os.cpu_count() or 1) // plan.threads)
    rows = list(plan.supplied)
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        finished = pool.map(partial(run_cell, CODE, replace(plan, cells=[])), plan.cells)
        for count, (cell, its_rows) in enumerate(zip(plan.cells, finished, strict=True), 1):
            print(f"[{count}/{len(plan.cells)}] {cell.condition}, seed {cell.seed}", flush=True)
            rows += its_rows
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=CODE.parent / "results" / "metrics.json")
    out = parser.parse_args().out
    executions = [(plan, run_plan(plan)) for plan in read_plans()]
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(as_json(metrics_document(executions)))
    print(f"Wrote {out}")


if __name__ == "__main__":
    main()
