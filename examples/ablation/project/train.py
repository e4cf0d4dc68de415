"""Trains a small network on handwritten digits. It goes on from its checkpoint if there is one."""

import argparse
import json
from pathlib import Path

import numpy as np
import torch
from model import network
from torch.nn.functional import cross_entropy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--lr", type=float, default=0.05)
parser.add_argument("--momentum", type=float, default=0.9)
parser.add_argument("--width", type=int, default=64)
parser.add_argument("--dropout", type=float, default=0.1)
parser.add_argument("--norm", choices=["batch", "none"], default="batch")
parser.add_argument("--epochs", type=int, default=5)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--out", type=Path, default=Path())
args = parser.parse_args()

table = torch.from_numpy(np.loadtxt("data/digits.csv.gz", delimiter=",", dtype="float32"))
pixels, digits = table[:, :-1] / 16, table[:, -1].long()
train, test = torch.arange(len(table)).split(1344)

torch.manual_seed(args.seed)
model = network(args.width, args.dropout, args.norm)
optimizer = torch.optim.SGD(model.parameters(), lr=args.lr, momentum=args.momentum)
checkpoint, done = args.out / "checkpoint.pt", 0
if checkpoint.exists():
    done, weights, moments, randomness = torch.load(checkpoint)
    model.load_state_dict(weights)
    optimizer.load_state_dict(moments)
    torch.set_rng_state(randomness)

for epoch in range(done + 1, args.epochs + 1):
    for batch in train[torch.randperm(len(train))].split(64):
        loss = cross_entropy(model(pixels[batch]), digits[batch])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    state = epoch, model.state_dict(), optimizer.state_dict(), torch.get_rng_state()
    torch.save(state, partial := checkpoint.with_suffix(".partial"))
    partial.replace(checkpoint)
    print(f"epoch {epoch}: training loss {loss.item():.3f}", flush=True)

with torch.no_grad():
    scores = model.eval()(pixels[test])
metrics = {
    "accuracy": (scores.argmax(1) == digits[test]).float().mean().item(),
    "loss": cross_entropy(scores, digits[test]).item(),
}
(args.out / "metrics.json").write_text(json.dumps(metrics))
