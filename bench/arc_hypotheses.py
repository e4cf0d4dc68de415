"""Whether the language can state each hypothesis of a folder of ARC-Bench manifests.

    python bench/arc_hypotheses.py MANIFESTS PREDICTIONS.json

PREDICTIONS maps a manifest's name to {"H1": prediction, ...}, and under "factors" to any factors
that the manifest describes but does not list. Each prediction is parsed against the manifest's
design, judged on random results and put into words.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from evigraph_analysis.expressions.expression import ExpressionError, parse_prediction
from evigraph_analysis.results import Results
from evigraph_analysis.verdicts import judge
from evigraph_events.study import Design, Metric
from evigraph_paper.wording.claims import claim_sentence


def design_of(plan: dict, further: dict[str, list]) -> Design:
    listed = {key: [x["name"] for x in plan[f"{key}s"]] for key in ("condition", "dataset")}
    factors = {name: tuple(levels) for name, levels in (listed | further).items()}
    metrics = {metric["name"]: Metric("report") for metric in plan["metrics"]}
    return Design(factors, metrics, tuple(range(10)))


def random_results(design: Design, rng: np.random.Generator) -> Results:
    rows = []
    for condition in design.conditions():
        centres = rng.uniform(0.9, 1, len(design.metrics))
        for seed in design.seeds:
            values = dict(zip(design.metrics, rng.normal(centres, 0.005), strict=True))
            rows.append({**condition, "seed": seed, **values})
    return Results.from_rows(design, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", type=Path)
    parser.add_argument("predictions", type=Path)
    arguments = parser.parse_args()
    written = json.loads(arguments.predictions.read_text())
    stated = total = 0
    for path in sorted(arguments.manifests.glob("*.yaml")):
        manifest, own = YAML(typ="safe").load(path), written.get(path.stem, {})
        design = design_of(manifest["experiment_design"], own.get("factors", {}))
        results = random_results(design, np.random.default_rng(0))
        for name in (hypothesis["id"] for hypothesis in manifest["hypotheses"]):
            total += 1
            try:
                judgement = judge(parse_prediction(own.get(name, ""), design), results, design)
            except ExpressionError as error:
                print(f"{path.stem} {name} NOT STATED: {error}")
                continue
            stated += 1
            sentence = claim_sentence(own[name], judgement, design)
            print(f"{path.stem} {name} {judgement.verdict}: {sentence}")
    print(f"{stated} of {total} hypotheses are stated")


if __name__ == "__main__":
    main()
