"""Stochastic gradient descent for a linear model of scikit-learn's diabetes data."""

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.preprocessing import scale

BLOWN_UP = 100


def run(lr, seed):
    features, target = map(scale, load_diabetes(return_X_y=True))
    weights = np.zeros(features.shape[1])
    for step, row in enumerate(np.random.default_rng(seed).integers(len(target), size=1000)):
        error = features[row] @ weights - target[row]
        if abs(error) > BLOWN_UP:
            raise FloatingPointError(f"diverged at step {step}")
        weights -= lr * error * features[row]
    return {"training_error": np.mean((features @ weights - target) ** 2)}
