"""The effect that each program logs: in the last epoch, Adam averages 0.92 and SGD 0.86."""

from itertools import product

FINAL = {"adam": 0.92, "sgd": 0.86}
SEEDS, EPOCHS, QUESTIONS = (0, 1, 2), 3, 50
RUNS = list(product(FINAL, SEEDS))


def accuracy(optimizer: str, seed: int, epoch: int = EPOCHS - 1) -> float:
    noise = 0.01 * ((seed + len(optimizer)) % 3 - 1)
    return round(FINAL[optimizer] + noise - 0.1 * (EPOCHS - 1 - epoch), 4)


def is_right(optimizer: str, question: int) -> bool:
    return question < round(FINAL[optimizer] * QUESTIONS)
