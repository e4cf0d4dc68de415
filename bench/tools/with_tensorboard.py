from torch.utils.tensorboard import SummaryWriter
from truth import EPOCHS, RUNS, accuracy

for optimizer, seed in RUNS:
    with SummaryWriter(comment=f"_{optimizer}_{seed}") as writer:
        for epoch in range(EPOCHS):
            writer.add_scalar("Loss/train", 1 / (epoch + 1), epoch)
            writer.add_scalar("Accuracy/val", accuracy(optimizer, seed, epoch), epoch)
        settings = {"optimizer": optimizer, "seed": seed, "lr": 0.1}
        writer.add_hparams(settings, {"hparam/accuracy": accuracy(optimizer, seed)})
