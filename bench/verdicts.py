"""How often verdicts are wrong, and how often they find a real effect, in seeded simulations.

    python bench/verdicts.py [--trials 2000] [--only TEXT]

In a case marked `false`, the prediction is false by the least possible margin, so every
`supported` is an error. In one marked `true` the same goes for `unsupported`. Power is the share
of `supported` under a real effect, given in standard deviations of the paired difference.
"""

import argparse
import math
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace
from verdict_cases import ABOVE, GAP, Case, Draw, cases, lognormal, normal

from evigraph_analysis.expressions.expression import Expression, parse_prediction
from evigraph_analysis.results import Results
from evigraph_analysis.verdicts import ALPHA, judge, next_look
from evigraph_events.study import Design, Metric, planned_looks

EFFECTS = (0.2, 0.3, 0.4, 0.5, 0.75, 1, 1.5, 2)


def design_of(methods: int, datasets: int, size: int, **settings: Any) -> Design:
    factors = {"method": tuple(range(methods)), "dataset": tuple(range(1, datasets + 1))}
    metrics = settings.pop("metrics", {"y": Metric("maximize")})
    return Design(factors, metrics, tuple(range(size)), **settings)


def results_of(design: Design, drawn: Any) -> Results:
    metrics = drawn if isinstance(drawn, dict) else {"y": drawn}
    shape = metrics["y"].shape
    method, dataset, replicate, *seed = np.indices(shape).reshape(len(shape), -1)
    columns = {"method": method, "dataset": dataset + 1, "seed": seed[0] if seed else 0 * method}
    columns |= {design.unit: replicate} | {name: x.ravel() for name, x in metrics.items()}
    runs = np.zeros(shape[:2], bool)
    for condition in design.conditions():
        runs[condition["method"], condition["dataset"] - 1] = True
    return Results.from_columns(design, {k: v[runs[method, dataset]] for k, v in columns.items()})


def simulate(case: Case, draw: Draw, size: int, trials: int) -> Counter[str]:
    rng = np.random.default_rng([zlib.crc32(case.name.encode()), size])
    design = design_of(case.methods, case.datasets, size, **case.design)
    prediction, shape = (
        parse_prediction(case.prediction, design),
        (case.methods, case.datasets, size),
    )
    tables = (results_of(design, draw(rng, shape)) for _ in range(trials))
    return Counter(judge(prediction, results, design).verdict for results in tables)


def kept_by_pilot(effect: float, trials: int) -> float:
    """How often `strength` ranks the one real effect among six first, on 3 seeds."""
    rng, design = np.random.default_rng(0), design_of(7, 1, 3)
    texts = (f"mean(y, method={m}) > mean(y, method=0)" for m in range(1, 7))
    candidates = [parse_prediction(text, design) for text in texts]
    kept = 0
    for _ in range(trials):
        results = results_of(design, normal(0, 0, 0, effect * GAP, shared=1)(rng, (7, 1, 3)))
        kept += np.argmax([judge(x, results, design).strength for x in candidates]) == 2
    return kept / trials


def grown(prediction: Expression, y: np.ndarray) -> tuple[bool, int]:
    """Whether it ends supported under its design's looks, and the seeds that it took."""
    design = prediction.design
    seeds = len(design.first_seeds)
    while looks := list(
        next_look([prediction], results := results_of(design, y[..., :seeds]), design)
    ):
        seeds = looks[0][1]
    return judge(prediction, results, design).verdict == "supported", seeds


def growing(trials: int) -> Iterator[str]:
    """`seeds: {min: 5, max: 80}` against 60 fixed seeds, on the same draws."""
    plans = design_of(2, 1, 80, looks=planned_looks(5, 80)), design_of(2, 1, 60)
    predictions = [parse_prediction(ABOVE, design) for design in plans]
    draws = {"no effect": normal(), "none, lognormal and steady": lognormal(1, 1, sigma=[0.02, 1])}
    draws |= {f"{effect} sd": normal(effect * GAP) for effect in EFFECTS}
    means = []
    for name, draw in draws.items():
        rng = np.random.default_rng(zlib.crc32(name.encode()))
        tables = (draw(rng, (2, 1, 80)) for _ in range(trials))
        means.append(np.mean([[grown(x, y) for x in predictions] for y in tables], axis=0))
        yield _beside_fixed(name, means[-1])
    yield _beside_fixed("the mean over these effects", np.mean(means[-len(EFFECTS) :], axis=0))


def _beside_fixed(name: str, means: np.ndarray) -> str:
    (supported, seeds), (fixed, _) = means
    return (
        f"5 to 80 seeds, {name:28}{supported:6.1%} with {seeds:4.1f} seeds; 60 seeds {fixed:6.1%}"
    )


def further(trials: int) -> Iterator[str]:
    """Five seeds and then, if the verdict is open, as many as it asks for, up to 400."""
    first = design_of(2, 1, 5)
    prediction = parse_prediction(ABOVE, first)
    for effect in (0, 0.5, 1):
        rng, supported, settled = np.random.default_rng(1), 0, []
        for _ in range(trials):
            y = normal(effect * GAP)(rng, (2, 1, 400))
            found = judge(prediction, results_of(first, y[..., :5]), first)
            if found.verdict == "mixed":
                seeds = min(found.needs or 400, 400)
                design = replace(first, looks=(5,), further_looks=(seeds,))
                found = judge(prediction, results_of(design, y[..., :seeds]), design)
                settled.append(found.verdict != "mixed")
            supported += found.verdict == "supported"
        yield (
            f"a further look, {effect} sd: {supported / trials:.1%} supported in all; "
            f"the forecast seeds settle {np.mean(settled):.1%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--only", default="", help="run the cases with this text in their line")
    arguments = parser.parse_args()
    trials, only = arguments.trials, arguments.only
    slack = 3 * math.sqrt(ALPHA * (1 - ALPHA) / trials)
    print(f"{trials} trials a figure. A true rate of 5% shows as 5% ± {slack:.1%} (3 errors).")
    print("`refused`: a run never judges these. `limit`: outside the promise. In brackets: power.")
    broken = 0
    for case in cases():
        if only not in (line := f"{case.kind:8}{case.name:38}"):
            continue
        for size in case.sizes:
            verdicts = simulate(case, case.draw, size, trials)
            rate = verdicts["unsupported" if case.kind == "true" else "supported"] / trials
            broken += case.kind in ("false", "true") and rate > ALPHA + slack
            shown = "n/a" if verdicts["not_assessable"] == trials else f"{rate:.1%}"
            line += f"  n={size:<4}{shown:>6}"
            if case.real:
                line += f" ({simulate(case, case.real, size, trials)['supported'] / trials:4.0%})"
        print(line, case.effect and f" at {case.effect}", flush=True)
    for name, lines in (("growing", growing(trials)), ("further", further(trials))):
        for line in lines if only in name else ():
            print(line, flush=True)
    for effect in (1.5, 2, 3) if only in "pilot" else ():
        print(f"pilot   keeps the real one of 6, {effect} sd: {kept_by_pilot(effect, trials):.1%}")
    raise SystemExit(f"{broken} figures are above 5% beyond simulation error" if broken else 0)


if __name__ == "__main__":
    main()
