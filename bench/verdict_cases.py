"""The studies that bench/verdicts.py simulates: what is predicted, and what is really so."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

from evigraph_events.study import Grid, Metric, Resplit, Tuning

Draw = Callable[[np.random.Generator, tuple[int, int, int]], Any]
"""Values of `y` by method, data set and replicate, or a dict of such for each metric.

NaN is a replicate that is missing. Under a `unit`, a fourth axis is the seed.
"""

GAP = math.sqrt(2)
"""The standard deviation of a paired difference of unit noises."""


@dataclass(frozen=True)
class Case:
    kind: str
    name: str
    prediction: str
    draw: Draw
    methods: int = 2
    datasets: int = 1
    sizes: tuple[int, ...] = (5, 40)
    design: dict[str, Any] = field(default_factory=dict)
    real: Draw | None = None
    """The same study with a real effect, for the power."""
    effect: str = ""


def normal(*means: Any, sd: Any = 1.0, shared: float = 0.0) -> Draw:
    """Each mean is a method's: one number, or one for each data set."""

    def draw(rng, shape):
        centres = np.zeros(shape)
        for method, mean in enumerate(means):
            centres[method] = np.reshape(mean, (-1, 1))
        noise = rng.normal(size=shape) * np.reshape(sd, (-1, 1, 1))
        return centres + noise + shared * rng.normal(size=shape[2])

    return draw


def skewed(rng, shape):
    return rng.exponential(size=shape)


def heavy(rng, shape):
    return rng.standard_t(3, size=shape)


def scores(a: float, b: float, rival: float) -> Draw:
    """One method is beta-distributed, its rival is steady, and a third shows the ceiling."""
    return lambda rng, shape: np.stack(
        [rng.beta(a, b, shape[1:]), *(rng.normal(x, 0.001, shape[1:]) for x in (rival, 0.99))]
    )


def coins(*shares: float) -> Draw:
    return lambda rng, shape: 1.0 * (rng.random(shape) < np.reshape(shares, (-1, 1, 1)))


def questions(wins: float, losses: float) -> Draw:
    """Paired 0/1 scores that disagree in these shares, and otherwise agree."""

    def draw(rng, shape):
        luck, agreed = rng.random(shape[1:]), rng.random(shape[1:]) < 0.7
        both = (luck >= wins + losses) & agreed
        return 1.0 * np.stack(
            [both | (luck < wins), both | (abs(luck - wins - losses / 2) < losses / 2)]
        )

    return draw


def thinned(draw: Draw, *kept: Any) -> Draw:
    """Each method keeps this share of its replicates, by data set if several, and at least two."""

    def thin(rng, shape):
        values = draw(rng, shape)
        for method, shares in enumerate(kept):
            for dataset, share in enumerate(np.broadcast_to(shares, shape[1])):
                lost = rng.permutation(shape[2])[max(2, round(share * shape[2])) :]
                values[method, dataset, lost] = np.nan
        return values

    return thin


def timings(ratio: float, nodes: str) -> Draw:
    """Nodes differ by 15% and repeats by 3%."""

    def draw(rng, shape):
        apart = {"method": (shape[0], 1, 1), "seed": shape[2], "one": 1}[nodes]
        speeds = rng.lognormal(0, 0.15, apart) * rng.lognormal(0, 0.03, shape)
        return speeds * np.reshape([ratio, 1], (-1, 1, 1))

    return draw


def lognormal(*means: float, sigma: Any = 1.0) -> Draw:
    sigma = np.reshape(sigma, (-1, 1, 1))
    scales = np.reshape(means, (-1, 1, 1))
    return lambda rng, shape: scales * rng.lognormal(-(sigma**2) / 2, sigma, shape)


def spiky(ratio: float) -> Draw:
    """One timing in seven takes 3 to 10 times as long."""

    def draw(rng, shape):
        spikes = np.where(rng.random(shape) < 1 / 7, rng.uniform(3, 10, shape), 1)
        return timings(ratio, "one")(rng, shape) * spikes

    return draw


def slow_path(rng, shape):
    first = np.where(rng.random(shape[1:]) < 0.25, 5.0, 1.0)
    return np.stack([first, 2 + 0 * first]) * rng.lognormal(0, 0.02, shape)


def collapses(rng, shape):
    """The first method scores 0.9, and 0.5 on one seed in ten. The other scores their mean."""
    first = np.where(rng.random(shape[1:]) < 0.1, 0.5, 0.9)
    return np.stack([first, 0.86 + 0 * first]) + rng.normal(0, 0.01, shape)


def graded(gap: float, seed_sd: float, seeds: int = 3) -> Draw:
    """Right or wrong on questions of unequal difficulty, by models that vary with the seed."""

    def draw(rng, shape):
        chances = rng.uniform(0.3, 0.8, (shape[2], 1)) + np.reshape([gap, 0], (2, 1, 1, 1))
        chances = chances + rng.normal(0, seed_sd, (2, 1, 1, seeds))
        return 1.0 * (rng.random(chances.shape) < chances)

    return draw


def skipping(gap: float) -> Draw:
    """The first method has no result on the hardest two fifths of the replicates."""

    def draw(rng, shape):
        ease = rng.normal(0, 3, shape[2])
        values = normal(gap)(rng, shape) + ease
        values[0, :, np.argsort(ease)[: 2 * shape[2] // 5]] = np.nan
        return values

    return draw


def one_draw(rng, shape):
    return rng.normal(size=(*shape[:2], 1)) + np.zeros(shape)


def tied(rng, shape):
    return rng.normal(size=shape[1:]) + np.zeros(shape)


def centroids(lead: float) -> Draw:
    """Two classifiers, each on its own column. Data set 1 is re-split, and 2 is drawn afresh."""

    def draw(rng, shape):
        labels, scores = np.arange(300) % 2, np.empty(shape)
        shift = labels * np.reshape([1 + lead, 1], (2, 1))
        kept = rng.normal(size=(2, 300)) + shift
        for seed in range(shape[2]):
            test, train = np.split(rng.permutation(300), [75])
            for dataset, x in enumerate([kept, rng.normal(size=(2, 300)) + shift]):
                edge = sum(x[:, train[labels[train] == c]].mean(axis=1) for c in (0, 1)) / 2
                scores[:, dataset, seed] = ((x[:, test] > edge[:, None]) == labels[test]).mean(
                    axis=1
                )
        return scores

    return draw


def searched(gap: float) -> Draw:
    """Every setting is as good as any other, so a wider search gains nothing on the test."""
    return lambda rng, shape: {"y": normal(gap)(rng, shape), "x": rng.normal(size=shape)}


def power_law(*exponents: float) -> Draw:
    def draw(rng, shape):
        sizes = np.arange(1.0, shape[1] + 1)[:, None] ** np.reshape(exponents, (-1, 1, 1))
        return sizes * rng.lognormal(0, 0.3, shape) * rng.lognormal(0, 1, shape[2])

    return draw


def related(r: float, uneven: bool = False) -> Draw:
    """Two metrics of unit variance. With `uneven`, the noise in one grows with the other."""

    def draw(rng, shape):
        x, noise = rng.normal(size=(2, *shape))
        return {"x": x, "y": r * x + math.sqrt(1 - r * r) * noise * (abs(x) if uneven else 1)}

    return draw


def suited(*means: float, sd: Any = 1.0) -> Draw:
    """How well a method suits a data set varies, and the seeds add little."""

    def draw(rng, shape):
        return normal(*means, sd=sd)(rng, (*shape[:2], 1)) + rng.normal(0, 0.1, shape)

    return draw


A, B = "mean(y, method=0)", "mean(y, method=1)"
ABOVE = f"{A} > {B}"


def cases() -> Iterator[Case]:
    yield from _comparisons()
    yield from _replicates()
    yield from _tails()
    yield from _functions()


def _replicates() -> Iterator[Case]:
    unit, few = {"unit": "question"}, (500,)
    for name, sd, seeds in (("no seed effect", 0, 3), ("3 seeds", 0.05, 3), ("10 seeds", 0.05, 10)):
        draw, real = graded(0, sd, seeds), graded(0.15, sd, seeds)
        yield Case("false", f"questions, {name}", ABOVE, draw, 2, 1, few, unit, real, "15 points")
    for name, sizes, design in (("seeds", (10, 40), {}), ("questions", (200,), unit)):
        name, real = f"one side skips the hard {name}", skipping(GAP)
        yield Case("false", name, ABOVE, skipping(0), 2, 1, sizes, design, real, "1 sd")
    yield Case("false", "the seed is ignored", ABOVE, one_draw)
    yield Case("true", "an exact tie, said to be above", ABOVE, tied)
    resplit = {"resplits": (Resplit({"dataset": 1}, 0.25),)}
    for dataset, name in ((1, "the level that is re-split"), (2, "a level drawn afresh beside it")):
        text, real = ABOVE.replace(")", f", dataset={dataset})"), centroids(0.7)
        yield Case("false", name, text, centroids(0), 2, 2, (5, 30), resplit, real, "11 points")


def _tails() -> Iterator[Case]:
    below, timed = "mean(y) < 1", {"metrics": {"y": Metric("minimize", timing=True)}}
    for sigma in (0.25, 0.5, 1):
        name, real = f"lognormal ({sigma}) below a constant", lognormal(0.3, sigma=sigma)
        yield Case(
            "false", name, below, lognormal(1, sigma=sigma), 1, real=real, effect="0.3 times"
        )
    yield Case("false", "exponential below a constant", below, skewed, 1)
    name, real = "lognormal (1) above a constant", lognormal(5)
    yield Case("false", name, "mean(y) > 1", lognormal(1), 1, real=real, effect="5 times")
    yield Case("false", "negative lognormal above a constant", "mean(y) > -1", lognormal(-1), 1)
    yield Case("false", "wide normal above a constant", "mean(y) > 1", normal(1, sd=0.5), 1)
    yield Case(
        "false", "lognormal below a steady rival", f"{A} < {B}", lognormal(1, 1, sigma=[1, 0.02])
    )
    real = lognormal(100, 1, sigma=[2, 0.2])
    draw = lognormal(1, 1, sigma=[2, 0.2])
    yield Case("false", "lognormal (2) above a rival", ABOVE, draw, real=real, effect="100 times")
    real = lognormal(4, 1)
    yield Case("false", "two lognormals (1)", ABOVE, lognormal(1, 1), real=real, effect="4 times")
    for name, (a, b) in {
        "mostly low": (0.5, 2),
        "spread out": (1.2, 2.2),
        "near 0": (0.5, 10),
    }.items():
        yield Case(
            "false",
            f"a score in 0 to 1, {name}",
            f"{A} < {B}",
            scores(a, b, a / (a + b)),
            3,
            sizes=(5, 10, 40),
            real=scores(a, b, 0.99),
            effect="0.99",
        )
    thrice = f"{A} / {B} >= 3"
    yield Case(
        "false",
        "timings with spikes",
        thrice,
        spiky(3),
        2,
        1,
        (5, 40),
        timed,
        spiky(16),
        "16 for 3",
    )
    draw = lognormal(1, 1, sigma=[1, 0.02])
    yield Case("false", "lognormal timing below a steady one", f"{A} < {B}", draw, design=timed)
    yield Case(
        "limit", "a slow path on one seed in four", f"{A} < {B}", slow_path, 2, 1, (20, 80), timed
    )
    yield Case("limit", "lognormal (1.5) below a constant", below, lognormal(1, sigma=1.5), 1)
    yield Case("limit", "one seed in ten collapses", ABOVE, collapses, sizes=(5, 20, 80))


def _functions() -> Iterator[Case]:
    two = {"metrics": {"y": Metric("maximize"), "x": Metric("maximize")}}
    tuned = two | {"tuning": Tuning(("dataset",), "x", "maximize", (Grid({"method": 1}, {}),))}
    real = searched(1.5 * GAP)
    yield Case(
        "false",
        "tuned over 8 against untuned",
        ABOVE,
        searched(0),
        2,
        8,
        (5, 40),
        tuned,
        real,
        "1.5 sd",
    )
    slope, sizes = "slope(log(y), log(dataset), method={})", (5, 40)
    for name, text, null, real, effect in (
        ("slope of a power law", f"{slope.format(0)} > -1", (-1, -1), (-0.7, -1), "0.3"),
        (
            "one slope above another",
            f"{slope.format(0)} > {slope.format(1)}",
            (-1, -1),
            (-0.6, -1),
            "0.4",
        ),
        (
            "slope within 0.4 of -1",
            f"abs({slope.format(0)} + 1) < 0.4",
            (-0.6, -1),
            (-1, -1),
            "exact",
        ),
    ):
        yield Case("false", name, text, power_law(*null), 2, 4, sizes, {}, power_law(*real), effect)
    sizes, real = (5, 10, 40), related(0.9)
    for name, text, draw, datasets in (
        ("slope on a metric", "slope(y, x) > 0", related(0), 1),
        ("slope on a metric, uneven noise", "slope(y, x) > 0", related(0, True), 1),
        ("correlation above 0", "corr(x, y) > 0", related(0), 1),
        ("correlation above 0.5", "corr(x, y) > 0.5", related(0.5), 1),
        ("correlation, uneven noise", "corr(x, y) > 0", related(0, True), 1),
        ("correlation, pooled", "corr(x, y) > 0", related(0), 4),
    ):
        yield Case("false", name, text, draw, 1, datasets, sizes, two, real, "r = 0.9")
    text, real = ABOVE.replace("(y", "(log(y)"), lognormal(5, 1)
    yield Case("false", "mean of logs", text, lognormal(1, 1), real=real, effect="5 times")
    text, real = f"log({A}) - log({B}) > 0", lognormal(2, 1, sigma=0.3)
    yield Case(
        "false", "log of means", text, lognormal(1, 1, sigma=0.3), real=real, effect="2 times"
    )
    edge = float(special.ndtri(0.9))
    for name, sign, shift in (("above", ">", 1.5), ("below", "<", -1.5)):
        name, text = f"0.9 quantile {name} a constant", f"quantile(y, 0.9) {sign} {edge}"
        yield Case("false", name, text, normal(), 1, 1, (5, 40), {}, normal(shift), "1.5 sd")
    ahead = "rank(y, method=0) < rank(y, method=1)"
    first = "rank(y, method=0) < min(rank(y, method=m) for m in method if m != 0)"
    for datasets in (6, 20):
        for name, text, methods, draw in (
            ("rank, 2 methods", ahead, 2, suited()),
            ("rank, 5 methods", ahead, 5, suited()),
            ("rank, at both extremes", ahead, 5, suited(sd=[9, 9, 1, 1, 1])),
            ("the best rank of 5", first, 5, suited(2, 2)),
        ):
            name = f"{name}, {datasets} data sets"
            yield Case("false", name, text, draw, methods, datasets, (3,), {}, suited(2), "2 sd")


def _comparisons() -> Iterator[Case]:
    a, b, above = A, B, ABOVE
    each = "mean(y, method=0, dataset=d) > mean(y, method=1, dataset=d) for d in dataset"
    best = "max(mean(y, method=m) for m in method if m != 0)"
    spread = "max(mean(y, method=m) for m in method) - min(mean(y, method=m) for m in method)"
    unpaired, unit = {"paired": False}, {"unit": "question"}

    for name in ("mean", "median", "std", "min", "max"):
        prediction = f"{name}(y, method=0) > {name}(y, method=1)"
        for noise, draw in (("normal", normal()), ("skewed", skewed), ("heavy-tailed", heavy)):
            yield Case("false", f"{name} against {name}, {noise}", prediction, draw)
    yield Case("false", "median above a constant, skewed", f"median(y) > {math.log(2)}", skewed, 1)
    yield Case("false", "std above a constant, skewed", "std(y) > 1", skewed, 1)
    yield Case("false", "std below a constant, skewed", "std(y) < 1", skewed, 1)
    yield Case("false", "agreement above a half", "agreement(y) > 0.5", coins(0.5), 1)
    yield Case("false", "pooled, seeds shared", above, normal(shared=3), datasets=3)
    yield Case("false", "ratio, noisy divisor", f"{a} / {b} > 2", normal(6, 3, sd=[0.1, 1]))
    yield Case("false", "best of 5 beats a baseline", f"{best} > {a}", normal(), 6)
    yield Case("false", "any of 5 data sets", f"any({each})", normal(), datasets=5)
    yield Case("false", "2 of 3, one being true", f"count({each}) >= 2", normal([9, 0, 0]), 2, 3)
    yield Case("false", "all of 3, two being true", f"all({each})", normal([9, 9, 0]), 2, 3)
    yield Case("false", "best minus worst of 4", f"{spread} > 1", normal(1, 1, 0, 0), 4)
    yield Case("false", "equivalence", f"abs({a} - {b}) < 3", normal(3))
    yield Case("false", "!=", f"{a} != {b}", normal())
    yield Case("true", "difference of means", f"{a} >= {b}", normal())
    yield Case("true", "all of 5 data sets", f"all({each.replace('>', '>=')})", normal(), 2, 5)
    yield Case("true", "2 of 3", f"count({each.replace('>', '>=')}) >= 2", normal([-9, 0, 0]), 2, 3)
    yield Case("true", "not any of 5", f"not any({each})", normal(), datasets=5)
    yield Case("true", "==", f"{a} == {b}", normal())

    yield Case("false", "unpaired", above, normal(sd=[3, 1]), design=unpaired)
    few = thinned(normal(sd=[3, 1]), 0.4, 1)
    yield Case("false", "unpaired, the fewer noisier", above, few, design=unpaired)
    yield Case("false", "paired, a fifth failed", above, thinned(normal(shared=2), 0.8, 0.8))
    simpson = thinned(normal([9, 0], [9, 0]), [1, 0.4], [0.4, 1])
    yield Case("false", "pooled in unlike shares", above, simpson, datasets=2, design=unpaired)
    yield Case("false", "0/1, often all equal", "mean(y) > 0.8", coins(0.8), 1)
    yield Case("false", "0/1, pooled", "mean(y) > 0.95", coins(0.95), 1, 3, (5, 40, 200))
    yield Case("false", "0/1, unpaired", above, coins(0.5, 0.5), design=unpaired)
    sizes = (5, 40, 400)
    yield Case("false", "0/1 questions", above, questions(0.1, 0.1), sizes=sizes, design=unit)
    margin = f"{a} - {b} > 0.1"
    yield Case("false", "0/1 questions, margin", margin, questions(0.15, 0.05), 2, 1, sizes, unit)
    twice = f"{a} / {b} >= 2"
    yield Case("false", "1.8x as twice, one node", twice, timings(1.8, "one"))
    yield Case("false", "2x as over twice, one node", twice, timings(2, "one"))
    yield Case("false", "2x as over twice, a node a seed", twice, timings(2, "seed"))
    yield Case("refused", "1.8x as twice, a node a method", twice, timings(1.8, "method"))

    yield Case("power", "difference, 1.5 sd", above, normal(1.5 * GAP))
    yield Case("power", "the same, positive, spread 30%", above, normal(3.3 + 1.5 * GAP, 3.3))
    yield Case("power", "2 of 3, all at 1.5 sd", f"count({each}) >= 2", normal(1.5 * GAP), 2, 3)
    yield Case("power", "best minus worst of 4, 3 sd", f"{spread} > 0", normal(3 * GAP), 4)
    yield Case("power", "equal, margin 2 sd", f"abs({a} - {b}) < {2 * GAP}", normal())
    yield Case("power", "medians, 3 sd", above.replace("mean", "median"), normal(3 * GAP))
    yield Case(
        "power", "std, 4 times", above.replace("mean", "std"), normal(sd=[4, 1]), 2, 1, (10, 40)
    )
    yield Case(
        "power", "0/1 questions, 10 points", above, questions(0.15, 0.05), 2, 1, (200,), unit
    )
