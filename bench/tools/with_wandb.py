import contextlib

import wandb
from truth import EPOCHS, RUNS, accuracy

config = {"optimizer": "adam", "seed": 0, "lr": 0.1}
with contextlib.suppress(MemoryError), wandb.init(mode="offline", config=config) as run:
    run.log({"epoch": 0, "val/acc": 0.1})
    raise MemoryError
for optimizer, seed in RUNS:
    with wandb.init(mode="offline", config=config | {"optimizer": optimizer, "seed": seed}) as run:
        for epoch in range(EPOCHS):
            run.log({"train/loss": 1 / (epoch + 1)})
            run.log({"epoch": epoch, "val/acc": accuracy(optimizer, seed, epoch)})
