"""Ranks tumours by risk with k-nearest neighbours, on scikit-learn's breast cancer data."""

import argparse
import json

from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

parser = argparse.ArgumentParser()
parser.add_argument("--seed", type=int, required=True)
seed = parser.parse_args().seed

x, y = load_breast_cancer(return_X_y=True)
x_train, x_test, y_train, y_test = train_test_split(x, y, stratify=y, random_state=seed)

model = KNeighborsClassifier(n_neighbors=5)
model.fit(x_train, y_train)

risk = model.predict_proba(x_test)[:, 1]
print(json.dumps({"auc": roc_auc_score(y_test, risk)}))
