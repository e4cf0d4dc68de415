"""Reads what twelve tools wrote, unedited, and compares it with the effect that they logged.

Usage: bench/tools/run.sh PYTHON OUT; python bench/tool_outputs.py OUT [TOOL...]
PYTHON is an interpreter that has bench/tools/requirements.txt.
"""

import sys
from pathlib import Path

from tools.truth import FINAL

from evigraph.tasks.loader import load_task
from evigraph_analysis.evaluation import evaluate
from evigraph_analysis.expressions.expression import parse
from evigraph_analysis.results import Results
from evigraph_events.blobs import Blobs
from evigraph_events.errors import InputError

# The tool's results, its name for the metric, the factor, and any further keys.
TASKS = {
    "hydra": ("multirun", "val_acc", "optimizer", ""),
    "lightning": ("lightning_logs", "val_acc", "optimizer", "at: last"),
    "transformers": ("out", "eval_accuracy", "folder", "at: last"),
    "tensorboard": ("runs", "Accuracy/val", "optimizer", "at: last"),
    "mlflow": ("mlflow.db", "val_acc", "optimizer", "at: last"),
    "wandb": ("wandb", "val/acc", "optimizer", "at: last"),
    "optuna": ("trials.csv", "value", "optimizer", "on_failure: exclude"),
    "ray_tune": ("ray_results", "val_acc", "optimizer", "at: last"),
    "sacred": ("my_runs", "validation.accuracy", "optimizer", "at: last"),
    "sklearn": ("cv_results.csv", "test_score", "optimizer", "test_fraction: 0.33"),
    "lm_eval": ("results", "exact_match", "model_name", "unit: doc_id"),
    "inspect": ("logs", "match, values: {C: 1, I: 0}", "model", "unit: id"),
}


def check(folder: Path) -> str:
    results, metric, factor, keys = TASKS[folder.name]
    prefix = "mockllm/" if folder.name == "inspect" else ""
    means = {name: f'mean(score, {factor}="{prefix}{name}")' for name in FINAL}
    (path := folder / "task.yaml").write_text(
        f"goal: Is Adam better than SGD?\nresults: {results}\n{keys}\n"
        f"metrics:\n  score: {{direction: maximize, name: {metric}}}\n"
        f"hypotheses:\n- statement: It is.\n  prediction: {' > '.join(means.values())}\n"
    )
    try:
        task = load_task(path, blobs := Blobs()).task
    except InputError as error:
        return f"REFUSED  {error}"
    table = Results.decode(blobs.get(task.source.results))
    found = {name: round(evaluate(parse(x, task.design), table), 6) for name, x in means.items()}
    is_right = found == FINAL and len(task.design.conditions()) == len(FINAL)
    return (
        f"{'right' if is_right else 'WRONG'}  {found}, {len(table)} rows, factors"
        f" {list(task.design.factors)}, left out {task.source.left_out}"
    )


if __name__ == "__main__":
    for tool in sys.argv[2:] or TASKS:
        print(f"{tool:<13}{check(Path(sys.argv[1]) / tool)}", flush=True)
