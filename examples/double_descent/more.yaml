experiments:
  noise:
    goal: Is the peak made of noise in the targets?
    factors: {n_features: [40], noise: [0, 2]}
    hypotheses:
      - statement: Noisier targets raise the peak.
        prediction: mean(log(test_mse), noise=2) > mean(log(test_mse), noise=0)
