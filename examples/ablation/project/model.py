from torch import nn


def network(width, dropout, norm):
    return nn.Sequential(
        nn.Linear(64, width),
        nn.BatchNorm1d(width) if norm == "batch" else nn.Identity(),
        nn.ReLU(),
        nn.Dropout(dropout),
        nn.Linear(width, 10),
    )
