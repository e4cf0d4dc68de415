"""A script that knows nothing of EviGraph, and a task that reads its log and its files."""

TRAIN = """import argparse, json, os, sys
parser = argparse.ArgumentParser()
parser.add_argument("--augment", action="store_true")
parser.add_argument("--seed", type=int, default=7)
args = parser.parse_args()
os.makedirs(folder := f"logs/{os.getpid()}")
with open(f"{folder}/log.csv", "w") as log:
    print("epoch,test/acc", file=log)
    for epoch, loss in ((0, 0.9), (5, 0.2), (10, 0.4)):
        print(f"epoch {epoch} | train loss: 0.05 | val loss: {loss}, saving", file=sys.stderr)
        gain = args.augment * (0.25 + args.seed / 100)
        print(epoch, round(1 - loss - 0.3 + gain, 2), sep=",", file=log)
with open("scores.jsonl", "a") as scores:
    print(json.dumps({"final": {"f1": 0.5 + args.seed / 8}}), file=scores)
print("done")
"""
STUDY = """goal: Does augmentation help?
repository: project
command: python train.py {augment} --seed {seed}
factors: {augment: [--augment, ""]}
seeds: 3
hypotheses:
  - statement: It does.
    prediction: mean(acc, augment="--augment") > mean(acc, augment="")
"""
READING = r"""step: epoch
at: {best: val_loss}
metrics:
  acc: {direction: maximize, file: logs/*/log.csv, name: test/acc}
  val_loss: {direction: minimize, pattern: 'epoch (?P<epoch>\d+).*val loss: (\S+)'}
  f1: {direction: maximize, file: scores.jsonl}
curves:
  loss: {x: epoch, pattern: 'epoch (?P<epoch>\d+).*val loss: (\S+)'}
"""
FILES = {
    "task.yaml": STUDY + READING,
    "project/train.py": TRAIN,
    "project/scores.jsonl": '{"final": {"f1": 0.99}}\n',
}
