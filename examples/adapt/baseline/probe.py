"""Prints what triggers and boundaries are checked against."""

import json

from sklearn.datasets import load_breast_cancer

spread = load_breast_cancer().data.std(axis=0)
print(json.dumps({"learner": "knn", "scale_ratio": round(spread.max() / spread.min())}))
