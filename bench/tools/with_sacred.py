import contextlib

from sacred import Experiment
from sacred.observers import FileStorageObserver
from truth import EPOCHS, RUNS, accuracy

experiment = Experiment("optimizers", save_git_info=False)
experiment.observers.append(FileStorageObserver("my_runs"))
experiment.add_config(optimizer="sgd", lr=0.1, crash=False)


@experiment.main
def train(_run, optimizer, seed, crash):
    for epoch in range(EPOCHS):
        _run.log_scalar("validation.accuracy", accuracy(optimizer, seed, epoch), epoch)
        if crash:
            raise MemoryError
    return accuracy(optimizer, seed)


with contextlib.suppress(MemoryError):
    experiment.run(config_updates={"optimizer": "adam", "seed": 0, "crash": True})
for optimizer, seed in RUNS:
    experiment.run(config_updates={"optimizer": optimizer, "seed": seed})
