# An EviGraph task. Only `goal` is required; paths are relative to this file.
# Run it with: evigraph run task.yaml
goal: Does feature scaling help k-nearest neighbours?

# With only a goal, a model designs the study and writes its code.
# Whatever you add below is fixed: no model drops or rewords it.

# Where results come from. Keep at most one of these four.
#
# code: experiment.py           # def run(method, dataset, seed) -> {"accuracy": 0.9}
#
# command: python train.py --method {method} --dataset {dataset} --seed {seed}
#                               # its last line of output is {"accuracy": 0.9}; for any
#                               # other script, use: evigraph init -- python train.py
#
# results: results.csv          # one row a cell; factors and seeds may be left out
#
# data: table.csv               # EviGraph splits, fits and scores; leave out `factors`
# target: label

# What is varied, repeated and measured.
#
# factors:
#   method: [raw, standard]
#   dataset: [wine, digits]
# seeds: 5                      # 0 to 4; or a list
# metrics: {accuracy: maximize}

# With predictions, and code, a command or results, the run needs no model at all.
#
# hypotheses:
#   - id: H1
#     statement: On wine, standardising raises accuracy by at least 0.05.
#     prediction: >
#       mean(accuracy, method="standard", dataset="wine")
#       - mean(accuracy, method="raw", dataset="wine") >= 0.05

# bibliography: refs.bib        # when given, the only literature used
# budget: {cell_seconds: 600, model_calls: 200, usd: 5}
