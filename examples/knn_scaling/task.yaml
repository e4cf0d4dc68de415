goal: Does feature scaling help k-nearest neighbours?
factors:
  method: [raw, standard, robust]
  dataset: [wine, digits]
seeds: 5
test_fraction: 0.25
metrics: {accuracy: maximize, log_loss: minimize}
code: experiment.py
hypotheses:
  - id: H1
    statement: On wine, standardising raises accuracy by at least 0.05.
    prediction: >
      mean(accuracy, method="standard", dataset="wine")
      - mean(accuracy, method="raw", dataset="wine") >= 0.05
  - id: H2
    statement: On digits, robust scaling raises accuracy.
    prediction: >
      mean(accuracy, method="robust", dataset="digits")
      > mean(accuracy, method="raw", dataset="digits")
