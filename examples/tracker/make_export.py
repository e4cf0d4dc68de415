"""Made runs.csv. It needs MLflow and scikit-learn; the example itself needs only the file."""

import tempfile

import mlflow
from sklearn.datasets import load_digits
from sklearn.metrics import accuracy_score
from sklearn.neural_network import MLPClassifier

pixels, digits = load_digits(return_X_y=True)
pixels = pixels / 16


def train(optimizer, seed, epochs=10, status="FINISHED"):
    mlflow.start_run()
    mlflow.log_params({"optimizer": optimizer, "seed": seed, "lr": 0.003})
    model = MLPClassifier(32, solver=optimizer, learning_rate_init=0.003, random_state=seed)
    for epoch in range(epochs):
        model.partial_fit(pixels[:1344], digits[:1344], classes=range(10))
        accuracy = accuracy_score(digits[1344:], model.predict(pixels[1344:]))
        mlflow.log_metrics({"val/acc": accuracy, "train/loss": model.loss_}, step=epoch)
    mlflow.end_run(status)


with tempfile.TemporaryDirectory() as store:
    mlflow.set_tracking_uri(f"sqlite:///{store}/mlflow.db")
    mlflow.set_experiment(experiment_id=mlflow.create_experiment("digits", "mlflow-artifacts:/1"))
    # Two runs are cut short on purpose, and one of them is started again.
    train("adam", 2, epochs=3, status="KILLED")
    for seed in range(6):
        train("adam", seed)
    for seed in range(10, 14):
        train("sgd", seed)
    train("sgd", 14, epochs=1, status="FAILED")
    runs = mlflow.search_runs()

# These tags hold the user's name and paths.
private = runs.filter(regex=r"^tags\.mlflow\.(user|source\.(name|git))").columns
runs.drop(columns=private).to_csv("runs.csv", index=False)
