goal: Is a heap faster than sorting for finding the ten largest of many numbers?
code: experiment.py
factors:
  method: [sort, heap]
seeds: 8
metrics:
  seconds: {direction: minimize, timing: true}
hypotheses:
  - statement: The heap is at least twice as fast as sorting.
    prediction: mean(seconds, method="sort") >= 2 * mean(seconds, method="heap")
