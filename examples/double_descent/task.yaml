goal: Why does the error peak, and what removes the peak?
code: experiment.py
metrics: {test_mse: minimize}
seeds: 20
experiments:
  sweep:
    factors: {n_features: [10, 40, 160]}
    hypotheses:
      - statement: The error peaks where there are as many features as points.
        prediction: >
          all(median(test_mse, n_features=40) > median(test_mse, n_features=p) for p in [10, 160])
  ridge:
    goal: Does a penalty remove the peak?
    factors: {n_features: [40], alpha: [1, 10]}
hypotheses:
  - statement: Either penalty lowers the error at the peak.
    prediction: >
      all(median(test_mse, experiment="ridge", n_features=40, alpha=a)
          < median(test_mse, experiment="sweep", n_features=40) for a in alpha)
