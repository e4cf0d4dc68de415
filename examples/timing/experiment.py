"""Two ways to find the ten largest of many numbers."""

import heapq
import random
import time

METHODS = {
    "sort": lambda numbers: sorted(numbers, reverse=True)[:10],
    "heap": lambda numbers: heapq.nlargest(10, numbers),
}


def run(method, seed):
    source = random.Random(seed)
    numbers = [source.random() for _ in range(200_000)]
    start = time.perf_counter()
    METHODS[method](numbers)
    return {"seconds": time.perf_counter() - start}
