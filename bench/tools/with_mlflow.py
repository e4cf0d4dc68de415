import contextlib

import mlflow
from truth import EPOCHS, RUNS, accuracy

mlflow.set_experiment("optimizers")
with contextlib.suppress(MemoryError), mlflow.start_run():
    mlflow.log_params({"optimizer": "adam", "seed": 0, "lr": 0.1})
    mlflow.log_metric("val_acc", 0.1, step=0)
    raise MemoryError
for optimizer, seed in RUNS:
    with mlflow.start_run():
        mlflow.log_params({"optimizer": optimizer, "seed": seed, "lr": 0.1})
        for epoch in range(EPOCHS):
            metrics = {"loss": 1 / (epoch + 1), "val_acc": accuracy(optimizer, seed, epoch)}
            mlflow.log_metrics(metrics, step=epoch)
