"""Nearest neighbours on scikit-learn's wine data, with one thing changed at a time."""

from sklearn.datasets import load_wine
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def run(neighbours, power, scaled, bagged, seed):
    features, labels = load_wine(return_X_y=True)
    train_x, test_x, train_y, test_y = train_test_split(
        features, labels, test_size=0.3, stratify=labels, random_state=seed
    )
    model = KNeighborsClassifier(neighbours, p=power)
    if bagged:
        model = BaggingClassifier(model, random_state=seed)
    if scaled:
        model = make_pipeline(StandardScaler(), model)
    return {"accuracy": model.fit(train_x, train_y).score(test_x, test_y)}
