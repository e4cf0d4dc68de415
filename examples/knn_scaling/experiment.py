"""k-nearest neighbours on two of scikit-learn's data sets, with and without feature scaling."""

from sklearn.datasets import load_digits, load_wine
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler, StandardScaler

DATASETS = {"wine": load_wine, "digits": load_digits}
SCALERS = {"raw": [], "standard": [StandardScaler], "robust": [RobustScaler]}


def run(method, dataset, seed):
    features, labels = DATASETS[dataset](return_X_y=True)
    train_x, test_x, train_y, test_y = train_test_split(
        features, labels, test_size=0.25, stratify=labels, random_state=seed
    )
    model = make_pipeline(*(scaler() for scaler in SCALERS[method]), KNeighborsClassifier())
    model.fit(train_x, train_y)
    return {
        "accuracy": accuracy_score(test_y, model.predict(test_x)),
        "log_loss": log_loss(test_y, model.predict_proba(test_x)),
    }
