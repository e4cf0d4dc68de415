import lightning
import torch
from lightning.pytorch.loggers import CSVLogger
from torch.utils.data import DataLoader
from truth import EPOCHS, RUNS, accuracy


class Model(lightning.LightningModule):
    def __init__(self, optimizer, seed):
        super().__init__()
        self.save_hyperparameters()
        self.layer = torch.nn.Linear(2, 1)

    def training_step(self, batch, index):
        loss = self.layer(batch).square().mean()
        self.log("train_loss", loss, on_epoch=True)
        return loss

    def validation_step(self, batch, index):
        self.log("val_acc", accuracy(self.hparams.optimizer, self.hparams.seed, self.current_epoch))

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


for optimizer, seed in RUNS:
    data = DataLoader(torch.randn(8, 2), batch_size=2)
    trainer = lightning.Trainer(max_epochs=EPOCHS, logger=CSVLogger("."), log_every_n_steps=2)
    trainer.fit(Model(optimizer, seed), data, data)
