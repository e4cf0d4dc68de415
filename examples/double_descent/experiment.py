"""Least squares on 40 points with noisy targets, using the first of 160 Gaussian features."""

import numpy as np

POINTS, FEATURES = 40, 160


def run(seed, n_features, alpha=0, noise=0.5):
    rng = np.random.default_rng(seed)
    weights = rng.normal(size=FEATURES) / np.arange(1, FEATURES + 1)
    x = rng.normal(size=(POINTS, FEATURES))
    y = x @ weights + noise * rng.normal(size=POINTS)
    u, s, vt = np.linalg.svd(x[:, :n_features], full_matrices=False)
    fitted = vt.T @ (s / (s**2 + alpha) * (u.T @ y))
    error = weights - np.pad(fitted, (0, FEATURES - n_features))
    return {"test_mse": float(error @ error + noise**2)}
