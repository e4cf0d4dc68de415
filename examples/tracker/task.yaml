goal: Does Adam learn handwritten digits better than SGD in a short training run?
results: runs.csv
columns: {acc: metrics.val/acc}
where: {status: FINISHED}
paired: false
methods: methods.md
metrics: {acc: maximize}
hypotheses:
  - statement: Adam reaches a higher validation accuracy than SGD.
    prediction: mean(acc, optimizer="adam") > mean(acc, optimizer="sgd")
