"""A study with a unit, a label, a curve and a metric of each kind across seeds."""

CODE = """import random


def run(method, dataset, seed):
    rng = random.Random(f"{method}{dataset}{seed}")
    spread = {"steady": 0.01, "shaky": 0.4}[method]
    return {
        "error": 1 + rng.gauss(0, spread),
        "effort": rng.randint(20, 30) * len(dataset),
        "choice": "=ridge" if method == "steady" else f"tree {seed % 4}",
        "loss": [(len(method) + rng.random()) / step for step in range(1, 6 + seed % 2)],
    }
"""

TASK = """goal: Is the steady method more stable than the shaky one?
code: experiment.py
factors: {method: [steady, shaky], dataset: [wine, digits]}
seeds: 12
metrics:
  error: minimize
  effort: {direction: minimize, unit: steps}
labels: [choice]
curves:
  loss: {x: epoch, start: 10, step: 10, unit: nats}
summaries:
  error_std: {statistic: std, of: error, direction: minimize}
  median_effort: {statistic: median, of: effort}
  selection_stability: {statistic: agreement, of: choice, direction: maximize}
hypotheses:
  - statement: The steady method varies less on both data sets.
    prediction: >
      all(mean(error_std, method="steady", dataset=d) < mean(error_std, method="shaky", dataset=d)
      for d in dataset)
  - statement: The steady method makes the same choice more often.
    prediction: >
      mean(selection_stability, method="steady") > mean(selection_stability, method="shaky")
  - statement: Digits take more steps than wine.
    prediction: mean(effort, dataset="digits") > mean(effort, dataset="wine")
"""

FILES = {"task.yaml": TASK, "experiment.py": CODE}


def cell(condition, seed):
    scope = {}
    exec(CODE, scope)
    row = scope["run"](**condition, seed=seed)
    return row | {"loss": tuple(row["loss"])}
