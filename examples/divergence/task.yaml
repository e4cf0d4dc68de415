goal: How large a learning rate can plain stochastic gradient descent take?
code: experiment.py
factors:
  lr: [0.005, 0.05, 0.16]
seeds: 20
metrics: {training_error: minimize}
on_failure: exclude
hypotheses:
  - statement: The smallest learning rate ends with a lower error than the middle one.
    prediction: mean(training_error, lr=0.005) < mean(training_error, lr=0.05)
  - statement: The largest learning rate diverges more often than the smallest.
    prediction: failure_rate(lr=0.16) > failure_rate(lr=0.005)
